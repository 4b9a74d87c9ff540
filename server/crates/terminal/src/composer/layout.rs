//! Where a buffer's text and cursor fall on the screen.

use std::borrow::Cow;
use std::ops::Range;

use cowrite_secrets::harmless;
use ratatui::layout::Position;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::{Buffer, View};

/// The screen rows of the lines around the cursor. The rest of a long paste costs nothing.
struct Rows<'a> {
    text: &'a str,
    rows: Vec<Range<usize>>,
    cursor_row: usize,
    cursor_column: usize,
}

impl<'a> Rows<'a> {
    /// Covers `reach` lines on each side of the cursor's.
    fn of(buffer: &'a Buffer, width: usize, reach: usize) -> Self {
        let (text, cursor) = (buffer.text(), buffer.cursor());
        let above = text[..cursor].rmatch_indices('\n').nth(reach);
        let mut start = above.map_or(0, |(at, _)| at + 1);
        let mut rows = Vec::new();
        for line in text[start..].split('\n').take(2 * reach + 1) {
            rows.extend(wrap(line, width).iter().map(|row| start + row.start..start + row.end));
            start += line.len() + 1;
        }
        let cursor_row = rows.iter().rposition(|row| row.start <= cursor).unwrap_or(0);
        let cursor_column = columns(&text[rows[cursor_row].start..cursor]);
        Self { text, rows, cursor_row, cursor_column }
    }
}

/// Breaks after a space where it can. There is always a row, even for an empty line.
fn wrap(line: &str, width: usize) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let (mut start, mut used, mut after_space) = (0, 0, None);
    for (at, grapheme) in line.grapheme_indices(true) {
        let needed = shown(grapheme).width();
        while used + needed > width && at > start {
            let end = after_space.take().unwrap_or(at);
            rows.push(start..end);
            (start, used) = (end, columns(&line[end..at]));
        }
        used += needed;
        if grapheme == " " {
            after_space = Some(at + 1);
        }
    }
    rows.push(start..line.len());
    rows
}

fn shown(grapheme: &str) -> Cow<'_, str> {
    if grapheme == "\t" { "    ".into() } else { harmless(grapheme) }
}

fn columns(text: &str) -> usize {
    text.graphemes(true).map(|grapheme| shown(grapheme).width()).sum()
}

/// What is left for text beside a margin, and a cursor at the end of a row.
pub(super) fn room(width: u16, margin: &str) -> usize {
    usize::from(width).saturating_sub(margin.width() + 1).max(1)
}

impl Buffer {
    /// At most `height` rows, the cursor's among them. `margin` opens the first.
    pub(crate) fn view(
        &self,
        margin: Span<'static>,
        style: Style,
        width: u16,
        height: u16,
    ) -> View {
        let height = usize::from(height);
        let Rows { text, rows, cursor_row, cursor_column } =
            Rows::of(self, room(width, &margin.content), height);
        let first = (cursor_row + 1).saturating_sub(height);
        let indent = margin.width();
        let lines = rows.into_iter().skip(first).take(height).map(|row| {
            let opening = if row.start == 0 { margin.clone() } else { " ".repeat(indent).into() };
            let row: String = text[row].graphemes(true).map(shown).collect();
            Line::from(vec![opening, Span::styled(row, style)])
        });
        let column = (indent + cursor_column).min(usize::from(width.saturating_sub(1)));
        let cursor = cursor_row.checked_sub(first).map(|row| position(column, row));
        View { lines: lines.collect(), cursor }
    }

    /// Moves a screen row up or down, if there is one.
    pub(super) fn move_by_row(&mut self, step: isize, room: usize) -> bool {
        let Rows { text, rows, cursor_row, cursor_column } = Rows::of(self, room, 1);
        let Some(index) = cursor_row.checked_add_signed(step) else { return false };
        let Some(row) = rows.get(index) else { return false };
        // The end of a wrapped row is the start of the next.
        let is_wrapped = rows.get(index + 1).is_some_and(|next| next.start == row.end);
        let (mut offset, mut column) = (row.start, 0);
        for grapheme in text[row.clone()].graphemes(true) {
            column += shown(grapheme).width();
            if column > cursor_column || (is_wrapped && offset + grapheme.len() == row.end) {
                break;
            }
            offset += grapheme.len();
        }
        self.move_to(offset);
        true
    }
}

pub(crate) fn position(column: usize, row: usize) -> Position {
    let narrow = |number| u16::try_from(number).unwrap_or(u16::MAX);
    Position::new(narrow(column), narrow(row))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn buffer(text: &str) -> Buffer {
        let mut buffer = Buffer::default();
        buffer.set(text);
        buffer
    }

    fn drawn(buffer: &Buffer, width: u16, height: u16) -> (Vec<String>, (u16, u16)) {
        let view = buffer.view("> ".into(), Style::new(), width, height);
        (view.lines.iter().map(Line::to_string).collect(), view.cursor.unwrap().into())
    }

    #[test]
    fn rows_break_at_words_and_never_inside_a_wide_character() {
        let (rows, cursor) = drawn(&buffer("ab 日本語です\x1b"), 10, 9);
        assert_eq!(rows, ["> ab ", "  日本語", "  です␛"]);
        assert_eq!(cursor, (7, 2));
    }

    #[test]
    fn the_cursor_stays_in_sight_and_keeps_its_column() {
        let mut buffer = buffer("1\n2\n3\n4\n5\n日本\nab");
        assert!(!buffer.move_by_row(1, 9));
        assert!(buffer.move_by_row(-1, 9));
        assert_eq!(drawn(&buffer, 12, 2), (vec!["  5".into(), "  日本".into()], (4, 1)));
    }
}
