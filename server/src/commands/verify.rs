//! `cowrite verify`

use cowrite_config::Dirs;
use cowrite_headless::verify::verify;

const EXAMPLES: &str = "\
Examples:
  cowrite verify
  cowrite verify test apps/web
  cowrite verify --json

It exits with 5 if a check fails.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// build, lint or test; all three if left out
    check: Option<String>,
    /// A package's folder, or a file in it
    path: Option<String>,
    /// Print the results as one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(Arguments { check, path, json }: &Arguments) -> anyhow::Result<()> {
    let words: Vec<_> = check.iter().chain(path).cloned().collect();
    let cwd = super::current_dir()?.canonicalize()?;
    Ok(super::serve(verify(&Dirs::discover()?, &cwd, &words, *json))??)
}
