//! Columns of plain text.

use std::ops::Range;

use cowrite_secrets::harmless_line;
use unicode_width::UnicodeWidthStr;

/// A line for each row, with its cells made harmless. The `numbers` columns align to the right.
pub fn table(rows: &[Vec<String>], numbers: Range<usize>) -> String {
    let rows: Vec<Vec<_>> =
        rows.iter().map(|row| row.iter().map(|cell| harmless_line(cell)).collect()).collect();
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (column, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        widths[column] = cell.width().max(widths[column]);
    }
    let mut text = String::new();
    for row in &rows {
        let padded = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
            let gap = " ".repeat(width - cell.width());
            if numbers.contains(&column) { gap + cell } else { format!("{cell}{gap}") }
        });
        text += padded.collect::<Vec<_>>().join("  ").trim_end();
        text.push('\n');
    }
    text
}
