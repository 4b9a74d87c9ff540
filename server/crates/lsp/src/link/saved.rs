//! Whether a buffer holds work that the disk lacks.
//!
//! LSP has no such flag, and differing from the disk is not enough: a clean buffer does too after
//! `git checkout`. So each document remembers the last text that it shared with its file.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cowrite_protocol::link::OpenBuffer;
use cowrite_workspace::link::{Likeness, disk_text, matches_disk};
use ropey::Rope;

use super::Dialect;
use crate::documents::{Document, Documents};

#[derive(Clone, Debug, Default)]
pub(crate) struct Saved {
    /// For a buffer that was opened with unsaved work, the file's text then. None if it had none.
    text: Option<Rope>,
    /// The file as it was then.
    stamp: Option<Stamp>,
}

type Stamp = (SystemTime, u64);

fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl Saved {
    /// Reads the file at once, since the next message may come after it has changed.
    pub(crate) fn at_open(path: &Path, text: &Rope) -> Self {
        let stamp = stamp(path);
        let clean = matches_disk(path, &text.to_string(), Likeness::ImpliedNewline);
        let text = if clean { Some(text.clone()) } else { disk_text(path).map(Rope::from) };
        Self { text, stamp }
    }

    pub(crate) fn at_save(text: &Rope) -> Self {
        Self { text: Some(text.clone()), stamp: None }
    }

    /// Notices a reload, which most editors report as a change, and a save that went unreported.
    /// Reads the file only if it has changed.
    pub(crate) fn catch_up(&mut self, path: &Path, text: &Rope, dialect: Dialect) {
        let stamp = stamp(path);
        if stamp != self.stamp && matches_disk(path, &text.to_string(), dialect.likeness()) {
            *self = Self { text: Some(text.clone()), stamp };
        }
    }
}

/// The files at or under `roots` that are open. Blocks.
pub(super) fn open_buffers(
    documents: &Documents,
    roots: &[PathBuf],
    dialect: Dialect,
) -> Vec<OpenBuffer> {
    let wanted =
        |path: &&Path| path.to_str().is_some() && roots.iter().any(|it| path.starts_with(it));
    let describe_file = |path| {
        // Of a file that is open under several names, the one with unsaved work counts.
        let buffers = documents.all_at(path).map(|it| describe(it, path, dialect));
        buffers.max_by_key(|it| it.unsaved.is_some())
    };
    documents.paths().filter(wanted).filter_map(describe_file).collect()
}

fn describe(document: &Document, path: &Path, dialect: Dialect) -> OpenBuffer {
    let (revision, text) = (document.revision, document.text.to_string());
    let mut buffer = OpenBuffer { path: path.to_owned(), revision, unsaved: None, base: None };
    if !matches_disk(path, &text, dialect.likeness()) {
        let saved = document.saved.text.as_ref().map(Rope::to_string);
        buffer.unsaved = (saved.as_ref() != Some(&text)).then_some(text);
        buffer.base = saved.filter(|it| !matches_disk(path, it, Likeness::ImpliedNewline));
    }
    buffer
}
