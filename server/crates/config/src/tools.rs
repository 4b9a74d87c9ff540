//! `[tools]`: a standing answer for each tool, by name.

use serde::Deserialize;

/// Ordered from the least strict to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ToolRule {
    /// Skips the questions that the mode alone would raise.
    Allow,
    Ask,
    Deny,
}

impl ToolRule {
    pub fn id(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}
