//! A blocking JSON-RPC client for a child process.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub(crate) enum Framing {
    Lines,
    ContentLength,
}

/// A server answered a request with an error.
#[derive(Debug)]
pub struct Refusal {
    pub method: String,
    pub message: String,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

pub(crate) struct Peer {
    child: Child,
    output: BufReader<ChildStdout>,
    framing: Framing,
    last_id: u64,
}

impl Peer {
    pub(crate) fn spawn(mut command: Command, framing: Framing) -> Result<Self> {
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = spawned.context("cannot start a server")?;
        let output = BufReader::new(child.stdout.take().context("the server has no output")?);
        Ok(Self { child, output, framing, last_id: 0 })
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(json!({ "method": method, "params": params }))
    }

    /// A request during which the server's own messages are of no interest.
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.converse(method, params, |_, _| Ok(Value::Null))
    }

    /// A request during which `serve` gets the server's messages, and answers its requests.
    pub(crate) fn converse(
        &mut self,
        method: &str,
        params: Value,
        mut serve: impl FnMut(&str, &Value) -> Result<Value>,
    ) -> Result<Value> {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }))?;
        loop {
            let mut message = self.receive()?;
            if let Some(called) = message["method"].as_str() {
                let result = serve(called, &message["params"])?;
                if let Some(id) = message.get("id") {
                    self.send(json!({ "id": id, "result": result }))?;
                }
            } else if let Some(text) = message["error"]["message"].as_str() {
                bail!(Refusal { method: method.into(), message: text.into() });
            } else if message["id"] == self.last_id {
                return Ok(message["result"].take());
            }
        }
    }

    fn send(&mut self, mut message: Value) -> Result<()> {
        message["jsonrpc"] = json!("2.0");
        let body = message.to_string();
        let frame = match self.framing {
            Framing::Lines => format!("{body}\n"),
            Framing::ContentLength => format!("Content-Length: {}\r\n\r\n{body}", body.len()),
        };
        let input = self.child.stdin.as_mut().context("the server has no input")?;
        input.write_all(frame.as_bytes()).context("a server ended early")
    }

    fn receive(&mut self) -> Result<Value> {
        let Framing::ContentLength = self.framing else {
            return Ok(serde_json::from_str(&self.line()?)?);
        };
        let mut body = Vec::new();
        loop {
            match self.line()?.trim().split_once(": ") {
                Some(("Content-Length", length)) => body.resize(length.parse()?, 0),
                Some(_) => {}
                None => break,
            }
        }
        self.output.read_exact(&mut body)?;
        Ok(serde_json::from_slice(&body)?)
    }

    fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        if self.output.read_line(&mut line)? == 0 {
            bail!("a server ended early");
        }
        Ok(line)
    }
}

impl Drop for Peer {
    /// Waiting closes the server's input, which is its signal to end.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
