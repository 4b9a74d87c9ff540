//! Answers the client's requests.
//!
//! The SDK dispatches one message at a time, so nothing here waits in a handler: quick requests
//! are answered in order, and the others in a task of their own.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{self as acp, ClientRequest, StopReason};
use agent_client_protocol::{Error, ErrorCode, JsonRpcMessage, UntypedMessage};
use cowrite_agent::{Agent, AgentError, Choice, Folders, Session, SessionId, SessionSummary, Stop};
use cowrite_providers::ProviderErrorKind;
use cowrite_workspace::link::Link;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_util::task::TaskTracker;

use crate::backlog::Backlog;
use crate::clients::Client;
use crate::host::SessionHost;
use crate::{Connection, mcp, menu, prompt, sign_in};

/// Zed drops a new session's updates until a little after the reply that names it.
const CLIENT_READY_AFTER: Duration = Duration::from_millis(200);

/// The SDK has dropped `session/set_model`, but JetBrains IDEs still send it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SetModelRequest {
    session_id: acp::SessionId,
    model_id: String,
}

pub(crate) struct Server {
    agent: Arc<Agent>,
    client: OnceLock<Client>,
    link_folder: PathBuf,
    link: OnceLock<Arc<Link>>,
    backlog: Backlog,
    sessions: Mutex<HashMap<SessionId, Arc<Session>>>,
    /// Requests that still owe an answer.
    answering: TaskTracker,
}

impl Server {
    pub(crate) fn new(agent: Arc<Agent>, link_folder: PathBuf, backlog: Backlog) -> Self {
        Self {
            agent,
            client: OnceLock::new(),
            link_folder,
            link: OnceLock::new(),
            backlog,
            sessions: Mutex::default(),
            answering: TaskTracker::new(),
        }
    }

    pub(crate) fn handle(
        self: &Arc<Self>,
        message: UntypedMessage,
        to: Responder,
        connection: Connection,
    ) {
        if self.client.get().is_none() && message.method() != "initialize" {
            let code = ErrorCode::INVALID_REQUEST.value();
            return send(to, Err(Error::new(code, "Send `initialize` before any other request.")));
        }
        if message.method() == "session/set_model" {
            let request = serde_json::from_value(message.into_parts().1)
                .map_err(|error| AgentError::Invalid(error.to_string()));
            return respond(to, request.and_then(|request| self.set_model(request)));
        }
        let request = match ClientRequest::parse_message(message.method(), message.params()) {
            Ok(request) => request,
            Err(error) => return send(to, Err(error)),
        };
        match request {
            ClientRequest::InitializeRequest(request) => respond(to, Ok(self.initialize(&request))),
            ClientRequest::AuthenticateRequest(request) => {
                respond(to, sign_in::authenticate(&request))
            }
            ClientRequest::LogoutRequest(_) => self.later(to, self.clone().log_out()),
            ClientRequest::NewSessionRequest(request) => self.create(request, to, connection),
            ClientRequest::LoadSessionRequest(request) => {
                let folders = folders(request.cwd, request.additional_directories);
                self.open(request.session_id, folders, request.mcp_servers, true, to, connection);
            }
            ClientRequest::ResumeSessionRequest(request) => {
                let folders = folders(request.cwd, request.additional_directories);
                self.open(request.session_id, folders, request.mcp_servers, false, to, connection);
            }
            ClientRequest::ListSessionsRequest(request) => {
                self.later(to, self.clone().list(request))
            }
            ClientRequest::CloseSessionRequest(request) => self.close(&request.session_id, to),
            ClientRequest::DeleteSessionRequest(request) => self.delete(&request.session_id, to),
            ClientRequest::SetSessionModeRequest(request) => respond(to, self.set_mode(&request)),
            ClientRequest::SetSessionConfigOptionRequest(request) => {
                respond(to, self.set_option(&request));
            }
            ClientRequest::PromptRequest(request) => self.prompt(request, to),
            _ => send(to, Err(Error::method_not_found().data(message.method()))),
        }
    }

    pub(crate) fn cancel(&self, id: &acp::SessionId) {
        if let Ok(session) = self.session(id) {
            session.cancel();
        }
    }

    /// Cancels every turn, and waits until each request has its answer.
    pub(crate) async fn shut_down(&self) {
        let sessions: Vec<_> = self.sessions().drain().map(|(_, session)| session).collect();
        futures::future::join_all(sessions.iter().map(|session| session.close())).await;
        self.answering.close();
        self.answering.wait().await;
    }

    fn sessions(&self) -> MutexGuard<'_, HashMap<SessionId, Arc<Session>>> {
        self.sessions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn session(&self, id: &acp::SessionId) -> Result<Arc<Session>, AgentError> {
        let session = self.sessions().get(&id.0.parse()?).cloned();
        session.ok_or_else(|| AgentError::UnknownSession(id.to_string()))
    }

    fn host(&self, id: SessionId, connection: Connection) -> Arc<SessionHost> {
        let client = self.client.get().copied().unwrap_or_default();
        let (link, backlog) = (self.link("").clone(), self.backlog.clone());
        SessionHost::new(connection, id.to_string().into(), client, link, backlog)
    }

    /// The first call, which `initialize` makes, names the client for good.
    fn link(&self, client_name: &str) -> &Arc<Link> {
        let link = || Link::new(self.link_folder.clone(), Some(client_name.into()));
        self.link.get_or_init(|| Arc::new(link()))
    }

    fn later<T: Serialize>(
        &self,
        to: Responder,
        work: impl Future<Output = Result<T, AgentError>> + Send + 'static,
    ) {
        self.answering.spawn(async move { respond(to, work.await) });
    }

    fn initialize(&self, request: &acp::InitializeRequest) -> acp::InitializeResponse {
        self.client.get_or_init(|| Client::new(request));
        self.link(request.client_info.as_ref().map_or("", |client| &client.name));
        let sessions = acp::SessionCapabilities::new()
            .list(acp::SessionListCapabilities::new())
            .resume(acp::SessionResumeCapabilities::new())
            .close(acp::SessionCloseCapabilities::new())
            .delete(acp::SessionDeleteCapabilities::new())
            .additional_directories(acp::SessionAdditionalDirectoriesCapabilities::new());
        let capabilities = acp::AgentCapabilities::new()
            .load_session(true)
            .prompt_capabilities(acp::PromptCapabilities::new().image(true).embedded_context(true))
            .mcp_capabilities(acp::McpCapabilities::new().http(true).sse(true))
            .session_capabilities(sessions)
            .auth(acp::AgentAuthCapabilities::new().logout(acp::LogoutCapabilities::new()));
        acp::InitializeResponse::new(ProtocolVersion::V1)
            .agent_info(
                acp::Implementation::new("cowrite", env!("CARGO_PKG_VERSION")).title("Cowrite"),
            )
            .agent_capabilities(capabilities)
            .auth_methods(sign_in::methods(&request.client_capabilities))
    }

    async fn log_out(self: Arc<Self>) -> Result<acp::LogoutResponse, AgentError> {
        self.agent.log_out().await?;
        let sessions: Vec<_> = self.sessions().values().cloned().collect();
        sessions.iter().try_for_each(|session| session.reconnect())?;
        Ok(acp::LogoutResponse::new())
    }

    fn create(&self, request: acp::NewSessionRequest, to: Responder, connection: Connection) {
        let id = SessionId::fresh();
        let host = self.host(id, connection);
        let folders = folders(request.cwd, request.additional_directories);
        match self.agent.create(id, folders, host.clone()) {
            Ok(session) => {
                let mut reply = menu::opening(&session.menu(), host.client);
                reply["sessionId"] = json!(id.to_string());
                self.adopt(id, session, request.mcp_servers, host, to, reply);
            }
            Err(error) => send(to, Err(rpc_error(&error))),
        }
    }

    fn open(
        self: &Arc<Self>,
        id: acp::SessionId,
        folders: Folders,
        mcp_servers: Vec<acp::McpServer>,
        replay: bool,
        to: Responder,
        connection: Connection,
    ) {
        let server = self.clone();
        self.answering.spawn(async move {
            let opened = async {
                let id = id.0.parse()?;
                server.release(id).await;
                let host = server.host(id, connection);
                Ok((id, server.agent.open(id, folders, host.clone(), replay).await?, host))
            };
            match opened.await {
                Ok((id, session, host)) => {
                    let reply = menu::opening(&session.menu(), host.client);
                    server.adopt(id, session, mcp_servers, host, to, reply);
                }
                Err(error) => send(to, Err(rpc_error(&error))),
            }
        });
    }

    /// Replies first: an update that precedes the reply hangs JetBrains IDEs.
    fn adopt(
        &self,
        id: SessionId,
        session: Session,
        mcp_servers: Vec<acp::McpServer>,
        host: Arc<SessionHost>,
        to: Responder,
        reply: Value,
    ) {
        let session = Arc::new(session);
        self.sessions().insert(id, session.clone());
        send(to, Ok(reply));
        session.discover_models();
        session.start_servers(mcp_servers.into_iter().filter_map(mcp::server).collect());

        let commands = session.commands();
        let (session, opening) = (Arc::downgrade(&session), session.menu());
        tokio::spawn(async move {
            host.send(menu::commands(commands.await));
            tokio::time::sleep(CLIENT_READY_AFTER).await;
            let Some(session) = session.upgrade() else { return };
            host.send(menu::commands(session.commands().await));
            if session.menu().models != opening.models {
                cowrite_agent::Host::offer(&*host, &session.menu());
            }
        });
    }

    /// Forgets the session at once, if it is open, and gives a future that waits for its end.
    fn release(&self, id: SessionId) -> impl Future<Output = ()> + Send + use<> {
        let session = self.sessions().remove(&id);
        async move {
            if let Some(session) = session {
                session.close().await;
            }
        }
    }

    fn close(&self, id: &acp::SessionId, to: Responder) {
        let released = self.session(id).and_then(|_| Ok(self.release(id.0.parse()?)));
        self.later(to, async move {
            released?.await;
            Ok(acp::CloseSessionResponse::new())
        });
    }

    fn delete(&self, id: &acp::SessionId, to: Responder) {
        let agent = self.agent.clone();
        let released = id.0.parse().ok().map(|id| (id, self.release(id)));
        self.later(to, async move {
            if let Some((id, released)) = released {
                released.await;
                agent.delete(id)?;
            }
            Ok(acp::DeleteSessionResponse::new())
        });
    }

    /// Leaves out sessions that were abandoned before their first prompt.
    async fn list(
        self: Arc<Self>,
        request: acp::ListSessionsRequest,
    ) -> Result<acp::ListSessionsResponse, AgentError> {
        let open: HashSet<_> = self.sessions().keys().copied().collect();
        let omits_empty = self.client.get().is_some_and(|it| it.quirks.lists_beside_new_session);
        let wanted = move |session: &SessionSummary| {
            (session.title.is_some() || (!omits_empty && open.contains(&session.id)))
                && request.cwd.as_deref().is_none_or(|cwd: &Path| cwd == session.cwd)
        };
        let page = self.agent.list(request.cursor, wanted).await?;
        let sessions = page.sessions.into_iter().map(|session| {
            acp::SessionInfo::new(session.id.to_string(), session.cwd)
                .title(session.title)
                .updated_at(format!("{:.3}", session.updated))
        });
        Ok(acp::ListSessionsResponse::new(sessions.collect()).next_cursor(page.next_cursor))
    }

    fn set_mode(
        &self,
        request: &acp::SetSessionModeRequest,
    ) -> Result<acp::SetSessionModeResponse, AgentError> {
        self.session(&request.session_id)?.choose(Choice::parse("mode", &request.mode_id.0)?)?;
        Ok(acp::SetSessionModeResponse::new())
    }

    fn set_model(&self, request: SetModelRequest) -> Result<Value, AgentError> {
        self.session(&request.session_id)?.choose(Choice::Model(request.model_id))?;
        Ok(json!({}))
    }

    fn set_option(
        &self,
        request: &acp::SetSessionConfigOptionRequest,
    ) -> Result<acp::SetSessionConfigOptionResponse, AgentError> {
        let session = self.session(&request.session_id)?;
        let acp::SessionConfigOptionValue::ValueId { value } = &request.value else {
            return Err(AgentError::Invalid("Every option takes one of its listed values.".into()));
        };
        let menu = session.choose(Choice::parse(&request.config_id.0, &value.0)?)?;
        Ok(acp::SetSessionConfigOptionResponse::new(menu::config_options(&menu)))
    }

    fn prompt(&self, request: acp::PromptRequest, to: Responder) {
        let queued = self.session(&request.session_id).and_then(|session| {
            let blocks = request.prompt.into_iter().map(prompt::read).collect::<Result<_, _>>()?;
            Ok((session.prompt(blocks), session))
        });
        let withdrawn = to.cancellation();
        self.later(to, async move {
            let (turn, session) = queued?;
            let mut turn = std::pin::pin!(turn);
            let stop = tokio::select! {
                stop = &mut turn => stop,
                () = withdrawn.cancelled() => {
                    session.cancel();
                    turn.await
                }
            };
            Ok(acp::PromptResponse::new(match stop? {
                Stop::Done => StopReason::EndTurn,
                Stop::Cancelled => StopReason::Cancelled,
                Stop::OutputLimit => StopReason::MaxTokens,
                Stop::StepLimit | Stop::TimeLimit | Stop::CostLimit | Stop::Repeating => {
                    StopReason::MaxTurnRequests
                }
                Stop::Refusal => StopReason::Refusal,
            }))
        });
    }
}

fn folders(cwd: PathBuf, extra_roots: Vec<PathBuf>) -> Folders {
    Folders { cwd, extra_roots }
}

fn respond(to: Responder, result: Result<impl Serialize, AgentError>) {
    let result = result.map_err(|error| rpc_error(&error));
    send(
        to,
        result.and_then(|reply| serde_json::to_value(reply).map_err(Error::into_internal_error)),
    );
}

fn send(to: Responder, result: Result<Value, Error>) {
    if let Err(error) = to.respond_with_result(result) {
        tracing::debug!(%error, "the client has gone");
    }
}

fn rpc_error(error: &AgentError) -> Error {
    let code = match error {
        AgentError::Invalid(_) | AgentError::Folder { .. } => ErrorCode::INVALID_PARAMS,
        AgentError::UnknownSession(_) | AgentError::SessionClosed => ErrorCode::RESOURCE_NOT_FOUND,
        AgentError::Provider(error) if error.kind == ProviderErrorKind::Credentials => {
            ErrorCode::AUTH_REQUIRED
        }
        _ => ErrorCode::INTERNAL_ERROR,
    };
    Error::new(code.value(), error.to_string())
}
