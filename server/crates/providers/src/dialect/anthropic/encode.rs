//! The body of a Messages request.

use serde_json::{Value, json};

use super::is_first_party;
use crate::dialect::shared::{Alternating, without_last_reasoning};
use crate::dialect::{Prompt, claude};
use crate::history::{Turn, arguments_object};
use crate::{Block, Part, ToolResult};

pub(super) fn body(prompt: &Prompt<'_>) -> Value {
    let mut body = json!({"max_tokens": prompt.output_limit(), "stream": true});
    if !prompt.system.trim().is_empty() {
        body["system"] = json!([{"type": "text", "text": prompt.system}]);
        mark_for_cache(&mut body["system"]);
    }
    if !prompt.tools.is_empty() {
        let tools = prompt.tools.iter().map(|tool| {
            json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters})
        });
        body["tools"] = tools.collect();
        mark_for_cache(&mut body["tools"]);
    }
    let mut messages = messages(&prompt.turns);
    set_thinking(&mut body, prompt, &messages);
    if let Some(last) = messages.last_mut() {
        mark_for_cache(&mut last["content"]);
    }
    body["messages"] = messages.into();
    body
}

fn set_thinking(body: &mut Value, prompt: &Prompt<'_>, messages: &[Value]) {
    if prompt.info.reasoning == Some(false) {
        return;
    }
    let version = claude::version(prompt.model);
    // Only previews of new models have a name without a number.
    if version.map_or(prompt.model.contains("claude-"), |version| version >= claude::FIRST_ADAPTIVE)
    {
        claude::think_adaptively(body, prompt);
        body["thinking"]["display"] = "summarized".into();
        if let Some(binding) = version.and_then(claude::block_binding)
            && is_first_party(prompt.provider)
        {
            body["thinking"]["block_binding"] = binding;
        }
    } else if let Some(thinking) = claude::budgeted_thinking(prompt)
        && can_start_thinking(messages)
    {
        body["thinking"] = thinking;
    }
}

/// With a budget, a run of tool calls that began without thinking must go on without it.
fn can_start_thinking(messages: &[Value]) -> bool {
    let first_type = |message: &Value| message["content"][0]["type"].clone();
    let is_prompt =
        |message: &Value| message["role"] == "user" && first_type(message) != "tool_result";
    let run = messages.iter().rev().take_while(|message| !is_prompt(message));
    run.last().map(first_type).is_none_or(|kind| kind == "thinking" || kind == "redacted_thinking")
}

fn messages(turns: &[Turn]) -> Vec<Value> {
    let mut messages = Alternating::default();
    for turn in turns {
        match turn {
            Turn::User(parts) => messages.push("user", parts.iter().map(part).collect()),
            Turn::Assistant { blocks, results } => {
                let said = without_last_reasoning(blocks).iter().filter_map(block);
                messages.push("assistant", said.collect());
                messages.push("user", results.iter().map(result).collect());
            }
        }
    }
    messages.finish()
}

fn part(part: &Part) -> Value {
    match part {
        Part::Text { text } => json!({"type": "text", "text": text}),
        Part::Image { media_type, base64 } => {
            json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": base64}})
        }
    }
}

/// `None` for reasoning that was never signed.
fn block(block: &Block) -> Option<Value> {
    Some(match block {
        Block::Text { text, .. } => json!({"type": "text", "text": text}),
        Block::Reasoning { text, opaque } => match opaque.as_ref()?.get("redacted") {
            Some(data) => json!({"type": "redacted_thinking", "data": data}),
            None => {
                json!({"type": "thinking", "thinking": text, "signature": opaque.as_ref()?.get("signature")?})
            }
        },
        Block::ToolCall(call) => {
            let input = arguments_object(&call.arguments).unwrap_or_default();
            json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input})
        }
    })
}

fn result(result: &ToolResult) -> Value {
    let content = result.parts.iter().map(|content| match content {
        Part::Image { .. } if result.is_error => part(&Part::text("(An image was left out.)")),
        _ => part(content),
    });
    let content: Value = content.collect();
    json!({"type": "tool_result", "tool_use_id": result.call_id, "content": content, "is_error": result.is_error})
}

fn mark_for_cache(list: &mut Value) {
    if let Some(last) = list.as_array_mut().and_then(|items| items.last_mut()) {
        last["cache_control"] = json!({"type": "ephemeral"});
    }
}
