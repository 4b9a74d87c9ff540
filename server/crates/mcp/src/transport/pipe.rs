//! Messages over two channels of text, for the transports that Cowrite frames itself.

use std::future::ready;
use std::io;
use std::sync::Arc;

use cowrite_protocol::surrogates::replace_lone_surrogates;
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::Value;
use tokio::sync::{Mutex, mpsc};

use super::{Link, NOT_JSON};

/// A clone continues the same streams, for a second handshake.
#[derive(Clone)]
pub(crate) struct Pipe {
    outgoing: mpsc::UnboundedSender<String>,
    incoming: Arc<Mutex<mpsc::Receiver<ServerJsonRpcMessage>>>,
}

/// Takes what the server writes.
pub(super) struct Inlet(mpsc::Sender<ServerJsonRpcMessage>);

pub(super) fn pipe() -> (Pipe, Inlet, mpsc::UnboundedReceiver<String>) {
    let (outgoing, outlet) = mpsc::unbounded_channel();
    let (inlet, incoming) = mpsc::channel(4);
    (Pipe { outgoing, incoming: Arc::new(Mutex::new(incoming)) }, Inlet(inlet), outlet)
}

impl Inlet {
    /// Servers log to stdout by mistake, so only what was meant as a message counts as a fault.
    pub(super) async fn take(&self, text: &[u8], link: &Link) {
        let text = String::from_utf8_lossy(text);
        let text = text.trim_start_matches('\u{feff}').trim();
        let messages = match serde_json::from_str(&replace_lone_surrogates(text)) {
            Ok(Value::Array(batch)) if batch.first().is_some_and(is_message) => batch,
            Ok(message) if is_message(&message) => vec![message],
            Err(_) if opens_as_json(text) => return link.report_unreadable(NOT_JSON),
            _ => return link.keep_printed(text.as_bytes()),
        };
        for message in messages {
            match serde_json::from_value(message) {
                Ok(message) => drop(self.0.send(message).await),
                Err(_) => link.report_unreadable("it sent a message that is not valid MCP"),
            }
        }
    }
}

/// An object that Node or Python has printed has no double quote there, or goes on in the next line.
fn opens_as_json(text: &str) -> bool {
    text.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'))
}

fn is_message(value: &Value) -> bool {
    value.get("jsonrpc").is_some()
}

impl Transport<RoleClient> for Pipe {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let text = serde_json::to_string(&message).map_err(io::Error::from);
        ready(text.and_then(|text| self.outgoing.send(text).map_err(io::Error::other)))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.incoming.lock().await.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
