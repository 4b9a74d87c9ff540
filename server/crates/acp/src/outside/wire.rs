//! JSON-RPC lines to and from another agent, in the order in which it sent them.

use std::io;

use cowrite_agent::PeerError;
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};

const MAX_LINE_BYTES: usize = 64 << 20;
const AUTH_REQUIRED: i64 = -32000;

pub(super) struct Wire {
    lines: FramedRead<ChildStdout, AnyDelimiterCodec>,
    outgoing: mpsc::UnboundedSender<Value>,
    last_id: u64,
}

pub(super) enum Frame {
    /// The answer to our latest request.
    Response(Result<Value, PeerError>),
    Request(String, Value, Responder),
    Notification(String, Value),
}

pub(super) struct Responder {
    id: Value,
    outgoing: mpsc::UnboundedSender<Value>,
}

impl Wire {
    pub(super) fn new(input: ChildStdin, output: ChildStdout) -> Self {
        let (outgoing, queue) = mpsc::unbounded_channel();
        tokio::spawn(write_all(input, queue));
        let codec =
            AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), MAX_LINE_BYTES);
        Self { lines: FramedRead::new(output, codec), outgoing, last_id: 0 }
    }

    /// Sending cannot fail: an agent that has gone is noticed by the next read.
    pub(super) fn request(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        let id = self.last_id;
        _ = self
            .outgoing
            .send(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
    }

    pub(super) fn notify(&self, method: &str, params: Value) {
        _ = self.outgoing.send(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    pub(super) async fn next(&mut self) -> Result<Frame, PeerError> {
        loop {
            let line = match self.lines.next().await {
                Some(Ok(line)) => line,
                Some(Err(error)) => {
                    return Err(PeerError::Lost(format!("cannot be read ({error})")));
                }
                None => return Err(PeerError::Lost("has ended".into())),
            };
            // Some agents print banners and logs among their frames.
            let Ok(mut frame @ Value::Object(_)) = serde_json::from_slice(&line) else { continue };
            let (id, params) = (frame["id"].take(), frame["params"].take());
            return Ok(match frame["method"].take() {
                Value::String(method) if id.is_null() => Frame::Notification(method, params),
                Value::String(method) => Frame::Request(
                    method,
                    params,
                    Responder { id, outgoing: self.outgoing.clone() },
                ),
                _ if id != self.last_id => continue,
                _ if frame["error"].is_null() => Frame::Response(Ok(frame["result"].take())),
                _ => Frame::Response(Err(failure(&frame["error"]))),
            });
        }
    }
}

impl Responder {
    pub(super) fn succeed(self, result: Value) {
        _ = self.outgoing.send(json!({"jsonrpc": "2.0", "id": self.id, "result": result}));
    }

    pub(super) fn fail(self, code: i32, message: &str) {
        let error = json!({"code": code, "message": message});
        _ = self.outgoing.send(json!({"jsonrpc": "2.0", "id": self.id, "error": error}));
    }
}

fn failure(error: &Value) -> PeerError {
    if error["code"] == AUTH_REQUIRED {
        return PeerError::SignedOut;
    }
    let (message, data) = (error["message"].as_str().unwrap_or("an error"), &error["data"]);
    // The message is often just "Internal error".
    let detail = [data, &data["message"], &data["details"]].into_iter().find_map(Value::as_str);
    PeerError::Failed(detail.map_or(message.into(), |detail| format!("{message}: {detail}")))
}

async fn write_all(
    mut input: ChildStdin,
    mut queue: mpsc::UnboundedReceiver<Value>,
) -> io::Result<()> {
    while let Some(frame) = queue.recv().await {
        input.write_all(format!("{frame}\n").as_bytes()).await?;
    }
    Ok(())
}
