//! `cowrite verify`: the checks that the agent would find, run as if the user had typed each one.
//!
//! No model is involved, so there is no gate, sandbox or time limit.

use std::io;
use std::path::Path;
use std::pin::pin;
use std::process::Stdio;

use cowrite_config::{Dirs, Settings};
use cowrite_protocol::run::{VERSION, VerifyCheck, VerifyOutput, VerifyVerdict};
use cowrite_shell::{CommandLine, shell_argv, supervised_command};
use cowrite_tools::{Check, CheckKind, wanted_checks};
use cowrite_workspace::Project;

use crate::failure::{Failure, Status};
use crate::interrupts::Interrupts;
use crate::streams::{conclude, print_json, print_text, progress};

/// `words` are a kind of check, a path, or both in that order.
pub async fn verify(dirs: &Dirs, cwd: &Path, words: &[String], json: bool) -> Result<(), Failure> {
    let mut interrupts = Interrupts::watch(None)?;
    let (mut checks, mut is_built) = (Vec::new(), true);
    for check in find(dirs, cwd, words).await? {
        let exit_code = if is_built { execute(&check, &mut interrupts).await? } else { None };
        let verdict = match exit_code {
            _ if !is_built => VerifyVerdict::Skipped,
            Some(0) => VerifyVerdict::Passed,
            _ => VerifyVerdict::Failed,
        };
        is_built &= check.kind != CheckKind::Build || verdict == VerifyVerdict::Passed;
        checks.push(VerifyCheck {
            kind: check.kind.name().into(),
            command: check.command,
            folder: check.folder.display().to_string(),
            verdict,
            exit_code,
        });
    }

    let failed = checks.iter().filter(|check| check.verdict == VerifyVerdict::Failed);
    let failed = failed.map(|check| check.kind.as_str()).collect::<Vec<_>>().join(" and ");
    let passed = failed.is_empty();
    let printed = if json {
        print_json(&VerifyOutput { version: VERSION, passed, checks })
    } else {
        checks.iter().try_for_each(|check| print_text(&line(check)))
    };
    conclude(printed, (!passed).then(|| Failure::new(Status::Tool, format!("Failed: {failed}."))))
}

async fn find(dirs: &Dirs, cwd: &Path, words: &[String]) -> Result<Vec<Check>, Failure> {
    let project = Project::discover(cwd, std::iter::empty::<&Path>())?;
    let settings = Settings::load(dirs, Some(project.root()))?;
    // Other commands than the project's own would pass or fail for the wrong reason.
    if Settings::proposal(dirs, project.root())?.settings.verify != settings.verify {
        let message = "This project's settings name its checks. Run `cowrite trust` to use them.";
        return Err(Failure::new(Status::Denied, message));
    }
    settings.warnings.iter().for_each(|warning| progress(warning));

    let named = |kind: &CheckKind| words.first().is_some_and(|word| word == kind.name());
    let kind = CheckKind::ALL.into_iter().find(named);
    let path = match &words[usize::from(kind.is_some())..] {
        [] => ".",
        [path] => path.as_str(),
        [word, ..] => {
            return Err(Failure::usage(format!("`{word}` is no check. Use build, lint or test.")));
        }
    };
    let path = project.resolve(path).map_err(|error| Failure::usage(error.to_string()))?;
    let checks = wanted_checks(&project, &settings.verify, &path, kind).await;
    checks.map_err(|error| Failure::usage(error.message()))
}

/// The check's exit code, if it had one. However it ends, all that it started has ended too.
async fn execute(check: &Check, interrupts: &mut Interrupts) -> Result<Option<i32>, Failure> {
    progress(&format!("> {}: {}", check.kind.name(), check.command));
    let mut command = supervised_command(&shell_argv(&CommandLine::parse(&check.command)))?;
    command.current_dir(&check.folder).stdout(io::stderr()).stderr(Stdio::piped());
    let mut supervisor = command.spawn()?;
    let lifeline = supervisor.stdin.take();
    let mut ending = pin!(supervisor.wait_with_output());
    let ended = tokio::select! {
        biased;
        _ = interrupts.next() => {
            drop(lifeline);
            ending.await?;
            return Err(Failure::new(Status::Cancelled, "Cancelled."));
        }
        ended = &mut ending => ended?,
    };
    if ended.stderr.is_empty() {
        return Ok(ended.status.code());
    }
    progress(String::from_utf8_lossy(&ended.stderr).trim_end());
    Ok(None)
}

fn line(VerifyCheck { kind, command, verdict, .. }: &VerifyCheck) -> String {
    let verdict = match verdict {
        VerifyVerdict::Passed => "passed",
        VerifyVerdict::Failed => "FAILED",
        VerifyVerdict::Skipped => "skipped",
    };
    format!("{kind:<5}  {verdict:<7}  {command}")
}
