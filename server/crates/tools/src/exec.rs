//! `exec`: one shell command, run to its end.

use std::collections::BTreeSet;
use std::time::Duration;

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec,
    parse_arguments,
};
use cowrite_providers::Providers;
use cowrite_shell::{CommandLine, DEFAULT_TIMEOUT, Ending, Finished, MAX_TIMEOUT, RunOptions};
use cowrite_workspace::Project;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::describing::{folder_or_cwd, spec};

const MAX_NAMED: usize = 20;

pub(crate) struct Exec;

#[derive(Deserialize)]
struct Arguments {
    command: String,
    cwd: Option<String>,
    timeout_s: Option<f64>,
    background: Option<bool>,
}

#[async_trait]
impl Tool for Exec {
    fn spec(&self) -> ToolSpec {
        spec(
            "exec",
            "Run a bash command in a fresh shell with no input. Set cwd instead of using cd. \
             Whatever it leaves running is stopped. Prefer the file tools to read, search and edit.",
            json!({
                "command": {"type": "string"},
                "cwd": {"type": "string"},
                "timeout_s": {"type": "integer", "description": "Default 120, at most 600"},
            }),
            &["command"],
        )
    }

    fn describe(&self, arguments: &Value, _: &Project) -> CallSummary {
        CallSummary::new(
            ToolKind::Execute,
            arguments["command"].as_str().unwrap_or("Run a command"),
        )
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { command, cwd, timeout_s, background } = parse_arguments(arguments)?;
        if command.trim().is_empty() {
            return Err(ToolError::new("The command is empty."));
        }
        if background == Some(true) {
            return Err(ToolError::new("Commands can't run in the background. Leave that out."));
        }
        let timeout = match timeout_s.filter(|seconds| *seconds > 0.0) {
            Some(seconds) => Duration::try_from_secs_f64(seconds).unwrap_or(MAX_TIMEOUT),
            None => DEFAULT_TIMEOUT,
        };
        let cwd = context.workspace().project().resolve(folder_or_cwd(&cwd))?;
        if !cwd.resolved().is_dir() {
            return Err(ToolError::new(format!("{cwd} is not a folder. Correct cwd.")));
        }
        let withheld = Providers::new(context.settings()).key_variables();
        let workspace = context.workspace().clone();

        Ok(Prepared::command(
            CommandLine::parse(&command),
            cwd.clone(),
            move |line, run| async move {
                // Asked first: a file that is saved while the command runs may come too late for it.
                let unsaved = workspace.unsaved_names().await;
                cwd.verify()?;
                let (cwd, withheld, cancel) = (cwd.resolved(), &withheld, run.cancelled());
                let options = RunOptions { cwd, timeout, withheld, cancel };
                let finished = cowrite_shell::run(&line, options, |text| run.progress(text)).await;
                report(
                    finished
                        .map_err(|error| ToolError::new(format!("Could not run bash: {error}.")))?,
                    &unsaved,
                )
            },
        ))
    }
}

fn report(
    Finished { ending, output }: Finished,
    unsaved: &BTreeSet<String>,
) -> Result<ToolOutput, ToolError> {
    let note = match &ending {
        Ending::Exited(status) => match status.code() {
            Some(code) => format!("Exit code {code}."),
            None => format!("Ended by {status}."),
        },
        Ending::TimedOut(limit) => {
            let (limit, most) = (limit.as_secs_f64(), MAX_TIMEOUT.as_secs());
            format!("Timed out after {limit} s, and was stopped. timeout_s can be up to {most}.")
        }
        Ending::Cancelled => "The user cancelled the command.".into(),
    };
    let separator = if output.is_empty() || output.ends_with('\n') { "" } else { "\n" };
    let text = format!("{output}{separator}[{note}]{}", unsaved_note(unsaved));
    match ending {
        Ending::Exited(status) if status.success() => Ok(ToolOutput::text(text)),
        _ => Err(ToolError::new(text)),
    }
}

fn unsaved_note(names: &BTreeSet<String>) -> String {
    if names.is_empty() {
        return String::new();
    }
    let mut list = names.iter().take(MAX_NAMED).cloned().collect::<Vec<_>>().join(", ");
    if names.len() > MAX_NAMED {
        list += &format!(" and {} more", names.len() - MAX_NAMED);
    }
    format!("\n[These files have unsaved edits, and the command did not see them: {list}.]")
}
