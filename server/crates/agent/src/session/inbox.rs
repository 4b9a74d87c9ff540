//! The prompts that wait for a session, and the front end's request that awaits the running turn.

use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::commands;
use crate::error::AgentError;
use crate::prompt::PromptBlock;
use crate::turn::Stop;

type Reply = oneshot::Sender<Result<Stop, AgentError>>;

pub(super) struct Prompt {
    pub(super) blocks: Vec<PromptBlock>,
    pub(super) cancel: CancellationToken,
    pub(super) reply: Reply,
}

pub(super) struct Inbox {
    receiver: mpsc::UnboundedReceiver<Prompt>,
    /// Taken from the receiver in mid-turn, but in need of a turn of its own.
    next: Option<Prompt>,
    running: Option<(CancellationToken, Reply)>,
}

impl Inbox {
    pub(super) fn new(receiver: mpsc::UnboundedReceiver<Prompt>) -> Self {
        Self { receiver, next: None, running: None }
    }

    /// Waits for a prompt, which [`Self::answer`] then answers.
    pub(super) async fn receive(&mut self) -> Option<(Vec<PromptBlock>, CancellationToken)> {
        let prompt = match self.next.take() {
            Some(prompt) => prompt,
            None => self.receiver.recv().await?,
        };
        self.running = Some((prompt.cancel.clone(), prompt.reply));
        Some((prompt.blocks, prompt.cancel))
    }

    pub(super) fn answer(&mut self, outcome: Result<Stop, AgentError>) {
        if let Some((_, reply)) = self.running.take() {
            // A front end that has gone needs no answer.
            let _ = reply.send(outcome);
        }
    }

    /// A prompt that came in mid-turn. It takes the turn over, and the one before it is done.
    pub(super) fn take_steering(&mut self) -> Option<Vec<PromptBlock>> {
        self.next = self.next.take().or_else(|| self.receiver.try_recv().ok());
        let can_steer = self.can_steer();
        let prompt = self.next.take_if(|_| can_steer)?;
        self.answer(Ok(Stop::Done));
        self.running = Some((prompt.cancel, prompt.reply));
        Some(prompt.blocks)
    }

    /// Ends once [`Self::take_steering`] has a prompt to give. Dropping it loses none.
    pub(super) async fn await_steering(&mut self) {
        if self.next.is_none() {
            self.next = self.receiver.recv().await;
        }
        if !self.can_steer() {
            std::future::pending::<()>().await;
        }
    }

    /// A command waits for the turn's end, and so does whatever follows a cancel. A path is none.
    fn can_steer(&self) -> bool {
        let (Some(prompt), Some((cancel, _))) = (&self.next, &self.running) else { return false };
        let is_command = commands::named(&prompt.blocks).any(|named| !named.name.contains('/'));
        !(is_command || cancel.is_cancelled() || prompt.blocks.iter().all(PromptBlock::is_blank))
    }
}
