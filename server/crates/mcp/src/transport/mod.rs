//! The three ways to reach a server. Each bounds what it reads, and reports to a [`Link`].

mod http;
mod link;
mod pipe;
mod sse;
mod stdio;
mod streamable;
mod tap;

pub(crate) use http::{Endpoint, address, diagnose};
pub(crate) use link::{Link, Trouble};
pub(crate) use sse::sse;
pub(crate) use stdio::stdio;
pub(crate) use streamable::{UNREADABLE, streamable};
pub(crate) use tap::Tap;

const LARGEST_MESSAGE: usize = 16 << 20;
const TOO_LARGE: &str = "it sent a message of more than 16 MiB. Ask for less at a time";
const NOT_JSON: &str = "it sent invalid JSON";
