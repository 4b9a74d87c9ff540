//! The conversation as the model sees it, folded from log entries.
//!
//! A running session and a loaded one fold the same entries, so they cannot differ.

use cowrite_config::Mode;
use cowrite_providers::{Block, Message, Origin, Part, Reply, ToolCall, ToolResult, ToolSpec};

use crate::event::{CallId, CallStatus, Event};
use crate::log::Entry;

const NOT_RUN: &str = "Not run: the turn ended before this call.";
const INTERRUPTED: &str =
    "Interrupted. It may have done some or all of its work: check before you repeat it.";

#[derive(Default)]
pub(crate) struct History {
    pub(crate) system: String,
    pub(crate) tools: Vec<ToolSpec>,
    pub(crate) messages: Vec<Message>,
    pub(crate) mode_told: Option<Mode>,
    pub(crate) has_title: bool,
    /// Text that the user has seen of a reply that is not complete.
    unfinished_text: String,
    /// Whether the first call without a result has been announced.
    started: bool,
    /// Calls that the user sees as unfinished.
    pub(crate) open_calls: Vec<CallId>,
}

impl History {
    pub(crate) fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Message(message) => {
                self.unfinished_text.clear();
                self.started = false;
                self.push(message);
            }
            Entry::Rebase { system, tools } => {
                (self.system, self.tools) = (system, tools);
                self.drop_reasoning();
            }
            Entry::ModeTold(mode) => self.mode_told = Some(mode),
            Entry::Truncate { keep } => {
                if keep < self.messages.len() {
                    self.messages.truncate(keep);
                    self.mode_told = None;
                }
                self.unfinished_text.clear();
            }
            Entry::Event(Event::Text { text, .. }) => self.unfinished_text.push_str(&text),
            Entry::Event(Event::CallStarted { id, .. }) => {
                self.started = true;
                self.open_calls.push(id);
            }
            Entry::Event(Event::CallUpdated {
                id,
                status: CallStatus::Completed | CallStatus::Failed,
                ..
            }) => self.open_calls.retain(|open| *open != id),
            Entry::Event(Event::Title(_)) => self.has_title = true,
            _ => {}
        }
    }

    /// Keeps calls and results paired even when a damaged log has lost one of them.
    fn push(&mut self, message: Message) {
        let missing = self.missing_results();
        match &message {
            Message::Tool(result) => {
                let Some(at) = missing.iter().position(|m| m.call_id == result.call_id) else {
                    return;
                };
                self.messages.extend(missing.into_iter().take(at).map(Message::Tool));
            }
            _ => self.messages.extend(missing.into_iter().map(Message::Tool)),
        }
        self.messages.push(message);
    }

    /// The messages that make the conversation valid again after a turn was cut short.
    pub(crate) fn loose_ends(&self) -> Vec<Message> {
        let mut messages: Vec<_> = self.missing_results().into_iter().map(Message::Tool).collect();
        if !self.unfinished_text.trim().is_empty() {
            let text = format!("{} [interrupted]", self.unfinished_text.trim_end());
            // No model has this origin, so each takes the text as a stranger's.
            let origin =
                Origin { provider: String::new(), dialect: String::new(), model: String::new() };
            let blocks = vec![Block::Text { text, opaque: None }];
            messages.push(Message::Assistant(Reply { origin, blocks }));
        }
        messages
    }

    fn missing_results(&self) -> Vec<ToolResult> {
        let answered =
            self.messages.iter().rev().take_while(|m| matches!(m, Message::Tool(_))).count();
        let Some(Message::Assistant(reply)) = self.messages.iter().rev().nth(answered) else {
            return Vec::new();
        };
        let result = |(index, call): (usize, &ToolCall)| ToolResult {
            call_id: call.id.clone(),
            parts: vec![Part::text(if index == 0 && self.started { INTERRUPTED } else { NOT_RUN })],
            is_error: true,
        };
        reply.tool_calls().skip(answered).enumerate().map(result).collect()
    }

    /// Reasoning is bound to everything before it, so a new prefix makes it invalid.
    fn drop_reasoning(&mut self) {
        for message in &mut self.messages {
            if let Message::Assistant(reply) = message {
                reply.blocks.retain(|block| !matches!(block, Block::Reasoning { .. }));
            }
        }
    }
}
