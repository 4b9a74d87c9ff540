//! A ConverseStream reply.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::Value;

use crate::dialect::{Decoder, Progress, extend_text, parse_event, text};
use crate::draft::{Draft, Slot};
use crate::fault::Fault;
use crate::{Finish, Usage};

#[derive(Default)]
pub(super) struct ConverseDecoder {
    /// By the server's index. Only a call has a start event: other blocks open at their first delta.
    blocks: HashMap<(Option<u64>, Kind), Slot>,
}

#[derive(PartialEq, Eq, Hash)]
enum Kind {
    Text,
    Reasoning,
    Call,
}

impl Decoder for ConverseDecoder {
    fn event(&mut self, event: &[u8], draft: &mut Draft<'_>) -> Result<Progress, Fault> {
        let event = parse_event(event)?;
        let Some((kind, body)) = event.as_object().and_then(|event| event.iter().next()) else {
            return Ok(Progress::Unfinished);
        };
        let index = body["contentBlockIndex"].as_u64();
        match kind.as_str() {
            "contentBlockStart" => {
                if let Some(call) = body["start"].get("toolUse") {
                    let slot = draft.open_call(text(&call["toolUseId"]), text(&call["name"]));
                    self.blocks.insert((index, Kind::Call), slot);
                }
            }
            "contentBlockDelta" => self.extend(index, &body["delta"], draft),
            "messageStop" => draft.finish = Some(finish(text(&body["stopReason"]))?),
            "metadata" if body["usage"].is_object() => draft.usage = Some(usage(&body["usage"])),
            _ => {}
        }
        Ok(match (draft.finish, draft.usage) {
            (None, _) => Progress::Unfinished,
            (Some(_), None) => Progress::MayEnd,
            (Some(_), Some(_)) => Progress::Ended,
        })
    }
}

impl ConverseDecoder {
    fn extend(&mut self, index: Option<u64>, delta: &Value, draft: &mut Draft<'_>) {
        if let Some(piece) = delta["text"].as_str() {
            let slot = self.blocks.entry((index, Kind::Text)).or_insert_with(|| draft.open_text());
            draft.append(*slot, piece);
        } else if let Some(reasoning) = delta.get("reasoningContent") {
            let entry = self.blocks.entry((index, Kind::Reasoning));
            extend_reasoning(*entry.or_insert_with(|| draft.open_reasoning()), reasoning, draft);
        } else if let Some(&slot) = self.blocks.get(&(index, Kind::Call)) {
            draft.append(slot, text(&delta["toolUse"]["input"]));
        }
    }
}

fn extend_reasoning(slot: Slot, delta: &Value, draft: &mut Draft<'_>) {
    draft.append(slot, text(&delta["text"]));
    if let Some(piece) = delta["signature"].as_str().filter(|piece| !piece.is_empty()) {
        draft.bytes += piece.len();
        extend_text(&mut draft.opaque(slot)["signature"], piece);
    }
    if let Some(piece) = delta["redactedContent"].as_str() {
        draft.bytes += piece.len();
        // Each piece is padded on its own, so it is joined as bytes to the last group of four.
        let content = &mut draft.opaque(slot)["redacted"];
        let last = match content {
            Value::String(text) => text.split_off(text.len().saturating_sub(4)),
            _ => String::new(),
        };
        let pieces = [last.as_str(), piece].map(|piece| BASE64.decode(piece).unwrap_or_default());
        extend_text(content, &BASE64.encode(pieces.concat()));
    }
}

fn finish(reason: &str) -> Result<Finish, Fault> {
    match reason {
        "max_tokens" | "model_context_window_exceeded" => Ok(Finish::OutputLimit),
        "refusal" | "content_filtered" | "guardrail_intervened" => Ok(Finish::Refusal),
        "malformed_model_output" | "malformed_tool_use" => {
            Err(Fault::Reported(format!("the model's reply could not be read ({reason})")))
        }
        _ => Ok(Finish::Done),
    }
}

fn usage(counts: &Value) -> Usage {
    let count = |field: &str| counts[field].as_u64().unwrap_or(0);
    Usage {
        input: count("inputTokens"),
        cache_read: count("cacheReadInputTokens"),
        cache_write: count("cacheWriteInputTokens"),
        output: count("outputTokens"),
    }
}
