//! `cowrite setup`: a provider, its credentials, a model, one request, and then the settings.
//!
//! The user's file changes only after the model has answered.

use std::io::{Write, stdout};

use cowrite_auth::terminal::{self, Method};
use cowrite_auth::{AuthError, Credentials};
use cowrite_config::{Dirs, Edit, Settings, parse_http_url, split_model_id};
use cowrite_providers::{LocalServer, ProviderErrorKind, ProviderStatus, Providers};
use url::Url;

use crate::SetupError;
use crate::dialogue::{ask, confirm, numbered, pick, printable, say, wrapped};

/// What the command line has already answered.
#[derive(Clone, Debug, Default)]
pub struct Wishes {
    pub provider: Option<String>,
    /// `provider/model`, or the model alone if `provider` or `url` is given.
    pub model: Option<String>,
    pub url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    Ask,
    /// Takes the default of every question.
    Assume,
    /// As `Assume`, but prints the settings, and neither proves nor saves them.
    Print,
}

/// The provider being tried, and its address if the user's file must record one.
struct Candidate {
    name: String,
    url: Option<Url>,
}

struct Setup {
    settings: Settings,
    credentials: Credentials,
    statuses: Vec<ProviderStatus>,
    without_address: Vec<String>,
    local: Vec<LocalServer>,
    manner: Manner,
}

pub async fn choose_model(dirs: &Dirs, wishes: Wishes, manner: Manner) -> Result<(), SetupError> {
    let mut settings = Settings::load(dirs, None)?;
    settings.warnings.iter().for_each(|warning| say(warning));
    // Someone is waiting, and would rather hear of a fault at once.
    settings.retry.attempts = 1;
    let (wished, mut model) = wishes.parse()?;
    let providers = Providers::new(&settings);
    let local = providers.local_servers(wished.as_ref().map(|it| it.name.as_str())).await;
    let (statuses, without_address) = (providers.statuses(), providers.without_address());
    let credentials = Credentials::new(dirs).with_settings(&settings);
    let setup = Setup { settings, credentials, statuses, without_address, local, manner };
    let mut wished = wished.map(|wished| setup.complete(wished)).transpose()?;

    let (id, edit) = loop {
        let mut candidate = match wished.take() {
            Some(wished) => wished,
            None => setup.pick_provider().await?,
        };
        candidate.find_api(&setup.settings).await;
        match setup.try_out(&candidate, model.take()).await {
            Ok(id) => break (id.clone(), candidate.edit(&id)),
            Err(error @ SetupError::SignIn(AuthError::Cancelled | AuthError::Input(_))) => {
                return Err(error);
            }
            Err(error @ (SetupError::Provider(_) | SetupError::SignIn(_)))
                if manner == Manner::Ask =>
            {
                say(&format!("\n{error}\n"));
            }
            Err(error) => return Err(error),
        }
    };
    if manner == Manner::Print {
        return Ok(write!(stdout(), "{}", edit.snippet())?);
    }
    let saved = edit.save(dirs).inspect_err(|_| say(&format!("To add:\n\n{}", edit.snippet())))?;
    let standing = if saved { "is saved as the model" } else { "is already the model" };
    writeln!(
        stdout(),
        "{} works, and {standing} in {}.",
        printable(&id),
        dirs.config_file().display()
    )?;
    if let Some(other) = Settings::load(dirs, None)?.model.filter(|other| *other != id) {
        say(&format!("COWRITE_MODEL overrides it with {other}. Unset that variable."));
    }
    Ok(())
}

impl Wishes {
    fn parse(self) -> Result<(Option<Candidate>, Option<String>), SetupError> {
        let url = self.url.as_deref().map(server_url).transpose()?;
        let (name, model) = match (self.provider, self.model) {
            (None, Some(id)) if url.is_none() || id.contains('/') => {
                let (name, model) = split_model_id(&id).map_err(|problem| {
                    SetupError::Usage(format!("{problem}. `cowrite models` lists them."))
                })?;
                (Some(name.to_owned()), Some(model.to_owned()))
            }
            (None, model) => (url.as_ref().map(name_for), model),
            named => named,
        };
        Ok((name.map(|name| Candidate { name, url }), model))
    }
}

impl Setup {
    fn status(&self, name: &str) -> Option<&ProviderStatus> {
        self.statuses.iter().find(|status| status.name == name)
    }

    fn provider_names(&self) -> impl Iterator<Item = &str> {
        let with_address = self.statuses.iter().map(|status| status.name.as_str());
        with_address.chain(self.without_address.iter().map(String::as_str))
    }

    fn running(&self, name: &str) -> Option<&LocalServer> {
        self.local.iter().find(|server| server.name == name)
    }

    fn current(&self) -> Option<(&str, &str)> {
        split_model_id(self.settings.model.as_deref()?).ok()
    }

    /// Checks the name, and gives a local server the address at which it was found.
    fn complete(&self, Candidate { name, url }: Candidate) -> Result<Candidate, SetupError> {
        if url.is_none() && self.without_address.contains(&name) {
            return Err(SetupError::Usage(format!(
                "`{name}` needs its address. Give it with --url."
            )));
        }
        if url.is_none() && self.status(&name).is_none() {
            return Err(SetupError::Usage(format!(
                "There is no such provider. Give a server's address, or use one of:\n{}",
                wrapped(self.provider_names())
            )));
        }
        if name.is_empty() || name.contains('/') {
            return Err(SetupError::Usage("Give the provider a name without a slash.".into()));
        }
        let has_url = self.settings.providers.get(&name).is_some_and(|it| it.base_url.is_some());
        let found = self.running(&name).filter(|_| !has_url).map(|server| server.url.clone());
        Ok(Candidate { url: url.or(found), name })
    }

    /// What needs no sign-in, likeliest first, each with the reason.
    fn ready(&self) -> Vec<(&ProviderStatus, String)> {
        let reason = |status: &ProviderStatus| match self.running(&status.name) {
            Some(server) => Some(format!("running at {}", server.url)),
            None if status.is_own => Some("in your settings".into()),
            None if status.is_local || !status.has_credentials => None,
            None => Some(
                status.variable_in_use().map_or("signed in".into(), |it| format!("{it} is set")),
            ),
        };
        let mut ready: Vec<_> =
            self.statuses.iter().filter_map(|status| Some((status, reason(status)?))).collect();
        ready.sort_by_key(|(status, _)| {
            let is_current = self.current().is_some_and(|(name, _)| name == status.name);
            let is_empty = self.running(&status.name).is_some_and(|it| !it.has_models);
            (!is_current, is_empty, !status.is_own, status.is_local)
        });
        ready
    }

    async fn pick_provider(&self) -> Result<Candidate, SetupError> {
        let ready = self.ready();
        let named = |name: &str| self.complete(Candidate { name: name.into(), url: None });
        if self.manner != Manner::Ask {
            // A model that was chosen is never replaced unasked, even if it does not work now.
            let current = self.current().map(|(name, _)| name);
            let first = current.or(ready.first().map(|(status, _)| status.name.as_str()));
            return named(first.ok_or_else(|| {
                SetupError::Usage(
                    "Found no API key, and no running Ollama, LM Studio or llama.cpp. Set a key, \
                     start a server, or run `cowrite setup` with no flags to sign in."
                        .into(),
                )
            })?);
        }

        say(if ready.is_empty() { "Found no API key and no local server." } else { "Found:" });
        for (index, (status, reason)) in ready.iter().enumerate() {
            say(&format!("{:>3}  {:<14} {reason}", index + 1, status.name));
        }
        let others =
            self.provider_names().filter(|name| ready.iter().all(|(it, _)| it.name != *name));
        say("You can type the address of an OpenAI-compatible server, or one of:");
        say(&wrapped(others));
        loop {
            let answer = ask("Provider", ready.first().map(|_| "1")).await?;
            let candidate = match numbered(&ready, &answer) {
                Some((status, _)) => named(&status.name),
                None if answer.contains(':') => match server_url(&answer) {
                    Ok(url) => {
                        let name = ask("A name for it", Some(&name_for(&url))).await?;
                        self.complete(Candidate { name, url: Some(url) })
                    }
                    Err(error) => Err(error),
                },
                None if self.without_address.contains(&answer) => {
                    let url = server_url(&ask("Its base URL", None).await?);
                    url.map(|url| Candidate { name: answer, url: Some(url) })
                }
                None if self.status(&answer).is_some() => named(&answer),
                None => named(&answer.to_lowercase()),
            };
            match candidate {
                Err(SetupError::Usage(correction)) => say(&correction),
                candidate => return candidate,
            }
        }
    }

    /// Gives the `provider/model` that worked.
    async fn try_out(
        &self,
        candidate: &Candidate,
        mut model: Option<String>,
    ) -> Result<String, SetupError> {
        let (name, settings) = (&candidate.name, candidate.laid_over(&self.settings));
        let status = self.status(name);
        // A key in the environment would win over a stored one.
        let can_sign_in = self.manner == Manner::Ask
            && status.and_then(ProviderStatus::variable_in_use).is_none();
        let lacks_credentials = Providers::new(&settings).lacks_credentials(name);
        let mut signs_in = can_sign_in && lacks_credentials;
        loop {
            if signs_in {
                let stored = terminal::sign_in(name, Method::Usual, &settings, &self.credentials);
                say(&format!("{name}: {}.", stored.await?));
            }
            match self.prove(&Providers::new(&settings), name, &mut model).await {
                Err(SetupError::Provider(error))
                    if can_sign_in && error.kind == ProviderErrorKind::Credentials =>
                {
                    say(&error.message);
                    signs_in = confirm("Sign in now?").await?;
                    if !signs_in {
                        return Err(error.into());
                    }
                }
                outcome => return outcome,
            }
        }
    }

    async fn prove(
        &self,
        providers: &Providers,
        name: &str,
        model: &mut Option<String>,
    ) -> Result<String, SetupError> {
        let model = match model {
            Some(model) => model,
            None => model.insert(self.pick_model(providers, name).await?),
        };
        let id = format!("{name}/{model}");
        if self.manner != Manner::Print {
            say(&format!("Sending {id} one small request…"));
            providers.prove(&id).await?;
        }
        Ok(id)
    }

    async fn pick_model(&self, providers: &Providers, name: &str) -> Result<String, SetupError> {
        let current = self.current().filter(|(provider, _)| *provider == name).map(|it| it.1);
        if let Some(current) = current.filter(|_| self.manner != Manner::Ask) {
            return Ok(current.into());
        }
        let listed = providers.reach(name).await;
        let mut known = providers.models_of(name);
        known.sort_by_key(|model| (Some(model.id.as_str()) != current, !model.tools));
        let models: Vec<_> = known.into_iter().map(|model| model.id).collect();
        match listed {
            // Not every server has a list, and the user may know a name.
            Err(error) if error.kind == ProviderErrorKind::Setup && self.manner == Manner::Ask => {
                say(&error.message);
            }
            Err(_) if self.manner == Manner::Print && !models.is_empty() => {}
            Err(error) => return Err(error.into()),
            Ok(_) => {}
        }
        let none = format!("`{name}` lists no model. Load or pull one, or");
        if self.manner != Manner::Ask {
            let none = || SetupError::Usage(format!("{none} name it with --model."));
            return models.into_iter().next().ok_or_else(none);
        }
        say(&if models.is_empty() {
            format!("{none} type its name.")
        } else {
            format!("Models of {name}:")
        });
        pick("Model", &models).await
    }
}

impl Candidate {
    /// Servers print their bare address as they start, and most keep their API under `/v1`.
    async fn find_api(&mut self, settings: &Settings) {
        let bare = self.url.as_ref().filter(|url| url.path() == "/");
        let Some(mut url) = bare.cloned() else { return };
        url.set_path("/v1");
        let below = Self { name: self.name.clone(), url: Some(url) };
        if self.has_api(settings).await == Some(false)
            && below.has_api(settings).await == Some(true)
        {
            *self = below;
        }
    }

    /// `None` if the server does not say, as when it is down.
    async fn has_api(&self, settings: &Settings) -> Option<bool> {
        let answer = Providers::new(&self.laid_over(settings)).reach(&self.name).await;
        match answer.map_err(|error| error.kind) {
            Ok(Some(_)) | Err(ProviderErrorKind::Credentials) => Some(true),
            Ok(None) | Err(ProviderErrorKind::Setup) => Some(false),
            Err(_) => None,
        }
    }

    fn laid_over(&self, settings: &Settings) -> Settings {
        let mut settings = settings.clone();
        if self.url.is_some() {
            let provider = settings.providers.entry(self.name.clone()).or_default();
            provider.base_url.clone_from(&self.url);
        }
        settings
    }

    fn edit(&self, id: &str) -> Edit {
        let edit = Edit::default().set(&["model"], id);
        match &self.url {
            Some(url) => edit.set(&["providers", &self.name, "base_url"], url.as_str()),
            None => edit,
        }
    }
}

/// Takes the base of an address that was copied from a vendor's example of a request.
fn server_url(text: &str) -> Result<Url, SetupError> {
    let mut url = parse_http_url(text).ok_or_else(|| {
        SetupError::Usage("An address looks like http://localhost:8000/v1. Give it whole.".into())
    })?;
    if let Some(base) = url.path().trim_end_matches('/').strip_suffix("/chat/completions") {
        let base = base.to_owned();
        url.set_path(&base);
    }
    Ok(url)
}

fn name_for(url: &Url) -> String {
    url.domain()
        .filter(|&host| host != "localhost")
        .map_or("local".into(), |it| it.replace('.', "-"))
}
