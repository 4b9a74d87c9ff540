//! What may be shown: credential files, private folders, redaction of known keys, harmless text.
//!
//! It depends on no other part of Cowrite, so that every reader and every sink can use it.

mod files;
mod folder;
mod harmless;
pub mod redact;

pub use files::is_secret;
pub use folder::create_private_folder;
pub use harmless::{harmless, harmless_line, remark};
