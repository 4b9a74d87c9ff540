//! What the user has allowed for good in one project, by answering "always".
//!
//! It is stored outside the project, so that no repository can bring its own.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Dirs;
use crate::stored::{StoredFile, next_step};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SavedGrant {
    /// Like an entry of `commands.allow`.
    Command(String),
    /// Reading everything under a folder.
    Folder(PathBuf),
    /// Fetching from a public host.
    Host(String),
    /// Calling a tool whose effect Cowrite cannot see into.
    Tool(String),
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    grants: BTreeSet<SavedGrant>,
}

#[derive(Debug, thiserror::Error)]
#[error("Cannot use the saved permissions in {}: {cause}. {}", path.display(), next_step(cause))]
pub struct GrantsError {
    path: PathBuf,
    cause: io::Error,
}

pub struct GrantsFile(StoredFile);

impl GrantsFile {
    pub fn of(dirs: &Dirs, project_root: &Path) -> Self {
        Self(StoredFile::new(&dirs.data().join("permissions"), project_root))
    }

    pub fn load(&self) -> Result<BTreeSet<SavedGrant>, GrantsError> {
        self.0.read().map(|Stored { grants }| grants).map_err(|cause| self.error(cause))
    }

    /// Changes what is stored now, whatever other processes have added meanwhile.
    pub fn update(
        &self,
        change: impl FnOnce(&mut BTreeSet<SavedGrant>),
    ) -> Result<(), GrantsError> {
        let change = |stored: &mut Stored| change(&mut stored.grants);
        self.0.update(change).map_err(|cause| self.error(cause))
    }

    fn error(&self, cause: io::Error) -> GrantsError {
        GrantsError { path: self.0.path.clone(), cause }
    }
}
