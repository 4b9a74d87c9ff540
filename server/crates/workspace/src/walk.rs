//! Parallel walks that respect ignore files, skip `.git` and never follow a symbolic link.
//!
//! An unsaved buffer counts as a file, under the same rules, whether or not the disk has it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::FileType;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use ignore::{WalkBuilder, WalkState};

use crate::project::{is_home_or_above, repository_root};
use crate::{EntryKind, FileError, FileProblem, WorkspacePath, blocking};

const MAX_ENTRIES: usize = 2_000_000;
pub(crate) const MAX_ENTRIES_IN_HOME: usize = 50_000;
/// Their files are the kernel's, and reading some of them never ends.
const KERNEL_FOLDERS: [&str; 3] = ["/dev", "/proc", "/sys"];

/// What the walks of one search share.
pub(crate) struct Scope {
    /// Each has a walk of its own, so a walk that meets another's start leaves it out.
    pub starts: Vec<PathBuf>,
    pub unsaved: HashMap<PathBuf, String>,
}

/// Where a visitor finds a file's text.
#[derive(Clone, Copy)]
pub(crate) enum Content<'a> {
    Disk,
    Buffer(&'a str),
    /// A link, socket or device, which has only a name.
    None,
}

pub(crate) struct Walk {
    start: PathBuf,
    builder: WalkBuilder,
    scope: Arc<Scope>,
    /// The unsaved buffers that this walk covers.
    buffers: Vec<PathBuf>,
    abandoned: Arc<AtomicBool>,
}

impl Walk {
    /// Runs `work` on a blocking thread. Dropping the future stops the walk.
    pub(crate) async fn run<T: Send + 'static>(
        start: &WorkspacePath,
        scope: Arc<Scope>,
        work: impl FnOnce(Self) -> Result<T, FileProblem> + Send + 'static,
    ) -> Result<T, FileError> {
        struct Abandon(Arc<AtomicBool>);
        impl Drop for Abandon {
            fn drop(&mut self) {
                self.0.store(true, Ordering::Relaxed);
            }
        }
        let guard = Abandon(Arc::default());
        let (owned, abandoned) = (start.clone(), guard.0.clone());
        let result = blocking(move || work(Self::new(&owned, scope, abandoned)?)).await;
        result.map_err(|problem| FileError::new(start, problem))
    }

    fn new(
        path: &WorkspacePath,
        scope: Arc<Scope>,
        abandoned: Arc<AtomicBool>,
    ) -> Result<Self, FileProblem> {
        if path.is_redirected() {
            return Err(FileProblem::Redirected);
        }
        let start = path.resolved.clone();
        let mut buffers: Vec<_> =
            scope.unsaved.keys().filter(|buffer| buffer.starts_with(&start)).cloned().collect();
        match start.metadata() {
            Ok(found) if !found.is_dir() && !found.is_file() => return Err(FileProblem::Special),
            Err(error) if buffers.is_empty() => return Err(error.into()),
            _ => {}
        }
        let fence = Fence::around(&start, &scope.starts);
        if !buffers.is_empty() {
            let is_below_start = |part: &&Path| *part != start;
            buffers.retain(|buffer| {
                buffer.ancestors().take_while(is_below_start).all(|part| fence.admits(part))
            });
            drop_ignored(&mut buffers, path);
        }
        let mut builder = with_ignore_rules(&start, &path.anchor);
        builder.filter_entry(move |entry| fence.admits(entry.path()));
        Ok(Self { start, builder, scope, buffers, abandoned })
    }

    /// The entries directly in the starting folder, and how many more ignore files hide.
    pub(crate) fn children(mut self) -> Result<(HashMap<OsString, EntryKind>, usize), FileProblem> {
        if self.start.is_file() || self.scope.unsaved.contains_key(&self.start) {
            return Err(FileProblem::NotFolder);
        }
        let child_towards = |buffer: &PathBuf| {
            let mut parts = buffer.strip_prefix(&self.start).ok()?.iter();
            let name = parts.next()?.to_owned();
            Some((name, if parts.next().is_some() { EntryKind::Folder } else { EntryKind::File }))
        };
        let mut shown: HashMap<_, _> = self.buffers.iter().filter_map(child_towards).collect();
        let mut all: HashMap<_, _> = self.scope.unsaved.keys().filter_map(child_towards).collect();
        if self.start.exists() {
            for entry in self.start.read_dir()?.flatten() {
                all.insert(entry.file_name(), kind_of(entry.file_type().ok()));
            }
            let walk = self.builder.max_depth(Some(1)).filter_entry(|_| true).build();
            for entry in walk.flatten().filter(|entry| entry.depth() == 1) {
                shown.insert(entry.file_name().to_owned(), kind_of(entry.file_type()));
            }
        }
        shown.retain(|name, _| name != ".git");
        let ignored = all.keys().filter(|name| *name != ".git" && !shown.contains_key(*name));
        let ignored = ignored.count();
        Ok((shown, ignored))
    }

    /// Gives all but folders to a visitor, one per thread. Returns whether it reached the end.
    pub(crate) fn visit_files<V>(self, new_visitor: impl Fn() -> V) -> bool
    where
        V: FnMut(&Path, Content<'_>) + Send,
    {
        let unsaved = &self.scope.unsaved;
        let mut visit = new_visitor();
        for path in &self.buffers {
            visit(path, Content::Buffer(&unsaved[path]));
        }
        let is_broad = is_home_or_above(&self.start);
        let max_entries = if is_broad { MAX_ENTRIES_IN_HOME } else { MAX_ENTRIES };
        let (count, abandoned) = (&AtomicUsize::new(0), &self.abandoned);
        self.builder.build_parallel().run(|| {
            let mut visit = new_visitor();
            Box::new(move |entry| {
                let is_over = count.fetch_add(1, Ordering::Relaxed) >= max_entries;
                if is_over || abandoned.load(Ordering::Relaxed) {
                    return WalkState::Quit;
                }
                if let Ok(entry) = entry
                    && let Some(kind) = entry.file_type().filter(|kind| !kind.is_dir())
                    && !unsaved.contains_key(entry.path())
                {
                    visit(entry.path(), if kind.is_file() { Content::Disk } else { Content::None });
                }
                WalkState::Continue
            })
        });
        count.load(Ordering::Relaxed) <= max_entries
    }
}

/// What a walk stays out of, whatever the ignore files say.
struct Fence(Vec<PathBuf>);

impl Fence {
    fn around(start: &Path, other_starts: &[PathBuf]) -> Self {
        let all = other_starts.iter().cloned().chain(KERNEL_FOLDERS.map(PathBuf::from));
        Self(all.filter(|folder| folder != start && folder.starts_with(start)).collect())
    }

    fn admits(&self, path: &Path) -> bool {
        path.file_name().is_none_or(|name| name != ".git") && !self.0.iter().any(|f| f == path)
    }
}

/// The rules of `start` and its parents, up to the repository's edge, or without one to `anchor`.
fn with_ignore_rules(start: &Path, anchor: &Path) -> WalkBuilder {
    let repository = repository_root(start);
    let mut builder = WalkBuilder::new(start);
    builder.hidden(false).require_git(repository.is_some()).parents(repository.is_some());
    if repository.is_none() {
        let parents = start.ancestors().skip(1).take_while(|folder| folder.starts_with(anchor));
        for folder in parents.collect::<Vec<_>>().into_iter().rev() {
            for name in [".gitignore", ".ignore"] {
                // Most folders have neither file, which is no fault.
                let _ = builder.current_dir(folder).add_ignore(folder.join(name));
            }
        }
    }
    // Git's global rules are relative to this.
    builder.current_dir(repository.unwrap_or(anchor));
    builder
}

fn drop_ignored(buffers: &mut Vec<PathBuf>, start: &WorkspacePath) {
    let Some(folder) = start.resolved.ancestors().find(|folder| folder.is_dir()) else { return };
    for mut rules in with_ignore_rules(folder, &start.anchor).build_matchers() {
        let mut is_ignored = |path: &Path, is_folder| {
            path.strip_prefix(folder).is_ok_and(|path| rules.matched(path, is_folder).is_ignore())
        };
        // Naming an ignored file or folder is the way to search it.
        if !is_ignored(&start.resolved, true) {
            buffers.retain(|buffer| *buffer == start.resolved || !is_ignored(buffer, false));
        }
    }
}

fn kind_of(file_type: Option<FileType>) -> EntryKind {
    match file_type {
        Some(kind) if kind.is_dir() => EntryKind::Folder,
        Some(kind) if kind.is_symlink() => EntryKind::Link,
        _ => EntryKind::File,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernels_folders_are_walked_only_when_named() {
        let admits = |start, path| Fence::around(Path::new(start), &[]).admits(Path::new(path));
        assert!(!admits("/", "/proc"));
        assert!(admits("/", "/srv") && admits("/", "/srv/proc"));
        assert!(admits("/proc", "/proc") && admits("/proc", "/proc/1"));
    }
}
