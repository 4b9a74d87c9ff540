//! What several dialects do alike when they encode a prompt.

use serde_json::{Value, json};

use super::Prompt;
use crate::builtin::Flavor;
use crate::{Block, Part, ToolResult};

const LONGEST_CACHE_KEY: usize = 64;

pub(super) fn cache_key(prompt: &Prompt<'_>) -> Option<String> {
    let key: String = prompt.cache_key.chars().take(LONGEST_CACHE_KEY).collect();
    (!key.is_empty()).then_some(key)
}

/// OpenCode routes by session, which keeps a conversation with the server that has it cached.
pub(super) fn session_header(prompt: &Prompt<'_>) -> Vec<(&'static str, String)> {
    let key = cache_key(prompt).filter(|_| prompt.provider.flavor == Flavor::OpenCode);
    key.map(|key| ("x-opencode-session", key)).into_iter().collect()
}

pub(super) fn is_image(part: &Part) -> bool {
    matches!(part, Part::Image { .. })
}

pub(super) fn joined_text(parts: &[Part]) -> String {
    let texts = parts.iter().filter_map(|part| match part {
        Part::Text { text } => Some(text.as_str()),
        Part::Image { .. } => None,
    });
    texts.collect::<Vec<_>>().join("\n\n")
}

/// For a result that can hold only text. Its images join `for_user`, the user's next message.
pub(super) fn result_text(result: &ToolResult, for_user: &mut Vec<Part>) -> String {
    let mut text = joined_text(&result.parts);
    if result.parts.iter().any(is_image) {
        text.push_str("\n(The image follows.)");
        for_user.push(Part::text(format!("From tool call {}:", result.call_id)));
        for_user.extend(result.parts.iter().filter(|part| is_image(part)).cloned());
    }
    text
}

/// Claude refuses a message that ends with reasoning, as one does that the output limit cut.
pub(super) fn without_last_reasoning(blocks: &[Block]) -> &[Block] {
    let last = blocks.iter().rposition(|block| !matches!(block, Block::Reasoning { .. }));
    &blocks[..last.map_or(0, |last| last + 1)]
}

/// Messages whose roles alternate, and of which none is empty.
#[derive(Default)]
pub(super) struct Alternating(Vec<(&'static str, Vec<Value>)>);

impl Alternating {
    pub(super) fn push(&mut self, role: &'static str, content: Vec<Value>) {
        match self.0.last_mut() {
            _ if content.is_empty() => {}
            Some((last, earlier)) if *last == role => earlier.extend(content),
            _ => self.0.push((role, content)),
        }
    }

    pub(super) fn extend_last(&mut self, more: impl IntoIterator<Item = Value>) {
        if let Some((_, content)) = self.0.last_mut() {
            content.extend(more);
        }
    }

    pub(super) fn finish(self) -> Vec<Value> {
        let message = |(role, content): (&str, Vec<Value>)| {
            let mut message = json!({"role": role});
            // Inside the macro, it would be copied.
            message["content"] = content.into();
            message
        };
        self.0.into_iter().map(message).collect()
    }
}
