//! The one way that anything happens in a session: it is stored, then shown.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::AgentError;
use crate::event::Event;
use crate::host::Host;
use crate::log::{Entry, Log};

pub(crate) struct Recorder {
    log: Mutex<Log>,
    pub(crate) host: Arc<dyn Host>,
    last_id: AtomicU64,
}

impl Recorder {
    pub(crate) fn new(log: Log, host: Arc<dyn Host>, earlier: &[Entry]) -> Self {
        let ids = earlier.iter().filter_map(|entry| match entry {
            Entry::Event(
                Event::Prompt { message, .. }
                | Event::Text { message, .. }
                | Event::Thought { message, .. }
                | Event::Notice { message, .. },
            ) => Some(*message),
            Entry::Event(Event::CallStarted { id, .. }) => Some(id.0),
            _ => None,
        });
        Self { log: Mutex::new(log), host, last_id: AtomicU64::new(ids.max().unwrap_or(0)) }
    }

    /// A number for a new message or call.
    pub(crate) fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub(crate) fn record(&self, entry: &Entry) {
        self.store(entry);
        if let Entry::Event(event) = entry {
            self.host.show(event);
        }
    }

    /// A failed write is kept and tried again. `check` reports it before the turn's next step.
    pub(crate) fn store(&self, entry: &Entry) {
        if let Err(error) = self.log().append(entry) {
            tracing::warn!(%error, "cannot write the session log");
        }
    }

    /// Fails unless everything recorded has been written.
    pub(crate) fn check(&self) -> Result<(), AgentError> {
        self.log().flush()
    }

    /// Waits until everything recorded would survive a power cut.
    pub(crate) async fn sync(&self) -> Result<(), AgentError> {
        self.check()?;
        let sync = self.log().syncer();
        tokio::task::spawn_blocking(sync).await.map_err(|_| AgentError::Panicked)?
    }

    pub(crate) fn release(&self) {
        self.log().release();
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
