//! Gemini, on its own API and on Vertex. A model whose name starts with `gemini-2` is an older one:
//! it gives no call ids, takes none, and demands no signatures. Any other behaves as Gemini 3 does.
//!
//! A signature is good for one model and one part, so a part that was moved or merged is refused.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::http::Incoming;
use super::reply::{Ending, Frame, Plain, Step, fragments};
use super::rules::{
    Checked, Issued, check_fields, check_image, is_identifier, list, require, string,
};
use super::wire::{CHAT, Wire};
use super::{Call, Reply, Request, Turn};

pub(super) const WIRE: Wire = Wire {
    provider: "gemini_mock",
    name: "gemini",
    root: "/v1beta",
    completes: |path| model_in(path).is_some(),
    look_up: model_list,
    key_header: Some("x-goog-api-key"),
    has_stream_field: false,
    read,
    is_legal_id: |id| is_identifier(id, 64),
    render,
    error: |status, message| {
        Plain::new(status, "application/json", &error(status, message).to_string())
    },
    ..CHAT
};

const PLACEHOLDER: &str = "skip_thought_signature_validator";

fn model_in(path: &str) -> Option<&str> {
    let (root, model) = path.strip_suffix(":streamGenerateContent")?.split_once("/models/")?;
    (root == "/v1beta" || root.ends_with("/publishers/google")).then_some(model)
}

fn model_list(incoming: &Incoming) -> Option<Plain> {
    let models = ["small", "large"].map(|id| {
        json!({"name": format!("models/{id}"), "inputTokenLimit": 50_000, "outputTokenLimit": 8_000,
            "supportedGenerationMethods": ["generateContent"]})
    });
    (incoming.method == "GET" && incoming.path == "/v1beta/models")
        .then(|| Plain::new(200, "application/json", &json!({"models": models}).to_string()))
}

fn error(status: u16, message: &str) -> Value {
    let name = match status {
        400 => "INVALID_ARGUMENT",
        401 => "UNAUTHENTICATED",
        403 => "PERMISSION_DENIED",
        404 => "NOT_FOUND",
        429 => "RESOURCE_EXHAUSTED",
        _ => "UNAVAILABLE",
    };
    json!({"error": {"code": status, "message": message, "status": name}})
}

fn is_older(request: &Request) -> bool {
    request.model.starts_with("gemini-2")
}

fn read(request: &mut Request, issued: &Issued) -> Checked {
    request.model = model_in(&request.path).unwrap_or_default().to_owned();
    require!(request.query == "alt=sse", "without alt=sse the reply is one JSON array");
    let body = request.body.clone();
    check_fields(&body, "contents systemInstruction tools toolConfig generationConfig")?;
    if let Some(config) = body.get("generationConfig") {
        check_config(config, is_older(request))?;
    }
    for tool in list(&body, "tools")? {
        for function in list(tool, "functionDeclarations")? {
            check_fields(function, "name description parametersJsonSchema")?;
            let schema = &function["parametersJsonSchema"];
            check_schema(schema)?;
            request.tools.push((string(function, "name")?.to_owned(), schema.clone()));
        }
    }
    request.system = read_content(list(&body["systemInstruction"], "parts")?)?.0;

    let (mut open_calls, mut has_unsigned_call) = (Vec::new(), false);
    for content in list(&body, "contents")? {
        check_fields(content, "role parts")?;
        let parts = list(content, "parts")?;
        require!(!parts.is_empty(), "a content has no parts");
        let calls = std::mem::take(&mut open_calls);
        match string(content, "role")? {
            "user" if calls.is_empty() => {
                let (text, images) = read_content(parts)?;
                request.turns.push(Turn::User { text, images });
                has_unsigned_call = false;
            }
            "user" => read_responses(parts, &calls, request)?,
            "model" => {
                let turn = read_model(parts, request, issued)?;
                if let Turn::Assistant { calls, .. } = &turn {
                    open_calls.clone_from(calls);
                }
                request.turns.push(turn);
                let first_call = parts.iter().find(|part| part.get("functionCall").is_some());
                has_unsigned_call |= first_call.is_some_and(|it| it["thoughtSignature"].is_null());
            }
            other => return Err(format!("unknown role {other}")),
        }
    }
    require!(is_older(request) || !has_unsigned_call, "a call is missing its thought_signature");
    Ok(())
}

fn check_config(config: &Value, is_older: bool) -> Checked {
    check_fields(config, "maxOutputTokens thinkingConfig")?;
    let Some(thinking) = config.get("thinkingConfig") else { return Ok(()) };
    let dial = if is_older { "thinkingBudget" } else { "thinkingLevel" };
    check_fields(thinking, &format!("includeThoughts {dial}"))?;
    let levels = ["MINIMAL", "LOW", "MEDIUM", "HIGH", "XHIGH"];
    let level = thinking.get("thinkingLevel");
    require!(level.is_none_or(|it| levels.iter().any(|known| it == known)), "unknown level");
    Ok(())
}

fn check_schema(schema: &Value) -> Checked {
    require!(!schema["const"].is_string() && !schema["const"].is_number(), "`const` in {schema}");
    require!(schema["type"] != "array" || !schema["items"].is_null(), "no `items` in {schema}");
    match schema {
        Value::Object(fields) => fields.values().try_for_each(check_schema),
        Value::Array(items) => items.iter().try_for_each(check_schema),
        _ => Ok(()),
    }
}

/// The text, and the number of images.
fn read_content(parts: &[Value]) -> Checked<(String, usize)> {
    let (mut texts, mut images) = (Vec::new(), 0);
    for part in parts {
        check_fields(part, "text inlineData")?;
        if let Some(image) = part.get("inlineData") {
            require!(image["mimeType"] != "image/gif", "unsupported image type image/gif");
            check_image(string(image, "mimeType")?, string(image, "data")?)?;
            images += 1;
        } else {
            require!(part["text"] != "", "empty text part");
            texts.push(string(part, "text")?);
        }
    }
    Ok((texts.join("\n"), images))
}

fn read_responses(parts: &[Value], calls: &[Call], request: &mut Request) -> Checked {
    require!(parts.len() == calls.len(), "the next turn must hold one response for each call");
    for (part, call) in parts.iter().zip(calls) {
        check_fields(part, "functionResponse")?;
        let response = &part["functionResponse"];
        let is_older = is_older(request);
        check_fields(response, if is_older { "name response" } else { "name response id parts" })?;
        require!(response["name"] == call.name, "a response has the name of another call");
        let outcome = &response["response"];
        check_fields(outcome, "output error")?;
        let text = string(outcome, "output").or_else(|_| string(outcome, "error"))?.to_owned();
        let id = if is_older { call.id.clone() } else { string(response, "id")?.to_owned() };
        let images = read_content(list(response, "parts")?)?.1;
        request.turns.push(Turn::Tool { id, text, images });
    }
    Ok(())
}

/// `before` holds the turns that precede this one.
fn read_model(parts: &[Value], before: &Request, issued: &Issued) -> Checked<Turn> {
    let (mut text, mut thinking, mut calls) = (String::new(), String::new(), Vec::new());
    for part in parts {
        check_fields(part, "text thought functionCall thoughtSignature")?;
        if let Some(given) = part.get("thoughtSignature") {
            let is_excused = given == PLACEHOLDER && part.get("functionCall").is_some();
            require!(
                is_excused || *given == signature(before, part),
                "corrupted thought signature: {part} is altered, merged, or another model's"
            );
        }
        if let Some(call) = part.get("functionCall") {
            check_fields(call, if is_older(before) { "name args" } else { "name args id" })?;
            let id = if is_older(before) {
                format!("unnamed_{}_{}", before.turns.len(), calls.len())
            } else {
                string(call, "id")?.to_owned()
            };
            let name = string(call, "name")?.to_owned();
            calls.push(Call { id, name, arguments: call["args"].clone() });
        } else if part["thought"] == true {
            let thought = string(part, "text")?;
            require!(issued.holds(before, thought), "the thought {thought:?} is another model's");
            thinking.push_str(thought);
        } else {
            require!(part["text"] != "" || !part["thoughtSignature"].is_null(), "empty text part");
            text.push_str(string(part, "text")?);
        }
    }
    Ok(Turn::Assistant { text, thinking, calls })
}

fn signature(request: &Request, part: &Value) -> String {
    let mut hasher = DefaultHasher::new();
    let content = (part["text"].as_str(), part["functionCall"]["name"].as_str());
    (&request.model, content, part["thought"] == true).hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

fn event(data: &Value) -> Frame {
    Frame::Event(format!("data: {data}\r\n\r\n"))
}

fn render(reply: &Reply, request: &Request, issued: &mut Issued) -> Vec<Frame> {
    let chunk =
        |part: Value| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]});
    let sign = |part: &mut Value| part["thoughtSignature"] = signature(request, part).into();
    let (mut frames, mut is_signed, mut is_malformed) = (Vec::new(), false, false);
    for step in &reply.steps {
        match step {
            Step::Thinking(text) => {
                issued.record(request, text);
                let pieces = fragments(text).into_iter();
                frames.extend(pieces.map(|it| event(&chunk(json!({"text": it, "thought": true})))));
            }
            Step::Text(text) => {
                frames.extend(fragments(text).iter().map(|it| event(&chunk(json!({"text": it})))));
            }
            Step::Call { id, name, arguments } => {
                // The server parses a call itself, and never sends a broken one.
                let Ok(arguments @ Value::Object(_)) = serde_json::from_str::<Value>(arguments)
                else {
                    is_malformed = true;
                    continue;
                };
                let mut part = json!({"functionCall": {"name": name, "args": arguments}});
                if !is_older(request) {
                    part["functionCall"]["id"] =
                        issued.call_id(request, id.as_deref(), "fc").into();
                }
                if !std::mem::replace(&mut is_signed, true) {
                    sign(&mut part);
                }
                frames.push(event(&chunk(part)));
            }
            Step::Wait(wait) => frames.push(Frame::Wait(wait.clone())),
        }
    }

    let reason = match &reply.ending {
        Ending::Done if is_malformed => "MALFORMED_FUNCTION_CALL",
        Ending::Done => "STOP",
        Ending::OutputLimit => "MAX_TOKENS",
        Ending::Refusal => "SAFETY",
        Ending::Error(message) => {
            frames.push(event(&error(503, message)));
            return frames;
        }
        Ending::Cut | Ending::Unfinished => return frames,
    };
    let mut part = json!({"text": ""});
    if !is_signed {
        sign(&mut part);
    }
    let mut last = chunk(part);
    last["candidates"][0]["finishReason"] = reason.into();
    let thoughts = reply.output_tokens / 2;
    last["usageMetadata"] = json!({
        "promptTokenCount": reply.input_tokens + reply.cached_tokens,
        "cachedContentTokenCount": reply.cached_tokens,
        "candidatesTokenCount": reply.output_tokens - thoughts,
        "thoughtsTokenCount": thoughts,
    });
    frames.push(event(&last));
    frames
}
