//! `[sandbox]`: what commands may reach in `auto` mode, beyond the session's folders.

use std::path::PathBuf;

use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct SandboxSettings {
    pub loopback: bool,
    pub hosts: Vec<String>,
    pub writable: Vec<PathBuf>,
}
