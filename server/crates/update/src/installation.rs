//! The running binary's file, and putting another in its place.
//!
//! The new one is written beside it, synced and run once before a rename makes it the real one.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tempfile::TempPath;
use tokio::process::Command;
use tokio::time::timeout;

use crate::owner::{self, Owner};
use crate::{Release, UpdateError};

const STAGED_PREFIX: &str = ".cowrite-update-";
/// A virus scanner can hold a new program back for many seconds.
const TRIAL_LIMIT: Duration = Duration::from_secs(60);
/// A staged file that is younger may belong to an update that still runs.
const ABANDONED_AFTER: Duration = Duration::from_secs(10 * 60);

pub struct Installation {
    /// With links followed, so that they lead to the new binary afterwards.
    path: PathBuf,
    pub owner: Option<Owner>,
}

/// An installation that no other program owns. Only such a one can be replaced.
pub struct Standalone(PathBuf);

impl Installation {
    pub fn running() -> Result<Self, UpdateError> {
        let path = std::env::current_exe().and_then(fs::canonicalize).map_err(UpdateError::Lost)?;
        Ok(Self { owner: owner::of(&path), path })
    }

    pub fn standalone(self) -> Result<Standalone, UpdateError> {
        match self.owner {
            Some(owner) => Err(UpdateError::Owned { path: self.path, owner }),
            None => Ok(Standalone(self.path)),
        }
    }
}

impl Standalone {
    pub async fn replace_with(&self, release: &Release) -> Result<(), UpdateError> {
        let unwritable = |cause| UpdateError::Write { path: self.0.clone(), cause };
        self.sweep();
        // Fails before the download, and not after it.
        tempfile::tempfile_in(self.folder()).map_err(unwritable)?;
        let staged = self.stage(&release.download().await?).map_err(unwritable)?;
        try_out(&staged, release).await?;
        self.swap(staged).map_err(unwritable)
    }

    fn folder(&self) -> &Path {
        self.0.parent().unwrap_or(&self.0)
    }

    /// Removes what a killed update left.
    fn sweep(&self) {
        for entry in fs::read_dir(self.folder()).into_iter().flatten().flatten() {
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            if entry.file_name().to_string_lossy().starts_with(STAGED_PREFIX)
                && age().is_some_and(|age| age > ABANDONED_AFTER)
            {
                _ = fs::remove_file(entry.path());
            }
        }
    }

    /// The file is closed on return, because one that is open for writing cannot be run.
    fn stage(&self, binary: &[u8]) -> io::Result<TempPath> {
        let mut file = tempfile::Builder::new()
            .prefix(STAGED_PREFIX)
            .suffix(EXE_SUFFIX)
            .tempfile_in(self.folder())?;
        file.write_all(binary)?;
        file.as_file().set_permissions(fs::metadata(&self.0)?.permissions())?;
        file.as_file().sync_all()?;
        Ok(file.into_temp_path())
    }

    fn swap(&self, staged: TempPath) -> io::Result<()> {
        if !cfg!(windows) {
            return Ok(staged.persist(&self.0)?);
        }
        // Windows lets a running program be renamed, but not replaced.
        let old = staged.with_extension("old.exe");
        fs::rename(&self.0, &old)?;
        if let Err(failure) = staged.persist(&self.0) {
            fs::rename(&old, &self.0)?;
            return Err(failure.error);
        }
        // If an editor still runs it, a later sweep takes it.
        _ = self_replace::self_delete_at(old);
        Ok(())
    }
}

/// A binary that cannot start could not update itself again either.
async fn try_out(binary: &Path, release: &Release) -> Result<(), UpdateError> {
    let mut command = Command::new(binary);
    command.arg("--version").stdin(Stdio::null()).kill_on_drop(true);
    let output = timeout(TRIAL_LIMIT, command.output())
        .await
        .map_err(|_| UpdateError::DoesNotRun("it gave no answer".into()))?
        .map_err(|error| UpdateError::DoesNotRun(error.to_string()))?;
    let first_line = |bytes| String::from_utf8_lossy(bytes).lines().next().map(str::to_owned);
    if !output.status.success() {
        let problem = first_line(&output.stderr).unwrap_or_else(|| output.status.to_string());
        return Err(UpdateError::DoesNotRun(problem));
    }
    let (found, version) = (first_line(&output.stdout).unwrap_or_default(), &release.version);
    if found != format!("cowrite {version}") {
        return Err(UpdateError::Unusable(format!("it is named {version}, but holds `{found}`")));
    }
    Ok(())
}
