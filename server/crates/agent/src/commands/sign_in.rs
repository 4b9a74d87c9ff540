//! `/connect`, `/auth` and `/logout`.
//!
//! The chat is stored and shown, so it never takes a key: keys are entered in a terminal.

use cowrite_auth::{Credentials, Route, SignIn};
use cowrite_config::{Settings, split_model_id};
use cowrite_providers::{ProviderErrorKind, ProviderStatus, Providers};

use super::{Command, CommandInfo, Named, named};
use crate::agent::Agent;
use crate::error::AgentError;
use crate::prompt::PromptBlock;
use crate::session::{Conversation, Shared};

/// Stands in the conversation for what may have been a key.
const DROPPED: &str = "[not stored]";

pub(super) const CONNECT: Command = Command {
    info: CommandInfo {
        name: "connect",
        description: "Sign in to a provider",
        hint: Some("provider"),
    },
    run: |conversation, name| Box::pin(connect(conversation, name)),
};

pub(super) const AUTH: Command = Command {
    info: CommandInfo { name: "auth", description: "Show where you are signed in", hint: None },
    run: |conversation, rest| {
        Box::pin(async move { Accounts::read(&conversation.shared, rest)?.list() })
    },
};

pub(super) const LOGOUT: Command = Command {
    info: CommandInfo {
        name: "logout",
        description: "Remove a provider's stored credentials",
        hint: Some("provider"),
    },
    run: |conversation, name| Box::pin(log_out(&conversation.shared, name)),
};

/// Of a prompt with one of these commands, keeps only the command and a provider's name. People
/// paste keys here, and redaction knows only some keys by sight.
pub(crate) fn without_keys(blocks: Vec<PromptBlock>, shared: &Shared) -> Vec<PromptBlock> {
    let kept = named(&blocks).find_map(|Named { name, rest, .. }| {
        let mut words = rest.split_whitespace().peekable();
        [CONNECT, AUTH, LOGOUT].iter().find(|command| command.info.name == name)?;
        let names = Accounts::read(shared, "").map(|it| it.names()).unwrap_or_default();
        let provider = words.next_if(|word| names.iter().any(|name| name == word));
        let words = [Some(name), provider, words.next().map(|_| DROPPED)];
        Some(format!("/{}", words.into_iter().flatten().collect::<Vec<_>>().join(" ")))
    });
    kept.map_or(blocks, |text| vec![PromptBlock::Text(text)])
}

impl Agent {
    /// Removes every stored credential. Open sessions must then reconnect.
    pub async fn log_out(&self) -> Result<(), AgentError> {
        let settings = Settings::load(&self.dirs, None).unwrap_or_default();
        let credentials = Credentials::new(&self.dirs).with_settings(&settings);
        let mut outcome = Ok(());
        for status in credentials.status()? {
            outcome = outcome.and(credentials.remove(&status.provider).await.map(drop));
        }
        Ok(outcome?)
    }
}

/// The settings and credentials as they are now, since a terminal may just have changed them.
struct Accounts {
    settings: Settings,
    providers: Providers,
    credentials: Credentials,
}

impl Accounts {
    /// Refuses an argument from which something was dropped.
    fn read(shared: &Shared, argument: &str) -> Result<Self, AgentError> {
        let settings = shared.agent.settings(shared.workspace.project())?;
        let credentials = Credentials::new(&shared.agent.dirs).with_settings(&settings);
        let accounts = Self { providers: Providers::new(&settings), settings, credentials };
        let Some(name) = argument.strip_suffix(DROPPED).map(str::trim) else { return Ok(accounts) };
        Err(AgentError::Invalid(if name.is_empty() {
            format!(
                "That is not a provider's name, so it was dropped in case it is a key. Keys are \
                 entered in a terminal, with `cowrite auth login`.\n\nProviders: {}.",
                quoted(accounts.names())
            )
        } else {
            format!(
                "Keys are never taken in the chat, so what followed the name was dropped. Run \
                 `cowrite auth login {name}` in a terminal, then `/connect {name}` here."
            )
        }))
    }

    /// A credential can outlive its provider's settings.
    fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.providers.statuses().into_iter().map(|it| it.name).collect();
        let mut stored = self.credentials.providers();
        stored.retain(|name| !names.contains(name));
        names.append(&mut stored);
        names
    }

    fn variable_in_use(&self, name: &str) -> Option<String> {
        let statuses = self.providers.statuses();
        let status = statuses.iter().find(|status| status.name == name);
        status.and_then(ProviderStatus::variable_in_use).map(str::to_owned)
    }

    fn list(&self) -> Result<String, AgentError> {
        let (stored, in_use) = (self.credentials.status()?, self.providers.in_use());
        let line = |name: String| {
            let stored = stored.iter().find(|status| status.provider == name);
            let source = match (self.variable_in_use(&name), stored) {
                (Some(variable), None) => format!("a key in `{variable}`"),
                (Some(variable), Some(stored)) => {
                    format!("a key in `{variable}`, used instead of {stored}")
                }
                (None, Some(stored)) => stored.to_string(),
                (None, None) if !in_use.contains(&name) => return None,
                (None, None) if self.providers.lacks_credentials(&name) => "no credentials".into(),
                (None, None) => "needs no key".into(),
            };
            Some(format!("- `{name}`: {source}\n"))
        };
        let lines: String = self.names().into_iter().filter_map(line).collect();
        let lines = if lines.is_empty() { "No provider is set up.\n" } else { &lines };
        Ok(format!("{lines}\nAdd a provider with `/connect NAME`."))
    }
}

async fn connect(conversation: &mut Conversation, name: &str) -> Result<String, AgentError> {
    let accounts = Accounts::read(&conversation.shared, name)?;
    if name.is_empty() {
        return Ok(format!(
            "{} These sign in through a browser: `chatgpt`, `openrouter`.\n\nProviders: {}.",
            accounts.list()?,
            quoted(accounts.names())
        ));
    }
    let is_in_use = accounts.providers.in_use().iter().any(|it| it == name);
    if !is_in_use && !accounts.providers.lacks_credentials(name) {
        return Ok(format!(
            "Run `cowrite setup --provider {name}` in a terminal, then `/connect {name}` here."
        ));
    }
    // A key in the environment would win over a stored one.
    let can_sign_in = accounts.variable_in_use(name).is_none();
    match (accounts.providers.reach(name).await, Route::of(name)) {
        (Ok(_), _) => {}
        (Err(error), _) if error.kind != ProviderErrorKind::Credentials || !can_sign_in => {
            return Ok(error.message);
        }
        (Err(_), None) => {
            return Ok(format!(
                "`{name}` needs a working key, and keys are never taken in the chat. Run `cowrite \
                 auth login {name}` in a terminal, then `/connect {name}` here."
            ));
        }
        (Err(_), Some(route)) => {
            let sign_in = SignIn::begin(route, &accounts.settings, accounts.credentials).await?;
            cowrite_net::open_in_browser(sign_in.url().as_str());
            conversation.notice(format!(
                "[Sign in to {name}]({}) in your browser, or stop this turn to give up. If the \
                 browser is on another machine, run `cowrite auth login {name}` in a terminal.",
                sign_in.url()
            ));
            sign_in.wait().await?;
        }
    }
    conversation.shared.reconnect()?;
    conversation.shared.discover_models().await;
    Ok(format!("`{name}` is connected. {}", next_step(&conversation.shared, name)))
}

fn next_step(shared: &Shared, name: &str) -> String {
    match shared.choices().model {
        Some(id) if split_model_id(&id).is_ok_and(|it| it.0 == name) => {
            format!("The model is `{id}`.")
        }
        _ => "Choose one of its models in the picker, or with `/model`.".into(),
    }
}

async fn log_out(shared: &Shared, name: &str) -> Result<String, AgentError> {
    let accounts = Accounts::read(shared, name)?;
    let model = shared.choices().model.unwrap_or_default();
    let name = match split_model_id(&model) {
        _ if !name.is_empty() => name,
        Ok((provider, _)) => provider,
        Err(_) => return Ok("Name the provider: `/logout NAME`. `/auth` lists them.".into()),
    };
    let removed = accounts.credentials.remove(name).await;
    shared.reconnect()?;
    let outcome = if removed? {
        format!("The stored credentials of `{name}` are removed.")
    } else {
        format!("Nothing is stored for `{name}`.")
    };
    Ok(match accounts.variable_in_use(name) {
        Some(variable) => format!("{outcome} The key in `{variable}` is used until you unset it."),
        None => outcome,
    })
}

fn quoted(names: Vec<String>) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
