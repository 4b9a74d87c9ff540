//! The agent's questions, one at a time. Keys that were typed ahead of one never reach it.

use std::collections::VecDeque;

use cowrite_agent::{Answer, Elicited};
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::approval::{Approval, STILLNESS};
use crate::form::Form;
use crate::host::Request;
use crate::transcript::Transcript;

pub(super) enum Question {
    Approval(Approval, oneshot::Sender<Answer>),
    Form(Form, oneshot::Sender<Elicited>),
}

#[derive(Default)]
pub(super) struct Questions {
    pub(super) open: Option<Question>,
    /// None once the open question takes keys.
    listens_at: Option<Instant>,
    waiting: VecDeque<Request>,
}

impl Questions {
    pub(super) fn push(&mut self, request: Request) {
        self.waiting.push_back(request);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.open.is_none()
    }

    /// Opens the next question if none is open, and says whether it did.
    pub(super) fn advance(&mut self, transcript: &mut Transcript) -> bool {
        if self.open.is_some() {
            return false;
        }
        self.open = match self.waiting.pop_front() {
            Some(Request::Permission(request, reply)) => {
                let line_count = transcript.propose(&request);
                Some(Question::Approval(Approval::new(request, line_count), reply))
            }
            Some(Request::Form(wanted, reply)) => Some(Question::Form(Form::new(&wanted), reply)),
            Some(Request::Commands(_)) | None => None,
        };
        self.listens_at = None;
        self.hold_off();
        self.open.is_some()
    }

    /// Makes the open question wait for the keyboard to be still.
    pub(super) fn hold_off(&mut self) {
        self.listens_at = self.open.as_ref().map(|_| Instant::now() + STILLNESS);
    }

    pub(super) fn listens_at(&self) -> Option<Instant> {
        self.listens_at
    }

    pub(super) fn wake(&mut self) {
        self.listens_at = None;
    }

    pub(super) fn is_listening(&self) -> bool {
        self.open.is_some() && self.listens_at.is_none()
    }

    /// Closes the open question once the agent no longer waits for its answer.
    pub(super) async fn withdrawn(&mut self) {
        match &mut self.open {
            Some(Question::Approval(_, reply)) => reply.closed().await,
            Some(Question::Form(_, reply)) => reply.closed().await,
            None => std::future::pending().await,
        }
        self.open = None;
    }
}
