//! What a tool is.
//!
//! A tool first *prepares* its effect and hands over the code that would carry it out. That code
//! is out of the tool's reach until the gate has approved the effect.

use std::sync::Arc;

use async_trait::async_trait;
use cowrite_config::Settings;
use cowrite_providers::{Part, ToolSpec};
use cowrite_shell::CommandLine;
use cowrite_workspace::{Applied, Change, FileChange, Project, Step, Workspace, WorkspacePath};
use futures::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::advisor::{Site, Warning};
use crate::event::CallSummary;
use crate::gate::{Approval, Gate};
use crate::log::Entry;
use crate::policy::Verdict;
use crate::session::Shared;
use crate::trail::Seen;

/// How much of a running tool's output the user sees, from its end.
const PROGRESS_BYTES: usize = 4096;

#[async_trait]
pub trait Tool: Send + Sync {
    fn spec(&self) -> ToolSpec;

    /// How the call is announced. The arguments have not been checked yet.
    fn describe(&self, arguments: &Value, project: &Project) -> CallSummary;

    /// Works out what the call would do, and changes nothing. A cancel drops this future.
    async fn prepare(&self, arguments: Value, context: &ToolContext)
    -> Result<Prepared, ToolError>;
}

/// Reads a call's arguments, with an error from which the model can correct them.
pub fn parse_arguments<T: DeserializeOwned>(arguments: Value) -> Result<T, ToolError> {
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        ToolError::new(format!("Invalid arguments: {error}. Correct them and call again."))
    })
}

/// What one call may use while it prepares.
pub struct ToolContext {
    pub(crate) gate: Gate,
}

impl ToolContext {
    pub fn workspace(&self) -> &Arc<Workspace> {
        &self.gate.session.workspace
    }

    pub fn settings(&self) -> &Settings {
        &self.gate.session.settings
    }

    pub fn site(&self) -> Site<'_> {
        self.gate.session.site()
    }

    /// Records that the call's result shows the model this text of a file, or a part of it.
    pub fn note_seen(&self, path: &WorkspacePath, text: &str) {
        self.gate.session.recorder.note_seen(path, text);
    }

    pub fn seen(&self, path: &WorkspacePath, text: &str) -> Seen {
        self.gate.session.recorder.trail().seen(path.resolved(), text)
    }

    /// Whether this change would be written without the user seeing its diff first.
    pub fn runs_unasked(&self, change: &Change) -> bool {
        self.gate.session.judge(&Effect::change(Arc::new(change.clone()))) == Verdict::Run
    }

    /// Resolves a path to read, asking the user first if it lies outside the project.
    pub async fn readable(&self, path: &str) -> Result<WorkspacePath, ToolError> {
        let path = self.workspace().project().resolve(path)?;
        self.gate.pass(&Effect::Read(path.clone())).await?;
        Ok(path)
    }

    /// Resolves a path to change. The change itself is judged later, but making its diff reads
    /// the file.
    pub async fn writable(&self, path: &str) -> Result<WorkspacePath, ToolError> {
        self.gate.check_edits_possible()?;
        let path = self.workspace().project().resolve(path)?;
        if path.exists() {
            self.gate.pass(&Effect::Read(path.clone())).await?;
        }
        Ok(path)
    }
}

/// What the gate judges.
pub(crate) enum Effect {
    Read(WorkspacePath),
    Change { change: Arc<Change>, warnings: Vec<Warning> },
    Command { line: Arc<CommandLine>, cwd: WorkspacePath },
}

impl Effect {
    fn change(change: Arc<Change>) -> Self {
        Self::Change { change, warnings: Vec::new() }
    }

    pub(crate) fn warnings(&self) -> &[Warning] {
        match self {
            Self::Change { warnings, .. } => warnings,
            _ => &[],
        }
    }
}

/// A call that is either finished, or ready to run once approved.
pub struct Prepared(pub(crate) Stage);

pub(crate) enum Stage {
    Done(ToolOutput),
    Pending(Effect, Action),
}

type Running = BoxFuture<'static, Result<ToolOutput, ToolError>>;
pub(crate) type Action = Box<dyn FnOnce(Approval, Run) -> Running + Send>;

impl Prepared {
    /// A call that only had to read.
    pub fn done(output: ToolOutput) -> Self {
        Self(Stage::Done(output))
    }

    pub fn change<F>(
        change: Change,
        apply: impl FnOnce(Arc<Change>, Run) -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Result<ToolOutput, ToolError>> + Send + 'static,
    {
        let change = Arc::new(change);
        let effect = Effect::change(change.clone());
        Self(Stage::Pending(effect, Box::new(move |_, run| Box::pin(apply(change, run)))))
    }

    pub fn command<F>(
        line: CommandLine,
        cwd: WorkspacePath,
        execute: impl FnOnce(Arc<CommandLine>, Run) -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Result<ToolOutput, ToolError>> + Send + 'static,
    {
        let line = Arc::new(line);
        let effect = Effect::Command { line: line.clone(), cwd };
        Self(Stage::Pending(effect, Box::new(move |_, run| Box::pin(execute(line, run)))))
    }
}

/// What an approved call may use while it runs.
pub struct Run {
    pub(crate) session: Arc<Shared>,
    pub(crate) cancelled: CancellationToken,
    pub(crate) output: watch::Sender<String>,
}

impl Run {
    /// Writes an approved change, and enters it in the journal.
    pub async fn apply(&self, change: &Change) -> Result<Applied, ToolError> {
        let Shared { workspace, recorder, .. } = &*self.session;
        let applied = workspace.apply(change).await?;
        let (turn, edits) = (recorder.trail().turn_number, applied.edits(change));
        if !edits.is_empty() {
            recorder.record(&Entry::Journal(Step::Changed { turn, edits }));
        }
        // The model knows the result of its edit as far as it knew the text before.
        for FileChange { path, base, proposed, .. } in &change.files {
            let knew =
                |base: &String| recorder.trail().seen(path.resolved(), base) == Seen::Current;
            match proposed {
                Some(text) if base.as_ref().is_none_or(knew) => recorder.note_seen(path, text),
                Some(_) => {}
                None => recorder.forget_seen(path.resolved()),
            }
        }
        Ok(applied)
    }

    /// Records that the model knows this text of a file, having written all of it.
    pub fn note_seen(&self, path: &WorkspacePath, text: &str) {
        self.session.recorder.note_seen(path, text);
    }

    /// Once this fires, the call has a moment to stop cleanly before its future is dropped.
    pub fn cancelled(&self) -> &CancellationToken {
        &self.cancelled
    }

    /// Adds to the live output that the user sees. Cheap enough to call for every read.
    pub fn progress(&self, text: &str) {
        self.output.send_modify(|output| {
            output.push_str(&text[tail_start(text)..]);
            output.drain(..tail_start(output));
        });
    }
}

fn tail_start(text: &str) -> usize {
    text.ceil_char_boundary(text.len().saturating_sub(PROGRESS_BYTES))
}

/// What the model is told. The user sees its text too, except for a change, whose diff stays.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolOutput {
    pub parts: Vec<Part>,
}

impl ToolOutput {
    pub fn text(text: impl Into<String>) -> Self {
        Self { parts: vec![Part::text(text)] }
    }
}

/// A failed call. The model reads the message, so it names the cause and the next step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolError {
    pub(crate) message: String,
    pub(crate) cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The model can act on the message.
    Failed,
    /// The user said no and has yet to say why, so the turn goes back to them.
    Rejected,
}

impl ToolError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), cause: Cause::Failed }
    }

    /// The same failure, with a sentence before its message.
    pub fn after(self, sentence: &str) -> Self {
        Self { message: format!("{sentence} {}", self.message), ..self }
    }

    pub fn message(&self) -> &str {
        &self.message
    }
}

impl<E: std::error::Error> From<E> for ToolError {
    fn from(error: E) -> Self {
        Self::new(error.to_string())
    }
}
