//! `verify`: the project's build, lint and test commands, each one a call through the gate.

mod ecosystems;
mod failures;
pub(crate) mod find;
mod folder;
mod self_check;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, CommandInfo, Desk, Prepared, SlashCommand, Tool, ToolContext, ToolError, ToolKind,
    ToolOutput, ToolSpec, may_run_commands, parse_arguments, unquoted,
};
use cowrite_config::{Settings, VerifySettings};
use cowrite_shell::{Ending, Until};
use cowrite_workspace::{Project, WorkspacePath};
use serde::Deserialize;
use serde_json::{Value, json};

use self::find::{Check, Kind, Search};
pub(crate) use self::self_check::SelfCheck;
use crate::describing::{folder_or_cwd, spec};
use crate::exec::report::Report;
use crate::exec::start::Request;

const NAME: &str = "verify";
const TIME_LIMIT: Duration = Duration::from_secs(600);
/// Of one check's output, where several are told together.
const MAX_TOLD_BYTES: usize = 6_000;

pub(crate) struct Verify;

#[derive(Deserialize)]
struct Arguments {
    check: Option<Kind>,
    path: Option<String>,
}

#[async_trait]
impl Tool for Verify {
    fn spec(&self) -> ToolSpec {
        spec(
            NAME,
            "Find and run the project's build, lint and test commands, or one of them.",
            json!({
                "check": {"type": "string", "enum": Kind::ALL.map(Kind::name)},
                "path": {"type": "string", "description": "A package, or a file in it"},
            }),
            &[],
        )
    }

    fn is_offered(&self, settings: &Settings) -> bool {
        may_run_commands(settings)
    }

    fn slash_command(&self) -> Option<SlashCommand> {
        let info = CommandInfo {
            name: NAME,
            description: "Build, lint and test the project",
            hint: Some("build, lint or test; a package's folder"),
        };
        Some((info, |text| {
            let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            match Kind::ALL.into_iter().find(|kind| kind.name() == word) {
                Some(_) => json!({"check": word, "path": unquoted(rest.trim())}),
                None => json!({"path": unquoted(text)}),
            }
        }))
    }

    fn describe(&self, arguments: &Value, project: &Project) -> CallSummary {
        let verb = match arguments["check"].as_str() {
            Some("build") => "Build",
            Some("lint") => "Lint",
            Some("test") => "Test",
            _ => "Verify",
        };
        let path = arguments["path"].as_str().and_then(|path| project.resolve(path).ok());
        let subject = path.filter(|path| path.absolute() != project.cwd());
        let subject = subject.map_or("the project".into(), |path| path.to_string());
        CallSummary::new(ToolKind::Execute, format!("{verb} {subject}"))
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { check: wanted, path } = parse_arguments(arguments)?;
        let path = context.readable(folder_or_cwd(&path)).await?;
        let (project, settings) = (context.workspace().project(), &context.settings().verify);
        let checks = wanted_checks(project, settings, &path, wanted).await?;
        match (checks.first(), wanted) {
            (Some(check), Some(_)) => prepare_one(check.clone(), context),
            _ => run_all(&checks, context).await.map(Prepared::done),
        }
    }
}

/// The checks of a path, in the order to run them. Finding none is an error.
pub async fn wanted_checks(
    project: &Project,
    settings: &VerifySettings,
    path: &WorkspacePath,
    wanted: Option<Kind>,
) -> Result<Vec<Check>, ToolError> {
    if !path.exists() {
        return Err(ToolError::new(format!(
            "{path} does not exist. Name build, lint or test, or a package's folder."
        )));
    }
    let mut checks = search(project, settings, path.absolute()).await?;
    checks.retain(|check| wanted.is_none_or(|kind| kind == check.kind));
    if checks.is_empty() { Err(nothing_found(path, wanted).await?) } else { Ok(checks) }
}

async fn checks_for(desk: &Desk, path: &Path) -> Result<Vec<Check>, ToolError> {
    search(desk.workspace().project(), &desk.settings().verify, path).await
}

async fn search(
    project: &Project,
    settings: &VerifySettings,
    path: &Path,
) -> Result<Vec<Check>, ToolError> {
    let search = Search { roots: project.roots(), settings: settings.clone() };
    let path = path.to_owned();
    Ok(tokio::task::spawn_blocking(move || search.checks(&path)).await?)
}

async fn nothing_found(path: &WorkspacePath, wanted: Option<Kind>) -> Result<ToolError, ToolError> {
    let folder = path.absolute().to_owned();
    let packages = tokio::task::spawn_blocking(move || find::packages_under(&folder)).await?;
    let hint = match packages.is_empty() {
        true => String::new(),
        false => format!(" These folders in it have their own: {}.", packages.join(", ")),
    };
    Ok(ToolError::new(format!(
        "Found no {} command for `{path}`.{hint} Commands can be set under [verify] in the settings.",
        wanted.map_or("build, lint or test", Kind::name)
    )))
}

/// How a check went that the gate let run.
struct Outcome {
    verdict: Verdict,
    /// What the command printed, also where that is too long to tell.
    output: String,
    /// What the model would be told of this check alone.
    report: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Passed,
    Failed,
    /// It timed out, or died of a signal.
    Unfinished,
}

/// Where a call leaves its outcome for [`run`], since its result is only text.
#[derive(Default)]
struct Outcomes(Mutex<HashMap<Check, Outcome>>);

impl Outcomes {
    fn lock(&self) -> MutexGuard<'_, HashMap<Check, Outcome>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn prepare_one(check: Check, context: &ToolContext) -> Result<Prepared, ToolError> {
    let outcomes: Arc<Outcomes> = context.state();
    let request = Request {
        command: check.command.clone(),
        cwd: Some(check.folder.to_string_lossy().into()),
        has_terminal: false,
        outside_sandbox: None,
    };
    request.prepare(context, move |starter, line, run| async move {
        let (started, has_ended) = starter.run(&line, &run, &Until::End, TIME_LIMIT).await?;
        let ending = started.job.stop().await;
        let report = Report::new(&started.job);
        let stored = match started.job.kept() {
            Some(kept) => tokio::fs::read_to_string(kept.first_part()).await.ok(),
            None => None,
        };
        let output = stored.unwrap_or_else(|| report.text().into());
        let (verdict, report) = match &ending {
            Ending::Stopped if has_ended => {
                return report.failure("The user cancelled the command.").finish();
            }
            Ending::Stopped => {
                let seconds = TIME_LIMIT.as_secs();
                let note =
                    format!("Timed out after {seconds} s. exec can run it in the background.");
                (Verdict::Unfinished, report.failure(note))
            }
            Ending::Exited { code: 0, .. } => (Verdict::Passed, report.ending(&ending)),
            Ending::Exited { .. } => (Verdict::Failed, report.ending(&ending)),
            Ending::Abnormal(_) => (Verdict::Unfinished, report.ending(&ending)),
        };
        let report = started.annotate(report).note(format!("Ran `{}`.", check.command));
        outcomes.lock().insert(check, Outcome { verdict, output, report: report.text().into() });
        report.finish()
    })
}

/// Runs a check as a call of its own. The error says why it did not run.
async fn run(check: &Check, desk: &Desk) -> Result<Outcome, ToolError> {
    let outcomes: Arc<Outcomes> = desk.state();
    outcomes.lock().remove(check);
    let arguments = json!({"check": check.kind.name(), "path": check.folder.to_string_lossy()});
    let result = desk.call(NAME, arguments).await;
    let outcome = outcomes.lock().remove(check);
    outcome.ok_or_else(|| {
        result.err().unwrap_or_else(|| ToolError::new("The command has just changed. Try again."))
    })
}

async fn run_all(checks: &[Check], desk: &Desk) -> Result<ToolOutput, ToolError> {
    let mut told = Vec::new();
    for check in checks {
        let outcome = match run(check, desk).await {
            Ok(outcome) => outcome,
            Err(error) => {
                told.push(format!("{}: did not run.", title(check, desk)));
                return Err(error.after(&told.join("\n")));
            }
        };
        if outcome.verdict == Verdict::Passed {
            told.push(format!("{}: passed.", title(check, desk)));
            continue;
        }
        told.push(format!("{}: FAILED.\n{}", title(check, desk), clipped(&outcome.report)));
        if check.kind == Kind::Build && checks.len() > 1 {
            told.push("The other checks need the build, and did not run.".into());
            break;
        }
    }
    let unsaved = desk.workspace().unsaved_names().await.len();
    if unsaved > 0 {
        told.push(format!("[The checks did not see the unsaved edits in {unsaved} file(s).]"));
    }
    Ok(ToolOutput::text(told.join("\n")))
}

fn title(check: &Check, desk: &Desk) -> String {
    let (kind, command, project) = (check.kind.name(), &check.command, desk.workspace().project());
    match project.resolve(&check.folder.to_string_lossy()) {
        Ok(folder) if check.folder != project.cwd() => format!("{kind} (`{command}` in {folder})"),
        _ => format!("{kind} (`{command}`)"),
    }
}

/// Compilers put what matters first, and test runners last.
fn clipped(text: &str) -> String {
    if text.len() <= MAX_TOLD_BYTES {
        return text.into();
    }
    let head = &text[..text.floor_char_boundary(MAX_TOLD_BYTES / 3)];
    let tail = &text[text.ceil_char_boundary(text.len() - MAX_TOLD_BYTES * 2 / 3)..];
    format!("{head}\n[Cut here. Call verify with this `check` alone for more.]\n{tail}")
}
