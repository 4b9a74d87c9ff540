//! The client of MCP servers.

mod expand;
mod server;
mod transport;

pub use server::{Launch, McpError, Offer, Peer, Server, State};
