//! Tells how a buffer stands to its file, from what earlier reads showed.
//!
//! A client's read gives only text. Whether that is typing, or a saved text that the editor has
//! not reloaded yet, and which saved text the typing began from, has to be remembered.

use std::collections::HashSet;

use similar::{DiffTag, TextDiff};
use xxhash_rust::xxh3::xxh3_64;

use crate::LineEnds;

/// What one session knows of one file.
#[derive(Default)]
pub(crate) struct History {
    /// Fingerprints of the texts that were saved since buffer and disk last agreed.
    saved: HashSet<u64>,
    /// The latest saved text that the buffer is known to come from.
    base: Option<String>,
    /// Whether we merged `base` into the buffer ourselves, which no language server can know.
    is_absorbed: bool,
}

/// What the link says of the same buffer.
pub(crate) enum Hint<'a> {
    None,
    /// The user has not touched it, and the editor has yet to reload.
    Lagging,
    /// It holds typing. `base` is the text that this began from, if the disk has left that text.
    Unsaved {
        base: Option<&'a str>,
    },
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Agrees,
    Lags,
    /// Typing on top of what is saved.
    Ahead,
    /// Typing on top of `base`, while the disk went another way.
    Diverged {
        base: String,
    },
    /// The same by the look of it, though the user may have saved and then typed on.
    SeemsDiverged,
}

impl History {
    pub(crate) fn judge(&mut self, saved: &str, buffer: &str, hint: Hint<'_>) -> Standing {
        let (on_disk, in_buffer) = (fingerprint(saved), fingerprint(buffer));
        if in_buffer == on_disk {
            *self = Self { saved: [on_disk].into(), base: Some(saved.into()), is_absorbed: false };
            return Standing::Agrees;
        }
        self.saved.insert(on_disk);
        let remembered = self.base.as_deref().filter(|base| fingerprint(base) != on_disk);
        match hint {
            Hint::Lagging => return Standing::Lags,
            Hint::None if self.saved.contains(&in_buffer) => return Standing::Lags,
            Hint::None => {
                if remembered.is_some_and(|base| distance(base, buffer) < distance(saved, buffer)) {
                    return Standing::SeemsDiverged;
                }
            }
            Hint::Unsaved { base: None } => self.is_absorbed = false,
            Hint::Unsaved { base: Some(base) } => {
                if let Some(base) = if self.is_absorbed { remembered } else { Some(base) } {
                    return Standing::Diverged { base: base.into() };
                }
            }
        }
        self.base = Some(saved.into());
        Standing::Ahead
    }

    /// The disk has moved on from `text`, so a buffer that still shows it is stale.
    pub(crate) fn supersede(&mut self, text: &str) {
        self.saved.insert(fingerprint(text));
    }

    /// The buffer now holds the changes of `saved`, so they must not be merged in again.
    pub(crate) fn absorb(&mut self, saved: &str) {
        self.base = Some(saved.into());
        self.is_absorbed = true;
    }
}

/// Equal for texts that differ only in line ends, which editors do not show.
pub(crate) fn fingerprint(text: &str) -> u64 {
    xxh3_64(LineEnds::Lf.convert(text).as_bytes())
}

/// Roughly how many bytes must be deleted and typed to turn one text into the other.
fn distance(from: &str, to: &str) -> usize {
    let (from, to) = (LineEnds::Lf.convert(from), LineEnds::Lf.convert(to));
    let from_lines: Vec<_> = from.split_inclusive('\n').collect();
    let to_lines: Vec<_> = to.split_inclusive('\n').collect();
    let diff = TextDiff::configure().timeout(crate::DIFF_TIME).diff_slices(&from_lines, &to_lines);
    let changes = diff.ops().iter().filter(|operation| operation.tag() != DiffTag::Equal);
    changes
        .map(|change| {
            let old = from_lines[change.old_range()].concat().into_bytes();
            let new = to_lines[change.new_range()].concat().into_bytes();
            let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
            let ends = old[head..].iter().rev().zip(new[head..].iter().rev());
            let tail = ends.take_while(|(a, b)| a == b).count();
            old.len() + new.len() - 2 * (head + tail)
        })
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_agreeing_on(text: &str) -> History {
        let mut history = History::default();
        assert_eq!(history.judge(text, text, Hint::None), Standing::Agrees);
        history
    }

    #[test]
    fn tells_a_save_from_another_programs_change_without_the_link() {
        let judge = |saved, buffer| after_agreeing_on("a\nb\n").judge(saved, buffer, Hint::None);
        assert_eq!(judge("a\nb\n", "a1\nb\n"), Standing::Ahead);
        assert_eq!(judge("a1\nb\n", "a12\nb\n"), Standing::Ahead);
        assert_eq!(judge("a\nB\n", "a\nb\n"), Standing::Lags);
        assert_eq!(judge("a\nB\n", "a1\nb\n"), Standing::SeemsDiverged);
        assert_eq!(judge("A\nb\n", "a1\nb\n"), Standing::SeemsDiverged);
    }

    #[test]
    fn the_link_shows_that_an_earlier_text_was_typed_back() {
        let hint = Hint::Unsaved { base: None };
        assert_eq!(after_agreeing_on("a").judge("b", "a", hint), Standing::Ahead);
    }

    #[test]
    fn a_saved_text_is_merged_into_the_buffer_only_once() {
        let mut history = History::default();
        let hint = || Hint::Unsaved { base: Some("a") };
        assert_eq!(history.judge("b", "a!", hint()), Standing::Diverged { base: "a".into() });
        history.absorb("b");
        assert_eq!(history.judge("b", "b!", hint()), Standing::Ahead);
        assert_eq!(history.judge("c", "b!", hint()), Standing::Diverged { base: "b".into() });
    }
}
