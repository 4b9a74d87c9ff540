//! `diagnostics`: what the editor's compilers and linters say, or else the syntax errors.
//!
//! "No errors" is said only of a text that a checker has reported on.

mod caused;
mod lines;

use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Desk, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec,
    parse_arguments,
};
use cowrite_graph::{Graph, Options};
use cowrite_workspace::link::CheckState;
use cowrite_workspace::{Project, WorkspacePath};
use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) use self::caused::apply_and_check;
use self::lines::{Problem, Severity, bounded, problems, readable};
use crate::describing::spec;

const WAIT: Duration = Duration::from_secs(3);
const MAX_LINES: usize = 100;
const MAX_SYNTAX_ERRORS: usize = 10;

pub(crate) struct Diagnostics;

#[derive(Deserialize)]
struct Arguments {
    path: Option<String>,
}

#[async_trait]
impl Tool for Diagnostics {
    fn spec(&self) -> ToolSpec {
        spec(
            "diagnostics",
            "Errors and warnings from the editor's compilers and linters, for a file, a folder or \
             (no path) the project. If it has none to give, only syntax is checked.",
            json!({"path": {"type": "string"}}),
            &[],
        )
    }

    fn is_independent(&self, _: &Value) -> bool {
        true
    }

    fn describe(&self, arguments: &Value, project: &Project) -> CallSummary {
        let path = project.resolve(arguments["path"].as_str().unwrap_or_default());
        let subject = path.map_or("the project".into(), |path| path.to_string());
        CallSummary::new(ToolKind::Read, format!("Check {subject} for errors"))
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { path } = parse_arguments(arguments)?;
        let text = match path.filter(|path| !path.is_empty()) {
            None => report(context, Scope::Within(None)).await,
            Some(path) => {
                let path = context.readable(&path).await?;
                if path.resolved().is_dir() {
                    report(context, Scope::Within(Some(path))).await
                } else {
                    // For the error that says why there is no such text.
                    if !matches!(context.workspace().peek(&path).await, Ok(Some(_))) {
                        context.workspace().read(&path).await?;
                    }
                    report(context, Scope::File(path)).await
                }
            }
        };
        Ok(Prepared::done(ToolOutput::text(text)))
    }
}

enum Scope {
    File(WorkspacePath),
    /// A folder, or the whole project.
    Within(Option<WorkspacePath>),
}

impl Scope {
    /// The file at this resolved path, if the answer may speak of it.
    fn admit(&self, desk: &Desk, path: &Path) -> Option<WorkspacePath> {
        match self {
            Self::File(file) => (file.resolved() == path).then(|| file.clone()),
            Self::Within(Some(folder)) if !path.starts_with(folder.resolved()) => None,
            Self::Within(_) => readable(desk, path),
        }
    }

    /// The files that are waited for, and spoken of even if nothing is known of them.
    fn subjects(&self, desk: &Desk) -> Vec<WorkspacePath> {
        if let Self::File(file) = self {
            return vec![file.clone()];
        }
        let edited = desk.edited_this_turn();
        edited.iter().filter_map(|path| self.admit(desk, path)).filter(|it| it.exists()).collect()
    }
}

async fn report(desk: &Desk, scope: Scope) -> String {
    let subjects = scope.subjects(desk);
    let paths: Vec<PathBuf> = subjects.iter().map(|path| path.resolved().into()).collect();
    let files = match desk.workspace().diagnostics(&paths, WAIT).await {
        Ok(files) => files,
        Err(reason) => {
            let mut lines = Vec::new();
            for path in &subjects {
                lines.push(syntax(desk, path).await);
            }
            if subjects.is_empty() {
                lines.push("Name a file to have its syntax checked.".into());
            }
            let lines = bounded(lines, MAX_LINES);
            return format!(
                "Compiler and linter errors are unknown: {reason}. Run verify for those.\n{lines}"
            );
        }
    };
    let admitted =
        files.iter().filter_map(|file| Some(problems(&scope.admit(desk, &file.path)?, file)));
    let mut found: Vec<_> = admitted.flatten().collect();
    found.sort_by_key(|problem| problem.severity != Severity::Error);
    let mut notes = Vec::new();
    for path in &subjects {
        let has_problems = found.iter().any(|problem| problem.path == path.resolved());
        notes.push(match lines::state(&files, path) {
            CheckState::Current if has_problems => continue,
            CheckState::Current => format!("{path}: no errors or warnings."),
            CheckState::Stale => format!(
                "The editor's checkers have not reported on {path} since it changed, so its errors \
                 are unknown. Ask again, or run verify.\n{}",
                syntax(desk, path).await
            ),
            CheckState::Unknown => format!(
                "Nothing in the editor checks {path}, so its errors are unknown.\n{}",
                syntax(desk, path).await
            ),
        });
    }
    let found = found.iter().map(Problem::to_string).collect();
    let mut parts = vec![bounded(found, MAX_LINES), bounded(notes, MAX_LINES)];
    if matches!(scope, Scope::Within(_)) {
        parts.push(
            "The editor has reported no more, but may check only the files that are open.".into(),
        );
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// One line on the syntax of the file's live text.
async fn syntax(desk: &Desk, path: &WorkspacePath) -> String {
    let (file, mut errors) = (path.resolved().to_owned(), None);
    if Graph::supports(&file)
        && let Ok(Some(text)) = desk.workspace().peek(path).await
    {
        let parse = move || {
            let mut graph = Graph::build(&[], &Options::default());
            graph.set_overlay(&file, &text);
            (!graph.files().is_empty()).then(|| graph.syntax_errors(&file))
        };
        errors = tokio::task::spawn_blocking(parse).await.ok().flatten();
    }
    let Some(errors) = errors else { return format!("{path}: its syntax cannot be checked here.") };
    let mut lines: Vec<_> = errors.iter().map(|error| (error.start.line + 1).to_string()).collect();
    lines.dedup();
    lines.truncate(MAX_SYNTAX_ERRORS);
    match lines.as_slice() {
        [] => format!("{path}: the syntax parses."),
        [line] => format!("{path}: syntax error at line {line}."),
        _ => format!("{path}: syntax errors, first at lines {}.", lines.join(", ")),
    }
}
