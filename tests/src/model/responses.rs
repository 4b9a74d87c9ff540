//! The Responses API, with nothing stored. Reasoning is encrypted for one model, and tied to the
//! item that followed it.

use serde_json::{Value, json};

use super::chat::{check_data_url, vendor};
use super::reply::{Ending, Frame, Step, fragments};
use super::rules::{Checked, Issued, check_fields, is_identifier, list, require, string};
use super::wire::{CHAT, Wire};
use super::{Call, Reply, Request, Turn};

pub(super) const WIRE: Wire = Wire {
    provider: "responses",
    name: "openai-responses",
    completes: |path| path.ends_with("/v1/responses") || path == "/perplexity/v1/agent",
    key_header: Some("api-key"),
    read,
    is_legal_id: |id| is_identifier(id, 64),
    render,
    ..CHAT
};

fn read(request: &mut Request, issued: &Issued) -> Checked {
    let mut body = request.body.clone();
    if vendor(request) == "codex" {
        body = within_our_subset(&body);
    }
    let own_fields = match vendor(request) {
        "chatgpt" => "instructions include prompt_cache_key",
        "perplexity" => "instructions max_output_tokens",
        "xai" => "include prompt_cache_key max_output_tokens",
        _ => "instructions include prompt_cache_key max_output_tokens",
    };
    check_fields(&body, &format!("model input tools stream store reasoning {own_fields}"))?;
    require!(body["store"] == false, "`store` must be false");
    require!(body["max_output_tokens"].as_u64().is_none_or(|n| n >= 16), "the limit is below 16");
    require!(body["prompt_cache_key"].as_str().is_none_or(|key| key.len() <= 64), "long cache key");
    if let Some(effort) = body["reasoning"]["effort"].as_str() {
        let levels = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
        require!(levels.contains(&effort), "effort {effort}");
    }
    let namespace = read_tools(&body, request)?;
    request.system = body["instructions"].as_str().unwrap_or_default().to_owned();

    let input = list(&body, "input")?;
    for (position, item) in input.iter().enumerate() {
        let previous = position.checked_sub(1).map_or(&Value::Null, |before| &input[before]);
        check_ties(previous, item, |tie| issued.holds(request, tie))?;
        match item["role"].as_str().map_or_else(|| string(item, "type"), Ok)? {
            "system" => {
                require!(position == 0 && vendor(request) != "chatgpt", "a misplaced system item");
                request.system = string(item, "content")?.to_owned();
            }
            "user" => {
                let (text, images) = read_content(item, "content")?;
                request.turns.push(Turn::User { text, images });
            }
            "function_call_output" => {
                let (text, images) = read_content(item, "output")?;
                request.turns.push(Turn::Tool {
                    id: string(item, "call_id")?.into(),
                    text,
                    images,
                });
            }
            kind => read_output(kind, item, &namespace, request, issued)?,
        }
    }
    Ok(())
}

/// Codex uses parts of the API that Cowrite must not, so they are left unchecked on its own route.
fn within_our_subset(body: &Value) -> Value {
    let items = |key: &str| body[key].as_array().into_iter().flatten().cloned();
    let tools: Vec<_> = items("tools").filter(|tool| tool["type"] == "function").collect();
    let mut input: Vec<_> = items("input").filter(|item| item["role"] != "developer").collect();
    for item in input.iter_mut().filter(|item| item["role"] == "assistant") {
        item["id"] = "msg".into();
    }
    json!({"model": body["model"], "stream": true, "store": false, "tools": tools, "input": input})
}

/// Gives the namespace that the functions are in, or null.
fn read_tools(body: &Value, request: &mut Request) -> Checked<Value> {
    let (mut functions, mut namespace) = (list(body, "tools")?, Value::Null);
    if let ("chatgpt", [wrapper, ..]) = (vendor(request), functions) {
        require!(wrapper["type"] == "namespace", "a plan takes functions only in a namespace");
        string(wrapper, "description")?;
        (functions, namespace) = (list(wrapper, "tools")?, string(wrapper, "name")?.into());
    }
    for tool in functions {
        check_fields(tool, "type name description parameters strict")?;
        require!(tool["type"] == "function", "a tool's type must be `function`");
        require!(tool["strict"] == false, "a schema with optional arguments cannot be strict");
        request.tools.push((string(tool, "name")?.to_owned(), tool["parameters"].clone()));
    }
    Ok(namespace)
}

fn check_ties(previous: &Value, item: &Value, is_issued: impl Fn(&str) -> bool) -> Checked {
    let id = &item["id"];
    if previous["type"] == "reasoning" {
        let is_pair = is_issued(&format!("{} before {id}", previous["id"]));
        require!(is_pair, "reasoning was provided without its required following item");
    } else {
        require!(!is_issued(&format!("tied {id}")), "{id} lacks its required reasoning item");
    }
    Ok(())
}

/// Adds an item that a model once gave to the assistant's turn.
fn read_output(
    kind: &str,
    item: &Value,
    namespace: &Value,
    request: &mut Request,
    issued: &Issued,
) -> Checked {
    let is_own = |field: &str| item[field].as_str().is_some_and(|it| issued.holds(request, it));
    let (has_own_id, has_own_blob) = (is_own("id"), is_own("encrypted_content"));
    let is_perplexity = vendor(request) == "perplexity";
    let is_signed = is_own("thought_signature");
    require!(!is_perplexity || is_signed == is_own("call_id"), "a wrong signature on {item}");
    if !matches!(request.turns.last(), Some(Turn::Assistant { .. })) {
        let (text, thinking, calls) = Default::default();
        request.turns.push(Turn::Assistant { text, thinking, calls });
    }
    let Some(Turn::Assistant { text, thinking, calls }) = request.turns.last_mut() else {
        unreachable!("the turn was just added");
    };
    match kind {
        "reasoning" => {
            require!(has_own_id && has_own_blob, "invalid_encrypted_content in {item}");
            thinking.push_str(string(&item["summary"][0], "text")?);
        }
        "assistant" if is_perplexity => text.push_str(string(item, "content")?),
        "assistant" => {
            check_fields(item, "type role id status phase content")?;
            require!(string(item, "id")?.starts_with("msg"), "a message's id must begin with msg");
            require!(!has_own_id || item["phase"].is_string(), "a message has lost its phase");
            for part in list(item, "content")? {
                require!(part["type"] == "output_text", "the assistant's part must be output_text");
                text.push_str(string(part, "text")?);
            }
        }
        "function_call" => {
            check_fields(
                item,
                "type id call_id name namespace arguments status thought_signature",
            )?;
            require!(has_own_id || item.get("id").is_none(), "another model's item id in {item}");
            require!(item["namespace"] == *namespace, "the call {item} is in the wrong namespace");
            let arguments = string(item, "arguments")?;
            calls.push(Call {
                id: string(item, "call_id")?.to_owned(),
                name: string(item, "name")?.to_owned(),
                arguments: serde_json::from_str(arguments)
                    .map_err(|_| format!("broken arguments in the history: {arguments:?}"))?,
            });
        }
        other => return Err(format!("unknown item {other:?}")),
    }
    Ok(())
}

/// The text, and the number of images.
fn read_content(item: &Value, field: &str) -> Checked<(String, usize)> {
    if let Some(text) = item[field].as_str() {
        require!(!text.is_empty(), "empty text");
        return Ok((text.to_owned(), 0));
    }
    let (mut texts, mut images) = (Vec::new(), 0);
    for part in list(item, field)? {
        match string(part, "type")? {
            "input_text" => texts.push(string(part, "text")?),
            "input_image" => {
                check_data_url(string(part, "image_url")?)?;
                images += 1;
            }
            other => return Err(format!("unknown part type {other:?}")),
        }
    }
    Ok((texts.join("\n"), images))
}

fn event(kind: &str, mut data: Value) -> Frame {
    data["type"] = format!("response.{kind}").into();
    Frame::Event(format!("event: response.{kind}\ndata: {data}\n\n"))
}

fn render(reply: &Reply, request: &Request, issued: &mut Issued) -> Vec<Frame> {
    let mut frames = vec![event("created", json!({"response": {"status": "in_progress"}}))];
    let mut output: Vec<Value> = Vec::new();
    for step in &reply.steps {
        let (stem, delta, streamed, mut item) = match step {
            Step::Thinking(text) => {
                let summary = json!([{"type": "summary_text", "text": text}]);
                let mut item = json!({"type": "reasoning", "summary": summary});
                if request.body["include"][0] == "reasoning.encrypted_content" {
                    item["encrypted_content"] = issued.call_id(request, None, "blob").into();
                }
                ("rs", "reasoning_summary_text.delta", text, item)
            }
            Step::Text(text) => {
                let phase = if reply.has_calls() { "commentary" } else { "final_answer" };
                let item = json!({
                    "type": "message", "role": "assistant", "status": "completed", "phase": phase,
                    "content": [{"type": "output_text", "text": text, "annotations": []}],
                });
                ("msg_own", "output_text.delta", text, item)
            }
            Step::Call { id, name, arguments } => {
                let mut item = json!({
                    "type": "function_call", "status": "completed", "name": name,
                    "call_id": issued.call_id(request, id.as_deref(), "call"),
                    "arguments": arguments,
                });
                if vendor(request) == "chatgpt" {
                    item["namespace"] = request.body["tools"][0]["name"].clone();
                }
                if vendor(request) == "perplexity" {
                    item["thought_signature"] = issued.call_id(request, None, "signature").into();
                }
                ("fc", "function_call_arguments.delta", arguments, item)
            }
            Step::Wait(wait) => {
                frames.push(Frame::Wait(wait.clone()));
                continue;
            }
        };
        item["id"] = issued.call_id(request, None, stem).into();
        if let Some(reasoning) = output.last().filter(|last| last["type"] == "reasoning") {
            issued.record(request, &format!("{} before {}", reasoning["id"], item["id"]));
            issued.record(request, &format!("tied {}", item["id"]));
        }

        let index = output.len();
        let mut added = without(&item, &["summary", "content", "arguments", "encrypted_content"]);
        if item["type"] == "message" {
            added["content"] = json!([]);
        }
        frames.push(event("output_item.added", json!({"output_index": index, "item": added})));
        frames.extend(fragments(streamed).into_iter().map(|piece| {
            event(delta, json!({"output_index": index, "item_id": item["id"], "delta": piece}))
        }));
        let is_late = vendor(request) == "azure";
        let done = if is_late { without(&item, &["encrypted_content"]) } else { item.clone() };
        frames.push(event("output_item.done", json!({"output_index": index, "item": done})));
        output.push(item);
    }
    frames.extend(ending(reply, output));
    frames
}

fn without(item: &Value, fields: &[&str]) -> Value {
    let kept =
        item.as_object().into_iter().flatten().filter(|(f, _)| !fields.contains(&f.as_str()));
    kept.map(|(field, value)| (field.clone(), value.clone())).collect()
}

fn ending(reply: &Reply, output: Vec<Value>) -> Option<Frame> {
    let incomplete = |reason: &str| json!({"incomplete_details": {"reason": reason}});
    let (status, mut response) = match &reply.ending {
        Ending::Done => ("completed", json!({"error": null, "incomplete_details": null})),
        Ending::OutputLimit => ("incomplete", incomplete("max_output_tokens")),
        Ending::Refusal => ("incomplete", incomplete("content_filter")),
        Ending::Error(message) => {
            ("failed", json!({"error": {"code": "server_error", "message": message}}))
        }
        Ending::Cut | Ending::Unfinished => return None,
    };
    response["id"] = "resp_1".into();
    response["status"] = status.into();
    response["output"] = output.into();
    response["usage"] = json!({
        "input_tokens": reply.input_tokens + reply.cached_tokens,
        "input_tokens_details": {"cached_tokens": reply.cached_tokens},
        "output_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.cached_tokens + reply.output_tokens,
    });
    Some(event(status, json!({"response": response})))
}
