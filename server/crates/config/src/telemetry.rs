//! `[telemetry]`: where traces and metrics go. With no endpoint, none are made.

use std::collections::BTreeMap;

use serde::Deserialize;
use url::Url;

use crate::providers::http_url;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct TelemetrySettings {
    /// An OTLP/HTTP receiver, with or without `/v1/traces`.
    #[serde(deserialize_with = "http_url")]
    pub endpoint: Option<Url>,
    pub headers: BTreeMap<String, String>,
    /// Whether prompts, replies, and the arguments and results of calls go along.
    pub content: bool,
}
