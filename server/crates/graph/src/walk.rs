//! Which files on disk belong in the graph, and reading them within bounds.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ignore::WalkBuilder;
use serde::{Deserialize, Serialize};

use crate::languages;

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
/// The coarsest clock of a common file system.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);

/// Tells, without reading a file, that it has not changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    bytes: u64,
    modified: SystemTime,
}

impl Stamp {
    /// `None` for a file so fresh that another write could leave its stamp as it is.
    pub(crate) fn of(metadata: &Metadata) -> Option<Self> {
        let modified = metadata.modified().ok().filter(|&time| time >= SystemTime::UNIX_EPOCH)?;
        let distance = modified.elapsed().unwrap_or_else(|future| future.duration());
        (distance > CLOCK_GRAIN).then_some(Self { bytes: metadata.len(), modified })
    }
}

pub(crate) struct Listing {
    pub files: Vec<(PathBuf, Option<Stamp>)>,
    pub is_complete: bool,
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

/// The sources and manifests under `root`; with `only`, just those at or under that path.
/// Symbolic links are not followed, so a walk cannot loop or leave the root.
pub(crate) fn list(root: &Path, only: Option<&Path>) -> Listing {
    let only = only.map(Path::to_path_buf);
    let mut walk = WalkBuilder::new(root);
    walk.require_git(false).filter_entry(move |entry| {
        let path = entry.path();
        only.as_ref().is_none_or(|only| only.starts_with(path) || path.starts_with(only))
            && !FOREIGN_FOLDERS.iter().any(|name| entry.file_name() == *name)
            && !(entry.file_type().is_some_and(|kind| kind.is_dir())
                && path.join("CACHEDIR.TAG").exists())
    });
    let mut files = Vec::new();
    for (seen, entry) in walk.build().flatten().enumerate() {
        if seen >= MAX_ENTRIES || files.len() >= MAX_FILES {
            return Listing { files, is_complete: false };
        }
        let is_wanted = languages::of_source(entry.path())
            .or_else(|| languages::of_manifest(entry.path()))
            .is_some();
        if is_wanted
            && let Ok(metadata) = entry.metadata()
            && metadata.is_file()
        {
            files.push((entry.into_path(), Stamp::of(&metadata)));
        }
    }
    Listing { files, is_complete: true }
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

/// Whether this looks like code that people write: not huge, minified or binary.
pub(crate) fn is_indexable(path: &Path, text: &str) -> bool {
    let is_dense = || {
        text.len() > SMALL_FILE_BYTES
            && text.len() / (1 + text.matches(['\n', '\r']).count()) > MAX_MEAN_LINE_BYTES
    };
    text.len() <= MAX_FILE_BYTES
        && !path.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with(".min"))
        && !text.contains('\0')
        && !is_dense()
}
