//! A Gemini stream: each event adds parts to one candidate, and a finish reason ends it.

use serde_json::{Value, json};

use crate::dialect::{Decoder, Progress, parse_event, text};
use crate::draft::{Draft, Slot};
use crate::fault::Fault;
use crate::{Finish, Usage};

#[derive(Default)]
pub(super) struct GeminiDecoder {
    /// The unsigned text that the next such part continues, and whether it is a thought.
    run: Option<(Slot, bool)>,
}

impl Decoder for GeminiDecoder {
    fn event(&mut self, event: &[u8], draft: &mut Draft<'_>) -> Result<Progress, Fault> {
        let event = parse_event(event)?;
        draft.usage = usage(&event["usageMetadata"]).or(draft.usage);
        if !text(&event["promptFeedback"]["blockReason"]).is_empty() {
            draft.finish = Some(Finish::Refusal);
            return Ok(Progress::Ended);
        }
        let candidate = &event["candidates"][0];
        for part in candidate["content"]["parts"].as_array().into_iter().flatten() {
            self.part(part, draft);
        }
        let Some(finish) = finish(candidate)? else { return Ok(Progress::Unfinished) };
        draft.finish = Some(finish);
        Ok(Progress::MayEnd)
    }
}

impl GeminiDecoder {
    fn part(&mut self, part: &Value, draft: &mut Draft<'_>) {
        let (said, signature) = (text(&part["text"]), text(&part["thoughtSignature"]));
        let is_thought = part["thought"] == true;
        let open = |draft: &mut Draft<'_>| {
            if is_thought { draft.open_reasoning() } else { draft.open_text() }
        };
        let slot = if let Some(call) = part.get("functionCall").filter(|call| call.is_object()) {
            let slot = draft.open_call(text(&call["id"]), text(&call["name"]));
            // Calls come whole, so one without arguments has none.
            let arguments = call.get("args").filter(|arguments| !arguments.is_null());
            draft.append(slot, &arguments.map_or("{}".into(), Value::to_string));
            slot
        } else if signature.is_empty() {
            if !said.is_empty() {
                let run = self.run.filter(|&(_, was_thought)| was_thought == is_thought);
                let slot = run.map_or_else(|| open(draft), |(slot, _)| slot);
                draft.append(slot, said);
                self.run = Some((slot, is_thought));
            }
            return;
        } else if is_thought || !said.trim().is_empty() {
            let slot = open(draft);
            draft.append(slot, said);
            slot
        } else {
            let slot = draft.open_reasoning();
            draft.bytes += said.len();
            draft.opaque(slot)["blank"] = said.into();
            slot
        };
        self.run = None;
        if !signature.is_empty() {
            draft.bytes += signature.len();
            draft.opaque(slot)["signature"] = signature.into();
        }
    }
}

/// `None` while the candidate goes on.
fn finish(candidate: &Value) -> Result<Option<Finish>, Fault> {
    let reason = text(&candidate["finishReason"]);
    let failure = |code: u16| {
        let message = format!("it stopped with {reason}. {}", text(&candidate["finishMessage"]));
        Fault::Reported(json!({"error": {"code": code, "message": message}}).to_string())
    };
    Ok(Some(match reason {
        "" | "FINISH_REASON_UNSPECIFIED" => return Ok(None),
        "MAX_TOKENS" | "CONTINUATION" => Finish::OutputLimit,
        "SAFETY" | "RECITATION" | "LANGUAGE" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII"
        | "ESCALATION" | "MODEL_ARMOR" => Finish::Refusal,
        _ if reason.starts_with("IMAGE_") => Finish::Refusal,
        // Another sample may well be sound.
        "MALFORMED_FUNCTION_CALL"
        | "MALFORMED_RESPONSE"
        | "UNEXPECTED_TOOL_CALL"
        | "TOO_MANY_TOOL_CALLS"
        | "NO_IMAGE"
        | "OTHER" => return Err(failure(500)),
        "MISSING_THOUGHT_SIGNATURE" | "PUP_LIMITED_DISABLED" => return Err(failure(400)),
        _ => Finish::Done,
    }))
}

/// `None` for the events in which Vertex gives no counts yet.
fn usage(counts: &Value) -> Option<Usage> {
    let count = |field: &str| counts[field].as_u64().unwrap_or(0);
    let cache_read = count("cachedContentTokenCount");
    Some(Usage {
        input: counts["promptTokenCount"].as_u64()?.saturating_sub(cache_read),
        cache_read,
        cache_write: 0,
        output: count("candidatesTokenCount").saturating_add(count("thoughtsTokenCount")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cached_tokens_are_counted_once_and_thoughts_are_output() {
        let counts = json!({"promptTokenCount": 10, "cachedContentTokenCount": 7,
            "candidatesTokenCount": 2, "thoughtsTokenCount": 3});
        assert_eq!(
            usage(&counts),
            Some(Usage { input: 3, cache_read: 7, cache_write: 0, output: 5 })
        );
        assert_eq!(usage(&json!({"trafficType": "ON_DEMAND"})), None);
    }
}
