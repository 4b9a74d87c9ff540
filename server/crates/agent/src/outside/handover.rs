//! The part of a conversation that another agent has missed, as text for its next prompt.

use cowrite_providers::{Block, Message, Part};

/// About 15,000 tokens. The first message and the latest ones are kept.
const BUDGET_BYTES: usize = 60_000;
const MESSAGE_BYTES: usize = 12_000;
/// It can read the files for itself, as they are now.
const CALL_BYTES: usize = 400;

pub(super) fn write(missed: &[Message]) -> Option<Part> {
    let (first, rest) = missed.split_first()?;
    let first = describe(first);
    let mut room = BUDGET_BYTES.saturating_sub(first.len());
    let fits = |text: &String| room.checked_sub(text.len()).map(|left| room = left).is_some();
    let mut entries: Vec<_> = rest.iter().rev().map(describe).take_while(fits).collect();
    if entries.len() < rest.len() {
        entries.push(format!("[{} messages left out]", rest.len() - entries.len()));
    }
    entries.push(first);
    entries.reverse();
    Some(Part::text(format!(
        "<conversation>\nYou are joining a conversation. This is what you have missed; carry on \
         from its end.\n\n{}\n</conversation>\n\n",
        entries.join("\n\n")
    )))
}

fn describe(message: &Message) -> String {
    match message {
        Message::User { parts } => format!("User: {}", cut(&Part::joined(parts), MESSAGE_BYTES)),
        Message::Tool(result) => {
            format!("Result: {}", cut(&Part::joined(&result.parts), CALL_BYTES))
        }
        Message::Assistant(reply) => {
            let blocks = reply.blocks.iter().filter_map(|block| match block {
                Block::Text { text, .. } => {
                    Some(format!("Assistant: {}", cut(text, MESSAGE_BYTES)))
                }
                Block::ToolCall(call) => {
                    Some(format!("Call: {} {}", call.name, cut(&call.arguments, CALL_BYTES)))
                }
                Block::Reasoning { .. } => None,
            });
            blocks.collect::<Vec<_>>().join("\n")
        }
    }
}

pub(super) fn cut(text: &str, bytes: usize) -> String {
    match text.floor_char_boundary(bytes) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_conversation_keeps_its_start_and_its_end() {
        let said =
            |n| Message::User { parts: vec![Part::text(format!("#{n} {}", "é".repeat(9000)))] };
        let text = Part::joined(&[write(&(0..40).map(said).collect::<Vec<_>>()).unwrap()]);
        assert!(text.contains("#0 ") && text.contains("#39 ") && !text.contains("#20 "));
        assert!(text.contains("[36 messages left out]") && text.len() < BUDGET_BYTES);
    }
}
