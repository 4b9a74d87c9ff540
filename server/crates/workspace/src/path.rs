//! Paths that have been resolved and classified. Only [`crate::Project::resolve`] makes them.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use crate::{FileError, FileProblem};

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// Where a path really leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    /// Under the session's folder or one of its extra roots.
    Session,
    /// Elsewhere under the project root, such as a sibling package of a monorepo.
    Project,
    Outside,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkspacePath {
    /// As it was asked for, made absolute.
    pub(crate) requested: PathBuf,
    pub(crate) resolved: PathBuf,
    pub(crate) absolute: PathBuf,
    /// An ancestor of `resolved` that disk access starts from, and cannot leave.
    pub(crate) anchor: PathBuf,
    pub(crate) label: String,
    pub(crate) zone: Zone,
}

impl WorkspacePath {
    /// The target under its root as the editor spells that root, which may be through a link.
    pub fn absolute(&self) -> &Path {
        &self.absolute
    }

    /// As it was asked for, made absolute. Rules on names apply to this too.
    pub fn requested(&self) -> &Path {
        &self.requested
    }

    /// The target, free of `..` and symbolic links.
    pub fn resolved(&self) -> &Path {
        &self.resolved
    }

    pub fn zone(&self) -> Zone {
        self.zone
    }

    pub fn exists(&self) -> bool {
        self.resolved.exists()
    }

    /// Fails if the path no longer leads where it did. This crate's own accesses check that.
    pub fn verify(&self) -> Result<(), FileError> {
        if self.is_redirected() {
            Err(FileError::new(self, FileProblem::Redirected))
        } else {
            Ok(())
        }
    }

    /// Whether a link has changed since, so that what was judged is not what would be touched.
    pub(crate) fn is_redirected(&self) -> bool {
        follow_links(&self.requested).as_ref() != Some(&self.resolved)
    }
}

/// Relative to the session's folder when inside it, and absolute otherwise.
impl fmt::Display for WorkspacePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.label)
    }
}

/// Resolves an absolute path as the kernel would, also past its last existing part, so that a
/// dangling link is judged by the file that a write would create. `None` means a loop.
pub(crate) fn follow_links(path: &Path) -> Option<PathBuf> {
    fn descend(resolved: &mut PathBuf, path: &Path, links_left: &mut usize) -> Option<()> {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(resolved.pop()),
                Component::Prefix(_) | Component::RootDir => resolved.push(component),
                Component::Normal(name) => {
                    resolved.push(name);
                    if let Ok(target) = resolved.read_link() {
                        *links_left = links_left.checked_sub(1)?;
                        resolved.pop();
                        descend(resolved, &target, links_left)?;
                    }
                }
            }
        }
        Some(())
    }
    let mut resolved = PathBuf::new();
    descend(&mut resolved, path, &mut { MAX_LINKS })?;
    Some(resolved)
}
