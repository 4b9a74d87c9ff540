//! `[commands]`: which commands run unasked, always ask, or never run, and what they are given.

use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct CommandSettings {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
    /// Variables that commands get besides the usual ones. A `*` stands for any text.
    pub env: Vec<String>,
}
