//! What the command line needs of a server outside any session.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use cowrite_config::ServerSettings;
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use url::Url;

use crate::{Launch, Peer, Server, State, expand, transport};

/// What one connection found.
pub struct Probe {
    pub state: State,
    /// Names, each with its description.
    pub tools: Vec<(String, String)>,
    pub prompts: Vec<String>,
    pub has_resources: bool,
}

/// Where it is reached, with its variables filled in. The error is a clause.
pub fn address(server: &ServerSettings) -> Result<Url, String> {
    let only_url = ServerSettings { url: server.url.clone(), ..ServerSettings::default() };
    let url = expand::settings(&only_url, None)?.url;
    let url = url.ok_or("it has no `url`. A command takes its keys from its `env`")?;
    transport::address(&url).map_err(String::from)
}

/// Connects once, as a session would, and calls nothing.
pub async fn probe(name: &str, settings: ServerSettings, launch: Launch) -> Probe {
    let server = Server::start(name, settings, Arc::new(Unattended(launch.cwd.clone())), launch);
    server.settled().await;
    let offer = server.offer();
    let tools = offer.tools.iter().map(|tool| {
        (tool.name.to_string(), tool.description.as_deref().unwrap_or_default().to_owned())
    });
    Probe {
        state: server.state(),
        tools: tools.collect(),
        prompts: offer.prompts.iter().map(|prompt| prompt.name.clone()).collect(),
        has_resources: offer.has_resources,
    }
}

struct Unattended(PathBuf);

#[async_trait]
impl Peer for Unattended {
    fn roots(&self) -> Vec<PathBuf> {
        vec![self.0.clone()]
    }

    async fn elicit(&self, _: &str, _: ElicitRequestParams) -> ElicitResult {
        ElicitResult::new(ElicitationAction::Cancel)
    }

    fn changed(&self, _: &str) {}
}
