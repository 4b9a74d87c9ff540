//! A point at which a stream waits for the test.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::PATIENCE;

#[derive(Clone, Debug, Default)]
pub struct Gate(Arc<(Mutex<Progress>, Condvar)>);

#[derive(Clone, Copy, Debug, Default)]
struct Progress {
    reached: bool,
    released: bool,
    abandoned: bool,
}

impl Gate {
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets the stream go on, now or when it gets here.
    pub fn release(&self) {
        self.update(|progress| progress.released = true);
    }

    /// Returns once everything before the gate has been sent.
    #[track_caller]
    pub fn wait_until_reached(&self) {
        assert!(self.wait(PATIENCE, |progress| progress.reached), "no stream reached the gate");
    }

    /// Returns once the client has hung up on the held stream.
    #[track_caller]
    pub fn wait_until_abandoned(&self) {
        assert!(self.wait(PATIENCE, |progress| progress.abandoned), "the client never hung up");
    }

    /// Holds the calling stream, and says whether it should go on.
    pub(super) fn hold(&self, client_is_gone: impl Fn() -> bool) -> bool {
        self.update(|progress| progress.reached = true);
        while !self.wait(Duration::from_millis(10), |progress| progress.released) {
            if client_is_gone() {
                self.update(|progress| progress.abandoned = true);
                return false;
            }
        }
        true
    }

    fn lock(&self) -> MutexGuard<'_, Progress> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn update(&self, change: impl FnOnce(&mut Progress)) {
        change(&mut self.lock());
        self.0.1.notify_all();
    }

    fn wait(&self, limit: Duration, is_met: impl Fn(Progress) -> bool) -> bool {
        let waited = self.0.1.wait_timeout_while(self.lock(), limit, |progress| !is_met(*progress));
        is_met(*waited.unwrap_or_else(PoisonError::into_inner).0)
    }
}
