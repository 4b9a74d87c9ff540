//! `cowrite` with no subcommand

use std::io::{self, IsTerminal};
use std::sync::Arc;

use cowrite::wiring;
use cowrite_agent::{Choice, Opening};
use cowrite_config::{Dirs, Settings};
use cowrite_headless::Failure;
use cowrite_providers::{Models, Providers};
use cowrite_terminal::{ChatError, Exit, Start};
use cowrite_workspace::link::Link;

use super::session::SessionFlags;
use crate::exit::Usage;

pub(crate) const EXAMPLES: &str = "\
With no command, Cowrite chats in this terminal.

Examples:
  cowrite                 Chat about the current folder's project
  cowrite --continue      Go on with its latest session
  cowrite --mode plan     Plan first, and change nothing";

/// Shells report a death by signal as this plus the signal's number.
const SIGNALLED: i32 = 128;

pub(crate) fn run(flags: &SessionFlags) -> anyhow::Result<()> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        let advice = "The chat needs a terminal. In a pipe or a script, use `cowrite run`.";
        return Err(Usage(advice.into()).into());
    }
    let (opening, choices) = (flags.opening(), flags.choices()?);
    let (dirs, root) = (Dirs::discover()?, super::project_root()?);
    let mut settings = Settings::load(&dirs, Some(&root))?;
    let names_model = choices.iter().any(|choice| matches!(choice, Choice::Model(_)));
    if opening == Opening::New && !names_model && lacks_model(&settings) {
        super::setup::run(super::setup::Arguments::default())?;
        settings = Settings::load(&dirs, Some(&root))?;
    }
    let cwd = super::current_dir()?;
    let exit = super::serve(async {
        let agent = wiring::agent(dirs.clone(), Vec::new(), None);
        let link = Arc::new(Link::new(wiring::link_folder(), None));
        cowrite_terminal::run(Start { agent, dirs, settings, link, cwd, opening, choices }).await
    })?;
    match exit {
        Ok(Exit::Quit) => Ok(()),
        Ok(Exit::Signal(number)) => std::process::exit(SIGNALLED + number),
        Err(ChatError::Agent(error)) => Err(Failure::from(error).into()),
        Err(error) => Err(error.into()),
    }
}

/// A provider that the user has set up may still list its models.
fn lacks_model(settings: &Settings) -> bool {
    settings.model.is_none()
        && settings.providers.is_empty()
        && Providers::new(settings).default_id().is_none()
}
