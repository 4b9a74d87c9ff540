//! What one server may ask of the session, and what the user is told of it.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use async_trait::async_trait;
use cowrite_agent::{Desk, Elicitation, Elicited, Wanted, fenced};
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction, Prompt};
use serde_json::json;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::clipped;
use crate::{Peer, Server, State};

const MESSAGE_BYTES: usize = 4_000;

pub(super) struct SessionPeer {
    desk: Desk,
    server: OnceLock<Weak<Server>>,
    has_told_of_trouble: AtomicBool,
    /// As the front end last heard of them.
    prompts: Mutex<Vec<Prompt>>,
    /// Each fires when its request to the server ends.
    requests: Mutex<Vec<CancellationToken>>,
}

impl SessionPeer {
    pub(super) fn new(desk: Desk) -> Self {
        Self {
            desk,
            server: OnceLock::new(),
            has_told_of_trouble: AtomicBool::new(false),
            prompts: Mutex::default(),
            requests: Mutex::default(),
        }
    }

    pub(super) fn watch(&self, name: &str, server: &Arc<Server>) {
        self.server.get_or_init(|| Arc::downgrade(server));
        self.changed(name);
    }

    /// The server may ask the user questions until the guard is dropped.
    pub(super) fn attend(&self) -> DropGuard {
        let (request, mut requests) = (CancellationToken::new(), lock(&self.requests));
        requests.retain(|request| !request.is_cancelled());
        requests.push(request.clone());
        request.drop_guard()
    }
}

#[async_trait]
impl Peer for SessionPeer {
    fn roots(&self) -> Vec<PathBuf> {
        let project = self.desk.workspace().project();
        [project.cwd()].into_iter().chain(project.extra_roots()).map(Into::into).collect()
    }

    async fn elicit(&self, server: &str, request: ElicitRequestParams) -> ElicitResult {
        // Outside a turn a front end draws nothing reliably, and the user expects no question.
        let open = lock(&self.requests).iter().rfind(|request| !request.is_cancelled()).cloned();
        let Some((open, question)) = open.zip(question(server, request)) else {
            return ElicitResult::new(ElicitationAction::Decline);
        };
        let elicited = open.run_until_cancelled(self.desk.elicit(question.clone())).await;
        match (elicited.unwrap_or(Elicited::Dismissed), question.wanted) {
            (Elicited::Accepted(fields), Wanted::Form(_)) => {
                ElicitResult::new(ElicitationAction::Accept).with_content(fields.into())
            }
            (Elicited::Accepted(_), _) => ElicitResult::new(ElicitationAction::Accept),
            (Elicited::Declined, _) => ElicitResult::new(ElicitationAction::Decline),
            (Elicited::Unsupported, wanted) => {
                let mut text = question.message;
                if let Wanted::Visit { url, .. } = wanted {
                    text = format!("{text}\n{url}");
                }
                let lead = "Your editor cannot show this question, so it went unanswered:";
                self.desk.notice(format!("{lead}\n{}", fenced("", &text)));
                ElicitResult::new(ElicitationAction::Cancel)
            }
            _ => ElicitResult::new(ElicitationAction::Cancel),
        }
    }

    fn changed(&self, name: &str) {
        let Some(server) = self.server.get().and_then(Weak::upgrade) else { return };
        if let Some(trouble) = trouble(name, &server.state())
            && !self.has_told_of_trouble.swap(true, Ordering::Relaxed)
        {
            self.desk.workspace().notify_once(trouble);
        }
        let offer = server.offer();
        if std::mem::replace(&mut *lock(&self.prompts), offer.prompts.clone()) != offer.prompts {
            let desk = self.desk.clone();
            tokio::spawn(async move { desk.offer_commands().await });
        }
    }
}

/// What is wrong with a server and what the user can do, if anything is.
pub(super) fn trouble(name: &str, state: &State) -> Option<String> {
    match state {
        State::Connecting | State::Ready => None,
        State::NeedsLogin => Some(format!(
            "The MCP server `{name}` needs a sign-in. Run `cowrite mcp login {name}`, then \
             `/mcp reconnect {name}`."
        )),
        State::Failed { why } => Some(format!(
            "The MCP server `{name}` is not working. `/mcp reconnect {name}` tries again.\n{}",
            fenced("", why)
        )),
    }
}

/// It names the server, so that its words cannot pass for Cowrite's.
fn question(server: &str, request: ElicitRequestParams) -> Option<Elicitation> {
    static VISITS: AtomicU64 = AtomicU64::new(0);
    let (message, wanted) = match request {
        ElicitRequestParams::FormElicitationParams { message, requested_schema, .. } => {
            (message, Wanted::Form(json!(requested_schema)))
        }
        ElicitRequestParams::UrlElicitationParams { message, url, .. }
            if url.starts_with("https://") || url.starts_with("http://") =>
        {
            let id = format!("mcp-{}", VISITS.fetch_add(1, Ordering::Relaxed));
            (message, Wanted::Visit { id, url })
        }
        _ => return None,
    };
    let message = format!("The MCP server `{server}` asks: {}", clipped(&message, MESSAGE_BYTES));
    Some(Elicitation { call: None, message, wanted })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
