//! The part of a session that both its task and its front end can reach.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cowrite_config::{Mode, Settings};
use cowrite_providers::{Effort, Model, ModelChoice, Models, ProviderError, ProviderErrorKind};
use cowrite_shell::Rules;
use cowrite_workspace::{Project, Workspace};

use crate::advisor::Site;
use crate::agent::Agent;
use crate::choices::{Choice, Choices, Menu};
use crate::error::AgentError;
use crate::log::Entry;
use crate::policy::{Grant, Policy, Verdict};
use crate::recorder::Recorder;
use crate::tool::Effect;

pub(crate) struct Shared {
    pub(crate) agent: Arc<Agent>,
    pub(crate) workspace: Arc<Workspace>,
    /// As they were at the start: a change to a file never loosens a running session.
    pub(crate) settings: Settings,
    pub(crate) recorder: Recorder,
    rules: Rules,
    state: Mutex<State>,
}

struct State {
    choices: Choices,
    models: Arc<dyn Models>,
    grants: Vec<Grant>,
}

impl Shared {
    pub(super) fn new(
        agent: Arc<Agent>,
        project: Project,
        settings: Settings,
        recorder: Recorder,
        stored: Option<Choices>,
    ) -> Self {
        let models = agent.models(&settings);
        let mut choices = stored.unwrap_or(Choices {
            model: None,
            mode: settings.mode.unwrap_or(Mode::Ask),
            effort: Effort::Default,
        });
        choices.model = choices.model.or_else(|| models.default_id());
        let commands = settings.commands.clone();
        Self {
            agent,
            workspace: Arc::new(Workspace::new(
                project,
                recorder.host.files(&settings),
                recorder.host.link(),
            )),
            settings,
            recorder,
            rules: Rules { allow: commands.allow, ask: commands.ask, deny: commands.deny },
            state: Mutex::new(State { choices, models, grants: Vec::new() }),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn site(&self) -> Site<'_> {
        Site { workspace: &self.workspace, settings: &self.settings }
    }

    pub(crate) fn choices(&self) -> Choices {
        self.state().choices.clone()
    }

    pub(crate) fn menu(&self) -> Menu {
        let state = self.state();
        let mut models = state.models.choices();
        if let Some(id) = &state.choices.model
            && !models.iter().any(|model| model.id == *id)
        {
            let (provider, name) = id.split_once('/').unwrap_or(("", id));
            models.insert(
                0,
                ModelChoice { id: id.clone(), name: name.into(), provider: provider.into() },
            );
        }
        Menu { current: state.choices.clone(), models, modes: Mode::ALL.into() }
    }

    pub(crate) fn choose(&self, choice: Choice) -> Result<(), AgentError> {
        let mut choices = self.choices();
        match choice {
            Choice::Mode(mode) => choices.mode = mode,
            Choice::Effort(effort) => choices.effort = effort,
            Choice::Model(id) => {
                // A missing key can be mended after choosing, and the next prompt says how.
                match self.open(Some(&id))? {
                    Err(error) if error.kind == ProviderErrorKind::Setup => {
                        return Err(AgentError::Invalid(error.message));
                    }
                    _ => choices.model = Some(id),
                }
            }
        }
        self.set_choices(choices);
        Ok(())
    }

    fn set_choices(&self, choices: Choices) {
        if std::mem::replace(&mut self.state().choices, choices.clone()) != choices {
            self.recorder.record(&Entry::Choices(choices));
            self.recorder.host.offer(&self.menu());
        }
    }

    pub(crate) async fn discover_models(&self) {
        let models = self.state().models.clone();
        if models.discover().await && !self.adopt_default_model() {
            self.recorder.host.offer(&self.menu());
        }
    }

    /// Says whether a session that had no model now has one.
    fn adopt_default_model(&self) -> bool {
        let (choices, default) = (self.choices(), self.state().models.default_id());
        let adopts = choices.model.is_none() && default.is_some();
        if adopts {
            self.set_choices(Choices { model: default, ..choices });
        }
        adopts
    }

    pub(crate) async fn open_model(&self) -> Result<Arc<dyn Model>, AgentError> {
        if self.choices().model.is_none() {
            self.reload_models()?;
            self.adopt_default_model();
        }
        if self.choices().model.is_none() {
            self.discover_models().await;
        }
        Ok(self.open(self.choices().model.as_deref())??)
    }

    /// Reads the settings again before it gives up, since the user may just have mended them.
    fn open(&self, id: Option<&str>) -> Result<Result<Arc<dyn Model>, ProviderError>, AgentError> {
        let models = self.state().models.clone();
        match models.open(id) {
            Err(_) if id.is_some() => Ok(self.reload_models()?.open(id)),
            opened => Ok(opened),
        }
    }

    pub(crate) fn reload_models(&self) -> Result<Arc<dyn Models>, AgentError> {
        let models = self.agent.models(&self.agent.settings(self.workspace.project())?);
        self.state().models = models.clone();
        Ok(models)
    }

    pub(crate) fn judge(&self, effect: &Effect) -> Verdict {
        let state = self.state();
        let project = self.workspace.project();
        Policy { mode: state.choices.mode, project, rules: &self.rules, grants: &state.grants }
            .judge(effect)
    }

    pub(crate) fn grant(&self, grant: Grant) {
        match grant {
            // As a mode, it shows in the editor's picker and can be taken back there.
            Grant::Edits => self.set_choices(Choices { mode: Mode::AcceptEdits, ..self.choices() }),
            grant => self.state().grants.push(grant),
        }
    }
}
