//! Sends what is waiting as soon as a turn ends, on a thread of its own.
//!
//! Editors end agents with SIGKILL, which would lose whatever the SDK holds for its next interval.

use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

#[derive(Default)]
pub(crate) struct Flusher {
    /// At most two: one under way, and one for all that has happened since it began.
    due: Mutex<u8>,
    changed: Condvar,
}

impl Flusher {
    pub(crate) fn start(flush: impl Fn() + Send + 'static) -> io::Result<Arc<Self>> {
        let flusher = Arc::new(Self::default());
        let own = flusher.clone();
        thread::Builder::new().name("telemetry".into()).spawn(move || {
            loop {
                drop(own.changed.wait_while(own.due(), |due| *due == 0));
                flush();
                *own.due() -= 1;
                own.changed.notify_all();
            }
        })?;
        Ok(flusher)
    }

    pub(crate) fn ask(&self) {
        let mut due = self.due();
        *due = (*due + 1).min(2);
        self.changed.notify_all();
    }

    pub(crate) fn wait(&self, at_most: Duration) {
        drop(self.changed.wait_timeout_while(self.due(), at_most, |due| *due > 0));
    }

    fn due(&self) -> MutexGuard<'_, u8> {
        self.due.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
