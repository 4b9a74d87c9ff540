//! A child's host. Its calls, questions, notices and costs become its parent's, under its label.
//! Its words do not: only the last of them go back, as its report.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use cowrite_config::Settings;
use cowrite_workspace::EditorFiles;
use cowrite_workspace::link::Link;

use crate::choices::Menu;
use crate::event::{CallId, CallStatus, CallSummary, Event};
use crate::host::{Answer, Host, PermissionRequest};
use crate::log::Entry;
use crate::session::Shared;

/// Begins the notices that invite the user to answer, which nobody can do for a child.
const STOPPED: &str = "Stopped";

pub(super) struct Relay {
    parent: Arc<Shared>,
    label: String,
    is_draft: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The child's unfinished calls, each with its id in the parent.
    calls: Vec<(CallId, CallId)>,
    /// Its latest message, and that message's number.
    words: (u64, String),
    was_rejected: bool,
    is_detached: bool,
}

impl Relay {
    pub(super) fn new(parent: Arc<Shared>, label: String, is_draft: bool) -> Self {
        Self { parent, label, is_draft, state: Mutex::default() }
    }

    /// Also says whether the user rejected a call without giving a reason.
    pub(super) fn last_words(&self) -> (String, bool) {
        let state = self.state();
        (state.words.1.trim().into(), state.was_rejected)
    }

    /// Closes what the user sees as unfinished. From here on only costs get through.
    pub(super) fn detach(&self) {
        let mut state = self.state();
        state.is_detached = true;
        for (_, id) in state.calls.drain(..) {
            self.pass_on(Event::CallUpdated { id, status: CallStatus::Failed, content: None });
        }
    }

    fn labelled(&self, summary: &CallSummary) -> CallSummary {
        CallSummary {
            title: format!("{}: {}", self.label, summary.title),
            kind: summary.kind,
            // An editor that follows the agent would open files that are about to be deleted.
            locations: if self.is_draft { Vec::new() } else { summary.locations.clone() },
        }
    }

    fn pass_on(&self, event: Event) {
        self.parent.recorder.record(&Entry::Event(event));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn in_parent(&self, call: CallId) -> Option<CallId> {
        self.calls.iter().find(|(own, _)| *own == call).map(|(_, id)| *id)
    }
}

#[async_trait]
impl Host for Relay {
    fn show(&self, event: &Event) {
        let (mut state, recorder) = (self.state(), &self.parent.recorder);
        match event {
            Event::Usage { model, tokens, cost, .. } | Event::Spent { model, tokens, cost, .. } => {
                self.parent.spend(model.clone(), *tokens, *cost);
            }
            _ if state.is_detached => {}
            Event::Text { message, text } if state.words.0 == *message => state.words.1 += text,
            Event::Text { message, text } => state.words = (*message, text.clone()),
            Event::Notice { text, .. } if !text.starts_with(STOPPED) => {
                let text = format!("{}: {text}", self.label);
                self.pass_on(Event::Notice { message: recorder.next_id(), text });
            }
            Event::CallStarted { id: own, tool, summary, arguments } => {
                let (id, summary) = (CallId(recorder.next_id()), self.labelled(summary));
                state.calls.push((*own, id));
                let (tool, arguments) = (tool.clone(), arguments.clone());
                self.pass_on(Event::CallStarted { id, tool, summary, arguments });
            }
            Event::CallUpdated { id: own, status, content } => {
                let Some(id) = state.in_parent(*own) else { return };
                if matches!(status, CallStatus::Completed | CallStatus::Failed) {
                    state.calls.retain(|(call, _)| call != own);
                }
                self.pass_on(Event::CallUpdated { id, status: *status, content: content.clone() });
            }
            _ => {}
        }
    }

    fn replay(&self, _event: &Event) {}

    async fn caught_up(&self) {
        self.parent.recorder.host.caught_up().await;
    }

    fn offer(&self, _menu: &Menu) {}

    async fn ask_permission(&self, request: PermissionRequest) -> Answer {
        let Some(call) = self.state().in_parent(request.call) else { return Answer::Dismissed };
        let request =
            PermissionRequest { call, summary: self.labelled(&request.summary), ..request };
        let answer = self.parent.recorder.host.ask_permission(request).await;
        self.state().was_rejected |= match &answer {
            Answer::Once | Answer::Always => false,
            Answer::Reject { reason } => reason.as_ref().is_none_or(|why| why.trim().is_empty()),
            Answer::Dismissed => true,
        };
        answer
    }

    /// Only a draft has a workspace of its own, and no editor has that open.
    fn files(&self, _settings: &Settings) -> Option<Arc<dyn EditorFiles>> {
        None
    }

    fn link(&self) -> Arc<Link> {
        self.parent.recorder.host.link()
    }
}
