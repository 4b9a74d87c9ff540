//! `cowrite doctor`

use std::io::{Write, stdout};

use cowrite_config::Dirs;
use cowrite_setup::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cowrite doctor --json")]
pub(crate) struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let (dirs, root) = (Dirs::discover()?, super::project_root()?);
    let report = super::serve(Report::gather(&dirs, &root, &cowrite::wiring::link_folder()))?;
    if arguments.json {
        writeln!(stdout(), "{}", serde_json::to_string_pretty(&report)?)?;
    } else {
        write!(stdout(), "{report}")?;
    }
    anyhow::ensure!(report.ok, "The agent cannot work until each fault is fixed.");
    Ok(())
}
