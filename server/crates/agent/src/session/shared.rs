//! The part of a session that both its task and its front end can reach.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cowrite_config::{Mode, Settings};
use cowrite_providers::{
    Effort, Model, ModelChoice, Models, ProviderError, ProviderErrorKind, Usage,
};
use cowrite_shell::sandbox::{self, Backend, Confinement};
use cowrite_workspace::{Project, Workspace};

use crate::advisor::Site;
use crate::agent::Agent;
use crate::child::Lineage;
use crate::choices::{Choice, Choices, Menu};
use crate::effect::Effect;
use crate::error::AgentError;
use crate::event::Event;
use crate::fallback::Lineup;
use crate::grant::Always;
use crate::log::Entry;
use crate::outside;
use crate::policy::{Policy, Verdict};
use crate::recorder::Recorder;
use crate::rights::{Rights, withholds};

pub(crate) struct Shared {
    pub(crate) agent: Arc<Agent>,
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) recorder: Recorder,
    pub(crate) scratch: PathBuf,
    /// Held while a question is open, so that the user gets one at a time.
    pub(crate) asking: Arc<tokio::sync::Mutex<()>>,
    /// Of a sub-agent.
    pub(crate) lineage: Option<Lineage>,
    /// One for the user's session and all its descendants.
    rights: Arc<Mutex<Rights>>,
    state: Mutex<State>,
}

struct State {
    choices: Choices,
    models: Arc<dyn Models>,
    of_tools: HashMap<TypeId, Arc<dyn Any + Send + Sync>>,
}

impl Shared {
    /// A mode that is not on offer here becomes `ask`, with a warning.
    pub(super) fn new(
        agent: Arc<Agent>,
        project: Project,
        mut settings: Settings,
        recorder: Recorder,
        stored: Option<Choices>,
        scratch: PathBuf,
        lineage: Option<Lineage>,
    ) -> Self {
        if let Some(lineage) = lineage {
            return Self::of_child(lineage, project, recorder, scratch);
        }
        let models = agent.models(&settings);
        let mut choices = stored.unwrap_or(Choices {
            model: None,
            mode: settings.mode.unwrap_or(Mode::Ask),
            effort: Effort::Default,
        });
        choices.model = choices.model.or_else(|| models.default_id());
        if let Some(reason) = withholds(choices.mode, &settings, &project) {
            settings.warnings.push(reason);
            choices.mode = Mode::Ask;
        }
        let (files, intents) = (recorder.host.files(&settings), Some(agent.dirs.intents()));
        Self {
            rights: Arc::new(Mutex::new(Rights::new(&agent.dirs, &project, settings, &scratch))),
            lineage: None,
            agent,
            workspace: Arc::new(Workspace::new(project, files, recorder.host.link(), intents)),
            recorder,
            scratch,
            asking: Arc::default(),
            state: Mutex::new(State { choices, models, of_tools: HashMap::new() }),
        }
    }

    fn of_child(lineage: Lineage, project: Project, recorder: Recorder, scratch: PathBuf) -> Self {
        let parent = lineage.parent.clone();
        let workspace = if lineage.is_draft {
            Arc::new(Workspace::new(project, None, recorder.host.link(), None))
        } else {
            parent.workspace.clone()
        };
        let choices = parent.choices();
        let models = parent.state().models.clone();
        Self {
            agent: parent.agent.clone(),
            workspace,
            recorder,
            scratch,
            asking: parent.asking.clone(),
            lineage: Some(lineage),
            rights: parent.rights.clone(),
            state: Mutex::new(State { choices, models, of_tools: HashMap::new() }),
        }
    }

    /// The session's id, after which its scratch folder is named.
    pub(crate) fn id(&self) -> &str {
        self.scratch.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    /// Counts a request that is no part of this session's conversation.
    pub(crate) fn spend(&self, model: String, tokens: Usage, cost: Option<f64>) {
        let at = Some(jiff::Timestamp::now());
        self.recorder.record(&Entry::Event(Event::Spent { model, tokens, cost, at }));
    }

    pub(crate) fn rights(&self) -> MutexGuard<'_, Rights> {
        self.rights.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn settings(&self) -> Arc<Settings> {
        self.rights().settings.clone()
    }

    /// Takes on a project's settings once they are trusted. Its model replaces the default, but
    /// neither one that the user chose nor one that the conversation began with.
    pub(crate) fn adopt_settings(&self, settings: Settings, has_begun: bool) {
        let (choices, default) = (self.choices(), self.state().models.default_id());
        let model = settings.model.clone().filter(|_| !has_begun && choices.model == default);
        self.rights().settings = Arc::new(settings);
        if model.is_some() {
            self.set_choices(Choices { model, ..choices });
        }
    }

    pub(crate) fn tool_state<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut state = self.state();
        let kept =
            state.of_tools.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default()));
        kept.clone().downcast().unwrap_or_default()
    }

    /// Ends what the tools have kept going, such as background jobs.
    pub(super) fn drop_tool_state(&self) {
        let _dropped_after_the_lock = std::mem::take(&mut self.state().of_tools);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn site<'a>(&'a self, settings: &'a Settings) -> Site<'a> {
        Site { workspace: &self.workspace, settings }
    }

    /// A child has no mode of its own, so a change of the user's reaches it at once.
    pub(crate) fn choices(&self) -> Choices {
        let own = self.state().choices.clone();
        Choices { mode: self.lineage.as_ref().map_or(own.mode, Lineage::mode), ..own }
    }

    pub(crate) fn menu(&self) -> Menu {
        let (settings, project) = (self.settings(), self.workspace.project());
        let modes = Mode::ALL
            .into_iter()
            .filter(|&mode| withholds(mode, &settings, project).is_none())
            .collect();
        let agents = outside::choices(self);
        let state = self.state();
        let mut models = [state.models.choices(), agents].concat();
        if let Some(id) = &state.choices.model
            && !models.iter().any(|model| model.id == *id)
        {
            models.insert(0, ModelChoice::unlisted(id));
        }
        Menu { current: state.choices.clone(), models, modes }
    }

    pub(crate) fn choose(&self, choice: Choice) -> Result<(), AgentError> {
        let mut choices = self.choices();
        match choice {
            Choice::Mode(mode) => match withholds(mode, &self.settings(), self.workspace.project())
            {
                Some(reason) => return Err(AgentError::Invalid(reason)),
                None => choices.mode = mode,
            },
            Choice::Effort(effort) => choices.effort = effort,
            Choice::Model(id) if outside::is_usable(&id, self)? => {
                choices.model = Some(id);
            }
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
        let (has_agents, has_models) = tokio::join!(outside::discover(self), models.discover());
        if (has_agents || has_models) && !self.adopt_default_model() {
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

    /// The chosen model and its fallbacks.
    pub(crate) async fn lineup(&self) -> Result<Lineup, AgentError> {
        if let Some(name) = outside::chosen(self) {
            return Err(AgentError::Invalid(format!(
                "`agent/{name}` keeps its own context and quota. Choose a model for this."
            )));
        }
        if self.choices().model.is_none() {
            self.reload_models()?;
            self.adopt_default_model();
        }
        if self.choices().model.is_none() {
            self.discover_models().await;
        }
        let chosen = self.open(self.choices().model.as_deref())??;
        let models = self.state().models.clone();
        Ok(Lineup::new(chosen, &self.settings().fallback, &*models, crate::observed::scope(self)))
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
        let settings = self.agent.settings(self.workspace.project())?;
        let models = self.agent.models(&settings);
        Arc::make_mut(&mut self.rights().settings).fallback = settings.fallback;
        self.state().models = models.clone();
        Ok(models)
    }

    /// Takes up a change of credentials, and offers the models that it leaves.
    pub(crate) fn reconnect(&self) -> Result<(), AgentError> {
        self.reload_models()?;
        if !self.adopt_default_model() {
            self.recorder.host.offer(&self.menu());
        }
        Ok(())
    }

    pub(crate) fn with_policy<T>(&self, judge: impl FnOnce(&Policy) -> T) -> T {
        let mode = self.choices().mode;
        let is_draft = self.lineages().any(|lineage| lineage.is_draft);
        judge(&self.rights().policy(mode, self.workspace.project(), is_draft))
    }

    /// The verdict on something that no tool asked for.
    pub(crate) fn judge(&self, effect: &Effect) -> Verdict {
        self.with_policy(|policy| policy.judge(None, effect))
    }

    pub(crate) fn allow(&self, always: Always) {
        match always {
            // As a mode, it shows in the editor's picker and can be taken back there.
            Always::AcceptEdits => {
                let root = self.root();
                root.set_choices(Choices { mode: Mode::AcceptEdits, ..root.choices() })
            }
            Always::Grants(grants) => {
                for error in grants.into_iter().filter_map(|grant| self.rights().grant(grant).err())
                {
                    self.workspace.notify_once(error.to_string());
                }
            }
        }
    }

    /// The sandbox for a command, or none if this machine has none, which the policy then knows.
    pub(crate) async fn confinement(&self) -> Option<Confinement> {
        let found = detect_sandbox().await;
        let mut rights = self.rights();
        rights.no_sandbox = found.as_ref().err().cloned();
        let backend = found.ok()?;
        if backend.is_weaker() {
            self.workspace.notify_once(backend.to_string());
        }
        Some(rights.confinement(self.workspace.project(), self.recorder.host.link().folder()))
    }
}

pub(crate) async fn detect_sandbox() -> Result<Backend, String> {
    let found = tokio::task::spawn_blocking(sandbox::detect).await;
    found.map_err(|error| error.to_string())?.map_err(|unavailable| unavailable.to_string())
}
