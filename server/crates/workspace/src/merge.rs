//! Three-way merge of an edit with whatever happened to the file since the edit was made.

use std::fmt::Write;
use std::ops::Range;

use similar::TextMerge;

use crate::LineEnds;

const CONTEXT_LINES: usize = 3;
const EXCERPT_BYTES: usize = 8_000;

/// The merged text, or else the numbered lines of `current` around each conflict.
pub(crate) fn merge(base: &str, proposed: &str, current: &str) -> Result<String, String> {
    // The base may be an editor's LF view of the CRLF file that `current` was read from.
    let style = LineEnds::of(current);
    let (base, proposed) = if LineEnds::of(base) == style {
        (base.into(), proposed.into())
    } else {
        (style.convert(base), style.convert(proposed))
    };
    let merge = TextMerge::from_lines(&*base, &*proposed, current);
    if merge.is_conflicted() {
        Err(excerpt(current, merge.conflicts().map(|conflict| conflict.theirs_range())))
    } else {
        Ok(merge.to_string())
    }
}

/// The lines of `text` in and around the ascending `ranges`, numbered from 1.
pub(crate) fn excerpt(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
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
mod tests {
    use super::*;

    #[test]
    fn keeps_both_sides_or_shows_the_current_lines() {
        let check = |current| merge("a\nb\nc", "A\nb\nc", current);
        assert_eq!(check("a\nb\nc!"), Ok("A\nb\nc!".into()));
        assert_eq!(check("a\r\nb\r\nc!"), Ok("A\r\nb\r\nc!".into()));
        assert_eq!(check("A\nb\nc"), Ok("A\nb\nc".into()));
        assert_eq!(check("a!\nb\nc"), Err("1\ta!\n2\tb\n3\tc\n".into()));
    }
}
