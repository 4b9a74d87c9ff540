//! An ACP agent with one session, driven by a client that only notes when replies arrive.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Instant;

use cowrite_tests::acp::Profile;
use serde_json::{Value, json};

use crate::PATIENCE;
use crate::model::WORD;

pub(crate) struct Agent {
    process: Child,
    stdin: ChildStdin,
    replies: Receiver<Reply>,
    requests: u64,
    session: Value,
}

pub(crate) struct Reply {
    pub(crate) arrived: Instant,
    pub(crate) result: Value,
    /// How many of the model's words were relayed since the last reply.
    pub(crate) words: usize,
}

impl Agent {
    /// Also gives the milliseconds from the spawn to the `session/new` reply.
    pub(crate) fn start(mut command: Command, project: &Path) -> io::Result<(Self, f64)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let spawned = Instant::now();
        let mut process = command.spawn()?;
        let (stdin, stdout) = process.stdin.take().zip(process.stdout.take()).expect("two pipes");
        let (sender, replies) = mpsc::channel();
        thread::spawn(move || {
            let mut words = 0;
            for line in BufReader::new(stdout).lines().map_while(Result::ok) {
                if line.contains(r#""method":"#) {
                    words += line.matches(WORD).count();
                    continue;
                }
                let arrived = Instant::now();
                let mut reply: Value = serde_json::from_str(&line).expect("JSON-RPC");
                assert!(reply["result"].is_object(), "a request failed: {reply}");
                let (result, words) = (reply["result"].take(), std::mem::take(&mut words));
                _ = sender.send(Reply { arrived, result, words });
            }
        });
        let mut agent = Self { process, stdin, replies, requests: 0, session: Value::Null };
        agent.request("initialize", Profile::Plain.initialize_params())?;
        agent.reply()?;
        agent.request("session/new", json!({"cwd": project, "mcpServers": []}))?;
        let mut reply = agent.reply()?;
        agent.session = reply.result["sessionId"].take();
        Ok((agent, between(spawned, reply.arrived)))
    }

    pub(crate) fn prompt(&mut self) -> io::Result<Instant> {
        let prompt = json!([{"type": "text", "text": "What does this project do?"}]);
        self.request("session/prompt", json!({"sessionId": self.session, "prompt": prompt}))
    }

    pub(crate) fn cancel(&mut self) -> io::Result<Instant> {
        let params = json!({"sessionId": self.session});
        self.send(json!({"jsonrpc": "2.0", "method": "session/cancel", "params": params}))
    }

    pub(crate) fn reply(&self) -> io::Result<Reply> {
        self.replies.recv_timeout(PATIENCE).map_err(io::Error::other)
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.id()
    }

    fn request(&mut self, method: &str, params: Value) -> io::Result<Instant> {
        self.requests += 1;
        self.send(
            json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}),
        )
    }

    fn send(&mut self, message: Value) -> io::Result<Instant> {
        let (line, sent) = (format!("{message}\n"), Instant::now());
        self.stdin.write_all(line.as_bytes()).map(|()| sent)
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// In milliseconds.
pub(crate) fn between(start: Instant, end: Instant) -> f64 {
    (end - start).as_secs_f64() * 1000.0
}
