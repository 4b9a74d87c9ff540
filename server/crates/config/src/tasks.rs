//! `[prompt]`, `[limits]`, `[verify]` and `[agents.NAME]`: how the agent goes about a task.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct PromptSettings {
    /// Stands in for the built-in part of the system prompt.
    pub replace: Option<String>,
    pub append: Option<String>,
}

/// Each holds for one prompt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct LimitSettings {
    pub steps: Option<NonZeroU32>,
    pub time_s: Option<NonZeroU64>,
    #[serde(deserialize_with = "dollars")]
    pub cost_usd: Option<f64>,
}

/// `dollars` lets no NaN in.
impl Eq for LimitSettings {}

fn dollars<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(input)? {
        amount if amount.is_finite() && amount > 0.0 => Ok(Some(amount)),
        _ => Err(D::Error::custom("expected US dollars, more than zero")),
    }
}

/// A command that is left out is found from the project's files.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct VerifySettings {
    pub build: Option<String>,
    pub lint: Option<String>,
    pub test: Option<String>,
    /// Runs the checks before a turn that made edits ends.
    pub self_check: bool,
    /// How often one turn is sent back to mend what the self-check found.
    pub rounds: u32,
}

impl Default for VerifySettings {
    fn default() -> Self {
        Self { build: None, lint: None, test: None, self_check: false, rounds: 2 }
    }
}

/// Another agent that speaks ACP on its standard streams.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(expecting = "a table")]
pub struct AgentSettings {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}
