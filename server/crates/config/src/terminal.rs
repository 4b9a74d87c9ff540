//! `[terminal]`: the look and sound of the chat.

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct TerminalSettings {
    /// A built-in theme, or a file in the user's `themes` folder without its `.toml`.
    pub theme: Option<String>,
    /// Whether to ring when the user is needed.
    pub bell: bool,
}

impl Default for TerminalSettings {
    fn default() -> Self {
        Self { theme: None, bell: true }
    }
}
