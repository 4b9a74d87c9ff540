//! Shows another agent's words and calls as this session's own, and sums them up for our model.

use std::collections::HashMap;
use std::sync::Arc;

use cowrite_providers::{Block, Message, Origin, Part, Reply};
use serde_json::Value;

use super::handover::cut;
use super::peer::PeerCall;
use super::roster::PROVIDER;
use crate::event::{CallContent, CallId, CallStatus, CallSummary, Event, ToolKind};
use crate::gate::Gate;
use crate::log::Entry;
use crate::secrets::TextStream;
use crate::session::Shared;

const NOTED_CALLS: usize = 50;
const TITLE_BYTES: usize = 200;

/// One turn's worth.
pub(super) struct Relay {
    session: Arc<Shared>,
    /// The message that is being written, and whether it is a thought.
    open: Option<(u64, bool)>,
    redactor: TextStream,
    said: String,
    calls: Vec<(CallId, PeerCall)>,
    by_id: HashMap<String, usize>,
}

impl Relay {
    pub(super) fn new(session: Arc<Shared>) -> Self {
        let (redactor, said, calls, by_id) = Default::default();
        Self { session, open: None, redactor, said, calls, by_id }
    }

    pub(super) fn say(&mut self, piece: &str, is_thought: bool) {
        if self.open.is_none_or(|(_, was_thought)| was_thought != is_thought) {
            self.end_message();
            self.open = Some((self.session.recorder.next_id(), is_thought));
        }
        let text = self.redactor.push(piece);
        self.pass_on(text);
    }

    fn pass_on(&mut self, text: String) {
        match self.open.filter(|_| !text.is_empty()) {
            Some((message, true)) => self.show(Event::Thought { message, text }),
            Some((message, false)) => {
                self.said.push_str(&text);
                self.show(Event::Text { message, text });
            }
            None => {}
        }
    }

    pub(super) fn end_message(&mut self) {
        let rest = std::mem::take(&mut self.redactor).finish();
        self.pass_on(rest);
        if matches!(self.open.take(), Some((_, false))) {
            self.said.push_str("\n\n");
        }
    }

    fn show(&self, event: Event) {
        self.session.recorder.record(&Entry::Event(event));
    }

    /// Announces a call, or shows what has changed of it.
    pub(super) fn draw(&mut self, call: PeerCall) -> CallId {
        let index = self.by_id.get(&call.id).copied().unwrap_or_else(|| self.announce(&call));
        let (id, shown) = &self.calls[index];
        let (id, is_new) = (*id, shown.content != call.content);
        if is_new || shown.status != call.status {
            let content = is_new.then(|| call.content.clone());
            self.show(Event::CallUpdated { id, status: call.status, content });
        }
        self.calls[index].1 = call;
        id
    }

    fn announce(&mut self, call: &PeerCall) -> usize {
        self.end_message();
        let id = CallId(self.session.recorder.next_id());
        let (summary, arguments) = (summary(call), call.arguments.clone());
        self.show(Event::CallStarted { id, tool: PROVIDER.into(), summary, arguments });
        self.by_id.insert(call.id.clone(), self.calls.len());
        let shown = PeerCall { status: CallStatus::Running, content: Vec::new(), ..call.clone() };
        self.calls.push((id, shown));
        self.calls.len() - 1
    }

    /// The gate for a call, under the rule of the tool of ours that does the same.
    pub(super) fn gate(&mut self, call: &PeerCall, tool: &str) -> Gate {
        Gate {
            call: self.draw(call.clone()),
            session: self.session.clone(),
            tool: tool.into(),
            summary: summary(call),
            is_asking: Arc::default(),
        }
    }

    /// A call for a request that came without one. [`Self::close`] ends it.
    pub(super) fn own_call(&self, summary: CallSummary) -> PeerCall {
        PeerCall {
            id: format!("\0{}", self.calls.len()),
            title: summary.title,
            kind: summary.kind,
            status: CallStatus::Running,
            locations: summary.locations,
            content: Vec::new(),
            arguments: Value::Null,
            command: None,
        }
    }

    pub(super) fn close(&mut self, call: PeerCall, problem: Option<&str>) {
        let status = if problem.is_some() { CallStatus::Failed } else { CallStatus::Completed };
        let content = problem.map(|problem| CallContent::Output(problem.into()));
        self.draw(PeerCall { status, content: content.into_iter().collect(), ..call });
    }

    pub(super) fn edits_under_way(&self) -> impl Iterator<Item = &PeerCall> {
        let calls = self.calls.iter().rev().map(|(_, call)| call);
        calls.filter(|call| call.kind == ToolKind::Edit && call.status == CallStatus::Running)
    }

    /// The turn as our model is told it. Its calls are a note, as they name no tool of ours.
    pub(super) fn into_messages(mut self, name: &str, is_whole: bool) -> Vec<Message> {
        self.end_message();
        let mut messages = Vec::new();
        if !self.calls.is_empty() {
            let latest = &self.calls[self.calls.len().saturating_sub(NOTED_CALLS)..];
            let lines = latest.iter().map(|(_, call)| {
                let end = if call.status == CallStatus::Completed { "done" } else { "not done" };
                format!("- {} ({end})\n", cut(&call.title, TITLE_BYTES))
            });
            let note = format!(
                "<note>Another agent, {name}, took this turn. Read files again before you edit \
                 them. Its latest calls:\n{}</note>",
                lines.collect::<String>()
            );
            messages.push(Message::User { parts: vec![Part::text(note)] });
        }
        let said = self.said.trim();
        if !said.is_empty() {
            // As for our own models, half a reply has no model as its origin.
            let (model, end) = if is_whole { (name, "") } else { ("", " [interrupted]") };
            messages.push(Message::Assistant(Reply {
                origin: Origin {
                    provider: PROVIDER.into(),
                    dialect: String::new(),
                    model: model.into(),
                },
                blocks: vec![Block::Text { text: format!("{said}{end}"), opaque: None }],
            }));
        }
        messages
    }
}

fn summary(call: &PeerCall) -> CallSummary {
    CallSummary { title: call.title.clone(), kind: call.kind, locations: call.locations.clone() }
}
