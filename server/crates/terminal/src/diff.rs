//! Draws a change to a file as hunks with line numbers. Nothing that changes is left out, since
//! the user approves what they see.

use std::path::Path;
use std::time::Duration;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use similar::{DiffTag, TextDiff};

use crate::highlight::Highlighter;
use crate::theme::Theme;
use crate::wrap;

const CONTEXT: usize = 3;
/// After this the diff is coarser, and still right.
const BUDGET: Duration = Duration::from_millis(100);

/// `None` stands for a file that does not exist. A removed line has its old number, and the
/// others their new one.
pub(crate) fn render(
    path: &Path,
    old: Option<&str>,
    new: Option<&str>,
    width: u16,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let [old, new] =
        [old, new].map(|text| text.unwrap_or_default().split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(BUDGET).diff_slices(&old, &new);
    let language = path.extension().unwrap_or_default().to_string_lossy();
    let mut sheet = Sheet {
        rows: Vec::new(),
        digits: old.len().max(new.len()).to_string().len(),
        shows_crlf: line_ends(&old).zip(line_ends(&new)).is_some_and(|(old, new)| old != new),
        width,
        theme,
    };
    let mut highlighter = Highlighter::new(&language);
    let mut highlighted = 0;
    for (index, hunk) in diff.grouped_ops(CONTEXT).iter().enumerate() {
        if index > 0 {
            let gap = format!("{:>1$}", "⋮", sheet.digits);
            sheet.rows.extend(wrap::plain(&gap, theme.dim, width));
        }
        for change in hunk {
            if change.tag() != DiffTag::Equal {
                change.old_range().for_each(|at| sheet.changed(at, '-', old[at], theme.removed));
                change.new_range().for_each(|at| sheet.changed(at, '+', new[at], theme.added));
                continue;
            }
            for at in change.new_range() {
                // The lines before may have opened a comment or a string.
                for skipped in &new[highlighted..at] {
                    highlighter.line(without_end(skipped), theme);
                }
                highlighted = at + 1;
                sheet.row(at, Span::raw("  "), highlighter.line(without_end(new[at]), theme));
            }
        }
    }
    sheet.rows
}

struct Sheet<'a> {
    rows: Vec<Line<'static>>,
    digits: usize,
    /// Whether the line ends change, which would otherwise look like no change.
    shows_crlf: bool,
    width: u16,
    theme: &'a Theme,
}

impl Sheet<'_> {
    fn changed(&mut self, index: usize, sign: char, text: &str, style: Style) {
        let mut line = Line::from(Span::styled(without_end(text).to_owned(), style));
        if !text.ends_with('\n') {
            line.push_span(Span::styled(" (no newline)", self.theme.dim));
        } else if self.shows_crlf && text.ends_with("\r\n") {
            line.push_span(Span::styled("␍", self.theme.dim));
        }
        self.row(index, Span::styled(format!("{sign} "), style), line);
    }

    fn row(&mut self, index: usize, sign: Span<'static>, line: Line<'static>) {
        let number = Span::styled(format!("{:>1$} ", index + 1, self.digits), self.theme.dim);
        let rest = [Span::raw(" ".repeat(self.digits + 1)), sign.clone()];
        let rows = wrap::beside(&[number, sign], &rest, self.width, |room| wrap::exact(line, room));
        self.rows.extend(rows);
    }
}

/// Whether any line ends in CRLF and whether any ends in a bare LF, unless there are no lines.
fn line_ends(lines: &[&str]) -> Option<(bool, bool)> {
    let mut ends = lines.iter().map(|line| line.len() - without_end(line).len());
    (!lines.is_empty()).then(|| (ends.clone().any(|end| end == 2), ends.any(|end| end == 1)))
}

fn without_end(line: &str) -> &str {
    line.strip_suffix("\r\n").or_else(|| line.strip_suffix('\n')).unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(old: Option<&str>, new: &str, width: u16) -> Vec<String> {
        let rows = render(Path::new("a.rs"), old, Some(new), width, &Theme::colourless());
        rows.iter().map(Line::to_string).collect()
    }

    #[test]
    fn distant_changes_are_separate_hunks() {
        let old = "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n";
        let rows = rows(Some(old), &old.replace('a', "A").replace("j\n", ""), 20);
        let expected = " 1 - a| 1 + A| 2   b| 3   c| 4   d| ⋮| 7   g| 8   h| 9   i|10 - j";
        assert_eq!(rows.join("|"), expected);
    }

    #[test]
    fn no_change_is_hidden() {
        assert_eq!(rows(None, "ab\x1b cd\re\n", 8), ["1 + ab␛ ", "  + cd␍e"]);
        assert_eq!(rows(Some("a\r\n"), "a\n", 20), ["1 - a␍", "1 + a"]);
        assert_eq!(rows(Some("a\n"), "a", 20), ["1 - a", "1 + a (no newline)"]);
    }
}
