//! The conversation as the model sees it, folded from log entries.
//!
//! A running session and a loaded one fold the same entries, so they cannot differ.

use cowrite_config::Mode;
use cowrite_providers::{Block, Message, Origin, Part, Reply, ToolCall, ToolResult, ToolSpec};

use crate::budget::{self, Condensation};
use crate::event::Event;
use crate::log::Entry;
use crate::{plan, prompt};

const NOT_RUN: &str = "Not run: the turn ended before this call.";
const INTERRUPTED: &str =
    "Interrupted. It may have done some or all of its work: check before you repeat it.";

#[derive(Default)]
pub(crate) struct History {
    pub(crate) system: String,
    pub(crate) tools: Vec<ToolSpec>,
    pub(crate) preamble_tokens: u64,
    /// What the model is sent. A place that must outlast a summary is a [`Self::position`] instead.
    pub(crate) messages: Vec<Message>,
    /// How many fewer `messages` there are, for having been summarised.
    hidden: usize,
    /// The states before each condensation, for a rewind to return to.
    uncondensed: Vec<Uncondensed>,
    /// Some of those have been let go, so a rewind must fold the log again.
    pub(crate) is_trimmed: bool,
    /// The user's own words, each with its position.
    requests: Vec<(usize, String)>,
    /// The plans that the user approved, likewise.
    plans: Vec<(usize, String)>,
    /// The words of the latest prompt, which may be a command that the model never sees.
    prompt: String,
    /// The provider's count of tokens, and how many of `messages` it covers.
    measured: Option<(u64, usize)>,
    pub(crate) mode_told: Option<Mode>,
    pub(crate) has_title: bool,
    /// Text that the user has seen of a reply that is not complete.
    unfinished_text: String,
    /// Whether the first call without a result has been announced.
    started: bool,
}

struct Uncondensed {
    messages: Vec<Message>,
    hidden: usize,
}

impl Uncondensed {
    fn position(&self) -> usize {
        self.hidden + self.messages.len()
    }
}

impl History {
    pub(crate) fn of(entries: Vec<Entry>) -> Self {
        let mut history = Self::default();
        entries.into_iter().for_each(|entry| history.apply(entry));
        history
    }

    /// Lets go of what only a return to before the latest prompt would need.
    pub(crate) fn trim(&mut self) {
        let start = self.requests.last().map_or(0, |(position, _)| *position);
        let count = self.uncondensed.len();
        self.uncondensed.retain(|earlier| earlier.position() > start);
        self.is_trimmed |= self.uncondensed.len() < count;
    }

    pub(crate) fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Message(message) => {
                self.unfinished_text.clear();
                self.started = false;
                self.push(message);
            }
            Entry::Rebase { system, tools } => {
                self.preamble_tokens = budget::preamble_tokens(&system, &tools);
                (self.system, self.tools) = (system, tools);
                self.rebase();
            }
            Entry::Condensed(condensation) => self.condense(&condensation),
            Entry::Turn { messages, expansion, .. } => {
                let mut words = std::mem::take(&mut self.prompt);
                words.extend(expansion.map(|text| format!("\n{text}")));
                self.requests.push((messages, words));
            }
            Entry::Resumed { messages, requests, mode_told } => {
                messages.into_iter().for_each(|message| self.push(message));
                self.requests = requests.into_iter().map(|words| (0, words)).collect();
                // Those requests include the plans.
                self.plans.clear();
                self.mode_told = mode_told;
                self.rebase();
            }
            Entry::ModeTold(mode) => self.mode_told = Some(mode),
            Entry::Truncate { keep } => {
                if keep < self.position() {
                    self.truncate(keep);
                }
                self.unfinished_text.clear();
            }
            Entry::Event(Event::Text { text, .. }) => self.unfinished_text.push_str(&text),
            Entry::Event(Event::CallStarted { .. }) => self.note_call_started(),
            Entry::Event(Event::Prompt { blocks, .. }) => {
                self.prompt = prompt::words(&blocks);
            }
            // The count includes the reply, which is recorded next.
            Entry::Event(Event::Usage { tokens, .. }) => {
                self.measured = Some((tokens.context(), self.messages.len() + 1));
            }
            Entry::Event(Event::Title(_)) => self.has_title = true,
            _ => {}
        }
    }

    pub(crate) fn note_call_started(&mut self) {
        self.started = true;
    }

    /// How many messages there have been, summarised ones included.
    pub(crate) fn position(&self) -> usize {
        self.hidden + self.messages.len()
    }

    /// How many tokens the next request would take.
    pub(crate) fn estimate(&self) -> u64 {
        let counted = self.preamble_tokens + budget::tokens(&self.messages);
        let measured = self.measured.map_or(0, |(tokens, covered)| {
            tokens + budget::tokens(self.messages.get(covered..).unwrap_or_default())
        });
        counted.max(measured)
    }

    /// What the user asked or approved before the message at this index, in order.
    pub(crate) fn requests_before(&self, index: usize) -> Vec<&str> {
        let mut earlier: Vec<_> = self.requests.iter().chain(&self.plans).collect();
        earlier.retain(|(position, _)| *position < self.hidden + index);
        earlier.sort_by_key(|(position, _)| *position);
        earlier.into_iter().map(|(_, words)| words.as_str()).collect()
    }

    fn condense(&mut self, condensation: &Condensation) {
        self.rebase();
        let (position, shorter) = (self.position(), condensation.applied_to(&self.messages));
        let messages = std::mem::replace(&mut self.messages, shorter);
        self.uncondensed.push(Uncondensed { messages, hidden: self.hidden });
        self.hidden = position - self.messages.len();
    }

    fn truncate(&mut self, keep: usize) {
        // A condensation may speak of messages that are to be forgotten, so it goes with them.
        while let Some(earlier) = self.uncondensed.pop_if(|earlier| keep < earlier.position()) {
            (self.messages, self.hidden) = (earlier.messages, earlier.hidden);
        }
        self.hidden = self.hidden.min(keep);
        self.messages.truncate(keep - self.hidden);
        self.requests.retain(|(position, _)| *position < keep);
        self.plans.retain(|(position, _)| *position < keep);
        (self.mode_told, self.measured) = (None, None);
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
                let approved = plan::approved_by(result, &self.messages);
                let position = self.position();
                self.plans.extend(approved.map(|plan| (position, plan)));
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
    fn rebase(&mut self) {
        self.measured = None;
        drop_reasoning(&mut self.messages);
    }
}

pub(crate) fn drop_reasoning(messages: &mut [Message]) {
    for message in messages {
        if let Message::Assistant(reply) = message {
            reply.blocks.retain(|block| !matches!(block, Block::Reasoning { .. }));
        }
    }
}
