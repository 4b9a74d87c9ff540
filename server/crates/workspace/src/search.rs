//! Listing, glob and grep.
//!
//! Results are the first few in path order, however the threads ran, with a count of them all.
//! Grep reads [`Workspace::unsaved_texts`] in place of those files' saved text.

use std::collections::BTreeMap;
use std::fs::FileType;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use globset::{GlobBuilder, GlobMatcher};
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};

use crate::walk::Walk;
use crate::{FileError, FileProblem, SearchError, Workspace, WorkspacePath};

const MAX_SHOWN_LINE_BYTES: usize = 300;
/// A file with a longer line is searched up to that line.
const MAX_SEARCHED_LINE_BYTES: usize = 16 << 20;

#[derive(Debug, PartialEq, Eq)]
pub struct Found<T> {
    pub items: Vec<T>,
    /// How many there were before the limit.
    pub total: usize,
    /// False if the tree was too large to walk to its end.
    pub is_complete: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct MatchedLine {
    pub path: String,
    pub number: u64,
    /// Without its line end, and cut short if long.
    pub text: String,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Listing {
    pub entries: Found<Entry>,
    /// How many entries ignore files hid.
    pub ignored: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub kind: EntryKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    Link,
}

impl Workspace {
    pub async fn list(&self, folder: &WorkspacePath, limit: usize) -> Result<Listing, FileError> {
        let resolved = folder.resolved.clone();
        Walk::run(folder, move |walk| {
            if !resolved.is_dir() {
                return Err(FileProblem::NotFolder);
            }
            let all = resolved.read_dir()?.flatten().filter(|e| e.file_name() != ".git").count();
            let first = First::new(limit);
            for entry in walk.children() {
                let kind = match entry.file_type() {
                    Some(kind) if kind.is_dir() => EntryKind::Folder,
                    Some(kind) if kind.is_symlink() => EntryKind::Link,
                    _ => EntryKind::File,
                };
                first.add(1, [(entry.file_name().to_owned(), kind)]);
            }
            let entries =
                first.finish(true, |name, kind| Entry { name: name.display().to_string(), kind });
            Ok(Listing { ignored: all.saturating_sub(entries.total), entries })
        })
        .await
    }

    /// The files whose whole path from `folder` matches `pattern`.
    pub async fn glob(
        &self,
        folder: &WorkspacePath,
        pattern: &str,
        limit: usize,
    ) -> Result<Found<String>, SearchError> {
        let glob = compile_glob(pattern)?;
        let (project, start) = (self.project().clone(), folder.resolved.clone());
        let found = Walk::run(folder, move |walk| {
            let first = First::new(limit);
            let is_complete = walk.visit_files(|| {
                |path: &Path, _| {
                    if path.strip_prefix(&start).is_ok_and(|relative| glob.is_match(relative)) {
                        first.add(1, [(path.to_owned(), ())]);
                    }
                }
            });
            Ok(first.finish(is_complete, |path, ()| project.label(&path)))
        });
        Ok(found.await?)
    }

    /// The lines that match the regular expression `pattern`, in a file or under a folder.
    /// `glob` picks files by the end of their path; a leading `!` leaves those out instead.
    pub async fn grep(
        &self,
        start: &WorkspacePath,
        pattern: &str,
        glob: Option<&str>,
        limit: usize,
    ) -> Result<Found<MatchedLine>, SearchError> {
        let matcher = RegexMatcherBuilder::new().multi_line(true).crlf(true).build(pattern)?;
        let filter = glob.map(FileFilter::new).transpose()?;
        let unsaved = self.unsaved_texts().await;
        let (project, root) = (self.project().clone(), start.anchor.clone());
        let found = Walk::run(start, move |walk| {
            let first = First::<(PathBuf, u64), String>::new(limit);
            let (filter, root, unsaved, shared) = (&filter, &root, &unsaved, &first);
            let is_complete = walk.visit_files(|| {
                let matcher = matcher.clone();
                let mut searcher = SearcherBuilder::new()
                    .line_terminator(grep_matcher::LineTerminator::crlf())
                    .binary_detection(BinaryDetection::quit(0))
                    .heap_limit(Some(MAX_SEARCHED_LINE_BYTES))
                    .build();
                move |path: &Path, kind: FileType| {
                    let relative = path.strip_prefix(root).unwrap_or(path);
                    if !kind.is_file() || filter.as_ref().is_some_and(|f| !f.admits(relative)) {
                        return;
                    }
                    let (mut count, mut lines) = (0, Vec::new());
                    let sink = sinks::Bytes(|number, line| {
                        count += 1;
                        if count <= limit {
                            lines.push(((path.to_owned(), number), shorten(line)));
                        }
                        Ok(true)
                    });
                    let searched = match unsaved.get(path) {
                        Some(text) => searcher.search_slice(&matcher, text.as_bytes(), sink),
                        None => searcher.search_path(&matcher, path, sink),
                    };
                    if let Err(error) = searched {
                        tracing::debug!(path = %path.display(), %error, "could not search");
                    }
                    if count > 0 {
                        shared.add(count, lines);
                    }
                }
            });
            Ok(first.finish(is_complete, |(path, number), text| MatchedLine {
                path: project.label(&path),
                number,
                text,
            }))
        });
        Ok(found.await?)
    }
}

fn compile_glob(pattern: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(GlobBuilder::new(pattern).literal_separator(true).build()?.compile_matcher())
}

struct FileFilter {
    glob: GlobMatcher,
    is_negated: bool,
}

impl FileFilter {
    fn new(pattern: &str) -> Result<Self, globset::Error> {
        let tail = pattern.trim_start_matches('!').trim_start_matches("./");
        let glob = compile_glob(&format!("**/{tail}"))?;
        Ok(Self { glob, is_negated: pattern.starts_with('!') })
    }

    fn admits(&self, path: &Path) -> bool {
        self.glob.is_match(path) != self.is_negated
    }
}

fn shorten(line: &[u8]) -> String {
    let line = line.trim_ascii_end();
    match line.split_at_checked(MAX_SHOWN_LINE_BYTES) {
        Some((start, [_, ..])) => {
            format!("{}…", String::from_utf8_lossy(start).trim_end_matches('\u{fffd}'))
        }
        _ => String::from_utf8_lossy(line).into_owned(),
    }
}

/// Keeps the `limit` smallest keys that any thread adds, and counts everything.
struct First<K, V> {
    limit: usize,
    kept_and_total: Mutex<(BTreeMap<K, V>, usize)>,
}

impl<K: Ord, V> First<K, V> {
    fn new(limit: usize) -> Self {
        Self { limit, kept_and_total: Mutex::default() }
    }

    fn add(&self, count: usize, items: impl IntoIterator<Item = (K, V)>) {
        let (kept, total) =
            &mut *self.kept_and_total.lock().unwrap_or_else(PoisonError::into_inner);
        *total += count;
        kept.extend(items);
        while kept.len() > self.limit {
            kept.pop_last();
        }
    }

    fn finish<T>(self, is_complete: bool, item: impl Fn(K, V) -> T) -> Found<T> {
        let (kept, total) =
            self.kept_and_total.into_inner().unwrap_or_else(PoisonError::into_inner);
        let items = kept.into_iter().map(|(key, value)| item(key, value)).collect();
        Found { items, total, is_complete }
    }
}
