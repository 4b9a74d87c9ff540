//! Three-way merge of an edit with whatever happened to the file since the edit was made.
//!
//! The edit's hunks are spliced into the current text, so every other byte of that text stays.
//! Hunks that merely touch both apply, and text that both sides added appears once. Where repeated
//! lines hide whether two hunks are one change or two, they conflict: a guess could double text.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

use crate::LineEnds;
use crate::line_diff::{Hunk, Lines, hunks};

const CONTEXT_LINES: usize = 3;
const EXCERPT_BYTES: usize = 8_000;

/// The merged text, or else the numbered lines of `current` around each conflict.
pub(crate) fn merge(base: &str, proposed: &str, current: &str) -> Result<String, String> {
    let [old, mut new, now] = [base, proposed, current].map(Lines::of);
    // The base may be an editor's LF view of the CRLF file that `current` was read from.
    if LineEnds::of(base) != LineEnds::of(current) {
        new = new.without_ends();
    }
    if new.texts == now.texts {
        return Ok(current.to_owned());
    }
    let (edits, others) = (changes(&old, &new), changes(&old, &now));
    let (mut splices, mut conflicts) = (Vec::new(), Vec::new());
    for edit in &edits {
        let near = &others[others.partition_point(|other| other.reach.end < edit.reach.start)..];
        let near = &near[..near.partition_point(|other| other.reach.start <= edit.reach.end)];
        if near.iter().any(|other| edit.is_same(other)) {
            continue;
        }
        let clashes = near.iter().filter(|other| edit.clashes_with(other));
        conflicts.extend(clashes.map(|other| other.hunk.new.clone()));
        // Where both sides insert at one place, the edit's lines come second.
        let Hunk { old, new } = edit.hunk.clone();
        let before = &others[..others.partition_point(|other| other.hunk.old.end <= old.start)];
        let moved = |other: &Change| other.hunk.new.end + (old.start - other.hunk.old.end);
        let start = before.last().map_or(old.start, moved);
        splices.push(Hunk { old: start..start + old.len(), new });
    }
    if conflicts.is_empty() {
        return Ok(now.spliced(&new, &splices));
    }
    conflicts.sort_by_key(|lines| lines.start);
    Err(excerpt(current, conflicts))
}

/// One side's hunk against the base.
struct Change<'a> {
    hunk: Hunk,
    /// The base lines among which the hunk could lie just as well, because lines repeat.
    reach: Range<usize>,
    added: &'a [&'a str],
    /// The added lines that are not blank.
    substance: HashSet<&'a str>,
}

impl Change<'_> {
    /// A removal never is: each side may have moved the line, or changed it out of recognition.
    fn is_same(&self, other: &Self) -> bool {
        let is_fixed = |change: &Self| change.reach == change.hunk.old;
        let is_certain = !self.substance.is_empty() && is_fixed(self) && is_fixed(other);
        is_certain && self.hunk.old == other.hunk.old && self.added == other.added
    }

    /// For two changes within reach of each other.
    fn clashes_with(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.hunk.old, &other.hunk.old);
        let overlaps = ours.start < theirs.end && theirs.start < ours.end;
        let may_add_twice =
            (ours.is_empty() || theirs.is_empty()) && !self.substance.is_disjoint(&other.substance);
        let may_remove_twice = self.added.is_empty()
            && other.added.is_empty()
            && self.reach.start < other.reach.end
            && other.reach.start < self.reach.end;
        overlaps || may_add_twice || may_remove_twice
    }
}

fn changes<'a>(base: &Lines, side: &'a Lines) -> Vec<Change<'a>> {
    let hunks: Vec<Hunk> =
        hunks(base, side).into_iter().flat_map(|hunk| hunk.line_by_line(base, side)).collect();
    let change = |(index, hunk): (usize, &Hunk)| {
        let floor = hunks[..index].last().map_or(0, |before| before.old.end);
        let ceiling = hunks.get(index + 1).map_or(base.texts.len(), |after| after.old.start);
        let added = &side.texts[hunk.new.clone()];
        Change {
            hunk: hunk.clone(),
            reach: hunk.reach(base, side, floor..ceiling),
            added,
            substance: added.iter().copied().filter(|line| !line.trim().is_empty()).collect(),
        }
    };
    hunks.iter().enumerate().map(change).collect()
}

/// The lines of `text` in and around the ascending `ranges`, numbered from 1.
pub(crate) fn excerpt(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    let text = LineEnds::Lf.convert(text);
    let lines: Vec<&str> = text.lines().collect();
    let mut excerpt = String::new();
    let mut shown = 0;
    for range in ranges {
        let start = range.start.saturating_sub(CONTEXT_LINES).max(shown);
        shown = range.end.saturating_add(CONTEXT_LINES);
        for (index, line) in lines.iter().enumerate().take(shown).skip(start) {
            if excerpt.len() + line.len() > EXCERPT_BYTES {
                return excerpt + "[Read the file for the rest.]\n";
            }
            let _ = writeln!(excerpt, "{}\t{line}", index + 1);
        }
    }
    excerpt
}

#[cfg(test)]
mod tests;
