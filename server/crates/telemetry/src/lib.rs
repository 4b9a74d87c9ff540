//! Opt-in OpenTelemetry export, and rotating logs.
//!
//! Nothing here is started, opened or allocated until it has something to record.

mod exporter;
mod flusher;
mod log_file;
mod operation;
mod transport;

pub use exporter::finish;
pub use log_file::LogFile;
pub use operation::{Operation, Scope, Tokens};
