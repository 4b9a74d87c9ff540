//! The one way that anything happens in a session: it is stored, then shown, without any key.

use std::borrow::Cow;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cowrite_workspace::{Edit, Leg, StateId, Step, WorkspacePath};

use crate::agent::blocking;
use crate::error::AgentError;
use crate::event::Event;
use crate::host::Host;
use crate::log::{Contents, Entry, Log};
use crate::oversize;
use crate::secrets::without_keys;
use crate::trail::{Sighting, Trail, fingerprint};

pub(crate) struct Recorder {
    log: Mutex<Log>,
    trail: Mutex<Trail>,
    /// Of each change in the journal, in order.
    texts: Mutex<Vec<Texts>>,
    pub(crate) host: Arc<dyn Host>,
    last_id: AtomicU64,
}

/// Where a change's texts are. They are whole files, and only an undo or a diff needs them.
#[derive(Clone)]
enum Texts {
    /// At this offset of the log.
    Logged(u64),
    /// The log has them without a key that they hold, or could not take them.
    Held(Vec<Edit>),
}

impl Recorder {
    pub(crate) fn new(log: Log, host: Arc<dyn Host>, earlier: &Contents) -> Self {
        let ids = earlier.entries.iter().filter_map(|entry| match entry {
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
        earlier.entries.iter().for_each(|entry| trail.apply(entry));
        Self {
            log: Mutex::new(log),
            trail: Mutex::new(trail),
            texts: Mutex::new(earlier.change_offsets.iter().copied().map(Texts::Logged).collect()),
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
        let (stored, warning) = self.write(entry);
        if let Entry::Event(event) = &*stored {
            self.host.show(event);
        }
        if let Some(text) = warning {
            self.record(&Entry::Event(Event::Notice { message: self.next_id(), text }));
        }
        stored
    }

    /// For an entry that the host must not be shown now.
    pub(crate) fn store(&self, entry: &Entry) {
        self.write(entry);
    }

    /// A failed write is kept and tried again. `check` reports it before the turn's next step.
    /// Also gives a warning for the user, if the entry was too long to store whole.
    fn write<'e>(&self, entry: &'e Entry) -> (Cow<'e, Entry>, Option<String>) {
        let (mut stored, mut warning) = (without_keys(entry), None);
        let mut log = self.log();
        let change = match entry {
            Entry::Journal(Step::Changed { edits, .. }) => Some((edits, log.end())),
            _ => None,
        };
        let mut written = log.append(&stored);
        if matches!(written, Err(AgentError::Oversize)) {
            let (shorter, text) = oversize::shorten(&stored);
            warning = Some(text);
            if let Some(shorter) = shorter {
                written = log.append(&shorter);
                stored = Cow::Owned(shorter);
            }
        }
        drop(log);
        if let Err(error) = &written {
            tracing::warn!(%error, "cannot write the session log");
        }
        if let Some((edits, offset)) = change {
            let is_exact = written.is_ok() && matches!(stored, Cow::Borrowed(_));
            self.texts().push(match offset {
                Ok(offset) if is_exact => Texts::Logged(offset),
                _ => Texts::Held(edits.clone()),
            });
        }
        self.trail().apply(entry);
        (stored, warning)
    }

    /// The edits on the way to another state of the journal. It blocks, to read them.
    pub(crate) fn route(&self, target: StateId) -> Result<Vec<Leg>, AgentError> {
        let hops = self.trail().journal.route(target);
        let mut legs = Vec::new();
        for hop in hops {
            let texts = self.texts()[hop.change].clone();
            legs.extend(hop.legs(match texts {
                Texts::Logged(offset) => self.log().edits_at(offset)?,
                Texts::Held(edits) => edits,
            }));
        }
        Ok(legs)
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
        blocking(sync).await
    }

    pub(crate) fn release(&self) {
        self.log().release();
    }

    pub(crate) fn trail(&self) -> MutexGuard<'_, Trail> {
        self.trail.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn texts(&self) -> MutexGuard<'_, Vec<Texts>> {
        self.texts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
