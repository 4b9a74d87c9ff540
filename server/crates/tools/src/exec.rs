//! `exec`: one shell command, run to its end or left in the background.

pub(crate) mod jobs;
pub(crate) mod report;
pub(crate) mod start;

use std::time::Duration;

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Run, Tool, ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec,
    parse_arguments,
};
use cowrite_shell::{CommandLine, Ending, SHELL_NAME, Until};
use cowrite_workspace::Project;
use serde::Deserialize;
use serde_json::{Value, json};

use self::report::Report;
use self::start::{Request, Starter};
use crate::describing::spec;

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_TIMEOUT: Duration = Duration::from_secs(600);
/// How long a new or prodded job is watched, so that an early failure shows at once.
pub(crate) const FIRST_LOOK: Duration = Duration::from_secs(2);

pub(crate) struct Exec;

#[derive(Deserialize)]
struct Arguments {
    command: String,
    cwd: Option<String>,
    timeout_s: Option<f64>,
    background: Option<bool>,
    outside_sandbox: Option<bool>,
}

#[async_trait]
impl Tool for Exec {
    fn spec(&self) -> ToolSpec {
        spec(
            "exec",
            &format!(
                "Run a {SHELL_NAME} command in a fresh shell with no input. Set cwd instead of \
                 using cd. Whatever it leaves running is stopped. Prefer the file tools to read, \
                 search and edit."
            ),
            json!({
                "command": {"type": "string"},
                "cwd": {"type": "string"},
                "timeout_s": {"type": "integer", "description": "Default 120, at most 600"},
                "background": {
                    "type": "boolean",
                    "description": "Keep it running as a job for `process`: at once, or after timeout_s if given",
                },
                "outside_sandbox": {"type": "boolean", "description": "Asks the user"},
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
        let Arguments { command, cwd, timeout_s, background, outside_sandbox } =
            parse_arguments(arguments)?;
        let (timeout, background) = (timeout(timeout_s), background == Some(true));
        let request = Request { command, cwd, has_terminal: false, outside_sandbox };
        request.prepare(context, move |starter, line, run| async move {
            if background {
                let (until, limit) =
                    timeout.map_or((Until::Quiet, FIRST_LOOK), |t| (Until::End, t));
                return starter.run_as_job(&line, &run, until, limit).await;
            }
            run_to_end(&starter, &line, &run, timeout.unwrap_or(DEFAULT_TIMEOUT)).await
        })
    }
}

/// Models write 0 for "no preference".
pub(crate) fn timeout(seconds: Option<f64>) -> Option<Duration> {
    let seconds = seconds.filter(|seconds| *seconds > 0.0)?;
    Some(Duration::try_from_secs_f64(seconds).unwrap_or(MAX_TIMEOUT).min(MAX_TIMEOUT))
}

async fn run_to_end(
    starter: &Starter,
    line: &CommandLine,
    run: &Run,
    limit: Duration,
) -> Result<ToolOutput, ToolError> {
    let (started, has_ended) = starter.run(line, run, &Until::End, limit).await?;
    let ending = started.job.stop().await;
    let report = Report::new(&started.job);
    let report = match ending {
        Ending::Stopped if !has_ended => report.failure(format!(
            "Timed out after {} s, and was stopped. timeout_s can be up to {}, and with background \
             it keeps running.",
            limit.as_secs_f64(),
            MAX_TIMEOUT.as_secs()
        )),
        Ending::Stopped => report.failure("The user cancelled the command."),
        ending => report.ending(&ending),
    };
    started.annotate(report).finish()
}
