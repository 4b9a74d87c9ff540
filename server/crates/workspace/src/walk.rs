//! Parallel walks that respect ignore files, skip `.git` and never follow a symbolic link.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use ignore::{DirEntry, WalkBuilder, WalkState};

use crate::project::is_home_or_above;
use crate::{FileError, FileProblem, WorkspacePath, blocking};

const MAX_ENTRIES: usize = 2_000_000;
const MAX_ENTRIES_IN_HOME: usize = 50_000;

pub(crate) struct Walk {
    builder: WalkBuilder,
    max_entries: usize,
    abandoned: Arc<AtomicBool>,
}

impl Walk {
    /// Runs `work` on a blocking thread. Dropping the future stops the walk.
    pub(crate) async fn run<T: Send + 'static>(
        start: &WorkspacePath,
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
        let result = blocking(move || work(Self::new(&owned, abandoned)?)).await;
        result.map_err(|problem| FileError::new(start, problem))
    }

    fn new(start: &WorkspacePath, abandoned: Arc<AtomicBool>) -> Result<Self, FileProblem> {
        if start.is_redirected() {
            return Err(FileProblem::Redirected);
        }
        let metadata = start.resolved.metadata()?;
        if !metadata.is_dir() && !metadata.is_file() {
            return Err(FileProblem::Special);
        }
        // Git's rules stop at the repository's edge. Without one, the root is that edge.
        let in_repository = (start.resolved.ancestors())
            .take_while(|folder| !is_home_or_above(folder))
            .any(|folder| folder.join(".git").exists());
        let mut builder = WalkBuilder::new(&start.resolved);
        builder
            .hidden(false)
            .require_git(in_repository)
            .parents(in_repository || start.resolved != start.anchor)
            .filter_entry(|entry| entry.file_name() != ".git");
        let is_broad = is_home_or_above(&start.resolved);
        let max_entries = if is_broad { MAX_ENTRIES_IN_HOME } else { MAX_ENTRIES };
        Ok(Self { builder, max_entries, abandoned })
    }

    /// The entries directly in the starting folder.
    pub(crate) fn children(mut self) -> impl Iterator<Item = DirEntry> {
        self.builder.max_depth(Some(1)).build().flatten().filter(|entry| entry.depth() == 1)
    }

    /// Gives all but folders to a visitor, one per thread. Returns whether it reached the end.
    pub(crate) fn visit_files<V>(self, new_visitor: impl Fn() -> V) -> bool
    where
        V: FnMut(&Path, std::fs::FileType) + Send,
    {
        let (count, this) = (&AtomicUsize::new(0), &self);
        self.builder.build_parallel().run(|| {
            let mut visit = new_visitor();
            Box::new(move |entry| {
                let is_over = count.fetch_add(1, Ordering::Relaxed) >= this.max_entries;
                if is_over || this.abandoned.load(Ordering::Relaxed) {
                    return WalkState::Quit;
                }
                if let Ok(entry) = entry
                    && let Some(kind) = entry.file_type().filter(|kind| !kind.is_dir())
                {
                    visit(entry.path(), kind);
                }
                WalkState::Continue
            })
        });
        count.load(Ordering::Relaxed) <= self.max_entries
    }
}
