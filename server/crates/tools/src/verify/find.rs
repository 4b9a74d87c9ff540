//! Which commands check a path: those in the settings, or else those of the nearest package.
//!
//! This only looks at files, and blocks. It needs no session.

use std::path::{Path, PathBuf};

use cowrite_config::VerifySettings;
use serde::Deserialize;

use super::ecosystems;
use super::folder::Folder;

const MAX_NAMED_PACKAGES: usize = 12;
const MAX_VISITED_FOLDERS: usize = 200;
const NOT_PACKAGES: [&str; 5] = ["node_modules", "target", "vendor", "build", "dist"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Build,
    Lint,
    Test,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Build, Self::Lint, Self::Test];

    pub fn name(self) -> &'static str {
        self.pick("build", "lint", "test")
    }

    pub(super) fn pick<T>(self, build: T, lint: T, test: T) -> T {
        match self {
            Self::Build => build,
            Self::Lint => lint,
            Self::Test => test,
        }
    }
}

/// A search from `folder` finds the same check again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Check {
    pub kind: Kind,
    pub command: String,
    pub folder: PathBuf,
}

pub(super) struct Search {
    /// No search climbs above these.
    pub(super) roots: Vec<PathBuf>,
    pub(super) settings: VerifySettings,
}

impl Search {
    /// At most one of each kind. `path` need not exist yet.
    pub(super) fn checks(&self, path: &Path) -> Vec<Check> {
        let root = self.roots.iter().find(|root| path.starts_with(root));
        let root = root.map_or(path, PathBuf::as_path);
        let folders: Vec<_> = path
            .ancestors()
            .take_while(|folder| folder.starts_with(root))
            .map(Folder::open)
            .collect();
        let VerifySettings { build, lint, test, .. } = &self.settings;
        let find = |kind: Kind| match kind.pick(build, lint, test) {
            Some(command) if command.trim().is_empty() => None,
            Some(command) => Some(Check { kind, command: command.clone(), folder: root.into() }),
            None => (0..folders.len()).find_map(|index| {
                let command = ecosystems::command(kind, &folders[index], &folders[index..])?;
                Some(Check { kind, command, folder: folders[index].path.clone() })
            }),
        };
        Kind::ALL.into_iter().filter_map(find).collect()
    }
}

/// The nearest folders below this one that have commands, relative to it.
pub(super) fn packages_under(top: &Path) -> Vec<String> {
    let (mut packages, mut queue) = (Vec::new(), vec![top.to_owned()]);
    for index in 0..MAX_VISITED_FOLDERS {
        let Some(folder) = queue.get(index).map(|path| Folder::open(path)) else { break };
        let alone = std::slice::from_ref(&folder);
        if index > 0
            && Kind::ALL.iter().any(|&kind| ecosystems::command(kind, &folder, alone).is_some())
        {
            packages.extend(folder.path.strip_prefix(top).map(|path| path.display().to_string()));
            continue;
        }
        let names =
            folder.names().filter(|name| !name.starts_with('.') && !NOT_PACKAGES.contains(name));
        let paths = names.map(|name| folder.path.join(name));
        queue
            .extend(paths.filter(|path| path.symlink_metadata().is_ok_and(|entry| entry.is_dir())));
    }
    packages.truncate(MAX_NAMED_PACKAGES);
    packages
}
