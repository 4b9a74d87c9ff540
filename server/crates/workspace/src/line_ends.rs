//! Line-end styles. Editors and models speak LF, whatever the file holds.
//!
//! A lone CR ends a line too, as it does in LSP.

use std::borrow::Cow;

use crate::line_diff::{Lines, hunks};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineEnds {
    /// Also the style of a text without any line end.
    Lf,
    CrLf,
    /// Several kinds, or any lone CR: what an editor would not save as it found it.
    Mixed,
}

impl LineEnds {
    pub fn of(text: &str) -> Self {
        match text.matches("\r\n").count() {
            count if count != text.matches('\r').count() => Self::Mixed,
            0 => Self::Lf,
            count if count == text.matches('\n').count() => Self::CrLf,
            _ => Self::Mixed,
        }
    }

    /// Gives `text` this style. `Mixed` is no style to convert to, and leaves it as it is.
    pub fn convert(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::Lf if text.contains('\r') => {
                text.replace("\r\n", "\n").replace('\r', "\n").into()
            }
            Self::CrLf => Self::Lf.convert(text).replace('\n', "\r\n").into(),
            Self::Lf | Self::Mixed => text.into(),
        }
    }

    /// `new` with the line ends of `old`: each line that stays keeps its own, and each other line
    /// ends like the one whose place it takes.
    pub fn carry_over(old: &str, new: &str) -> String {
        match Self::of(old) {
            Self::Lf if !old.contains('\n') => new.to_owned(),
            Self::Mixed => {
                let (old, new) = (Lines::of(old), Lines::of(new).without_ends());
                old.spliced(&new, &hunks(&old, &new))
            }
            style => style.convert(new).into_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_keep_their_own_ends() {
        for (old, new, expected) in [
            ("a\r\nb\nc\r\n", "a\nb\nx\nc\n", "a\r\nb\nx\r\nc\r\n"),
            ("a\r\nb\nc", "A\nB\nc\nd", "A\r\nB\nc\nd"),
            ("a\r\nb\n", "a", "a"),
            ("a\rb\r", "b\nc\n", "b\rc\r"),
            ("a\n", "b\r\n", "b\n"),
            ("", "b\r\n", "b\r\n"),
        ] {
            assert_eq!(LineEnds::carry_over(old, new), expected, "{old:?}");
        }
    }
}
