//! Draws inline: settled lines scroll away, and a live area of changing height follows them.
//!
//! Every move is relative to the cursor. Ratatui's own inline viewport has a fixed height, and
//! waits for the terminal to say where the cursor is, which costs a round trip over SSH.

use std::fmt::Write as _;
use std::io::{self, Write};

use base64::Engine;
use cowrite_secrets::harmless;
use ratatui::backend::IntoCrossterm;
use ratatui::text::Line;

use crate::composer::View;
use crate::tty;

/// A terminal that knows the first of these shows a frame only once it is whole.
const BEGIN_FRAME: &str = "\x1b[?2026h\x1b[?25l";
const END_FRAME: &str = "\x1b[?2026l";
const SHOW_CURSOR: &str = "\x1b[?25h";
const CLEAR_LINE: &str = "\x1b[2K";
const CLEAR_BELOW: &str = "\x1b[J";

pub(crate) struct Screen {
    columns: u16,
    rows: u16,
    live: Vec<Line<'static>>,
    /// Column and row within `live`.
    cursor: (usize, usize),
}

impl Screen {
    pub(crate) fn new() -> Self {
        tty::give_back_on_panic();
        let (columns, rows) = tty::size();
        Self { columns, rows, live: Vec::new(), cursor: (0, 0) }
    }

    /// The last column stays free, because terminals disagree on what writing there does.
    pub(crate) fn width(&self) -> u16 {
        self.columns.saturating_sub(1).max(1)
    }

    pub(crate) fn height(&self) -> u16 {
        self.rows
    }

    /// Takes up a new size. Terminals fold the lines that no longer fit, which moves the cursor.
    pub(crate) fn measure(&mut self) {
        let size = tty::size();
        if size == (self.columns, self.rows) {
            return;
        }
        (self.columns, self.rows) = size;
        let (columns, (x, y)) = (usize::from(self.columns), self.cursor);
        let above = self.live.drain(..).take(y).map(|line| line.width().div_ceil(columns).max(1));
        self.cursor = (0, above.sum::<usize>() + x / columns);
    }

    pub(crate) fn draw(&mut self, settled: &[Line<'static>], view: View) -> io::Result<()> {
        if tty::take()? {
            (self.live, self.cursor) = (Vec::new(), (0, 0));
        }
        let View { mut lines, cursor } = view;
        // A line that has scrolled off could never be drawn again.
        let excess = lines.len().saturating_sub(self.rows.into());
        lines.drain(..excess);
        let last = lines.len().saturating_sub(1);
        let place = cursor.map_or((0, last), |at| {
            (usize::from(at.x), usize::from(at.y).saturating_sub(excess).min(last))
        });

        let mut frame = format!("{BEGIN_FRAME}\r");
        step(&mut frame, self.cursor.1, 'A');
        for line in settled {
            paint(&mut frame, line);
            frame.push_str("\r\n");
        }
        for (row, line) in lines.iter().enumerate().take(last) {
            if !settled.is_empty() || self.live.get(row) != Some(line) {
                paint(&mut frame, line);
            }
            frame.push_str("\r\n");
        }
        paint(&mut frame, lines.last().unwrap_or(&Line::default()));
        frame.extend([CLEAR_BELOW, "\r"]);
        step(&mut frame, last - place.1, 'A');
        step(&mut frame, place.0, 'C');
        frame.extend([if cursor.is_some() { SHOW_CURSOR } else { "" }, END_FRAME]);
        (self.live, self.cursor) = (lines, place);
        send(&frame)
    }

    /// Takes the live area away, and leaves the terminal to another program until the next frame.
    pub(crate) fn leave(&mut self, settled: &[Line<'static>]) -> io::Result<()> {
        let drawn = self.draw(settled, View { lines: Vec::new(), cursor: None });
        tty::give_back();
        drawn
    }

    pub(crate) fn clear(&mut self) -> io::Result<()> {
        (self.live, self.cursor) = (Vec::new(), (0, 0));
        send("\x1b[H\x1b[2J")
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        tty::give_back();
    }
}

pub(crate) fn ring() -> io::Result<()> {
    send("\x07")
}

/// Asks the terminal itself to copy (OSC 52), which works at the far end of SSH too.
pub(crate) fn copy(text: &str) -> io::Result<()> {
    send(&format!("\x1b]52;c;{}\x07", base64::engine::general_purpose::STANDARD.encode(text)))
}

pub(crate) fn send(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

/// A count of zero would move by one.
fn step(frame: &mut String, count: usize, direction: char) {
    if count > 0 {
        let _ = write!(frame, "\x1b[{count}{direction}");
    }
}

/// The last guard: whatever made the line, no control character in it reaches the terminal.
fn paint(frame: &mut String, line: &Line<'_>) {
    frame.push_str(CLEAR_LINE);
    for span in &line.spans {
        let style: crossterm::style::ContentStyle = line.style.patch(span.style).into_crossterm();
        let _ =
            write!(frame, "{}", style.apply(harmless(&span.content).replace(['\n', '\t'], " ")));
    }
}
