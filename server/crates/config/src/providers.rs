//! `[providers.NAME]`: a server of the user's own, or changes to a built-in provider.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::PathBuf;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use url::Url;

/// Every field is optional, because a built-in provider supplies what is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct ProviderSettings {
    pub dialect: Option<DialectName>,
    #[serde(deserialize_with = "http_url")]
    pub base_url: Option<Url>,
    #[serde(deserialize_with = "variable_name")]
    pub api_key_env: Option<String>,
    pub models: Vec<String>,
    pub context_window: Option<NonZeroU64>,
    pub max_output_tokens: Option<NonZeroU64>,
    pub idle_timeout_s: Option<NonZeroU64>,
    /// A value may hold `${VARIABLE}`.
    pub headers: BTreeMap<String, String>,
    #[serde(deserialize_with = "http_url")]
    pub proxy: Option<Url>,
    pub ca_file: Option<PathBuf>,
    /// Of AWS.
    pub region: Option<String>,
    pub profile: Option<String>,
    /// Of Google Cloud.
    pub project: Option<String>,
    pub location: Option<String>,
    /// Of Ollama.
    #[serde(deserialize_with = "duration")]
    pub keep_alive: Option<String>,
    pub model: BTreeMap<String, ModelSettings>,
}

/// `[providers.NAME.model."ID"]`: corrections to what is known of one model.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct ModelSettings {
    pub name: Option<String>,
    pub dialect: Option<DialectName>,
    pub context_window: Option<NonZeroU64>,
    pub max_output_tokens: Option<NonZeroU64>,
    pub tools: Option<bool>,
    pub images: Option<bool>,
    pub reasoning: Option<bool>,
    #[serde(deserialize_with = "effort_levels")]
    pub efforts: Option<Vec<String>>,
    pub price: Option<PriceSettings>,
}

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct PriceSettings {
    #[serde(deserialize_with = "dollars")]
    pub input: Option<f64>,
    #[serde(deserialize_with = "dollars")]
    pub output: Option<f64>,
    #[serde(deserialize_with = "dollars")]
    pub cache_read: Option<f64>,
    #[serde(deserialize_with = "dollars")]
    pub cache_write: Option<f64>,
}

/// `dollars` lets no NaN in.
impl Eq for PriceSettings {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DialectName {
    OpenaiChat,
    OpenaiResponses,
    Anthropic,
    Gemini,
    Bedrock,
    Ollama,
}

impl DialectName {
    pub fn id(self) -> &'static str {
        match self {
            Self::OpenaiChat => "openai-chat",
            Self::OpenaiResponses => "openai-responses",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::Bedrock => "bedrock",
            Self::Ollama => "ollama",
        }
    }
}

/// Every vendor's levels of effort, from low to high.
pub const EFFORT_SCALE: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

/// Splits `provider/model`. The model part may hold slashes.
pub fn split_model_id(id: &str) -> Result<(&str, &str), String> {
    id.split_once('/')
        .filter(|(provider, model)| !provider.is_empty() && !model.is_empty())
        .ok_or_else(|| format!("`{id}` is not of the form provider/model"))
}

pub(crate) fn model_id<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let id = String::deserialize(input)?;
    split_model_id(&id).map_err(D::Error::custom)?;
    Ok(Some(id))
}

pub(crate) fn model_ids<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let ids = Vec::<String>::deserialize(input)?;
    ids.iter().try_for_each(|id| split_model_id(id).map(drop)).map_err(D::Error::custom)?;
    Ok(ids)
}

/// Gives them from low to high, however they were written.
fn effort_levels<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Vec<String>>, D::Error> {
    let mut levels = Vec::<String>::deserialize(input)?;
    if let Some(odd) = levels.iter().find(|level| !EFFORT_SCALE.contains(&level.as_str())) {
        return Err(D::Error::unknown_variant(odd, &EFFORT_SCALE));
    }
    levels.sort_by_key(|level| EFFORT_SCALE.iter().position(|known| known == level));
    Ok(Some(levels))
}

fn dollars<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(input)? {
        amount if amount.is_finite() && amount >= 0.0 => Ok(Some(amount)),
        _ => Err(D::Error::custom("expected US dollars for a million tokens, zero or more")),
    }
}

pub(crate) fn by_name<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<BTreeMap<String, ProviderSettings>, D::Error> {
    let providers = BTreeMap::<String, ProviderSettings>::deserialize(input)?;
    match providers.keys().find(|name| name.is_empty() || name.contains('/')) {
        Some(name) => Err(D::Error::custom(format!("`{name}` must be a name without a slash"))),
        None => Ok(providers),
    }
}

/// `None` unless it is an address that starts with `http://` or `https://`.
pub fn parse_http_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

pub(crate) fn http_url<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Url>, D::Error> {
    let expected = || D::Error::custom("expected a URL that starts with http:// or https://");
    parse_http_url(&String::deserialize(input)?).map(Some).ok_or_else(expected)
}

/// Ollama takes either form, so people write both.
fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a time such as \"2h\", or a number of seconds")]
    enum Written {
        Seconds(i64),
        Text(String),
    }
    Ok(Some(match Written::deserialize(input)? {
        Written::Seconds(seconds) => seconds.to_string(),
        Written::Text(text) => text,
    }))
}

/// The error does not repeat the value, which is most likely a key pasted in the wrong place.
fn variable_name<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let name = String::deserialize(input)?;
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err(D::Error::custom("expected the name of an environment variable, not a key"));
    }
    Ok(Some(name))
}
