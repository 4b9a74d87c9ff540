//! One connection to a server: the handshake, and the bounds on waiting for an answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use cowrite_config::{ServerSettings, Transport};
use rmcp::model::{ErrorCode, NumberOrString, ProgressToken, ProtocolVersion};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, RunningService, serve_client_with_lifecycle,
};
use rmcp::{RoleClient, ServiceError};
use tokio::time::{sleep, timeout};
use tokio_util::sync::DropGuard;

use super::Offer;
use super::client::Client;
use super::life::Life;
use crate::expand;
use crate::transport::{self, Endpoint, Link, Tap, Trouble};

pub(super) const MOST_PAGES: usize = 1000;
/// `npx` may have to download the server first.
const START_WITHIN: Duration = Duration::from_secs(60);
const ANSWER_WITHIN: Duration = Duration::from_secs(300);
/// An unreadable message has no id, so each open request gets this long to show it was another's.
const AFTER_UNREADABLE: Duration = Duration::from_secs(1);

type Service = RunningService<RoleClient, Client>;

pub(super) struct Connection {
    pub(super) service: Service,
    pub(super) link: Arc<Link>,
    patience: Duration,
    calls: AtomicU64,
    _end: DropGuard,
}

impl Connection {
    pub(super) async fn open(life: &Life) -> Result<(Self, Offer), Trouble> {
        let settings =
            expand::settings(&life.settings, Some(&life.launch.root)).map_err(Trouble::new)?;
        let chosen = settings.timeout_s.map(|seconds| Duration::from_secs(seconds.get()));
        let link = Arc::new(Link::new(&settings));
        let _end = link.ended.clone().drop_guard();
        let opening = async {
            let service = negotiate(life, &settings, &link).await?;
            let (link, patience) = (Arc::clone(&link), chosen.unwrap_or(ANSWER_WITHIN));
            let connection = Self { service, link, patience, calls: AtomicU64::new(0), _end };
            let offer = connection.offer().await?;
            Ok((connection, offer))
        };
        let limit = chosen.unwrap_or(START_WITHIN);
        timeout(limit, opening).await.unwrap_or_else(|_| Err(link.explain(&silent_for(limit))))
    }

    pub(super) async fn offer(&self) -> Result<Offer, Trouble> {
        let mut offer = Offer::default();
        let Some(info) = self.service.peer_info() else { return Ok(offer) };
        offer.has_resources = info.capabilities.resources.is_some();
        offer.instructions = info.instructions.clone();
        // Some servers have tools and do not say so.
        let tools = async {
            match self.service.list_all_tools_with_max_pages(MOST_PAGES).await {
                Err(ServiceError::McpError(error))
                    if info.capabilities.tools.is_none()
                        || error.code == ErrorCode::METHOD_NOT_FOUND =>
                {
                    Ok(Vec::new())
                }
                list => list.map(|list| list.items),
            }
        };
        offer.tools = self.answer(tools).await?;
        if info.capabilities.prompts.is_some() {
            // Broken prompts should not cost the user the tools.
            let list = self.answer(self.service.list_all_prompts_with_max_pages(MOST_PAGES)).await;
            offer.prompts = list.map(|list| list.items).unwrap_or_default();
        }
        Ok(offer)
    }

    pub(super) fn new_token(&self) -> ProgressToken {
        let number = self.calls.fetch_add(1, Ordering::Relaxed);
        ProgressToken(NumberOrString::String(format!("call-{number}").into()))
    }

    pub(super) async fn answer<T>(
        &self,
        request: impl Future<Output = Result<T, ServiceError>>,
    ) -> Result<T, Trouble> {
        self.await_with_progress(request, None, &|_| {}).await
    }

    /// Giving up drops the request, upon which rmcp cancels it at the server.
    pub(super) async fn await_with_progress<T>(
        &self,
        request: impl Future<Output = Result<T, ServiceError>>,
        token: Option<ProgressToken>,
        on_progress: &(dyn Fn(&str) + Sync),
    ) -> Result<T, Trouble> {
        let mut progress = self.link.progress.subscribe();
        let silence = async {
            let questions = &self.service.service().questions;
            loop {
                let report = async {
                    loop {
                        match progress.recv().await {
                            Ok((of, text)) if Some(&of) == token.as_ref() => return text,
                            _ => {}
                        }
                    }
                };
                match timeout(self.patience, report).await {
                    Ok(text) => on_progress(&text),
                    Err(_) if questions.is_closed() => return,
                    Err(_) => questions.closed().await,
                }
            }
        };
        tokio::select! {
            biased;
            () = silence => Err(self.link.explain(&silent_for(self.patience))),
            trouble = unreadable(&self.link) => Err(trouble),
            result = request => match result {
                Ok(answer) => Ok(answer),
                Err(error) => Err(self.trouble(error).await),
            },
            trouble = self.link.lost() => Err(trouble),
        }
    }

    async fn trouble(&self, error: ServiceError) -> Trouble {
        match error {
            ServiceError::McpError(error) if error.code == transport::UNREADABLE => {
                self.link.quote("its answer cannot be used", &error.message)
            }
            ServiceError::McpError(error) => {
                self.link.quote(&format!("it answered with error {}", error.code.0), &error.message)
            }
            ServiceError::TransportClosed => self.link.closed().await,
            ServiceError::TransportSend(error) => transport::diagnose(error, &self.link).await,
            ServiceError::UnexpectedResponse => Trouble::new("its answer is not valid MCP"),
            other => self.link.quote("its answer cannot be used", &other.to_string()),
        }
    }
}

fn silent_for(limit: Duration) -> String {
    format!("it did not answer in {} s. If it needs longer, raise its `timeout_s`", limit.as_secs())
}

async fn unreadable(link: &Link) -> Trouble {
    let trouble = link.next_unreadable().await;
    sleep(AFTER_UNREADABLE).await;
    trouble
}

/// Chooses the transport. An address with none given may be of either kind.
async fn negotiate(
    life: &Life,
    settings: &ServerSettings,
    link: &Arc<Link>,
) -> Result<Service, Trouble> {
    let client = Client {
        server: life.name.clone(),
        peer: Arc::clone(&life.peer),
        questions: Default::default(),
    };
    let url = match (settings.transport, &settings.command, &settings.url) {
        (None | Some(Transport::Stdio), Some(command), _) => {
            let pipe = transport::stdio(command, settings, &life.launch, link).await?;
            return handshake(client, link, || pipe.clone()).await;
        }
        (None | Some(Transport::Http | Transport::Sse), _, Some(url)) => url,
        (Some(Transport::Stdio), ..) => return Err(Trouble::new("its settings need a `command`")),
        (Some(_), ..) => return Err(Trouble::new("its settings need a `url`")),
        (None, ..) => return Err(Trouble::new("its settings need a `command` or a `url`")),
    };
    let endpoint = Endpoint::new(url, settings, &life.launch.settings).await?;
    let older = async {
        let pipe = transport::sse(&endpoint, link).await?;
        handshake(client.clone(), link, || pipe.clone()).await
    };
    if settings.transport == Some(Transport::Sse) {
        return older.await;
    }
    match handshake(client.clone(), link, || transport::streamable(&endpoint, link)).await {
        Err(first @ Trouble::Other(_)) if settings.transport.is_none() && !link.is_lost() => {
            older.await.map_err(|second| if second == link.refusal() { second } else { first })
        }
        result => result,
    }
}

/// `initialize` comes first, since older servers may exit or hang on any other opening. A server
/// that refuses it may be of the revision that has dropped it.
async fn handshake<T: rmcp::transport::Transport<RoleClient> + 'static>(
    client: Client,
    link: &Arc<Link>,
    transport: impl Fn() -> T,
) -> Result<Service, Trouble> {
    let serve =
        |mode| serve_client_with_lifecycle(client.clone(), Tap::new(transport(), link), mode);
    let opening = async {
        match serve(ClientLifecycleMode::Initialize).await {
            Ok(service) => Ok(service),
            Err(ClientInitializeError::JsonRpcError(refusal)) => {
                let preferred_versions = vec![ProtocolVersion::LATEST];
                let newer = serve(ClientLifecycleMode::Discover { preferred_versions });
                let newer = timeout(Duration::from_secs(5), newer).await.ok().and_then(Result::ok);
                newer.ok_or_else(|| link.quote("it refused to start", &refusal.message))
            }
            Err(ClientInitializeError::ConnectionClosed(_)) => Err(link.closed().await),
            Err(ClientInitializeError::TransportError { error, .. }) => {
                Err(transport::diagnose(error, link).await)
            }
            Err(other) => Err(link.quote("its greeting is not valid MCP", &other.to_string())),
        }
    };
    tokio::select! {
        biased;
        trouble = unreadable(link) => Err(trouble),
        result = opening => result,
    }
}
