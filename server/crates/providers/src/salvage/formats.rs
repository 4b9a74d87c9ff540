//! The ways in which open models are trained to write calls.

use serde_json::{Map, Value};

use super::{WrittenCall, near_json};
use crate::ToolSpec;

/// Hermes and Qwen; Qwen Coder and Llama; Mistral; Llama.
pub(super) const TAGS: [&str; 4] = ["<tool_call>", "<function=", "[TOOL_CALLS]", "<|python_tag|>"];

/// `None` unless the text is calls, and nothing else.
pub(super) fn read(mut text: &str, tools: &[ToolSpec]) -> Option<Vec<WrittenCall>> {
    let mut calls = Vec::new();
    while !text.is_empty() {
        // Either tag can be missing, because servers strip special tokens.
        let is_mistral = skip(&mut text, "[TOOL_CALLS]");
        let _ = skip(&mut text, "<tool_call>") || skip(&mut text, "<|python_tag|>");
        if skip(&mut text, "<function=") {
            calls.push(function_element(&mut text, tools)?);
        } else if is_mistral && !text.starts_with(['[', '{']) {
            let name = until(&mut text, "[ARGS]")?.to_owned();
            calls.push(WrittenCall { name, arguments: object(near_json::take(&mut text)?)? });
        } else {
            let values = match near_json::take(&mut text)? {
                Value::Array(values) => values,
                value => vec![value],
            };
            for value in values {
                calls.push(json_call(value)?);
            }
        }
        skip(&mut text, "</tool_call>");
    }
    Some(calls).filter(|calls| !calls.is_empty())
}

/// Any other field, such as `description`, makes it data about a tool and no call.
fn json_call(value: Value) -> Option<WrittenCall> {
    let mut fields = object(value)?;
    fields.retain(|key, value| key != "id" && !(key == "type" && *value == "function"));
    if fields.len() == 1 {
        fields = object(fields.remove("function")?)?;
    }
    let name = fields.remove("name")?.as_str()?.to_owned();
    let arguments = match fields.remove("arguments").or_else(|| fields.remove("parameters"))? {
        Value::String(encoded) => serde_json::from_str(&encoded).ok()?,
        arguments => object(arguments)?,
    };
    let is_schema = arguments.get("type").is_some_and(|kind| kind == "object")
        && arguments.contains_key("properties");
    (fields.is_empty() && !is_schema).then_some(WrittenCall { name, arguments })
}

/// What follows `<function=`: the name, then JSON or `<parameter=…>` elements.
fn function_element(text: &mut &str, tools: &[ToolSpec]) -> Option<WrittenCall> {
    let name = until(text, ">")?;
    let tool = tools.iter().find(|tool| tool.name == name)?;
    let mut arguments = Map::new();
    if text.trim_start().starts_with('{') {
        arguments = object(near_json::take(text)?)?;
    }
    while skip(text, "<parameter=") {
        let (key, written) = (until(text, ">")?, until(text, "</parameter>")?);
        // An element that was never closed has swallowed the next one.
        if written.contains("<parameter=") {
            return None;
        }
        let value = typed(written, &tool.parameters["properties"][key]["type"]);
        if arguments.insert(key.to_owned(), value).is_some() {
            return None;
        }
    }
    skip(text, "</function>").then(|| WrittenCall { name: name.to_owned(), arguments })
}

/// An element's text has no quotes, so only the schema can tell `7` from `"7"`.
fn typed(written: &str, kind: &Value) -> Value {
    let written = written.strip_prefix('\n').unwrap_or(written);
    let written = written.strip_suffix('\n').unwrap_or(written);
    let is_string = kind == "string"
        || kind.as_array().is_some_and(|kinds| kinds.iter().any(|kind| kind == "string"));
    let parsed = if is_string { None } else { near_json::whole(written) };
    parsed.unwrap_or_else(|| written.into())
}

pub(super) fn object(value: Value) -> Option<Map<String, Value>> {
    if let Value::Object(fields) = value { Some(fields) } else { None }
}

/// Skips white space, and then `mark` if it is there.
pub(super) fn skip(text: &mut &str, mark: &str) -> bool {
    *text = text.trim_start();
    text.strip_prefix(mark).map(|rest| *text = rest).is_some()
}

fn until<'a>(text: &mut &'a str, end: &str) -> Option<&'a str> {
    let (taken, rest) = text.split_once(end)?;
    *text = rest;
    Some(taken)
}
