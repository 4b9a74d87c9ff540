//! `list_dir`: the entries of one folder.

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec,
    parse_arguments,
};
use cowrite_workspace::{EntryKind, Project};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::describing::{folder_or_cwd, found_lines, spec};

const MAX_ENTRIES: usize = 500;

pub(crate) struct ListDir;

#[derive(Deserialize)]
struct Arguments {
    path: Option<String>,
}

#[async_trait]
impl Tool for ListDir {
    fn spec(&self) -> ToolSpec {
        spec(
            "list_dir",
            "List one folder. Folders end in / and symbolic links in @.",
            json!({"path": {"type": "string"}}),
            &["path"],
        )
    }

    fn is_independent(&self, _: &Value) -> bool {
        true
    }

    fn describe(&self, arguments: &Value, project: &Project) -> CallSummary {
        let folder = project.resolve(arguments["path"].as_str().unwrap_or("."));
        let folder = folder.map_or(".".into(), |folder| folder.to_string());
        CallSummary::new(ToolKind::Read, format!("List {folder}"))
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { path } = parse_arguments(arguments)?;
        let folder = context.readable(folder_or_cwd(&path)).await?;
        let listing = context.workspace().list(&folder, MAX_ENTRIES).await?;
        let mut text = found_lines(&listing.entries, "No entries.", |entry| match entry.kind {
            EntryKind::File => entry.name.clone(),
            EntryKind::Folder => format!("{}/", entry.name),
            EntryKind::Link => format!("{}@", entry.name),
        });
        if listing.ignored > 0 {
            text += &format!("\n[Ignore files hide {} more.]", listing.ignored);
        }
        Ok(Prepared::done(ToolOutput::text(text)))
    }
}
