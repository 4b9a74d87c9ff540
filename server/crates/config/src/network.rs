//! `[retry]`, `[local]` and `[sign_in]`: how patiently, and where, models are reached.

use serde::Deserialize;
use url::Url;

use crate::providers::http_url;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct RetrySettings {
    /// For one request, the first included.
    pub attempts: u32,
    pub first_delay_ms: u64,
}

impl Default for RetrySettings {
    fn default() -> Self {
        Self { attempts: 6, first_delay_ms: 500 }
    }
}

/// Where to look for a running server, in place of its usual port.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct LocalSettings {
    #[serde(deserialize_with = "http_url")]
    pub ollama: Option<Url>,
    #[serde(deserialize_with = "http_url")]
    pub lm_studio: Option<Url>,
    #[serde(deserialize_with = "http_url")]
    pub llama_cpp: Option<Url>,
}

/// The authorisation servers, in place of the vendors' own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct SignInSettings {
    #[serde(deserialize_with = "http_url")]
    pub chatgpt_issuer: Option<Url>,
    #[serde(deserialize_with = "http_url")]
    pub openrouter_url: Option<Url>,
}
