//! The client of MCP servers.

mod bridge;
mod expand;
mod server;
mod transport;

pub use bridge::install;
pub use server::{Launch, McpError, Offer, Peer, Server, State};
