//! `[providers.NAME]`: a server of the user's own, or changes to a built-in provider.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DialectName {
    OpenaiChat,
    Anthropic,
}

impl DialectName {
    pub fn id(self) -> &'static str {
        match self {
            Self::OpenaiChat => "openai-chat",
            Self::Anthropic => "anthropic",
        }
    }
}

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

pub(crate) fn by_name<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<BTreeMap<String, ProviderSettings>, D::Error> {
    let providers = BTreeMap::<String, ProviderSettings>::deserialize(input)?;
    match providers.keys().find(|name| name.is_empty() || name.contains('/')) {
        Some(name) => Err(D::Error::custom(format!("`{name}` must be a name without a slash"))),
        None => Ok(providers),
    }
}

pub(crate) fn http_url<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Url>, D::Error> {
    match Url::parse(&String::deserialize(input)?) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Some(url)),
        _ => Err(D::Error::custom("expected a URL that starts with http:// or https://")),
    }
}

/// The error does not repeat the value, which is most likely a key pasted in the wrong place.
fn variable_name<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let name = String::deserialize(input)?;
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err(D::Error::custom("expected the name of an environment variable, not a key"));
    }
    Ok(Some(name))
}
