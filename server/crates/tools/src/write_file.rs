//! `write_file`: a new file, or a whole new text for an existing one.
//!
//! The diff always starts from the live text, so an approval covers whatever is replaced. With no
//! approval, changes that the model hasn't seen are merged in, or else stop the write.

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Seen, Tool, ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec,
    parse_arguments,
};
use cowrite_workspace::{FileChange, LineEnds, LiveText, Project, WorkspacePath};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::applying::prepare_change;
use crate::describing::{file_call, spec};
use crate::diagnostics::apply_and_check;

pub(crate) struct WriteFile;

#[derive(Deserialize)]
struct Arguments {
    path: String,
    content: String,
}

#[async_trait]
impl Tool for WriteFile {
    fn spec(&self) -> ToolSpec {
        spec(
            "write_file",
            "Create a file and its folders, or replace all of a file's text. \
             To change part of a file, use edit_file.",
            json!({"path": {"type": "string"}, "content": {"type": "string"}}),
            &["path", "content"],
        )
    }

    fn describe(&self, arguments: &Value, project: &Project) -> CallSummary {
        file_call(ToolKind::Edit, "Write", arguments, project)
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { path, content } = parse_arguments(arguments)?;
        let path = context.writable(&path).await?;
        let Some(live) = context.workspace().read_if_exists(&path).await? else {
            let report = format!("Created {path}.");
            let file = FileChange { path, base: None, proposed: Some(content), style: None };
            return Ok(prepare_change(file, report));
        };
        let text = LineEnds::carry_over(&live.text, content.trim_start_matches('\u{feff}'));
        let file = live.clone().change_to(path.clone(), text.clone())?;
        let seen = context.seen(&path, &live.text);
        if seen == Seen::Current || text == live.text || live.text.is_empty() {
            return Ok(prepare_change(file, format!("Rewrote {path}.")));
        }
        let holds_recent_work = live.is_unsaved || seen == Seen::Stale;
        if !holds_recent_work || !context.runs_unasked(&file.clone().into()) {
            return Ok(prepare_overwrite(file));
        }
        let Some(merged) = with_typing(&path, &live, text, context).await? else {
            return Err(ToolError::new(format!(
                "{path} was not changed: it holds changes that you have not seen, and they would \
                 be lost. Read it first."
            )));
        };
        let report = format!("Rewrote {path}, and kept the user's unsaved typing. Read it to see.");
        Ok(prepare_change(live.change_to(path, merged)?, report))
    }
}

/// `text` with the unsaved typing, if the saved text is what the model can have started from.
async fn with_typing(
    path: &WorkspacePath,
    live: &LiveText,
    text: String,
    context: &ToolContext,
) -> Result<Option<String>, ToolError> {
    let saved = context.workspace().saved_text(path).await?;
    match saved.filter(|saved| !saved.is_empty() && context.seen(path, saved) != Seen::Stale) {
        Some(saved) if live.is_unsaved => Ok(live.typing_merged_into(saved, text).await),
        _ => Ok(None),
    }
}

/// Replaces text that the model hasn't seen. Afterwards it knows the file, having written all of it.
fn prepare_overwrite(file: FileChange) -> Prepared {
    let (path, text) = (file.path.clone(), file.proposed.clone().unwrap_or_default());
    Prepared::change(file.into(), move |change, run| async move {
        let (applied, errors) = apply_and_check(&run, &change).await?;
        run.note_seen(&path, &text);
        let mut report = format!("Rewrote {path}, replacing text that you had not read.");
        if applied.merged || applied.altered_by_editor {
            report += " Other changes were made to it meanwhile: read it before more edits.";
        }
        Ok(ToolOutput::text(report + &errors))
    })
}
