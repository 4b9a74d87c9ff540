//! The link between an agent and the language servers that hear the user type.
//!
//! [`Link`] is the agent's end. It asks at the moment of need and mirrors nothing, so nothing goes
//! stale. The rest is what a language server needs for its end. See `docs/link.md`.

mod ancestry;
mod choice;
mod client;
mod connection;
mod extensions;
mod saved;
#[cfg_attr(windows, path = "pipe.rs")]
mod socket;

pub use ancestry::identify_editor;
pub use client::{Buffer, Buffers, EditError, Link, Lookup};
pub use connection::Connection;
pub use cowrite_protocol::link::CheckedFile;
pub use cowrite_protocol::lsp::CheckState;
pub use extensions::NoDiagnostics;
pub use saved::{Likeness, disk_text, has_edit, matches_disk, with_lf};
pub use socket::{Listener, folder};
