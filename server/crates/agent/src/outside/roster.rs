//! Which other agents there are: those in the user's settings, and the vendors' on `PATH`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use cowrite_config::{AgentSettings, Settings};
use cowrite_providers::ModelChoice;

use crate::error::AgentError;
use crate::session::Shared;

pub(super) const PROVIDER: &str = "agent";

/// A name, the programs that go by it, and their arguments.
const VENDORS: [(&str, &[&str], &[&str]); 3] = [
    ("claude", &["claude-agent-acp", "claude-code-acp"], &[]),
    ("codex", &["codex-acp"], &[]),
    ("gemini", &["gemini"], &["--acp"]),
];

/// The vendors' agents that were found, once a session has looked.
#[derive(Default)]
struct Installed(OnceLock<Vec<&'static str>>);

/// The agent's name, if this model id is one's. A provider that the user calls `agent` wins.
pub(super) fn name_in<'a>(id: &'a str, settings: &Settings) -> Option<&'a str> {
    let name = id.strip_prefix(PROVIDER)?.strip_prefix('/')?;
    (!settings.providers.contains_key(PROVIDER)).then_some(name)
}

/// Reads the settings again if it must, since the user may just have added the agent.
pub(super) fn find(name: &str, session: &Shared) -> Result<AgentSettings, AgentError> {
    if let Some(agent) = session.settings().agents.get(name) {
        return Ok(agent.clone());
    }
    let mut settings = session.agent.settings(session.workspace.project())?;
    settings.agents.remove(name).or_else(|| installed(name)).ok_or_else(|| {
        let install = VENDORS.iter().find(|vendor| vendor.0 == name);
        let install =
            install.map(|(_, programs, _)| format!("Put `{}` on PATH, or add", programs[0]));
        AgentError::Invalid(format!(
            "There is no agent `{name}`. {} `[agents.{name}]` with its `command` to {}.",
            install.as_deref().unwrap_or("Add"),
            settings.user_file.display()
        ))
    })
}

/// Looks on `PATH`, and says whether that adds to the menu.
pub(crate) async fn discover(session: &Shared) -> bool {
    let look = || VENDORS.iter().map(|vendor| vendor.0).filter(|name| installed(name).is_some());
    let found: Vec<_> =
        tokio::task::spawn_blocking(move || look().collect()).await.unwrap_or_default();
    !found.is_empty() && session.tool_state::<Installed>().0.set(found).is_ok()
}

pub(crate) fn choices(session: &Shared) -> Vec<ModelChoice> {
    let (settings, installed) = (session.settings(), session.tool_state::<Installed>());
    let vendors = installed.0.get().into_iter().flatten().copied();
    let vendors = vendors.filter(|name| !settings.agents.contains_key(*name));
    let choice = |name: &str| ModelChoice {
        id: format!("{PROVIDER}/{name}"),
        name: name.into(),
        provider: PROVIDER.into(),
        group: "Other agents".into(),
        summary: "Has its own model, tools and sign-in".into(),
    };
    settings.agents.keys().map(String::as_str).chain(vendors).map(choice).collect()
}

fn installed(name: &str) -> Option<AgentSettings> {
    let (_, programs, args) = VENDORS.iter().find(|vendor| vendor.0 == name)?;
    let command = programs.iter().find_map(|program| on_path(program))?;
    Some(AgentSettings {
        command: command.to_str()?.into(),
        args: args.iter().map(ToString::to_string).collect(),
        env: BTreeMap::new(),
    })
}

fn on_path(program: &str) -> Option<PathBuf> {
    let extensions: &[&str] = if cfg!(windows) { &["exe", "cmd"] } else { &[""] };
    let path = std::env::var_os("PATH")?;
    // A relative entry would let a cloned project supply the program.
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders
        .flat_map(|folder| {
            extensions.iter().map(move |end| folder.join(program).with_extension(end))
        })
        .find(|file| file.is_file())
}
