//! The body of a request to `/api/chat`.

use serde_json::{Value, json};

use super::DEFAULT_WINDOW;
use crate::dialect::Prompt;
use crate::history::{Turn, arguments_object};
use crate::message::calls;
use crate::{Block, Part};

/// Ollama's own five minutes can pass while the user reads a diff, and the cache goes with the model.
const DEFAULT_KEEP_ALIVE: &str = "30m";

pub(super) fn body(prompt: &Prompt<'_>) -> Value {
    let info = prompt.info;
    let window = if info.is_window_known { info.context_window } else { DEFAULT_WINDOW };
    let keep_alive = prompt.provider.settings.keep_alive.as_deref().unwrap_or(DEFAULT_KEEP_ALIVE);
    let mut body = json!({
        "model": prompt.model,
        "messages": messages(prompt),
        "stream": true,
        // Without these two, what overflows is dropped and the reply is still a 200.
        "truncate": false,
        "shift": false,
        // As a string, a duration must have a unit.
        "keep_alive": keep_alive.parse::<i64>().map_or(keep_alive.into(), Value::from),
        "options": {"num_ctx": window},
    });
    if let Some(limit) = info.max_output {
        body["options"]["num_predict"] = limit.into();
    }
    if !prompt.tools.is_empty() {
        let tools = prompt.tools.iter().map(|tool| json!({"type": "function", "function": tool}));
        body["tools"] = tools.collect();
    }
    if let Some(level) = info.effort(prompt.effort).filter(|_| info.reasoning == Some(true)) {
        let has_levels = !info.efforts.is_empty() || prompt.model.contains("gpt-oss");
        body["think"] = if has_levels { level.into() } else { true.into() };
    }
    body
}

fn messages(prompt: &Prompt<'_>) -> Vec<Value> {
    let mut messages = Vec::new();
    if !prompt.system.trim().is_empty() {
        messages.push(json!({"role": "system", "content": prompt.system}));
    }
    for turn in &prompt.turns {
        match turn {
            Turn::User(parts) => messages.push(message("user", parts)),
            Turn::Assistant { blocks, results } => {
                messages.push(assistant(blocks));
                messages.extend(results.iter().zip(calls(blocks)).map(|(result, call)| {
                    let mut message = message("tool", &result.parts);
                    message["tool_name"] = call.name.as_str().into();
                    message["tool_call_id"] = result.call_id.as_str().into();
                    message
                }));
            }
        }
    }
    messages
}

fn message(role: &str, parts: &[Part]) -> Value {
    let (mut texts, mut images) = (Vec::new(), Vec::new());
    for part in parts {
        match part {
            Part::Text { text } => texts.push(text.as_str()),
            Part::Image { base64, .. } => images.push(base64.as_str()),
        }
    }
    let mut message = json!({"role": role, "content": texts.join("\n\n")});
    if !images.is_empty() {
        message["images"] = images.into();
    }
    message
}

fn assistant(blocks: &[Block]) -> Value {
    let (mut content, mut thinking, mut calls) = (String::new(), String::new(), Vec::new());
    for block in blocks {
        match block {
            Block::Text { text, .. } => content.push_str(text),
            Block::Reasoning { text, .. } => thinking.push_str(text),
            Block::ToolCall(call) => {
                let arguments = arguments_object(&call.arguments).unwrap_or_default();
                let function =
                    json!({"index": calls.len(), "name": call.name, "arguments": arguments});
                calls.push(json!({"id": call.id, "function": function}));
            }
        }
    }
    let mut message = json!({"role": "assistant", "content": content});
    if !thinking.is_empty() {
        message["thinking"] = thinking.into();
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    message
}
