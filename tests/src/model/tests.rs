//! The server must refuse: each case breaks one thing in a request that is otherwise accepted.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::{ModelServer, Reply};

const CHAT: &str = "chat/completions";
const MESSAGES: &str = "messages";
const HEADERS: &str = "anthropic-version: 2023-06-01\r\n";

fn post(server: &ModelServer, path: &str, headers: &str, body: &Value) -> String {
    let mut stream = TcpStream::connect(("127.0.0.1", server.port())).unwrap();
    let body = body.to_string();
    let head = format!("POST /v1/{path} HTTP/1.1\r\ncontent-type: application/json\r\n{headers}");
    write!(stream, "{head}content-length: {}\r\n\r\n{body}", body.len()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response[9..12].to_owned()
}

fn chat_body() -> Value {
    let call =
        |id| json!({"id": id, "type": "function", "function": {"name": "t", "arguments": "{}"}});
    json!({
        "model": "small", "stream": true,
        "tools": [{"type": "function", "function": {"name": "t", "parameters": {"type": "object"}}}],
        "messages": [
            {"role": "user", "content": "go"},
            {"role": "assistant", "content": "", "reasoning_content": "", "tool_calls": [call("a"), call("b")]},
            {"role": "tool", "tool_call_id": "a", "content": "1"},
            {"role": "tool", "tool_call_id": "b", "content": "2"},
        ],
    })
}

fn messages_body() -> Value {
    let call = |id| json!({"type": "tool_use", "id": id, "name": "t", "input": {}});
    let result = |id| json!({"type": "tool_result", "tool_use_id": id, "content": "1"});
    json!({
        "model": "small", "stream": true, "max_tokens": 100,
        "tools": [{"name": "t", "input_schema": {"type": "object"}}],
        "messages": [
            {"role": "user", "content": "go"},
            {"role": "assistant", "content": [{"type": "text", "text": "ok"}, call("a"), call("b")]},
            {"role": "user", "content": [result("a"), result("b")]},
        ],
    })
}

#[track_caller]
fn check(path: &str, valid: &Value, cases: &[(&str, Value, &str)]) {
    let server = ModelServer::start();
    server.script([Reply::text("fine")]);
    assert_eq!(post(&server, path, HEADERS, valid), "200");
    for (pointer, value, reason) in cases {
        let mut body = valid.clone();
        *body.pointer_mut(pointer).unwrap() = value.clone();
        assert_eq!(post(&server, path, HEADERS, &body), "400", "{pointer}");
        let refusal = server.take_refusals().concat();
        assert!(refusal.contains(reason), "{pointer}: {refusal}");
    }
}

#[test]
fn refuses_bad_chat_requests() {
    let user = json!({"role": "user", "content": "x"});
    let schema = "/tools/0/function/parameters";
    let cases = [
        ("/messages/3", user.clone(), "no result directly follows"),
        ("/messages/3/tool_call_id", json!("a"), "answers no open call"),
        ("/messages/1/tool_calls/1/id", json!("a"), "duplicate call id"),
        ("/messages/1/tool_calls/1/id", json!("x".repeat(41)), "illegal call id"),
        ("/messages/1/tool_calls/0/function/arguments", json!("{\"a"), "broken arguments"),
        ("/messages/1/reasoning_content", json!("not mine"), "foreign reasoning"),
        ("/messages/1", user, "two user messages"),
        ("/messages/0/content", json!(""), "empty text"),
        ("/messages/2/content", json!([]), "must be a string"),
        ("/tools", json!([]), "not empty"),
        ("/tools/0/function/name", json!("a.b"), "illegal tool name"),
        (schema, json!({"type": "object", "oneOf": [{}]}), "root oneOf"),
        (schema, json!({"type": "object", "required": 1}), "is invalid"),
    ];
    check(CHAT, &chat_body(), &cases);
}

#[test]
fn refuses_bad_anthropic_requests() {
    let thinking = json!({"type": "thinking", "thinking": "hm", "signature": "forged"});
    let text = json!({"type": "text", "text": "x"});
    let cases = [
        ("/messages/2/content/1", text.clone(), "no result directly follows"),
        ("/messages/2/content/0", text, "tool_result block is out of place"),
        ("/messages/1/content/1/id", json!("functions.t:0"), "illegal call id"),
        ("/messages/1/content/1/input", json!("{"), "not a JSON object"),
        ("/messages/1/content/0/text", json!(" "), "empty text"),
        ("/messages/1/content/0", thinking, "unsigned"),
        ("/messages/1/role", json!("user"), "alternate"),
        ("/max_tokens", json!(null), "max_tokens"),
    ];
    check(MESSAGES, &messages_body(), &cases);
}

#[test]
fn refuses_bad_responses_requests() {
    let call = json!({"type": "function_call", "call_id": "a", "name": "t", "arguments": "{}"});
    let tool =
        json!({"type": "function", "name": "t", "parameters": {"type": "object"}, "strict": false});
    let body = json!({
        "model": "small", "stream": true, "store": false, "max_output_tokens": 16, "tools": [tool],
        "input": [
            {"role": "user", "content": "go"},
            call,
            {"type": "function_call_output", "call_id": "a", "output": "1"},
        ],
    });
    let reasoning = json!({"type": "reasoning", "id": "rs_1", "encrypted_content": "forged"});
    let mut foreign = call.clone();
    foreign["id"] = "fc_1".into();
    let cases = [
        ("/store", json!(true), "`store`"),
        ("/max_output_tokens", json!(15), "below 16"),
        ("/tools/0/strict", json!(null), "strict"),
        ("/input/1", reasoning, "invalid_encrypted_content"),
        ("/input/1", foreign, "another model's item id"),
        ("/input/1/call_id", json!("f.t:0"), "illegal call id"),
        ("/input/2/call_id", json!("b"), "answers no open call"),
    ];
    check("responses", &body, &cases);
}

#[test]
fn a_vendor_has_demands_of_its_own() {
    let messages = chat_body()["messages"].as_array().unwrap().clone();
    let bare = [json!({"role": "assistant", "content": "x"})];
    let user_after_tool = [json!({"role": "tool"}), json!({"role": "user"})];
    let cases =
        [(&bare[..], "deepseek"), (&messages[1..], "mistral"), (&user_after_tool, "mistral")];
    for (history, vendor) in cases {
        assert!(super::chat::check_history(history, "", "m").is_ok());
        assert!(super::chat::check_history(history, vendor, "m").is_err(), "{history:?}");
    }
}

#[test]
fn demands_its_headers_and_key() {
    let server = ModelServer::start();
    server.config_toml_with_key("KEY", "k");
    server.script([Reply::text("fine")]);
    let body = messages_body();
    assert_eq!(post(&server, MESSAGES, HEADERS, &body), "401");
    assert_eq!(post(&server, MESSAGES, "x-api-key: k\r\n", &body), "400");
    assert_eq!(post(&server, MESSAGES, &format!("{HEADERS}x-api-key: k\r\n"), &body), "200");
    assert_eq!(server.take_refusals().len(), 2);
}

#[test]
#[should_panic(expected = "no reply is scripted")]
fn a_refusal_fails_the_test() {
    post(&ModelServer::start(), CHAT, "", &chat_body());
}

#[test]
#[should_panic(expected = "never asked for")]
fn an_unused_reply_fails_the_test() {
    ModelServer::start().script([Reply::text("unused")]);
}
