//! Turns a process's output into a screen, and answers its queries as a plain terminal would.

use std::borrow::Cow;
use std::mem::take;
use std::num::NonZeroU16;

use vt100::{Callbacks, Cell, Parser, Screen};

const SCROLLBACK: usize = 10_000;
/// Starts a frame that the terminal should show only when it is whole.
const BEGIN_FRAME: &[u8] = b"\x1b[?2026h";
const END_FRAME: &[u8] = b"\x1b[?2026l";

pub(super) struct Emulator {
    parser: Parser<Answers>,
    raw: Vec<u8>,
    pub(super) is_closed: bool,
}

impl Emulator {
    pub(super) fn new(columns: u16, rows: u16) -> Self {
        let answers = Answers(String::new());
        let parser = Parser::new_with_callbacks(extent(rows), extent(columns), SCROLLBACK, answers);
        Self { parser, raw: Vec::new(), is_closed: false }
    }

    /// Gives what the terminal says in reply.
    pub(super) fn process(&mut self, bytes: &[u8]) -> String {
        self.raw.extend(bytes);
        self.parser.process(bytes);
        take(&mut self.parser.callbacks_mut().0)
    }

    pub(super) fn resize(&mut self, columns: u16, rows: u16) {
        self.parser.set_size(extent(rows), extent(columns));
    }

    pub(super) fn is_mid_frame(&self) -> bool {
        let mut marks = self.raw.windows(BEGIN_FRAME.len());
        marks.rfind(|mark| [BEGIN_FRAME, END_FRAME].contains(mark)) == Some(BEGIN_FRAME)
    }

    pub(super) fn screen(&self) -> &Screen {
        self.parser.screen()
    }

    pub(super) fn raw(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.raw)
    }

    pub(super) fn text(&self) -> String {
        join(self.rows())
    }

    /// The scrollback, then the screen.
    pub(super) fn all_text(&mut self) -> String {
        let mut rows = Vec::new();
        self.parser.screen_mut().set_scrollback(usize::MAX);
        let mut above = self.screen().scrollback();
        while above > 0 {
            let before = rows.len();
            rows.extend(self.rows().take(above));
            above -= rows.len() - before;
            self.parser.screen_mut().set_scrollback(above);
        }
        join(rows.into_iter().chain(self.rows()))
    }

    pub(super) fn cell_at(&self, text: &str) -> Option<Cell> {
        let screen = self.screen();
        let row = self.rows().position(|row| row.contains(text))?;
        let row = u16::try_from(row).ok()?;
        let columns = screen.size().1.get();
        let rest = |column| screen.contents_between(row, column, row, columns);
        let column = (0..columns).find(|&column| rest(column).starts_with(text))?;
        screen.cell(row, column).cloned()
    }

    fn rows(&self) -> impl Iterator<Item = String> + '_ {
        self.screen().rows(0, self.screen().size().1.get())
    }
}

struct Answers(String);

impl Callbacks for Answers {
    fn unhandled_csi(
        &mut self,
        screen: &mut Screen,
        intermediate: Option<u8>,
        _: Option<u8>,
        parameters: &[&[u16]],
        action: char,
    ) {
        match (intermediate, parameters, action) {
            (None, [[6]], 'n') => {
                let (row, column) = screen.cursor_position();
                self.0.push_str(&format!("\x1b[{};{}R", row + 1, column + 1));
            }
            (None, _, 'c') => self.0.push_str("\x1b[?62;22c"),
            _ => {}
        }
    }
}

fn extent(cells: u16) -> NonZeroU16 {
    NonZeroU16::new(cells).expect("a terminal has at least one cell")
}

fn join(rows: impl Iterator<Item = String>) -> String {
    let text: String = rows.map(|row| format!("{}\n", row.trim_end())).collect();
    text.trim_end().to_owned()
}
