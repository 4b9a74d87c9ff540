//! The MCP servers that a client names when it opens a session.

use agent_client_protocol::v1::schema::{HttpHeader, McpServer};
use cowrite_config::{ServerSettings, ServerSource, Transport};

/// `None` for a transport that `initialize` did not offer.
pub(crate) fn server(server: McpServer) -> Option<(String, ServerSettings)> {
    let base = || ServerSettings { source: ServerSource::Editor, ..ServerSettings::default() };
    let remote = |transport, url, headers: Vec<HttpHeader>| ServerSettings {
        transport: Some(transport),
        url: Some(url),
        headers: headers.into_iter().map(|header| (header.name, header.value)).collect(),
        ..base()
    };
    match server {
        McpServer::Http(it) => Some((it.name, remote(Transport::Http, it.url, it.headers))),
        McpServer::Sse(it) => Some((it.name, remote(Transport::Sse, it.url, it.headers))),
        McpServer::Stdio(it) => {
            let command = Some(it.command.to_string_lossy().into_owned());
            let env = it.env.into_iter().map(|variable| (variable.name, variable.value)).collect();
            Some((it.name, ServerSettings { command, args: it.args, env, ..base() }))
        }
        _ => None,
    }
}
