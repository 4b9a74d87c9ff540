//! Brings a worktree's result back as one change, in a call of its own through the parent's gate.
//!
//! A worktree is removed only when it holds nothing that the project lacks.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Desk, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolSpec,
};
use cowrite_workspace::{Change, FileChange, Project};
use serde_json::{Value, json};

use super::worktree::{MAX_NAMED_FILES, Worktree, entry};
use crate::applying::prepare_files;
use crate::describing::{named, spec};

/// The sub-agent's report, and what became of its worktree.
pub(super) async fn conclude(
    label: &str,
    report: Result<String, ToolError>,
    worktree: Option<Worktree>,
    desk: &Desk,
) -> Result<String, ToolError> {
    let Some(worktree) = worktree else { return report };
    let kept = format!("The worktree of {label} is kept in `{}`.", worktree.tree.display());
    let keep = |error: ToolError| {
        worktree.keep(&kept, desk);
        error.after(&format!("Nothing was merged. {kept}"))
    };
    let changed = worktree.changed().await.map_err(keep)?;
    if changed.is_empty() {
        worktree.remove().await;
        return report.map(|report| format!("{report}\n\nIt changed no file."));
    }
    let mut lines = vec![report.map_err(keep)?, String::new()];
    let (mut files, mut left_out) = (Vec::new(), Vec::new());
    for path in changed {
        match file_change(&worktree, &path, desk).await {
            Some(file) => files.extend((file.base != file.proposed).then_some(file)),
            None => left_out.push(path.display().to_string()),
        }
    }
    if !files.is_empty() {
        let names = named(files.iter().map(|file| file.path.to_string()), MAX_NAMED_FILES);
        let merge = Merge { label: label.into(), change: Change { files } };
        let merged = desk.call_unlisted(Arc::new(merge)).await;
        merged.map_err(|error| keep(error).after(&format!("{}\n\n", lines[0])))?;
        lines.push(format!("Merged its changes to {names}."));
    }
    if left_out.is_empty() {
        worktree.remove().await;
    } else {
        let names = named(left_out, MAX_NAMED_FILES);
        let text = format!("Not merged, as links or not text: {names}. {kept}");
        worktree.keep(&text, desk);
        lines.push(text);
    }
    Ok(lines.join("\n"))
}

/// None for what a change cannot carry.
async fn file_change(worktree: &Worktree, path: &Path, desk: &Desk) -> Option<FileChange> {
    let workspace = desk.workspace();
    let in_folder = |folder: &Path| workspace.project().resolve(folder.join(path).to_str()?).ok();
    let mut texts = Vec::new();
    for folder in [&worktree.base, &worktree.tree] {
        texts.push(match entry(&folder.join(path)) {
            None => None,
            Some(found) if found.is_symlink() => return None,
            Some(_) => workspace.saved_text(&in_folder(folder)?).await.ok()?,
        });
    }
    let (proposed, base) = (texts.pop()?, texts.pop()?);
    let style = match base {
        None => workspace.style(&in_folder(&worktree.tree)?).await.ok()?,
        Some(_) => None,
    };
    Some(FileChange { path: in_folder(&worktree.repository)?, base, proposed, style })
}

struct Merge {
    label: String,
    change: Change,
}

#[async_trait]
impl Tool for Merge {
    fn spec(&self) -> ToolSpec {
        spec("merge_worktree", "", json!({}), &[])
    }

    fn describe(&self, _arguments: &Value, _project: &Project) -> CallSummary {
        let summary = CallSummary::new(ToolKind::Edit, format!("Merge the work of {}", self.label));
        self.change
            .files
            .iter()
            .fold(summary, |summary, file| summary.at(file.path.absolute(), None))
    }

    async fn prepare(&self, _: Value, _context: &ToolContext) -> Result<Prepared, ToolError> {
        Ok(prepare_files(self.change.clone(), "Merged.".into()))
    }
}
