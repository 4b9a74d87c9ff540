//! `cowrite completions`

use std::io::{Write, stdout};

use clap_complete::Shell;

const EXAMPLES: &str = "Examples:
  source <(cowrite completions bash)
  cowrite completions zsh > ~/.zfunc/_cowrite
  cowrite completions fish > ~/.config/fish/completions/cowrite.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    shell: Shell,
}

pub(crate) fn run(arguments: &Arguments, mut cli: clap::Command) -> anyhow::Result<()> {
    // The generator panics if a write fails, as it does on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut cli, "cowrite", &mut script);
    Ok(stdout().write_all(&script)?)
}
