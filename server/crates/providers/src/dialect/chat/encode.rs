//! The body of a Chat Completions request.

use serde_json::{Value, json};

use crate::builtin::Flavor;
use crate::dialect::Prompt;
use crate::dialect::shared::{is_image, joined_text, result_text};
use crate::history::Turn;
use crate::{Block, Part, ToolResult};

pub(super) fn body(prompt: &Prompt<'_>) -> Value {
    let mut body = json!({"model": prompt.model, "messages": messages(prompt), "stream": true});
    if !prompt.tools.is_empty() {
        let tools = prompt.tools.iter().map(|tool| json!({"type": "function", "function": tool}));
        body["tools"] = tools.collect();
    }
    super::options::set(&mut body, prompt);
    body
}

/// What a model demands of the history, whether its maker serves it or the user does.
struct Demands {
    reasoning_on_every_reply: bool,
    reply_after_results: bool,
    cache_marks: bool,
}

impl Demands {
    fn of(prompt: &Prompt<'_>) -> Self {
        let (flavor, model) = (prompt.provider.flavor, prompt.model.to_lowercase());
        let is = |names: &[&str]| names.iter().any(|name| model.contains(name));
        Self {
            reasoning_on_every_reply: matches!(flavor, Flavor::DeepSeek | Flavor::Kimi)
                || (matches!(flavor, Flavor::Plain | Flavor::OpenCode)
                    && is(&["deepseek", "kimi-k3"])),
            reply_after_results: flavor == Flavor::Mistral
                || is(&["mistral", "ministral", "magistral", "devstral", "codestral"]),
            cache_marks: flavor == Flavor::OpenRouter && is(&["claude"]),
        }
    }
}

fn messages(prompt: &Prompt<'_>) -> Vec<Value> {
    let demands = Demands::of(prompt);
    let mut messages = Vec::new();
    if !prompt.system.trim().is_empty() {
        messages.push(json!({"role": "system", "content": prompt.system}));
    }
    // A tool message holds only text, so its images wait here for the user message after it.
    let mut for_user = Vec::new();
    for turn in &prompt.turns {
        match turn {
            Turn::User(parts) => for_user.extend(parts.iter().cloned()),
            Turn::Assistant { blocks, results } => {
                push_user(&mut messages, &std::mem::take(&mut for_user), &demands);
                messages.push(assistant(blocks, &demands));
                messages.extend(results.iter().map(|result| tool(result, &mut for_user)));
            }
        }
    }
    push_user(&mut messages, &for_user, &demands);
    if demands.cache_marks {
        messages.first_mut().into_iter().for_each(mark_for_cache);
        messages.last_mut().into_iter().for_each(mark_for_cache);
    }
    messages
}

fn push_user(messages: &mut Vec<Value>, parts: &[Part], demands: &Demands) {
    if parts.is_empty() {
        return;
    }
    if demands.reply_after_results && messages.last().is_some_and(|last| last["role"] == "tool") {
        messages.push(json!({"role": "assistant", "content": "I have the results."}));
    }
    let content: Value = if parts.iter().any(is_image) {
        parts.iter().map(content_part).collect()
    } else {
        joined_text(parts).into()
    };
    messages.push(json!({"role": "user", "content": content}));
}

fn content_part(part: &Part) -> Value {
    match part {
        Part::Text { text } => json!({"type": "text", "text": text}),
        Part::Image { media_type, base64 } => {
            json!({"type": "image_url", "image_url": {"url": format!("data:{media_type};base64,{base64}")}})
        }
    }
}

fn assistant(blocks: &[Block], demands: &Demands) -> Value {
    let mut message = json!({"role": "assistant", "content": ""});
    if demands.reasoning_on_every_reply {
        message["reasoning_content"] = "".into();
    }
    let (mut content, mut calls, mut chunks) = (String::new(), Vec::new(), Vec::new());
    for block in blocks {
        match block {
            Block::Text { text, .. } => content.push_str(text),
            Block::Reasoning { text, opaque: Some(opaque) } => {
                match (opaque["details"].as_array(), opaque["field"].as_str()) {
                    (Some(details), _) => {
                        let earlier = message["reasoning_details"].as_array().into_iter().flatten();
                        message["reasoning_details"] = earlier.chain(details).cloned().collect();
                    }
                    (None, Some("content")) => {
                        let thinking = json!([{"type": "text", "text": text}]);
                        chunks.push(json!({"type": "thinking", "thinking": thinking}));
                    }
                    (None, Some(field)) => {
                        let earlier = message[field].as_str().unwrap_or_default();
                        message[field] = format!("{earlier}{text}").into();
                    }
                    (None, None) => {}
                }
            }
            Block::Reasoning { opaque: None, .. } => {}
            Block::ToolCall(call) => {
                let function = json!({"name": call.name, "arguments": call.arguments});
                let mut encoded = json!({"id": call.id, "type": "function", "function": function});
                if let Some(extra) = &call.opaque {
                    encoded["extra_content"] = extra.clone();
                }
                calls.push(encoded);
            }
        }
    }
    if !chunks.is_empty() && !content.is_empty() {
        chunks.push(json!({"type": "text", "text": content}));
    }
    message["content"] = if chunks.is_empty() { content.into() } else { chunks.into() };
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    message
}

fn tool(result: &ToolResult, for_user: &mut Vec<Part>) -> Value {
    let content = result_text(result, for_user);
    json!({"role": "tool", "tool_call_id": result.call_id, "content": content})
}

fn mark_for_cache(message: &mut Value) {
    let content = &mut message["content"];
    if content.is_string() {
        *content = json!([{"type": "text", "text": content.take()}]);
    }
    if let Some(last) = content.as_array_mut().and_then(|parts| parts.last_mut()) {
        last["cache_control"] = json!({"type": "ephemeral"});
    }
}
