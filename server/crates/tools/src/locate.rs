//! Finding quoted lines in a file, and showing where to look when they aren't in just one place.
//!
//! Lines come without their ends, and are indexed from 0. Time is linear in the file's size.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::iter::zip;

/// How often one call may search through one file. So its time grows with the file's size, and
/// not with that times the number of its edits.
pub(crate) const MAX_SEARCHES: usize = 500;
/// Looking at more places of a line than this counts as a search through the file.
const FEW_PLACES: usize = 100;
const MAX_PLACES: usize = 5;
const MAX_NEAREST: usize = 3;
const MAX_SHOWN_LINES: usize = 12;
/// How much of a line is shown, and compared for likeness.
const MAX_LINE_BYTES: usize = 200;
const MAX_VOTES_PER_FRAGMENT: usize = 8;

/// What a match had to overlook. Each includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tolerance {
    Exact,
    TrailingSpace,
    Indentation,
}

impl Tolerance {
    fn essence(self, line: &str) -> &str {
        match self {
            Self::Exact => line,
            Self::TrailingSpace => line.trim_end(),
            Self::Indentation => line.trim(),
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Found {
    pub tolerance: Tolerance,
    /// Ascending and never empty. The places may overlap.
    pub starts: Vec<usize>,
}

/// Every place of `wanted`, at the strictest tolerance that finds any.
pub(crate) fn find(lines: &[&str], wanted: &[&str]) -> Option<Found> {
    strictest(|tolerance| {
        let wanted: Vec<&str> = wanted.iter().map(|line| tolerance.essence(line)).collect();
        occurrences(lines.iter().map(|line| tolerance.essence(line)), &wanted)
    })
}

fn strictest(starts_at: impl Fn(Tolerance) -> Vec<usize>) -> Option<Found> {
    let tolerances = [Tolerance::Exact, Tolerance::TrailingSpace, Tolerance::Indentation];
    tolerances.into_iter().find_map(|tolerance| {
        let starts = starts_at(tolerance);
        (!starts.is_empty()).then_some(Found { tolerance, starts })
    })
}

/// For many searches in one file, where a pass for each would be quadratic.
pub(crate) struct Index<'a> {
    pub lines: &'a [&'a str],
    places: HashMap<&'a str, Vec<usize>>,
    searches: Cell<usize>,
}

impl<'a> Index<'a> {
    pub(crate) fn new(lines: &'a [&'a str]) -> Self {
        let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
        for (at, line) in lines.iter().enumerate() {
            places.entry(line.trim()).or_default().push(at);
        }
        Self { lines, places, searches: Cell::new(1) }
    }

    /// How often the index was no help, and its own making.
    pub(crate) fn searches(&self) -> usize {
        self.searches.get()
    }

    pub(crate) fn count_search(&self) {
        self.searches.update(|count| count + 1);
    }

    /// As [`find`], looking only where the rarest of the wanted lines is.
    pub(crate) fn find(&self, wanted: &[&str]) -> Option<Found> {
        let places: Option<Vec<_>> =
            wanted.iter().map(|line| self.places.get(line.trim())).collect();
        let (offset, rarest) = places?.into_iter().enumerate().min_by_key(|(_, at)| at.len())?;
        if rarest.len() > FEW_PLACES {
            self.count_search();
        }
        if rarest.len().saturating_mul(wanted.len()) > self.lines.len() {
            return find(self.lines, wanted);
        }
        strictest(|tolerance| {
            let is_match = |&start: &usize| {
                self.lines.get(start..start + wanted.len()).is_some_and(|window| {
                    zip(window, wanted).all(|(a, b)| tolerance.essence(a) == tolerance.essence(b))
                })
            };
            rarest.iter().filter_map(|at| at.checked_sub(offset)).filter(is_match).collect()
        })
    }
}

/// Knuth-Morris-Pratt, because comparing every window is quadratic among repeated lines.
fn occurrences<'a>(lines: impl Iterator<Item = &'a str>, wanted: &[&str]) -> Vec<usize> {
    if wanted.is_empty() {
        return Vec::new();
    }
    let advance = |borders: &[usize], mut matched: usize, line: &str| {
        while matched > 0 && wanted.get(matched) != Some(&line) {
            matched = borders[matched - 1];
        }
        matched + usize::from(wanted[matched] == line)
    };
    let mut borders = vec![0];
    for (index, line) in wanted[1..].iter().enumerate() {
        borders.push(advance(&borders, borders[index], line));
    }
    let (mut starts, mut matched) = (Vec::new(), 0);
    for (index, line) in lines.enumerate() {
        matched = advance(&borders, matched, line);
        if matched == wanted.len() {
            starts.push(index + 1 - matched);
        }
    }
    starts
}

/// A sentence with the first few of an ambiguous match's lines, to append to a message.
pub(crate) fn places(lines: &[&str], starts: impl IntoIterator<Item = usize>) -> String {
    format!(" The first are at:{}", numbered(lines, starts.into_iter().take(MAX_PLACES)))
}

/// A sentence with the passages most like `wanted`, to append to a message. Empty if none is.
pub(crate) fn nearest(lines: &[&str], wanted: &[&str]) -> String {
    let show = |start: usize| {
        // A long passage is shown from just before its first difference.
        let same = zip(&lines[start..], wanted).take_while(|(a, b)| a.trim() == b.trim()).count();
        let skipped = same.saturating_sub(2).min(wanted.len().saturating_sub(MAX_SHOWN_LINES));
        numbered(lines, (start + skipped..start + wanted.len()).take(MAX_SHOWN_LINES))
    };
    let passages: Vec<String> = likeliest_starts(lines, wanted).into_iter().map(show).collect();
    if passages.is_empty() {
        return String::new();
    }
    format!(" The nearest text is:{}", passages.join("\n--"))
}

/// Each fragment that a line shares with a wanted line votes for the start that aligns the two.
fn likeliest_starts(lines: &[&str], wanted: &[&str]) -> Vec<usize> {
    let mut offsets: HashMap<&[u8], Vec<usize>> = HashMap::new();
    for (offset, line) in wanted.iter().enumerate() {
        for fragment in fragments(line) {
            let offsets = offsets.entry(fragment).or_default();
            if offsets.len() < MAX_VOTES_PER_FRAGMENT {
                offsets.push(offset);
            }
        }
    }
    let mut votes = vec![0; lines.len()];
    for (index, line) in lines.iter().enumerate() {
        for offset in fragments(line).iter().filter_map(|part| offsets.get(part)).flatten() {
            if let Some(start) = index.checked_sub(*offset) {
                votes[start] += 1;
            }
        }
    }
    let possible: usize = offsets.values().map(Vec::len).sum();
    let best = votes.iter().copied().max().unwrap_or(0);
    let enough = (possible / 4).max(best * 2 / 3).max(1);
    let mut starts: Vec<usize> = Vec::new();
    while starts.len() < MAX_NEAREST {
        let is_apart = |at: usize| starts.iter().all(|start| start.abs_diff(at) >= wanted.len());
        let candidates = (0..lines.len()).filter(|&at| votes[at] >= enough && is_apart(at));
        let Some(start) = candidates.min_by_key(|&at| Reverse(votes[at])) else { break };
        starts.push(start);
    }
    starts
}

/// The distinct runs of three bytes in a line. A shorter line is its own fragment.
fn fragments(line: &str) -> Vec<&[u8]> {
    let line = line.trim().as_bytes();
    let mut fragments: Vec<_> = line.windows(line.len().clamp(1, 3)).take(MAX_LINE_BYTES).collect();
    fragments.sort_unstable();
    fragments.dedup();
    fragments
}

fn numbered(lines: &[&str], indices: impl Iterator<Item = usize>) -> String {
    let show = |index: usize| {
        let line = lines.get(index)?;
        Some(format!("\n{}\t{}", index + 1, &line[..line.floor_char_boundary(MAX_LINE_BYTES)]))
    };
    indices.filter_map(show).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_strictest_tolerance_that_matches_decides() {
        let lines = ["a", "a ", "  a", "b ", "  c", "c  ", "\td", " d"];
        let check = |wanted: &[&str]| find(&lines, wanted).map(|it| (it.tolerance, it.starts));
        assert_eq!(check(&["a"]), Some((Tolerance::Exact, vec![0])));
        assert_eq!(check(&["c"]), Some((Tolerance::TrailingSpace, vec![5])));
        assert_eq!(check(&["d"]), Some((Tolerance::Indentation, vec![6, 7])));
        assert_eq!(check(&["a", "a", "b"]), Some((Tolerance::Indentation, vec![1])));
        assert_eq!(check(&["b", "a"]), None);
        assert_eq!(check(&[]), None);
    }

    #[test]
    fn every_window_is_found_among_repeated_lines() {
        let spell = |bits: usize, len| (0..len).map(|at| ["a", "b"][bits >> at & 1]).collect();
        for (text, quote) in (0..256).flat_map(|text| (0..16).map(move |quote| (text, quote))) {
            let (lines, wanted): (Vec<_>, Vec<_>) = (spell(text, 8), spell(quote, 4));
            let windows: Vec<_> = (0..5).filter(|&at| lines[at..].starts_with(&wanted)).collect();
            assert_eq!(occurrences(lines.iter().copied(), &wanted), windows);
            assert_eq!(Index::new(&lines).find(&wanted), find(&lines, &wanted));
        }
    }

    #[test]
    fn the_nearest_passage_survives_typos_in_every_line() {
        let lines = ["fn send() {", "}", "fn receive(port: u16) {", "    listen(port);", "}"];
        let shown = nearest(&lines, &["fn recieve(port: u32) {", "listen(&port);"]);
        assert_eq!(
            shown,
            " The nearest text is:\n3\tfn receive(port: u16) {\n4\t    listen(port);"
        );
        assert_eq!(nearest(&lines, &["nothing like it"]), "");
    }
}
