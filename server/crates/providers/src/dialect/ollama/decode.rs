//! An Ollama stream: a JSON object on each line, the last with `done`. Calls arrive whole.

use serde_json::Value;

use crate::dialect::{Decoder, Framer, Progress, lossy, parse_event, text};
use crate::draft::{Draft, Slot};
use crate::fault::Fault;
use crate::{Finish, Usage};

const LONGEST_LINE: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Lines {
    line: Vec<u8>,
}

impl Framer for Lines {
    fn feed(&mut self, bytes: &[u8]) -> Result<Vec<Vec<u8>>, Fault> {
        let mut events = Vec::new();
        for &byte in bytes {
            match byte {
                b'\n' | b'\r' => events.extend(self.finish()),
                _ if self.line.len() >= LONGEST_LINE => return Err(Fault::TooLarge),
                _ => self.line.push(byte),
            }
        }
        Ok(events)
    }

    fn finish(&mut self) -> Option<Vec<u8>> {
        // Anything else is left for the reader to describe as a whole, such as a page of HTML.
        Some(std::mem::take(&mut self.line)).filter(|line| line.trim_ascii().starts_with(b"{"))
    }
}

#[derive(Default)]
pub(super) struct OllamaDecoder {
    text: Option<Slot>,
    reasoning: Option<Slot>,
}

impl Decoder for OllamaDecoder {
    fn event(&mut self, event: &[u8], draft: &mut Draft<'_>) -> Result<Progress, Fault> {
        let chunk = parse_event(event)?;
        let message = &chunk["message"];
        // Servers that imitate Ollama may keep Chat's name for it.
        let thinking = text(message.get("thinking").unwrap_or(&message["reasoning_content"]));
        let content = text(&message["content"]);
        if !thinking.is_empty() {
            let slot = *self.reasoning.get_or_insert_with(|| draft.open_reasoning());
            draft.append(slot, thinking);
        }
        if !content.is_empty() {
            let slot = *self.text.get_or_insert_with(|| draft.open_text());
            draft.append(slot, content);
        }
        for call in message["tool_calls"].as_array().into_iter().flatten() {
            let function = &call["function"];
            let slot = draft.open_call(text(&call["id"]), text(&function["name"]));
            match &function["arguments"] {
                Value::Null => {}
                Value::String(written) => draft.append(slot, written),
                arguments => draft.append(slot, &arguments.to_string()),
            }
        }
        if chunk["done"] != true {
            return Ok(Progress::Unfinished);
        }
        draft.usage = usage(&chunk);
        draft.finish = Some(match text(&chunk["done_reason"]) {
            "length" => Finish::OutputLimit,
            // These answer a request that only loads or unloads the model.
            "load" | "unload" => return Err(Fault::Unexpected(lossy(event))),
            _ => Finish::Done,
        });
        Ok(Progress::Ended)
    }
}

/// The prompt's count includes what was cached, which only some versions tell apart.
fn usage(chunk: &Value) -> Option<Usage> {
    let count = |field: &str| chunk[field].as_u64();
    let cache_read = count("prompt_eval_cached_count").unwrap_or(0);
    Some(Usage {
        input: count("prompt_eval_count")?.saturating_sub(cache_read),
        cache_read,
        cache_write: 0,
        output: count("eval_count").unwrap_or(0),
    })
}
