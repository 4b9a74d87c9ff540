//! Lays out a table: in columns whose cells wrap, or as a list where columns would be too narrow.

use pulldown_cmark::Alignment;
use ratatui::text::{Line, Span};

use crate::theme::Theme;
use crate::wrap;

const GUTTER: &str = "  ";
/// No column is squeezed below this.
const NARROWEST: u16 = 8;

pub(super) struct Table {
    alignments: Vec<Alignment>,
    /// Row by row, from the head. The parser gives every row one cell for each column.
    cells: Vec<Line<'static>>,
}

impl Table {
    pub(super) fn new(alignments: Vec<Alignment>) -> Self {
        Self { alignments, cells: Vec::new() }
    }

    pub(super) fn push(&mut self, cell: Line<'static>) {
        self.cells.push(cell);
    }

    pub(super) fn draw(&self, width: u16, theme: &Theme) -> Vec<Line<'static>> {
        let Some(widths) = self.widths(width) else { return self.as_list(width) };
        let rules: Vec<Line<'static>> = (widths.iter())
            .map(|&width| Span::styled("─".repeat(width.into()), theme.dim).into())
            .collect();
        let rows = self.rows().take(1).chain([&rules[..]]).chain(self.rows().skip(1));
        rows.flat_map(|row| self.in_columns(row, &widths)).collect()
    }

    fn rows(&self) -> impl Iterator<Item = &[Line<'static>]> {
        self.cells.chunks(self.alignments.len().max(1))
    }

    /// Takes from the widest column until all fit.
    fn widths(&self, room: u16) -> Option<Vec<u16>> {
        let mut widths = vec![1; self.alignments.len()];
        for row in self.rows() {
            for (width, cell) in widths.iter_mut().zip(row) {
                let widest = wrap::exact(cell.clone(), room).iter().map(Line::width).max();
                *width = u16::try_from(widest.unwrap_or(0)).unwrap_or(room).max(*width);
            }
        }
        let needed: usize = widths.iter().map(|&width| usize::from(width) + GUTTER.len()).sum();
        for _ in usize::from(room) + GUTTER.len()..needed {
            *widths.iter_mut().max().filter(|widest| **widest > NARROWEST)? -= 1;
        }
        Some(widths)
    }

    fn in_columns(&self, row: &[Line<'static>], widths: &[u16]) -> Vec<Line<'static>> {
        let cells: Vec<_> =
            row.iter().zip(widths).map(|(cell, &width)| wrap::line(cell.clone(), width)).collect();
        let mut lines = vec![Line::default(); cells.iter().map(Vec::len).max().unwrap_or(0)];
        let mut column_start = 0;
        for ((cell, &width), alignment) in cells.into_iter().zip(widths).zip(&self.alignments) {
            for (line, part) in lines.iter_mut().zip(cell) {
                let spare = usize::from(width).saturating_sub(part.width());
                let start = match alignment {
                    Alignment::Right => column_start + spare,
                    Alignment::Center => column_start + spare / 2,
                    Alignment::Left | Alignment::None => column_start,
                };
                line.push_span(" ".repeat(start.saturating_sub(line.width())));
                line.spans.extend(part.spans);
            }
            column_start += usize::from(width) + GUTTER.len();
        }
        lines
    }

    fn as_list(&self, width: u16) -> Vec<Line<'static>> {
        let head = self.rows().next().unwrap_or_default();
        if self.cells.len() == head.len() {
            return head.iter().flat_map(|name| wrap::line(name.clone(), width)).collect();
        }
        let entry = |(name, cell): (&Line<'static>, &Line<'static>)| {
            wrap::line([&name.spans[..], &[Span::raw(": ")], &cell.spans].concat().into(), width)
        };
        let records: Vec<Vec<_>> =
            self.rows().skip(1).map(|row| head.iter().zip(row).flat_map(entry).collect()).collect();
        records.join(&Line::default())
    }
}
