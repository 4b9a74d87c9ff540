//! Tools that belong to a session and not to the process, and that come and go while it runs.
//!
//! A changed list of tools costs a rebase. So a source is shown what the model has been told, keeps
//! to it wherever it can, and reports what is new in a note instead.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use cowrite_config::{ServerSettings, ServerSource};
use cowrite_providers::ToolSpec;
use serde_json::Value;

use crate::commands;
use crate::desk::Desk;
use crate::policy;
use crate::tool::{Tool, ToolError};

#[async_trait]
pub trait Source: Send + Sync {
    /// Begins what the session's settings call for, and returns at once. It may be called again.
    fn start(&self, desk: &Desk);

    /// Precedes each request. It may wait a moment for what has only just been started.
    async fn ready(&self, desk: &Desk);

    /// Waits longer, if an unknown command of this name may come with what is still starting.
    async fn await_command(&self, _name: &str, _desk: &Desk) {}

    /// `told` is every tool that the model knows of, or none if a rebase is due anyway.
    fn specs(&self, told: Option<&[ToolSpec]>, desk: &Desk) -> Vec<ToolSpec>;

    /// What the model should know besides. It is sent again whenever it differs from the last text
    /// in the conversation that has the same first line.
    fn note(&self, told: &[ToolSpec], desk: &Desk) -> Option<String>;

    /// The call that this one stands for, under whose name it is then shown and judged.
    fn forward(&self, name: &str, arguments: &Value) -> Option<(String, Value)>;

    fn tool(&self, name: &str, desk: &Desk) -> Option<Arc<dyn Tool>>;
}

/// The MCP servers that the front end has named.
#[derive(Default)]
pub(crate) struct EditorServers(pub(crate) OnceLock<BTreeMap<String, ServerSettings>>);

impl Desk {
    /// As [`Self::state`], but one for the user's session and all its sub-agents.
    pub fn family_state<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        self.session.root().tool_state()
    }

    /// The user's own session, apart from any turn: no cancel reaches it.
    pub fn lasting(&self) -> Self {
        let root = self.session.lineages().last().map_or(&self.session, |child| &child.parent);
        Self::new(root, &Default::default())
    }

    /// Whether the rules and the role leave the model a tool of this name.
    pub fn permits(&self, tool: &str) -> bool {
        self.session.has_tool(tool) && !policy::denies(self.settings(), tool)
    }

    /// The session's MCP servers. For one name, the user's settings come first, then the editor.
    pub fn servers(&self) -> BTreeMap<String, ServerSettings> {
        let mut servers = self.session.settings().mcp.clone();
        for (name, server) in self.family_state::<EditorServers>().0.get().into_iter().flatten() {
            if servers.get(name).is_none_or(|own| own.source != ServerSource::User) {
                servers.insert(name.clone(), server.clone());
            }
        }
        servers
    }

    /// Reads the servers from the settings again. This can loosen a session, so only the user may
    /// cause it. While a project's files are untrusted, its servers stay as they were.
    pub fn reload_servers(&self) -> Result<(), ToolError> {
        let mut fresh = self.session.agent.settings(self.workspace().project())?;
        let mut rights = self.session.rights();
        let settings = Arc::make_mut(&mut rights.settings);
        for (name, server) in std::mem::take(&mut settings.mcp) {
            if fresh.proposal.is_some() && server.source == ServerSource::Project {
                fresh.mcp.entry(name).or_insert(server);
            }
        }
        settings.mcp = fresh.mcp;
        Ok(())
    }

    /// Tells the front end that the list of commands has changed.
    pub async fn offer_commands(&self) {
        self.session.recorder.host.offer_commands(commands::available(self).await);
    }

    pub(crate) fn sources(&self) -> &[Arc<dyn Source>] {
        &self.session.agent.sources
    }

    pub(crate) async fn await_sources(&self) {
        for source in self.sources() {
            source.start(self);
            self.cancelled().run_until_cancelled(source.ready(self)).await;
        }
    }

    pub(crate) fn tool(&self, name: &str) -> Result<Arc<dyn Tool>, ToolError> {
        self.session.agent.tool(name).or_else(|unknown| {
            self.sources().iter().find_map(|source| source.tool(name, self)).ok_or(unknown)
        })
    }

    /// A misspelt `deny` would otherwise protect nothing, unnoticed.
    pub(crate) fn warn_of_idle_rules(&self) -> Vec<String> {
        let warning = |name: &String| {
            Some(format!(
                "Check `tools.{name}` in your settings. {}",
                self.tool(name).err()?.message
            ))
        };
        self.settings().tools.keys().filter_map(warning).collect()
    }

    pub(crate) fn forward(&self, name: &str, arguments: &Value) -> Option<(String, Value)> {
        self.sources().iter().find_map(|source| source.forward(name, arguments))
    }
}
