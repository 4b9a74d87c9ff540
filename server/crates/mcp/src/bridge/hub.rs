//! The servers of one session, which its sub-agents share. They end when the session closes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cowrite_agent::Desk;
use cowrite_config::ServerSettings;
use tokio::time::{Instant, timeout_at};

use super::names;
use super::peer::SessionPeer;
use crate::{Launch, Server};

/// How long after a server's start a request may still wait for it.
const GRACE: Duration = Duration::from_secs(1);
/// The same for what cannot do without that server. `npx` and `docker` take seconds to start one.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Hub(Mutex<BTreeMap<String, Link>>);

#[derive(Clone)]
pub(super) struct Link {
    pub(super) name: String,
    /// `mcp__SERVER`
    pub(super) prefix: String,
    pub(super) server: Arc<Server>,
    pub(super) peer: Arc<SessionPeer>,
    pub(super) settings: Arc<ServerSettings>,
    started: Instant,
}

impl Hub {
    pub(super) fn of(desk: &Desk) -> Arc<Self> {
        desk.family_state()
    }

    pub(super) fn links(&self) -> Vec<Link> {
        self.lock().values().cloned().collect()
    }

    /// Starts and stops servers until they are those of the session's settings.
    pub(super) fn follow_settings(&self, desk: &Desk) {
        let wanted = desk.servers();
        // Disabled ones too, so that disabling one renames no other.
        let prefixes = names::of_servers(&wanted.keys().map(String::as_str).collect::<Vec<_>>());
        let mut links = self.lock();
        let mut earlier = std::mem::take(&mut *links);
        for ((name, settings), prefix) in wanted.into_iter().zip(prefixes) {
            let link = match earlier.remove(&name) {
                _ if settings.disabled => continue,
                Some(link) if *link.settings == settings => Link { prefix, ..link },
                _ => Link::start(name.clone(), prefix, settings, desk.lasting()),
            };
            links.insert(name, link);
        }
    }

    pub(super) async fn await_newcomers(&self) {
        for link in self.links() {
            link.await_start(GRACE).await;
        }
    }

    /// The server that a tool or a prompt of this full name would belong to.
    pub(super) fn owner_of(&self, name: &str) -> Option<Link> {
        self.links().into_iter().find(|link| link.own_name(name).is_some())
    }

    /// Ends a server, which `follow_settings` then starts afresh.
    pub(super) fn stop(&self, name: &str) {
        self.lock().remove(name);
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, Link>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Link {
    fn start(name: String, prefix: String, settings: ServerSettings, desk: Desk) -> Self {
        let launch = Launch {
            cwd: desk.workspace().project().cwd().into(),
            root: desk.workspace().project().root().into(),
            settings: Arc::new(desk.settings().clone()),
        };
        let peer = Arc::new(SessionPeer::new(desk));
        let server = Server::start(name.clone(), settings.clone(), peer.clone(), launch);
        peer.watch(&name, &server);
        Self { name, prefix, server, peer, settings: Arc::new(settings), started: Instant::now() }
    }

    /// A full name without this server's part.
    pub(super) fn own_name<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(&self.prefix)?.strip_prefix("__")
    }

    pub(super) async fn await_offer(&self) {
        self.await_start(PATIENCE).await;
    }

    async fn await_start(&self, within: Duration) {
        if self.started.elapsed() < within {
            _ = timeout_at(self.started + within, self.server.settled()).await;
        }
    }
}
