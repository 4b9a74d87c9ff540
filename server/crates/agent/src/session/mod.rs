//! A running session.
//!
//! One task owns the [`Conversation`] and takes prompts one at a time. The few things that may
//! change in the middle of a turn, such as the mode, live in [`Shared`].

mod conversation;
mod inbox;
mod shared;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use cowrite_config::{LimitSettings, ServerSettings, Settings, redact};
use cowrite_workspace::Project;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

pub(crate) use conversation::Conversation;
use inbox::{Inbox, Prompt};
pub(crate) use shared::{Shared, detect_sandbox};

use crate::agent::Agent;
use crate::child::Lineage;
use crate::choices::{Choice, Menu};
use crate::commands::{self, CommandInfo};
use crate::desk::Desk;
use crate::error::AgentError;
use crate::host::Host;
use crate::log::{Contents, Log};
use crate::prompt::PromptBlock;
use crate::source::EditorServers;
use crate::trail::Exchange;
use crate::turn::Stop;

pub(crate) struct Start {
    pub(crate) agent: Arc<Agent>,
    pub(crate) project: Project,
    pub(crate) settings: Settings,
    pub(crate) host: Arc<dyn Host>,
    pub(crate) log: Log,
    pub(crate) scratch: PathBuf,
    pub(crate) earlier: Contents,
    pub(crate) replay: bool,
    /// Of a sub-agent.
    pub(crate) lineage: Option<Lineage>,
}

/// A front end's handle. Dropping it cancels the turn and ends the session's task.
pub struct Session {
    shared: Arc<Shared>,
    prompts: mpsc::UnboundedSender<Prompt>,
    /// Held by every prompt sent since the last cancel.
    cancel: Mutex<CancellationToken>,
    closing: CancellationToken,
}

impl Session {
    pub(crate) fn start(start: Start) -> Self {
        let (prompts, inbox) = mpsc::unbounded_channel();
        let conversation = Conversation::restore(start, Inbox::new(inbox));
        let shared = conversation.shared.clone();
        let closing = CancellationToken::new();
        tokio::spawn(serve(conversation, closing.clone()));
        Self { shared, prompts, cancel: Mutex::new(closing.child_token()), closing }
    }

    /// Queues a prompt at once, so that a cancel sent after this call reaches it. If a turn is
    /// running, the prompt steers its next step.
    pub fn prompt(
        &self,
        blocks: Vec<PromptBlock>,
    ) -> impl Future<Output = Result<Stop, AgentError>> + Send + use<> {
        let cancel = self.cancel.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let (reply, outcome) = oneshot::channel();
        // If the task has ended, the reply's sender is dropped here, which says so below.
        let _ = self.prompts.send(Prompt { blocks, cancel, reply });
        async { outcome.await.unwrap_or(Err(AgentError::SessionClosed)) }
    }

    /// Stops the running turn and the queued ones, but no later prompt.
    pub fn cancel(&self) {
        let mut cancel = self.cancel.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut *cancel, self.closing.child_token()).cancel();
    }

    /// Cancels, and waits until the log is complete and free for another writer.
    pub async fn close(&self) {
        self.closing.cancel();
        self.prompts.closed().await;
    }

    pub fn latest(&self) -> Exchange {
        let latest = self.shared.recorder.trail().latest.clone();
        Exchange { answer: latest.answer.as_deref().map(|it| redact::text(it).into()), ..latest }
    }

    /// Each limit that is given replaces that of the settings, until the session closes.
    pub fn limit(&self, given: LimitSettings) {
        let mut rights = self.shared.rights();
        let limits = &mut Arc::make_mut(&mut rights.settings).limits;
        limits.steps = given.steps.or(limits.steps);
        limits.time_s = given.time_s.or(limits.time_s);
        limits.cost_usd = given.cost_usd.or(limits.cost_usd);
    }

    pub fn menu(&self) -> Menu {
        self.shared.menu()
    }

    /// Takes effect at the turn's next step, if one is running.
    pub fn choose(&self, choice: Choice) -> Result<Menu, AgentError> {
        self.shared.choose(choice)?;
        Ok(self.menu())
    }

    pub fn commands(&self) -> impl Future<Output = Vec<CommandInfo<String>>> + Send + use<> {
        let desk = Desk::new(&self.shared, &self.closing);
        async move { commands::available(&desk).await }
    }

    /// Starts the session's MCP servers in the background, these among them. Without this call,
    /// those of the settings start at the first prompt.
    pub fn start_servers(&self, of_editor: BTreeMap<String, ServerSettings>) {
        let desk = Desk::new(&self.shared, &self.closing);
        desk.family_state::<EditorServers>().0.get_or_init(|| of_editor);
        desk.sources().iter().for_each(|source| source.start(&desk));
    }

    /// Takes up a change of credentials.
    pub fn reconnect(&self) -> Result<(), AgentError> {
        self.shared.reconnect()
    }

    /// Asks providers for their models in the background. The host is offered any news.
    pub fn discover_models(&self) {
        let (shared, closing) = (self.shared.clone(), self.closing.clone());
        tokio::spawn(async move { closing.run_until_cancelled(shared.discover_models()).await });
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.closing.cancel();
    }
}

async fn relay(from: &CancellationToken, to: &CancellationToken) -> std::convert::Infallible {
    from.cancelled().await;
    to.cancel();
    std::future::pending().await
}

async fn serve(mut conversation: Conversation, closing: CancellationToken) {
    loop {
        let (blocks, cancel) = tokio::select! {
            // Queued prompts are answered first, as cancelled, even when the session is closing.
            biased;
            Some(prompt) = conversation.inbox.receive() => prompt,
            () = closing.cancelled() => break,
        };
        let outcome = {
            // Jobs keep their turn's token, so a cancel in a later turn must not reach it.
            let turn = closing.child_token();
            tokio::select! {
                biased;
                never = relay(&cancel, &turn) => match never {},
                outcome = conversation.answer(blocks, &turn) => outcome,
            }
        };
        conversation.inbox.answer(outcome);
        if let Err(error) = conversation.shared.recorder.sync().await {
            tracing::warn!(%error, "cannot sync the session log");
        }
    }
    conversation.shared.drop_tool_state();
    // There may be room by now for what a full disk refused.
    if let Err(error) = conversation.shared.recorder.check() {
        tracing::warn!(%error, "the end of the session could not be stored");
    }
    conversation.shared.recorder.release();
}
