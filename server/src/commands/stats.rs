//! `cowrite stats`

use std::io::{Write, stdout};

use cowrite_agent::Archive;
use cowrite_config::Dirs;
use cowrite_headless::sessions::Selection;
use cowrite_headless::stats::{self, Midnight};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cowrite stats --days 7 --project")]
pub(crate) struct Arguments {
    /// How many days to count, today included
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    days: u16,
    /// Count only the current folder's project
    #[arg(long)]
    project: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let archive = Archive::new(&Dirs::discover()?);
    let project = arguments.project.then(super::project_root).transpose()?;
    let midnight = if arguments.json { Midnight::Utc } else { Midnight::Local };
    let output =
        stats::gather(&Selection { archive: &archive, project }, arguments.days, midnight)?;
    if arguments.json {
        return Ok(writeln!(stdout(), "{}", serde_json::to_string_pretty(&output)?)?);
    }
    super::warn(&output.warnings);
    Ok(write!(stdout(), "{}", stats::text(&output))?)
}
