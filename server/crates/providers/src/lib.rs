//! Models behind one interface: a canonical message format, and one module per wire dialect.
//!
//! Nothing here knows what a tool does or what a file is.

mod address;
mod authorize;
mod aws;
mod aws_http;
mod builtin;
mod catalogue;
mod class;
mod dialect;
mod draft;
mod error;
mod fault;
mod google;
mod health;
mod history;
mod http;
mod info;
mod inspection;
mod known;
mod listing;
mod local_faults;
mod message;
mod model;
mod network;
mod picker;
mod probe;
mod provider;
mod quota;
mod recent;
mod refused_images;
mod registry;
mod remote;
mod retry;
mod salvage;
mod schema;
mod sse;
mod stored;
mod toolless;

pub use error::{ProviderError, ProviderErrorKind};
pub use info::{ModelInfo, Price};
pub use message::{Block, Message, Origin, Part, Reply, ToolCall, ToolResult, ToolSpec};
pub use model::{Completion, Delta, Effort, Finish, Model, ModelChoice, Models, Request, Usage};
pub use probe::LocalServer;
pub use quota::{Absence, Limit, Quota};
pub use registry::{ProviderStatus, Providers};
