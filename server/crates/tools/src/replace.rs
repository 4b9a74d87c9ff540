//! Placing one replacement in a text.
//!
//! Models write LF, so matching ignores the kind of line end. Only the bytes that really differ
//! are replaced, and new lines end like the line they land on.

use std::iter::{successors, zip};

use cowrite_workspace::LineEnds;
use serde::Deserialize;

const MAX_CANDIDATES: usize = 5;
const MAX_CANDIDATE_BYTES: usize = 200;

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
}

impl Replacement {
    /// The new text, and how many places changed.
    pub(crate) fn apply(&self, text: &str) -> Result<(String, usize), Mismatch> {
        let [view, old, new] =
            [text, &self.old_text, &self.new_text].map(|t| LineEnds::Lf.convert(t));
        let starts = self.locate(&view, &old)?;

        let prefix = shared_bytes(old.chars(), new.chars());
        let suffix = shared_bytes(old[prefix..].chars().rev(), new[prefix..].chars().rev());
        let inserted = &new[prefix..new.len() - suffix];
        // Where in `view` each LF stands that has a CR before it in `text`.
        let crlfs: Vec<usize> =
            text.match_indices("\r\n").enumerate().map(|(count, (at, _))| at - count).collect();
        let in_text = |offset: usize| offset + crlfs.partition_point(|&at| at < offset);

        let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
        for start in &starts {
            let from = in_text(start + prefix);
            edited += &text[copied..from];
            if inserted.contains('\n') {
                edited += &line_end_at(text, from).convert(inserted);
            } else {
                edited += inserted;
            }
            copied = in_text(start + old.len() - suffix);
        }
        Ok((edited + &text[copied..], starts.len()))
    }

    fn locate(&self, view: &str, old: &str) -> Result<Vec<usize>, Mismatch> {
        if old.is_empty() {
            return if view.is_empty() { Ok(vec![0]) } else { Err(Mismatch::Empty) };
        }
        let Some(first) = view.find(old) else {
            let opening = old.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or(old);
            let near = view.match_indices(opening).map(|(at, _)| at);
            return Err(Mismatch::Missing(candidates("Its first line is at", view, near)));
        };
        if self.replace_all == Some(true) {
            return Ok(view.match_indices(old).map(|(at, _)| at).collect());
        }
        // Overlapping matches count: "aa" has two places in "aaa".
        let next = |&at: &usize| {
            let from = view.ceil_char_boundary(at + 1);
            Some(from + view[from..].find(old)?)
        };
        match next(&first) {
            None => Ok(vec![first]),
            Some(_) => {
                let all = successors(Some(first), next);
                Err(Mismatch::Ambiguous(candidates("The first are at", view, all)))
            }
        }
    }
}

fn shared_bytes(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    zip(a, b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}

/// How the line at `offset` ends; for a last line without an end, how the one before it does.
fn line_end_at(text: &str, offset: usize) -> LineEnds {
    let end = text[offset..].find('\n').map(|at| offset + at).or_else(|| text.rfind('\n'));
    if end.is_some_and(|end| text[..end].ends_with('\r')) { LineEnds::CrLf } else { LineEnds::Lf }
}

/// The numbered lines at the first few `offsets`, or nothing if there are none.
fn candidates(heading: &str, view: &str, offsets: impl Iterator<Item = usize>) -> String {
    let numbered = |offset: usize| {
        let index = view[..offset].matches('\n').count();
        let line = view.lines().nth(index).unwrap_or_default();
        format!("\n{}\t{}", index + 1, &line[..line.floor_char_boundary(MAX_CANDIDATE_BYTES)])
    };
    let lines: String = offsets.take(MAX_CANDIDATES).map(numbered).collect();
    if lines.is_empty() { lines } else { format!(" {heading}:{lines}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replace(text: &str, old: &str, new: &str) -> Result<String, Mismatch> {
        let edit = Replacement { old_text: old.into(), new_text: new.into(), replace_all: None };
        Ok(edit.apply(text)?.0)
    }

    #[test]
    fn line_ends_outside_the_difference_stay() {
        for (text, old, new, expected) in [
            ("a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"),
            ("a\r\nb\nc\r\n", "a\nb\nc\n", "a\nB\nc\n", "a\r\nB\nc\r\n"),
            ("a\r\nb\r\nc", "b\n", "", "a\r\nc"),
            ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
            ("é\nè\n", "é\r\nè", "ê\r\nè", "ê\nè\n"),
            ("", "", "new\n", "new\n"),
        ] {
            assert_eq!(replace(text, old, new).as_deref(), Ok(expected), "{text:?}");
        }
    }

    #[test]
    fn a_mismatch_shows_where_to_look() {
        let ambiguous = Mismatch::Ambiguous(" The first are at:\n1\t}\n2\t}".into());
        assert_eq!(replace("}\n}\n}\n", "}\n}", ""), Err(ambiguous));
        let missing = Mismatch::Missing(" Its first line is at:\n2\t\tb".into());
        assert_eq!(replace("a\n\tb\nc\n", "  b\nc", ""), Err(missing));
        assert_eq!(replace("a", "", "b"), Err(Mismatch::Empty));
    }
}
