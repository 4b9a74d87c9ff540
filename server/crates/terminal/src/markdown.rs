//! Draws Markdown, whole or as it streams in.
//!
//! The text becomes blocks that know nothing of the width, so that a stream can count the ones it
//! has given out, and lose or repeat none when the terminal is resized.

mod blocks;
mod table;

use cowrite_secrets::harmless;
use ratatui::text::Line;

use self::blocks::{Block, parse};
use crate::theme::Theme;

pub(crate) fn render(text: &str, width: u16, theme: &Theme) -> Vec<Line<'static>> {
    draw(parse(&harmless(text), false, theme).blocks, width, theme)
}

#[derive(Default)]
pub(crate) struct Stream {
    /// From the start of the first top-level element that may still grow.
    text: String,
    /// Whether anything came before `text`.
    is_continued: bool,
    /// How many of the blocks of `text` have been given out.
    given: usize,
    /// Whether a line has ended since the last `take_settled`.
    has_new_line: bool,
}

impl Stream {
    pub(crate) fn push(&mut self, text: &str) {
        self.has_new_line |= text.contains('\n');
        self.text.push_str(text);
    }

    /// The rows that no later text can change, each given once.
    pub(crate) fn take_settled(&mut self, width: u16, theme: &Theme) -> Vec<Line<'static>> {
        if !std::mem::take(&mut self.has_new_line) {
            return Vec::new();
        }
        // Not in `push`, where a piece may end in the middle of a CRLF.
        let end = self.text.rfind('\n').map_or(0, |end| end + 1);
        let whole_lines = harmless(&self.text[..end]).into_owned();
        self.text.replace_range(..end, &whole_lines);
        let parsed = parse(&whole_lines, self.is_continued, theme);
        let ends_in_gap = whole_lines.lines().next_back().is_some_and(|line| line.is_empty());
        let is_last_open = parsed.blocks.last().is_some_and(|last| !last.is_whole(ends_in_gap));
        let settled = (parsed.blocks.len() - usize::from(is_last_open)).max(self.given);
        let rows = draw(parsed.blocks.into_iter().take(settled).skip(self.given), width, theme);
        self.given = settled;

        let last = parsed.last_element;
        if (1..=settled).contains(&last.block) {
            self.text.drain(..last.offset);
            self.given -= last.block;
            self.is_continued = true;
        }
        rows
    }

    /// The rest, as it looks so far.
    pub(crate) fn pending(&self, width: u16, theme: &Theme) -> Vec<Line<'static>> {
        let blocks = parse(&harmless(&self.text), self.is_continued, theme).blocks;
        draw(blocks.into_iter().skip(self.given), width, theme)
    }

    pub(crate) fn finish(self, width: u16, theme: &Theme) -> Vec<Line<'static>> {
        self.pending(width, theme)
    }
}

fn draw(blocks: impl IntoIterator<Item = Block>, width: u16, theme: &Theme) -> Vec<Line<'static>> {
    blocks.into_iter().flat_map(|block| block.draw(width, theme)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PIECES: [&str; 22] = [
        "# Title\n",
        "words with **bold** and `code` 日本語\n",
        "\n",
        "\n\n",
        "- item\n",
        "  - inner\n",
        "-\n",
        "- [x] done\n",
        "1. first\n",
        "   more\n",
        "> quoted\n",
        ">\n",
        "```rust\n",
        "```\n",
        "  ```\n",
        "    indented\n",
        "| a | b |\n",
        "|---|--:|\n",
        "---\n",
        "<div>\n",
        "\n[note]: somewhere\n",
        "a\tb &#27; \x07\r# c\r\n",
    ];

    fn rows(text: &str, width: u16) -> Vec<String> {
        let rows = render(text, width, &Theme::colourless());
        rows.iter().map(|row| row.to_string().trim_end().to_owned()).collect()
    }

    #[test]
    fn a_stream_draws_what_the_whole_text_does_and_fits() {
        let theme = Theme::colourless();
        let mut seed = 1_usize;
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345);
            (seed >> 16) % limit
        };
        for _ in 0..2000 {
            let text: String = (0..8).map(|_| PIECES[below(PIECES.len())]).collect();
            let width = [1, 7, 20, 80][below(4)];
            let (mut stream, mut rows) = (Stream::default(), Vec::new());
            for character in text.chars() {
                stream.push(&character.to_string());
                rows.extend(stream.take_settled(width, &theme));
            }
            rows.extend(stream.finish(width, &theme));
            assert_eq!(rows, render(&text, width, &theme), "{text:?}");
            for row in rows {
                assert!(row.width() <= width.into(), "{text:?}");
                assert!(!row.to_string().contains(char::is_control), "{text:?}");
            }
        }
    }

    #[test]
    fn code_settles_line_by_line_and_a_resize_loses_nothing() {
        let (mut stream, theme) = (Stream::default(), Theme::colourless());
        stream.push("```\nabcdefgh\nij");
        assert_eq!(stream.take_settled(6, &theme).len(), 2);
        assert_eq!(
            stream.finish(80, &theme).iter().map(Line::to_string).collect::<String>(),
            "  ij"
        );
    }

    #[test]
    fn a_link_shows_where_it_leads() {
        assert_eq!(
            rows("[docs](https://a.test) <https://b.test>", 80),
            ["docs (https://a.test) https://b.test"]
        );
        assert_eq!(rows("[1]: https://a.test", 80), ["[1]: https://a.test"]);
    }

    #[test]
    fn a_table_wraps_its_cells_and_then_becomes_a_list() {
        let table = "| Name | Use |\n|-|-|\n| a | one two three |";
        assert_eq!(
            rows(table, 16),
            ["Name  Use", "────  ──────────", "a     one two", "      three"]
        );
        assert_eq!(rows(table, 9), ["Name: a", "Use: one", "two three"]);
    }
}
