//! One MCP server, kept alive in the background.
//!
//! Only a request ever waits for the server. A request that may have reached it is never repeated.

mod client;
mod connection;
mod life;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use cowrite_config::{ServerSettings, Settings};
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ElicitRequestParams, ElicitResult,
    GetPromptRequestParams, GetPromptResult, JsonObject, Prompt, ReadResourceRequestParams,
    ReadResourceResult, RequestMetaObject, Resource, Tool,
};
use tokio_util::task::AbortOnDropHandle;

use self::connection::{Connection, MOST_PAGES};
use self::life::Life;
use crate::transport::Trouble;

/// The side of Cowrite that a server can reach.
#[async_trait]
pub trait Peer: Send + Sync {
    fn roots(&self) -> Vec<PathBuf>;
    /// The server's calls do not time out while this is open.
    async fn elicit(&self, server: &str, request: ElicitRequestParams) -> ElicitResult;
    /// Its state or its offer is new.
    fn changed(&self, server: &str);
}

#[derive(Clone)]
pub struct Launch {
    pub cwd: PathBuf,
    /// The project's.
    pub root: PathBuf,
    pub settings: Arc<Settings>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Connecting,
    Ready,
    NeedsLogin,
    /// It stays so through the retries in the background, until one succeeds.
    Failed {
        /// A clause with its full stop, such as "it exited with code 1.", then its last output.
        why: String,
    },
}

#[derive(Debug, Default)]
pub struct Offer {
    pub tools: Vec<Tool>,
    pub prompts: Vec<Prompt>,
    pub has_resources: bool,
    pub instructions: Option<String>,
}

/// Whole sentences that name the server, for the model or the user.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct McpError(String);

/// Dropping it ends the connection and the server's processes.
pub struct Server {
    life: Arc<Life>,
    _task: AbortOnDropHandle<()>,
}

impl Server {
    /// Returns at once, and connects in the background.
    pub fn start(
        name: impl Into<String>,
        settings: ServerSettings,
        peer: Arc<dyn Peer>,
        launch: Launch,
    ) -> Arc<Self> {
        let life = Arc::new(Life::new(name.into(), settings, peer, launch));
        let task = AbortOnDropHandle::new(tokio::spawn(Arc::clone(&life).run()));
        Arc::new(Self { life, _task: task })
    }

    pub fn name(&self) -> &str {
        &self.life.name
    }

    pub fn state(&self) -> State {
        self.life.status.borrow().state.clone()
    }

    /// Waits until it is no longer [`State::Connecting`].
    pub async fn settled(&self) {
        let mut status = self.life.status.subscribe();
        let _ = status.wait_for(|status| status.state != State::Connecting).await;
    }

    /// Starts afresh, whatever its state.
    pub fn reconnect(&self) {
        self.life.restart();
    }

    /// The last known, which outlives a lost connection.
    pub fn offer(&self) -> Arc<Offer> {
        Arc::clone(&self.life.status.borrow().offer)
    }

    /// Dropping the future cancels the call at the server.
    pub async fn call(
        &self,
        tool: &str,
        arguments: JsonObject,
        on_progress: &(dyn Fn(&str) + Sync),
    ) -> Result<CallToolResult, McpError> {
        let params = &CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        self.request(|connection| async move {
            let (mut params, token) = (params.clone(), connection.new_token());
            params.meta = Some(RequestMetaObject::with_progress_token(token.clone()));
            let call = connection.service.call_tool(params);
            connection.await_with_progress(call, Some(token), on_progress).await
        })
        .await
    }

    pub async fn resources(&self) -> Result<Vec<Resource>, McpError> {
        self.request(|connection| async move {
            let list = connection.service.list_all_resources_with_max_pages(MOST_PAGES);
            Ok(connection.answer(list).await?.items)
        })
        .await
    }

    pub async fn read(&self, uri: &str) -> Result<ReadResourceResult, McpError> {
        self.request(|connection| async move {
            let params = ReadResourceRequestParams::new(uri);
            connection.answer(connection.service.read_resource(params)).await
        })
        .await
    }

    pub async fn prompt(
        &self,
        name: &str,
        arguments: JsonObject,
    ) -> Result<GetPromptResult, McpError> {
        let params = &GetPromptRequestParams::new(name).with_arguments(arguments);
        self.request(|connection| async move {
            connection.answer(connection.service.get_prompt(params.clone())).await
        })
        .await
    }

    async fn request<T, F: Future<Output = Result<T, Trouble>>>(
        &self,
        send: impl Fn(Arc<Connection>) -> F,
    ) -> Result<T, McpError> {
        let attempt = || async { send(self.connection().await?).await };
        let mut result = attempt().await;
        // A refused request has done nothing, and a new connection brings a fresh token.
        if matches!(result, Err(Trouble::Unauthorised)) {
            result = attempt().await;
        }
        let name = self.name();
        result.map_err(|trouble| {
            McpError(match trouble {
                Trouble::Unauthorised => format!(
                    "The MCP server `{name}` needs a sign-in. Run `cowrite mcp login {name}`."
                ),
                Trouble::Other(why) => format!("The MCP server `{name}` failed: {why}"),
            })
        })
    }

    async fn connection(&self) -> Result<Arc<Connection>, Trouble> {
        let is_down = {
            let status = self.life.status.borrow();
            status.state != State::Connecting
                && status.connection.as_ref().is_none_or(|connection| connection.link.is_lost())
        };
        if is_down {
            self.reconnect();
        }
        self.settled().await;
        let status = self.life.status.borrow();
        status.connection.clone().ok_or_else(|| match &status.state {
            State::Failed { why } => Trouble::Other(why.clone()),
            State::NeedsLogin => Trouble::Unauthorised,
            State::Connecting | State::Ready => Trouble::new("it is being restarted. Try again"),
        })
    }
}
