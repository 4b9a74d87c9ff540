//! What the demo prints. Colour is dropped when stdout is not a terminal.

use std::io::{Stdout, Write};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use similar::{ChangeTag, TextDiff};

use crate::lenses::Lens;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const THOUGHT: Style = FAINT.italic();
const ACCENT: Style = AnsiColor::Cyan.on_default();

pub(crate) struct Screen {
    out: AutoStream<Stdout>,
    /// The style of a streamed line that has not ended.
    streaming: Option<Style>,
}

impl Screen {
    pub(crate) fn new() -> Self {
        Self { out: anstream::stdout(), streaming: None }
    }

    pub(crate) fn heading(&mut self, text: &str) -> Result<()> {
        self.line(BOLD, &format!("\n── {text} ──"))
    }

    pub(crate) fn note(&mut self, text: &str) -> Result<()> {
        self.line(FAINT, text)
    }

    pub(crate) fn prompt(&mut self, text: &str) -> Result<()> {
        self.line(BOLD, &format!("> {text}"))
    }

    pub(crate) fn action(&mut self, title: &str) -> Result<()> {
        self.line(ACCENT, &format!("• {title}"))
    }

    pub(crate) fn stream(&mut self, text: &str) -> Result<()> {
        self.piece(PLAIN, text)
    }

    pub(crate) fn think(&mut self, text: &str) -> Result<()> {
        self.piece(THOUGHT, text)
    }

    pub(crate) fn code(&mut self, text: &str, lenses: &[Lens]) -> Result<()> {
        for (index, line) in (0..).zip(text.lines()) {
            let indent = &line[..line.len() - line.trim_start().len()];
            for lens in lenses.iter().filter(|lens| lens.line == index) {
                self.line(ACCENT, &format!("     {indent}{}", lens.title))?;
            }
            self.line(PLAIN, format!("{:>3}  {line}", index + 1).trim_end())?;
        }
        Ok(())
    }

    pub(crate) fn diff(&mut self, old: &str, new: &str) -> Result<()> {
        let diff = TextDiff::from_lines(old, new);
        for operation in diff.grouped_ops(4).iter().flatten() {
            for change in diff.iter_changes(operation) {
                let (style, sign) = match change.tag() {
                    ChangeTag::Equal => (FAINT, ' '),
                    ChangeTag::Delete => (AnsiColor::Red.on_default(), '-'),
                    ChangeTag::Insert => (AnsiColor::Green.on_default(), '+'),
                };
                self.line(style, format!("  {sign} {}", change.value()).trim_end())?;
            }
        }
        Ok(())
    }

    pub(crate) fn end_line(&mut self) -> Result<()> {
        if self.streaming.take().is_some() {
            writeln!(self.out)?;
        }
        Ok(())
    }

    fn line(&mut self, style: Style, text: &str) -> Result<()> {
        self.end_line()?;
        self.piece(style, text)?;
        self.end_line()
    }

    fn piece(&mut self, style: Style, text: &str) -> Result<()> {
        if self.streaming != Some(style) {
            self.end_line()?;
        }
        self.streaming = Some(style);
        // A real model's text must not be able to drive the terminal.
        let text = cowrite_secrets::harmless(text);
        write!(self.out, "{style}{text}{style:#}")?;
        Ok(self.out.flush()?)
    }
}
