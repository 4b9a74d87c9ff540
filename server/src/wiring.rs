//! Puts the crates together, for the binary and the library alike. It is no part of the public API.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cowrite_agent::{Agent, Tool};
use cowrite_config::Dirs;
use cowrite_providers::{Models, Providers};

/// `own_tools` replace built-in ones of the same name, and `models` the user's providers.
pub fn agent(
    dirs: Dirs,
    own_tools: Vec<Arc<dyn Tool>>,
    models: Option<Arc<dyn Models>>,
) -> Arc<Agent> {
    let mut toolbox = cowrite_tools::builtin(dirs.cache());
    cowrite_mcp::install(&mut toolbox);
    for tool in own_tools {
        let name = tool.spec().name;
        toolbox.tools.retain(|other| other.spec().name != name);
        toolbox.tools.push(tool);
    }
    Agent::new(dirs, toolbox, cowrite_acp::dial, move |settings| {
        models.clone().unwrap_or_else(|| Arc::new(Providers::new(settings)))
    })
}

/// Where the agent and the language server find each other.
pub fn link_folder() -> PathBuf {
    let home = std::env::var_os("COWRITE_HOME").filter(|home| !home.is_empty());
    cowrite_workspace::link::folder(home.as_deref().map(Path::new))
}
