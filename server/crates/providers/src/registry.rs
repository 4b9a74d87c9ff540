//! Every provider that the settings and the environment make available.

use std::sync::Arc;

use async_trait::async_trait;
use cowrite_config::{ProviderSettings, Settings, redact, split_model_id};

use crate::builtin::BUILTIN;
use crate::network;
use crate::provider::Provider;
use crate::remote::RemoteModel;
use crate::{Model, ModelChoice, ModelInfo, Models, ProviderError, ProviderErrorKind};

pub struct Providers {
    /// The user's own come first.
    providers: Vec<Arc<Provider>>,
    settings: Settings,
}

/// A provider as `setup` and `doctor` show it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProviderStatus {
    pub name: String,
    pub title: String,
    /// Any one of these may hold its key.
    pub key_variables: Vec<String>,
    pub address: String,
    /// It has what it needs to be asked, which for some is nothing.
    pub has_credentials: bool,
    /// One of the built-in servers that the user runs.
    pub is_local: bool,
    /// The user's file has a table for it.
    pub is_own: bool,
}

impl Providers {
    /// Reads keys from the environment, and does no I/O.
    pub fn new(settings: &Settings) -> Self {
        Self::conceal_keys(settings);
        Self::with_environment(settings, &|name| std::env::var(name).ok())
    }

    /// Has every provider's key in the environment redacted from now on, in use or not.
    pub fn conceal_keys(settings: &Settings) {
        let own = settings.providers.values().filter_map(|own| own.api_key_env.as_deref());
        let own = own.chain(settings.providers.values().flat_map(network::secret_variables));
        let names = own.chain(usual_key_variables());
        names.filter_map(|name| std::env::var(name).ok()).for_each(|key| redact::learn(key.trim()));
    }

    pub(crate) fn with_environment(
        settings: &Settings,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let unchanged = ProviderSettings::default();
        let own = settings.providers.iter().map(|(name, provider)| (name.as_str(), provider));
        let builtin = (BUILTIN.iter().map(|builtin| (builtin.name, &unchanged)))
            .filter(|(name, _)| !settings.providers.contains_key(*name));
        let providers = own
            .chain(builtin)
            .filter_map(|(name, provider)| Provider::new(name, provider, variable).map(Arc::new))
            .collect();
        Self { providers, settings: settings.clone() }
    }

    /// The environment variables that hold keys. Child processes must not inherit them.
    pub fn key_variables(&self) -> Vec<String> {
        let own = self.settings.providers.values().filter_map(|own| own.api_key_env.clone());
        let in_headers = self.settings.providers.values().flat_map(network::secret_variables);
        let own = own.chain(in_headers.map(str::to_owned));
        let mut names: Vec<_> = usual_key_variables().map(str::to_owned).chain(own).collect();
        names.sort();
        names.dedup();
        names
    }

    pub fn statuses(&self) -> Vec<ProviderStatus> {
        let status = |provider: &Arc<Provider>| ProviderStatus {
            name: provider.name.clone(),
            title: provider.builtin.map_or(provider.name.as_str(), |builtin| builtin.title).into(),
            key_variables: match (&provider.settings.api_key_env, provider.builtin) {
                (None, Some(builtin)) => {
                    builtin.key_variables.iter().map(|&name| name.into()).collect()
                }
                (own, _) => own.iter().cloned().collect(),
            },
            address: provider.http.address(),
            has_credentials: !provider.lacks_key(),
            is_local: provider.is_local(),
            is_own: self.settings.providers.contains_key(&provider.name),
        };
        self.providers.iter().map(status).collect()
    }

    /// Every known model of the providers on offer, each with its provider's name.
    pub fn all_models(&self) -> Vec<(String, ModelInfo)> {
        let mut all = Vec::new();
        for provider in self.offered() {
            all.extend(
                provider.models().iter().map(|id| (provider.name.clone(), provider.info(id))),
            );
        }
        all
    }

    /// A provider of the user's own is offered even without its key, so that choosing it says why.
    fn offered(&self) -> impl Iterator<Item = &Arc<Provider>> {
        (self.providers.iter()).filter(|provider| {
            !(provider.lacks_key() || provider.is_local())
                || self.settings.providers.contains_key(&provider.name)
        })
    }

    fn provider(&self, name: &str) -> Result<&Arc<Provider>, ProviderError> {
        let file = self.settings.user_file.display();
        let Some(provider) = self.providers.iter().find(|provider| provider.name == name) else {
            if self.settings.providers.contains_key(name) {
                return Err(setup(format!(
                    "[providers.{name}] has no base_url. Add one in {file}."
                )));
            }
            let names: Vec<_> =
                self.providers.iter().map(|provider| provider.name.as_str()).collect();
            return Err(setup(format!(
                "There is no provider named `{name}`. Use one of {}, or add [providers.{name}] to {file}.",
                names.join(", ")
            )));
        };
        match &provider.key_variable {
            // The AWS chain may find credentials that nothing points at.
            _ if provider.aws.as_ref().is_some_and(|aws| aws.may_sign) => Ok(provider),
            Some(variable) if provider.lacks_key() => Err(ProviderError {
                kind: ProviderErrorKind::Credentials,
                message: format!(
                    "There is no API key for `{name}`. Set {variable} in the environment that \
                     starts Cowrite and restart it, or choose another model."
                ),
            }),
            _ => Ok(provider),
        }
    }

    fn why_no_model(&self) -> ProviderError {
        let file = self.settings.user_file.display();
        let Some(name) = self.settings.providers.keys().next() else {
            let variables: Vec<_> = usual_key_variables().collect();
            return ProviderError {
                kind: ProviderErrorKind::Credentials,
                message: format!(
                    "No model is set up. Set an API key ({}) in the environment that starts \
                     Cowrite, or add a server under [providers.NAME] in {file}. Then restart Cowrite.",
                    variables.join(", ")
                ),
            };
        };
        match self.provider(name).map(|provider| (provider, provider.listing_fault())) {
            Err(error) => error,
            Ok((provider, Some(fault))) => fault.explain(provider, None),
            Ok((provider, None)) => setup(format!(
                "`{name}` at {} has named no models. Check that the server is running and has \
                 one loaded, or set model = \"{name}/MODEL\" in {file}.",
                provider.http.address()
            )),
        }
    }
}

fn usual_key_variables<'a>() -> impl Iterator<Item = &'a str> {
    BUILTIN.iter().flat_map(|builtin| builtin.key_variables).copied()
}

fn setup(message: String) -> ProviderError {
    ProviderError { kind: ProviderErrorKind::Setup, message }
}

fn choice(provider: &str, model: &str) -> ModelChoice {
    ModelChoice { id: format!("{provider}/{model}"), name: model.into(), provider: provider.into() }
}

#[async_trait]
impl Models for Providers {
    fn choices(&self) -> Vec<ModelChoice> {
        let mut choices = Vec::new();
        for provider in self.offered() {
            choices.extend(provider.models().iter().map(|model| choice(&provider.name, model)));
        }
        if let Some(Ok((provider, model))) = self.settings.model.as_deref().map(split_model_id) {
            let configured = choice(provider, model);
            if !choices.contains(&configured) {
                choices.insert(0, configured);
            }
        }
        choices
    }

    fn default_id(&self) -> Option<String> {
        if self.settings.model.is_some() {
            return self.settings.model.clone();
        }
        // Someone who set up a server of their own does not expect their code to go to a hosted
        // one whenever that server is down.
        let own = &self.settings.providers;
        self.offered()
            .filter(|provider| own.is_empty() || own.contains_key(&provider.name))
            .filter(|provider| !provider.lacks_key())
            .find_map(|provider| Some(choice(&provider.name, provider.models().first()?).id))
    }

    async fn discover(&self) -> bool {
        let asked: Vec<_> = self.offered().map(|provider| provider.discover()).collect();
        futures::future::join_all(asked).await.contains(&true)
    }

    fn open(&self, id: Option<&str>) -> Result<Arc<dyn Model>, ProviderError> {
        let id = id.map(str::to_owned).or_else(|| self.default_id());
        let id = id.ok_or_else(|| self.why_no_model())?;
        let (provider, model) = split_model_id(&id)
            .map_err(|problem| setup(format!("{problem}. Choose a listed model.")))?;
        Ok(Arc::new(RemoteModel {
            provider: Arc::clone(self.provider(provider)?),
            id: model.into(),
            retry: self.settings.retry,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_anthropic_key(settings: &Settings) -> Providers {
        Providers::with_environment(settings, &|name| {
            (name == "ANTHROPIC_API_KEY").then(|| "k".into())
        })
    }

    #[test]
    fn a_key_is_enough() {
        let providers = with_anthropic_key(&Settings::default());
        assert_eq!(providers.open(None).unwrap().origin().model, "claude-sonnet-5-5");
        assert!(providers.choices().iter().all(|choice| choice.provider == "anthropic"));
        let error = providers.open(Some("groq/a/b")).err().unwrap();
        assert!(error.message.contains("Set GROQ_API_KEY"), "{error}");
    }

    #[test]
    fn a_hosted_provider_never_stands_in_for_the_users_own() {
        let local = ProviderSettings {
            base_url: Some("http://127.0.0.1:1".parse().unwrap()),
            api_key_env: Some("LOCAL_KEY".into()),
            ..ProviderSettings::default()
        };
        let settings =
            Settings { providers: [("local".into(), local)].into(), ..Settings::default() };
        let providers = with_anthropic_key(&settings);
        assert!(providers.open(None).err().unwrap().message.contains("Set LOCAL_KEY"));
        assert!(providers.key_variables().contains(&"LOCAL_KEY".to_owned()));
    }
}
