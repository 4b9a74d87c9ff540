//! Sub-agents: sessions that a session starts for one task, and whose host it is.
//!
//! A child has no rights of its own. It reads its parent's mode, settings and grants at each
//! verdict, and its [`Lineage`] can only narrow them. No child outlives its parent's turn, since a
//! front end can neither draw a call nor ask about it outside one.

mod family;
mod lineage;
mod relay;

use std::path::PathBuf;
use std::sync::Arc;

use cowrite_config::{Mode, Settings};
use cowrite_workspace::Project;
use tokio_util::sync::CancellationToken;

pub(crate) use family::dismiss;
use family::{Family, Seat};
pub(crate) use lineage::Lineage;
pub use lineage::Role;
use relay::Relay;

use crate::choices::Choice;
use crate::desk::Desk;
use crate::effect::Effect;
use crate::log::Contents;
use crate::policy::Question;
use crate::prompt::PromptBlock;
use crate::run::Run;
use crate::session::{Session, Start};
use crate::store::{SessionId, Store};
use crate::tool::{Cause, ToolError, unless_cancelled};
use crate::turn::Stop;

/// Begins the id of a model that is another program.
const OUTSIDE: &str = "agent/";
const REPORT_BYTES: usize = 16_000;

const DUTY: &str = "You are a sub-agent. Another agent gave you one task, and sees only your last \
                    message: make that a complete, short report.";

pub struct Assignment {
    /// Stands before each of its calls in the user's panel.
    pub label: String,
    pub task: String,
    /// The parent's, if none.
    pub model: Option<String>,
    pub role: Role,
    /// A throwaway copy of the session's folder to work in, inside the session's scratch folder.
    pub draft: Option<PathBuf>,
}

/// A child that is ready to work. Dropping it stops it.
pub struct Child {
    session: Session,
    relay: Arc<Relay>,
    prompt: String,
    stop: CancellationToken,
    _seat: Seat,
}

impl Run {
    pub async fn start_child(&self, assignment: Assignment) -> Result<Child, ToolError> {
        let Assignment { label, task, model, mut role, draft } = assignment;
        let parent = &self.gate.session;
        let model = model.filter(|model| Some(model) != parent.choices().model.as_ref());
        let outside = model.as_deref().filter(|model| model.starts_with(OUTSIDE));
        if let Some(program) = outside {
            self.ask_to_run(program, &role).await?;
        }
        let (seat, stop) = Family::admit(parent, &self.cancelled)?;

        role.instructions = format!("{DUTY}\n\n{}", role.instructions).trim_end().into();
        // Another program has a system prompt of its own. And no task may pass for a command.
        let preface = outside.map(|_| format!("{}\n\n", role.instructions)).unwrap_or_default();
        let prompt = format!("{preface}Task: {task}");
        let project = match &draft {
            Some(folder) => Project::discover(folder, None::<PathBuf>)?,
            None => parent.workspace.project().clone(),
        };
        // Inside the parent's scratch folder, the log is never listed, and is deleted with it.
        let (store, id) = (Store::new(parent.scratch.join("agents")), SessionId::fresh());
        let relay = Arc::new(Relay::new(parent.clone(), label, draft.is_some()));
        let session = Session::start(Start {
            agent: parent.agent.clone(),
            log: store.create(id, project.cwd())?,
            project,
            settings: Settings { proposal: None, ..(*parent.settings()).clone() },
            host: relay.clone(),
            scratch: store.scratch(id),
            earlier: Contents::default(),
            replay: false,
            lineage: Some(Lineage { parent: parent.clone(), role, is_draft: draft.is_some() }),
        });
        if let Some(model) = model {
            session.choose(Choice::Model(model))?;
        }
        Ok(Child { session, relay, prompt, stop, _seat: seat })
    }

    /// What another program does by itself passes no gate, so the model alone cannot start one.
    async fn ask_to_run(&self, program: &str, role: &Role) -> Result<(), ToolError> {
        let session = &self.gate.session;
        let family = session.root().tool_state::<Family>();
        let is_free = session.choices().mode == Mode::Unrestricted && !role.is_read_only;
        if is_free || family.approved().contains(program) {
            return Ok(());
        }
        let why = format!(
            "This starts `{program}`, a program with all of your rights. Cowrite controls only what \
             it asks Cowrite to do. Allowing it covers this session."
        );
        let asking =
            self.gate.ask(&Effect::Use, Question { why: Some(why), ..Question::default() });
        unless_cancelled(&self.cancelled, asking).await?;
        family.approved().insert(program.into());
        Ok(())
    }
}

impl Child {
    /// Does the task, and gives its last message. Unless it finished, that is part of an error.
    pub async fn report(self) -> Result<String, ToolError> {
        let turn = self.session.prompt(vec![PromptBlock::Text(self.prompt.clone())]);
        let outcome = self.stop.run_until_cancelled(turn).await;
        self.session.close().await;
        let (mut words, was_rejected) = self.relay.last_words();
        if words.len() > REPORT_BYTES {
            words.truncate(words.floor_char_boundary(REPORT_BYTES));
            words += "\n[Cut short. Give a narrower task for the rest.]";
        }
        let why = match outcome.unwrap_or(Ok(Stop::Cancelled)) {
            Ok(Stop::Done) if was_rejected => {
                let message = "The user rejected one of the sub-agent's calls, which stopped it.";
                return Err(ToolError { message: message.into(), cause: Cause::Rejected });
            }
            Ok(Stop::Done) if words.is_empty() => return Ok("It ended without a report.".into()),
            Ok(Stop::Done) => return Ok(words),
            Ok(Stop::Cancelled) => "it was stopped with the turn.".into(),
            Ok(Stop::OutputLimit) => "its reply reached the model's output limit.".into(),
            Ok(Stop::StepLimit) => "it reached the limit on steps.".into(),
            Ok(Stop::TimeLimit) => "it reached the limit on time.".into(),
            Ok(Stop::CostLimit) => "it reached the limit on cost.".into(),
            Ok(Stop::Repeating) => "it kept repeating the same calls.".into(),
            Ok(Stop::Refusal) => "its model declined the task.".into(),
            Err(error) => error.to_string(),
        };
        let report = format!(
            "The sub-agent did not finish: {why} Check what it did before you repeat it.\n{words}"
        );
        Err(ToolError::new(report.trim_end()))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.relay.detach();
    }
}

impl Desk {
    /// 0 for the user's own session, 1 for its sub-agents, and so on.
    pub fn depth(&self) -> usize {
        self.session.lineages().count()
    }

    /// The project of the user's own session, which a sub-agent may have a copy of.
    pub fn users_project(&self) -> &Project {
        self.session.root().workspace.project()
    }

    /// The ids of the models on offer, those of the session's own provider first.
    pub fn model_ids(&self) -> Vec<String> {
        let menu = self.session.menu();
        let own = menu.current.model.as_deref().and_then(|id| id.split_once('/'));
        let mut models = menu.models;
        models.sort_by_key(|model| own.is_none_or(|(provider, _)| model.provider != provider));
        models.into_iter().map(|model| model.id).collect()
    }
}
