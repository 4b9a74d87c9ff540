//! `[graph]`: what the code graph indexes. A project's file adds to the user's.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct GraphSettings {
    /// Patterns as in a `.gitignore` at each root.
    #[serde(deserialize_with = "patterns")]
    pub exclude: Vec<String>,
}

fn patterns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let patterns = Vec::<String>::deserialize(deserializer)?;
    for pattern in &patterns {
        globset::Glob::new(pattern).map_err(D::Error::custom)?;
    }
    Ok(patterns)
}
