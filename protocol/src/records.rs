//! What `cowrite sessions`, `stats` and `config` print with `--json`.
//!
//! Times are RFC 3339, days are UTC, paths are absolute, and costs are in US dollars.

use serde::{Deserialize, Serialize};

/// Rises only when a field changes its meaning or goes away.
pub const VERSION: u32 = 1;

/// Of `sessions list`, `search` and `prune`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct SessionsOutput {
    pub version: u32,
    /// Newest first.
    pub sessions: Vec<StoredSession>,
    /// What was left out, and why.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct StoredSession {
    pub id: String,
    /// Null until the first prompt.
    pub title: Option<String>,
    pub cwd: String,
    pub updated: String,
    /// Of a search: the text around the first match. Otherwise null.
    pub excerpt: Option<String>,
}

/// Of `sessions show`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct TranscriptOutput {
    pub version: u32,
    pub session: StoredSession,
    pub items: Vec<TranscriptItem>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TranscriptItem {
    Prompt {
        text: String,
    },
    /// From the model, or from Cowrite itself.
    Reply {
        text: String,
    },
    Call {
        title: String,
        failed: bool,
    },
}

/// Of `stats`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct StatsOutput {
    pub version: u32,
    /// The first day that is counted.
    pub since: String,
    pub total: StatsTotals,
    /// Oldest first, and only those with requests.
    pub days: Vec<StatsRow>,
    /// Most tokens first.
    pub models: Vec<StatsRow>,
    /// Most tokens first.
    pub projects: Vec<StatsRow>,
    /// What was left out, and why.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct StatsRow {
    /// The day, the model or the project's folder.
    pub name: String,
    #[serde(flatten)]
    pub totals: StatsTotals,
}

/// The four counts of tokens do not overlap.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct StatsTotals {
    pub requests: u64,
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
    pub cost_usd: f64,
    /// Those that `cost_usd` lacks, because their model's price was unknown.
    pub unpriced_requests: u64,
}

/// Of `config list` and `config get`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct ConfigOutput {
    pub version: u32,
    pub settings: Vec<ConfigValue>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct ConfigValue {
    pub key: String,
    /// Null if it may hold a secret.
    #[cfg_attr(test, ts(type = "unknown"))]
    pub value: Option<serde_json::Value>,
    pub source: ConfigSource,
    /// The file or the variable. Null for a default.
    pub place: Option<String>,
    pub state: ConfigState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ConfigSource {
    Default,
    User,
    Project,
    Environment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ConfigState {
    InForce,
    Overridden,
    /// Until the user trusts the project.
    Untrusted,
    /// It is no setting, or its file may not set it so.
    Ignored,
}
