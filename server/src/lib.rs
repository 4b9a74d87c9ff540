//! Runs Cowrite's agent in your own process, with your own tools, model or front end.
//!
//! A [`Session`] has the built-in tools, the user's settings and the permission gate, and is stored
//! like any other, so an editor can open it later. Start with [`Session::builder`], inside a Tokio
//! runtime that has its I/O and time drivers, and call [`run_if_helper`] first thing in `main`.
//!
//! What this page documents keeps working in later releases. The crates beneath it may change.

#![warn(missing_docs)]

mod helper;
mod library;
#[doc(hidden)]
pub mod wiring;

pub use helper::run_if_helper;
pub use library::host::{Approval, Event, Host};
pub use library::provider::{Message, Provider, Reply, Request, ToolCall};
pub use library::session::{Answer, Builder, Error, Session, Stop};
pub use library::tool::{Tool, ToolDefinition};
/// The type of a tool's arguments and schema, and the macro that makes one.
pub use serde_json::{Value, json};
