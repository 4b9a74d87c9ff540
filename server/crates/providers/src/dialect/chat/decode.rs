//! A Chat Completions stream.
//!
//! Reasoning remembers in `opaque` how to go back: `field` is the name that it came under, and
//! `details` is OpenRouter's signed form of it.

use serde_json::Value;

use crate::dialect::{Decoder, Progress, extend_text, lossy, parse_event, text};
use crate::draft::{Draft, Slot, weight};
use crate::fault::Fault;
use crate::history::arguments_object;
use crate::{Finish, Usage};

#[derive(Default)]
pub(super) struct ChatDecoder {
    text: Option<Slot>,
    reasoning: Option<Slot>,
    /// Each call with the index that the server gave it, if any.
    calls: Vec<(Option<u64>, Slot)>,
    has_refused: bool,
}

impl Decoder for ChatDecoder {
    fn event(&mut self, event: &[u8], draft: &mut Draft<'_>) -> Result<Progress, Fault> {
        if event == b"[DONE]" {
            // Some proxies add this to a stream that broke behind them.
            return Ok(if draft.finish.is_some() { Progress::Ended } else { Progress::Unfinished });
        }
        let chunk = parse_event(event)?;
        let choice = &chunk["choices"][0];
        let delta = &choice["delta"];
        self.read_reasoning(delta, draft);
        self.read_content(&delta["content"], draft);
        self.read_content(&delta["refusal"], draft);
        self.has_refused |= !text(&delta["refusal"]).is_empty();
        for call in delta["tool_calls"].as_array().into_iter().flatten() {
            self.read_call(call, draft);
        }
        let places = [&chunk["usage"], &choice["usage"], &chunk["x_groq"]["usage"]];
        draft.usage = places.into_iter().find_map(usage).or(draft.usage);
        draft.finish = match text(&choice["finish_reason"]) {
            "" => return Ok(Progress::Unfinished),
            "error" | "network_error" | "insufficient_system_resource" | "abort" => {
                return Err(Fault::Reported(lossy(event)));
            }
            "length" | "model_length" | "max_tokens" | "model_context_window_exceeded" => {
                Some(Finish::OutputLimit)
            }
            "content_filter" | "sensitive" => Some(Finish::Refusal),
            _ if self.has_refused => Some(Finish::Refusal),
            _ => Some(Finish::Done),
        };
        Ok(Progress::MayEnd)
    }
}

impl ChatDecoder {
    fn reasoning_slot(&mut self, draft: &mut Draft<'_>) -> Slot {
        *self.reasoning.get_or_insert_with(|| draft.open_reasoning())
    }

    fn read_reasoning(&mut self, delta: &Value, draft: &mut Draft<'_>) {
        let fields = ["reasoning_content", "reasoning"];
        if let Some(field) = fields.into_iter().find(|field| !text(&delta[field]).is_empty()) {
            let slot = self.reasoning_slot(draft);
            draft.append(slot, text(&delta[field]));
            draft.opaque(slot)["field"] = field.into();
        }
        for detail in delta["reasoning_details"].as_array().into_iter().flatten() {
            let slot = self.reasoning_slot(draft);
            draft.bytes += match &mut draft.opaque(slot)["details"] {
                Value::Array(details) => push_detail(details, detail),
                none => {
                    *none = vec![detail.clone()].into();
                    weight(detail)
                }
            };
        }
    }

    /// Mistral sends a list of typed chunks in place of a string.
    fn read_content(&mut self, content: &Value, draft: &mut Draft<'_>) {
        if !text(content).is_empty() {
            let slot = *self.text.get_or_insert_with(|| draft.open_text());
            draft.append(slot, text(content));
        }
        for chunk in content.as_array().into_iter().flatten() {
            self.read_content(&chunk["text"], draft);
            for thought in chunk["thinking"].as_array().into_iter().flatten() {
                let slot = self.reasoning_slot(draft);
                draft.append(slot, text(&thought["text"]));
                draft.opaque(slot)["field"] = "content".into();
            }
        }
    }

    fn read_call(&mut self, fragment: &Value, draft: &mut Draft<'_>) {
        let (index, id) = (fragment["index"].as_u64(), text(&fragment["id"]));
        let (name, arguments) =
            (text(&fragment["function"]["name"]), &fragment["function"]["arguments"]);
        let arguments = match arguments {
            Value::Object(_) => arguments.to_string(),
            _ => text(arguments).to_owned(),
        };

        // Some servers omit the index, or give every call the same one. A fragment that has a name
        // then starts a new call if it has another id, or starts afresh after whole arguments.
        let continued = self.calls.iter().rev().find_map(|&(known, slot)| {
            let call = draft.call(slot)?;
            let is_other_id = !id.is_empty() && call.id != id;
            let is_same = if index.is_some() { known == index } else { !is_other_id };
            let starts_afresh =
                || arguments.starts_with('{') && arguments_object(&call.arguments).is_some();
            let is_new =
                !name.is_empty() && !call.name.is_empty() && (is_other_id || starts_afresh());
            is_same.then_some((!is_new).then_some(slot))
        });
        let slot = continued.flatten().unwrap_or_else(|| {
            let slot = draft.open_call(id, name);
            self.calls.push((index, slot));
            slot
        });
        if let Some(call) = draft.call(slot).filter(|call| call.name.is_empty()) {
            call.name = name.to_owned();
        }
        // Gateways in front of Claude pass on the empty object with which it opens a call.
        if let Some(call) = draft.call(slot).filter(|call| call.arguments == "{}")
            && arguments.starts_with('{')
        {
            call.arguments.clear();
        }
        draft.append(slot, &arguments);
        // Gemini's compatible endpoint signs a call here.
        if fragment["extra_content"].is_object() {
            draft.bytes += weight(&fragment["extra_content"]);
            *draft.opaque(slot) = fragment["extra_content"].clone();
        }
    }
}

/// The pieces of one detail are joined, since its signature covers the whole text. Gives the bytes
/// that this adds.
fn push_detail(details: &mut Vec<Value>, piece: &Value) -> usize {
    let field = match text(&piece["type"]) {
        "reasoning.text" => Some("text"),
        "reasoning.summary" => Some("summary"),
        _ => None,
    };
    let continues =
        |last: &&mut Value| last["type"] == piece["type"] && last["index"] == piece["index"];
    let Some((field, last)) = field.zip(details.last_mut().filter(continues)) else {
        details.push(piece.clone());
        return weight(piece);
    };
    extend_text(&mut last[field], text(&piece[field]));
    if !text(&piece["signature"]).is_empty() {
        last["signature"] = piece["signature"].clone();
    }
    text(&piece[field]).len() + text(&piece["signature"]).len()
}

fn usage(usage: &Value) -> Option<Usage> {
    let count = |places: &[&str]| places.iter().find_map(|place| usage.pointer(place)?.as_u64());
    let prompt = count(&["/prompt_tokens"])?;
    let cached =
        ["/prompt_tokens_details/cached_tokens", "/prompt_cache_hit_tokens", "/cached_tokens"];
    let cache_read = count(&cached).unwrap_or(0);
    let cache_write = count(&["/prompt_tokens_details/cache_write_tokens"]).unwrap_or(0);
    let input = prompt.saturating_sub(cache_read).saturating_sub(cache_write);
    Some(Usage {
        input,
        cache_read,
        cache_write,
        output: count(&["/completion_tokens"]).unwrap_or(0),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(chunk: Value) -> Result<(Option<Finish>, Option<Usage>), Fault> {
        let mut ignore = |_: crate::Delta<'_>| {};
        let mut draft = Draft::new(&mut ignore);
        ChatDecoder::default().event(chunk.to_string().as_bytes(), &mut draft)?;
        Ok((draft.finish, draft.usage))
    }

    #[test]
    fn each_vendors_stop_reasons_have_their_meaning() {
        let finish = |reason: &str, refusal: &str| {
            let choice = json!({"finish_reason": reason, "delta": {"refusal": refusal}});
            read(json!({"choices": [choice]})).ok().and_then(|(finish, _)| finish)
        };
        assert_eq!(finish("yet_to_be_invented", ""), Some(Finish::Done));
        assert_eq!(finish("stop", "No."), Some(Finish::Refusal));
        assert_eq!(finish("sensitive", ""), Some(Finish::Refusal));
        assert_eq!(finish("model_context_window_exceeded", ""), Some(Finish::OutputLimit));
        assert_eq!(finish("insufficient_system_resource", ""), None);
    }

    #[test]
    fn usage_is_found_wherever_a_vendor_puts_it() {
        let usage = |cached: &str| json!({"prompt_tokens": 10, "completion_tokens": 5, cached: 7});
        for chunk in [
            json!({"usage": usage("prompt_cache_hit_tokens")}),
            json!({"choices": [{"usage": usage("cached_tokens")}]}),
            json!({"x_groq": {"usage": usage("cached_tokens")}}),
        ] {
            let expected = Usage { input: 3, cache_read: 7, cache_write: 0, output: 5 };
            assert_eq!(read(chunk).unwrap().1, Some(expected));
        }
    }
}
