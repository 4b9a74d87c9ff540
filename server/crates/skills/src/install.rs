//! Brings a folder or a git repository onto the disk. Nothing of it runs, the copy is bounded and
//! holds no link, and it appears whole or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use cowrite_workspace::git;
use tempfile::TempDir;

use crate::SkillError;

const MAX_ENTRIES: usize = 10_000;
const MAX_BYTES: u64 = 100_000_000;

/// Makes `into`, which must not exist, a copy of `source`. Call it outside any runtime.
pub fn fetch(source: &str, into: &Path) -> Result<(), SkillError> {
    let source = Source::open(source)?;
    let stage = stage(into.parent().unwrap_or(into))?;
    let copy = stage.path().join("copy");
    source.copy(&source.root, &copy)?;
    fs::rename(copy, into).map_err(SkillError::at(into))
}

/// A folder in `parent` that vanishes when dropped, and from which a rename is atomic.
pub(crate) fn stage(parent: &Path) -> Result<TempDir, SkillError> {
    fs::create_dir_all(parent)
        .and_then(|()| TempDir::new_in(parent))
        .map_err(SkillError::at(parent))
}

/// What a path or a git URL calls the folder or the repository.
pub(crate) fn last_part(source: &str) -> &str {
    let last = source.rsplit(['/', '\\', ':']).find(|part| !part.is_empty());
    last.unwrap_or_default().trim_end_matches(".git")
}

pub(crate) struct Source {
    /// With links resolved.
    pub(crate) root: PathBuf,
    _clone: Option<TempDir>,
}

impl Source {
    pub(crate) fn open(source: &str) -> Result<Self, SkillError> {
        let path = Path::new(source);
        if path.is_dir() {
            return Ok(Self {
                root: path.canonicalize().map_err(SkillError::at(path))?,
                _clone: None,
            });
        }
        let is_scp = source.split_once(':').is_some_and(|(host, _)| host.contains('@'));
        if source.starts_with('-') || !(source.contains("://") || is_scp) {
            return Err(SkillError::Usage(format!(
                "`{source}` is neither a folder nor a git URL."
            )));
        }
        let clone = stage(&std::env::temp_dir())?;
        // A skill at the top of a repository may take its name from it.
        let name = Some(last_part(source)).filter(|name| crate::skill::is_name(name));
        let name = name.unwrap_or("repository");
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(SkillError::at(path))?.block_on(git::clone(clone.path(), source, name))?;
        let root = clone.path().join(name).canonicalize().map_err(SkillError::at(clone.path()))?;
        Ok(Self { root, _clone: Some(clone) })
    }

    /// Copies one of its folders. A link becomes a copy of what it leads to.
    pub(crate) fn copy(&self, folder: &Path, into: &Path) -> Result<(), SkillError> {
        let refusal = |path: &Path, why: &str| {
            let path = path.strip_prefix(&self.root).unwrap_or(path).display();
            SkillError::Usage(format!("Nothing was installed: `{path}` {why}."))
        };
        let (mut waiting, mut entries, mut bytes) =
            (vec![(folder.to_owned(), into.to_owned())], 0, 0);
        while let Some((from, to)) = waiting.pop() {
            let real = from.canonicalize().ok().filter(|real| real.starts_with(&self.root));
            let real =
                real.ok_or_else(|| refusal(&from, "is a link that leads out, or nowhere"))?;
            let metadata = fs::metadata(&real).map_err(SkillError::at(&from))?;
            (entries, bytes) = (entries + 1, bytes + metadata.len());
            if entries > MAX_ENTRIES || bytes > MAX_BYTES {
                return Err(refusal(&from, "takes the copy past 10,000 files or 100 MB"));
            }
            if metadata.is_file() {
                fs::copy(&real, &to).map_err(SkillError::at(&from))?;
            } else if !metadata.is_dir() {
                return Err(refusal(&from, "is not a regular file"));
            } else if from.parent().is_some_and(|parent| parent.starts_with(&real)) {
                return Err(refusal(&from, "is a link to a folder that holds it"));
            } else {
                fs::create_dir(&to).map_err(SkillError::at(&to))?;
                for entry in fs::read_dir(&real).map_err(SkillError::at(&from))? {
                    let entry = entry.map_err(SkillError::at(&from))?;
                    // The copy may be in the making inside its own source.
                    if entry.file_name() != ".git" && !into.starts_with(entry.path()) {
                        waiting.push((entry.path(), to.join(entry.file_name())));
                    }
                }
            }
        }
        Ok(())
    }
}
