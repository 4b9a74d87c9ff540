//! A git worktree in the session's scratch folder, holding the project as the user sees it now.
//!
//! Files are copied rather than checked out, so uncommitted and unsaved work comes along, and no
//! filter of the repository is needed. A second copy stays as it was, as the base of the merge.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::{fs, io};

use cowrite_agent::{Desk, ToolError};
use cowrite_workspace::{git, is_secret};
use tokio::task::spawn_blocking;

use super::record::{Abandoned, Record};
use crate::describing::named;

pub(super) const MAX_NAMED_FILES: usize = 30;
const MAX_GIB: u64 = 1;
const INSTEAD: &str = "Call again without `worktree`.";

#[derive(Clone)]
pub(super) struct Worktree {
    pub(super) repository: PathBuf,
    pub(super) base: PathBuf,
    pub(super) tree: PathBuf,
    /// The session's folder, from the repository's root.
    inside: PathBuf,
    copied: BTreeSet<PathBuf>,
    record: Record,
}

impl Worktree {
    pub(super) async fn create(desk: &Desk) -> Result<Self, ToolError> {
        let project = desk.workspace().project();
        let repository = project.root().canonicalize()?;
        let head = git::run(&repository, &["rev-parse", "--verify", "HEAD"]).await;
        if head.is_err() || !repository.join(".git").exists() {
            let problem = "A worktree needs git, and a repository with a commit.";
            return Err(ToolError::new(format!("{problem} {INSTEAD}")));
        }
        let name = format!("cowrite-{:08x}", fastrand::u32(..));
        let folder = desk.scratch().join("worktrees");
        fs::create_dir_all(&folder)?;
        let tree = folder.canonicalize()?.join(name);
        let mut worktree = Self {
            inside: project.cwd().canonicalize()?.strip_prefix(&repository)?.into(),
            copied: listed(&repository).await?,
            record: Record::open(
                desk.dirs(),
                desk.users_project().root().canonicalize()?,
                tree.clone(),
            ),
            base: base_of(&tree),
            tree,
            repository,
        };
        worktree.copied.retain(|path| !is_secret(path));
        match worktree.fill(desk.workspace().unsaved_texts().await).await {
            Ok(()) => Ok(worktree),
            Err(error) => {
                worktree.remove().await;
                let problem = error.message();
                Err(ToolError::new(format!("Cannot make a worktree ({problem}). {INSTEAD}")))
            }
        }
    }

    /// Deals with the project's worktrees whose process was killed, or whose session closed before
    /// their report. One that may hold work is never removed.
    pub(super) async fn clear_abandoned(desk: &Desk) -> Result<(), ToolError> {
        let repository = desk.workspace().project().root().canonicalize()?;
        let (dirs, project) = (desk.dirs().clone(), repository.clone());
        let all = spawn_blocking(move || Record::abandoned(&dirs, &project)).await?;
        for Abandoned { record, tree, copied } in all {
            let was_used = copied.is_some();
            let worktree = Self {
                repository: repository.clone(),
                base: base_of(&tree),
                tree,
                inside: PathBuf::new(),
                copied: copied.unwrap_or_default(),
                record,
            };
            let changed = if was_used { worktree.changed().await } else { Ok(Vec::new()) };
            let work = match changed {
                Ok(paths) if paths.is_empty() => {
                    worktree.remove().await;
                    continue;
                }
                Ok(paths) => {
                    named(paths.iter().map(|it| it.display().to_string()), MAX_NAMED_FILES)
                }
                Err(_) => "files that git cannot list".into(),
            };
            let notice = format!(
                "An interrupted sub-agent's worktree is kept in `{}`, with unmerged changes to \
                 {work}. The folder `{}` has the files as they were. Both go when that \
                 sub-agent's session is deleted.",
                worktree.tree.display(),
                worktree.base.display()
            );
            worktree.keep(&notice, desk);
        }
        Ok(())
    }

    /// Leaves the worktree to the user, whom `notice` tells where it is.
    pub(super) fn keep(&self, notice: &str, desk: &Desk) {
        desk.notice(notice);
        self.record.close();
    }

    pub(super) fn cwd(&self) -> PathBuf {
        self.tree.components().chain(self.inside.components()).collect()
    }

    async fn fill(&self, unsaved: HashMap<PathBuf, String>) -> Result<(), ToolError> {
        let tree = self.tree.to_string_lossy();
        let add = ["worktree", "add", "--detach", "--no-checkout", &tree, "HEAD"];
        git::run(&self.repository, &add).await?;
        git::run(&self.tree, &["read-tree", "HEAD"]).await?;
        let worktree = self.clone();
        Ok(spawn_blocking(move || worktree.copy_files(&unsaved)).await??)
    }

    fn copy_files(&self, unsaved: &HashMap<PathBuf, String>) -> io::Result<()> {
        let mut bytes = 0;
        for path in &self.copied {
            let source = self.repository.join(path);
            let Some(found) = entry(&source) else { continue };
            bytes += found.len();
            if bytes > MAX_GIB << 30 {
                return Err(io::Error::other(format!("the project is over {MAX_GIB} GiB")));
            }
            for copy in [self.base.join(path), self.tree.join(path)] {
                fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
                if found.is_symlink() {
                    copy_link(&source, &copy)?;
                } else if let Some(text) = unsaved.get(&source) {
                    fs::write(&copy, text)?;
                    fs::set_permissions(&copy, found.permissions())?;
                } else {
                    fs::copy(&source, &copy)?;
                }
            }
        }
        fs::create_dir_all(self.cwd())?;
        self.record.filled(&self.copied)
    }

    /// What differs from the base, from the repository's root. New files that git ignores do not.
    pub(super) async fn changed(&self) -> Result<Vec<PathBuf>, ToolError> {
        let mut paths = listed(&self.tree).await?;
        paths.extend(self.copied.iter().cloned());
        let (base, tree) = (self.base.clone(), self.tree.clone());
        let differs =
            move |path: &PathBuf| contents(&base.join(path)) != contents(&tree.join(path));
        Ok(spawn_blocking(move || paths.into_iter().filter(differs).collect()).await?)
    }

    /// What cannot be removed now goes with the session, and git prunes its note of it.
    pub(super) async fn remove(&self) {
        self.record.removing();
        let folders = [self.tree.clone(), self.base.clone()];
        _ = spawn_blocking(move || folders.map(fs::remove_dir_all)).await;
        let tree = self.tree.to_string_lossy();
        _ = git::run(&self.repository, &["worktree", "remove", "--force", &tree]).await;
        self.record.close();
    }
}

fn base_of(tree: &Path) -> PathBuf {
    tree.with_extension("base")
}

async fn listed(folder: &Path) -> Result<BTreeSet<PathBuf>, ToolError> {
    let arguments = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    Ok(git::run(folder, &arguments).await?.split_terminator('\0').map(PathBuf::from).collect())
}

/// A file or a link, unless the way to it leads through a link. Submodules are neither.
pub(super) fn entry(path: &Path) -> Option<fs::Metadata> {
    let folder = path.parent()?;
    let is_direct = folder.canonicalize().ok()? == folder;
    path.symlink_metadata()
        .ok()
        .filter(|found| is_direct && (found.is_file() || found.is_symlink()))
}

/// A file's bytes, or where a link leads.
fn contents(path: &Path) -> Option<Vec<u8>> {
    if entry(path)?.is_symlink() {
        return Some(fs::read_link(path).ok()?.into_os_string().into_encoded_bytes());
    }
    fs::read(path).ok()
}

#[cfg(unix)]
fn copy_link(source: &Path, copy: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(fs::read_link(source)?, copy)
}

/// As git does where making links takes a privilege.
#[cfg(not(unix))]
fn copy_link(source: &Path, copy: &Path) -> io::Result<()> {
    fs::write(copy, fs::read_link(source)?.as_os_str().as_encoded_bytes())
}
