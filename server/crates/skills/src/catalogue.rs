//! Every skill on offer. The user's come first, so that no repository can change what they do.

use std::path::{Path, PathBuf};

use cowrite_config::{Dirs, Settings};

use crate::skill::{Origin, Skill, main_files};

const STARTERS: [(&str, &str); 4] = [
    ("code-review", include_str!("../starters/code-review.md")),
    ("commit-messages", include_str!("../starters/commit-messages.md")),
    ("debugging", include_str!("../starters/debugging.md")),
    ("tests-first", include_str!("../starters/tests-first.md")),
];

#[derive(Default)]
pub struct Catalogue {
    /// One for each name, the disabled too.
    pub skills: Vec<Skill>,
    /// A sentence for each that is broken.
    pub problems: Vec<String>,
}

impl Catalogue {
    /// `root` is the project's, with links resolved, and `cwd` is a folder in it.
    pub fn load(dirs: &Dirs, settings: &Settings, cwd: &Path, root: &Path) -> Self {
        let mut catalogue = Self::default();
        let mut seen = Vec::new();
        for (owner, origin) in owners(dirs, settings, cwd, root) {
            let folder = owner.join("skills");
            let Ok(real) = folder.canonicalize() else { continue };
            if !seen.contains(&real) {
                seen.push(real);
                catalogue.scan(&folder, origin, (origin == Origin::Project).then_some(root));
            }
        }
        for (name, text) in STARTERS {
            catalogue.take(Skill::parse(text, name, Origin::Starter));
        }
        for skill in &mut catalogue.skills {
            skill.is_enabled = !settings.skills.disabled.contains(&skill.name);
        }
        catalogue
    }

    pub fn get(&self, name: &str) -> Option<&Skill> {
        self.skills.iter().find(|skill| skill.name == name)
    }

    pub(crate) fn scan(&mut self, folder: &Path, origin: Origin, within: Option<&Path>) {
        for file in main_files(folder) {
            self.take(Skill::read(&file, origin, within));
        }
    }

    fn take(&mut self, read: Result<Skill, String>) {
        match read {
            Ok(skill) if self.get(&skill.name).is_some() => {}
            Ok(skill) => self.skills.push(skill),
            Err(problem) => self.problems.push(problem),
        }
    }
}

/// The folders that may have a `skills` in them.
fn owners(dirs: &Dirs, settings: &Settings, cwd: &Path, root: &Path) -> Vec<(PathBuf, Origin)> {
    let mut owners = vec![(dirs.config(), Origin::User)];
    if let Some(home) = std::env::home_dir() {
        owners.extend([".agents", ".claude"].map(|owner| (home.join(owner), Origin::User)));
    }
    owners.extend(settings.plugins.iter().map(|plugin| (plugin.clone(), Origin::Plugin)));
    for base in cwd.ancestors().take_while(|base| base.starts_with(root)) {
        let names = [".cowrite", ".agents", ".claude"];
        owners.extend(names.map(|owner| (base.join(owner), Origin::Project)));
    }
    owners
}
