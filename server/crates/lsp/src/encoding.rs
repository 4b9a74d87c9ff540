//! The unit in which the editor counts columns, and conversions from and to it.

use cowrite_graph as graph;
use lsp_types::{ClientCapabilities, Position, PositionEncodingKind, Range};
use ropey::Rope;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    const ALL: [Self; 3] = [Self::Utf8, Self::Utf16, Self::Utf32];

    /// The client's first choice among those we know, or the protocol's default.
    pub(crate) fn negotiate(client: &ClientCapabilities) -> Self {
        let offered = client.general.iter().flat_map(|it| it.position_encodings.iter().flatten());
        offered
            .filter_map(|kind| Self::ALL.into_iter().find(|known| known.kind() == *kind))
            .next()
            .unwrap_or_default()
    }

    pub(crate) fn kind(self) -> PositionEncodingKind {
        match self {
            Self::Utf8 => PositionEncodingKind::UTF8,
            Self::Utf16 => PositionEncodingKind::UTF16,
            Self::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    /// The index of the character at `position`. Every position has one: past the end of a line
    /// means before its line break, past the last line means the end of the text, and inside a
    /// character means its start.
    pub(crate) fn char_index(self, text: &Rope, position: Position) -> usize {
        let Some(line) = text.get_line(position.line as usize) else { return text.len_chars() };
        let line_break = line.chars_at(line.len_chars()).reversed();
        let line_break = line_break.take_while(|it| matches!(it, '\r' | '\n')).count();
        let line = line.slice(..line.len_chars() - line_break);
        let column = position.character as usize;
        let column = match self {
            Self::Utf8 => line.byte_to_char(column.min(line.len_bytes())),
            Self::Utf16 => line.utf16_cu_to_char(column.min(line.len_utf16_cu())),
            Self::Utf32 => column.min(line.len_chars()),
        };
        text.line_to_char(position.line as usize) + column
    }

    /// The position of the character at `index`.
    pub(crate) fn position_at(self, text: &Rope, index: usize) -> Position {
        let line = text.char_to_line(index);
        let before = text.slice(text.line_to_char(line)..index);
        let column = match self {
            Self::Utf8 => before.len_bytes(),
            Self::Utf16 => before.len_utf16_cu(),
            Self::Utf32 => before.len_chars(),
        };
        Position::new(line as u32, column as u32)
    }

    /// `position` as the graph takes it: a line, and a column in bytes.
    pub(crate) fn line_and_byte(self, text: &Rope, position: Position) -> (u32, u32) {
        let index = self.char_index(text, position);
        let line = text.char_to_line(index);
        (line as u32, (text.char_to_byte(index) - text.line_to_byte(line)) as u32)
    }

    pub(crate) fn range(self, range: &graph::Range) -> Range {
        Range::new(self.position(&range.start), self.position(&range.end))
    }

    fn position(self, position: &graph::Position) -> Position {
        let column = match self {
            Self::Utf8 => position.column,
            Self::Utf16 => position.utf16_column,
            Self::Utf32 => position.char_column,
        };
        Position::new(position.line, column)
    }
}
