//! Models behind one interface: a canonical message format, and one module per wire dialect.
//!
//! Nothing here knows what a tool does or what a file is.

mod error;
mod message;
mod model;

pub use error::{ProviderError, ProviderErrorKind};
pub use message::{Block, Message, Origin, Part, Reply, ToolCall, ToolResult, ToolSpec};
pub use model::{Completion, Delta, Effort, Finish, Model, ModelChoice, Models, Request, Usage};
