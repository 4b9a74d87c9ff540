//! The chat in a terminal. It draws inline, so the terminal's scrollback keeps working.
//!
//! What can no longer change is printed once, and then belongs to the terminal. Only the few lines
//! below it are ever drawn again.

mod approval;
mod calls;
mod chat;
mod completion;
mod composer;
mod diff;
mod external;
mod form;
mod highlight;
mod history;
mod host;
mod markdown;
mod picker;
mod plain;
mod screen;
mod shell;
mod status;
mod talk;
mod theme;
mod transcript;
mod tty;
mod wrap;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use cowrite_agent::{Agent, AgentError, Choice, Opening};
use cowrite_config::{Dirs, Settings};
use cowrite_workspace::link::Link;

use crate::theme::Theme;

/// What a chat begins with.
pub struct Start {
    pub agent: Arc<Agent>,
    pub dirs: Dirs,
    pub settings: Settings,
    pub link: Arc<Link>,
    pub cwd: PathBuf,
    pub opening: Opening,
    pub choices: Vec<Choice>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Quit,
    /// With the signal's number.
    Signal(i32),
}

#[derive(Debug, thiserror::Error)]
pub enum ChatError {
    #[error(transparent)]
    Agent(#[from] AgentError),
    #[error("Cannot use the terminal: {0}. Run `cowrite --continue` in another.")]
    Terminal(#[from] io::Error),
}

/// Chats until the user leaves. Stdin and stdout must be a terminal.
pub async fn run(start: Start) -> Result<Exit, ChatError> {
    let theme = Theme::load(&start.settings, &start.dirs).map_err(AgentError::from)?;
    if tty::is_dumb() { plain::run(start, theme).await } else { chat::run(start, theme).await }
}
