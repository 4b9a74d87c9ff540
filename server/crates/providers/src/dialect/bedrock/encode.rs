//! The body of a Converse request. What lies beyond the common core depends on the model's vendor.

use serde_json::{Value, json};

use super::vendor::Vendor;
use crate::dialect::Prompt;
use crate::dialect::shared::{Alternating, without_last_reasoning};
use crate::history::{Turn, arguments_object};
use crate::{Block, Part, ToolCall, ToolResult};

pub(super) fn body(prompt: &Prompt<'_>) -> Value {
    let vendor = Vendor::of(prompt.info);
    let cache_point = vendor.caches().then(|| json!({"cachePoint": {"type": "default"}}));
    let mut messages = messages(prompt, vendor);
    messages.extend_last(cache_point.clone());
    let mut body = json!({});
    body["messages"] = messages.finish().into();
    if !prompt.system.trim().is_empty() {
        body["system"] = [json!({"text": prompt.system})].into_iter().chain(cache_point).collect();
    }
    // A limit above the model's own is refused, so an unknown one is left to the server.
    if prompt.info.max_output.is_some() || matches!(vendor, Vendor::Claude { .. }) {
        body["inferenceConfig"] = json!({"maxTokens": prompt.output_limit()});
    }
    if !prompt.tools.is_empty() {
        let tools = prompt.tools.iter().map(|tool| {
            let description = if tool.description.is_empty() { &tool.name } else { &tool.description };
            let schema = json!({"json": tool.parameters});
            json!({"toolSpec": {"name": tool.name, "description": description, "inputSchema": schema}})
        });
        body["toolConfig"] = json!({"tools": tools.collect::<Value>()});
    }
    if let Some(fields) = vendor.reasoning_fields(prompt, is_run_unreasoned(&body["messages"])) {
        body["additionalModelRequestFields"] = fields;
    }
    body
}

/// Whether the request goes on with a run of tool calls that began without reasoning.
fn is_run_unreasoned(messages: &Value) -> bool {
    let opens_with = |message: &Value, kind: &str| message["content"][0].get(kind).is_some();
    let run = (messages.as_array().into_iter().flatten().rev())
        .take_while(|message| message["role"] != "user" || opens_with(message, "toolResult"));
    run.last().is_some_and(|first| !opens_with(first, "reasoningContent"))
}

fn messages(prompt: &Prompt<'_>, vendor: Vendor) -> Alternating {
    let mut messages = Alternating::default();
    // Converse refuses tool blocks in a request that offers no tools, so there they become text.
    // That changes the prefix to which any later reasoning is bound.
    let mut is_rewritten = false;
    for turn in &prompt.turns {
        match turn {
            Turn::User(parts) => messages.push("user", parts.iter().map(part).collect()),
            Turn::Assistant { blocks, results } => {
                is_rewritten |= prompt.tools.is_empty() && !results.is_empty();
                if is_rewritten {
                    messages.push("assistant", blocks.iter().filter_map(block_as_text).collect());
                    messages.push("user", results.iter().flat_map(result_as_text).collect());
                } else {
                    messages.push("assistant", reply(blocks, vendor));
                    messages.push("user", answers(results, vendor));
                }
            }
        }
    }
    messages
}

fn part(part: &Part) -> Value {
    match part {
        Part::Text { text } => json!({"text": text}),
        Part::Image { media_type, base64 } => {
            let format = media_type.trim_start_matches("image/");
            json!({"image": {"format": format, "source": {"bytes": base64}}})
        }
    }
}

fn reply(blocks: &[Block], vendor: Vendor) -> Vec<Value> {
    let content = without_last_reasoning(blocks).iter().filter_map(|block| match block {
        Block::Text { text, .. } => Some(json!({"text": text})),
        Block::Reasoning { text, opaque } => {
            let content = reasoning(text, opaque.as_ref().unwrap_or(&Value::Null), vendor)?;
            Some(json!({"reasoningContent": content}))
        }
        Block::ToolCall(ToolCall { id, name, arguments, .. }) => {
            let mut input = Value::from(arguments_object(arguments).unwrap_or_default());
            remove_empty_keys(&mut input);
            Some(json!({"toolUse": {"toolUseId": id, "name": name, "input": input}}))
        }
    });
    content.collect()
}

/// Claude demands the signature, and other models refuse one.
fn reasoning(text: &str, opaque: &Value, vendor: Vendor) -> Option<Value> {
    if let Some(content) = opaque.get("redacted") {
        return Some(json!({"redactedContent": content}));
    }
    match (vendor, opaque.get("signature")) {
        (Vendor::Claude { .. } | Vendor::Hidden, Some(signature)) => {
            Some(json!({"reasoningText": {"text": text, "signature": signature}}))
        }
        (Vendor::Claude { .. }, None) => None,
        _ => (!text.trim().is_empty()).then(|| json!({"reasoningText": {"text": text}})),
    }
}

/// Models write them now and then, and Bedrock then refuses its own reply.
fn remove_empty_keys(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.shift_remove("");
            fields.values_mut().for_each(remove_empty_keys);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_empty_keys),
        _ => {}
    }
}

/// All results, and then the images that may not stand inside theirs.
fn answers(results: &[ToolResult], vendor: Vendor) -> Vec<Value> {
    let is_rich = matches!(vendor, Vendor::Claude { .. } | Vendor::Nova);
    let (mut answers, mut images) = (Vec::new(), Vec::new());
    for result in results {
        let content = result.parts.iter().map(|content| match content {
            Part::Image { .. } if result.is_error || !is_rich => {
                images.push(part(content));
                json!({"text": "(The image follows the results.)"})
            }
            _ => part(content),
        });
        let mut answer =
            json!({"toolUseId": result.call_id, "content": content.collect::<Value>()});
        if is_rich && result.is_error {
            answer["status"] = "error".into();
        }
        answers.push(json!({"toolResult": answer}));
    }
    answers.extend(images);
    answers
}

fn block_as_text(block: &Block) -> Option<Value> {
    match block {
        Block::Text { text, .. } => Some(json!({"text": text})),
        Block::Reasoning { .. } => None,
        Block::ToolCall(call) => {
            Some(json!({"text": format!("(Call {}: {} {})", call.id, call.name, call.arguments)}))
        }
    }
}

fn result_as_text(result: &ToolResult) -> impl Iterator<Item = Value> {
    let heading = json!({"text": format!("(Result of call {}:)", result.call_id)});
    [heading].into_iter().chain(result.parts.iter().map(part))
}
