//! Chat Completions, as strict as the strictest servers that speak it. Under a vendor's address,
//! that vendor's own fields and demands apply.

use serde_json::{Value, json};

use super::http::Incoming;
use super::reply::{Ending, Frame, Plain, Step, fragments};
use super::rules::{Checked, Issued, check_fields, check_image, list, require, string};
use super::{Call, Reply, Request, Turn};

pub(super) fn model_list(incoming: &Incoming) -> Option<Plain> {
    let ids = ["small", "large"];
    let list = match incoming.path.strip_suffix("/v1/models")? {
        "/chatgpt" => json!({"models": ids.map(|id| json!({"slug": id, "visibility": "list"}))}),
        _ => json!({"data": ids.map(|id| json!({"id": id, "meta": {"n_ctx": 50_000}}))}),
    };
    (incoming.method == "GET").then(|| Plain::new(200, "application/json", &list.to_string()))
}

/// As given to `ModelServer::vendor_url`, or empty.
pub(super) fn vendor(request: &Request) -> &str {
    request.path.split("/v1/").next().unwrap_or_default().trim_start_matches('/')
}

fn check_options(body: &Value, vendor: &str) -> Checked {
    let own_fields = match vendor {
        "openai" => "stream_options reasoning_effort max_completion_tokens prompt_cache_key",
        "mistral" => "reasoning_effort max_tokens",
        "openrouter" | "together" => "stream_options reasoning max_tokens",
        "deepseek" | "doubao" | "kimi" => "stream_options thinking reasoning_effort max_tokens",
        "glm" => "stream_options thinking reasoning_effort tool_stream max_tokens",
        _ => "stream_options reasoning_effort max_tokens max_completion_tokens",
    };
    check_fields(body, &format!("model messages tools tool_choice stream {own_fields}"))?;
    let levels = match vendor {
        "deepseek" | "glm" | "kimi" => ["low", "high", "max"],
        _ => ["low", "medium", "high"],
    };
    if let Some(effort) = body.get("reasoning_effort") {
        require!(levels.iter().any(|level| effort == level), "effort {effort}");
    }
    Ok(())
}

pub(super) fn check_history(messages: &[Value], vendor: &str, model: &str) -> Checked {
    if vendor == "deepseek" || (vendor == "kimi" && model.contains("k3")) {
        let mut replies = messages.iter().filter(|message| message["role"] == "assistant");
        require!(replies.all(|reply| reply["reasoning_content"].is_string()), "missing reasoning");
    }
    if vendor == "mistral" {
        for pair in messages.windows(2) {
            require!(pair[0]["role"] != "tool" || pair[1]["role"] != "user", "user after tool");
            let id = pair[1]["tool_call_id"].as_str();
            let is_legal = |id: &str| id.len() == 9 && id.chars().all(char::is_alphanumeric);
            require!(id.is_none_or(is_legal), "the id {id:?} is not nine alphanumerics");
            require!(pair[1].get("reasoning_content").is_none(), "unknown reasoning_content");
        }
    }
    Ok(())
}

pub(super) fn check_data_url(url: &str) -> Checked {
    let parts = url.strip_prefix("data:").and_then(|url| url.split_once(";base64,"));
    let (media_type, data) = parts.ok_or("an image must be a data URL")?;
    check_image(media_type, data)
}

/// Checks the body, and fills in the request's views of it.
pub(super) fn read(request: &mut Request, issued: &Issued) -> Checked {
    let body = request.body.clone();
    check_options(&body, vendor(request))?;
    check_history(list(&body, "messages")?, vendor(request), &request.model)?;
    for tool in list(&body, "tools")? {
        require!(tool["type"] == "function", "a tool's type must be `function`");
        let function = &tool["function"];
        request.tools.push((string(function, "name")?.to_owned(), function["parameters"].clone()));
    }

    let mut previous_role = "";
    for message in list(&body, "messages")? {
        let role = string(message, "role")?;
        require!(role == "tool" || role != previous_role, "two {role} messages in a row");
        match role {
            "system" => {
                require!(previous_role.is_empty(), "the system message must come first");
                request.system = string(message, "content")?.to_owned();
            }
            "user" => request.turns.push(read_user(message)?),
            "assistant" => {
                let turn = read_assistant(message, |thinking| issued.holds(request, thinking))?;
                request.turns.push(turn);
            }
            "tool" => {
                check_fields(message, "role tool_call_id content")?;
                let (id, text) = (string(message, "tool_call_id")?, string(message, "content")?);
                request.turns.push(Turn::Tool { id: id.into(), text: text.into(), images: 0 });
            }
            _ => return Err(format!("unknown role {role:?}")),
        }
        previous_role = role;
    }
    Ok(())
}

fn read_user(message: &Value) -> Checked<Turn> {
    check_fields(message, "role content")?;
    let (mut texts, mut images) = (Vec::new(), 0);
    if let Some(text) = message["content"].as_str() {
        texts.push(text);
    } else {
        for part in list(message, "content")? {
            match string(part, "type")? {
                "text" => texts.push(string(part, "text")?),
                "image_url" => {
                    check_data_url(string(&part["image_url"], "url")?)?;
                    images += 1;
                }
                other => return Err(format!("unknown part type {other:?}")),
            }
        }
    }
    require!(texts.len() + images > 0 && texts.iter().all(|text| !text.is_empty()), "empty text");
    Ok(Turn::User { text: texts.join("\n"), images })
}

fn read_assistant(message: &Value, is_own: impl Fn(&str) -> bool) -> Checked<Turn> {
    check_fields(message, "role content reasoning_content tool_calls")?;
    // Mistral's form: a chunk of thinking, then one of text.
    let chunks = &message["content"];
    let (text, thinking) = match chunks {
        Value::Array(_) => (&chunks[1]["text"], &chunks[0]["thinking"][0]["text"]),
        text => (text, &message["reasoning_content"]),
    };
    require!(text.is_null() || text.is_string(), "`content` must be a string in {message}");
    let [text, thinking] = [text, thinking].map(|value| value.as_str().unwrap_or_default());
    require!(thinking.is_empty() || is_own(thinking), "foreign reasoning {thinking:?}");
    let mut calls = Vec::new();
    for call in list(message, "tool_calls")? {
        require!(call["type"] == "function", "a call's type must be `function`");
        let arguments = string(&call["function"], "arguments")?;
        calls.push(Call {
            id: string(call, "id")?.to_owned(),
            name: string(&call["function"], "name")?.to_owned(),
            arguments: serde_json::from_str(arguments)
                .map_err(|_| format!("broken arguments in the history: {arguments:?}"))?,
        });
    }
    require!(!text.is_empty() || !calls.is_empty(), "empty assistant message");
    Ok(Turn::Assistant { text: text.to_owned(), thinking: thinking.to_owned(), calls })
}

pub(super) fn render(reply: &Reply, request: &Request, issued: &mut Issued) -> Vec<Frame> {
    let event = |data: Value| Frame::Event(format!("data: {data}\n\n"));
    let chunk = |delta: Value, finish: Option<&str>| {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": finish});
        event(
            json!({"object": "chat.completion.chunk", "model": request.model, "choices": [choice]}),
        )
    };
    let mut frames = vec![
        Frame::Bytes(b": keep-alive\n\n".to_vec()),
        chunk(json!({"role": "assistant", "content": null}), None),
    ];
    let mut index = 0;
    for step in &reply.steps {
        let deltas: Vec<Value> = match step {
            Step::Thinking(text) => {
                issued.record(request, text);
                let delta = |piece: String| match vendor(request) {
                    "mistral" => {
                        let thinking = json!([{"type": "text", "text": piece}]);
                        json!({"content": [{"type": "thinking", "thinking": thinking}]})
                    }
                    _ => json!({"reasoning_content": piece}),
                };
                fragments(text).into_iter().map(delta).collect()
            }
            Step::Text(text) => {
                fragments(text).iter().map(|piece| json!({"content": piece})).collect()
            }
            Step::Call { id, name, arguments } => {
                let mut id = issued.call_id(request, id.as_deref(), "call");
                if vendor(request) == "mistral" {
                    id = format!("{:0>9}", id.replace('_', ""));
                }
                let function = json!({"name": name, "arguments": ""});
                let first =
                    json!({"index": index, "id": id, "type": "function", "function": function});
                let rest = fragments(arguments)
                    .into_iter()
                    .map(move |piece| json!({"index": index, "function": {"arguments": piece}}));
                index += 1;
                [first].into_iter().chain(rest).map(|call| json!({"tool_calls": [call]})).collect()
            }
            Step::Wait(wait) => {
                frames.push(Frame::Wait(wait.clone()));
                continue;
            }
        };
        frames.extend(deltas.into_iter().map(|delta| chunk(delta, None)));
    }

    let finish = match &reply.ending {
        Ending::Done if reply.has_calls() => "tool_calls",
        Ending::Done => "stop",
        Ending::OutputLimit => "length",
        Ending::Refusal => "content_filter",
        Ending::Error(message) => {
            frames.push(event(json!({"error": {"type": "server_error", "message": message}})));
            return frames;
        }
        Ending::Cut | Ending::Unfinished => return frames,
    };
    frames.push(chunk(json!({}), Some(finish)));
    if request.body["stream_options"]["include_usage"] == true {
        let usage = json!({
            "prompt_tokens": reply.input_tokens + reply.cached_tokens,
            "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
            "completion_tokens": reply.output_tokens,
        });
        frames.push(event(json!({"choices": [], "usage": usage})));
    }
    frames.push(Frame::Event("data: [DONE]\n\n".to_owned()));
    frames
}
