//! The user's files: contained paths, live text, changes and search.
//!
//! Every access takes a [`WorkspacePath`], so it has been resolved and classified first.
//! This crate never decides whether an access is permitted, and knows no model or protocol.

mod apply;
mod change;
mod disk;
mod editor;
mod encoding;
mod error;
pub mod git;
mod history;
mod intent;
mod journal;
mod lease;
mod line_diff;
mod line_ends;
pub mod link;
mod live;
mod lock;
mod merge;
mod notices;
mod path;
mod plugin;
mod project;
mod recover;
mod search;
mod style;
mod travel;
mod typing;
mod walk;
mod write;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use apply::Applied;
pub use change::{Change, FileChange};
pub use cowrite_secrets::is_secret;
pub use editor::{EditorError, EditorFiles, EditorWrite, Served};
pub use encoding::decode_text;
pub use error::{ApplyError, FileError, FileProblem, PathError, SearchError};
pub use journal::{Due, Edit, Hop, Journal, Leg, StateId, Step};
pub use lease::Lease;
pub use line_diff::DIFF_TIME;
pub use line_ends::LineEnds;
pub use live::{LiveText, Workspace};
pub use path::{WorkspacePath, Zone};
pub use project::{Project, project_root};
pub use search::{Entry, EntryKind, Found, Listing, MatchedLine};
pub use style::FileStyle;

/// A panic costs one request, so a poisoned lock is still good.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs disk work off the runtime's thread. A panic in `work` stays a panic of the caller.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop the caller too.
        Err(_) => std::future::pending().await,
    }
}
