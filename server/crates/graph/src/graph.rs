//! Building the graph and keeping it current. Questions are in `query`.

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::cache::{Cache, Record};
use crate::facts::Facts;
use crate::index::Index;
use crate::language::Manifest;
use crate::position::Range;
use crate::resolve::{Memo, Resolver};
use crate::syntax::Trees;
use crate::walk::{self, Listing, Scope, Stamp};
use crate::watch::Watcher;
use crate::{languages, workers};

/// Fewer files are read before anyone could take in a report of it.
const MIN_FILES_FOR_PROGRESS: usize = 200;
/// How often a walk is repeated for folders that keep appearing while it runs.
const MAX_WALKS: usize = 4;

#[derive(Clone)]
pub struct Options {
    /// Where facts are kept between runs, in a subfolder `graph`. `None` keeps nothing.
    pub cache_dir: Option<PathBuf>,
    /// A root that is this folder, or holds it, is not indexed.
    pub home: Option<PathBuf>,
    /// What not to index, as lines of a `.gitignore` at each root.
    pub exclude: Vec<String>,
    /// The folders under the roots that the user has open. Only `exclude` can keep one out.
    pub opened: Vec<PathBuf>,
    pub progress: Option<OnProgress>,
}

impl Default for Options {
    fn default() -> Self {
        let (cache_dir, exclude, opened, progress) = Default::default();
        Self { cache_dir, home: std::env::home_dir(), exclude, opened, progress }
    }
}

/// Called, from any thread but in order, whenever many files are read: first with none done, then
/// at each percent, last with all.
pub type OnProgress = Arc<dyn Fn(Progress) + Send + Sync>;

/// Counted in files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

/// Which text of a file was read.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Version {
    stamp: Option<Stamp>,
    hash: u64,
}

/// A file such as `package.json` is both a source and a manifest. One that is gone, unreadable or
/// unfit to index is neither.
#[derive(Default)]
struct Content {
    facts: Option<Facts>,
    manifest: Option<Manifest>,
}

/// The definitions and references under a set of roots.
///
/// Paths are absolute and spelled as under the roots. Every method blocks, and every answer comes
/// from a complete index. It takes in changes on disk only in [`Graph::refresh`].
pub struct Graph {
    roots: Vec<PathBuf>,
    options: Options,
    refusals: Vec<String>,
    is_cut_short: bool,
    watcher: Option<Watcher>,
    /// Every file that was taken from disk or overlay, indexed or not.
    versions: FxHashMap<PathBuf, Version>,
    overlays: FxHashMap<PathBuf, Trees>,
    pub(crate) index: Index,
    memo: Mutex<Memo>,
}

impl Graph {
    /// Indexes every supported file under `roots`, in parallel. What cannot be read is left out.
    pub fn build(roots: &[PathBuf], options: &Options) -> Self {
        Self::empty(roots, options).filled()
    }

    /// As [`Graph::build`], but parses every file anew and replaces the cache.
    pub fn rebuild(roots: &[PathBuf], options: &Options) -> Self {
        let graph = Self::empty(roots, options);
        graph.cache().iter().for_each(Cache::discard);
        graph.filled()
    }

    /// As [`Graph::build`], for a graph that lives on: it watches the roots, so that a refresh
    /// looks only at what changed. `wake` is called, on another thread, when one is due.
    pub fn watch(roots: &[PathBuf], options: &Options, wake: impl Fn() + Send + 'static) -> Self {
        let mut graph = Self::empty(roots, options);
        if !graph.roots.is_empty() {
            graph.watcher = Watcher::new(&graph.roots, wake).inspect_err(warn_unwatched).ok();
        }
        graph.filled()
    }

    /// Whether a refresh of an unchanged project costs no walk.
    pub fn is_watching(&self) -> bool {
        self.watcher.as_ref().is_some_and(Watcher::is_exact)
    }

    /// Whether files with this path's extension can be indexed.
    pub fn supports(path: &Path) -> bool {
        languages::of_source(path).is_some()
    }

    /// Why answers may be incomplete, as sentences for the user. Usually empty.
    pub fn limits(&self) -> Vec<String> {
        let overflow = format!(
            "The project is too large to index whole (the limit is {} source files), so references may be \
             missing. List generated and vendored folders in .gitignore or `graph.exclude`.",
            walk::MAX_FILES
        );
        self.refusals.iter().cloned().chain(self.is_cut_short.then_some(overflow)).collect()
    }

    /// Where an indexed file breaks its grammar, in source order. A grammar can lag behind its
    /// language, so compare with an earlier text before blaming an edit.
    pub fn syntax_errors(&self, path: &Path) -> Vec<Range> {
        let Some(file) = self.index.file(path) else { return Vec::new() };
        let facts = &self.index[file].facts;
        facts.errors.iter().map(|&span| facts.lines.range(span)).collect()
    }

    /// Uses `text` for this file, whatever the disk holds, until [`Graph::clear_overlay`].
    /// The file need not exist or lie under a root.
    pub fn set_overlay(&mut self, path: &Path, text: &str) {
        if !walk::is_wanted(path) {
            return;
        }
        let mut trees = self.overlays.remove(path).unwrap_or_default();
        workers::run(|| {
            let (version, content) = self.digest(path, None, text, &mut trees);
            self.overlays.insert(path.to_path_buf(), trees);
            self.apply(path, version, content)
        });
    }

    /// Goes back to what the disk holds.
    pub fn clear_overlay(&mut self, path: &Path) {
        if self.overlays.remove(path).is_some() {
            self.refresh_paths([path.to_path_buf()]);
        }
    }

    /// Takes in every change on disk that ended before this call. Unless it [is
    /// watching](Graph::is_watching), it walks the roots, and reads the files whose size or time
    /// changed. Returns whether the graph changed.
    pub fn refresh(&mut self) -> bool {
        let scope = self.watcher.as_mut().map_or(Scope::Everything, Watcher::changes);
        self.scan(&scope)
    }

    /// As [`Graph::refresh`], for just these files or folders, which were changed, made or removed.
    pub fn refresh_paths(&mut self, paths: impl IntoIterator<Item = PathBuf>) -> bool {
        self.scan(&Scope::of(paths))
    }

    /// Replaces [`Options::exclude`]. Returns whether the graph changed.
    pub fn set_exclude(&mut self, patterns: &[String]) -> bool {
        self.options.exclude != patterns && {
            self.options.exclude = patterns.to_vec();
            self.scan(&Scope::Everything)
        }
    }

    /// Replaces [`Options::opened`]. Returns whether the graph changed.
    pub fn set_opened(&mut self, folders: &[PathBuf]) -> bool {
        self.options.opened != folders && {
            let before = std::mem::replace(&mut self.options.opened, folders.to_vec());
            self.refresh_paths([&before, folders].concat())
        }
    }

    /// Runs `questions` on one of the graph's threads. Asked from any other thread, each question
    /// goes there and back, which for a small one costs more than its answer.
    pub fn ask_many<T: Send>(&self, questions: impl FnOnce(&Self) -> T + Send) -> T {
        workers::run(|| questions(self))
    }

    pub(crate) fn resolve<T: Send>(&self, job: impl FnOnce(&mut Resolver) -> T + Send) -> T {
        // Locked on the worker, so that its holder never waits for workers that wait for it.
        workers::run(|| {
            let mut memo = self.memo.lock().unwrap_or_else(|poisoned| {
                // A panic left entries half made.
                self.memo.clear_poison();
                let mut memo = poisoned.into_inner();
                *memo = Memo::default();
                memo
            });
            job(&mut Resolver::new(&self.index, &mut memo))
        })
    }

    fn empty(roots: &[PathBuf], options: &Options) -> Self {
        let (mut accepted, mut refusals) = (Vec::new(), Vec::new());
        for root in roots {
            match walk::refusal(root, options.home.as_deref()) {
                Some(reason) => refusals.push(reason),
                None => accepted.push(root.clone()),
            }
        }
        let (is_cut_short, watcher, versions, overlays, index, memo) = Default::default();
        let (roots, options) = (accepted, options.clone());
        Self { roots, options, refusals, is_cut_short, watcher, versions, overlays, index, memo }
    }

    fn cache(&self) -> Option<Cache> {
        let folder = self.options.cache_dir.as_deref().filter(|_| !self.roots.is_empty());
        folder.map(|folder| Cache::new(folder, &self.roots))
    }

    fn filled(mut self) -> Self {
        let cache = self.cache();
        workers::run(|| {
            let mut restored = Self::empty(&[], &self.options);
            let (listing, ()) = rayon::join(
                || self.list(&Scope::Everything),
                || restored.restore(cache.as_ref().and_then(Cache::load).unwrap_or_default()),
            );
            (self.index, self.versions) = (restored.index, restored.versions.clone());
            self.take_in(&Scope::Everything, listing);
            if let Some(cache) = cache {
                self.save(&cache, &restored.versions);
            }
        });
        self
    }

    fn restore(&mut self, records: Vec<Record>) {
        for (path, version, facts) in records {
            self.apply(&path, version, Some(Content { facts, manifest: None }));
        }
    }

    /// Manifests are few, and are read at each start.
    fn save(&self, cache: &Cache, saved: &FxHashMap<PathBuf, Version>) {
        let kept =
            || self.versions.iter().filter(|(path, _)| languages::of_manifest(path).is_none());
        if kept().count() == saved.len() && kept().all(|(path, it)| saved.get(path) == Some(it)) {
            return;
        }
        let facts = |path| self.index.file(path).map(|file| &self.index[file].facts);
        let records: Vec<_> =
            kept().map(|(path, version)| (&**path, *version, facts(path))).collect();
        if let Err(error) = cache.save(&records) {
            tracing::warn!("cannot save the graph's cache: {error}");
        }
    }

    fn scan(&mut self, scope: &Scope) -> bool {
        !scope.is_empty()
            && workers::run(|| {
                let listing = self.list(scope);
                self.take_in(scope, listing)
            })
    }

    /// Walks, and leaves each folder watched from before the walk's last look at it.
    fn list(&mut self, scope: &Scope) -> Listing {
        let mut walks = 0;
        loop {
            let started = SystemTime::now();
            let listing = walk::list(&self.roots, &self.options, scope);
            walks += 1;
            match self.watcher.as_mut().map(|it| it.cover(scope, &listing.folders, started)) {
                Some(Ok(true)) if walks < MAX_WALKS => continue,
                Some(Ok(true)) => self.watcher.iter().for_each(Watcher::distrust),
                Some(Err(error)) => {
                    warn_unwatched(&error);
                    self.watcher = None;
                }
                Some(Ok(false)) | None => {}
            }
            return listing;
        }
    }

    fn take_in(&mut self, scope: &Scope, listing: Listing) -> bool {
        let is_whole = matches!(scope, Scope::Everything);
        self.is_cut_short = listing.is_cut_short || self.is_cut_short && !is_whole;
        let is_gone = |path: &&PathBuf| {
            !listing.files.contains(*path)
                && scope.holds(path)
                && !self.overlays.contains_key(*path)
        };
        let mut changed = false;
        for path in self.versions.keys().filter(is_gone).cloned().collect::<Vec<_>>() {
            self.versions.remove(&path);
            changed |= self.store(&path, Content::default());
        }

        let if_stale = |path: PathBuf| {
            let stamp = Stamp::at(&path).filter(Stamp::is_settled);
            let known = self.versions.get(&path).and_then(|known| known.stamp);
            let is_current = stamp.is_some() && stamp == known || self.overlays.contains_key(&path);
            (!is_current).then_some((path, stamp))
        };
        let stale: Vec<_> = listing.files.into_par_iter().filter_map(if_stale).collect();
        let count_one = self.progress_counter(stale.len());
        let load = |(path, stamp): &(PathBuf, Option<Stamp>)| {
            let loaded = walk::read(path)
                .map(|text| self.digest(path, *stamp, &text, &mut Trees::default()));
            count_one();
            loaded.unwrap_or((Version { stamp: None, hash: 0 }, Some(Content::default())))
        };
        // Files differ so much in size that runs of them would leave a thread idle.
        let loaded: Vec<_> = stale.par_iter().with_max_len(1).map(load).collect();
        for ((path, _), (version, content)) in stale.iter().zip(loaded) {
            changed |= self.apply(path, version, content);
        }
        changed
    }

    fn progress_counter(&self, total: usize) -> impl Fn() + Sync + use<> {
        let report = self.options.progress.clone().filter(|_| total >= MIN_FILES_FOR_PROGRESS);
        report.iter().for_each(|report| report(Progress { done: 0, total }));
        let done = Mutex::new(0);
        move || {
            let Some(report) = &report else { return };
            let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
            *done += 1;
            if *done * 100 / total > (*done - 1) * 100 / total {
                report(Progress { done: *done, total });
            }
        }
    }

    /// Gives no content for a text that the graph already has.
    fn digest(
        &self,
        path: &Path,
        stamp: Option<Stamp>,
        text: &str,
        trees: &mut Trees,
    ) -> (Version, Option<Content>) {
        let version = Version { stamp, hash: xxh3_64(text.as_bytes()) };
        if self.versions.get(path).is_some_and(|known| known.hash == version.hash) {
            return (version, None);
        }
        // Facts quote signatures, and are cached on disk.
        let text = cowrite_secrets::redact::in_place(text);
        let text: &str = &text;
        let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
        let extract = || Content {
            facts: languages::of_source(path)
                .filter(|_| walk::is_indexable(path, text))
                .map(|language| language.facts(text, extension, trees)),
            manifest: languages::of_manifest(path).and_then(|it| (it.manifest)(path, text)),
        };
        // A fault in one extractor costs one file, not the project.
        let content = panic::catch_unwind(AssertUnwindSafe(extract))
            .inspect_err(|_| tracing::error!("cannot index {}", path.display()));
        (version, Some(content.unwrap_or_default()))
    }

    fn apply(&mut self, path: &Path, version: Version, content: Option<Content>) -> bool {
        self.versions.insert(path.to_path_buf(), version);
        content.is_some_and(|content| self.store(path, content))
    }

    /// The one place where the index changes, and so the one place that must drop the memo.
    fn store(&mut self, path: &Path, Content { facts, manifest }: Content) -> bool {
        let is_source = facts.is_some();
        let mut layout_changed = match facts.zip(languages::of_source(path)) {
            Some((facts, language)) => self.index.insert(path, language, facts),
            None => self.index.remove(path),
        };
        layout_changed |= self.index.manifests.remove(path).is_some() || manifest.is_some();
        self.index.manifests.extend(manifest.map(|manifest| (path.to_path_buf(), manifest)));
        let changed = is_source || layout_changed;
        if changed {
            let edited = self.index.file(path).filter(|_| !layout_changed);
            let edit = edited.map(|file| (file, self.index.note_edit(file)));
            self.memo.get_mut().unwrap_or_else(PoisonError::into_inner).forget(edit);
        }
        changed
    }
}

fn warn_unwatched(error: &notify::Error) {
    tracing::warn!("cannot watch the project, so it is scanned for changes instead: {error}");
}

#[cfg(test)]
mod bounds;
#[cfg(test)]
mod tests;
