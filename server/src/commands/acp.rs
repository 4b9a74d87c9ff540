//! `cowrite acp`

use std::io::{stdin, stdout};
use std::sync::Arc;

use cowrite_agent::Agent;
use cowrite_config::Dirs;
use cowrite_demo::{SCRIPTED_FLAG, ScriptedModels};
use cowrite_providers::Providers;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Ignored: some editors always pass it
    #[arg(long = "stdio")]
    _stdio: bool,
    /// Run `cowrite setup` instead: editors add this to sign in through a terminal
    #[arg(long = cowrite_acp::LOGIN_FLAG)]
    pub(crate) login: bool,
    #[arg(long = SCRIPTED_FLAG, hide = true)]
    scripted: bool,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let dirs = Dirs::discover()?;
    let mut tools = cowrite_tools::builtin(dirs.cache());
    cowrite_mcp::install(&mut tools);
    let agent = if arguments.scripted {
        Agent::new(dirs, tools, cowrite_acp::dial, |_| Arc::new(ScriptedModels))
    } else {
        Agent::new(dirs, tools, cowrite_acp::dial, |settings| Arc::new(Providers::new(settings)))
    };
    Ok(super::serve(cowrite_acp::serve(agent, super::link_folder(), stdin(), stdout()))??)
}
