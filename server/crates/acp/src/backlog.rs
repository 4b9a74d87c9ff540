//! How far the client is behind with reading.
//!
//! Drawing never blocks, so output queues up for a client that has frozen. Turns wait between their
//! steps instead, which bounds that queue and keeps the agent from working unseen.

use std::time::Duration;

use tokio::sync::watch;

const MOST_BYTES: usize = 1 << 20;
/// A client that is only busy catches up in less.
const WARN_AFTER: Duration = Duration::from_secs(2);

/// The bytes that have been sent, and that the client's pipe has yet to take.
#[derive(Clone, Default)]
pub(crate) struct Backlog(watch::Sender<usize>);

impl Backlog {
    pub(crate) fn add(&self, bytes: usize) {
        self.0.send_if_modified(|queued| {
            *queued += bytes;
            false
        });
    }

    pub(crate) fn remove(&self, bytes: usize) {
        self.0.send_modify(|queued| *queued = queued.saturating_sub(bytes));
    }

    pub(crate) async fn caught_up(&self) {
        let mut queued = self.0.subscribe();
        let mut is_short = std::pin::pin!(async {
            _ = queued.wait_for(|&bytes| bytes <= MOST_BYTES).await;
        });
        if tokio::time::timeout(WARN_AFTER, &mut is_short).await.is_err() {
            tracing::warn!("the editor has stopped reading, so the turn waits until it reads on");
            is_short.await;
        }
    }
}
