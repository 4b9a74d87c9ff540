//! The record of a worktree that is in use, by which a later prompt finds one that was abandoned.
//!
//! It is held from before the worktree is made, until that is removed or the user has been told
//! where it is. The format is stored, and so a promise.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use cowrite_config::Dirs;
use cowrite_workspace::Lease;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    /// The user's own, also for a worktree of a worktree.
    project: PathBuf,
    tree: PathBuf,
}

/// The last line counts. Before the first, the worktree is still being filled.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    /// With these files. From here on, whatever differs from the base is a sub-agent's work.
    Filled(BTreeSet<PathBuf>),
    Removing,
}

/// Empty where no record can be kept, since a worktree without one is still worth having.
#[derive(Clone)]
pub(super) struct Record(Option<Lease>);

pub(super) struct Abandoned {
    pub(super) record: Record,
    pub(super) tree: PathBuf,
    /// The files that it began with. None if it can hold no work.
    pub(super) copied: Option<BTreeSet<PathBuf>>,
}

impl Record {
    pub(super) fn open(dirs: &Dirs, project: PathBuf, tree: PathBuf) -> Self {
        Self(Lease::take(&dirs.worktrees(), &Header { format: FORMAT, project, tree }).ok())
    }

    /// Claims those of one project. Blocks.
    pub(super) fn abandoned(dirs: &Dirs, project: &Path) -> Vec<Abandoned> {
        // In a copy of the data folder, records still name the original's worktrees.
        let is_ours =
            |tree: &Path| dirs.sessions().canonicalize().is_ok_and(|it| tree.starts_with(it));
        let read = |(lease, header): (Lease, Header)| {
            if header.format > FORMAT || header.project != project || !is_ours(&header.tree) {
                return None;
            }
            let copied = match lease.lines().ok()?.pop() {
                Some(Line::Filled(copied)) if header.tree.exists() => Some(copied),
                _ => None,
            };
            Some(Abandoned { record: Self(Some(lease)), tree: header.tree, copied })
        };
        Lease::abandoned(&dirs.worktrees()).filter_map(read).collect()
    }

    /// No work may begin if this fails, since it would be taken for half a copy.
    pub(super) fn filled(&self, copied: &BTreeSet<PathBuf>) -> io::Result<()> {
        self.append(&Line::Filled(copied.clone()))?;
        self.0.iter().try_for_each(Lease::sync)
    }

    /// Without this, what is left of a worktree would pass for work, and be kept.
    pub(super) fn removing(&self) {
        _ = self.append(&Line::Removing);
    }

    pub(super) fn close(&self) {
        self.0.iter().for_each(Lease::close);
    }

    fn append(&self, line: &Line) -> io::Result<()> {
        self.0.iter().try_for_each(|lease| lease.append(line))
    }
}
