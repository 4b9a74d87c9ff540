//! Installed plugins, as far as they are settings: their hooks and MCP servers.
//!
//! A plugin is installed if its folder is there. Nothing of it is recorded elsewhere, so removing
//! the folder removes all of it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use crate::layer::{self, Layer};
use crate::{ConfigError, Dirs, Hooks, ServerSettings, ServerSource, Settings, mcp};

const ROOT_VARIABLES: [&str; 2] = ["${COWRITE_PLUGIN_ROOT}", "${CLAUDE_PLUGIN_ROOT}"];

/// All that a plugin would run.
#[derive(Debug, Default)]
pub struct Plugin {
    pub hooks: Hooks,
    pub servers: BTreeMap<String, ServerSettings>,
    /// Sentences on what it holds that has no effect.
    pub warnings: Vec<String>,
}

impl Plugin {
    /// The name and folder of each installed plugin, by name.
    pub fn installed(dirs: &Dirs) -> BTreeMap<String, PathBuf> {
        let entries = std::fs::read_dir(dirs.plugins()).into_iter().flatten().flatten();
        let named = entries.filter_map(|it| Some((it.file_name().into_string().ok()?, it.path())));
        // One that is being installed or removed is hidden.
        named.filter(|(name, folder)| !name.starts_with('.') && folder.is_dir()).collect()
    }

    pub fn read(name: &str, folder: &Path) -> Result<Self, ConfigError> {
        let (mut plugin, source) = (Self::default(), ServerSource::Plugin(name.into()));
        let path = folder.join(".mcp.json");
        let listed = layer::read_text(&path)?.unwrap_or_default();
        plugin.servers = mcp::servers_of(&listed, &path, &source, &mut plugin.warnings);
        if let Some(layer) = Layer::read(&folder.join("plugin.toml"))? {
            let Settings { hooks, mcp, warnings, .. } = layer.settings()?;
            plugin.hooks = hooks;
            plugin.servers.extend(mcp);
            plugin.warnings.extend(warnings);
            let others = layer.sections().filter(|key| !["hooks", "mcp"].contains(key));
            let remark = "is ignored, because a plugin sets only `hooks` and `mcp`";
            plugin.warnings.extend(others.map(|key| layer.warning(key, remark)));
        }
        plugin.hooks.values_mut().flatten().for_each(|hook| hook.plugin = Some(folder.into()));
        plugin.servers.values_mut().for_each(|server| server.source = source.clone());
        Ok(plugin)
    }
}

/// Adds every installed plugin to the user's settings. A broken one is named and left out.
pub(crate) fn apply(settings: &mut Settings, dirs: &Dirs) {
    for (name, folder) in Plugin::installed(dirs) {
        let Plugin { hooks, servers, warnings } = match Plugin::read(&name, &folder) {
            Ok(plugin) => plugin,
            Err(error) => {
                let warning =
                    format!("{error} Until then the plugin `{name}` is off, its hooks too.");
                settings.warnings.push(warning);
                continue;
            }
        };
        settings.warnings.extend(warnings);
        for (point, hooks) in hooks {
            settings.hooks.entry(point).or_default().extend(hooks);
        }
        for (key, server) in servers {
            match settings.mcp.entry(key) {
                Entry::Vacant(free) => _ = free.insert(rooted(server, &folder)),
                Entry::Occupied(taken) if taken.get().disabled => {}
                Entry::Occupied(taken) => settings.warnings.push(format!(
                    "The plugin `{name}` does not start its server `{}`, because another has that \
                     name. Rename one of them.",
                    taken.key().escape_debug()
                )),
            }
        }
        settings.plugins.push(folder);
    }
}

fn rooted(mut server: ServerSettings, folder: &Path) -> ServerSettings {
    let root = folder.to_string_lossy();
    let fill = |text: &str| {
        ROOT_VARIABLES.iter().fold(text.to_owned(), |text, name| text.replace(name, &root))
    };
    for text in server.command.iter_mut().chain(&mut server.args).chain(server.env.values_mut()) {
        *text = fill(text);
    }
    server.cwd = server.cwd.map(|cwd| fill(&cwd.to_string_lossy()).into());
    server
}
