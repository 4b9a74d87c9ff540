//! Cowrite as the client of another ACP (v1) agent. This only translates: the core decides.
//!
//! Frames are read as plain JSON, one at a time, rather than through the SDK: a field that an agent
//! gets wrong then costs only that field, and a request never overtakes the updates before it.

mod calls;
mod wire;

use async_trait::async_trait;
use cowrite_agent::{Heard, Part, Peer, PeerError, Ruling, Stop, Task};
use cowrite_workspace::Project;
use serde_json::{Value, json};
use tokio::process::{ChildStdin, ChildStdout};

use self::calls::Calls;
use self::wire::{Frame, Responder, Wire};

const VERSION: u64 = 1;
/// What Codex, Cowrite, and Claude and Gemini call the mode in which they ask about the most.
const ASKING_MODES: [&str; 3] = ["read-only", "ask", "default"];

const NO_SUCH_METHOD: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const FAILED: i32 = -32603;
const NOT_FOUND: i32 = -32002;

/// A [`Dial`](cowrite_agent::Dial) for agents that speak ACP.
pub fn dial(input: ChildStdin, output: ChildStdout) -> Box<dyn Peer> {
    let wire = Wire::new(input, output);
    Box::new(AcpPeer { wire, session: Value::Null, takes_images: false, calls: Calls::default() })
}

struct AcpPeer {
    wire: Wire,
    session: Value,
    takes_images: bool,
    calls: Calls,
}

#[async_trait]
impl Peer for AcpPeer {
    async fn open(&mut self, project: &Project) -> Result<(), PeerError> {
        let hello = json!({
            "protocolVersion": VERSION,
            "clientInfo": {"name": "cowrite", "version": env!("CARGO_PKG_VERSION")},
            "clientCapabilities": {"fs": {"readTextFile": true, "writeTextFile": true}},
        });
        let agent = self.call("initialize", hello).await?;
        let (version, can) = (&agent["protocolVersion"], &agent["agentCapabilities"]);
        if *version != VERSION {
            return Err(PeerError::Lost(format!("speaks ACP version {version}, not {VERSION}")));
        }
        self.takes_images = can["promptCapabilities"]["image"] == true;

        let mut folders = json!({"cwd": project.cwd().to_string_lossy(), "mcpServers": []});
        if can["sessionCapabilities"]["additionalDirectories"].is_object() {
            folders["additionalDirectories"] =
                project.extra_roots().map(|root| root.to_string_lossy()).collect();
        }
        let session = self.call("session/new", folders).await?;
        self.session = session["sessionId"].clone();

        let modes = &session["modes"];
        let is_offered = |id: &&str| items(&modes["availableModes"]).any(|mode| mode["id"] == *id);
        let asking = ASKING_MODES.into_iter().find(is_offered);
        if let Some(mode) = asking.filter(|mode| modes["currentModeId"] != *mode) {
            self.call("session/set_mode", json!({"sessionId": self.session, "modeId": mode}))
                .await?;
        }
        Ok(())
    }

    fn prompt(&mut self, parts: Vec<Part>) {
        let block = |part| match part {
            Part::Text { text } => json!({"type": "text", "text": text}),
            Part::Image { media_type, base64 } if self.takes_images => {
                json!({"type": "image", "mimeType": media_type, "data": base64})
            }
            Part::Image { .. } => {
                json!({"type": "text", "text": "(An image that you cannot see.)"})
            }
        };
        let prompt: Vec<_> = parts.into_iter().map(block).collect();
        self.calls = Calls::default();
        self.wire.request("session/prompt", json!({"sessionId": self.session, "prompt": prompt}));
    }

    fn cancel(&mut self) {
        self.wire.notify("session/cancel", json!({"sessionId": self.session}));
    }

    async fn hear(&mut self) -> Result<Heard, PeerError> {
        loop {
            let heard = match self.wire.next().await? {
                Frame::Response(response) => Some(Heard::End(stop(&response?["stopReason"]))),
                Frame::Request(method, params, to) => self.request(&method, params, to),
                Frame::Notification(method, params) if method == "session/update" => {
                    self.update(&params["update"])
                }
                Frame::Notification(..) => None,
            };
            if let Some(heard) = heard {
                return Ok(heard);
            }
        }
    }
}

impl AcpPeer {
    /// A request outside any turn, during which the agent is granted nothing.
    async fn call(&mut self, method: &str, params: Value) -> Result<Value, PeerError> {
        self.wire.request(method, params);
        loop {
            match self.wire.next().await? {
                Frame::Response(response) => return response,
                Frame::Request(_, _, to) => to.fail(FAILED, "No turn is running."),
                Frame::Notification(..) => {}
            }
        }
    }

    fn update(&mut self, update: &Value) -> Option<Heard> {
        let text = || update["content"]["text"].as_str().map(str::to_owned);
        match update["sessionUpdate"].as_str()? {
            "agent_message_chunk" => text().map(Heard::Text),
            "agent_thought_chunk" => text().map(Heard::Thought),
            "tool_call" | "tool_call_update" => Some(Heard::Call(self.calls.update(update))),
            "plan" => Some(Heard::Tasks(items(&update["entries"]).filter_map(task).collect())),
            "usage_update" if update["cost"]["currency"] == "USD" => {
                update["cost"]["amount"].as_f64().map(Heard::Cost)
            }
            _ => None,
        }
    }

    fn request(&mut self, method: &str, params: Value, to: Responder) -> Option<Heard> {
        let text = |key: &str| params[key].as_str().map(str::to_owned);
        match (method, text("path"), text("content")) {
            ("session/request_permission", ..) => {
                let call = self.calls.update(&params["toolCall"]);
                let respond =
                    move |ruling| to.succeed(json!({"outcome": outcome(ruling, &params)}));
                return Some(Heard::Permission(call, Box::new(respond)));
            }
            ("fs/read_text_file", Some(path), _) => {
                let respond = move |read: Result<Option<String>, String>| match read {
                    Ok(Some(text)) => to.succeed(json!({"content": excerpt(&text, &params)})),
                    Ok(None) => to.fail(NOT_FOUND, "Resource not found"),
                    Err(message) => to.fail(FAILED, &message),
                };
                return Some(Heard::Read(path, Box::new(respond)));
            }
            ("fs/write_text_file", Some(path), Some(text)) => {
                let respond = move |written: Result<(), String>| match written {
                    Ok(()) => to.succeed(json!({})),
                    Err(message) => to.fail(FAILED, &message),
                };
                return Some(Heard::Write { path, text, respond: Box::new(respond) });
            }
            ("fs/read_text_file" | "fs/write_text_file", ..) => {
                to.fail(INVALID_PARAMS, "Give a `path`, and to write, its `content`.");
            }
            _ => to.fail(NO_SUCH_METHOD, "Method not found"),
        }
        None
    }
}

/// Never an "always" option, or the next such call would not come to our gate.
fn outcome(ruling: Ruling, request: &Value) -> Value {
    let option = |kind: &str| items(&request["options"]).find(|option| option["kind"] == kind);
    let chosen = match ruling {
        Ruling::Allowed => option("allow_once"),
        Ruling::Refused => option("reject_once"),
        Ruling::Cancelled => None,
    };
    match chosen {
        Some(option) => json!({"outcome": "selected", "optionId": option["optionId"]}),
        None => json!({"outcome": "cancelled"}),
    }
}

fn task(entry: &Value) -> Option<Task> {
    let status = serde_json::from_value(entry["status"].clone()).unwrap_or_default();
    Some(Task { content: entry["content"].as_str()?.into(), status })
}

fn excerpt(text: &str, request: &Value) -> String {
    let number = |key: &str| request[key].as_u64().and_then(|number| usize::try_from(number).ok());
    let lines = text.split_inclusive('\n').skip(number("line").unwrap_or(1).saturating_sub(1));
    lines.take(number("limit").unwrap_or(usize::MAX)).collect()
}

fn stop(reason: &Value) -> Stop {
    match reason.as_str() {
        Some("cancelled") => Stop::Cancelled,
        Some("max_tokens") => Stop::OutputLimit,
        Some("max_turn_requests") => Stop::StepLimit,
        Some("refusal") => Stop::Refusal,
        _ => Stop::Done,
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
