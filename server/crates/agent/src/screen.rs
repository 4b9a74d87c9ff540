//! The moments at which an advisor may stop what is about to happen.
//!
//! Passing a screening grants nothing: a call still has the gate before it. A screening that is cut
//! short by a cancel has not been passed.

use std::path::PathBuf;

use cowrite_providers::Part;
use cowrite_workspace::{Project, WorkspacePath};
use serde_json::Value;

use crate::advisor::CallReport;
use crate::desk::Desk;
use crate::effect::Effect;
use crate::event::ToolKind;
use crate::tool::ToolError;

/// Notes for the model, or the reason to stop.
pub type Screening = Result<Vec<String>, String>;

#[derive(Clone, Copy)]
pub enum Moment<'a> {
    /// What was typed, and what a command made of it. `is_first` holds if the model knows nothing yet.
    Prompt {
        parts: &'a [Part],
        is_first: bool,
    },
    BeforeCall(&'a Attempt),
    /// It succeeded with this result, so a reason to stop is one more note.
    AfterCall(&'a Attempt, &'a [Part]),
    Summary {
        is_requested: bool,
    },
    /// The model would end its turn. A reason sends it back to work.
    Finish,
}

/// A call by our model, by the user or by another agent.
pub struct Attempt {
    pub tool: String,
    pub kind: ToolKind,
    pub arguments: Value,
    /// The files that it names or would change. Links in them have not been followed.
    pub paths: Vec<PathBuf>,
}

impl Attempt {
    pub(crate) fn new(call: &CallReport<'_>, effect: Option<&Effect>) -> Self {
        let paths = match effect {
            Some(Effect::Change { change, .. }) => {
                change.files.iter().map(|file| file.path.absolute().into()).collect()
            }
            _ => call.summary.locations.iter().map(|at| at.path.clone()).collect(),
        };
        let (kind, arguments) = (call.summary.kind, call.arguments.clone());
        Self { tool: call.tool.into(), kind, arguments, paths }
    }

    /// A call on one file, which joins its other arguments.
    pub(crate) fn on(
        tool: &str,
        kind: ToolKind,
        path: &WorkspacePath,
        mut arguments: Value,
    ) -> Self {
        arguments["path"] = path.to_string().into();
        Self { tool: tool.into(), kind, arguments, paths: vec![path.absolute().into()] }
    }
}

impl Desk {
    /// The id of the user's own session, also for its sub-agents.
    pub fn root_id(&self) -> &str {
        self.session.root().id()
    }

    /// The project of the user's own session, which a sub-agent's worktree is only a copy of.
    pub fn root_project(&self) -> &Project {
        self.session.root().workspace.project()
    }

    pub(crate) async fn screen(&self, moment: Moment<'_>) -> Screening {
        let mut notes = Vec::new();
        for advisor in &self.session.agent.advisors {
            tokio::select! {
                biased;
                screening = advisor.screen(moment, self) => notes.extend(screening?),
                () = self.cancelled().cancelled() => return Err("Cancelled by the user.".into()),
            }
        }
        Ok(notes)
    }

    pub(crate) async fn screen_call(&self, attempt: &Attempt) -> Result<Vec<String>, ToolError> {
        let screening = self.screen(Moment::BeforeCall(attempt)).await;
        screening.map_err(|reason| ToolError::new(format!("Nothing was done. {reason}")))
    }
}
