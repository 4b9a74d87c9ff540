//! The task that connects to a server, follows its lists, and connects again when it is lost.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use cowrite_config::ServerSettings;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep};

use super::connection::Connection;
use super::{Launch, Offer, Peer, State};
use crate::transport::Trouble;

/// After the last, only a request or the user starts it again.
const RETRY_AFTER_S: [u64; 3] = [1, 5, 30];
/// A connection that lasts this long earns its retries back.
const STABLE_AFTER: Duration = Duration::from_secs(60);
/// Keeps a server that announces changes without end from occupying the agent.
const BETWEEN_LISTINGS: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Status {
    pub(super) state: State,
    pub(super) offer: Arc<Offer>,
    pub(super) connection: Option<Arc<Connection>>,
}

pub(super) struct Life {
    pub(super) name: String,
    pub(super) settings: ServerSettings,
    pub(super) peer: Arc<dyn Peer>,
    pub(super) launch: Launch,
    pub(super) status: watch::Sender<Status>,
    restart: Notify,
}

impl Life {
    pub(super) fn new(
        name: String,
        settings: ServerSettings,
        peer: Arc<dyn Peer>,
        launch: Launch,
    ) -> Self {
        let status = watch::Sender::new(Status::default());
        Self { name, settings, peer, launch, status, restart: Notify::new() }
    }

    pub(super) fn restart(&self) {
        self.disconnect(State::Connecting);
        self.restart.notify_one();
    }

    pub(super) async fn run(self: Arc<Self>) {
        loop {
            tokio::select! {
                biased;
                () = self.restart.notified() => self.peer.changed(&self.name),
                () = self.persist() => {}
            }
        }
    }

    /// Never returns.
    async fn persist(&self) {
        let mut delays = RETRY_AFTER_S.iter();
        loop {
            let trouble = match Connection::open(self).await {
                Ok((connection, offer)) => {
                    let since = Instant::now();
                    let trouble = self.follow(Arc::new(connection), offer).await;
                    if since.elapsed() > STABLE_AFTER {
                        delays = RETRY_AFTER_S.iter();
                    }
                    trouble
                }
                Err(trouble) => trouble,
            };
            let (state, delay) = match trouble {
                Trouble::Unauthorised => (State::NeedsLogin, None),
                Trouble::Other(why) => (State::Failed { why }, delays.next()),
            };
            if self.disconnect(state) {
                self.peer.changed(&self.name);
            }
            match delay {
                Some(&seconds) => sleep(Duration::from_secs(seconds)).await,
                None => return pending().await,
            }
        }
    }

    /// Keeps the offer current until the connection is lost.
    async fn follow(&self, connection: Arc<Connection>, offer: Offer) -> Trouble {
        let publish = |offer| {
            let (offer, connection) = (Arc::new(offer), Some(Arc::clone(&connection)));
            self.status.send_replace(Status { state: State::Ready, offer, connection });
            self.peer.changed(&self.name);
        };
        publish(offer);
        let relist = async {
            loop {
                connection.link.lists_changed.notified().await;
                // If this fails, the old lists are the best there are.
                if let Ok(offer) = connection.offer().await {
                    publish(offer);
                }
                sleep(BETWEEN_LISTINGS).await;
            }
        };
        tokio::select! {
            trouble = connection.link.lost() => trouble,
            never = relist => never,
        }
    }

    /// Says whether the state is new.
    fn disconnect(&self, state: State) -> bool {
        self.status.send_if_modified(|status| {
            status.connection = None;
            std::mem::replace(&mut status.state, state) != status.state
        })
    }
}
