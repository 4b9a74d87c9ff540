//! Whether the user has agreed to a project's files.
//!
//! Trust is for exact bytes in one real folder. The digest is of the bytes that were parsed, and
//! nothing is read again between showing them and applying them.

use std::io;
use std::path::{Path, PathBuf};

use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

use crate::stored::{StoredFile, next_step};
use crate::{Dirs, Settings};

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    sha256: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("Cannot use the record of trust in {}: {cause}. {}", path.display(), next_step(cause))]
pub struct TrustError {
    path: PathBuf,
    cause: io::Error,
}

/// One project's record of trust.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrustFile(StoredFile);

impl TrustFile {
    pub fn of(dirs: &Dirs, project_root: &Path) -> Self {
        Self(StoredFile::new(&dirs.data().join("trust"), project_root))
    }

    /// Says whether there was any trust to take back.
    pub fn revoke(&self) -> Result<bool, TrustError> {
        Ok(self.digest()?.is_some() && self.set(None).map(|()| true)?)
    }

    fn digest(&self) -> Result<Option<String>, TrustError> {
        self.0.read().map(|Stored { sha256 }| sha256).map_err(|cause| self.error(cause))
    }

    fn set(&self, sha256: Option<String>) -> Result<(), TrustError> {
        self.0.update(|stored| *stored = Stored { sha256 }).map_err(|cause| self.error(cause))
    }

    fn error(&self, cause: io::Error) -> TrustError {
        TrustError { path: self.0.path.clone(), cause }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Untrusted,
    /// Other bytes were trusted here.
    Changed,
    Trusted,
}

/// What a project's files would do, for the user to agree to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proposal {
    /// A line for each setting that needs trust. Control characters are escaped.
    pub effects: Vec<String>,
    /// A line for each server in `.mcp.json`, which trust covers too.
    pub servers: Vec<String>,
    /// The settings in force once it is trusted.
    pub settings: Settings,
    pub(crate) file: TrustFile,
    pub(crate) digest: String,
}

impl Proposal {
    pub fn is_empty(&self) -> bool {
        self.effects.is_empty() && self.servers.is_empty()
    }

    /// By the record as it is now.
    pub fn standing(&self) -> Result<Standing, TrustError> {
        Ok(match self.file.digest()? {
            None => Standing::Untrusted,
            Some(digest) if digest == self.digest => Standing::Trusted,
            Some(_) => Standing::Changed,
        })
    }

    /// Trusts these bytes, in place of any trusted before.
    pub fn accept(&self) -> Result<(), TrustError> {
        self.file.set(Some(self.digest.clone()))
    }

    /// All that accepting it agrees to, as plain text.
    pub fn description(&self) -> String {
        let sections = [(".cowrite/config.toml:", &self.effects), (".mcp.json:", &self.servers)];
        let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
        let sections = sections.map(|(title, lines)| format!("{title}\n  {}", lines.join("\n  ")));
        sections.collect::<Vec<_>>().join("\n")
    }
}

/// Each file goes in with its length, so that no byte can move from one to the other unseen.
pub(crate) fn digest(files: [Option<&str>; 2]) -> String {
    let mut context = Context::new(&SHA256);
    for text in files {
        context.update(&text.map_or(u64::MAX, |text| text.len() as u64).to_le_bytes());
        context.update(text.unwrap_or_default().as_bytes());
    }
    context.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
