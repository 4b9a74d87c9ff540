//! Perplexity's Agent API, whose input is a narrower form of that of Responses.

use serde_json::{Value, json};

use super::encode::user_message;
use crate::dialect::shared::result_text;
use crate::message::calls;
use crate::{Block, ToolResult};

/// Items have no ids, a result is text alone, and both a call and its result carry the signature
/// of a Gemini model behind the API.
pub(super) fn push_exchange(input: &mut Vec<Value>, blocks: &[Block], results: &[ToolResult]) {
    for block in blocks {
        if let Block::Text { text, .. } = block {
            input.push(json!({"type": "message", "role": "assistant", "content": text}));
        }
    }
    let (mut outputs, mut images) = (Vec::new(), Vec::new());
    for (call, result) in calls(blocks).zip(results) {
        let item = |kind: &str, field: &str, value: &str| {
            let mut item =
                json!({"type": kind, "call_id": call.id, "name": call.name, field: value});
            if let Some(signed) = call.opaque.as_ref().and_then(|own| own.get("thought_signature"))
            {
                item["thought_signature"] = signed.clone();
            }
            item
        };
        let output = result_text(result, &mut images);
        input.push(item("function_call", "arguments", &call.arguments));
        outputs.push(item("function_call_output", "output", &output));
    }
    input.append(&mut outputs);
    if !images.is_empty() {
        input.push(user_message(&images));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Part, ToolCall};

    #[test]
    fn an_image_follows_the_results_in_a_message() {
        let call =
            ToolCall { id: "a".into(), name: "t".into(), arguments: "{}".into(), opaque: None };
        let parts = vec![Part::Image { media_type: "image/png".into(), base64: "AAAA".into() }];
        let result = ToolResult { call_id: "a".into(), parts, is_error: false };
        let mut input = Vec::new();
        push_exchange(&mut input, &[Block::ToolCall(call)], &[result]);
        assert!(input[1]["output"].is_string());
        assert_eq!(input[2]["content"][1]["image_url"], "data:image/png;base64,AAAA");
    }
}
