//! One question put to many files, kept current by asking again only where an edit can matter.

use rustc_hash::FxHashMap;

use super::{FUEL, Resolver};
use crate::facts::Name;
use crate::index::FileId;
use crate::reads::Reads;

/// The edits inside files that a memo has outlived.
#[derive(Default)]
pub(super) struct Edits {
    count: u64,
    /// By an edit's file and what it made stale, the number of the last such edit.
    latest: FxHashMap<(FileId, Reads), u64>,
}

impl Edits {
    pub(super) fn note(&mut self, file: FileId, stale: Reads) {
        self.count += 1;
        self.latest.insert((file, stale), self.count);
    }
}

pub(super) struct Survey<T> {
    /// It is put to the files in which this name occurs; with none, to all.
    name: Option<Name>,
    /// In the order of their files' paths.
    parts: Vec<Part<T>>,
    /// How many edits it has taken in. `None` until it is first put.
    as_of: Option<u64>,
}

struct Part<T> {
    file: FileId,
    reads: Reads,
    items: Vec<T>,
}

impl<T> Part<T> {
    fn unasked(file: FileId) -> Self {
        Self { file, reads: Reads::ALL, items: Vec::new() }
    }
}

impl<T> Survey<T> {
    pub(super) fn about(name: Option<Name>) -> Self {
        Self { name, parts: Vec::new(), as_of: None }
    }

    pub(super) fn items(&self) -> impl Iterator<Item = &T> {
        self.parts.iter().flat_map(|part| &part.items)
    }
}

impl Resolver<'_> {
    /// Returns whether its items may have changed.
    pub(super) fn catch_up<T>(
        &mut self,
        survey: &mut Survey<T>,
        ask: impl Fn(&mut Self, FileId) -> Vec<T>,
    ) -> bool {
        let stale = match survey.as_of.replace(self.memo.edits.count) {
            Some(as_of) if as_of == self.memo.edits.count => return false,
            Some(as_of) => self.admit_edited(survey, as_of),
            None => self.admit_all(survey),
        };
        for part in survey.parts.iter_mut().filter(|part| part.reads.overlaps(stale)) {
            (self.fuel, self.leans_on) = (FUEL, u32::MAX);
            (part.items, part.reads) = Reads::during(|| ask(self, part.file));
            if self.leans_on != u32::MAX {
                // What ran into a limit might have gone on to read any file.
                part.reads = Reads::ALL;
            }
        }
        true
    }

    /// Gives what is stale.
    fn admit_all<T>(&self, survey: &mut Survey<T>) -> Reads {
        let index = self.index;
        survey.parts = match survey.name {
            Some(name) => index.mentioning(name).iter().copied().map(Part::unasked).collect(),
            None => index.files().map(Part::unasked).collect(),
        };
        survey.parts.sort_unstable_by_key(|part| &index[part.file].path);
        Reads::ALL
    }

    /// An edit can bring the name into a file. Gives what is stale.
    fn admit_edited<T>(&self, survey: &mut Survey<T>, since: u64) -> Reads {
        let (index, mut stale) = (self.index, Reads::NONE);
        for (&(file, reads), _) in self.memo.edits.latest.iter().filter(|edit| *edit.1 > since) {
            stale = stale.and(reads);
            let path = &index[file].path;
            if survey.name.is_none_or(|name| index[file].facts.mentions(name))
                && let Err(place) =
                    survey.parts.binary_search_by(|it| index[it.file].path.cmp(path))
            {
                survey.parts.insert(place, Part::unasked(file));
            }
        }
        stale
    }
}
