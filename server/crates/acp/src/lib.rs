//! The agent as an Agent Client Protocol (v1) server. The SDK's types stop here.

mod backlog;
mod clients;
mod diffs;
mod elicit;
mod files;
mod host;
mod mcp;
mod menu;
mod outside;
mod prompt;
mod server;
mod sign_in;
mod terminals;
mod transport;
mod updates;

use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use agent_client_protocol::v1::schema::CancelNotification;
use agent_client_protocol::{UntypedMessage, on_receive_notification, on_receive_request};
use cowrite_agent::Agent;

use crate::backlog::Backlog;
pub use crate::outside::dial;
use crate::server::Server;
pub use crate::sign_in::LOGIN_FLAG;

type Connection = agent_client_protocol::v1::ConnectionTo<agent_client_protocol::Client>;

/// Serves one client until it closes `input`. Nothing else may write to `output`.
pub async fn serve(
    agent: Arc<Agent>,
    link_folder: PathBuf,
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
) -> std::io::Result<()> {
    let backlog = Backlog::default();
    let server = Arc::new(Server::new(agent, link_folder, backlog.clone()));
    let (lines, drained) = transport::open(input, output, backlog)?;
    let (requests, cancels, closing) = (server.clone(), server.clone(), server.clone());
    let served = agent_client_protocol::Agent
        .v1()
        .name("cowrite")
        .on_receive_request(
            async move |request: UntypedMessage, responder, connection| {
                requests.handle(request, responder, connection);
                Ok(())
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async move |cancel: CancelNotification, _| {
                cancels.cancel(&cancel.session_id);
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_close(async move |_| {
            closing.shut_down().await;
            Ok(())
        })
        .connect_to(lines)
        .await;
    // A broken connection skips `on_close`.
    server.shut_down().await;
    drained.await;
    served.map_err(std::io::Error::other)
}
