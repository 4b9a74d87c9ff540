//! What a tool is.
//!
//! A tool first *prepares* its effect and hands over the code that would carry it out. That code
//! is out of the tool's reach until the gate has approved the effect.

use std::ops::Deref;
use std::sync::Arc;

use async_trait::async_trait;
use cowrite_config::Settings;
use cowrite_providers::{Part, ToolSpec};
use cowrite_shell::CommandLine;
use cowrite_workspace::{Change, Project, WorkspacePath};
use futures::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::commands::CommandInfo;
use crate::desk::Desk;
use crate::effect::Effect;
use crate::event::CallSummary;
use crate::gate::Gate;
use crate::policy::Verdict;
use crate::run::Run;
use crate::trail::Seen;

/// A command by which the user calls a tool, and what makes its text the call's arguments.
pub type SlashCommand = (CommandInfo, fn(&str) -> Value);

#[async_trait]
pub trait Tool: Send + Sync {
    fn spec(&self) -> ToolSpec;

    /// Whether the model is told of it. A tool with nothing to work with is not.
    fn is_offered(&self, _settings: &Settings) -> bool {
        true
    }

    fn slash_command(&self) -> Option<SlashCommand> {
        None
    }

    /// Whether this call may run at the same time as other such calls next to it.
    fn is_independent(&self, _arguments: &Value) -> bool {
        false
    }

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

/// A cancel drops `step`, and fails the call.
pub(crate) async fn unless_cancelled<T>(
    cancel: &CancellationToken,
    step: impl Future<Output = Result<T, ToolError>>,
) -> Result<T, ToolError> {
    let outcome = cancel.run_until_cancelled(step).await;
    outcome.unwrap_or_else(|| Err(ToolError::new("Cancelled by the user.")))
}

/// What one call may use while it prepares.
pub struct ToolContext {
    pub(crate) gate: Gate,
    pub(crate) desk: Desk,
}

impl Deref for ToolContext {
    type Target = Desk;

    fn deref(&self) -> &Desk {
        &self.desk
    }
}

impl ToolContext {
    /// A call that touches only the session and its user. A cancel drops `exchange`.
    pub(crate) fn converse(
        &self,
        exchange: impl Future<Output = Result<ToolOutput, ToolError>> + Send + 'static,
    ) -> Prepared {
        let cancel = self.cancelled().clone();
        let running = async move { unless_cancelled(&cancel, exchange).await };
        Prepared(Stage::Pending(Effect::Use, Box::new(|_| Box::pin(running))))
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
        self.gate.judge(&Effect::change(Arc::new(change.clone()))) == Verdict::Run
    }

    /// Resolves a path to read, asking the user first if it lies outside the project or holds secrets.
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

/// A call that is either finished, or ready to run once approved.
pub struct Prepared(pub(crate) Stage);

pub(crate) enum Stage {
    Done(ToolOutput),
    Pending(Effect, Action),
}

type Running = BoxFuture<'static, Result<ToolOutput, ToolError>>;
pub(crate) type Action = Box<dyn FnOnce(Run) -> Running + Send>;

impl Prepared {
    /// A call that only had to read.
    pub fn done(output: ToolOutput) -> Self {
        Self(Stage::Done(output))
    }

    /// Work whose own effects each pass the gate, such as a sub-agent's.
    pub fn work<F>(work: impl FnOnce(Run) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<ToolOutput, ToolError>> + Send + 'static,
    {
        Self(Stage::Pending(Effect::Use, Box::new(move |run| Box::pin(work(run)))))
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
        Self(Stage::Pending(effect, Box::new(move |run| Box::pin(apply(change, run)))))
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
        let effect = Effect::Command { line: line.clone(), cwd, wants_sandbox: true };
        Self(Stage::Pending(effect, Box::new(move |run| Box::pin(execute(line, run)))))
    }

    /// The same command without the sandbox, for which `auto` always asks.
    pub fn outside_sandbox(mut self) -> Self {
        if let Stage::Pending(Effect::Command { wants_sandbox, .. }, _) = &mut self.0 {
            *wants_sandbox = false;
        }
        self
    }

    /// Typing into a running job.
    pub fn input<F>(
        job: &CommandLine,
        is_confined: bool,
        text: impl Into<String>,
        send: impl FnOnce(Run) -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Result<ToolOutput, ToolError>> + Send + 'static,
    {
        let effect = Effect::Input { job: job.text().into(), is_confined, text: text.into() };
        Self(Stage::Pending(effect, Box::new(move |run| Box::pin(send(run)))))
    }

    /// A change to the notes that later sessions start with.
    pub fn note<F>(
        text: String,
        is_for_all_projects: bool,
        save: impl FnOnce(Run) -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Result<ToolOutput, ToolError>> + Send + 'static,
    {
        let effect = Effect::Note { text, is_for_all_projects };
        Self(Stage::Pending(effect, Box::new(move |run| Box::pin(save(run)))))
    }

    /// An effect that Cowrite cannot see into, of which the user is shown `summary`. It asks unless
    /// a rule, a grant or `unrestricted` allows the tool, and `plan` refuses it.
    pub fn external<F>(
        summary: impl Into<String>,
        act: impl FnOnce(Run) -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Result<ToolOutput, ToolError>> + Send + 'static,
    {
        let effect = Effect::External { summary: summary.into() };
        Self(Stage::Pending(effect, Box::new(move |run| Box::pin(act(run)))))
    }

    /// `host` has its port, unless that is the scheme's own.
    pub fn fetch<F>(
        url: String,
        host: String,
        fetch: impl FnOnce(Run) -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Result<ToolOutput, ToolError>> + Send + 'static,
    {
        Self(Stage::Pending(Effect::Fetch { url, host }, Box::new(move |run| Box::pin(fetch(run)))))
    }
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

/// In base64 this is 5 MB, the most that the strictest provider takes.
pub const MAX_IMAGE_BYTES: u64 = 3_750_000;

/// The media type of an image, if it is of a kind that every provider takes.
pub fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xFF, 0xD8, 0xFF, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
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
