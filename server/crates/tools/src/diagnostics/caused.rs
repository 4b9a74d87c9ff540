//! The errors that an edit newly causes: those that the editor reports after it and did not before.
//!
//! Both waits are bounded, and end with a cancel. With no editor to ask, there is neither a wait
//! nor a word, and the graph's check still reports new syntax errors.

use std::path::{Path, PathBuf};
use std::time::Duration;

use cowrite_agent::{Desk, Run, ToolError};
use cowrite_workspace::link::{CheckState, CheckedFile, NoDiagnostics};
use cowrite_workspace::{Applied, Change, FileChange};

use super::lines::{Problem, Severity, bounded, problems, readable, state};

/// Spent only while a checker is behind.
const WAIT_BEFORE: Duration = Duration::from_secs(1);
const WAIT_AFTER: Duration = Duration::from_secs(2);
const MAX_LINES: usize = 15;

/// Picks a file's text on one side of a change.
type Side = fn(&FileChange) -> Option<&str>;
const BEFORE: Side = |file| file.base.as_deref();
const AFTER: Side = |file| file.proposed.as_deref();

/// Applies `change`. The text is what to append to the call's result, and may be empty.
pub(crate) async fn apply_and_check(
    run: &Run,
    change: &Change,
) -> Result<(Applied, String), ToolError> {
    let desk = run.desk();
    let before = ask(&desk, change, BEFORE, WAIT_BEFORE).await;
    let before =
        before.ok_or_else(|| ToolError::new("Cancelled by the user. Nothing was done."))?;
    let applied = run.apply(change).await?;
    let outcome = match before {
        Ok(before) => (ask(&desk, &applied.change, AFTER, WAIT_AFTER).await)
            .map(|after| Ok(compare(&desk, &applied.change, &before, &after?))),
        Err(reason) => Some(Err(reason)),
    };
    let lines = match outcome {
        Some(Ok(lines)) => lines,
        None | Some(Err(NoDiagnostics::Unsupported)) => Vec::new(),
        Some(Err(reason)) => vec![format!("Whether this caused errors is unknown: {reason}.")],
    };
    Ok((applied, lines.iter().flat_map(|line| ["\n", line]).collect()))
}

/// None after a cancel.
async fn ask(
    desk: &Desk,
    change: &Change,
    side: Side,
    wait: Duration,
) -> Option<Result<Vec<CheckedFile>, NoDiagnostics>> {
    let present = change.files.iter().filter(|file| side(file).is_some());
    let paths: Vec<PathBuf> = present.map(|file| file.path.resolved().into()).collect();
    desk.cancelled().run_until_cancelled(desk.workspace().diagnostics(&paths, wait)).await
}

fn compare(
    desk: &Desk,
    change: &Change,
    before: &[CheckedFile],
    after: &[CheckedFile],
) -> Vec<String> {
    let mut old = errors(desk, change, before, BEFORE);
    let mut new = errors(desk, change, after, AFTER);
    // What is stale in a changed file is about its old text. Elsewhere it has just been reported.
    let is_changed = |path: &Path| change.files.iter().any(|file| file.path.resolved() == path);
    new.retain(|(error, _)| !(error.is_stale && is_changed(&error.path)));
    // An error that has only moved is not new. Among equal messages, the line's text tells which.
    for is_exact in [true, false] {
        new.retain(|(error, line)| {
            let twin = old.iter().position(|(was, its_line)| {
                was.path == error.path
                    && was.message == error.message
                    && (!is_exact || its_line == line)
            });
            twin.map(|index| old.swap_remove(index)).is_none()
        });
    }

    let written = || change.files.iter().filter(|file| file.proposed.is_some());
    let now = |wanted| written().filter(move |file| state(after, &file.path) == wanted);
    let was_unchecked =
        |file: &FileChange| file.base.is_some() && state(before, &file.path) != CheckState::Current;
    let mut lines = Vec::new();
    if !new.is_empty() {
        let mut were_late = before.iter().filter(|file| file.state == CheckState::Stale);
        let is_unsure = now(CheckState::Current).any(was_unchecked)
            || were_late.any(|file| new.iter().any(|(error, _)| error.path == file.path));
        lines.push(
            if is_unsure { "Errors, of which some may be older:" } else { "New errors:" }.into(),
        );
        lines.push(bounded(new.iter().map(|(error, _)| error.to_string()).collect(), MAX_LINES));
    } else if written().count() > 0 && now(CheckState::Current).count() == written().count() {
        lines.push("The editor reports no new errors so far.".into());
    }
    let late: Vec<_> = now(CheckState::Stale).map(|file| file.path.to_string()).collect();
    if !late.is_empty() {
        let late = late.join(", ");
        lines.push(format!("The editor has not checked {late} yet. Call diagnostics later."));
    }
    lines
}

/// Each error with what marks its place: its line's text in a changed file, and else the number.
fn errors(
    desk: &Desk,
    change: &Change,
    files: &[CheckedFile],
    side: Side,
) -> Vec<(Problem, String)> {
    let mut errors = Vec::new();
    for file in files {
        let changed = change.files.iter().find(|changed| changed.path.resolved() == file.path);
        let Some(path) = readable(desk, &file.path) else { continue };
        // An editor may keep the errors of a file that is gone.
        if changed.is_some_and(|changed| side(changed).is_none()) {
            continue;
        }
        let text: Vec<_> = changed.and_then(side).unwrap_or_default().lines().collect();
        for error in problems(&path, file).into_iter().filter(|it| it.severity == Severity::Error) {
            let mark = text.get(error.line).map_or(error.line.to_string(), |it| it.trim().into());
            errors.push((error, mark));
        }
    }
    errors
}
