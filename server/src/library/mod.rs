//! The public API. It has types of its own, so that the agent's can change without breaking it.

pub(crate) mod host;
pub(crate) mod provider;
pub(crate) mod session;
pub(crate) mod tool;
