//! A line or two on a symbol or a file, for a reader who did not ask.

use std::collections::BTreeSet;
use std::path::Path;

use super::Report;
use super::text::{counted, in_line};
use crate::Location;

const MAX_PLACES: usize = 5;

impl Report<'_> {
    /// `None` unless the name stands for a few definitions at most.
    pub fn symbol_card(&self, symbol: &str) -> Option<String> {
        let card = |subject| {
            let heading = self.heading(subject);
            let references = self.graph.uses(subject);
            let possible = match references.possible.len() {
                0 => String::new(),
                count => format!(", and {count} possible"),
            };
            let count = counted(references.resolved.len(), "reference");
            let places = self.places(&references.resolved, MAX_PLACES);
            let colon = if places.is_empty() { "" } else { ": " };
            format!("{heading}\n  {count}{possible}{colon}{places}")
        };
        Some(self.subjects(symbol).ok()?.iter().map(card).collect::<Vec<_>>().join("\n"))
    }

    /// `None` for a file that defines nothing.
    pub fn file_card(&self, path: &Path) -> Option<String> {
        let mut definitions = self.graph.definitions(path);
        definitions.retain(|definition| definition.parent.is_none());
        if definitions.is_empty() {
            return None;
        }
        let uses = definitions.iter().flat_map(|one| self.graph.references(one.id).resolved);
        let users: BTreeSet<_> = uses.map(|at| at.path).filter(|user| **user != *path).collect();
        let names = in_line(definitions.iter().map(|definition| definition.name.clone()));
        let mut card = format!("file {} defines {names}", self.show(path));
        if !users.is_empty() {
            card += &format!("\n  used by {}", in_line(users.iter().map(|user| self.show(user))));
        }
        Some(card)
    }

    /// Sorted locations as `file:line`, each line once and at most `limit` of them.
    pub fn places(&self, locations: &[Location], limit: usize) -> String {
        let place = |at: &Location| format!("{}:{}", self.show(&at.path), at.range.start.line + 1);
        let mut places: Vec<_> = locations.iter().map(place).collect();
        places.dedup();
        let rest = places.split_off(limit.min(places.len())).len();
        places.extend((rest > 0).then(|| format!("and {rest} more")));
        places.join(", ")
    }
}
