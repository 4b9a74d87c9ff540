//! The smallest edits that turn one text into another, so that cursors, marks and folds stay put.

use std::time::Duration;

use lsp_types::{Range, TextEdit};
use ropey::Rope;
use similar::{DiffTag, TextDiff};

use crate::encoding::Encoding;

/// After this, the edits are still right, but larger than they need be.
const DIFF_BUDGET: Duration = Duration::from_millis(300);

/// Both texts have LF for line ends. The edits use `line_end`, and no two of them touch.
pub(super) fn between(old: &str, new: &str, line_end: &str, encoding: Encoding) -> Vec<TextEdit> {
    // Neovim misplaces text that is inserted after a final newline, so a shared one is left out.
    let (old, new) = old.strip_suffix('\n').zip(new.strip_suffix('\n')).unwrap_or((old, new));
    let diff = TextDiff::configure().timeout(DIFF_BUDGET).diff_lines(old, new);
    let (old, new) = (Rope::from_str(old), Rope::from_str(new));
    let is_equal = |op: &similar::DiffOp| op.tag() == DiffTag::Equal;
    let (mut old_line, mut new_line) = (0, 0);
    let mut edits = Vec::new();
    for run in diff.ops().chunk_by(|a, b| is_equal(a) == is_equal(b)) {
        let (mut from, mut new_from) = (old.line_to_char(old_line), new.line_to_char(new_line));
        old_line += run.iter().map(|op| op.old_range().len()).sum::<usize>();
        new_line += run.iter().map(|op| op.new_range().len()).sum::<usize>();
        if run.iter().all(is_equal) {
            continue;
        }
        let (mut to, mut new_to) = (old.line_to_char(old_line), new.line_to_char(new_line));
        while from < to && new_from < new_to && old.char(from) == new.char(new_from) {
            (from, new_from) = (from + 1, new_from + 1);
        }
        while from < to && new_from < new_to && old.char(to - 1) == new.char(new_to - 1) {
            (to, new_to) = (to - 1, new_to - 1);
        }
        let range = Range::new(encoding.position_at(&old, from), encoding.position_at(&old, to));
        edits.push(TextEdit::new(
            range,
            new.slice(new_from..new_to).to_string().replace('\n', line_end),
        ));
    }
    edits
}

#[cfg(test)]
mod tests {
    use lsp_types::Position;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::encoding::Encoding::{Utf8, Utf16, Utf32};

    #[test]
    fn only_what_differs_is_touched() {
        let edit = |line, from, to, text: &str| {
            TextEdit::new(
                Range::new(Position::new(line, from), Position::new(line, to)),
                text.into(),
            )
        };
        let edits = between("😀 = 1;\nb\nc\n", "😀 = 22;\nb\nc\nd\n", "\r\n", Utf16);
        assert_eq!(edits, [edit(0, 5, 6, "22"), edit(2, 1, 1, "\r\nd")]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_edits_make_the_new_text(
            old in "[aé😀\n\n\u{2028}]{0,40}",
            new in "[aé😀\n\n\u{2028}]{0,40}",
            line_end in select(vec!["\n", "\r\n"]),
            encoding in select(vec![Utf8, Utf16, Utf32]),
        ) {
            let mut buffer = Rope::from(old.replace('\n', line_end));
            for edit in between(&old, &new, line_end, encoding).iter().rev() {
                let start = encoding.char_index(&buffer, edit.range.start);
                buffer.remove(start..encoding.char_index(&buffer, edit.range.end));
                buffer.insert(start, &edit.new_text);
            }
            prop_assert_eq!(buffer.to_string(), new.replace('\n', line_end));
        }
    }
}
