//! Every provider that the settings and the environment make available.

use std::sync::Arc;

use async_trait::async_trait;
use cowrite_auth::Credentials;
use cowrite_config::{ProviderSettings, Settings, redact, split_model_id};

use crate::builtin::{BUILTIN, Builtin};
use crate::network;
use crate::provider::Provider;
use crate::recent::Recent;
use crate::remote::RemoteModel;
use crate::{Model, ModelChoice, Models, ProviderError, ProviderErrorKind, address, picker};

pub struct Providers {
    /// The user's own come first.
    pub(crate) providers: Vec<Arc<Provider>>,
    recent: Recent,
    pub(crate) settings: Settings,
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
    /// Reads keys from the environment, and of the stored ones only which exist.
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
        let store =
            settings.dirs.as_ref().map(|dirs| Credentials::new(dirs).with_settings(settings));
        let signed_in = store.as_ref().map(Credentials::providers).unwrap_or_default();
        let connect = |(name, own): (&str, &ProviderSettings)| {
            let base_url =
                own.base_url.clone().or_else(|| address::of_local(name, &settings.local));
            let own = ProviderSettings { base_url, ..own.clone() };
            let mut provider = Provider::new(name, &own, variable)?;
            if let Some(dirs) = &settings.dirs {
                provider.keep_in(dirs);
            }
            provider.store = store.clone();
            provider.is_signed_in = signed_in.contains(&provider.name);
            Some(Arc::new(provider))
        };
        let providers = own.chain(builtin).filter_map(connect).collect();
        let recent = settings.dirs.as_ref().map(Recent::new).unwrap_or_default();
        Self { providers, recent, settings: settings.clone() }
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
            title: provider.title().into(),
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

    /// A provider of the user's own is offered even without its key, so that choosing it says why.
    /// A local server needs no key, so only a mention or past use tells that it exists.
    pub(crate) fn offered(&self) -> impl Iterator<Item = &Arc<Provider>> {
        let mut named = self.recent.ids();
        named.extend(self.settings.model.iter().chain(&self.settings.fallback).cloned());
        self.providers.iter().filter(move |provider| {
            self.settings.providers.contains_key(&provider.name)
                || if provider.is_local() { provider.is_in(&named) } else { !provider.lacks_key() }
        })
    }

    pub(crate) fn provider(&self, name: &str) -> Result<&Arc<Provider>, ProviderError> {
        let file = self.settings.user_file.display();
        let Some(provider) = self.providers.iter().find(|provider| provider.name == name) else {
            if self.settings.providers.contains_key(name) || Builtin::named(name).is_some() {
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
        // The AWS chain may find credentials that nothing points at.
        if !provider.lacks_key() || provider.aws.as_ref().is_some_and(|aws| aws.may_sign) {
            return Ok(provider);
        }
        if provider.google.is_some() {
            return Err(crate::google::missing().explain(provider, None));
        }
        Err(credentials(match &provider.key_variable {
            Some(variable) => format!(
                "There is no API key for `{name}`. Set {variable} in the environment that starts \
                 Cowrite and restart it, run `cowrite auth login {name}`, or choose another model."
            ),
            None => format!(
                "You are not signed in to `{name}`. Run `cowrite auth login {name}`, or choose \
                 another model."
            ),
        }))
    }

    fn why_no_model(&self) -> ProviderError {
        let file = self.settings.user_file.display();
        let offered = || Some(&self.offered().find(|one| !one.borrows_credentials())?.name);
        let Some(name) = self.settings.providers.keys().next().or_else(offered) else {
            return credentials(format!(
                "No model is set up. Run `cowrite setup` in a terminal, or send /connect. You can \
                 also set a key such as ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY in the \
                 environment that starts Cowrite, or add a server under [providers.NAME] in {file}."
            ));
        };
        match self.provider(name).map(|provider| (provider, provider.listing.get().fault)) {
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

fn credentials(message: String) -> ProviderError {
    ProviderError { kind: ProviderErrorKind::Credentials, message }
}

#[async_trait]
impl Models for Providers {
    fn choices(&self) -> Vec<ModelChoice> {
        let recent = self.recent.ids();
        let named: Vec<_> = self.settings.model.iter().chain(&recent).collect();
        let mut choices = Vec::new();
        for provider in self.offered() {
            let mut models = provider.models();
            // A model that works may be in no list. But a local server lists all that it has.
            for (name, id) in named.iter().filter_map(|id| id.split_once('/')) {
                let is_gone = !provider.is_hosted() && !models.is_empty();
                if name == provider.name && !is_gone && !models.iter().any(|model| model.id == id) {
                    models.push(provider.info(id));
                }
            }
            choices.extend(
                models.iter().map(|info| picker::choice(&provider.name, provider.title(), info)),
            );
        }
        picker::lift_recent(&mut choices, &recent);
        if let Some(id) = &self.settings.model
            && !choices.iter().any(|choice| choice.id == *id)
        {
            choices.insert(0, ModelChoice::unlisted(id));
        }
        choices
    }

    fn default_id(&self) -> Option<String> {
        if self.settings.model.is_some() {
            return self.settings.model.clone();
        }
        // Someone who set up a server of their own does not expect their code to go to a hosted
        // one whenever that server is down. A table that only adjusts a hosted one says less.
        let own = &self.settings.providers;
        let has_server = own.iter().any(|(name, provider)| {
            provider.base_url.is_some() || Builtin::named(name).is_none_or(Builtin::is_local)
        });
        self.offered()
            .filter(|provider| !has_server || own.contains_key(&provider.name))
            .filter(|provider| !provider.lacks_key())
            .filter(|provider| !provider.borrows_credentials() || own.contains_key(&provider.name))
            .find_map(|provider| Some(format!("{}/{}", provider.name, provider.default_model()?)))
    }

    async fn discover(&self) -> bool {
        let recent = self.recent.ids();
        let asked: Vec<_> = self
            .offered()
            .filter(|provider| provider.wants_list(provider.is_in(&recent)))
            .collect();
        if asked.is_empty() {
            return false;
        }
        let before = (self.choices(), self.default_id());
        let mut requests = Vec::new();
        for provider in asked {
            requests.push(provider.refresh());
        }
        futures::future::join_all(requests).await;
        before != (self.choices(), self.default_id())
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

    #[test]
    fn a_clouds_credentials_offer_its_models_but_never_choose_one() {
        let variable = |name: &str| name.starts_with("AWS_").then(|| "us-east-1".to_owned());
        let ambient = |name: &str| variable(name).filter(|_| !name.contains("BEDROCK"));
        let providers = Providers::with_environment(&Settings::default(), &ambient);
        assert!(providers.choices().iter().any(|choice| choice.provider == "bedrock"));
        assert_eq!(providers.default_id(), None);
        let keyed = Providers::with_environment(&Settings::default(), &variable);
        assert!(keyed.default_id().unwrap().starts_with("bedrock/"));
    }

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
    fn each_hosted_key_gives_a_default_model() {
        let unbundled = ["azure", "ollama-cloud"];
        for builtin in BUILTIN.iter().filter(|builtin| !unbundled.contains(&builtin.name)) {
            for variable in builtin.key_variables {
                let read = |name: &str| (name == *variable).then(|| "k".into());
                let providers = Providers::with_environment(&Settings::default(), &read);
                assert_eq!(providers.open(None).unwrap().origin().provider, builtin.name);
            }
        }
    }

    #[test]
    fn a_hosted_list_is_asked_for_only_after_use_and_then_once_a_day() {
        let providers = with_anthropic_key(&Settings::default());
        let anthropic = providers.provider("anthropic").unwrap();
        assert_eq!([false, true].map(|is_used| anthropic.wants_list(is_used)), [false, true]);
        anthropic.listing.replace(Vec::new());
        assert!(!anthropic.wants_list(true));
    }

    #[test]
    fn the_manual_lists_every_provider() {
        let manual = include_str!("../../../../docs/providers.md");
        for builtin in BUILTIN {
            let start = format!("| `{}` |", builtin.name);
            let row = manual.lines().find(|line| line.starts_with(&start)).unwrap();
            let default = crate::catalogue::models(builtin.name).next().map(|model| model.id);
            let facts = builtin.key_variables.iter().copied().chain(default.as_deref());
            facts.for_each(|fact| assert!(row.contains(&format!("`{fact}`")), "{fact}: {row}"));
        }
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
