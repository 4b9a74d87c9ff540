//! `cowrite run`: one prompt, with nobody to ask.

mod host;
mod input;
mod outcome;
mod runner;

use std::path::PathBuf;
use std::sync::Arc;

use cowrite_agent::{Agent, Choice, Opening};
use cowrite_config::{Dirs, LimitSettings};
use cowrite_protocol::run::{RunEvent, RunLine, RunOutput, VERSION};
use cowrite_workspace::link::Link;

pub use self::input::Input;
pub(crate) use self::outcome::Outcome;
pub(crate) use self::runner::Runner;
use crate::failure::Failure;
use crate::interrupts::Interrupts;
use crate::streams::{conclude, print_json, print_text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    JsonLines,
}

/// The session to work in.
pub struct Setup {
    pub agent: Arc<Agent>,
    pub dirs: Dirs,
    pub link: Arc<Link>,
    /// With symlinks resolved.
    pub cwd: PathBuf,
    pub opening: Opening,
    pub choices: Vec<Choice>,
    pub limits: LimitSettings,
}

pub async fn run(setup: Setup, input: Input, format: Format) -> Result<(), Failure> {
    let outcome = work(setup, input, format).await.unwrap_or_else(Outcome::from);
    let (result, failure) = outcome.into_parts();
    let printed = match format {
        Format::Text => print_text(&result.answer),
        Format::Json => print_json(&RunOutput { version: VERSION, result }),
        Format::JsonLines => {
            print_json(&RunLine { version: VERSION, event: RunEvent::Result(result) })
        }
    };
    conclude(printed, failure)
}

async fn work(setup: Setup, input: Input, format: Format) -> Result<Outcome, Failure> {
    let mut interrupts = Interrupts::watch(setup.limits.time_s)?;
    let blocks = tokio::select! {
        blocks = input.blocks(&setup.link) => blocks?,
        stop = interrupts.next() => return Ok(Outcome::before_session(stop)),
    };
    let mut runner = Runner::open(setup, format, interrupts).await?;
    let outcome = runner.ask(blocks).await;
    runner.close().await;
    Ok(outcome)
}
