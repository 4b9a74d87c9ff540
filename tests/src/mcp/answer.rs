//! What the scripted MCP server says, whatever the transport.

use std::sync::{Condvar, Mutex};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use super::Script;

const TOOLS: &str = "echo env count fail refuse image structured progress slow hang cancelled long \
    huge invalid die grow roots ask";
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

pub(super) enum Out {
    Message(String),
    Death,
}

pub(super) struct Kit {
    pub(super) script: Script,
    received: Mutex<Vec<Value>>,
    changed: Condvar,
}

impl Kit {
    pub(super) fn new(script: Script) -> Self {
        Self { script, received: Mutex::default(), changed: Condvar::new() }
    }

    /// Blocks until the message has been answered, if it is to be.
    pub(super) fn receive(&self, message: &[u8], send: &dyn Fn(Out)) {
        let message: Value = serde_json::from_slice(message).expect("the client sends JSON");
        self.received.lock().expect("no panic").push(message.clone());
        self.changed.notify_all();
        let (Some(id), Some(method), false) =
            (message.get("id"), message["method"].as_str(), self.script.silent)
        else {
            return;
        };
        let params = &message["params"];
        let result = match method {
            "initialize" => {
                sleep(Duration::from_millis(self.script.slow_ms));
                json!({
                    "protocolVersion": "2025-11-25",
                    "serverInfo": {"name": "kit", "version": "1"},
                    "capabilities": {"tools": {"listChanged": true}, "prompts": {}, "resources": {}},
                    "instructions": self.script.instructions,
                })
            }
            "tools/list" => self.page(params["cursor"].as_str()),
            "tools/call" => return self.call(id, params, send),
            "resources/list" => json!({"resources": [{"uri": "kit://note", "name": "note"}]}),
            "resources/read" if params["uri"] == "kit://note" => {
                json!({"contents": [{"uri": "kit://note", "text": "A note."}]})
            }
            "prompts/list" => json!({"prompts": [{
                "name": "greet",
                "description": "Greets someone",
                "arguments": [{"name": "name", "required": true}],
            }]}),
            "prompts/get" => {
                let text = format!("Greet {}.", params["arguments"]["name"].as_str().unwrap_or(""));
                json!({"messages": [{"role": "user", "content": {"type": "text", "text": text}}]})
            }
            _ => {
                return send(rpc(
                    json!({"id": id, "error": {"code": -32601, "message": "unknown"}}),
                ));
            }
        };
        send(rpc(json!({"id": id, "result": result})));
    }

    fn page(&self, cursor: Option<&str>) -> Value {
        let tool = |name: &str| {
            json!({
                "name": name,
                "description": format!("Does {name}"),
                "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}},
                "annotations": {"readOnlyHint": name == "echo"},
            })
        };
        let mut tools = self.script.tools.clone();
        if tools.is_empty() {
            tools.extend(TOOLS.split(' ').map(tool));
        }
        tools.extend((0..self.script.numbered).map(|number| tool(&format!("tool_{number}"))));
        if self.calls_of("grow") > 0 {
            tools.push(tool("grown"));
        }
        let start = cursor.map_or(0, |cursor| cursor.parse().expect("the cursor is ours"));
        match self.script.page {
            size if size > 0 && start + size < tools.len() => {
                json!({"tools": tools[start..start + size], "nextCursor": (start + size).to_string()})
            }
            _ => json!({"tools": tools[start..]}),
        }
    }

    fn call(&self, id: &Value, params: &Value, send: &dyn Fn(Out)) {
        let name = params["name"].as_str().unwrap_or_default();
        let argument = params["arguments"]["text"].as_str().unwrap_or_default();
        let text = |text: &str| json!({"content": [{"type": "text", "text": text}]});
        let report = |step: u32, message: &str| {
            let token = &params["_meta"]["progressToken"];
            let params = json!({"progressToken": token, "progress": step, "message": message});
            send(rpc(json!({"method": "notifications/progress", "params": params})));
        };
        let ask = |method: &str, params: Value| {
            let id = format!("for-{id}");
            send(rpc(json!({"id": id, "method": method, "params": params})));
            text(&self.wait_for(|message| message["id"] == id)[0].to_string())
        };
        let result = match name {
            "env" => text(&std::env::var(argument).unwrap_or_else(|_| "unset".into())),
            "count" => text(&format!("call {}", self.calls_of(name))),
            "fail" => json!({"isError": true, "content": text("no such order")["content"]}),
            "refuse" => {
                return send(rpc(
                    json!({"id": id, "error": {"code": -32602, "message": "no way"}}),
                ));
            }
            "image" => {
                json!({"content": [{"type": "image", "mimeType": "image/png", "data": PNG}]})
            }
            "structured" => json!({"content": [], "structuredContent": {"degrees": 21}}),
            "progress" | "hang" => {
                if name == "progress" {
                    report(1, "halfway");
                }
                self.wait_for(|message| message["params"]["requestId"] == *id);
                return;
            }
            "slow" => {
                for step in 1..=30 {
                    report(step, "working");
                    sleep(Duration::from_millis(50));
                }
                text("done at last")
            }
            "cancelled" => {
                let seen = self.wait_for(|message| message["method"] == "notifications/cancelled");
                text(&format!("{} cancelled", seen.len()))
            }
            "long" => text(&"a line of text.\n".repeat(1 << 16)),
            "huge" => text(&"x".repeat(17 << 20)),
            "invalid" => {
                return send(Out::Message(format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{]"#)));
            }
            "echo" if argument == "half" => {
                let answer = json!({"jsonrpc": "2.0", "id": id, "result": text("cut at HALF")});
                return send(Out::Message(answer.to_string().replace("HALF", r"\ud83d")));
            }
            "echo" if argument == "fields" => {
                let answer = json!({"jsonrpc": "2.0", "id": id, "result": text("all read")});
                let fields = "x-trace: 1\r\nbare\rretry: soon\ndata: ";
                return send(Out::Message(answer.to_string().replacen(
                    ',',
                    &format!(",\r\n{fields}"),
                    1,
                )));
            }
            "die" => return send(Out::Death),
            "grow" => {
                send(rpc(json!({"method": "notifications/tools/list_changed"})));
                text("grew")
            }
            "roots" => ask("roots/list", json!({})),
            "ask" => {
                let schema = json!({"type": "object", "properties": {"name": {"type": "string"}}});
                ask(
                    "elicitation/create",
                    json!({"message": "Who is it?", "requestedSchema": schema}),
                )
            }
            _ => text(&format!("{name}: {argument}")),
        };
        send(rpc(json!({"id": id, "result": result})));
    }

    fn calls_of(&self, tool: &str) -> usize {
        let received = self.received.lock().expect("no panic");
        received.iter().filter(|message| message["params"]["name"] == tool).count()
    }

    /// The client's messages of some kind, once there is one.
    fn wait_for(&self, is_wanted: impl Fn(&Value) -> bool) -> Vec<Value> {
        let received = self.received.lock().expect("no panic");
        let received = self.changed.wait_while(received, |all| !all.iter().any(&is_wanted));
        received.expect("no panic").iter().filter(|message| is_wanted(message)).cloned().collect()
    }
}

fn rpc(mut message: Value) -> Out {
    message["jsonrpc"] = "2.0".into();
    Out::Message(message.to_string())
}
