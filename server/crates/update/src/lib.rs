//! Replacing the binary with a newer release. It happens only when the user asks.

mod error;
mod installation;
mod owner;
mod release;
mod source;

pub use error::UpdateError;
pub use installation::{Installation, Standalone};
pub use owner::Owner;
pub use release::Release;
pub use source::Source;

/// Of the running binary.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
