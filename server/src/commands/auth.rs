//! `cowrite auth`

use std::io::{IsTerminal, Write, stdin, stdout};

use cowrite_auth::terminal::{self, Method};
use cowrite_auth::{AuthError, Credentials, Status};
use cowrite_config::{Dirs, Settings};
use cowrite_providers::{ProviderStatus, Providers};
use cowrite_secrets::remark;
use serde_json::{Value, json};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cowrite auth login anthropic")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Store a provider's key, typed unseen or piped in, or sign in through a browser
    #[command(after_help = "Example:\n  cowrite auth login anthropic")]
    Login(Login),
    /// Delete a provider's stored credential
    #[command(after_help = "Example:\n  cowrite auth logout anthropic")]
    Logout {
        /// [default: the only one that is stored]
        provider: Option<String>,
        /// Delete every stored credential
        #[arg(long, conflicts_with = "provider")]
        all: bool,
    },
    /// Show which providers have a credential, and from where
    #[command(after_help = "Example:\n  cowrite auth status --json")]
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
struct Login {
    /// Such as anthropic, chatgpt or openrouter [default: ask]
    provider: Option<String>,
    /// Ask for a key, where a browser is the usual way
    #[arg(long, conflicts_with_all = ["browser", "no_open", "new_account"])]
    key: bool,
    /// Use the browser, even if stdin is not a terminal
    #[arg(long)]
    browser: bool,
    /// Use a browser, but only show the address to open
    #[arg(long)]
    no_open: bool,
    /// Sign in to another ChatGPT account than last time
    #[arg(long)]
    new_account: bool,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let dirs = Dirs::discover()?;
    // No project has a say in where a credential comes from.
    let settings = Settings::load(&dirs, None)?;
    let credentials = Credentials::new(&dirs).with_settings(&settings);
    let providers = Providers::new(&settings).statuses();
    super::serve(async {
        match &arguments.action {
            Action::Login(login) => login.run(&providers, &settings, &credentials).await,
            Action::Logout { provider, all } => {
                logout(provider.as_deref(), *all, &providers, &credentials).await
            }
            Action::Status { json } => status(*json, &providers, &credentials),
        }
    })?
}

impl Login {
    async fn run(
        &self,
        providers: &[ProviderStatus],
        settings: &Settings,
        credentials: &Credentials,
    ) -> anyhow::Result<()> {
        let name = match &self.provider {
            Some(name) => name.clone(),
            None if stdin().is_terminal() => {
                let question = format!("Providers: {}\nWhich one? ", names(providers));
                terminal::ask(&question).await?.ok_or(AuthError::Cancelled)?
            }
            None => return Err(no_such_provider(providers)),
        };
        if !providers.iter().any(|provider| provider.name == name) {
            return Err(no_such_provider(providers));
        }
        if self.new_account {
            credentials.forget_registrations().await?;
        }
        let method = match self {
            Self { key: true, .. } => Method::Key,
            Self { no_open: true, .. } => Method::Address,
            Self { browser: true, .. } => Method::Browser,
            _ => Method::Usual,
        };
        let status = terminal::sign_in(&name, method, settings, credentials).await?;
        writeln!(stdout(), "{name}: {status}.")?;
        if let Some(variable) = variable_in_use(providers, &name) {
            remark(&format!("cowrite: {variable} is set, and is used instead until you unset it."));
        }
        Ok(())
    }
}

async fn logout(
    provider: Option<&str>,
    all: bool,
    providers: &[ProviderStatus],
    credentials: &Credentials,
) -> anyhow::Result<()> {
    let stored: Vec<_> = credentials.status()?.into_iter().map(|status| status.provider).collect();
    let chosen = match provider.map(str::to_owned) {
        Some(name) if stored.contains(&name) || providers.iter().any(|it| it.name == name) => {
            vec![name]
        }
        Some(_) => return Err(no_such_provider(providers)),
        None if stored.is_empty() => return Ok(writeln!(stdout(), "No credential is stored.")?),
        None if all || stored.len() == 1 => stored,
        None => {
            let advice = format!("Name one of {}, or give --all.", stored.join(", "));
            return Err(AuthError::BadInput(advice).into());
        }
    };
    for name in chosen {
        let outcome =
            if credentials.remove(&name).await? { "deleted" } else { "nothing was stored" };
        writeln!(stdout(), "{name}: {outcome}.")?;
        if let Some(variable) = variable_in_use(providers, &name) {
            remark(&format!("cowrite: {variable} is set, and is used until you unset it."));
        }
    }
    Ok(())
}

fn status(
    as_json: bool,
    providers: &[ProviderStatus],
    credentials: &Credentials,
) -> anyhow::Result<()> {
    let stored = credentials.status()?;
    let keyed = providers.iter().map(|provider| provider.name.as_str());
    let mut names: Vec<_> =
        keyed.filter(|name| variable_in_use(providers, name).is_some()).collect();
    names.extend(stored.iter().map(|status| status.provider.as_str()));
    names.sort_unstable();
    names.dedup();
    let rows = names.iter().map(|&name| {
        let status = stored.iter().find(|status| status.provider == name);
        (name, variable_in_use(providers, name), status)
    });

    let mut out = stdout().lock();
    if as_json {
        let rows: Vec<Value> = rows.map(json_row).collect();
        return Ok(writeln!(out, "{:#}", json!({"providers": rows}))?);
    }
    if names.is_empty() {
        writeln!(out, "No key is set or stored. `cowrite auth login` stores one.")?;
    }
    let width = names.iter().map(|name| name.len()).max().unwrap_or_default();
    for (name, variable, status) in rows {
        let sources = [
            variable.map(|variable| format!("a key in {variable}")),
            status.map(Status::to_string),
        ];
        let sources: Vec<_> = sources.into_iter().flatten().collect();
        writeln!(out, "{name:width$}  {}", sources.join("; not in use: "))?;
    }
    Ok(())
}

fn json_row((name, variable, status): (&str, Option<&str>, Option<&Status>)) -> Value {
    let stored =
        status.map(|it| json!({"kind": it.kind, "account": it.account, "place": it.place}));
    json!({"provider": name, "variable": variable, "stored": stored})
}

fn variable_in_use<'a>(providers: &'a [ProviderStatus], name: &str) -> Option<&'a str> {
    providers.iter().find(|provider| provider.name == name)?.variable_in_use()
}

/// Does not repeat the name, which may be a key typed in the wrong place.
fn no_such_provider(providers: &[ProviderStatus]) -> anyhow::Error {
    AuthError::BadInput(format!("Name one of these providers: {}.", names(providers))).into()
}

fn names(providers: &[ProviderStatus]) -> String {
    let names: Vec<_> = providers.iter().map(|provider| provider.name.as_str()).collect();
    names.join(", ")
}
