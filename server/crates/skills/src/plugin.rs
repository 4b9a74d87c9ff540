//! Installing and removing plugins. Neither runs anything of the plugin's.
//!
//! A plugin is copied first and described afterwards, so the user agrees to the very files that are
//! installed. It appears and disappears by one rename.

use std::fs;
use std::path::{Path, PathBuf};

use cowrite_config::{ConfigError, Dirs, Plugin};
use serde::Serialize;
use tempfile::TempDir;

use crate::{SkillError, install};

const LONGEST_NAME: usize = 64;
/// As deep as commands are looked for.
const MAX_DEPTH: usize = 3;

/// What a plugin holds.
#[derive(Serialize)]
pub struct Contents {
    pub name: String,
    pub skills: Vec<String>,
    pub commands: Vec<String>,
    pub agents: Vec<String>,
    pub hooks: Vec<HookLine>,
    pub servers: Vec<ServerLine>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct HookLine {
    pub point: &'static str,
    pub command: String,
}

#[derive(Serialize)]
pub struct ServerLine {
    pub name: String,
    pub runs: String,
}

impl Contents {
    fn new(name: &str, folder: &Path, plugin: Result<Plugin, ConfigError>) -> Self {
        let Plugin { hooks, servers, mut warnings } = plugin.unwrap_or_else(|error| Plugin {
            warnings: vec![error.to_string()],
            ..Plugin::default()
        });
        if folder.join("hooks/hooks.json").exists() {
            warnings.push("hooks/hooks.json is not run. Put its hooks in plugin.toml.".into());
        }
        let hooks = hooks.into_iter().flat_map(|(point, hooks)| {
            hooks.into_iter().map(move |hook| HookLine { point: point.id(), command: hook.command })
        });
        let servers = servers
            .into_iter()
            .map(|(name, server)| ServerLine { name, runs: server.description() });
        let skills = entries(&folder.join("skills")).into_iter();
        Self {
            name: name.into(),
            skills: skills.filter(|it| it.1.join("SKILL.md").is_file()).map(|it| it.0).collect(),
            commands: markdown(&folder.join("commands"), MAX_DEPTH),
            agents: markdown(&folder.join("agents"), 1),
            hooks: hooks.collect(),
            servers: servers.collect(),
            warnings,
        }
    }

    /// A line for each part. Whatever could redraw a terminal or fake a line is escaped.
    pub fn lines(&self) -> Vec<String> {
        let named =
            [("skills", &self.skills), ("commands", &self.commands), ("agents", &self.agents)];
        let named = (named.into_iter().filter(|(_, names)| !names.is_empty()))
            .map(|(kind, names)| format!("{kind}: {}", names.join(", ").escape_debug()));
        let hooks =
            self.hooks.iter().map(|hook| format!("hook {}: {:?}", hook.point, hook.command));
        let servers =
            self.servers.iter().map(|it| format!("server {}: {}", it.name.escape_debug(), it.runs));
        named.chain(hooks).chain(servers).collect()
    }
}

/// A copy that no session sees yet. Dropping it deletes it.
pub struct Staged {
    pub contents: Contents,
    stage: TempDir,
    home: PathBuf,
}

impl Staged {
    /// `source` is a folder or a git URL, whose last part is the name unless one is given.
    pub fn fetch(source: &str, name: Option<&str>, dirs: &Dirs) -> Result<Self, SkillError> {
        let name = name.map_or_else(|| name_of(source), String::from);
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        let starts_well = name.starts_with(|c: char| c.is_ascii_alphanumeric());
        if !starts_well || !name.chars().all(is_plain) || name.len() > LONGEST_NAME {
            return Err(SkillError::Usage(format!(
                "{name:?} cannot name a plugin. Give --name with letters, digits and hyphens."
            )));
        }
        let home = dirs.plugins().join(&name);
        if home.exists() {
            return Err(SkillError::Usage(format!(
                "`{name}` is installed already. Run `cowrite plugin remove {name}`, or give another --name."
            )));
        }
        let stage = install::stage(&dirs.plugins())?;
        let copy = stage.path().join(&name);
        install::fetch(source, &copy)?;
        // The user can mend the source, and never sees the copy.
        let of_source = |text: &str| text.replace(&*copy.to_string_lossy(), &name);
        let plugin = Plugin::read(&name, &copy)
            .map_err(|error| SkillError::Usage(of_source(&error.to_string())))?;
        let mut contents = Contents::new(&name, &copy, Ok(plugin));
        contents.warnings.iter_mut().for_each(|warning| *warning = of_source(warning));
        if contents.lines().is_empty() {
            return Err(SkillError::Usage(format!(
                "`{name}` is no plugin: it needs skills/, commands/, agents/, plugin.toml or .mcp.json \
                 at its top. {}",
                contents.warnings.join(" ")
            )));
        }
        Ok(Self { contents, stage, home })
    }

    pub fn install(&self) -> Result<(), SkillError> {
        fs::rename(self.stage.path().join(&self.contents.name), &self.home)
            .map_err(SkillError::at(&self.home))
    }
}

pub fn list(dirs: &Dirs) -> Vec<Contents> {
    let installed = Plugin::installed(dirs).into_iter();
    installed
        .map(|(name, folder)| Contents::new(&name, &folder, Plugin::read(&name, &folder)))
        .collect()
}

pub fn remove(name: &str, dirs: &Dirs) -> Result<(), SkillError> {
    let folder = Plugin::installed(dirs).remove(name).ok_or_else(|| {
        SkillError::Usage(format!("There is no plugin {name:?}. `cowrite plugin list` shows them."))
    })?;
    let stage = install::stage(&dirs.plugins())?;
    fs::rename(&folder, stage.path().join(name)).map_err(SkillError::at(&folder))?;
    stage.close().map_err(SkillError::at(&folder))
}

fn name_of(source: &str) -> String {
    let real = fs::canonicalize(source).ok();
    install::last_part(real.as_deref().and_then(Path::to_str).unwrap_or(source)).into()
}

fn entries(folder: &Path) -> Vec<(String, PathBuf)> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    let named = all.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
    let mut shown: Vec<_> = named.filter(|(name, _)| !name.starts_with('.')).collect();
    shown.sort();
    shown
}

/// The names of a folder's Markdown files, as `inner:name` for those further down.
fn markdown(folder: &Path, depth: usize) -> Vec<String> {
    let mut names = Vec::new();
    for (name, path) in entries(folder) {
        if path.is_dir() && depth > 1 {
            names.extend(markdown(&path, depth - 1).iter().map(|inner| format!("{name}:{inner}")));
        } else if let Some((stem, end)) = name.rsplit_once('.')
            && end.eq_ignore_ascii_case("md")
        {
            names.push(stem.into());
        }
    }
    names
}
