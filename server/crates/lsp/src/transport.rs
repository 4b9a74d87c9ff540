//! Drives tower-lsp's service over a pair of streams.
//!
//! This replaces `tower_lsp::Server`, which stops reading at the first bad frame, outlives `exit`,
//! and runs handlers in no promised order. Here each handler runs up to its first `await` before
//! the next message is read, which is what keeps the main loop's queue in message order.

use std::io;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures::{FutureExt, SinkExt, StreamExt, future, stream};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;
use tower_lsp::jsonrpc::{Error, Id, Request, Response};
use tower_lsp::{ClientSocket, LspService};
use tower_service::Service;

use crate::Ending;
use crate::adapter::{Adapter, CODE_LENS, internal_error};
use crate::capabilities::promote_experimental;
use crate::framing::{self, Frame};

/// How long requests that are still running get to answer once the conversation is over.
const PARTING_GRACE: Duration = Duration::from_secs(1);

enum Incoming {
    /// A request or a notification.
    Call(Request),
    Response(Response),
    /// Holds the reply that it earns.
    Invalid(Response),
}

pub(crate) async fn run(
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Unpin + Send + 'static,
    mut service: LspService<Adapter>,
    socket: ClientSocket,
) -> io::Result<Ending> {
    let (calls_to_editor, mut answers_from_editor) = socket.split();
    let (replies, outbox) = mpsc::unbounded_channel();
    let writer = AbortOnDropHandle::new(tokio::spawn(write_all(output, outbox, calls_to_editor)));
    let mut input = BufReader::new(input);
    let mut shut_down = false;

    let ending = loop {
        let Some(frame) = framing::read(&mut input).await? else { break Ending::Orderly };
        match classify(frame) {
            Incoming::Call(call) if call.method() == "exit" => {
                dispatch(&mut service, call, &replies).await;
                break if shut_down { Ending::Orderly } else { Ending::ExitWithoutShutdown };
            }
            Incoming::Call(call) => {
                shut_down |= call.method() == "shutdown";
                dispatch(&mut service, call, &replies).await;
            }
            // Fails only after `exit`.
            Incoming::Response(response) => _ = answers_from_editor.send(response).await,
            Incoming::Invalid(reply) => _ = replies.send(json!(reply).to_string()),
        }
    };

    drop(replies);
    if let Ok(Ok(Err(error))) = tokio::time::timeout(PARTING_GRACE, writer).await {
        tracing::debug!("the editor stopped reading: {error}");
    }
    Ok(ending)
}

/// Starts the handler for `call`, and leaves it to a task if it has to wait.
async fn dispatch(
    service: &mut LspService<Adapter>,
    call: Request,
    replies: &mpsc::UnboundedSender<String>,
) {
    let (id, method) = (call.id().cloned(), call.method().to_owned());
    if future::poll_fn(|context| service.poll_ready(context)).await.is_err() {
        return;
    }
    let handler = AssertUnwindSafe(service.call(call)).catch_unwind();
    let replies = replies.clone();
    let mut answer = Box::pin(async move {
        let response = match (handler.await, id) {
            (Ok(Ok(Some(response))), _) if method == "initialize" => {
                let (id, result) = response.into_parts();
                Response::from_parts(id, result.map(promote_experimental))
            }
            (Ok(Ok(Some(response))), _) => response,
            (_, None) => return,
            // tower-lsp leaves unknown `$/` requests, and notifications with an id, unanswered.
            (Ok(_), Some(id)) => Response::from_error(id, Error::method_not_found()),
            (Err(_), Some(id)) => Response::from_error(id, internal_error(&method)),
        };
        _ = replies.send(body(&response, &method));
    });
    if futures::poll!(&mut answer).is_pending() {
        tokio::spawn(answer);
    }
}

fn body(response: &Response, method: &str) -> String {
    match response.result() {
        Some(Value::String(text)) if method == CODE_LENS => {
            format!(r#"{{"jsonrpc":"2.0","result":{text},"id":{}}}"#, json!(response.id()))
        }
        _ => serde_json::to_string(response).unwrap_or_default(),
    }
}

fn classify(frame: Frame) -> Incoming {
    let mut message = match frame {
        Frame::Json(message) => message,
        Frame::Unreadable(problem) => {
            tracing::warn!("skipped a frame: {problem}");
            let error = Error { message: problem.into(), ..Error::parse_error() };
            return Incoming::Invalid(Response::from_error(Id::Null, error));
        }
    };
    let id = serde_json::from_value(message["id"].clone()).unwrap_or(Id::Null);
    let parsed = if message.get("method").is_some() {
        normalize_empty_params(&mut message);
        if message["method"] == "textDocument/codeLens" {
            message["method"] = CODE_LENS.into();
        }
        serde_json::from_value(message).map(Incoming::Call)
    } else {
        serde_json::from_value(message).map(Incoming::Response)
    };
    parsed.unwrap_or_else(|error| {
        let message = format!("not a JSON-RPC 2.0 message: {error}").into();
        Incoming::Invalid(Response::from_error(id, Error { message, ..Error::invalid_request() }))
    })
}

/// Clients spell "no parameters" as nothing, `null` or `{}`. tower-lsp takes one per method.
fn normalize_empty_params(call: &mut Value) {
    let Some(call) = call.as_object_mut() else { return };
    match call["method"].as_str() {
        Some("shutdown") => call.remove("params"),
        Some("initialized") => call.insert("params".into(), json!({})),
        _ => None,
    };
}

/// Writes replies and the server's own calls, until no more replies can come.
async fn write_all(
    mut output: impl AsyncWrite + Unpin,
    mut replies: mpsc::UnboundedReceiver<String>,
    calls: impl stream::Stream<Item = Request> + Unpin,
) -> io::Result<()> {
    let mut calls = calls.fuse();
    loop {
        let body = tokio::select! {
            // Replies first: nothing may precede the answer to `initialize`.
            biased;
            reply = replies.recv() => match reply {
                Some(reply) => reply,
                None => return Ok(()),
            },
            Some(call) = calls.next() => serde_json::to_string(&without_null_params(call))?,
        };
        framing::write(&mut output, &body).await?;
    }
}

/// tower-lsp writes `"params": null` for a call that has none, which JSON-RPC forbids.
fn without_null_params(call: Request) -> Request {
    match (call.params(), call.id()) {
        (Some(Value::Null), Some(id)) => {
            Request::build(call.method().to_owned()).id(id.clone()).finish()
        }
        _ => call,
    }
}
