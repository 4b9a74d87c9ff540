//! The files that a command's words reach, as the disk is now. One line may look at a fixed
//! number of folder entries; what lies beyond that counts as outside.

use std::cell::Cell;
use std::path::{Component, Path, PathBuf};

use ignore::WalkBuilder;

use super::Access;
use crate::parse::{Shape, WILDCARD, Word, glob_matches};

const MAX_ENTRIES: usize = 5000;
const MAX_FOLDERS: usize = 8;
const MAX_PATH_BYTES: usize = 4096;

/// Where the shell may be.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Folders {
    OneOf(Vec<PathBuf>),
    Unknown,
}

impl Folders {
    pub(super) fn one(folder: &Path) -> Self {
        Self::OneOf(vec![folder.into()])
    }

    pub(super) fn known(&self) -> Option<&[PathBuf]> {
        if let Self::OneOf(folders) = self { Some(folders) } else { None }
    }

    pub(super) fn or(&self, other: &Self) -> Self {
        let (Some(own), Some(others)) = (self.known(), other.known()) else { return Self::Unknown };
        let added = others.iter().filter(|folder| !own.contains(folder));
        let all: Vec<_> = own.iter().chain(added).cloned().collect();
        if all.len() > MAX_FOLDERS { Self::Unknown } else { Self::OneOf(all) }
    }

    /// As `cd` does: `..` drops the last name, even a link's, if that leads to a folder.
    pub(super) fn enter(&self, target: &str) -> Self {
        let enter = |folder: &PathBuf| {
            let (mut path, mut climbs) = (PathBuf::new(), false);
            for part in folder.join(target).components() {
                if part == Component::ParentDir {
                    climbs = true;
                    path.pop();
                } else {
                    path.push(part);
                }
            }
            (!climbs || path.is_dir()).then_some(path)
        };
        let folders = self.known().filter(|_| !target.starts_with(['-', '+']));
        folders.and_then(|all| all.iter().map(enter).collect()).map_or(Self::Unknown, Self::OneOf)
    }
}

pub(super) struct Files<'a> {
    start: &'a Path,
    access: &'a dyn Fn(&str) -> Access,
    entries_left: Cell<usize>,
}

impl<'a> Files<'a> {
    pub(super) fn new(start: &'a Path, access: &'a dyn Fn(&str) -> Access) -> Self {
        Self { start, access, entries_left: Cell::new(MAX_ENTRIES) }
    }

    fn of(&self, path: &Path) -> Access {
        path.to_str().map_or(Access::Outside, self.access)
    }

    fn spend_entry(&self) -> Option<()> {
        self.entries_left.get().checked_sub(1).map(|left| self.entries_left.set(left))
    }

    pub(super) fn is_inside(&self, at: &Folders) -> bool {
        self.access(&Word::literal("."), at) <= Access::Readable
    }

    pub(super) fn exists(&self, text: &str, at: &Folders) -> bool {
        at.known().is_none_or(|all| all.iter().any(|at| at.join(text).symlink_metadata().is_ok()))
    }

    pub(super) fn passes_link(&self, word: &Word, at: &Folders) -> bool {
        let mut ancestors = Path::new(&word.text).ancestors().filter(|path| *path != Path::new(""));
        let folders = at.known().unwrap_or_default();
        ancestors.any(|path| folders.iter().any(|at| at.join(path.components()).is_symlink()))
    }

    /// What a word becomes in one folder. A glob that matches nothing stays as it is.
    pub(super) fn expand(&self, word: &Word, folder: &Path) -> Option<Vec<String>> {
        let pattern = match &word.shape {
            Shape::Literal => return Some(vec![word.text.clone()]),
            Shape::Glob(pattern) if pattern.len() <= MAX_PATH_BYTES => pattern,
            _ => return None,
        };
        let mut paths = vec![String::new()];
        for part in pattern.split_inclusive('/') {
            let (name, slash) = part.strip_suffix('/').map_or((part, ""), |name| (name, "/"));
            if !name.contains(WILDCARD) {
                paths.iter_mut().for_each(|path| path.push_str(part));
                continue;
            }
            for parent in std::mem::take(&mut paths) {
                let entries = folder.join(&parent).read_dir().into_iter().flatten().flatten();
                // Before bash 5.2, `.*` matches `..`.
                for entry in entries.map(|entry| entry.file_name()).chain(["..".into()]) {
                    self.spend_entry()?;
                    let entry = entry.to_str()?;
                    if glob_matches(name, entry)
                        && (name.starts_with('.') || !entry.starts_with('.'))
                    {
                        paths.push(format!("{parent}{entry}{slash}"));
                    }
                }
            }
        }
        paths.retain(|path| folder.join(path).symlink_metadata().is_ok());
        // `?` and `[…]` were widened, so bash may have found no match.
        paths.push(word.text.clone());
        Some(paths)
    }

    /// The least access among the files that a word names.
    pub(super) fn access(&self, word: &Word, at: &Folders) -> Access {
        self.least(word, at, |folder, text| self.of(&folder.join(text)))
    }

    /// The same for an argument that need not be a path, or holds one as in `--file=path`.
    pub(super) fn argument_access(&self, word: &Word, at: &Folders, is_pattern: bool) -> Access {
        self.least(word, at, |folder, text| {
            let paths = embedded(text).filter(|text| {
                let first = text.split('/').next().unwrap_or_default();
                let needed = if is_pattern { *text } else { first };
                *text != "/dev/null"
                    && (folder.join(needed).symlink_metadata().is_ok()
                        || (!is_pattern && text.split('/').any(|part| part == "..")))
            });
            paths.map(|path| self.of(&folder.join(path))).max().unwrap_or(Access::Writable)
        })
    }

    fn least(&self, word: &Word, at: &Folders, of: impl Fn(&Path, &str) -> Access) -> Access {
        let in_folder =
            |folder: &PathBuf| self.expand(word, folder)?.iter().map(|text| of(folder, text)).max();
        let each = at.known().unwrap_or_default().iter().map(in_folder);
        each.map(|access| access.unwrap_or(Access::Outside)).max().unwrap_or(Access::Outside)
    }

    /// Goes by the name alone where the folder or a part of the word is unknown.
    pub(super) fn secret_in(&self, word: &Word, at: &Folders, must_exist: bool) -> Option<String> {
        let start = [self.start.to_path_buf()];
        at.known().unwrap_or(&start).iter().find_map(|folder| {
            let texts = self.expand(word, folder).unwrap_or_else(|| vec![word.text.clone()]);
            let is_secret = |name: &&str| {
                let (path, is_prose) = (folder.join(name), name.contains(char::is_whitespace));
                (!(must_exist || is_prose) || path.symlink_metadata().is_ok())
                    && self.of(&path) == Access::Secret
            };
            texts.iter().flat_map(|text| embedded(text)).find(is_secret).map(String::from)
        })
    }

    /// Whether a walk meets a secret file. None if it is too long to finish.
    pub(super) fn meets_secret(&self, walk: &WalkBuilder) -> Option<bool> {
        for entry in walk.build().flatten() {
            self.spend_entry()?;
            let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
            if is_file && self.of(entry.path()) == Access::Secret {
                return Some(true);
            }
        }
        Some(false)
    }
}

/// A word, and the paths in `--file=path`, `-fpath`, `HEAD:path` and `@path`.
fn embedded(text: &str) -> impl Iterator<Item = &str> {
    let after = |mark| text.split_once(mark).map(|(_, rest)| rest);
    let attached = text.get(2..).filter(|_| text.starts_with('-') && !text.starts_with("--"));
    let revision = text.rsplit_once(':').map(|(_, path)| path).filter(|_| !text.contains("://"));
    [Some(text), after('='), after('@'), revision, attached]
        .into_iter()
        .flatten()
        .filter(|path| !path.is_empty() && path.len() <= MAX_PATH_BYTES)
}
