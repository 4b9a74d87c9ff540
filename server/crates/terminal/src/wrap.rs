//! Fits text to a width in cells. What comes out is harmless, has no tabs or line breaks, and
//! never splits a grapheme.

use cowrite_secrets::harmless;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

const TAB_STOP: usize = 4;

/// Wraps each line of the text between words.
pub(crate) fn plain(text: &str, style: Style, width: u16) -> Vec<Line<'static>> {
    let text = text.strip_suffix('\n').map_or(text, |text| text.trim_end_matches('\r'));
    line(Line::from(Span::styled(text.to_owned(), style)), width)
}

/// Wraps between words, and within a word that is wider than a row.
pub(crate) fn line(line: Line<'static>, width: u16) -> Vec<Line<'static>> {
    fold(line, width, true)
}

/// Fills each row and keeps every space, as code needs.
pub(crate) fn exact(line: Line<'static>, width: u16) -> Vec<Line<'static>> {
    fold(line, width, false)
}

/// Wraps `content` in the room beside a margin: `first` on the first row, and the equally wide
/// `rest` below it. Where the margin would take most of a row, it is wrapped with the content.
pub(crate) fn beside(
    first: &[Span<'static>],
    rest: &[Span<'static>],
    width: u16,
    content: impl FnOnce(u16) -> Vec<Line<'static>>,
) -> Vec<Line<'static>> {
    let margin = u16::try_from(first.iter().map(Span::width).sum::<usize>()).unwrap_or(u16::MAX);
    let fits = margin <= width / 2;
    let rows = content(if fits { width - margin } else { width }).into_iter().enumerate();
    let rows = rows.map(|(index, mut row)| {
        if index == 0 || fits {
            row.spans.splice(..0, if index == 0 { first } else { rest }.iter().cloned());
        }
        row
    });
    if fits { rows.collect() } else { rows.flat_map(|row| exact(row, width)).collect() }
}

/// One row, which ends in an ellipsis if the text is too long for it.
pub(crate) fn clip(text: &str, width: u16) -> String {
    let text = harmless(text.trim_end_matches(['\r', '\n'])).replace(['\n', '\t'], " ");
    let width = usize::from(width);
    if text.graphemes(true).map(str::width).sum::<usize>() <= width {
        return text;
    }
    let mut used = 0;
    let kept = text.graphemes(true).take_while(|grapheme| {
        used += grapheme.width();
        used < width
    });
    kept.chain((width > 0).then_some("…")).collect()
}

#[derive(Clone, Copy)]
struct Cell<'a> {
    text: &'a str,
    width: usize,
    style: Style,
}

impl Cell<'_> {
    fn is_space(&self) -> bool {
        self.text == " "
    }
}

fn fold(line: Line<'static>, width: u16, by_word: bool) -> Vec<Line<'static>> {
    let width = usize::from(width.max(1));
    let spans: Vec<_> = (line.spans.iter())
        .map(|span| (harmless(&span.content).replace("\r\n", "\n"), line.style.patch(span.style)))
        .collect();
    let mut rows = Vec::new();
    for cells in cells(&spans, width).split(|cell| cell.text == "\n") {
        let mut rest = cells;
        loop {
            let (row, after) = rest.split_at(row_length(rest, width, by_word));
            rows.push(joined(row));
            let spaces = after.iter().take_while(|cell| by_word && cell.is_space()).count();
            rest = &after[spaces..];
            if rest.is_empty() {
                break;
            }
        }
    }
    rows
}

/// No cell is wider than `limit`.
fn cells(spans: &[(String, Style)], limit: usize) -> Vec<Cell<'_>> {
    let mut cells = Vec::new();
    let mut column = 0;
    for (text, style) in spans {
        for grapheme in text.graphemes(true) {
            let (text, width, count) = match (grapheme, grapheme.width()) {
                ("\t", _) => (" ", 1, TAB_STOP - column % TAB_STOP),
                (_, width) if width > limit => ("…", 1, 1),
                (_, width) => (grapheme, width, 1),
            };
            column = if text == "\n" { 0 } else { column + width * count };
            cells.extend(std::iter::repeat_n(Cell { text, width, style: *style }, count));
        }
    }
    cells
}

/// How many cells go on the next row.
fn row_length(cells: &[Cell<'_>], width: usize, by_word: bool) -> usize {
    let mut used = 0;
    let overflow = cells.iter().position(|cell| {
        used += cell.width;
        used > width
    });
    let Some(overflow) = overflow else { return cells.len() };
    // Scripts with wide characters put no spaces between words.
    let may_break = |&index: &usize| {
        let (before, after) = (cells[index - 1], cells[index]);
        by_word && !before.is_space() && (after.is_space() || after.width > 1 && before.width > 1)
    };
    (1..=overflow).rfind(may_break).unwrap_or(overflow)
}

fn joined(cells: &[Cell<'_>]) -> Line<'static> {
    let runs = cells.chunk_by(|one, next| one.style == next.style);
    runs.map(|run| Span::styled(run.iter().map(|cell| cell.text).collect::<String>(), run[0].style))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(text: &str, width: u16) -> Vec<String> {
        plain(text, Style::new(), width).iter().map(Line::to_string).collect()
    }

    #[test]
    fn rows_break_between_words_and_wide_characters() {
        assert_eq!(rows("one two three\n\n\tfour\n", 8), ["one two", "three", "", "    four"]);
        assert_eq!(rows("a 日本語の文", 5), ["a 日", "本語", "の文"]);
        assert_eq!(rows("abcde\u{301}fg", 5), ["abcde\u{301}", "fg"]);
        assert_eq!(rows("\x1b[2J日", 1), ["␛", "[", "2", "J", "…"]);
    }

    #[test]
    fn a_clipped_text_is_one_row() {
        assert_eq!([clip("a\nb", 3), clip("日本語", 4), clip("ab", 0)], ["a b", "日…", ""]);
    }
}
