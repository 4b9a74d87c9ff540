//! Estimates of size. No tokenizer is at hand, so these count bytes, and the provider's own count
//! corrects them after each request.

use cowrite_providers::{Block, Message, Part, ToolSpec};

const BYTES_PER_TOKEN: usize = 4;
const IMAGE_BYTES: usize = 1_600 * BYTES_PER_TOKEN;
/// A role, an id and the punctuation around a message or a call.
const FRAME_BYTES: usize = 48;

pub(crate) fn tokens(messages: &[Message]) -> u64 {
    let part = |part: &Part| match part {
        Part::Text { text } => text.len(),
        Part::Image { .. } => IMAGE_BYTES,
    };
    let block = |block: &Block| match block {
        Block::Text { text, .. } | Block::Reasoning { text, .. } => text.len(),
        Block::ToolCall(call) => FRAME_BYTES + call.arguments.len(),
    };
    let content = |message: &Message| match message {
        Message::User { parts } => parts.iter().map(part).sum::<usize>(),
        Message::Assistant(reply) => reply.blocks.iter().map(block).sum(),
        Message::Tool(result) => result.parts.iter().map(part).sum(),
    };
    of_bytes(messages.iter().map(|message| FRAME_BYTES + content(message)).sum())
}

/// What every request carries before its messages.
pub(crate) fn preamble_tokens(system: &str, tools: &[ToolSpec]) -> u64 {
    let tool =
        |tool: &ToolSpec| FRAME_BYTES + tool.description.len() + tool.parameters.to_string().len();
    of_bytes(system.len() + tools.iter().map(tool).sum::<usize>())
}

pub(super) fn bytes(tokens: u64) -> usize {
    tokens as usize * BYTES_PER_TOKEN
}

fn of_bytes(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

/// The start and the end of a text that is longer than `longest` bytes, with `gap` between them.
pub(super) fn clip(text: &str, longest: usize, gap: &str) -> String {
    if text.len() <= longest + gap.len() {
        return text.into();
    }
    let head = &text[..text.floor_char_boundary(longest / 4 * 3)];
    let tail = &text[text.ceil_char_boundary(text.len() - longest / 4)..];
    format!("{head}{gap}{tail}")
}
