//! What the user has allowed for good in one project, by answering "always".
//!
//! It is stored outside the project, so that no repository can bring its own.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::Dirs;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SavedGrant {
    /// Like an entry of `commands.allow`.
    Command(String),
    /// Reading everything under a folder.
    Folder(PathBuf),
    /// Fetching from a public host.
    Host(String),
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    project: PathBuf,
    grants: BTreeSet<SavedGrant>,
}

#[derive(Debug, thiserror::Error)]
#[error("Cannot use the saved permissions in {}: {cause}. Mend or remove that file.", path.display())]
pub struct GrantsError {
    path: PathBuf,
    cause: io::Error,
}

pub struct GrantsFile {
    path: PathBuf,
    project: PathBuf,
}

impl GrantsFile {
    pub fn of(dirs: &Dirs, project_root: &Path) -> Self {
        let project = project_root.canonicalize().unwrap_or_else(|_| project_root.into());
        let name = format!("{:032x}.json", xxh3_128(project.as_os_str().as_encoded_bytes()));
        Self { path: dirs.data().join("permissions").join(name), project }
    }

    pub fn load(&self) -> Result<BTreeSet<SavedGrant>, GrantsError> {
        self.read().map_err(|cause| GrantsError { path: self.path.clone(), cause })
    }

    /// Changes what is stored now, whatever other processes have added meanwhile.
    pub fn update(
        &self,
        change: impl FnOnce(&mut BTreeSet<SavedGrant>),
    ) -> Result<(), GrantsError> {
        self.replace(change).map_err(|cause| GrantsError { path: self.path.clone(), cause })
    }

    fn read(&self) -> io::Result<BTreeSet<SavedGrant>> {
        let stored: Stored = match fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(BTreeSet::new()),
            bytes => serde_json::from_slice(&bytes?)?,
        };
        match stored {
            Stored { format: ..=FORMAT, project, grants } if project == self.project => Ok(grants),
            _ => Err(io::Error::other("it is from a newer Cowrite, or for another project")),
        }
    }

    fn replace(&self, change: impl FnOnce(&mut BTreeSet<SavedGrant>)) -> io::Result<()> {
        fs::create_dir_all(self.path.parent().unwrap_or(&self.path))?;
        let lock = File::create(self.path.with_extension("lock"))?;
        lock.lock()?;
        let mut grants = self.read()?;
        change(&mut grants);
        let temporary = self.path.with_extension("new");
        let mut file = File::create(&temporary)?;
        let stored = Stored { format: FORMAT, project: self.project.clone(), grants };
        file.write_all(&serde_json::to_vec_pretty(&stored)?)?;
        file.sync_all()?;
        fs::rename(temporary, &self.path)
    }
}
