//! `glob`: files by name.

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec,
    parse_arguments,
};
use cowrite_workspace::Project;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::describing::{found_lines, spec};
use crate::searching::{fits_any_root, in_every_root, nothing_in_roots};

const MAX_FILES: usize = 200;

pub(crate) struct Glob;

#[derive(Deserialize)]
struct Arguments {
    pattern: String,
}

#[async_trait]
impl Tool for Glob {
    fn spec(&self) -> ToolSpec {
        spec(
            "glob",
            "Find files by a pattern such as src/**/*.{ts,tsx}. One without a slash matches \
             names at any depth. Skips ignored files.",
            json!({"pattern": {"type": "string"}}),
            &["pattern"],
        )
    }

    fn is_independent(&self, _: &Value) -> bool {
        true
    }

    fn describe(&self, arguments: &Value, _: &Project) -> CallSummary {
        let pattern = arguments["pattern"].as_str().unwrap_or("files");
        CallSummary::new(ToolKind::Search, format!("Find {pattern}"))
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { pattern } = parse_arguments(arguments)?;
        let (folder, pattern) = split_folder(&pattern);
        let (project, none) = (context.workspace().project(), "No files match.");
        let (folders, none) = if fits_any_root(folder) {
            (in_every_root(context, folder).await?, nothing_in_roots(none, project))
        } else {
            (vec![context.readable(folder).await?], none.into())
        };
        let found = context.workspace().glob(&folders, &pattern, MAX_FILES).await?;
        Ok(Prepared::done(ToolOutput::text(found_lines(&found, &none, String::clone))))
    }
}

/// Splits off the pattern's literal folder, which is judged like any path and starts the walk.
fn split_folder(pattern: &str) -> (&str, String) {
    let literal = pattern.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
    match literal.rfind('/') {
        Some(slash) => (&pattern[..=slash], pattern[slash + 1..].into()),
        None if pattern.contains('/') => (".", pattern.into()),
        None => (".", format!("**/{pattern}")),
    }
}
