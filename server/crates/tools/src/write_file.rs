//! `write_file`: a new file, or a whole new text for an existing one.

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolSpec, parse_arguments,
};
use cowrite_workspace::{FileChange, LineEnds, Project};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::applying::prepare_change;
use crate::describing::{file_call, spec};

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
        let (verb, file) = match context.workspace().read_if_exists(&path).await? {
            Some(live) => {
                let content = match LineEnds::of(&live.text) {
                    LineEnds::CrLf => LineEnds::CrLf.convert(&content).into_owned(),
                    LineEnds::Lf | LineEnds::Mixed => content,
                };
                ("Rewrote", live.change_to(path, content)?)
            }
            None => {
                ("Created", FileChange { path, base: None, proposed: Some(content), style: None })
            }
        };
        let report = format!("{verb} {}.", file.path);
        Ok(prepare_change(file, report, context))
    }
}
