//! Which files hold credentials, and redaction of known keys.
//!
//! It depends on no other part of Cowrite, so that every reader and every sink can use it.

mod files;
pub mod redact;

pub use files::is_secret;
