//! Anthropic Messages. As with the newest Claude models, a thinking block is signed for one model
//! and for everything that came before it, so an edited history or system prompt is refused.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::reply::{Ending, Frame, Step, fragments};
use super::rules::{Checked, Issued, check_fields, check_image, list, require, string};
use super::{Call, Reply, Request, Turn};

/// The model that a path of Vertex AI names.
pub(super) fn vertex_model(path: &str) -> Option<&str> {
    let (place, model) = path.split_once("/publishers/anthropic/models/")?;
    model.strip_suffix(":streamRawPredict").filter(|_| place.starts_with("/v1/projects/"))
}

/// Checks the body, and fills in the request's views of it.
pub(super) fn read(request: &mut Request) -> Checked {
    let body = request.body.clone();
    let fields = "messages system tools tool_choice stream max_tokens thinking output_config";
    if let Some(model) = vertex_model(&request.path) {
        request.model = model.to_owned();
        require!(body["anthropic_version"].is_string(), "`anthropic_version` is required");
        check_fields(&body, &format!("anthropic_version {fields}"))?;
    } else {
        require!(request.headers.contains_key("anthropic-version"), "no anthropic-version header");
        check_fields(&body, &format!("model {fields}"))?;
    }
    if body["thinking"].get("block_binding").is_some() {
        let betas = request.headers.get("anthropic-beta").map_or("", String::as_str);
        require!(betas.contains("thinking-binding-controls-"), "`block_binding` needs its beta");
        require!(!request.model.contains("-4-6"), "this model takes no `block_binding`");
    }
    let max_tokens = body["max_tokens"].as_u64().ok_or("`max_tokens` is required")?;
    if body["thinking"]["type"] == "enabled" {
        let budget = body["thinking"]["budget_tokens"].as_u64().unwrap_or(0);
        require!((1024..max_tokens).contains(&budget), "the thinking budget is out of range");
    }
    require!(count_cache_marks(&body) <= 4, "more than four cache marks");
    for tool in list(&body, "tools")? {
        request.tools.push((string(tool, "name")?.to_owned(), tool["input_schema"].clone()));
    }
    request.system = read_content(&blocks(&body, "system")?)?.0;

    for (position, message) in list(&body, "messages")?.iter().enumerate() {
        let role = ["user", "assistant"][position % 2];
        require!(message["role"] == role, "roles must alternate, starting with the user");
        let blocks = blocks(message, "content")?;
        require!(!blocks.is_empty(), "a message has no content");
        if role == "user" {
            read_user(&blocks, &mut request.turns)?;
        } else {
            let turn = read_assistant(&blocks, request)?;
            request.turns.push(turn);
        }
    }
    Ok(())
}

fn count_cache_marks(value: &Value) -> usize {
    let nested = ["system", "tools", "messages", "content"]
        .iter()
        .flat_map(|field| value[field].as_array().into_iter().flatten());
    usize::from(value.get("cache_control").is_some()) + nested.map(count_cache_marks).sum::<usize>()
}

/// A string stands for one text block.
fn blocks(object: &Value, field: &str) -> Checked<Vec<Value>> {
    match object[field].as_str() {
        Some(text) => Ok(vec![json!({"type": "text", "text": text})]),
        None => Ok(list(object, field)?.to_vec()),
    }
}

fn read_text(block: &Value) -> Checked<&str> {
    let text = string(block, "text")?;
    require!(!text.trim().is_empty(), "empty text block");
    Ok(text)
}

/// The text, and the number of images.
fn read_content(blocks: &[Value]) -> Checked<(String, usize)> {
    let (mut texts, mut images) = (Vec::new(), 0);
    for block in blocks {
        match string(block, "type")? {
            "text" => texts.push(read_text(block)?),
            "image" => {
                let source = &block["source"];
                check_image(string(source, "media_type")?, string(source, "data")?)?;
                images += 1;
            }
            other => return Err(format!("a {other} block is out of place")),
        }
    }
    Ok((texts.join("\n"), images))
}

fn read_user(content: &[Value], turns: &mut Vec<Turn>) -> Checked {
    let leading = content.iter().take_while(|block| block["type"] == "tool_result").count();
    let (results, rest) = content.split_at(leading);
    for result in results {
        let (text, images) = read_content(&blocks(result, "content")?)?;
        let is_text = images == 0 && !text.is_empty();
        require!(is_text || result["is_error"] != true, "an error result must hold text alone");
        turns.push(Turn::Tool { id: string(result, "tool_use_id")?.to_owned(), text, images });
    }
    if !rest.is_empty() {
        let (text, images) = read_content(rest)?;
        turns.push(Turn::User { text, images });
    }
    Ok(())
}

/// `before` holds the turns that precede this one.
fn read_assistant(blocks: &[Value], before: &Request) -> Checked<Turn> {
    let (mut text, mut thinking, mut calls) = (String::new(), String::new(), Vec::new());
    for block in blocks {
        match string(block, "type")? {
            "text" => text.push_str(read_text(block)?),
            "thinking" => {
                let thought = string(block, "thinking")?;
                require!(
                    block["signature"] == signature(before, thought),
                    "the thinking {thought:?} is unsigned, altered, another model's, or bound to \
                     a different conversation"
                );
                thinking.push_str(thought);
            }
            "tool_use" => calls.push(Call {
                id: string(block, "id")?.to_owned(),
                name: string(block, "name")?.to_owned(),
                arguments: block["input"].clone(),
            }),
            other => return Err(format!("a {other} block is out of place")),
        }
    }
    require!(!text.is_empty() || !calls.is_empty(), "an assistant message holds only thinking");
    Ok(Turn::Assistant { text, thinking, calls })
}

fn signature(before: &Request, thought: &str) -> String {
    let mut hasher = DefaultHasher::new();
    let prefix = format!("{:?}", (&before.system, &before.tools, &before.turns));
    (&before.model, prefix, thought).hash(&mut hasher);
    format!("sig-{:x}", hasher.finish())
}

fn event(data: &Value) -> Frame {
    Frame::Event(format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap_or_default()))
}

pub(super) fn render(reply: &Reply, request: &Request, issued: &mut Issued) -> Vec<Frame> {
    let usage = json!({"input_tokens": reply.input_tokens, "output_tokens": 1,
        "cache_read_input_tokens": reply.cached_tokens});
    let message =
        json!({"role": "assistant", "model": request.model, "content": [], "usage": usage});
    let mut frames = vec![
        event(&json!({"type": "message_start", "message": message})),
        event(&json!({"type": "ping"})),
    ];
    let mut index = 0;
    for step in &reply.steps {
        let pieces = |kind: &str, field: &str, text: &str| -> Vec<Value> {
            fragments(text).iter().map(|piece| json!({"type": kind, field: piece})).collect()
        };
        let (block, deltas) = match step {
            Step::Thinking(text) => {
                let mut deltas = pieces("thinking_delta", "thinking", text);
                deltas.push(
                    json!({"type": "signature_delta", "signature": signature(request, text)}),
                );
                (json!({"type": "thinking", "thinking": "", "signature": ""}), deltas)
            }
            Step::Text(text) => {
                (json!({"type": "text", "text": ""}), pieces("text_delta", "text", text))
            }
            Step::Call { id, name, arguments } => {
                let id = issued.call_id(request, id.as_deref(), "toolu");
                let block = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
                (block, pieces("input_json_delta", "partial_json", arguments))
            }
            Step::Wait(wait) => {
                frames.push(Frame::Wait(wait.clone()));
                continue;
            }
        };
        frames.push(event(
            &json!({"type": "content_block_start", "index": index, "content_block": block}),
        ));
        for delta in deltas {
            frames.push(event(
                &json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ));
        }
        frames.push(event(&json!({"type": "content_block_stop", "index": index})));
        index += 1;
    }

    let stop_reason = match &reply.ending {
        Ending::Done if reply.has_calls() => "tool_use",
        Ending::Done => "end_turn",
        Ending::OutputLimit => "max_tokens",
        Ending::Refusal => "refusal",
        Ending::Error(message) => {
            let error = json!({"type": "overloaded_error", "message": message});
            frames.push(event(&json!({"type": "error", "error": error})));
            return frames;
        }
        Ending::Cut | Ending::Unfinished => return frames,
    };
    frames.push(event(&json!({
        "type": "message_delta",
        "delta": {"stop_reason": stop_reason},
        "usage": {"input_tokens": null, "output_tokens": reply.output_tokens},
    })));
    frames.push(event(&json!({"type": "message_stop"})));
    frames
}
