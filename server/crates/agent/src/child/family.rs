//! A session's children as a whole: how many there may be, and their end with its turn.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{OwnedRwLockReadGuard, OwnedSemaphorePermit, RwLock, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::session::Shared;
use crate::tool::ToolError;

/// Both count all descendants of the user's session.
const MOST_AT_ONCE: usize = 8;
const MOST_IN_A_TURN: usize = 64;

pub(super) struct Family {
    seats: Arc<Semaphore>,
    started: AtomicUsize,
    /// Each of the session's own children holds this for reading.
    presence: Arc<RwLock<()>>,
    stops: Mutex<Vec<CancellationToken>>,
    approved: Mutex<HashSet<String>>,
}

pub(super) type Seat = (OwnedSemaphorePermit, OwnedRwLockReadGuard<()>);

impl Default for Family {
    fn default() -> Self {
        Self {
            seats: Arc::new(Semaphore::new(MOST_AT_ONCE)),
            started: AtomicUsize::new(0),
            presence: Arc::default(),
            stops: Mutex::default(),
            approved: Mutex::default(),
        }
    }
}

impl Family {
    /// Refuses rather than queues, since children that wait for their own could hold every seat.
    pub(super) fn admit(
        parent: &Shared,
        cancel: &CancellationToken,
    ) -> Result<(Seat, CancellationToken), ToolError> {
        let (all, own) = (parent.root().tool_state::<Self>(), parent.tool_state::<Self>());
        let seat = all.seats.clone().try_acquire_owned().map_err(|_| {
            ToolError::new(format!(
                "{MOST_AT_ONCE} sub-agents are at work already. Wait for a report, or do it yourself."
            ))
        })?;
        if all.started.fetch_add(1, Ordering::Relaxed) >= MOST_IN_A_TURN {
            return Err(ToolError::new(format!(
                "This turn has used its {MOST_IN_A_TURN} sub-agents. Do the rest yourself."
            )));
        }
        let presence = own.presence.clone().try_read_owned()?;
        let stop = cancel.child_token();
        own.stops().push(stop.clone());
        Ok(((seat, presence), stop))
    }

    /// The outside agents that the user has let the model start.
    pub(super) fn approved(&self) -> MutexGuard<'_, HashSet<String>> {
        self.approved.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn stops(&self) -> MutexGuard<'_, Vec<CancellationToken>> {
        self.stops.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Stops the children that a turn leaves behind, and waits until they have gone.
pub(crate) async fn dismiss(session: &Shared) {
    let family = session.tool_state::<Family>();
    family.stops().drain(..).for_each(|stop| stop.cancel());
    drop(family.presence.write().await);
    family.started.store(0, Ordering::Relaxed);
}
