//! The folders that a session covers. They are fixed when it starts: no tool can widen them.

use std::io;
use std::path::{Path, PathBuf};

use crate::path::follow_links;
use crate::{PathError, WorkspacePath, Zone};

#[derive(Clone, Debug)]
pub struct Project {
    cwd: Folder,
    root: Folder,
    extra_roots: Vec<Folder>,
}

#[derive(Clone, Debug)]
struct Folder {
    /// As the editor named it. Editors know their buffers by this spelling.
    spelled: PathBuf,
    resolved: PathBuf,
}

impl Folder {
    fn open(path: &Path) -> io::Result<Self> {
        let spelled: PathBuf = std::path::absolute(path)?.components().collect();
        match follow_links(&spelled) {
            Some(resolved) if resolved.is_dir() => Ok(Self { spelled, resolved }),
            _ => {
                let message = format!("{} is not an existing folder", path.display());
                Err(io::Error::new(io::ErrorKind::NotFound, message))
            }
        }
    }

    fn spell(&self, resolved: &Path) -> Option<PathBuf> {
        let relative = resolved.strip_prefix(&self.resolved).ok()?;
        Some(self.spelled.components().chain(relative.components()).collect())
    }
}

impl Project {
    pub fn discover(
        cwd: impl AsRef<Path>,
        extra_roots: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> io::Result<Self> {
        let cwd = Folder::open(cwd.as_ref())?;
        let root = Folder::open(&project_root(&cwd.spelled))?;
        let extra_roots = extra_roots.into_iter().map(|root| Folder::open(root.as_ref()));
        Ok(Self { cwd, root, extra_roots: extra_roots.collect::<io::Result<_>>()? })
    }

    /// The session's folder.
    pub fn cwd(&self) -> &Path {
        &self.cwd.spelled
    }

    pub fn root(&self) -> &Path {
        &self.root.spelled
    }

    pub(crate) fn real_root(&self) -> &Path {
        &self.root.resolved
    }

    /// The folders that the editor has open besides the session's own.
    pub fn extra_roots(&self) -> impl Iterator<Item = &Path> {
        self.extra_roots.iter().map(|folder| folder.spelled.as_path())
    }

    /// The project root, then the extra roots that lie outside it.
    pub fn roots(&self) -> Vec<PathBuf> {
        let apart = |folder: &&Folder| !folder.resolved.starts_with(&self.root.resolved);
        let folders = [&self.root].into_iter().chain(self.extra_roots.iter().filter(apart));
        folders.map(|folder| folder.spelled.clone()).collect()
    }

    /// Whether this is the home folder or above, which is too much to index or walk in full.
    pub fn is_too_broad(&self) -> bool {
        is_home_or_above(&self.root.resolved)
    }

    /// Finds where `path` leads, whether or not a file is there yet.
    pub fn resolve(&self, path: &str) -> Result<WorkspacePath, PathError> {
        if path.is_empty() {
            return Err(PathError::Empty);
        }
        if path.contains('\0') {
            return Err(PathError::Nul);
        }
        let requested = match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.cwd.spelled.join(path),
        };
        let resolved = follow_links(&requested).ok_or_else(|| PathError::LinkLoop(path.into()))?;
        let (zone, absolute, anchor) = match self.locate(&resolved) {
            Some((zone, folder, absolute)) => (zone, absolute, folder.resolved.clone()),
            None => {
                let existing = resolved.ancestors().find(|folder| folder.is_dir());
                (Zone::Outside, resolved.clone(), existing.unwrap_or(&resolved).to_owned())
            }
        };
        let label = self.label(&resolved);
        Ok(WorkspacePath { requested, resolved, absolute, anchor, label, zone })
    }

    /// How a resolved path is shown to users and models.
    pub fn label(&self, resolved: &Path) -> String {
        match (resolved.strip_prefix(&self.cwd.resolved), self.locate(resolved)) {
            (Ok(relative), _) if relative.as_os_str().is_empty() => ".".into(),
            (Ok(relative), _) => relative.display().to_string(),
            (Err(_), Some((_, _, absolute))) => absolute.display().to_string(),
            (Err(_), None) => resolved.display().to_string(),
        }
    }

    fn locate(&self, resolved: &Path) -> Option<(Zone, &Folder, PathBuf)> {
        let session = [&self.cwd].into_iter().chain(&self.extra_roots);
        session
            .map(|folder| (Zone::Session, folder))
            .chain([(Zone::Project, &self.root)])
            .find_map(|(zone, folder)| Some((zone, folder, folder.spell(resolved)?)))
    }
}

/// The nearest ancestor of `folder` that holds `.git`, never home or above; else `folder`.
pub fn project_root(folder: &Path) -> PathBuf {
    let Some(resolved) = std::path::absolute(folder).ok().and_then(|path| follow_links(&path))
    else {
        return folder.to_owned();
    };
    let Some(root) = repository_root(&resolved) else { return folder.to_owned() };
    let spelled = folder.ancestors().find(|path| follow_links(path).as_deref() == Some(root));
    spelled.unwrap_or(root).to_owned()
}

/// In a worktree or a submodule, `.git` is a file.
pub(crate) fn repository_root(resolved: &Path) -> Option<&Path> {
    let mut candidates = resolved.ancestors().take_while(|ancestor| !is_home_or_above(ancestor));
    candidates
        .find(|ancestor| ancestor.join(".git").exists() && !is_stand_in(&ancestor.join(".git")))
}

/// While a command runs, the sandbox puts a sticky folder where `.git` must not be created.
#[cfg(unix)]
fn is_stand_in(git: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    git.metadata().is_ok_and(|found| found.is_dir() && found.mode() & 0o1000 != 0)
        && !git.join("HEAD").exists()
}

#[cfg(not(unix))]
fn is_stand_in(_: &Path) -> bool {
    false
}

pub(crate) fn is_home_or_above(resolved: &Path) -> bool {
    let home = std::env::home_dir().and_then(|home| follow_links(&home));
    resolved.parent().is_none() || home.is_some_and(|home| home.starts_with(resolved))
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn paths_are_judged_by_where_they_lead() {
        let temp = tempfile::tempdir().unwrap();
        let top = temp.path();
        for folder in ["repo/.git", "repo/app/src", "repo/lib", "repo-evil", "extra", "away/deep"] {
            fs::create_dir_all(top.join(folder)).unwrap();
        }
        symlink("../../away/deep", top.join("repo/app/out")).unwrap();
        symlink("../../away/new", top.join("repo/app/dangling")).unwrap();
        symlink("src", top.join("repo/app/in")).unwrap();
        symlink("loop", top.join("repo/app/loop")).unwrap();
        let project = Project::discover(top.join("repo/app"), [top.join("extra")]).unwrap();
        assert_eq!(project.roots(), [top.join("repo"), top.join("extra")]);
        for (path, zone) in [
            (".", Zone::Session),
            ("src/new/file", Zone::Session),
            ("in/file", Zone::Session),
            ("../app/src", Zone::Session),
            ("../../extra/file", Zone::Session),
            ("../lib/file", Zone::Project),
            ("../../repo-evil/file", Zone::Outside),
            ("out/file", Zone::Outside),
            ("out/../file", Zone::Outside),
            ("missing/../out/file", Zone::Outside),
            ("dangling", Zone::Outside),
            ("~/file", Zone::Outside),
        ] {
            assert_eq!(project.resolve(path).unwrap().zone(), zone, "{path}");
        }
        assert!(matches!(project.resolve("loop"), Err(PathError::LinkLoop(_))));
    }

    #[test]
    fn a_project_opened_through_a_link_keeps_the_editors_spelling() {
        let temp = tempfile::tempdir().unwrap();
        fs::create_dir_all(temp.path().join("real/.git")).unwrap();
        let link = temp.path().join("link");
        symlink("real", &link).unwrap();
        let project = Project::discover(&link, None::<&Path>).unwrap();
        let path = project.resolve("../real/a.rs").unwrap();
        assert_eq!(project.root(), link);
        assert_eq!(path.absolute(), link.join("a.rs"));
        assert_eq!(path.to_string(), "a.rs");
    }
}
