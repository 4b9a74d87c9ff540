//! Places in files. Facts hold byte offsets; [`Lines`] turns them into positions without the text.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A place in a file, counted from zero, with its column in each unit that an editor may ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// Lines end at `\n`, `\r\n` or `\r`.
    pub line: u32,
    /// In UTF-8 bytes.
    pub column: u32,
    pub utf16_column: u32,
    /// In Unicode scalar values.
    pub char_column: u32,
}

/// From `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub path: Arc<Path>,
    pub range: Range,
}

/// A half-open range of byte offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub(crate) fn new(start: u32, end: u32) -> Self {
        Self { start, end }
    }

    pub(crate) fn empty(at: u32) -> Self {
        Self::new(at, at)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.start >= self.end
    }

    pub(crate) fn contains(self, offset: u32) -> bool {
        self.start <= offset && offset < self.end
    }

    /// Whether a cursor at `offset` is on the token, which includes just after it.
    pub(crate) fn touches(self, offset: u32) -> bool {
        !self.is_empty() && self.start <= offset && offset <= self.end
    }

    pub(crate) fn text(self, source: &str) -> &str {
        source.get(self.start as usize..self.end as usize).unwrap_or_default()
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Lines {
    /// Where each line but the first starts.
    starts: Vec<u32>,
    /// The offset and UTF-8 length of each character outside ASCII.
    wide: Vec<(u32, u8)>,
}

impl Lines {
    pub(crate) fn new(text: &str) -> Self {
        let (mut lines, bytes) = (Self::default(), text.as_bytes());
        for (offset, &byte) in (0u32..).zip(bytes) {
            match byte {
                b'\r' if bytes.get(offset as usize + 1) == Some(&b'\n') => {}
                b'\n' | b'\r' => lines.starts.push(offset + 1),
                0xC0.. => lines.wide.push((offset, byte.leading_ones() as u8)),
                _ => {}
            }
        }
        lines
    }

    fn start(&self, line: u32) -> Option<u32> {
        line.checked_sub(1).map_or(Some(0), |index| self.starts.get(index as usize).copied())
    }

    /// A column past the end of its line means that end.
    pub(crate) fn offset(&self, line: u32, column: u32) -> Option<u32> {
        let offset = self.start(line)?.saturating_add(column);
        Some(self.starts.get(line as usize).map_or(offset, |next| offset.min(next - 1)))
    }

    pub(crate) fn range(&self, span: Span) -> Range {
        Range { start: self.position(span.start), end: self.position(span.end) }
    }

    fn position(&self, offset: u32) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset) as u32;
        let start = self.start(line).unwrap_or_default();
        let column = offset - start;
        let mut position = Position { line, column, utf16_column: column, char_column: column };
        let first = self.wide.partition_point(|&(at, _)| at < start);
        for &(_, length) in
            self.wide[first..].iter().take_while(|&&(at, length)| at + u32::from(length) <= offset)
        {
            position.char_column -= u32::from(length) - 1;
            position.utf16_column -= u32::from(length) - if length == 4 { 2 } else { 1 };
        }
        position
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_columns_in_every_unit_after_every_kind_of_line_end() {
        let text = "é\r\na\rb\né😀x";
        let position = Lines::new(text).position(text.len() as u32 - 1);
        assert_eq!(position, Position { line: 3, column: 6, utf16_column: 3, char_column: 2 });
    }
}
