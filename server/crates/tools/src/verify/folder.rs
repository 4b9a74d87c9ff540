//! A folder's names and manifests, for telling what kind of package it is.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const MAX_MANIFEST_BYTES: u64 = 1 << 20;

pub(super) struct Folder {
    pub(super) path: PathBuf,
    names: BTreeSet<String>,
}

impl Folder {
    /// What is not a folder, or cannot be listed, is empty.
    pub(super) fn open(path: &Path) -> Self {
        let entries = fs::read_dir(path).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        Self { path: path.into(), names }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// Whether it holds any of these names, which spaces separate.
    pub(super) fn has(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.names.contains(name))
    }

    /// The first of these files, or nothing. A link is not followed: it may leave the project.
    pub(super) fn text(&self, names: &str) -> String {
        let name = names.split(' ').find(|name| self.names.contains(*name));
        let path = name.map(|name| self.path.join(name)).filter(|path| {
            path.symlink_metadata()
                .is_ok_and(|file| file.is_file() && file.len() <= MAX_MANIFEST_BYTES)
        });
        let bytes = path.and_then(|path| fs::read(path).ok()).unwrap_or_default();
        String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into()
    }
}
