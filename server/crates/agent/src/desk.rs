//! A session as tools, advisors and commands see it.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use cowrite_config::{Dirs, Mode, Settings};
use cowrite_workspace::{Workspace, WorkspacePath};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::advisor::{Advisor, Site};
use crate::call::Call;
use crate::effect::Effect;
use crate::event::Event;
use crate::log::Entry;
use crate::policy::Verdict;
use crate::session::Shared;
use crate::tool::{Tool, ToolError, ToolOutput};

#[derive(Clone)]
pub struct Desk {
    pub(crate) session: Arc<Shared>,
    settings: Arc<Settings>,
    cancel: CancellationToken,
}

impl Desk {
    pub(crate) fn new(session: &Arc<Shared>, cancel: &CancellationToken) -> Self {
        Self { session: session.clone(), settings: session.settings(), cancel: cancel.clone() }
    }

    pub fn workspace(&self) -> &Arc<Workspace> {
        &self.session.workspace
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn site(&self) -> Site<'_> {
        self.session.site(&self.settings)
    }

    pub fn dirs(&self) -> &Dirs {
        &self.session.agent.dirs
    }

    pub fn mode(&self) -> Mode {
        self.session.choices().mode
    }

    /// What a feature keeps between calls. It is dropped when the session closes.
    pub fn state<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        self.session.tool_state()
    }

    /// A private folder, not yet created, that reads may enter. It is deleted with the session.
    pub fn scratch(&self) -> PathBuf {
        self.session.scratch.clone()
    }

    /// Fires when the user stops the turn, or the session closes.
    pub fn cancelled(&self) -> &CancellationToken {
        &self.cancel
    }

    /// Shows Markdown to the user. The model never sees it.
    pub fn notice(&self, text: impl Into<String>) {
        let recorder = &self.session.recorder;
        let notice = Event::Notice { message: recorder.next_id(), text: text.into() };
        recorder.record(&Entry::Event(notice));
    }

    /// Whether the model may see this file without the user being asked.
    pub fn may_read(&self, path: &WorkspacePath) -> bool {
        self.session.judge(&Effect::Read(path.clone())) == Verdict::Run
    }

    /// Grows with each prompt that goes to the model, unless it steers a running turn.
    pub fn turn_number(&self) -> u64 {
        let trail = self.session.recorder.trail();
        trail.turn_number - trail.steerings
    }

    pub fn edited_this_turn(&self) -> Vec<PathBuf> {
        let first = self.turn_number();
        let trail = self.session.recorder.trail();
        let of_turn = trail.journal.changed_paths().take_while(|(turn, _)| *turn >= first);
        let mut paths: Vec<_> = of_turn.map(|(_, path)| path.to_owned()).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    /// Calls a tool in the user's view and through the gate. The model is not told.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<ToolOutput, ToolError> {
        Call::announce(self, tool, Ok(arguments)).perform().await.close()
    }

    /// As [`Self::call`], for a tool that is made for one call, and that no model is told of.
    pub async fn call_unlisted(&self, tool: Arc<dyn Tool>) -> Result<ToolOutput, ToolError> {
        let name = tool.spec().name;
        Call::announce_tool(self, &name, Ok(tool), Ok(Value::Null)).perform().await.close()
    }

    /// Offered or not, and without those of sources.
    pub fn tool_names(&self) -> Vec<&str> {
        self.session.agent.tool_names()
    }

    /// Whether the model is offered this tool.
    pub fn has_tool(&self, name: &str) -> bool {
        let specs = self.session.agent.specs(&self.settings);
        self.session.has_tool(name) && specs.iter().any(|spec| spec.name == name)
    }

    /// None in a mode that forbids reading the project.
    pub(crate) fn advisors(&self) -> &[Arc<dyn Advisor>] {
        if self.mode() == Mode::Chat { &[] } else { &self.session.agent.advisors }
    }

    /// What the advisors have to say at one point, in their order. After a cancel, nothing.
    pub(crate) async fn consult<'a, F: Future<Output = Option<String>>>(
        &'a self,
        ask: impl Fn(&'a dyn Advisor) -> F,
    ) -> Vec<String> {
        let mut advice = Vec::new();
        for advisor in self.advisors() {
            advice.extend(self.cancel.run_until_cancelled(ask(&**advisor)).await.flatten());
        }
        advice
    }
}
