//! The one way that anything happens in a session: it is stored, then shown, without any key.

use std::borrow::Cow;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cowrite_workspace::WorkspacePath;

use crate::error::AgentError;
use crate::event::Event;
use crate::host::Host;
use crate::log::{Entry, Log};
use crate::secrets::without_keys;
use crate::trail::{Sighting, Trail, fingerprint};

pub(crate) struct Recorder {
    log: Mutex<Log>,
    trail: Mutex<Trail>,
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
        // Only damage makes a larger one, and counting on from it could overflow.
        let ids = ids.filter(|id| *id < u64::from(u32::MAX));
        let mut trail = Trail::default();
        earlier.iter().for_each(|entry| trail.apply(entry));
        Self {
            log: Mutex::new(log),
            trail: Mutex::new(trail),
            host,
            last_id: AtomicU64::new(ids.max().unwrap_or(0)),
        }
    }

    /// A number for a new message or call.
    pub(crate) fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// Gives the entry as it was stored.
    pub(crate) fn record<'e>(&self, entry: &'e Entry) -> Cow<'e, Entry> {
        let stored = self.store(entry);
        if let Entry::Event(event) = &*stored {
            self.host.show(event);
        }
        stored
    }

    /// A failed write is kept and tried again. `check` reports it before the turn's next step.
    pub(crate) fn store<'e>(&self, entry: &'e Entry) -> Cow<'e, Entry> {
        let stored = without_keys(entry);
        if let Err(error) = self.log().append(&stored) {
            tracing::warn!(%error, "cannot write the session log");
        }
        // The journal in memory keeps the exact texts, for an undo to write back.
        self.trail().apply(entry);
        stored
    }

    pub(crate) fn note_seen(&self, path: &WorkspacePath, text: &str) {
        let (path, fingerprint) = (path.resolved().into(), Some(fingerprint(text)));
        self.record(&Entry::Seen(Sighting { path, fingerprint }));
    }

    /// The model knows that its copy of the file is out of date.
    pub(crate) fn forget_seen(&self, path: &Path) {
        self.record(&Entry::Seen(Sighting { path: path.into(), fingerprint: None }));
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

    pub(crate) fn trail(&self) -> MutexGuard<'_, Trail> {
        self.trail.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
