//! Placing one replacement in a text.
//!
//! Models write LF, so matching ignores the kind of line end. Text that isn't there as quoted is
//! sought as whole lines, with white space around them overlooked. Only the bytes that really
//! differ are replaced, and new lines end like the line they land on.

use std::cell::LazyCell;
use std::iter::{successors, zip};
use std::ops::Range;

use cowrite_workspace::LineEnds;
use serde::Deserialize;

use crate::indent;
use crate::locate::{self, Found, Tolerance};

/// Of one call. Each edit that replaces all can multiply the size of the text.
pub(crate) const MAX_GROWTH_MIB: usize = 16;

#[derive(Deserialize)]
pub(crate) struct Replacement {
    pub old_text: String,
    pub new_text: String,
    pub replace_all: Option<bool>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Mismatch {
    #[error("old_text is empty. Quote the text next to the change, or use write_file.")]
    Empty,
    #[error("old_text was not found. Read the file, and copy the text exactly.{0}")]
    Missing(String),
    #[error("old_text matches several places. Quote more around it, or set replace_all.{0}")]
    Ambiguous(String),
    #[error("the file would grow by over {MAX_GROWTH_MIB} MiB. Replace fewer places.")]
    TooLarge,
}

pub(crate) struct Replaced {
    pub text: String,
    pub places: usize,
    pub tolerance: Tolerance,
}

/// Ascending, disjoint byte ranges of a text's LF view, each with what it becomes.
type Splices = Vec<(Range<usize>, String)>;

impl Replacement {
    /// `room` is how many bytes it may add.
    pub(crate) fn apply(&self, text: &str, room: usize) -> Result<Replaced, Mismatch> {
        let [view, old, new] =
            [text, &self.old_text, &self.new_text].map(|t| LineEnds::Lf.convert(t));
        if old.is_empty() && !view.is_empty() {
            return Err(Mismatch::Empty);
        }
        let (splices, tolerance) = match self.as_quoted(&view, &old, &new, room)? {
            splices if splices.is_empty() => self.by_lines(&view, &old, &new, room)?,
            splices => (splices, Tolerance::Exact),
        };
        Ok(Replaced { text: splice(text, &view, &splices), places: splices.len(), tolerance })
    }

    /// Empty if the text is not there as quoted.
    fn as_quoted(
        &self,
        view: &str,
        old: &str,
        new: &str,
        room: usize,
    ) -> Result<Splices, Mismatch> {
        // Overlapping matches count: "aa" has two places in "aaa".
        let starts = successors(view.find(old), |&at| {
            let from = at + view[at..].chars().next()?.len_utf8();
            Some(from + view[from..].find(old)?)
        });
        if self.replace_all != Some(true) && starts.clone().nth(1).is_some() {
            let lines: Vec<&str> = view.lines().collect();
            let starts = starts.map(|at| view[..at].matches('\n').count());
            return Err(Mismatch::Ambiguous(locate::places(&lines, starts)));
        }
        let starts: Vec<_> = match self.replace_all {
            Some(true) => view.match_indices(old).map(|(at, _)| at).collect(),
            _ => starts.take(1).collect(),
        };
        check_room(starts.len(), old, new, room)?;
        Ok(starts.into_iter().map(|at| (at..at + old.len(), new.to_owned())).collect())
    }

    fn by_lines(
        &self,
        view: &str,
        old: &str,
        new: &str,
        room: usize,
    ) -> Result<(Splices, Tolerance), Mismatch> {
        // A line end that opens both texts belongs to a line that stays.
        let (old, new) = old.strip_prefix('\n').zip(new.strip_prefix('\n')).unwrap_or((old, new));
        let [lines, quoted, new_lines] = [view, old, new].map(|t| t.lines().collect::<Vec<_>>());
        let found = locate::find(&lines, &quoted).filter(|_| !old.trim().is_empty());
        let Some(Found { tolerance, starts }) = found else {
            return Err(Mismatch::Missing(locate::nearest(&lines, &quoted)));
        };
        if self.replace_all != Some(true) && starts.len() > 1 {
            return Err(Mismatch::Ambiguous(locate::places(&lines, starts)));
        }
        check_room(starts.len(), old, new, room)?;

        let mut offsets = vec![0];
        offsets.extend(view.match_indices('\n').map(|(at, _)| at + 1));
        let (mut splices, mut free) = (Splices::new(), 0);
        for start in starts {
            if start < free {
                continue;
            }
            free = start + quoted.len();
            let mut text = indent::fit(&lines, start, &quoted, &new_lines).join("\n");
            let mut end = offsets[free - 1] + lines[free - 1].len();
            if old.ends_with('\n') && new.is_empty() {
                end = view.len().min(end + 1);
            } else if new.ends_with('\n') && !old.ends_with('\n') {
                text.push('\n');
            }
            splices.push((offsets[start]..end, text));
        }
        Ok((splices, tolerance))
    }
}

fn check_room(places: usize, old: &str, new: &str, room: usize) -> Result<(), Mismatch> {
    let growth = places.saturating_mul(new.len().saturating_sub(old.len()));
    if growth > room { Err(Mismatch::TooLarge) } else { Ok(()) }
}

fn splice(text: &str, view: &str, splices: &Splices) -> String {
    // Where in `view` each LF stands that has a CR before it in `text`.
    let crlfs = text.match_indices('\r').filter(|(at, _)| text[at + 1..].starts_with('\n'));
    let crlfs: Vec<usize> = crlfs.enumerate().map(|(count, (at, _))| at - count).collect();
    let in_text = |offset: usize| offset + crlfs.partition_point(|&at| at < offset);
    let ends: LazyCell<Vec<usize>, _> =
        LazyCell::new(|| view.match_indices('\n').map(|(at, _)| at).collect());
    // For a last line without an end, the one before it counts.
    let line_end_at = |offset: usize| {
        let end = ends.get(ends.partition_point(|&at| at < offset)).or(ends.last());
        end.map_or("\n", |&at| &text[in_text(at)..in_text(at + 1)])
    };

    let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, new) in splices {
        let old = &view[range.clone()];
        let prefix = shared_bytes(old.chars(), new.chars());
        let suffix = shared_bytes(old[prefix..].chars().rev(), new[prefix..].chars().rev());
        let inserted = &new[prefix..new.len() - suffix];
        let (from, to) = (in_text(range.start + prefix), in_text(range.end - suffix));
        edited += &text[copied..from];
        edited += &if text[from..to].contains(['\r', '\n']) {
            LineEnds::carry_over(&text[from..to], inserted)
        } else if inserted.contains('\n') {
            inserted.replace('\n', line_end_at(range.start + prefix))
        } else {
            inserted.to_owned()
        };
        copied = to;
    }
    edited + &text[copied..]
}

fn shared_bytes(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    zip(a, b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replace(text: &str, old: &str, new: &str) -> Result<String, Mismatch> {
        let edit = Replacement { old_text: old.into(), new_text: new.into(), replace_all: None };
        Ok(edit.apply(text, usize::MAX)?.text)
    }

    #[test]
    fn line_ends_outside_the_difference_stay() {
        for (text, old, new, expected) in [
            ("a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"),
            ("a\r\nb\nc\r\n", "a\nb\nc\n", "a\nB\nc\n", "a\r\nB\nc\r\n"),
            ("a\r\nb\r\nc", "b\n", "", "a\r\nc"),
            ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
            ("é\nè\n", "é\r\nè", "ê\r\nè", "ê\nè\n"),
            ("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nD", "A\r\nb\nc\r\nD\n"),
            ("a\rb\r", "a\nb", "a\nx\nb", "a\rx\rb\r"),
            ("", "", "new\n", "new\n"),
        ] {
            assert_eq!(replace(text, old, new).as_deref(), Ok(expected), "{text:?}");
        }
    }

    #[test]
    fn misquoted_white_space_is_overlooked_and_the_files_own_is_used() {
        for (text, old, new, expected) in [
            // Trailing space that wasn't quoted stays.
            ("a  \nb \nc\t\n", "a\nb\nc\n", "a\nB\nc\n", "a  \nB \nc\t\n"),
            // Spaces for tabs, with a level deeper than any quoted.
            (
                "\tif a\n\t\tb\n",
                "  if a\n    b",
                "  if a\n    if c\n      b",
                "\tif a\n\t\tif c\n\t\t\tb\n",
            ),
            ("f\n  a\n", "\ta", "\tif b\n\t\ta", "f\n  if b\n    a\n"),
            // Shifted left, and shifted right with a line shallower than any quoted.
            ("    a\n    b\n", "a\nb", "a\n\nif c\n    b", "    a\n\n    if c\n        b\n"),
            ("f\n\ta\n", "        a", "        a\n    g", "f\n\ta\ng\n"),
            // Flattened, and aligned within a level.
            ("a\n  b\n    c\n", "a\nb\nc", "a\nB\nC", "a\n  B\n    C\n"),
            ("\tf\n", "    f", "    /*\n     */\n    f", "\t/*\n\t */\n\tf\n"),
            // Whole lines go, and a missing final newline stays missing.
            ("a\r\n\tb\r\nc", "  b\n", "", "a\r\nc"),
            ("a\nb", "b\n", "c\n", "a\nc"),
            // An exact match wins over a loose one.
            ("\ta\n  a\n", "  a", "  b", "\ta\n  b\n"),
        ] {
            assert_eq!(replace(text, old, new).as_deref(), Ok(expected), "{text:?}");
        }
    }

    #[test]
    fn a_mismatch_shows_where_to_look() {
        let ambiguous = Mismatch::Ambiguous(" The first are at:\n1\t}\n2\t}".into());
        assert_eq!(replace("}\n}\n}\n", "}\n}", ""), Err(ambiguous));
        let ambiguous = Mismatch::Ambiguous(" The first are at:\n1\t\tb\n3\t\t\tb".into());
        assert_eq!(replace("\tb\nc\n\t\tb\n", "  b", ""), Err(ambiguous));
        let missing = Mismatch::Missing(" The nearest text is:\n2\t\tb\n3\tc".into());
        assert_eq!(replace("a\n\tb\nc\n", "  b\nd", ""), Err(missing));
        assert_eq!(replace("a\n\nb\n", "  ", "x"), Err(Mismatch::Missing("".into())));
        assert_eq!(replace("a", "", "b"), Err(Mismatch::Empty));
    }
}
