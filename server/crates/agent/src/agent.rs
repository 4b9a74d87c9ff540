//! What all sessions of a process share, and how sessions begin.

use std::path::PathBuf;
use std::sync::Arc;

use cowrite_config::{Dirs, Settings};
use cowrite_providers::{Models, ToolSpec};
use cowrite_workspace::{Project, Workspace};

use crate::advisor::Advisor;
use crate::commands::Commands;
use crate::error::AgentError;
use crate::host::Host;
use crate::log::Contents;
use crate::outside::Dial;
use crate::policy;
use crate::session::{Session, Start};
use crate::source::Source;
use crate::store::{SessionId, SessionPage, SessionSummary, Store};
use crate::tool::{SlashCommand, Tool, ToolError};

type Connect = Box<dyn Fn(&Settings) -> Arc<dyn Models> + Send + Sync>;

pub struct Agent {
    pub(crate) dirs: Dirs,
    pub(crate) store: Store,
    connect: Connect,
    pub(crate) dial: Dial,
    tools: Vec<Arc<dyn Tool>>,
    specs: Vec<ToolSpec>,
    pub(crate) advisors: Vec<Arc<dyn Advisor>>,
    pub(crate) commands: Vec<Arc<dyn Commands>>,
    pub(crate) sources: Vec<Arc<dyn Source>>,
}

/// What an agent works with.
pub struct Toolbox {
    pub tools: Vec<Arc<dyn Tool>>,
    pub advisors: Vec<Arc<dyn Advisor>>,
    pub commands: Vec<Arc<dyn Commands>>,
    pub sources: Vec<Arc<dyn Source>>,
}

/// Where a session works.
#[derive(Clone, Debug)]
pub struct Folders {
    pub cwd: PathBuf,
    pub extra_roots: Vec<PathBuf>,
}

impl Agent {
    /// `connect` gives the models that a session's settings make available.
    pub fn new(
        dirs: Dirs,
        Toolbox { tools, advisors, commands, sources }: Toolbox,
        dial: Dial,
        connect: impl Fn(&Settings) -> Arc<dyn Models> + Send + Sync + 'static,
    ) -> Arc<Self> {
        let store = Store::new(dirs.sessions());
        let specs = tools.iter().map(|tool| tool.spec()).collect();
        Arc::new(Self {
            dirs,
            store,
            connect: Box::new(connect),
            dial,
            tools,
            specs,
            advisors,
            commands,
            sources,
        })
    }

    pub fn create(
        self: &Arc<Self>,
        id: SessionId,
        folders: Folders,
        host: Arc<dyn Host>,
    ) -> Result<Session, AgentError> {
        let project = open_project(folders)?;
        let settings = self.settings(&project)?;
        let log = self.store.create(id, project.cwd())?;
        let (agent, scratch) = (self.clone(), self.store.scratch(id));
        Ok(Session::start(Start {
            agent,
            project,
            settings,
            host,
            log,
            scratch,
            earlier: Contents::default(),
            replay: false,
            lineage: None,
        }))
    }

    /// Opens a stored session. With `replay`, the host first sees all that the user saw.
    pub async fn open(
        self: &Arc<Self>,
        id: SessionId,
        folders: Folders,
        host: Arc<dyn Host>,
        replay: bool,
    ) -> Result<Session, AgentError> {
        self.open_with_warnings(id, folders, host, replay, Vec::new()).await
    }

    pub(crate) async fn open_with_warnings(
        self: &Arc<Self>,
        id: SessionId,
        folders: Folders,
        host: Arc<dyn Host>,
        replay: bool,
        warnings: Vec<String>,
    ) -> Result<Session, AgentError> {
        let log = self.store.claim(id)?;
        let project = open_project(folders)?;
        let mut settings = self.settings(&project)?;
        settings.warnings.extend(warnings);
        let (earlier, log) = blocking(move || Ok((log.read()?, log))).await?;
        // An editor lends its files only to a session that is open.
        let files = Workspace::new(project.clone(), None, host.link(), Some(self.dirs.intents()));
        settings.warnings.extend(files.recover(|session| self.store.inbox(session)).await);
        let (agent, scratch) = (self.clone(), self.store.scratch(id));
        Ok(Session::start(Start {
            agent,
            project,
            settings,
            host,
            log,
            scratch,
            earlier,
            replay,
            lineage: None,
        }))
    }

    pub async fn list(
        &self,
        cursor: Option<String>,
        wanted: impl Fn(&SessionSummary) -> bool + Send + 'static,
    ) -> Result<SessionPage, AgentError> {
        let store = self.store.clone();
        blocking(move || store.list(cursor.as_deref(), wanted)).await
    }

    /// Succeeds if there is no such session, and fails if it is open.
    pub fn delete(&self, id: SessionId) -> Result<(), AgentError> {
        self.store.delete(id)
    }

    pub(crate) fn settings(&self, project: &Project) -> Result<Settings, AgentError> {
        Ok(Settings::load(&self.dirs, Some(project.root()))?)
    }

    pub(crate) fn models(&self, settings: &Settings) -> Arc<dyn Models> {
        (self.connect)(settings)
    }

    /// The tools that a model is told of.
    pub(crate) fn specs(&self, settings: &Settings) -> Vec<ToolSpec> {
        let offered = self.tools.iter().zip(&self.specs).filter(|(tool, spec)| {
            tool.is_offered(settings) && !policy::denies(settings, &spec.name)
        });
        offered.map(|(_, spec)| spec.clone()).collect()
    }

    /// Each with its tool's name.
    pub(crate) fn slash_commands(&self) -> impl Iterator<Item = (&str, SlashCommand)> {
        let tools = self.tools.iter().zip(&self.specs);
        tools.filter_map(|(tool, spec)| Some((spec.name.as_str(), tool.slash_command()?)))
    }

    pub(crate) fn tool_names(&self) -> Vec<&str> {
        self.specs.iter().map(|spec| spec.name.as_str()).collect()
    }

    pub(crate) fn tool(&self, name: &str) -> Result<Arc<dyn Tool>, ToolError> {
        let found = self.specs.iter().position(|spec| spec.name == name);
        found.map(|index| self.tools[index].clone()).ok_or_else(|| {
            let names = self.tool_names();
            ToolError::new(format!("There is no tool `{name}`. Use one of: {}.", names.join(", ")))
        })
    }
}

fn open_project(Folders { cwd, extra_roots }: Folders) -> Result<Project, AgentError> {
    if let Some(path) = extra_roots.iter().chain([&cwd]).find(|path| !path.is_absolute()) {
        let message = format!("`{}` is a relative path. Give an absolute one.", path.display());
        return Err(AgentError::Invalid(message));
    }
    Project::discover(&cwd, &extra_roots).map_err(|source| AgentError::Folder { path: cwd, source })
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, AgentError> + Send + 'static,
) -> Result<T, AgentError> {
    tokio::task::spawn_blocking(work).await.map_err(|_| AgentError::Panicked)?
}
