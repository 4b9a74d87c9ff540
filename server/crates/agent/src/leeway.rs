//! What would have let a call run unasked, for a front end that has nobody to ask.

use cowrite_config::{Mode, SavedGrant};
use serde_json::json;

use crate::effect::Effect;
use crate::grant::{Always, Grant};
use crate::policy::{Policy, Question, Verdict};

/// Either one is enough. A question that is always put has neither.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Leeway {
    /// The narrowest such mode.
    pub mode: Option<Mode>,
    /// A line for the settings.
    pub rule: Option<String>,
}

impl Policy<'_> {
    pub(crate) fn leeway(&self, tool: &str, effect: &Effect, question: &Question) -> Leeway {
        let runs_in = |mode| Policy { mode, ..*self }.judge(Some(tool), effect) == Verdict::Run;
        if runs_in(self.mode) {
            // The question is not the policy's. For a command, it is about leaving the sandbox.
            let is_command = matches!(effect, Effect::Command { .. });
            return Leeway { mode: is_command.then_some(Mode::Unrestricted), rule: None };
        }
        let modes = [Mode::AcceptEdits, Mode::Auto, Mode::Unrestricted];
        Leeway { mode: modes.into_iter().find(|&mode| runs_in(mode)), rule: rule(tool, question) }
    }
}

fn rule(tool: &str, question: &Question) -> Option<String> {
    let grants = match &question.always {
        Some(Always::Grants(grants)) => grants.as_slice(),
        _ => &[],
    };
    let subjects = json!(grants.iter().map(Grant::subject).collect::<Vec<_>>());
    match grants.first() {
        Some(Grant::Saved(SavedGrant::Command(_))) => Some(format!("commands.allow = {subjects}")),
        Some(Grant::Saved(SavedGrant::Host(_))) => Some(format!("web.hosts = {subjects}")),
        _ => question.why.is_none().then(|| format!("tools.{tool} = \"allow\"")),
    }
}
