//! A Messages stream.

use std::collections::HashMap;

use serde_json::Value;

use crate::Finish;
use crate::dialect::{Decoder, Progress, extend_text, parse_event, text};
use crate::draft::{Draft, Slot, weight};
use crate::fault::Fault;

#[derive(Default)]
pub(super) struct MessagesDecoder {
    /// By the server's index. Blocks of unknown types are absent.
    blocks: HashMap<Option<u64>, Slot>,
}

impl Decoder for MessagesDecoder {
    fn event(&mut self, event: &[u8], draft: &mut Draft<'_>) -> Result<Progress, Fault> {
        let event = parse_event(event)?;
        let index = event["index"].as_u64();
        match text(&event["type"]) {
            "message_start" => read_usage(&event["message"]["usage"], draft),
            "content_block_start" => {
                if let Some(slot) = open(&event["content_block"], draft) {
                    self.blocks.insert(index, slot);
                    extend(slot, &event["content_block"], draft);
                }
            }
            "content_block_delta" => {
                if let Some(&slot) = self.blocks.get(&index) {
                    extend(slot, &event["delta"], draft);
                }
            }
            "message_delta" => {
                read_usage(&event["usage"], draft);
                draft.finish = match text(&event["delta"]["stop_reason"]) {
                    "" => draft.finish,
                    "max_tokens" | "model_context_window_exceeded" => Some(Finish::OutputLimit),
                    "refusal" => Some(Finish::Refusal),
                    _ => Some(Finish::Done),
                };
            }
            "message_stop" => return Ok(Progress::Ended),
            _ => {}
        }
        Ok(Progress::Unfinished)
    }
}

fn open(block: &Value, draft: &mut Draft<'_>) -> Option<Slot> {
    Some(match text(&block["type"]) {
        "text" => draft.open_text(),
        "thinking" => draft.open_reasoning(),
        "redacted_thinking" => {
            let slot = draft.open_reasoning();
            draft.bytes += weight(&block["data"]);
            draft.opaque(slot)["redacted"] = block["data"].clone();
            slot
        }
        "tool_use" => {
            let slot = draft.open_call(text(&block["id"]), text(&block["name"]));
            // Some compatible servers send the whole input here, and no deltas.
            if block["input"].as_object().is_some_and(|input| !input.is_empty()) {
                draft.append(slot, &block["input"].to_string());
            }
            slot
        }
        _ => return None,
    })
}

/// A block's start and its deltas carry content under the same names.
fn extend(slot: Slot, content: &Value, draft: &mut Draft<'_>) {
    for field in ["text", "thinking", "partial_json"] {
        draft.append(slot, text(&content[field]));
    }
    let piece = text(&content["signature"]);
    if !piece.is_empty() {
        draft.bytes += piece.len();
        extend_text(&mut draft.opaque(slot)["signature"], piece);
    }
}

/// A later count replaces an earlier one, unless it is null.
fn read_usage(counts: &Value, draft: &mut Draft<'_>) {
    if !counts.is_object() {
        return;
    }
    let usage = draft.usage.get_or_insert_default();
    for (field, count) in [
        ("input_tokens", &mut usage.input),
        ("cache_read_input_tokens", &mut usage.cache_read),
        ("cache_creation_input_tokens", &mut usage.cache_write),
        ("output_tokens", &mut usage.output),
    ] {
        *count = counts[field].as_u64().unwrap_or(*count);
    }
}
