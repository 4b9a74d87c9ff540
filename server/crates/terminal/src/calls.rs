//! How a tool call looks: while it runs, when it asks, and folded once it has ended.

use std::path::Path;

use cowrite_agent::{CallContent, CallId, CallStatus, CallSummary, ToolKind};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::theme::Theme;
use crate::{diff, markdown, wrap};

const OUTPUT_LINES: usize = 5;
const DIFF_LINES: usize = 40;
/// More than the lines of a running call can show, so that a flood costs little to draw.
const TAIL_BYTES: usize = 2000;

pub(crate) struct Call {
    pub(crate) id: CallId,
    pub(crate) tool: String,
    pub(crate) summary: CallSummary,
    pub(crate) status: CallStatus,
    pub(crate) content: Vec<CallContent>,
    /// What an approval has already printed.
    pub(crate) shown: Vec<CallContent>,
}

/// What lines are made with.
#[derive(Clone, Copy)]
pub(crate) struct Pen<'a> {
    pub(crate) theme: &'a Theme,
    pub(crate) width: u16,
    pub(crate) cwd: &'a Path,
}

impl Pen<'_> {
    fn inner(self) -> u16 {
        self.width.saturating_sub(2).max(1)
    }

    /// Text that hangs from a mark of one column.
    pub(crate) fn marked(
        self,
        mark: Span<'static>,
        text: &str,
        style: Style,
    ) -> Vec<Line<'static>> {
        let mut lines = indented(wrap::plain(text, style, self.inner()));
        if let Some(first) = lines.first_mut() {
            first.spans.splice(..1, [mark, Span::raw(" ")]);
        }
        lines
    }

    /// As `marked`, cut to one line.
    pub(crate) fn row(self, mark: Span<'static>, text: &str, style: Style) -> Line<'static> {
        Line::from(vec![mark, Span::raw(" "), Span::styled(wrap::clip(text, self.inner()), style)])
    }

    pub(crate) fn aside(self, text: &str) -> Line<'static> {
        self.row(Span::raw(" "), text, self.theme.dim)
    }

    /// The last lines of a text that is still growing.
    pub(crate) fn tail(self, text: &str, count: usize) -> Vec<Line<'static>> {
        let start = text.len().saturating_sub(TAIL_BYTES);
        let end = (start..text.len()).find_map(|start| text.get(start..)).unwrap_or_default();
        let mut lines = self.output(end);
        lines.split_off(lines.len().saturating_sub(count))
    }

    pub(crate) fn output(self, text: &str) -> Vec<Line<'static>> {
        match text.trim_end() {
            "" => Vec::new(),
            text => indented(wrap::plain(text, self.theme.dim, self.inner())),
        }
    }

    /// All of it.
    pub(crate) fn content(self, content: &CallContent) -> Vec<Line<'static>> {
        let (theme, width) = (self.theme, self.inner());
        indented(match content {
            CallContent::Diff { path, old, new } => {
                let name = path.strip_prefix(self.cwd).unwrap_or(path).display();
                let heading = match (old, new) {
                    (None, _) => format!("{name} (new)"),
                    (_, None) => format!("{name} (deleted)"),
                    _ => name.to_string(),
                };
                let hunks = diff::render(path, old.as_deref(), new.as_deref(), width, theme);
                [wrap::plain(&heading, theme.dim, width), hunks].concat()
            }
            CallContent::Command(command) => {
                let line = Line::styled(command.clone(), theme.code);
                let (first, rest) = ([Span::styled("$ ", theme.dim)], [Span::raw("  ")]);
                wrap::beside(&first, &rest, width, |width| wrap::exact(line, width))
            }
            CallContent::Output(text) => wrap::plain(text.trim_end(), theme.text, width),
            CallContent::Note(text) => markdown::render(text, width, theme),
        })
    }
}

fn indented(mut lines: Vec<Line<'static>>) -> Vec<Line<'static>> {
    lines.iter_mut().for_each(|line| line.spans.insert(0, Span::raw("  ")));
    lines
}

impl Call {
    pub(crate) fn running(&self, pen: Pen<'_>) -> Vec<Line<'static>> {
        let mark = Span::styled("○", pen.theme.accent);
        let mut lines = vec![pen.row(mark, &self.summary.title, pen.theme.text)];
        let progress = self.content.iter().rev().find_map(|content| match content {
            CallContent::Output(text) | CallContent::Note(text) => Some(text),
            _ => None,
        });
        lines.extend(progress.map(|text| pen.tail(text, OUTPUT_LINES)).unwrap_or_default());
        lines
    }

    /// Its lines, and whether they leave something out.
    pub(crate) fn ended(&self, pen: Pen<'_>) -> (Vec<Line<'static>>, bool) {
        let has_succeeded = self.status == CallStatus::Completed;
        let mark = match has_succeeded {
            true => Span::styled("✓", pen.theme.success),
            false => Span::styled("✗", pen.theme.error),
        };
        let title = &self.summary.title;
        let mut lines = pen.marked(mark, title, pen.theme.text);
        let news = self.content.iter().filter(|content| match content {
            CallContent::Command(command) if title.contains(command.as_str()) => false,
            content => !self.shown.contains(content),
        });
        let is_lookup =
            matches!(self.summary.kind, ToolKind::Read | ToolKind::Search | ToolKind::Fetch);
        if is_lookup && has_succeeded {
            return (lines, news.count() > 0);
        }
        let mut is_folded = false;
        for content in news {
            let (part, has_more) = folded(content, pen);
            lines.extend(part);
            is_folded |= has_more;
        }
        (lines, is_folded)
    }
}

/// The start of a diff, and the end of an output, which is where a command says how it went.
fn folded(content: &CallContent, pen: Pen<'_>) -> (Vec<Line<'static>>, bool) {
    let (mut lines, most) = match content {
        CallContent::Output(text) => (pen.output(text), OUTPUT_LINES),
        other => (pen.content(other), DIFF_LINES),
    };
    // The note on what is hidden takes a line itself.
    if lines.len() <= most + 1 {
        return (lines, false);
    }
    let hidden = lines.len() - most;
    let range =
        if matches!(content, CallContent::Output(_)) { 0..hidden } else { most..lines.len() };
    lines.splice(range, [pen.aside(&format!("… {hidden} more lines (Ctrl-O shows them)"))]);
    (lines, true)
}
