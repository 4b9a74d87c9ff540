//! Stored sessions, for reports. Reading takes no lock, so a session may be open meanwhile.
//!
//! Every method blocks, and none needs settings or a model.

use cowrite_config::Dirs;
use cowrite_providers::Usage;
use jiff::Timestamp;

use crate::error::AgentError;
use crate::event::Event;
use crate::log;
use crate::store::{SessionId, SessionSummary, Store};
use crate::transcript::Transcript;

pub struct Archive(Store);

/// What one request to a model used.
pub struct Charge {
    /// The session's start, if its log is too old to say more.
    pub at: Timestamp,
    pub model: String,
    pub tokens: Usage,
    /// In US dollars, if the model's price was known.
    pub cost: Option<f64>,
}

impl Archive {
    pub fn new(dirs: &Dirs) -> Self {
        Self(Store::new(dirs.sessions()))
    }

    /// Newest first. Each log is opened only when it is reached.
    pub fn sessions(
        &self,
    ) -> Result<impl Iterator<Item = Result<SessionSummary, AgentError>>, AgentError> {
        Ok(self.0.logs()?.into_iter().map(|(updated, id)| self.0.summary(id, updated)))
    }

    /// The one session whose id starts or ends with `name`.
    pub fn find(&self, name: &str) -> Result<SessionSummary, AgentError> {
        self.0.find(&name.to_lowercase())
    }

    /// As [`Self::find`], even if the log is damaged.
    pub fn id(&self, name: &str) -> Result<SessionId, AgentError> {
        self.0.locate(&name.to_lowercase()).map(|(_, id)| id)
    }

    pub fn transcript(&self, id: SessionId) -> Result<Transcript, AgentError> {
        self.0.read(id).map(Transcript::of)
    }

    /// With its summaries and sub-agents, and without what a fork copied.
    pub fn charges(&self, id: SessionId) -> Result<Vec<Charge>, AgentError> {
        let (header, events) = log::usage(&self.0.path(id))?;
        let charge = |event: Event| match event {
            Event::Usage { model, tokens, cost, at, .. }
            | Event::Spent { model, tokens, cost, at } => {
                Some(Charge { at: at.unwrap_or(header.created), model, tokens, cost })
            }
            _ => None,
        };
        Ok(events.into_iter().filter_map(charge).collect())
    }

    pub fn check_closed(&self, id: SessionId) -> Result<(), AgentError> {
        self.0.claim(id).map(drop)
    }

    /// Fails if the session is open.
    pub fn delete(&self, id: SessionId) -> Result<(), AgentError> {
        self.0.delete(id)
    }
}
