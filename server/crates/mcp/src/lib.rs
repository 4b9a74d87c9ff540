//! The client of MCP servers.

mod bridge;
mod expand;
pub mod manage;
mod oauth;
pub mod registry;
mod server;
mod transport;

pub use bridge::install;
pub use server::{Launch, McpError, Offer, Peer, Server, State};
