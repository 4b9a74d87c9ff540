//! The folder of session logs. It has no index, so no shared file can block or break a session.

use std::fmt;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use cowrite_config::create_private_folder;
use jiff::Timestamp;

use crate::error::AgentError;
use crate::log::{self, Log, storage};

const PAGE_SIZE: usize = 100;
const EXTENSION: &str = "jsonl";

/// A UUID, and therefore safe to use as a file name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionId(uuid::Uuid);

impl SessionId {
    pub fn fresh() -> Self {
        Self(uuid::Uuid::now_v7())
    }
}

impl FromStr for SessionId {
    type Err = AgentError;

    fn from_str(text: &str) -> Result<Self, AgentError> {
        text.parse().map(Self).map_err(|_| AgentError::UnknownSession(text.to_owned()))
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SessionSummary {
    pub id: SessionId,
    pub cwd: PathBuf,
    /// None until the first prompt.
    pub title: Option<String>,
    pub updated: Timestamp,
}

/// Newest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SessionPage {
    pub sessions: Vec<SessionSummary>,
    pub next_cursor: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Store {
    folder: PathBuf,
}

impl Store {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub(crate) fn path(&self, id: SessionId) -> PathBuf {
        self.folder.join(format!("{id}.{EXTENSION}"))
    }

    /// Where a session's tools may keep files.
    pub(crate) fn scratch(&self, id: SessionId) -> PathBuf {
        self.folder.join(id.to_string())
    }

    /// Where changes wait that a kill kept from a session's journal. None if the session is gone.
    pub(crate) fn inbox(&self, session: &str) -> Option<PathBuf> {
        let id = session.parse().ok().filter(|id| self.path(*id).exists())?;
        Some(self.scratch(id).join("intents"))
    }

    pub(crate) fn create(&self, id: SessionId, cwd: &Path) -> Result<Log, AgentError> {
        create_private_folder(&self.folder).map_err(storage(&self.folder))?;
        Log::create(self.path(id), cwd, 0)
    }

    pub(crate) fn fork(&self, original: SessionId, cwd: &Path) -> Result<SessionId, AgentError> {
        let (entries, id) = (self.read(original)?, SessionId::fresh());
        let mut log = Log::create(self.path(id), cwd, entries.len())?;
        match entries.iter().try_for_each(|entry| log.append(entry)) {
            Ok(()) => Ok(id),
            Err(error) => log.delete().and(Err(error)),
        }
    }

    pub(crate) fn find(&self, name: &str) -> Result<SessionSummary, AgentError> {
        self.locate(name).and_then(|(updated, id)| self.summary(id, updated))
    }

    /// The one log whose id starts or ends with `name`.
    pub(crate) fn locate(&self, name: &str) -> Result<(Timestamp, SessionId), AgentError> {
        let mut logs = self.logs()?;
        logs.retain(|(_, id)| {
            let id = id.to_string();
            !name.is_empty() && (id.starts_with(name) || id.ends_with(name))
        });
        match logs[..] {
            [] => Err(AgentError::UnknownSession(name.into())),
            [log] => Ok(log),
            _ => Err(AgentError::Invalid(format!(
                "{} sessions match `{name}`. Give more of the id.",
                logs.len()
            ))),
        }
    }

    pub(crate) fn summary(
        &self,
        id: SessionId,
        updated: Timestamp,
    ) -> Result<SessionSummary, AgentError> {
        let (header, title) = log::peek(&self.path(id))?;
        Ok(SessionSummary { id, cwd: header.cwd, title, updated })
    }

    pub(crate) fn claim(&self, id: SessionId) -> Result<Log, AgentError> {
        Log::claim(self.path(id))
    }

    pub(crate) fn read(&self, id: SessionId) -> Result<Vec<log::Entry>, AgentError> {
        log::entries(&self.path(id))
    }

    pub(crate) fn delete(&self, id: SessionId) -> Result<(), AgentError> {
        match self.claim(id) {
            Err(AgentError::UnknownSession(_)) => Ok(()),
            claimed => {
                let (log, scratch) = (claimed?, self.scratch(id));
                match fs::remove_dir_all(&scratch) {
                    Err(error) if error.kind() != io::ErrorKind::NotFound => {
                        Err(storage(&scratch)(error))
                    }
                    _ => log.delete(),
                }
            }
        }
    }

    /// The last used session with a prompt, of a folder that is `wanted`. One from a newer Cowrite
    /// is an error, since passing over it would go on with another conversation. A later
    /// log that is damaged may be of any folder, so it stops nobody, and is added to `damaged`.
    pub(crate) fn latest(
        &self,
        wanted: impl Fn(&Path) -> bool,
        damaged: &mut Vec<PathBuf>,
    ) -> Result<Option<SessionSummary>, AgentError> {
        let mut found = self.logs()?.into_iter().map(|(updated, id)| self.summary(id, updated));
        let latest = found.find(|summary| match summary {
            Ok(summary) => summary.title.is_some() && wanted(&summary.cwd),
            Err(AgentError::NewerLog { path, .. }) => {
                log::folder(path).is_some_and(|it| wanted(&it))
            }
            Err(AgentError::DamagedLog { path }) => {
                if log::folder(path).is_none_or(|it| wanted(&it)) {
                    damaged.push(path.clone());
                }
                false
            }
            Err(_) => false,
        });
        latest.transpose()
    }

    /// Opens only as many logs as it takes to fill the page.
    pub(crate) fn list(
        &self,
        cursor: Option<&str>,
        wanted: impl Fn(&SessionSummary) -> bool,
    ) -> Result<SessionPage, AgentError> {
        let before = cursor.map(parse_cursor).transpose()?;
        let mut found = self
            .logs()?
            .into_iter()
            .filter(|log| before.is_none_or(|before| *log < before))
            .filter_map(|(updated, id)| self.summary(id, updated).ok())
            .filter(wanted);
        let sessions: Vec<_> = found.by_ref().take(PAGE_SIZE).collect();
        let next_cursor =
            found.next().and(sessions.last()).map(|last| format!("{}/{}", last.updated, last.id));
        Ok(SessionPage { sessions, next_cursor })
    }

    /// Newest first.
    pub(crate) fn logs(&self) -> Result<Vec<(Timestamp, SessionId)>, AgentError> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(storage(&self.folder))?,
        };
        let logs = entries.flatten().filter_map(|entry| {
            let name = entry.file_name();
            let id = name.to_str()?.strip_suffix(EXTENSION)?.strip_suffix('.')?.parse().ok()?;
            Some((entry.metadata().ok()?.modified().ok()?.try_into().ok()?, id))
        });
        let mut logs: Vec<(Timestamp, SessionId)> = logs.collect();
        logs.sort_unstable_by(|a, b| b.cmp(a));
        Ok(logs)
    }
}

fn parse_cursor(cursor: &str) -> Result<(Timestamp, SessionId), AgentError> {
    cursor
        .split_once('/')
        .and_then(|(updated, id)| Some((updated.parse().ok()?, id.parse().ok()?)))
        .ok_or_else(|| {
            AgentError::Invalid("That cursor is not from this list. Start without one.".into())
        })
}
