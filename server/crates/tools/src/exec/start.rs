//! The one way in which a tool starts a command: through the gate, and in the sandbox if there is one.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use cowrite_agent::{Prepared, Run, ToolContext, ToolError, ToolOutput};
use cowrite_providers::Providers;
use cowrite_shell::sandbox::Confinement;
use cowrite_shell::{CommandLine, Ending, Environment, Job, Launch, Until, shell_argv};
use cowrite_workspace::{Workspace, WorkspacePath};

use super::jobs::{Jobs, Listed};
use super::report::Report;
use crate::describing::{folder_or_cwd, named};

const MAX_NAMED: usize = 20;

pub(crate) struct Request {
    pub(crate) command: String,
    pub(crate) cwd: Option<String>,
    pub(crate) has_terminal: bool,
    pub(crate) outside_sandbox: Option<bool>,
}

impl Request {
    pub(crate) fn prepare<F>(
        self,
        context: &ToolContext,
        execute: impl FnOnce(Starter, Arc<CommandLine>, Run) -> F + Send + 'static,
    ) -> Result<Prepared, ToolError>
    where
        F: Future<Output = Result<ToolOutput, ToolError>> + Send + 'static,
    {
        if self.command.trim().is_empty() {
            return Err(ToolError::new("The command is empty."));
        }
        let cwd = context.workspace().project().resolve(folder_or_cwd(&self.cwd))?;
        if !cwd.resolved().is_dir() {
            return Err(ToolError::new(format!("{cwd} is not a folder. Correct cwd.")));
        }
        let starter = Starter {
            cwd: cwd.clone(),
            has_terminal: self.has_terminal,
            passed_variables: context.settings().commands.env.clone(),
            key_variables: Providers::new(context.settings()).key_variables(),
            scratch: context.scratch(),
            workspace: context.workspace().clone(),
            jobs: context.state(),
        };
        let line = CommandLine::parse(&self.command);
        let prepared = Prepared::command(line, cwd, |line, run| execute(starter, line, run));
        Ok(if self.outside_sandbox == Some(true) { prepared.outside_sandbox() } else { prepared })
    }
}

/// What an approved command needs from its session.
pub(crate) struct Starter {
    cwd: WorkspacePath,
    has_terminal: bool,
    passed_variables: Vec<String>,
    key_variables: Vec<String>,
    scratch: PathBuf,
    workspace: Arc<Workspace>,
    jobs: Arc<Jobs>,
}

pub(crate) struct Started {
    pub(crate) job: Arc<Job>,
    is_confined: bool,
    /// Whether this is the second run of a command that the sandbox blocked.
    is_repeat: bool,
    unsaved: BTreeSet<String>,
}

impl Starter {
    /// Starts the command and waits, as [`Job::wait`] does. If the sandbox makes it fail meanwhile,
    /// the user may have it run again outside.
    pub(crate) async fn run(
        &self,
        line: &CommandLine,
        run: &Run,
        until: &Until,
        limit: Duration,
    ) -> Result<(Started, bool), ToolError> {
        let started = self.start(line, run, run.confinement()).await?;
        let is_met = self.wait(&started, run, until, limit).await;
        let Some(ref ending @ Ending::Exited { blocked: Some(ref blocked), .. }) =
            started.job.ending()
        else {
            return Ok((started, is_met));
        };
        if let Err(refusal) = run.ask_to_leave_sandbox(blocked).await {
            return Err(refusal.after(&Report::new(&started.job).ending(ending).into_text()));
        }
        run.progress("\n[Running it again outside the sandbox.]\n");
        let again = Started { is_repeat: true, ..self.start(line, run, None).await? };
        let is_met = self.wait(&again, run, until, limit).await;
        Ok((again, is_met))
    }

    /// As [`Self::run`], but what is still running after the wait becomes a job.
    pub(crate) async fn run_as_job(
        &self,
        line: &Arc<CommandLine>,
        run: &Run,
        until: Until,
        limit: Duration,
    ) -> Result<ToolOutput, ToolError> {
        self.jobs.check_room()?;
        let (started, is_met) = self.run(line, run, &until, limit).await?;
        let Started { job, is_confined, .. } = &started;
        let report = match job.ending() {
            Some(ending) => Report::new(job).ending(&ending),
            None => {
                let id = self.jobs.add(Listed {
                    job: job.clone(),
                    line: line.clone(),
                    has_terminal: self.has_terminal,
                    is_confined: *is_confined,
                });
                Report::new(job).note(format!("Job {id} is running."))
            }
        };
        started.annotate(report.waited(&until, is_met)).finish()
    }

    async fn wait(&self, started: &Started, run: &Run, until: &Until, limit: Duration) -> bool {
        let is_met = started.job.wait(until, limit, |text| run.progress(text)).await;
        self.workspace.hint_reload_all().await;
        is_met
    }

    async fn start(
        &self,
        line: &CommandLine,
        run: &Run,
        confinement: Option<&Confinement>,
    ) -> Result<Started, ToolError> {
        let environment = tokio::select! {
            biased;
            () = run.cancelled().cancelled() => {
                return Err(ToolError::new("The user cancelled the command before it started."));
            }
            environment = async {
                self.workspace.save_edited().await;
                Environment::for_child(&self.passed_variables, &self.key_variables).await
            } => environment,
        };
        // Asked first: a file that is saved while the command runs may come too late for it.
        let unsaved = self.workspace.unsaved_names().await;
        self.cwd.verify()?;
        let log_folder = Jobs::log_folder(&self.scratch);
        let launch = Launch {
            argv: shell_argv(line),
            cwd: self.cwd.resolved().to_owned(),
            environment,
            has_terminal: self.has_terminal,
            confinement: confinement.cloned(),
            log_folder: Some(log_folder.clone()),
        };
        let job = Job::start(launch, run.cancelled())
            .await
            .map_err(|error| ToolError::new(format!("Could not start the command: {error}.")))?;
        self.jobs.track_log(log_folder, job.footprint());
        Ok(Started {
            job: Arc::new(job),
            is_confined: confinement.is_some(),
            is_repeat: false,
            unsaved,
        })
    }
}

impl Started {
    /// Adds what the model should know about how the command ran.
    pub(crate) fn annotate(&self, mut report: Report) -> Report {
        if self.is_repeat {
            report = report.note("The sandbox blocked a first run. This one was outside it.");
        }
        if self.unsaved.is_empty() {
            return report;
        }
        let list = named(self.unsaved.iter().cloned(), MAX_NAMED);
        report.note(format!(
            "These files have unsaved edits, and the command did not see them: {list}."
        ))
    }
}
