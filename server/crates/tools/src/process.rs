//! `process`: terminal sessions, and the jobs that `exec` leaves in the background.

use std::time::Duration;

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec,
    may_run_commands, parse_arguments,
};
use cowrite_config::Settings;
use cowrite_shell::{Job, Until};
use cowrite_workspace::Project;
use regex::RegexBuilder;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::describing::spec;
use crate::exec::jobs::{Jobs, Listed};
use crate::exec::report::Report;
use crate::exec::start::Request;
use crate::exec::{DEFAULT_TIMEOUT, FIRST_LOOK, timeout};

const MAX_LISTED_BYTES: usize = 200;

pub(crate) struct Process;

#[derive(Deserialize)]
struct Arguments {
    action: Action,
    command: Option<String>,
    cwd: Option<String>,
    outside_sandbox: Option<bool>,
    id: Option<u64>,
    text: Option<String>,
    until: Option<String>,
    timeout_s: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Start,
    Read,
    Send,
    List,
    Stop,
}

#[async_trait]
impl Tool for Process {
    fn spec(&self) -> ToolSpec {
        spec(
            "process",
            "Manage jobs. start runs a command on a terminal, which send types into. start, send \
             and read return new output, after waiting for until, or for the job's end if only \
             timeout_s is given.",
            json!({
                "action": {"type": "string", "enum": ["start", "read", "send", "list", "stop"]},
                "command": {"type": "string"},
                "cwd": {"type": "string"},
                "outside_sandbox": {"type": "boolean"},
                "id": {"type": "integer"},
                "text": {"type": "string", "description": "End with \\n for Enter; \\u0003 is Ctrl-C"},
                "until": {"type": "string", "description": "Regular expression"},
                "timeout_s": {"type": "integer"},
            }),
            &["action"],
        )
    }

    fn is_offered(&self, settings: &Settings) -> bool {
        may_run_commands(settings)
    }

    fn describe(&self, arguments: &Value, _: &Project) -> CallSummary {
        let (id, text) = (&arguments["id"], |name: &str| arguments[name].as_str());
        let title = match (text("action"), text("until").filter(|until| !until.is_empty())) {
            (Some("start"), _) => text("command").unwrap_or("Start a job").to_owned(),
            (Some("send"), _) => format!("Type {:?} into job {id}", text("text").unwrap_or("")),
            (Some("read"), Some(until)) => format!("Wait for {until} in job {id}"),
            (Some("read"), None) => format!("Read job {id}"),
            (Some("stop"), _) => format!("Stop job {id}"),
            _ => "List jobs".to_owned(),
        };
        CallSummary::new(ToolKind::Execute, title)
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { action, command, cwd, outside_sandbox, id, text, until, timeout_s } =
            parse_arguments(arguments)?;
        let jobs = context.state::<Jobs>();
        let named = || {
            let id = id.ok_or_else(|| missing("id"))?;
            jobs.get(id).map(|listed| (id, listed))
        };
        let wait = |otherwise| wait_for(until.as_deref(), timeout(timeout_s), otherwise);
        match action {
            Action::Start => {
                let command = command.ok_or_else(|| missing("command"))?;
                let (until, limit) = wait(FIRST_LOOK)?;
                let request = Request { command, cwd, has_terminal: true, outside_sandbox };
                request.prepare(context, move |starter, line, run| async move {
                    starter.run_as_job(&line, &run, until, limit).await
                })
            }
            Action::Read => {
                let ((id, Listed { job, .. }), (until, limit)) = (named()?, wait(Duration::ZERO)?);
                let is_met = job.wait(&until, limit, |_| {}).await;
                news(id, &job).waited(&until, is_met).finish().map(Prepared::done)
            }
            Action::Send => {
                let text = text.filter(|text| !text.is_empty()).ok_or_else(|| missing("text"))?;
                send(named()?, text, wait(FIRST_LOOK)?)
            }
            Action::List => Ok(Prepared::done(ToolOutput::text(list(&jobs)))),
            Action::Stop => {
                let (_, Listed { job, .. }) = named()?;
                let ending = job.stop().await;
                Report::new(&job).note(ending).finish().map(Prepared::done)
            }
        }
    }
}

fn missing(argument: &str) -> ToolError {
    ToolError::new(format!("This action needs {argument}. Add it and call again."))
}

fn wait_for(
    pattern: Option<&str>,
    timeout: Option<Duration>,
    otherwise: Duration,
) -> Result<(Until, Duration), ToolError> {
    let Some(pattern) = pattern.filter(|pattern| !pattern.is_empty()) else {
        return Ok(timeout.map_or((Until::Quiet, otherwise), |timeout| (Until::End, timeout)));
    };
    let pattern =
        RegexBuilder::new(pattern).multi_line(true).crlf(true).build().map_err(|error| {
            ToolError::new(format!("until is not a regular expression. Correct it.\n{error}"))
        })?;
    Ok((Until::Match(pattern), timeout.unwrap_or(DEFAULT_TIMEOUT)))
}

fn send(
    (id, Listed { job, line, has_terminal, is_confined }): (u64, Listed),
    text: String,
    (until, limit): (Until, Duration),
) -> Result<Prepared, ToolError> {
    if let Some(ending) = job.ending() {
        return Err(ToolError::new(format!("Job {id} has ended, so nothing was typed. {ending}")));
    }
    if !has_terminal {
        return Err(ToolError::new(format!(
            "Job {id} has no terminal to type into. Stop it, and use process start."
        )));
    }
    Ok(Prepared::input(&line, is_confined, text.clone(), move |run| async move {
        job.type_in(text);
        let is_met = tokio::select! {
            is_met = job.wait(&until, limit, |text| run.progress(text)) => is_met,
            () = run.cancelled().cancelled() => {
                return news(id, &job).failure("The user cancelled the wait.").finish();
            }
        };
        news(id, &job).waited(&until, is_met).finish()
    }))
}

fn news(id: u64, job: &Job) -> Report {
    match job.ending() {
        Some(ending) => Report::new(job).ending(&ending),
        None => Report::new(job).note(format!("Job {id} is running.")),
    }
}

fn list(jobs: &Jobs) -> String {
    let row = |(id, Listed { job, line, .. }): (u64, Listed)| {
        let command = line.text().replace('\n', " ");
        let command = &command[..command.floor_char_boundary(MAX_LISTED_BYTES)];
        let state = job.ending().map_or_else(|| "Running.".into(), |ending| ending.to_string());
        format!("{id}: {command} [{state}]")
    };
    let rows: Vec<_> = jobs.list().into_iter().map(row).collect();
    if rows.is_empty() { "There are no jobs.".into() } else { rows.join("\n") }
}
