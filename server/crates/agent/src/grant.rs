//! What an answer allows beyond the one call.

use std::path::{Path, PathBuf};

use cowrite_config::SavedGrant;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Grant {
    /// Lasts for the project. Everything else ends with the session.
    Saved(SavedGrant),
    /// Reading the files directly in a folder outside the project.
    FilesIn(PathBuf),
    /// One exact command that no rule could cover safely.
    Command { text: String, cwd: PathBuf },
    /// Typing into the jobs that this command started.
    Input(String),
}

impl Grant {
    /// What `/permissions revoke` takes.
    pub(crate) fn subject(&self) -> String {
        match self {
            Self::Saved(
                SavedGrant::Command(text) | SavedGrant::Host(text) | SavedGrant::Tool(text),
            )
            | Self::Command { text, .. }
            | Self::Input(text) => text.clone(),
            Self::Saved(SavedGrant::Folder(folder)) | Self::FilesIn(folder) => {
                folder.display().to_string()
            }
        }
    }

    /// Completes "The agent may …".
    pub(crate) fn describe(&self) -> String {
        let subject = self.subject();
        match self {
            Self::Saved(SavedGrant::Command(_)) => {
                format!("run commands that start with `{subject}`")
            }
            Self::Saved(SavedGrant::Folder(_)) => format!("read everything under `{subject}`"),
            Self::Saved(SavedGrant::Host(_)) => format!("fetch from `{subject}`"),
            Self::Saved(SavedGrant::Tool(_)) => format!("call `{subject}`"),
            Self::FilesIn(_) => format!("read the files in `{subject}`, in this session"),
            Self::Command { .. } => format!("run exactly `{subject}`, in this session"),
            Self::Input(_) => format!("type into `{subject}`, in this session"),
        }
    }

    pub(crate) fn lets_read(&self, path: &Path) -> bool {
        match self {
            Self::Saved(SavedGrant::Folder(folder)) => path.starts_with(folder),
            Self::FilesIn(folder) => path.parent() == Some(folder) && !path.is_dir(),
            _ => false,
        }
    }
}

/// What the "always" answer to a question would do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Always {
    AcceptEdits,
    Grants(Vec<Grant>),
}

impl Always {
    pub(crate) fn label(&self) -> String {
        let Self::Grants(grants) = self else { return "Allow all edits".into() };
        let subjects: Vec<_> =
            grants.iter().map(|grant| format!("`{}`", grant.subject())).collect();
        let subjects = subjects.join(", ");
        match grants.first() {
            Some(Grant::Saved(SavedGrant::Folder(_))) => {
                format!("Always allow reading {subjects} in this project")
            }
            Some(Grant::Saved(_)) => format!("Always allow {subjects} in this project"),
            Some(Grant::Input(_)) => "Allow all input to this job".into(),
            _ => "Allow this command in this session".into(),
        }
    }
}
