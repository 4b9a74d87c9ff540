//! What a call would do, in the terms that the gate judges and the user is shown.

use std::sync::Arc;

use cowrite_shell::CommandLine;
use cowrite_workspace::{Change, WorkspacePath};

use crate::advisor::Warning;
use crate::event::CallContent;

pub(crate) enum Effect {
    /// A call that needs nothing but the tool itself.
    Use,
    Read(WorkspacePath),
    Change {
        change: Arc<Change>,
        warnings: Vec<Warning>,
    },
    Command {
        line: Arc<CommandLine>,
        cwd: WorkspacePath,
        wants_sandbox: bool,
    },
    /// Typing into a running job.
    Input {
        job: String,
        is_confined: bool,
        text: String,
    },
    /// A change to the notes that later sessions start with.
    Note {
        text: String,
        is_for_all_projects: bool,
    },
    Fetch {
        url: String,
        host: String,
    },
    /// Whatever a server or an embedding program does, which Cowrite cannot see into.
    External {
        summary: String,
    },
}

impl Effect {
    pub(crate) fn change(change: Arc<Change>) -> Self {
        Self::Change { change, warnings: Vec::new() }
    }

    pub(crate) fn warnings(&self) -> &[Warning] {
        match self {
            Self::Change { warnings, .. } => warnings,
            _ => &[],
        }
    }

    /// What the user sees before it runs.
    pub(crate) fn preview(&self) -> Vec<CallContent> {
        match self {
            Self::Use | Self::Read(_) => Vec::new(),
            Self::Change { change, warnings } => {
                let diffs = change.files.iter().map(|file| CallContent::Diff {
                    path: file.path.absolute().into(),
                    old: file.base.clone(),
                    new: file.proposed.clone(),
                });
                diffs
                    .chain(
                        warnings.iter().map(|warning| CallContent::Output(warning.details.clone())),
                    )
                    .collect()
            }
            Self::Command { line, .. } => vec![CallContent::Command(line.text().into())],
            Self::Input { text, .. } => vec![CallContent::Command(text.clone())],
            Self::Note { text, .. } | Self::External { summary: text } => {
                vec![CallContent::Output(text.clone())]
            }
            Self::Fetch { url, .. } => vec![CallContent::Output(url.clone())],
        }
    }
}
