//! Listing, glob and grep.
//!
//! Results are the first few in path order, however the threads ran, with a count of them all.
//! A search of several folders gives each folder's results in turn, and no file twice.

mod scan;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cowrite_secrets::redact;
use globset::{GlobBuilder, GlobMatcher};
use grep_regex::RegexMatcherBuilder;

use self::scan::Scanner;
use crate::walk::{Content, MAX_ENTRIES_IN_HOME, Scope, Walk};
use crate::{FileError, FileProblem, SearchError, Workspace, WorkspacePath, is_secret, locked};

const MAX_SHOWN_LINE_BYTES: usize = 300;

#[derive(Debug, PartialEq, Eq)]
pub struct Found<T> {
    pub items: Vec<T>,
    /// How many there were before the limit.
    pub total: usize,
    /// False if the tree was too large to walk to its end.
    pub is_complete: bool,
    /// The files that were not searched because they hold credentials, in order.
    pub secrets: Vec<String>,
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
        Walk::run(folder, self.scope([folder]).await, move |walk| {
            let (children, ignored) = walk.children()?;
            let first = First::new(limit);
            first.add(children.len(), children);
            let entries =
                first.finish(true, |name, kind| Entry { name: name.display().to_string(), kind });
            Ok(Listing { entries, ignored })
        })
        .await
    }

    /// The files whose whole path from one of `folders` matches `pattern`.
    pub async fn glob(
        &self,
        folders: &[WorkspacePath],
        pattern: &str,
        limit: usize,
    ) -> Result<Found<String>, SearchError> {
        let (glob, project) = (compile_glob(pattern)?, self.project().clone());
        let found = self.search_each(folders, limit, move |start, walk, limit| {
            let first = First::new(limit);
            let is_complete = walk.visit_files(|| {
                |path: &Path, _: Content<'_>| {
                    if path.strip_prefix(&start.resolved).is_ok_and(|rest| glob.is_match(rest)) {
                        first.add(1, [(path.to_owned(), ())]);
                    }
                }
            });
            first.finish(is_complete, |path, ()| project.label(&path))
        });
        Ok(found.await?)
    }

    /// The lines that match the regular expression `pattern`, in files or under folders.
    /// `glob` picks files by the end of their path; a leading `!` leaves those out instead.
    /// A file of credentials is searched only if it is itself a start, which the caller has judged.
    pub async fn grep(
        &self,
        starts: &[WorkspacePath],
        pattern: &str,
        glob: Option<&str>,
        limit: usize,
    ) -> Result<Found<MatchedLine>, SearchError> {
        let matcher = RegexMatcherBuilder::new().multi_line(true).crlf(true).build(pattern)?;
        let (filter, project) = (glob.map(FileFilter::new).transpose()?, self.project().clone());
        let found = self.search_each(starts, limit, move |start, walk, limit| {
            let (first, secrets) = (First::new(limit), First::new(usize::MAX));
            let is_complete = walk.visit_files(|| {
                let (mut scanner, filter) = (Scanner::new(matcher.clone()), &filter);
                let (first, secrets) = (&first, &secrets);
                move |path: &Path, content: Content<'_>| {
                    let relative = || path.strip_prefix(&start.anchor).unwrap_or(path);
                    if filter.as_ref().is_some_and(|filter| !filter.admits(relative())) {
                        return;
                    }
                    if is_secret_below(start, path) {
                        secrets.add(1, [(path.to_owned(), ())]);
                    } else {
                        add_matches(first, &mut scanner, path, content);
                    }
                }
            });
            let found = first.finish(is_complete, |(path, number), text| MatchedLine {
                path: project.label(&path),
                number,
                text,
            });
            Found { secrets: secrets.finish(true, |path, ()| project.label(&path)).items, ..found }
        });
        Ok(found.await?)
    }

    /// Joins what `search` finds from each start. A start may be missing, unless all are.
    async fn search_each<T: Send + 'static>(
        &self,
        starts: &[WorkspacePath],
        limit: usize,
        search: impl Fn(&WorkspacePath, Walk, usize) -> Found<T> + Send + Sync + 'static,
    ) -> Result<Found<T>, FileError> {
        let (scope, search) = (self.scope(starts).await, Arc::new(search));
        let mut all = Found { items: Vec::new(), total: 0, is_complete: true, secrets: Vec::new() };
        let (mut missing, mut has_searched) = (None, false);
        for (index, start) in starts.iter().enumerate() {
            if scope.starts[..index].contains(&start.resolved) {
                continue;
            }
            let (search, owned, room) = (search.clone(), start.clone(), limit - all.items.len());
            match Walk::run(start, scope.clone(), move |walk| Ok(search(&owned, walk, room))).await
            {
                Ok(found) => {
                    all.items.extend(found.items);
                    all.secrets.extend(found.secrets);
                    all.total += found.total;
                    all.is_complete &= found.is_complete;
                    has_searched = true;
                }
                Err(error) if matches!(error.problem, FileProblem::NotFound) => {
                    missing.get_or_insert(error);
                }
                Err(error) => return Err(error),
            }
        }
        missing.filter(|_| !has_searched).map_or(Ok(all), Err)
    }

    async fn scope(&self, starts: impl IntoIterator<Item = &WorkspacePath>) -> Arc<Scope> {
        let starts = starts.into_iter().map(|start| start.resolved.clone()).collect();
        self.explain_breadth();
        Arc::new(Scope { starts, unsaved: self.unsaved_texts().await })
    }

    /// Tells the user, once, what a session in the home folder or above goes without.
    pub fn explain_breadth(&self) {
        if self.project().is_too_broad() {
            self.notify_once(format!(
                "{} holds too much to be one project, so its code is not indexed and a search of \
                 it stops after {MAX_ENTRIES_IN_HOME} entries. Open a project's folder for both.",
                self.project().root().display()
            ));
        }
    }
}

/// Judges a file under `start` by its real name, and by its name through the link that was given.
fn is_secret_below(start: &WorkspacePath, path: &Path) -> bool {
    let as_asked = |rest| is_secret(&start.requested.join(rest));
    path != start.resolved
        && (is_secret(path)
            || (start.requested != start.resolved
                && path.strip_prefix(&start.resolved).is_ok_and(as_asked)))
}

fn add_matches(
    first: &First<(PathBuf, u64), String>,
    scanner: &mut Scanner,
    path: &Path,
    content: Content<'_>,
) {
    let (mut count, mut lines, mut is_early) = (0, Vec::new(), None);
    let scanned = scanner.scan(path, content, |number, line| {
        count += 1;
        // A common word matches in most files, whose lines need only be counted.
        let is_early = *is_early.get_or_insert_with(|| first.would_keep(&(path.into(), number)));
        if is_early && count <= first.limit {
            lines.push(((path.to_owned(), number), shorten(line)));
        }
    });
    if let Err(error) = scanned {
        tracing::debug!(path = %path.display(), %error, "could not search");
    }
    if count > 0 {
        first.add(count, lines);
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
    let line = String::from_utf8_lossy(line.trim_ascii_end());
    // Before the cut, since half a key would not be recognised later.
    let line = redact::text(&line);
    match line.split_at(line.floor_char_boundary(MAX_SHOWN_LINE_BYTES)) {
        (whole, "") => whole.to_owned(),
        (start, _) => format!("{start}…"),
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

    fn lock(&self) -> MutexGuard<'_, (BTreeMap<K, V>, usize)> {
        locked(&self.kept_and_total)
    }

    fn would_keep(&self, key: &K) -> bool {
        let (kept, _) = &*self.lock();
        kept.len() < self.limit || kept.last_key_value().is_some_and(|(last, _)| key < last)
    }

    fn add(&self, count: usize, items: impl IntoIterator<Item = (K, V)>) {
        let (kept, total) = &mut *self.lock();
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
        Found { items, total, is_complete, secrets: Vec::new() }
    }
}
