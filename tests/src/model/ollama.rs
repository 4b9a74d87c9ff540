//! Ollama's own API. Where the real server would drop input in silence, this one refuses.
//!
//! `small` and `large` can do everything. `plain` has no tools, no vision and no thinking.

use serde_json::{Value, json};

use super::http::Incoming;
use super::reply::{Ending, Frame, Plain, Step, fragments};
use super::rules::{Checked, Issued, check_fields, check_image, list, require, string};
use super::wire::{CHAT, Wire};
use super::{Call, Reply, Request, Turn};

pub(super) const WIRE: Wire = Wire {
    provider: "ollama_mock",
    name: "ollama",
    root: "",
    completes: |path| path == "/api/chat",
    look_up,
    read,
    is_legal_id: |id| !id.is_empty(),
    render,
    content_type: "application/x-ndjson",
    error,
    ..CHAT
};

fn error(status: u16, message: &str) -> Plain {
    Plain::new(status, "application/json", &json!({"error": message}).to_string())
}

fn capabilities(model: &str) -> &'static [&'static str] {
    if model == "plain" { &["completion"] } else { &["completion", "tools", "vision", "thinking"] }
}

fn look_up(incoming: &Incoming) -> Option<Plain> {
    let answer = match (incoming.method.as_str(), incoming.path.as_str()) {
        ("GET", "/api/tags") => {
            json!({"models": (["small", "large"].map(|name| json!({"name": name, "model": name})))})
        }
        ("POST", "/api/show") => {
            let body: Value = serde_json::from_slice(&incoming.body).ok()?;
            let model = body["model"].as_str()?;
            let trained = match model {
                "small" | "large" => 131_072,
                "plain" => 8_192,
                _ => return Some(error(404, &format!("model '{model}' not found"))),
            };
            let facts = json!({"general.architecture": "llama", "llama.context_length": trained});
            json!({"capabilities": capabilities(model), "model_info": facts})
        }
        _ => return None,
    };
    Some(Plain::new(200, "application/json", &answer.to_string()))
}

fn read(request: &mut Request, issued: &Issued) -> Checked {
    let body = request.body.clone();
    check_fields(&body, "model messages tools stream think options keep_alive truncate shift")?;
    check_fields(&body["options"], "num_ctx num_predict")?;
    require!(
        body["options"]["num_ctx"].is_u64() && body["truncate"] == false && body["shift"] == false,
        "input that overflows would be dropped"
    );
    if let Some(duration) = body["keep_alive"].as_str() {
        require!(duration.ends_with(['s', 'm', 'h']), "missing unit in duration {duration:?}");
    }
    if let Some(level) = body["think"].as_str() {
        require!(["low", "medium", "high"].contains(&level), "invalid think value {level:?}");
    }
    for tool in list(&body, "tools")? {
        require!(tool["type"] == "function", "a tool's type must be `function`");
        let function = &tool["function"];
        request.tools.push((string(function, "name")?.to_owned(), function["parameters"].clone()));
    }
    for message in list(&body, "messages")? {
        read_message(message, request, issued)?;
    }
    for (capability, is_used) in [
        ("tools", !request.tools.is_empty()),
        ("thinking", body.get("think").is_some()),
        ("vision", request.image_count() > 0),
    ] {
        let model = &request.model;
        let has = capabilities(model).contains(&capability);
        require!(has || !is_used, "{model} does not support {capability}");
    }
    Ok(())
}

fn read_message(message: &Value, request: &mut Request, issued: &Issued) -> Checked {
    let text = string(message, "content")?.to_owned();
    let images = list(message, "images")?;
    for image in images {
        check_image("image/png", image.as_str().unwrap_or_default())?;
    }
    let turn = match string(message, "role")? {
        "system" => {
            require!(request.turns.is_empty(), "the system message must come first");
            request.system = text;
            return Ok(());
        }
        "user" => {
            check_fields(message, "role content images")?;
            Turn::User { text, images: images.len() }
        }
        "assistant" => {
            check_fields(message, "role content thinking tool_calls")?;
            let thinking = message["thinking"].as_str().unwrap_or_default().to_owned();
            let is_own = thinking.is_empty() || issued.holds(request, &thinking);
            require!(is_own, "foreign reasoning {thinking:?}");
            let calls = list(message, "tool_calls")?.iter().map(read_call);
            Turn::Assistant { text, thinking, calls: calls.collect::<Checked<_>>()? }
        }
        "tool" => {
            check_fields(message, "role content images tool_name tool_call_id")?;
            let (id, name) = (string(message, "tool_call_id")?, string(message, "tool_name")?);
            let is_named = request.calls().iter().any(|call| call.id == id && call.name == name);
            require!(is_named, "the result {id:?} answers no call to {name}");
            Turn::Tool { id: id.into(), text, images: images.len() }
        }
        role => return Err(format!("unknown role {role:?}")),
    };
    request.turns.push(turn);
    Ok(())
}

fn read_call(call: &Value) -> Checked<Call> {
    Ok(Call {
        id: string(call, "id")?.to_owned(),
        name: string(&call["function"], "name")?.to_owned(),
        arguments: call["function"]["arguments"].clone(),
    })
}

fn render(reply: &Reply, request: &Request, issued: &mut Issued) -> Vec<Frame> {
    let line = |data: Value| Frame::Event(format!("{data}\n"));
    let chunk = |field: &str, value: Value| {
        let mut message = json!({"role": "assistant", "content": ""});
        message[field] = value;
        json!({"model": request.model, "message": message, "done": false})
    };
    let pieces = |field: &str, text: &str| -> Vec<Frame> {
        fragments(text).into_iter().map(|piece| line(chunk(field, piece.into()))).collect()
    };
    let mut frames = Vec::new();
    let mut index = 0;
    for step in &reply.steps {
        match step {
            Step::Thinking(text) => {
                issued.record(request, text);
                frames.extend(pieces("thinking", text));
            }
            Step::Text(text) => frames.extend(pieces("content", text)),
            Step::Call { id, name, arguments } => match serde_json::from_str(arguments) {
                Ok(arguments @ Value::Object(_)) => {
                    let id = issued.call_id(request, id.as_deref(), "call");
                    let function = json!({"index": index, "name": name, "arguments": arguments});
                    frames
                        .push(line(chunk("tool_calls", json!([{"id": id, "function": function}]))));
                    index += 1;
                }
                // A call that Ollama cannot parse comes through as the model wrote it.
                _ => {
                    let written =
                        format!(r#"<tool_call>{{"name": "{name}", "arguments": {arguments}"#);
                    let end = if reply.ending == Ending::Done { "}</tool_call>" } else { "" };
                    frames.extend(pieces("content", &format!("\n{written}{end}")));
                }
            },
            Step::Wait(wait) => frames.push(Frame::Wait(wait.clone())),
        }
    }

    let mut last = chunk("content", "".into());
    last["done_reason"] = match &reply.ending {
        // Ollama has no reason of its own for a refusal.
        Ending::Done | Ending::Refusal => "stop".into(),
        Ending::OutputLimit => "length".into(),
        Ending::Error(message) => {
            frames.push(line(json!({"error": message})));
            return frames;
        }
        Ending::Cut | Ending::Unfinished => return frames,
    };
    last["done"] = true.into();
    last["prompt_eval_count"] = (reply.input_tokens + reply.cached_tokens).into();
    last["prompt_eval_cached_count"] = reply.cached_tokens.into();
    last["eval_count"] = reply.output_tokens.into();
    frames.push(line(last));
    frames
}
