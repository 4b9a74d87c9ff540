//! The editor's side of `cowrite acp`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use crate::buffer::Buffer;
use crate::rpc::{Framing, Peer};
use crate::screen::Screen;

pub(crate) struct Panel {
    peer: Peer,
    session: Value,
    project: PathBuf,
}

impl Panel {
    pub(crate) fn start(command: Command, project: &Path) -> Result<Self> {
        let mut peer = Peer::spawn(command, Framing::Lines)?;
        let hello = json!({
            "protocolVersion": 1,
            "clientInfo": { "name": "cowrite-demo", "version": env!("CARGO_PKG_VERSION") },
            "clientCapabilities": { "fs": { "readTextFile": true, "writeTextFile": true } },
        });
        peer.request("initialize", hello)?;
        let mut created =
            peer.request("session/new", json!({ "cwd": project, "mcpServers": [] }))?;
        Ok(Self { peer, session: created["sessionId"].take(), project: project.into() })
    }

    pub(crate) fn choose_model(&mut self, model: &str) -> Result<()> {
        let choice = json!({ "sessionId": self.session, "configId": "model", "value": model });
        self.peer.request("session/set_config_option", choice).map(drop)
    }

    pub(crate) fn prompt(
        &mut self,
        text: &str,
        buffer: &mut Buffer,
        screen: &mut Screen,
    ) -> Result<()> {
        screen.prompt(text)?;
        let prompt =
            json!({ "sessionId": self.session, "prompt": [{ "type": "text", "text": text }] });
        self.peer.converse("session/prompt", prompt, |method, params| {
            let path = Path::new(text_of(&params["path"]));
            match method {
                "session/update" => draw(&params["update"], screen).map(|()| Value::Null),
                "session/request_permission" => decide(&params["toolCall"], &self.project, screen),
                "fs/read_text_file" if path == buffer.path => Ok(json!({ "content": buffer.text })),
                "fs/read_text_file" => {
                    Ok(json!({ "content": fs::read_to_string(path).unwrap_or_default() }))
                }
                "fs/write_text_file" => {
                    let text = text_of(&params["content"]);
                    if path == buffer.path {
                        text.clone_into(&mut buffer.text);
                    }
                    fs::write(path, text)?;
                    Ok(json!({}))
                }
                _ => Ok(Value::Null),
            }
        })?;
        screen.end_line()
    }
}

impl Drop for Panel {
    /// With a real model the session is in the user's own history, where it doesn't belong.
    fn drop(&mut self) {
        let _ = self.peer.request("session/delete", json!({ "sessionId": self.session }));
    }
}

fn draw(update: &Value, screen: &mut Screen) -> Result<()> {
    match text_of(&update["sessionUpdate"]) {
        "agent_message_chunk" => screen.stream(text_of(&update["content"]["text"])),
        "agent_thought_chunk" => screen.think(text_of(&update["content"]["text"])),
        "tool_call" => screen.action(text_of(&update["title"])),
        "tool_call_update" if update["status"] == "failed" => screen.note("  That call failed."),
        _ => Ok(()),
    }
}

/// Nobody is asked, so only an edit of the sample may go ahead.
fn decide(call: &Value, project: &Path, screen: &mut Screen) -> Result<Value> {
    let content = call["content"].as_array().map_or(&[][..], Vec::as_slice);
    let edits_sample = |item: &Value| {
        item["type"] == "diff" && Path::new(text_of(&item["path"])).starts_with(project)
    };
    if content.is_empty() || !content.iter().all(edits_sample) {
        screen.note("  Rejected: the demo approves only edits of its sample.")?;
        return Ok(json!({
            "outcome": { "outcome": "selected", "optionId": "reject_once" },
            "_meta": { "cowrite": { "reason": "Only edit the project's files." } },
        }));
    }
    for diff in content {
        screen.diff(text_of(&diff["oldText"]), text_of(&diff["newText"]))?;
    }
    screen.note("  You approve the diff, which was made against the unsaved buffer.")?;
    Ok(json!({ "outcome": { "outcome": "selected", "optionId": "allow_once" } }))
}

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
