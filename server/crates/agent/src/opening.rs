//! Which session a front end begins with, when a person names it rather than an editor.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cowrite_workspace::project_root;

use crate::agent::{Agent, Folders, blocking};
use crate::error::AgentError;
use crate::host::Host;
use crate::session::Session;
use crate::store::{SessionId, SessionSummary};

/// A session is named by its id, or by a start or an end that no other id has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Opening {
    New,
    /// The project's session that was used last.
    Latest,
    Resume(String),
    /// A copy. The original stays as it is, and may be open elsewhere.
    Fork(String),
}

impl Agent {
    /// A stored session of this project goes on in its own folder, to which its paths are relative.
    pub async fn start(
        self: &Arc<Self>,
        opening: &Opening,
        mut folders: Folders,
        host: Arc<dyn Host>,
        replay: bool,
    ) -> Result<(SessionId, Session), AgentError> {
        let (stored, warnings) = match opening {
            Opening::New => {
                let id = SessionId::fresh();
                return Ok((id, self.create(id, folders, host)?));
            }
            Opening::Latest => self.latest(&folders.cwd).await?,
            Opening::Resume(name) | Opening::Fork(name) => (self.find(name).await?, Vec::new()),
        };
        let is_fork = matches!(opening, Opening::Fork(_));
        if stored.is_of_project(&folders.cwd) {
            folders.cwd.clone_from(&stored.cwd);
        } else if !is_fork && stored.cwd.is_dir() {
            let (id, folder) = (stored.id, stored.cwd.display());
            return Err(AgentError::Invalid(format!(
                "Session {id} belongs to {folder}. Resume it there, or copy it here with \
                 `--fork {id}`."
            )));
        }
        let mut id = stored.id;
        if is_fork {
            let (store, cwd) = (self.store.clone(), folders.cwd.clone());
            id = blocking(move || store.fork(id, &cwd)).await?;
        }
        Ok((id, self.open_with_warnings(id, folders, host, replay, warnings).await?))
    }

    pub async fn find(&self, name: &str) -> Result<SessionSummary, AgentError> {
        let (store, name) = (self.store.clone(), name.to_lowercase());
        blocking(move || store.find(&name)).await
    }

    /// With a warning for each later log that could not be read.
    async fn latest(&self, folder: &Path) -> Result<(SessionSummary, Vec<String>), AgentError> {
        let (store, folder) = (self.store.clone(), folder.to_owned());
        blocking(move || {
            let mut damaged = Vec::new();
            let latest = store.latest(|cwd| is_one_project(cwd, &folder), &mut damaged)?;
            let warn = |path: &PathBuf| {
                format!("Skipped {}, a later session whose first line is damaged.", path.display())
            };
            match (latest, damaged.first()) {
                (Some(latest), _) => Ok((latest, damaged.iter().map(warn).collect())),
                (None, Some(path)) => Err(AgentError::DamagedLog { path: path.clone() }),
                (None, None) => Err(AgentError::Invalid(
                    "This project has no session to continue. Start a new one.".into(),
                )),
            }
        })
        .await
    }
}

impl SessionSummary {
    /// Whether the session worked in the project that holds `folder`.
    pub fn is_of_project(&self, folder: &Path) -> bool {
        is_one_project(&self.cwd, folder)
    }
}

fn is_one_project(one: &Path, other: &Path) -> bool {
    real_root(one).is_some_and(|root| Some(root) == real_root(other))
}

fn real_root(folder: &Path) -> Option<PathBuf> {
    Some(project_root(&folder.canonicalize().ok()?))
}
