//! Finding out, while someone waits, whether a provider works and which local servers are running.

use std::time::Duration;

use futures::future::join_all;
use reqwest::Url;
use serde_json::json;
use tokio::time::timeout;

use crate::builtin::{BUILTIN, Builtin};
use crate::fault::Fault;
use crate::{
    Effort, Message, ModelInfo, Models, Part, ProviderError, ProviderStatus, Providers, Request,
    ToolSpec,
};

const LOCAL: [&str; 3] = ["ollama", "lm-studio", "llama-cpp"];
const LOCAL_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalServer {
    /// Of its built-in provider.
    pub name: &'static str,
    pub url: Url,
    pub has_models: bool,
}

impl ProviderStatus {
    /// The variable that holds its key, if one does. It wins over a stored credential.
    pub fn variable_in_use(&self) -> Option<&str> {
        let is_set = |name: &&str| std::env::var(name).is_ok_and(|key| !key.trim().is_empty());
        self.key_variables.iter().map(String::as_str).find(is_set)
    }
}

impl Providers {
    /// The user's own providers, those with credentials, and those that the settings' models name.
    pub fn in_use(&self) -> Vec<String> {
        let named: Vec<_> =
            self.settings.model.iter().chain(&self.settings.fallback).cloned().collect();
        let offered: Vec<_> = self.offered().map(|provider| &provider.name).collect();
        (self.providers.iter())
            .filter(|provider| offered.contains(&&provider.name) || provider.is_in(&named))
            .map(|provider| provider.name.clone())
            .collect()
    }

    /// The providers that have no status, because only the user knows their address.
    pub fn without_address(&self) -> Vec<String> {
        let own = self.settings.providers.keys().cloned();
        let mut names: Vec<_> = own.chain(BUILTIN.iter().map(|it| it.name.to_owned())).collect();
        names.retain(|name| self.providers.iter().all(|provider| provider.name != *name));
        names.sort();
        names.dedup();
        names
    }

    /// With or without credentials, the default first.
    pub fn models_of(&self, name: &str) -> Vec<ModelInfo> {
        let provider = self.providers.iter().find(|provider| provider.name == name);
        provider.map(|provider| provider.models()).unwrap_or_default()
    }

    pub fn lacks_credentials(&self, name: &str) -> bool {
        self.statuses().iter().any(|status| status.name == name && !status.has_credentials)
    }

    /// Asks a provider for its models, which costs nothing. `None` if it keeps no list.
    pub async fn reach(&self, name: &str) -> Result<Option<Vec<String>>, ProviderError> {
        let provider = self.provider(name)?;
        if !provider.builtin.is_none_or(Builtin::has_list) {
            return Ok(None);
        }
        match provider.refresh().await {
            Ok(models) => Ok(Some(models)),
            Err(Fault::Status { status: 404 | 405 | 501, .. }) if !provider.models().is_empty() => {
                Ok(None)
            }
            Err(fault) => Err(outside_a_turn(fault.explain(provider, None))),
        }
    }

    /// Sends one small request. It offers a tool, since a server that refuses tools is of no use.
    pub async fn prove(&self, id: &str) -> Result<(), ProviderError> {
        let text = json!({"type": "string"});
        let tool = ToolSpec {
            name: "note".into(),
            description: "Keeps a note.".into(),
            parameters: json!({"type": "object", "properties": {"text": text}, "required": ["text"]}),
        };
        let request = Request {
            system: "This is a test of the connection.",
            tools: &[tool],
            messages: &[Message::User { parts: vec![Part::text("Reply with the one word: OK")] }],
            effort: Effort::Default,
            cache_key: "setup",
        };
        self.open(Some(id))?.complete(request, &mut |_| {}).await.map(drop).map_err(outside_a_turn)
    }

    /// The servers that answer with a list of models. `only` keeps the search to one name.
    pub async fn local_servers(&self, only: Option<&str>) -> Vec<LocalServer> {
        let look_for = async |name| {
            let provider = self.provider(name).ok()?;
            let usual = Url::parse(Builtin::named(name)?.base_url).ok();
            let url = provider.settings.base_url.clone().or(usual)?;
            let models = timeout(LOCAL_TIMEOUT, provider.refresh()).await.ok()?.ok()?;
            Some(LocalServer { name, url, has_models: !models.is_empty() })
        };
        let wanted = LOCAL.into_iter().filter(|&name| only.is_none_or(|only| only == name));
        join_all(wanted.map(&look_for)).await.into_iter().flatten().collect()
    }
}

/// A fault's next step assumes a turn that `/retry` can repeat, and here there is none.
fn outside_a_turn(mut error: ProviderError) -> ProviderError {
    error.message = (error.message.replace("/retry to try again", "/retry"))
        .replace("Send /retry", "Try again")
        .replace("send /retry", "try again");
    error
}
