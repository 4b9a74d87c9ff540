//! The body of a Responses request.

use serde_json::{Value, json};

use crate::builtin::Flavor;
use crate::dialect::shared::{cache_key, is_image, joined_text};
use crate::dialect::{Prompt, text};
use crate::history::Turn;
use crate::{Block, Part};

/// A ChatGPT plan takes functions only inside a namespace.
const NAMESPACE: &str = "cowrite";
const LEAST_OUTPUT_LIMIT: u64 = 16;

pub(super) fn body(prompt: &Prompt<'_>) -> Value {
    let flavor = prompt.provider.flavor;
    let mut body = json!({"model": prompt.model, "stream": true, "store": false});
    let mut input = Vec::new();
    match flavor {
        _ if prompt.system.trim().is_empty() => {}
        Flavor::Xai => input.push(json!({"role": "system", "content": prompt.system})),
        _ => body["instructions"] = prompt.system.into(),
    }
    for turn in &prompt.turns {
        match turn {
            Turn::User(parts) => input.push(user_message(parts)),
            Turn::Assistant { blocks, results } if flavor == Flavor::Perplexity => {
                super::perplexity::push_exchange(&mut input, blocks, results);
            }
            Turn::Assistant { blocks, results } => {
                push_reply(&mut input, blocks, flavor);
                input.extend(results.iter().map(|result| {
                    let (id, output) = (&result.call_id, content(&result.parts));
                    json!({"type": "function_call_output", "call_id": id, "output": output})
                }));
            }
        }
    }
    body["input"] = input.into();
    if !prompt.tools.is_empty() {
        body["tools"] = tools(prompt);
    }
    // Perplexity passes requests on to vendors of whom some demand a limit.
    if flavor == Flavor::Perplexity
        || (flavor != Flavor::ChatGpt && prompt.chosen_limit().is_some())
    {
        body["max_output_tokens"] = prompt.output_limit().max(LEAST_OUTPUT_LIMIT).into();
    }
    if let Some(key) = cache_key(prompt).filter(|_| flavor != Flavor::Perplexity) {
        body["prompt_cache_key"] = key.into();
    }
    set_reasoning(&mut body, prompt);
    body
}

fn tools(prompt: &Prompt<'_>) -> Value {
    // Left unsaid, `strict` is on, and makes every optional argument a required one.
    let functions = prompt.tools.iter().map(|tool| {
        json!({
            "type": "function", "name": tool.name, "description": tool.description,
            "parameters": tool.parameters, "strict": false,
        })
    });
    let functions: Value = functions.collect();
    if prompt.provider.flavor != Flavor::ChatGpt {
        return functions;
    }
    let description = "Tools that work on the user's project.";
    json!([{"type": "namespace", "name": NAMESPACE, "description": description, "tools": functions}])
}

fn set_reasoning(body: &mut Value, prompt: &Prompt<'_>) {
    if prompt.info.reasoning == Some(false) {
        return;
    }
    let effort = prompt.info.effort(prompt.effort);
    if let Some(level) = effort {
        body["reasoning"]["effort"] = level.into();
    }
    if prompt.provider.flavor != Flavor::Perplexity {
        body["include"] = json!(["reasoning.encrypted_content"]);
        // A model that cannot reason refuses the `reasoning` field, so it is never sent on a guess.
        if effort.is_some() || prompt.info.reasoning == Some(true) {
            body["reasoning"]["summary"] = "auto".into();
        }
    }
}

pub(super) fn user_message(parts: &[Part]) -> Value {
    json!({"type": "message", "role": "user", "content": content(parts)})
}

fn content(parts: &[Part]) -> Value {
    if !parts.iter().any(is_image) {
        return joined_text(parts).into();
    }
    let parts = parts.iter().map(|part| match part {
        Part::Text { text } => json!({"type": "input_text", "text": text}),
        Part::Image { media_type, base64 } => {
            let url = format!("data:{media_type};base64,{base64}");
            json!({"type": "input_image", "detail": "auto", "image_url": url})
        }
    });
    parts.collect()
}

/// The server ties reasoning to the item after it, by their ids: neither is accepted alone.
/// So an item keeps its id only while its reasoning goes with it, which a rebase ends.
fn push_reply(input: &mut Vec<Value>, blocks: &[Block], flavor: Flavor) {
    let mut reasoning = Vec::new();
    let mut is_tied = false;
    for block in blocks {
        let (mut item, opaque) = match block {
            Block::Reasoning { opaque, .. } => {
                let item = opaque.as_ref().filter(|item| stands_alone(item));
                is_tied = item.is_some();
                reasoning.extend(item.cloned());
                continue;
            }
            Block::Text { text, opaque } => (message(text, input.len()), opaque),
            Block::ToolCall(call) => {
                let mut item = json!({
                    "type": "function_call", "call_id": call.id, "name": call.name,
                    "arguments": call.arguments,
                });
                if flavor == Flavor::ChatGpt {
                    item["namespace"] = NAMESPACE.into();
                }
                (item, &call.opaque)
            }
        };
        let own_fields = opaque.as_ref().and_then(Value::as_object);
        for (field, value) in own_fields.into_iter().flatten() {
            if field != "id" || is_tied {
                item[field] = value.clone();
            }
        }
        if own_fields.is_some() && is_tied {
            input.append(&mut reasoning);
        }
        reasoning.clear();
        input.push(item);
    }
}

/// Nothing is stored, so the server cannot look up reasoning of which it gets only the id.
fn stands_alone(reasoning: &Value) -> bool {
    !text(&reasoning["encrypted_content"]).is_empty() || !reasoning["content"][0].is_null()
}

/// The form in which a server gives a message is the one form that all of them take back.
fn message(text: &str, position: usize) -> Value {
    json!({
        "type": "message", "role": "assistant", "id": format!("msg_{position}"),
        "status": "completed",
        "content": [{"type": "output_text", "text": text, "annotations": [], "logprobs": []}],
    })
}
