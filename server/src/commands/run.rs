//! `cowrite run`

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::sync::Arc;

use cowrite::wiring;
use cowrite_agent::{Choice, Opening};
use cowrite_config::{Dirs, LimitSettings};
use cowrite_headless::run::{self, Input, Setup};
use cowrite_workspace::link::Link;

use super::session::SessionFlags;

const EXAMPLES: &str = "\
Examples:
  cowrite run \"Explain src/main.py\"
  git diff | cowrite run \"Write a commit message for this\"
  cowrite run --mode accept-edits --format json --file crash.log \"Fix this crash\"
  cowrite run --continue \"Now add a test\"

Exit codes: 0 done, 1 other, 2 usage or settings, 3 denied, 4 provider, 5 tool, 130 cancelled";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// What to do. Piped text is attached to it, or is the prompt if there is none
    prompt: Option<String>,
    /// Attach a text file or an image; can be repeated
    #[arg(short, long = "file", value_name = "PATH")]
    files: Vec<PathBuf>,
    /// What goes to stdout
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    session: SessionFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The answer
    Text,
    /// One object, at the end
    Json,
    /// A line for each event, as it happens
    Jsonl,
}

#[derive(clap::Args)]
pub(super) struct LimitFlags {
    /// Stop after this many requests to the model
    #[arg(long, value_name = "N")]
    max_steps: Option<NonZeroU32>,
    /// Stop after this long, even in the middle of a reply or a command
    #[arg(long, value_name = "SECONDS")]
    max_time: Option<NonZeroU64>,
    /// Make no more requests once this many US dollars are spent
    #[arg(long, value_name = "USD", value_parser = dollars)]
    max_cost: Option<f64>,
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.parse().ok().filter(|amount: &f64| amount.is_finite() && *amount > 0.0);
    amount.ok_or("expected US dollars, more than zero")
}

pub(super) fn setup(
    opening: Opening,
    choices: Vec<Choice>,
    flags: &LimitFlags,
) -> anyhow::Result<Setup> {
    let dirs = Dirs::discover()?;
    Ok(Setup {
        agent: wiring::agent(dirs.clone(), Vec::new(), None),
        dirs,
        link: Arc::new(Link::new(wiring::link_folder(), None)),
        cwd: super::current_dir()?.canonicalize()?,
        opening,
        choices,
        limits: LimitSettings {
            steps: flags.max_steps,
            time_s: flags.max_time,
            cost_usd: flags.max_cost,
        },
    })
}

pub(crate) fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { prompt, files, format, session, limits } = arguments;
    let setup = setup(session.opening(), session.choices()?, &limits)?;
    let format = match format {
        Format::Text => run::Format::Text,
        Format::Json => run::Format::Json,
        Format::Jsonl => run::Format::JsonLines,
    };
    Ok(super::serve(run::run(setup, Input { prompt, files }, format))??)
}
