//! `edit_file`: replacements in one file, which make one change or none.

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolSpec, parse_arguments,
};
use cowrite_workspace::Project;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::applying::prepare_change;
use crate::describing::{file_call, spec};
use crate::locate::{MAX_SEARCHES, Tolerance};
use crate::replace::{MAX_GROWTH_MIB, Replacement};

pub(crate) struct EditFile;

#[derive(Deserialize)]
struct Arguments {
    path: String,
    old_text: Option<String>,
    new_text: Option<String>,
    replace_all: Option<bool>,
    edits: Option<Vec<Replacement>>,
}

#[async_trait]
impl Tool for EditFile {
    fn spec(&self) -> ToolSpec {
        let edit = json!({
            "old_text": {"type": "string"},
            "new_text": {"type": "string"},
            "replace_all": {"type": "boolean"},
        });
        let mut properties = json!({"path": {"type": "string"}});
        for name in ["old_text", "new_text", "replace_all"] {
            properties[name] = edit[name].clone();
        }
        properties["edits"] =
            json!({"type": "array", "items": {"type": "object", "properties": edit}});
        spec(
            "edit_file",
            "Replace old_text with new_text in a file. old_text must match exactly one place, \
             unless replace_all. For several changes give edits instead, applied in order.",
            properties,
            &["path"],
        )
    }

    fn describe(&self, arguments: &Value, project: &Project) -> CallSummary {
        file_call(ToolKind::Edit, "Edit", arguments, project)
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { path, old_text, new_text, replace_all, edits } =
            parse_arguments(arguments)?;
        let edits = match (old_text, new_text, edits.filter(|edits| !edits.is_empty())) {
            (Some(old_text), Some(new_text), None) => {
                vec![Replacement { old_text, new_text, replace_all }]
            }
            (old_text, _, Some(edits)) if old_text.as_deref().is_none_or(str::is_empty) => edits,
            _ => return Err(ToolError::new("Give either old_text and new_text, or edits.")),
        };
        // Each edit sees the text that the last one left, so no index could serve them all.
        if edits.len() > MAX_SEARCHES {
            return Err(ToolError::new(format!(
                "{path} was not changed: one call takes at most {MAX_SEARCHES} edits. Make several \
                 calls, or use replace_all."
            )));
        }
        let path = context.writable(&path).await?;
        let live = context.workspace().read(&path).await?;
        let (text, name) = (live.text.clone(), path.to_string());
        let (text, report) = tokio::task::spawn_blocking(move || edit(&name, text, &edits))
            .await
            .map_err(|error| ToolError::new(format!("{path} was not changed: {error}")))??;
        Ok(prepare_change(live.change_to(path, text)?, report))
    }
}

/// The text after all of the edits, and what to tell the model once it is written.
fn edit(
    path: &str,
    mut text: String,
    edits: &[Replacement],
) -> Result<(String, String), ToolError> {
    let (mut places, mut tolerance) = (0, Tolerance::Exact);
    let longest = text.len() + (MAX_GROWTH_MIB << 20);
    for (number, edit) in (1..).zip(edits) {
        let replaced =
            edit.apply(&text, longest.saturating_sub(text.len())).map_err(|mismatch| {
                let which = if edits.len() > 1 { format!("edit {number}: ") } else { "".into() };
                ToolError::new(format!("{path} was not changed: {which}{mismatch}"))
            })?;
        text = replaced.text;
        places += replaced.places;
        tolerance = tolerance.max(replaced.tolerance);
    }
    let count = if places == 1 { "".into() } else { format!(" in {places} places") };
    let caveat = match tolerance {
        Tolerance::Exact => "",
        Tolerance::TrailingSpace => " old_text matched apart from trailing space.",
        Tolerance::Indentation => {
            " old_text was indented differently, so new_text was re-indented."
        }
    };
    Ok((text, format!("Edited {path}{count}.{caveat}")))
}
