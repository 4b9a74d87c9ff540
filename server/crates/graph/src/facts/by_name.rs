//! Ids in the order of their names.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::Name;

/// The names stand apart from what they name, so that a search touches little memory.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ByName<Id> {
    /// Sorted and distinct.
    names: Vec<Name>,
    /// For each name, where its ids end.
    ends: Vec<u32>,
    ids: Vec<Id>,
}

impl<Id: Copy + Ord> ByName<Id> {
    /// Ids of one name go in the order of their ranks.
    pub(crate) fn new<Rank: Ord>(entries: impl Iterator<Item = (Name, Rank, Id)>) -> Self {
        let mut entries: Vec<_> = entries.collect();
        entries.sort_unstable();
        let (mut names, mut ends, mut end) = (Vec::new(), Vec::new(), 0);
        for namesakes in entries.chunk_by(|one, other| one.0 == other.0) {
            end += namesakes.len() as u32;
            names.push(namesakes[0].0);
            ends.push(end);
        }
        names.shrink_to_fit();
        ends.shrink_to_fit();
        Self { names, ends, ids: entries.iter().map(|entry| entry.2).collect() }
    }

    pub(crate) fn named(&self, name: Name) -> &[Id] {
        let Ok(place) = self.names.binary_search(&name) else { return &[] };
        let start = place.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.ids[start as usize..self.ends[place] as usize]
    }
}

impl<Id> Deref for ByName<Id> {
    type Target = [Id];
    fn deref(&self) -> &[Id] {
        &self.ids
    }
}
