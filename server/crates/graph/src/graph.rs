//! Building the graph and keeping it current. Questions are in `query`.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::cache::{Cache, Cached};
use crate::facts::Facts;
use crate::index::{FileId, Index};
use crate::language::Manifest;
use crate::position::Range;
use crate::resolve::{Memo, Resolver};
use crate::walk::{self, Stamp};
use crate::{languages, workers};

#[derive(Clone, Debug)]
pub struct Options {
    /// Where facts are kept between runs, in a subfolder `graph`. `None` keeps nothing.
    pub cache_dir: Option<PathBuf>,
    /// A root that is this folder, or holds it, is not indexed.
    pub home: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self { cache_dir: None, home: std::env::home_dir() }
    }
}

/// Which text of a file was read.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Version {
    stamp: Option<Stamp>,
    hash: u64,
}

enum Content {
    Unchanged,
    Source(Box<Facts>),
    Manifest(Manifest),
    /// Gone, unreadable, too large or minified.
    Nothing,
}

/// The definitions and references under a set of roots.
///
/// Paths are absolute and spelled as under the roots. Every method blocks, and every answer comes
/// from a complete index. The graph does not watch the disk: call [`Graph::refresh`].
pub struct Graph {
    roots: Vec<PathBuf>,
    refusals: Vec<String>,
    is_complete: bool,
    /// Every file that was taken from disk or overlay, indexed or not.
    versions: FxHashMap<PathBuf, Version>,
    overlays: FxHashSet<PathBuf>,
    pub(crate) index: Index,
    memo: Mutex<Memo>,
}

impl Graph {
    /// Indexes every supported file under `roots`, in parallel. What cannot be read is left out.
    pub fn build(roots: &[PathBuf], options: &Options) -> Self {
        let (mut accepted, mut refusals) = (Vec::new(), Vec::new());
        for root in roots {
            match walk::refusal(root, options.home.as_deref()) {
                Some(reason) => refusals.push(reason),
                None => accepted.push(root.clone()),
            }
        }
        let cache = options.cache_dir.as_deref().filter(|_| !accepted.is_empty());
        let cache = cache.and_then(|folder| Cache::new(folder, &accepted));
        let (versions, overlays, index, memo) = Default::default();
        let mut graph =
            Self { roots: accepted, refusals, is_complete: true, versions, overlays, index, memo };
        workers::run(|| match cache {
            Some(cache) => graph.fill_through(&cache),
            None => _ = graph.scan(None),
        });
        graph
    }

    /// Whether files with this path's extension can be indexed.
    pub fn supports(path: &Path) -> bool {
        languages::of_source(path).is_some()
    }

    /// Why answers may be incomplete, as sentences for the user. Usually empty.
    pub fn limits(&self) -> Vec<String> {
        let overflow = format!(
            "The project is too large to index whole (the limit is {} source files), so references may be \
             missing. List generated and vendored folders in .gitignore or .ignore.",
            walk::MAX_FILES
        );
        self.refusals.iter().cloned().chain((!self.is_complete).then_some(overflow)).collect()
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
        if languages::of_source(path).or_else(|| languages::of_manifest(path)).is_none() {
            return;
        }
        self.overlays.insert(path.to_path_buf());
        workers::run(|| {
            let (version, content) = self.digest(path, None, text);
            self.apply(path, version, content)
        });
    }

    /// Goes back to what the disk holds.
    pub fn clear_overlay(&mut self, path: &Path) {
        if self.overlays.remove(path) {
            self.refresh_path(path);
        }
    }

    /// Catches up with the disk: walks the roots, and reads only the files whose size or time
    /// changed. Returns whether the graph changed.
    pub fn refresh(&mut self) -> bool {
        workers::run(|| self.scan(None))
    }

    /// As [`Graph::refresh`], for one file or folder that was changed, created or removed.
    pub fn refresh_path(&mut self, path: &Path) -> bool {
        let sets_rules = path.ends_with(".gitignore") || path.ends_with(".ignore");
        workers::run(|| self.scan(if sets_rules { path.parent() } else { Some(path) }))
    }

    pub(crate) fn resolve<T: Send>(&self, job: impl FnOnce(&mut Resolver) -> T + Send) -> T {
        let mut memo = self.memo.lock().unwrap_or_else(|poisoned| {
            // A panic left entries half made.
            self.memo.clear_poison();
            let mut memo = poisoned.into_inner();
            *memo = Memo::default();
            memo
        });
        let memo = &mut *memo;
        workers::run(|| job(&mut Resolver::new(&self.index, memo)))
    }

    fn fill_through(&mut self, cache: &Cache) {
        let cached: Cached = cache.load().unwrap_or_default();
        for (path, (version, facts)) in cached {
            self.apply(&path, version, Content::Source(Box::new(facts)));
        }
        let sources = |graph: &Self| -> FxHashSet<_> {
            let version = |file: FileId| graph.versions.get(&*graph.index[file].path);
            graph
                .index
                .files()
                .filter_map(|file| {
                    Some((file, version(file)?.hash, version(file)?.stamp.is_some()))
                })
                .collect()
        };
        let before = sources(self);
        self.scan(None);
        if sources(self) != before {
            let files = self.index.files().map(|file| &self.index[file]);
            let files = files.filter_map(|file| {
                Some((&*file.path, (*self.versions.get(&*file.path)?, &file.facts)))
            });
            if let Err(error) = cache.save(&files.collect::<Vec<_>>()) {
                tracing::warn!("cannot save the graph's cache: {error}");
            }
        }
    }

    fn scan(&mut self, only: Option<&Path>) -> bool {
        let listings: Vec<_> = self.roots.iter().map(|root| walk::list(root, only)).collect();
        if only.is_none() {
            self.is_complete = listings.iter().all(|listing| listing.is_complete);
        }
        let on_disk: FxHashMap<_, _> =
            listings.into_iter().flat_map(|listing| listing.files).collect();

        let is_gone = |path: &&PathBuf| {
            only.is_none_or(|only| path.starts_with(only))
                && !on_disk.contains_key(*path)
                && !self.overlays.contains(*path)
        };
        let mut changed = false;
        for path in self.versions.keys().filter(is_gone).cloned().collect::<Vec<_>>() {
            self.versions.remove(&path);
            changed |= self.store(&path, Content::Nothing);
        }

        let is_current = |path: &Path, stamp: Option<Stamp>| {
            self.overlays.contains(path)
                || stamp.is_some()
                    && self.versions.get(path).is_some_and(|known| known.stamp == stamp)
        };
        let stale: Vec<_> =
            on_disk.into_iter().filter(|(path, stamp)| !is_current(path, *stamp)).collect();
        let load = |(path, stamp): &(PathBuf, Option<Stamp>)| match walk::read(path) {
            Some(text) => self.digest(path, *stamp, &text),
            None => (Version { stamp: None, hash: 0 }, Content::Nothing),
        };
        let loaded: Vec<_> = stale.par_iter().map(load).collect();
        for ((path, _), (version, content)) in stale.iter().zip(loaded) {
            changed |= self.apply(path, version, content);
        }
        changed
    }

    fn digest(&self, path: &Path, stamp: Option<Stamp>, text: &str) -> (Version, Content) {
        let version = Version { stamp, hash: xxh3_64(text.as_bytes()) };
        let content = if self.versions.get(path).is_some_and(|known| known.hash == version.hash) {
            Content::Unchanged
        } else if let Some(language) =
            languages::of_source(path).filter(|_| walk::is_indexable(path, text))
        {
            let extension =
                path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
            Content::Source(Box::new(language.facts(text, extension)))
        } else {
            let manifest =
                languages::of_manifest(path).and_then(|language| (language.manifest)(path, text));
            manifest.map_or(Content::Nothing, Content::Manifest)
        };
        (version, content)
    }

    fn apply(&mut self, path: &Path, version: Version, content: Content) -> bool {
        self.versions.insert(path.to_path_buf(), version);
        self.store(path, content)
    }

    /// The one place where the index changes, and so the one place that must drop the memo.
    fn store(&mut self, path: &Path, content: Content) -> bool {
        let layout_changed = match (content, languages::of_source(path)) {
            (Content::Source(facts), Some(language)) => self.index.insert(path, language, *facts),
            (Content::Manifest(manifest), _) => {
                self.index.manifests.insert(path.to_path_buf(), manifest);
                true
            }
            (Content::Nothing, _)
                if self.index.remove(path) || self.index.manifests.remove(path).is_some() =>
            {
                true
            }
            _ => return false,
        };
        self.memo.get_mut().unwrap_or_else(PoisonError::into_inner).forget(layout_changed);
        true
    }
}

#[cfg(test)]
mod tests;
