//! `cowrite acp`

use std::io::{stdin, stdout};
use std::sync::Arc;

use cowrite_config::Dirs;
use cowrite_demo::{SCRIPTED_FLAG, ScriptedModels};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cowrite acp")]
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
    let models = arguments.scripted.then(|| Arc::new(ScriptedModels) as _);
    let agent = cowrite::wiring::agent(Dirs::discover()?, Vec::new(), models);
    Ok(super::serve(cowrite_acp::serve(agent, cowrite::wiring::link_folder(), stdin(), stdout()))??)
}
