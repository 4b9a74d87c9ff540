//! Which files on disk belong in the graph, and reading them within bounds.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ignore::WalkBuilder;
use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::{Options, languages};

pub(crate) const MAX_FILES: usize = 100_000;
/// Files of any sort that one walk looks at.
const MAX_ENTRIES: usize = 1_000_000;
const MAX_FILE_BYTES: usize = 2 << 20;
/// A file of some size whose lines are this long on average is minified or is data.
const MAX_MEAN_LINE_BYTES: usize = 400;
const SMALL_FILE_BYTES: usize = 8 << 10;
/// Other people's code, even where no ignore file says so.
const FOREIGN_FOLDERS: &[&str] =
    &["node_modules", "site-packages", "__pycache__", "bower_components"];
pub(crate) const IGNORE_FILES: &[&str] = &[".gitignore", ".ignore"];
/// Marks its folder as a cache, such as Cargo's `target`.
const CACHE_TAG: &str = "CACHEDIR.TAG";
/// How far down the opening comments a generator's marker may stand: often below a licence.
const MAX_HEADER_LINES: usize = 40;
/// The coarsest clock of a common file system.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);

/// Tells, without reading a file, that it has not changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    bytes: u64,
    modified: SystemTime,
    /// Tells a file from one that was moved or copied over it with its size and time.
    identity: (u64, i64, i64),
}

impl Stamp {
    pub(crate) fn at(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        let modified = metadata.modified().ok().filter(|&time| time >= SystemTime::UNIX_EPOCH)?;
        Some(Self { bytes: metadata.len(), modified, identity: identity(&metadata) })
    }

    /// False for a file so fresh that another write could leave its stamp as it is.
    pub(crate) fn is_settled(&self) -> bool {
        self.modified.elapsed().unwrap_or_else(|future| future.duration()) > CLOCK_GRAIN
    }
}

#[cfg(unix)]
fn identity(metadata: &Metadata) -> (u64, i64, i64) {
    use std::os::unix::fs::MetadataExt;
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn identity(_: &Metadata) -> (u64, i64, i64) {
    (0, 0, 0)
}

/// The part of the roots that a walk looks at.
#[derive(Clone)]
pub(crate) enum Scope {
    Everything,
    Under { paths: Arc<FxHashSet<PathBuf>>, ancestors: Arc<FxHashSet<PathBuf>> },
}

impl Scope {
    /// What changes at these paths can bear on.
    pub(crate) fn of(changed: impl IntoIterator<Item = PathBuf>) -> Self {
        let widen = |path: PathBuf| match path.parent() {
            Some(folder) if sets_rules(&path) => folder.to_path_buf(),
            _ => path,
        };
        let paths: FxHashSet<_> = changed.into_iter().map(widen).collect();
        let ancestors = paths.iter().flat_map(|path| path.ancestors()).map(Path::to_path_buf);
        Self::Under { ancestors: Arc::new(ancestors.collect()), paths: Arc::new(paths) }
    }

    pub(crate) fn is_empty(&self) -> bool {
        matches!(self, Self::Under { paths, .. } if paths.is_empty())
    }

    pub(crate) fn holds(&self, path: &Path) -> bool {
        match self {
            Self::Everything => true,
            Self::Under { paths, .. } => path.ancestors().any(|path| paths.contains(path)),
        }
    }

    fn meets(&self, path: &Path) -> bool {
        self.holds(path)
            || matches!(self, Self::Under { ancestors, .. } if ancestors.contains(path))
    }
}

#[derive(Default)]
pub(crate) struct Listing {
    /// Sources and manifests.
    pub files: FxHashSet<PathBuf>,
    /// The folders that the walk entered.
    pub folders: FxHashSet<PathBuf>,
    /// The walk stopped at a limit.
    pub is_cut_short: bool,
}

fn sets_rules(path: &Path) -> bool {
    IGNORE_FILES.iter().chain([&CACHE_TAG]).any(|name| path.ends_with(name))
}

pub(crate) fn is_wanted(path: &Path) -> bool {
    languages::of_source(path).or_else(|| languages::of_manifest(path)).is_some()
        && !cowrite_secrets::is_secret(path)
}

/// Whether a change at `path` could alter what a walk of `root` finds, going by its name alone.
pub(crate) fn may_matter(root: &Path, path: &Path, is_file: bool) -> bool {
    let Ok(inside) = path.strip_prefix(root) else { return false };
    // Not every hidden name is out: an ignore file can let one in.
    let is_out = |name: &OsStr| name == ".git" || FOREIGN_FOLDERS.iter().any(|it| name == *it);
    !inside.iter().any(is_out) && (!is_file || sets_rules(inside) || is_wanted(path))
}

/// The ignore files that bear on a walk, but lie in no folder that it enters.
pub(crate) fn outer_rules(roots: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let above = roots.iter().flat_map(|root| root.ancestors().skip(1));
    let above = above.flat_map(|folder| IGNORE_FILES.iter().map(|name| folder.join(name)));
    let private = roots.iter().map(|root| root.join(".git/info/exclude"));
    above.chain(private).chain(gitconfig_excludes_path())
}

/// Why `root` must not be walked, if so.
pub(crate) fn refusal(root: &Path, home: Option<&Path>) -> Option<String> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_path_buf());
    let real_root = real(root);
    let problem = if real_root.parent().is_none() {
        "is the root of the file system"
    } else if home.is_some_and(|home| real(home).starts_with(&real_root)) {
        "is or holds your home folder"
    } else {
        return None;
    };
    Some(format!(
        "{} {problem}, so it is not indexed. Open a project's own folder instead.",
        root.display()
    ))
}

/// What lies in `scope` under the roots.
pub(crate) fn list(roots: &[PathBuf], options: &Options, scope: &Scope) -> Listing {
    let mut listing = Listing::default();
    for root in roots.iter().filter(|root| scope.meets(root)) {
        let excluded = matcher(root, &options.exclude);
        listing.add(WalkBuilder::new(root), &excluded, scope);
        for folder in options.opened.iter().filter(|it| it.starts_with(root) && scope.meets(it)) {
            if !listing.folders.contains(folder)
                && !excluded.matched_path_or_any_parents(folder, true).is_ignore()
            {
                // The rule that hides the folder may match all that is in it, as `out/**` does.
                let mut walk = WalkBuilder::new(folder);
                walk.parents(false).git_exclude(false);
                listing.add(walk, &excluded, scope);
            }
        }
    }
    listing
}

impl Listing {
    /// Symbolic links are not followed, so a walk cannot loop or leave its root.
    fn add(&mut self, mut walk: WalkBuilder, excluded: &Gitignore, scope: &Scope) {
        let (excluded, scope) = (excluded.clone(), scope.clone());
        walk.require_git(false).filter_entry(move |entry| {
            let (path, kind) = (entry.path(), entry.file_type());
            let is_folder = kind.is_some_and(|kind| kind.is_dir());
            scope.meets(path)
                && !FOREIGN_FOLDERS.iter().any(|name| entry.file_name() == *name)
                && !excluded.matched(path, is_folder).is_ignore()
                && (!is_folder || !path.join(CACHE_TAG).exists())
        });
        for (seen, entry) in walk.build().flatten().enumerate() {
            if seen >= MAX_ENTRIES || self.files.len() >= MAX_FILES {
                self.is_cut_short = true;
                break;
            }
            match entry.file_type() {
                Some(kind) if kind.is_dir() => self.folders.insert(entry.into_path()),
                Some(kind) if kind.is_file() && is_wanted(entry.path()) => {
                    self.files.insert(entry.into_path())
                }
                _ => continue,
            };
        }
    }
}

fn matcher(root: &Path, patterns: &[String]) -> Gitignore {
    let mut builder = GitignoreBuilder::new(root);
    for pattern in patterns {
        if let Err(error) = builder.add_line(None, pattern) {
            tracing::warn!("`graph.exclude`: {error}");
        }
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// The text as an editor would show it. `None` if it cannot be read or is too large to try.
pub(crate) fn read(path: &Path) -> Option<String> {
    fs::metadata(path).ok().filter(|metadata| metadata.len() <= MAX_FILE_BYTES as u64)?;
    let bytes = fs::read(path).ok()?;
    let mut text = String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Some(text)
}

/// Whether this looks like code that people write: not huge, minified, generated or binary.
pub(crate) fn is_indexable(path: &Path, text: &str) -> bool {
    let is_dense = || {
        text.len() > SMALL_FILE_BYTES
            && text.len() / (1 + text.matches(['\n', '\r']).count()) > MAX_MEAN_LINE_BYTES
    };
    text.len() <= MAX_FILE_BYTES
        && !path.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with(".min"))
        && !text.contains('\0')
        && !is_dense()
        && !is_generated(text)
}

/// Whether the comments that open a file carry one of the markers that generators leave.
fn is_generated(text: &str) -> bool {
    const COMMENT_STARTS: &[&str] = &["//", "/*", "*", "#", "<!--", "<?php", "\"\"\""];
    let is_comment =
        |line: &&str| line.is_empty() || COMMENT_STARTS.iter().any(|it| line.starts_with(it));
    let mut header = text.lines().take(MAX_HEADER_LINES).map(str::trim).take_while(is_comment);
    header.any(|line| {
        let line = line.to_ascii_lowercase();
        let forbids_edits = line.contains("do not edit") || line.contains("do not modify");
        line.split_whitespace().any(|word| word == "@generated")
            || line.contains("<auto-generated")
            || forbids_edits && line.contains("generated")
    })
}
