//! Starting a session, and prompting it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use cowrite_agent::{self as inner, Choice, Folders, PromptBlock, SessionId};
use cowrite_config::Dirs;
use cowrite_providers::{Model, Models};
use cowrite_workspace::link::{self, Link};

use super::host::{self, LastWords, Nobody};
use super::provider::{self, Only};
use super::tool;
use crate::{Host, Provider, Tool, wiring};

/// One conversation about one project. Dropping it cancels its turn and ends what it started.
pub struct Session {
    session: inner::Session,
    id: SessionId,
    words: LastWords,
}

type MakeHost = Box<dyn FnOnce(LastWords, Arc<Link>) -> Arc<dyn inner::Host> + Send>;

/// What a session starts with. Whatever is left out comes from the user's settings.
#[must_use]
pub struct Builder {
    folder: PathBuf,
    home: Option<PathBuf>,
    earlier: Option<String>,
    choices: Vec<(&'static str, String)>,
    tools: Vec<Arc<dyn inner::Tool>>,
    model: Option<Arc<dyn Model>>,
    host: MakeHost,
}

/// How a turn ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Answer {
    /// What the model said after its last call.
    pub text: String,
    /// Why there is no more.
    pub stop: Stop,
}

/// Why a turn ended. The [`Host`] gets a notice with the details.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The model has finished, or a call was rejected and it waits to hear why.
    Done,
    /// [`Session::cancel`] was called.
    Cancelled,
    /// A limit on output, steps, time or cost was reached, or the model went in circles.
    Limit,
    /// The model declined.
    Refusal,
}

/// Its message names the cause and the next step.
#[derive(Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

fn error(cause: impl fmt::Display) -> Error {
    Error(cause.to_string())
}

fn make_host(host: impl Host) -> MakeHost {
    Box::new(|words, link| Arc::new(host::Adapter { host, words, link }))
}

impl Session {
    /// Begins to describe a session that works in `folder`.
    pub fn builder(folder: impl Into<PathBuf>) -> Builder {
        Builder {
            folder: folder.into(),
            home: None,
            earlier: None,
            choices: Vec::new(),
            tools: Vec::new(),
            model: None,
            host: make_host(Nobody),
        }
    }

    /// For [`Builder::resume`].
    pub fn id(&self) -> String {
        self.id.to_string()
    }

    /// Runs a turn, or a slash command. After an error the session can go on.
    pub async fn prompt(&self, text: impl Into<String>) -> Result<Answer, Error> {
        let stop = self.session.prompt(vec![PromptBlock::Text(text.into())]).await;
        let text = self.words.take();
        let stop = match stop.map_err(error)? {
            inner::Stop::Done => Stop::Done,
            inner::Stop::Cancelled => Stop::Cancelled,
            inner::Stop::Refusal => Stop::Refusal,
            inner::Stop::OutputLimit
            | inner::Stop::StepLimit
            | inner::Stop::TimeLimit
            | inner::Stop::CostLimit
            | inner::Stop::Repeating => Stop::Limit,
        };
        Ok(Answer { text, stop })
    }

    /// Stops the running turn.
    pub fn cancel(&self) {
        self.session.cancel();
    }

    /// Waits until the session is stored and can be opened elsewhere.
    pub async fn close(self) {
        self.session.close().await;
    }
}

impl Builder {
    /// Keeps settings, sessions and credentials in this folder, as `COWRITE_HOME` does.
    pub fn home(self, folder: impl Into<PathBuf>) -> Self {
        Self { home: Some(folder.into()), ..self }
    }

    /// Goes on with a stored session.
    pub fn resume(self, id: impl Into<String>) -> Self {
        Self { earlier: Some(id.into()), ..self }
    }

    /// `ask`, `accept-edits`, `auto`, `plan` or `chat`.
    pub fn mode(mut self, mode: impl Into<String>) -> Self {
        self.choices.push(("mode", mode.into()));
        self
    }

    /// `provider/model`, of the providers in the user's settings.
    pub fn model(mut self, id: impl Into<String>) -> Self {
        self.choices.push(("model", id.into()));
        self
    }

    /// Adds a tool. One with a built-in tool's name replaces it.
    pub fn tool(mut self, tool: impl Tool) -> Self {
        self.tools.push(Arc::new(tool::Adapter::new(tool)));
        self
    }

    /// Sends every request to this provider.
    pub fn provider(self, provider: impl Provider) -> Self {
        Self { model: Some(Arc::new(provider::Adapter(provider))), ..self }
    }

    /// Shows the session to this host, and asks it for approvals.
    pub fn host(self, host: impl Host) -> Self {
        Self { host: make_host(host), ..self }
    }

    /// Reads the settings, and opens the session.
    pub async fn start(self) -> Result<Session, Error> {
        let home = self.home.map(std::path::absolute).transpose().map_err(error)?;
        let (dirs, link_folder) = match home {
            Some(home) => (Dirs::under(&home), link::folder(Some(&home))),
            None => (Dirs::discover().map_err(error)?, wiring::link_folder()),
        };
        let mut choices = self.choices;
        choices.extend(self.model.as_ref().map(|model| ("model", model.id())));
        let models = self.model.map(|model| Arc::new(Only(model)) as Arc<dyn Models>);
        let agent = wiring::agent(dirs, self.tools, models);

        let words = LastWords::default();
        let host = (self.host)(words.clone(), Arc::new(Link::new(link_folder, None)));
        let cwd = std::path::absolute(self.folder).map_err(error)?;
        let folders = Folders { cwd, extra_roots: Vec::new() };
        let id =
            self.earlier.as_deref().map_or(Ok(SessionId::fresh()), str::parse).map_err(error)?;
        let session = match self.earlier {
            Some(_) => agent.open(id, folders, host, false).await,
            None => agent.create(id, folders, host),
        };
        let session = session.map_err(error)?;
        for (option, value) in choices {
            Choice::parse(option, &value)
                .and_then(|choice| session.choose(choice))
                .map_err(error)?;
        }
        Ok(Session { session, id, words })
    }
}
