//! `grep`: lines by content.

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec,
    parse_arguments,
};
use cowrite_workspace::Project;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::describing::{found_lines, spec};
use crate::searching::{in_every_root, nothing_in_roots};

const MAX_LINES: usize = 100;

pub(crate) struct Grep;

#[derive(Deserialize)]
struct Arguments {
    pattern: String,
    path: Option<String>,
    glob: Option<String>,
}

#[async_trait]
impl Tool for Grep {
    fn spec(&self) -> ToolSpec {
        spec(
            "grep",
            "Find lines by regular expression (ripgrep syntax; (?i) ignores case). \
             Skips ignored and binary files.",
            json!({
                "pattern": {"type": "string"},
                "path": {"type": "string", "description": "File or folder; default: all open folders"},
                "glob": {"type": "string", "description": "Such as *.rs or !*.md"},
            }),
            &["pattern"],
        )
    }

    fn is_independent(&self, _: &Value) -> bool {
        true
    }

    fn describe(&self, arguments: &Value, _: &Project) -> CallSummary {
        let pattern = arguments["pattern"].as_str().unwrap_or("text");
        let place = arguments["path"].as_str().filter(|path| !matches!(*path, "" | "."));
        let place = place.map(|path| format!(" in {path}")).unwrap_or_default();
        CallSummary::new(ToolKind::Search, format!("Search for {pattern}{place}"))
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { pattern, path, glob } = parse_arguments(arguments)?;
        let (project, none) = (context.workspace().project(), "No matches.");
        // Models write "." for everywhere as often as they leave the path out.
        let (starts, none) = match path.as_deref() {
            None | Some("" | ".") => {
                (in_every_root(context, ".").await?, nothing_in_roots(none, project))
            }
            Some(path) => (vec![context.readable(path).await?], none.into()),
        };
        let glob = glob.as_deref().filter(|glob| !glob.is_empty());
        let found = context.workspace().grep(&starts, &pattern, glob, MAX_LINES).await?;
        let text = found_lines(&found, &none, |line| {
            format!("{}:{}:{}", line.path, line.number, line.text)
        });
        Ok(Prepared::done(ToolOutput::text(text)))
    }
}
