//! Frames folded into what a panel shows.
//!
//! How text was cut into chunks, and the states that a tool call went through, leave no trace. So a
//! replay is right exactly when its transcript equals the live one.

use std::fmt;

use serde_json::{Value, json};

use super::Frame;
use super::editor::merged;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    User(String),
    Thought(String),
    Agent(String),
    Tool(ToolCall),
}

/// A `tool_call` with all of its updates applied. Index it like the JSON: `call["title"]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolCall(Value);

impl ToolCall {
    /// The text among its content, or what its terminal shows.
    pub fn output(&self) -> String {
        let items = self.0["content"].as_array().into_iter().flatten();
        let shown = |item: &Value| match text(&item["type"]) {
            "terminal" => text(&self.0["screen"]).to_owned(),
            _ => text(&item["content"]["text"]).to_owned(),
        };
        items.map(shown).collect()
    }
}

impl std::ops::Index<&str> for ToolCall {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        &self.0[key]
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Entry::User(text) => write!(f, "user: {text}"),
            Entry::Thought(text) => write!(f, "thought: {text}"),
            Entry::Agent(text) => write!(f, "agent: {text}"),
            Entry::Tool(call) => write!(f, "{}: {}", text(&call["kind"]), text(&call["status"])),
        }
    }
}

pub(super) fn fold<'a>(frames: impl Iterator<Item = &'a Frame>) -> Vec<Entry> {
    let mut entries = Vec::new();
    for Frame { message, .. } in frames {
        // An editor draws the user's prompt itself.
        for block in message["params"]["prompt"].as_array().into_iter().flatten() {
            append(&mut entries, Entry::User(describe(block)));
        }
        let update = &message["params"]["update"];
        let content = || describe(&update["content"]);
        match text(&update["sessionUpdate"]) {
            "user_message_chunk" => append(&mut entries, Entry::User(content())),
            "agent_thought_chunk" => append(&mut entries, Entry::Thought(content())),
            "agent_message_chunk" => append(&mut entries, Entry::Agent(content())),
            "tool_call" => {
                let blank =
                    json!({"kind": "other", "status": "pending", "content": [], "locations": []});
                entries.push(Entry::Tool(ToolCall(updated(blank, update))));
            }
            "tool_call_update" => {
                for entry in &mut entries {
                    if let Entry::Tool(ToolCall(call)) = entry
                        && call["toolCallId"] == update["toolCallId"]
                    {
                        *call = updated(call.take(), update);
                    }
                }
            }
            _ => {}
        }
    }
    entries
}

fn append(entries: &mut Vec<Entry>, entry: Entry) {
    match (entries.last_mut(), entry) {
        (Some(Entry::User(text)), Entry::User(more))
        | (Some(Entry::Thought(text)), Entry::Thought(more))
        | (Some(Entry::Agent(text)), Entry::Agent(more)) => *text += &more,
        (_, entry) => entries.push(entry),
    }
}

fn updated(call: Value, update: &Value) -> Value {
    let mut fields = update.clone();
    // These describe the frame, not the call.
    fields["sessionUpdate"].take();
    if let Some(data) = fields["_meta"].take()["terminal_output"]["data"].as_str() {
        let data = data.replace("\r\n", "\n").replace("\x1b[?25l", "");
        let written = format!("{}{data}", text(&call["screen"]));
        fields["screen"] = written.rsplit("\x1b[H\x1b[2J\x1b[3J").next().into();
    }
    merged(call, fields)
}

fn describe(block: &Value) -> String {
    match text(&block["type"]) {
        "text" => text(&block["text"]).to_owned(),
        "resource" => format!("[{}]", text(&block["resource"]["uri"])),
        "resource_link" => format!("[{}]", text(&block["uri"])),
        _ => format!("[{}]", text(&block["mimeType"])),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
