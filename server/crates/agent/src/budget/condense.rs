//! The two ways in which the model's messages shrink. They are stored in session logs.

use cowrite_providers::{Message, Part, ToolResult};
use serde::{Deserialize, Serialize};

use super::size::clip;

const CLEARED: &str = "[Cleared to save room. Call again if you need it.]";
const CUT: &str = "\n[Cut to fit your window. Ask for a smaller part to see the rest.]\n";

/// `before` is an index into the messages that the model saw at the time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Condensation {
    /// Earlier tool results are dropped, and later ones cut to `longest` bytes.
    Cleared { before: usize, longest: usize },
    /// One message stands for all earlier ones.
    Summarised { before: usize, text: String },
}

impl Condensation {
    pub(crate) fn applied_to(&self, messages: &[Message]) -> Vec<Message> {
        match self {
            Self::Cleared { before, longest } => {
                let shorten = |(index, message): (usize, &Message)| match message {
                    Message::Tool(result) if index < *before => Message::Tool(cleared(result)),
                    Message::Tool(result) => Message::Tool(cut(result, *longest)),
                    other => other.clone(),
                };
                messages.iter().enumerate().map(shorten).collect()
            }
            // A damaged log may have lost messages, so that `before` no longer starts an exchange.
            Self::Summarised { before, text } if !messages.is_empty() => {
                let kept = (messages.iter().skip((*before).max(1)))
                    .skip_while(|message| matches!(message, Message::Tool(_)));
                let summary = Message::User { parts: vec![Part::text(text)] };
                std::iter::once(summary).chain(kept.cloned()).collect()
            }
            Self::Summarised { .. } => Vec::new(),
        }
    }
}

/// A short result, such as the outcome of an edit, is worth more than the room that it takes.
fn cleared(result: &ToolResult) -> ToolResult {
    let is_short = |part: &Part| matches!(part, Part::Text { text } if text.len() <= 200);
    let parts = if result.parts.iter().all(is_short) {
        result.parts.clone()
    } else {
        vec![Part::text(CLEARED)]
    };
    ToolResult { call_id: result.call_id.clone(), parts, is_error: result.is_error }
}

fn cut(result: &ToolResult, longest: usize) -> ToolResult {
    let parts = result.parts.iter().map(|part| match part {
        Part::Text { text } => Part::text(clip(text, longest, CUT)),
        image => image.clone(),
    });
    ToolResult {
        call_id: result.call_id.clone(),
        parts: parts.collect(),
        is_error: result.is_error,
    }
}
