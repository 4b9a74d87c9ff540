//! The editor's diagnostics as the model reads them: errors and warnings, one bounded line each.

use std::fmt;
use std::path::{Path, PathBuf};

use cowrite_agent::Desk;
use cowrite_workspace::WorkspacePath;
use cowrite_workspace::link::{CheckState, CheckedFile};

use crate::describing::capped;

const MAX_MESSAGE_BYTES: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Severity {
    Error,
    Warning,
}

pub(super) struct Problem {
    pub(super) path: PathBuf,
    label: String,
    /// Counted from 0.
    pub(super) line: usize,
    pub(super) severity: Severity,
    /// With its source.
    pub(super) message: String,
    pub(super) is_stale: bool,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { label, line, message, .. } = self;
        let severity = if self.severity == Severity::Error { "error" } else { "warning" };
        let doubt = if self.is_stale { " [may be out of date]" } else { "" };
        write!(formatter, "{label}:{}: {severity}: {message}{doubt}", line + 1)
    }
}

/// In the order of their lines. Hints and the like are left out.
pub(super) fn problems(path: &WorkspacePath, file: &CheckedFile) -> Vec<Problem> {
    let each = file.diagnostics.iter().filter_map(|diagnostic| {
        let severity = match diagnostic.severity {
            None | Some(1) => Severity::Error,
            Some(2) => Severity::Warning,
            Some(_) => return None,
        };
        let source = diagnostic.source.as_ref().map(|it| format!("({it})")).unwrap_or_default();
        let words = diagnostic.message.split_whitespace().chain(source.split_whitespace());
        let mut message = words.collect::<Vec<_>>().join(" ");
        if message.len() > MAX_MESSAGE_BYTES {
            message.replace_range(message.floor_char_boundary(MAX_MESSAGE_BYTES).., "…");
        }
        Some(Problem {
            path: file.path.clone(),
            label: path.to_string(),
            line: diagnostic.range.start.line as usize,
            severity,
            message,
            is_stale: file.state != CheckState::Current,
        })
    });
    let mut problems: Vec<_> = each.collect();
    problems.sort_by_key(|problem| problem.line);
    problems
}

/// A message can quote its file, so it is shown only if the file could be read unasked.
pub(super) fn readable(desk: &Desk, path: &Path) -> Option<WorkspacePath> {
    desk.workspace().project().resolve(path.to_str()?).ok().filter(|path| desk.may_read(path))
}

/// A file that the editor left out of its answer is unknown.
pub(super) fn state(files: &[CheckedFile], path: &WorkspacePath) -> CheckState {
    let file = files.iter().find(|file| file.path == path.resolved());
    file.map_or(CheckState::Unknown, |file| file.state)
}

pub(super) fn bounded(lines: Vec<String>, limit: usize) -> String {
    let rest = |more| format!("[{more} more. Call diagnostics with a path to narrow the list.]");
    capped(lines, limit, rest).join("\n")
}
