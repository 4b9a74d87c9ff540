//! Fake editors that drive the real `cowrite acp`.
//!
//! A test acts as the user, through [`Editor`], [`Session`] and [`Permission`]. Meanwhile a thread
//! serves the agent's file requests as the chosen [`Profile`] would, and checks every line that the
//! agent prints against the ACP schema and the protocol's ordering rules. One breach fails the test.

mod buffers;
mod connection;
mod editor;
mod language_client;
mod linked;
mod permission;
mod plugin;
mod process;
mod profile;
mod referee;
mod schema;
mod session;
mod transcript;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::plugin::Plugin;
pub use connection::{Frame, RpcError, Sender};
pub use editor::{Editor, Pending};
pub use permission::{Diff, Permission};
pub use profile::Profile;
pub use session::{Session, Turn};
pub use transcript::{Entry, ToolCall};

/// A failed assertion poisons the lock, and the report is still wanted.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
