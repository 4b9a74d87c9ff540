//! The strict model server as a process, for real editors and benchmarks.
//!
//! `model-server SCRIPT.json [CONFIG.toml]` writes settings that use it to `CONFIG.toml`, prints
//! its port, and serves until its stdin closes. It fails if it refused a request or has replies
//! left. The script is a list of replies, each with any of these fields:
//!
//! ```json
//! [{"thinking": "…", "text": "…", "pause_ms": 500, "calls": [{"name": "glob", "arguments": {}}]},
//!  {"status": 429, "text": "…"},
//!  {"text": "…", "repeat": true}]
//! ```
//!
//! The pause follows the text. A reply with `repeat` answers every request after the others.

use std::error::Error;
use std::io::Write;
use std::time::Duration;

use cowrite_tests::model::{ModelServer, Reply};
use serde::Deserialize;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    thinking: Option<String>,
    text: Option<String>,
    pause_ms: u64,
    calls: Vec<Call>,
    status: Option<u16>,
    repeat: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    name: String,
    arguments: Value,
}

impl Entry {
    fn into_reply(self) -> Reply {
        if let Some(status) = self.status {
            return Reply::status(status, &self.text.unwrap_or_default());
        }
        let reply = self.text.map_or_else(Reply::empty, Reply::text);
        let reply = self.thinking.into_iter().fold(reply, Reply::thinking);
        let reply = reply.pause(Duration::from_millis(self.pause_ms));
        self.calls.into_iter().fold(reply, |reply, call| reply.and_call(&call.name, call.arguments))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let script = arguments.next().ok_or("usage: model-server SCRIPT.json [CONFIG.toml]")?;
    let entries: Vec<Entry> = serde_json::from_slice(&std::fs::read(script)?)?;

    let server = ModelServer::start();
    if let Some(config) = arguments.next() {
        std::fs::write(config, server.config_toml())?;
    }
    for entry in entries {
        if entry.repeat {
            let reply = entry.into_reply();
            server.respond_with(move |_| reply.clone());
        } else {
            server.script([entry.into_reply()]);
        }
    }
    writeln!(std::io::stdout(), "{}", server.port())?;
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink())?;
    Ok(())
}
