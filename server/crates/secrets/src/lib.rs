//! What may be shown: which files hold credentials, redaction of known keys, and harmless text.
//!
//! It depends on no other part of Cowrite, so that every reader and every sink can use it.

mod files;
mod harmless;
pub mod redact;

pub use files::is_secret;
pub use harmless::{harmless, harmless_line, remark};
