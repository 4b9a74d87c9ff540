//! Bedrock Converse. A model with `claude` in its name, or behind an ARN, signs its reasoning for
//! everything that came before it, and caches; any other refuses signatures and cache points.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::http::Incoming;
use super::reply::{Ending, Frame, Plain, Step, fragments};
use super::rules::{Checked, Issued, check_fields, check_image, list, require, string};
use super::wire::Wire;
use super::{Call, Reply, Request, Turn, sigv4};

pub(super) const WIRE: Wire = Wire {
    // Not `bedrock`, the built-in provider, which wants credentials.
    provider: "converse",
    name: "bedrock",
    root: "",
    completes: |path| model_in(path).is_some(),
    look_up,
    key_header: None,
    has_stream_field: false,
    read,
    is_legal_id,
    render,
    content_type: "application/vnd.amazon.eventstream",
    error: |status, message| {
        Plain::new(status, "application/json", &json!({"message": message}).to_string())
    },
};

fn model_in(path: &str) -> Option<String> {
    let segment = path.strip_prefix("/model/")?.strip_suffix("/converse-stream")?;
    (!segment.contains('/')).then(|| segment.replace("%3A", ":").replace("%2F", "/"))
}

fn look_up(incoming: &Incoming) -> Option<Plain> {
    let profiles = ["small", "large", "us.cohere.embed-v4:0"]
        .map(|id| json!({"inferenceProfileId": id, "status": "ACTIVE", "type": "SYSTEM_DEFINED"}));
    let body = json!({"inferenceProfileSummaries": profiles}).to_string();
    (incoming.path == "/inference-profiles").then(|| Plain::new(200, "application/json", &body))
}

fn is_legal_id(id: &str) -> bool {
    (1..=64).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:-".contains(&byte))
}

fn is_claude(request: &Request) -> bool {
    request.model.contains("claude") || request.model.starts_with("arn:")
}

fn read(request: &mut Request, issued: &Issued) -> Checked {
    let body = request.body.clone();
    sigv4::check(request)?;
    request.model = model_in(&request.path).unwrap_or_default();
    check_fields(&body, "messages system inferenceConfig toolConfig additionalModelRequestFields")?;
    if let Some(fields) = body.get("additionalModelRequestFields") {
        check_model_fields(fields, request)?;
    }
    let cache_points = body.to_string().matches(r#"{"cachePoint":{"type":"default"}}"#).count();
    let most = if is_claude(request) { 4 } else { 0 };
    require!(cache_points <= most, "this model takes at most {most} cache points");

    for tool in content(&body["toolConfig"], "tools")? {
        let tool = &tool["toolSpec"];
        require!(tool["description"] != "", "a tool's description is empty");
        request.tools.push((string(tool, "name")?.to_owned(), tool["inputSchema"]["json"].clone()));
    }
    request.system = read_parts(&content(&body, "system")?)?.0;

    for (position, message) in list(&body, "messages")?.iter().enumerate() {
        let role = ["user", "assistant"][position % 2];
        require!(message["role"] == role, "roles must alternate, starting with the user");
        let blocks = content(message, "content")?;
        require!(!blocks.is_empty(), "a message has no content");
        if role == "user" {
            read_user(&blocks, request)?;
        } else {
            let turn = read_assistant(&blocks, request, issued)?;
            request.turns.push(turn);
        }
    }
    require!(
        request.calls().is_empty() || !request.tools.is_empty(),
        "toolConfig must be defined when using toolUse and toolResult content blocks"
    );
    Ok(())
}

fn check_model_fields(fields: &Value, request: &Request) -> Checked {
    if !is_claude(request) {
        return check_fields(fields, "reasoning reasoning_effort reasoningConfig");
    }
    check_fields(fields, "thinking output_config anthropic_beta")?;
    if let Some(budget) = fields["thinking"]["budget_tokens"].as_u64() {
        let limit = request.body["inferenceConfig"]["maxTokens"].as_u64().unwrap_or(4096);
        require!((1024..limit).contains(&budget), "the thinking budget is out of range");
    }
    let has_beta =
        list(fields, "anthropic_beta")?.contains(&"thinking-binding-controls-2026-08-01".into());
    require!(
        has_beta || fields["thinking"]["block_binding"].is_null(),
        "block_binding needs its beta"
    );
    Ok(())
}

/// The blocks of a list, without its cache points. Each is a union, so it has one field.
fn content<'a>(object: &'a Value, field: &str) -> Checked<Vec<&'a Value>> {
    let blocks = list(object, field)?;
    for block in blocks {
        require!(block.as_object().is_some_and(|b| b.len() == 1), "{block} must have one field");
    }
    Ok(blocks.iter().filter(|block| block.get("cachePoint").is_none()).collect())
}

fn read_text(block: &Value) -> Checked<&str> {
    let text = string(block, "text")?;
    require!(!text.trim().is_empty(), "blank text block");
    Ok(text)
}

/// The text, and the number of images.
fn read_parts(blocks: &[&Value]) -> Checked<(String, usize)> {
    let (mut texts, mut images) = (Vec::new(), 0);
    for block in blocks {
        if let Some(image) = block.get("image") {
            let media_type = format!("image/{}", string(image, "format")?);
            check_image(&media_type, string(&image["source"], "bytes")?)?;
            images += 1;
        } else {
            texts.push(read_text(block)?);
        }
    }
    Ok((texts.join("\n"), images))
}

fn read_user(blocks: &[&Value], request: &mut Request) -> Checked {
    let results: Vec<_> = blocks.iter().map_while(|block| block.get("toolResult")).collect();
    for result in &results {
        let (text, images) = read_parts(&content(result, "content")?)?;
        let status = result.get("status");
        require!(is_claude(request) || status.is_none(), "this model takes no `status`");
        let takes_images = is_claude(request) && result["status"] != "error";
        require!(images == 0 || takes_images, "this result may hold no image");
        request.turns.push(Turn::Tool {
            id: string(result, "toolUseId")?.to_owned(),
            text,
            images,
        });
    }
    if blocks.len() > results.len() {
        let (text, images) = read_parts(&blocks[results.len()..])?;
        request.turns.push(Turn::User { text, images });
    }
    Ok(())
}

/// `before` holds the turns that precede this one.
fn read_assistant(blocks: &[&Value], before: &Request, issued: &Issued) -> Checked<Turn> {
    let (mut text, mut thinking, mut calls) = (String::new(), String::new(), Vec::new());
    for block in blocks {
        if let Some(reasoning) = block.get("reasoningContent") {
            let reasoning = &reasoning["reasoningText"];
            let thought = string(reasoning, "text")?;
            require!(issued.holds(before, thought), "{thought:?} is another model's reasoning");
            require!(
                reasoning["signature"] == json!(signature(before, thought)),
                "the signature of {thought:?} is wrong, or bound to a different conversation"
            );
            thinking.push_str(thought);
        } else if let Some(call) = block.get("toolUse") {
            require!(call["input"].get("").is_none(), "a call's input has an empty key");
            calls.push(Call {
                id: string(call, "toolUseId")?.to_owned(),
                name: string(call, "name")?.to_owned(),
                arguments: call["input"].clone(),
            });
        } else {
            text.push_str(read_text(block)?);
        }
    }
    require!(!text.is_empty() || !calls.is_empty(), "an assistant message holds only reasoning");
    Ok(Turn::Assistant { text, thinking, calls })
}

fn signature(before: &Request, thought: &str) -> Option<String> {
    let mut hasher = DefaultHasher::new();
    let prefix = format!("{:?}", (&before.system, &before.tools, &before.turns));
    (&before.model, prefix, thought).hash(&mut hasher);
    is_claude(before).then(|| format!("sig-{:x}", hasher.finish()))
}

fn render(reply: &Reply, request: &Request, issued: &mut Issued) -> Vec<Frame> {
    let mut frames = vec![event("messageStart", &json!({"role": "assistant"}))];
    let mut index = 0;
    for step in &reply.steps {
        let pieces = |text: &str, delta: fn(String) -> Value| -> Vec<Value> {
            fragments(text).into_iter().map(delta).collect()
        };
        let deltas = match step {
            Step::Thinking(text) => {
                issued.record(request, text);
                let mut deltas = pieces(text, |text| json!({"reasoningContent": {"text": text}}));
                let signed = signature(request, text);
                deltas.extend(signed.map(|s| json!({"reasoningContent": {"signature": s}})));
                deltas
            }
            Step::Text(text) => pieces(text, |text| json!({"text": text})),
            Step::Call { id, name, arguments } => {
                let id = issued.call_id(request, id.as_deref(), "tooluse");
                let start = json!({"toolUse": {"toolUseId": id, "name": name}});
                let body = json!({"contentBlockIndex": index, "start": start});
                frames.push(event("contentBlockStart", &body));
                pieces(arguments, |input| json!({"toolUse": {"input": input}}))
            }
            Step::Wait(wait) => {
                frames.push(Frame::Wait(wait.clone()));
                continue;
            }
        };
        for delta in deltas {
            let body = json!({"contentBlockIndex": index, "delta": delta, "p": "abcdef"});
            frames.push(event("contentBlockDelta", &body));
        }
        frames.push(event("contentBlockStop", &json!({"contentBlockIndex": index})));
        index += 1;
    }

    let reason = match &reply.ending {
        Ending::Done if reply.has_calls() => "tool_use",
        Ending::Done => "end_turn",
        Ending::OutputLimit => "max_tokens",
        Ending::Refusal => "guardrail_intervened",
        Ending::Error(message) => {
            let body = json!({"message": message});
            frames.push(frame("exception", "modelStreamErrorException", &body));
            return frames;
        }
        Ending::Cut | Ending::Unfinished => return frames,
    };
    let usage = json!({
        "inputTokens": reply.input_tokens,
        "outputTokens": reply.output_tokens,
        "cacheReadInputTokens": reply.cached_tokens,
    });
    frames.push(event("messageStop", &json!({"stopReason": reason})));
    frames.push(event("metadata", &json!({"usage": usage})));
    frames
}

fn event(name: &str, payload: &Value) -> Frame {
    frame("event", name, payload)
}

fn frame(kind: &str, name: &str, payload: &Value) -> Frame {
    Frame::Bytes(sealed(&frame_headers(kind, name), payload.to_string().as_bytes()))
}

/// `kind` is `event` or `exception`.
pub fn frame_headers(kind: &str, name: &str) -> Vec<u8> {
    const STRING: u8 = 7;
    let mut headers = Vec::new();
    for (header, value) in [(":message-type", kind), (&format!(":{kind}-type"), name)] {
        headers.push(header.len() as u8);
        headers.extend(header.bytes().chain([STRING]));
        headers.extend((value.len() as u16).to_be_bytes().into_iter().chain(value.bytes()));
    }
    headers
}

/// Two lengths and their checksum, the headers, the payload, and the checksum of it all.
pub fn sealed(headers: &[u8], payload: &[u8]) -> Vec<u8> {
    let lengths = [16 + headers.len() + payload.len(), headers.len()];
    let mut bytes = lengths.map(|length| (length as u32).to_be_bytes()).concat();
    bytes.extend(crc32(&bytes));
    bytes.extend(headers.iter().chain(payload));
    bytes.extend(crc32(&bytes));
    bytes
}

fn crc32(bytes: &[u8]) -> [u8; 4] {
    let shift = |crc: u32, _| (crc >> 1) ^ (0xEDB8_8320 * (crc & 1));
    (!bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift))).to_be_bytes()
}
