//! Where the user writes a message. Like every widget, it takes keys and gives a [`View`], and
//! never touches the terminal.

mod attach;
mod buffer;
mod layout;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU16, Ordering};

use cowrite_agent::CommandInfo;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Position;
use ratatui::text::{Line, Span};

pub(crate) use self::attach::blocks;
pub(crate) use self::buffer::{Buffer, Chord};
pub(crate) use self::layout::position;
use crate::completion::Completion;
use crate::history::History;
use crate::theme::Theme;
use crate::wrap;

pub(crate) const MARGIN: &str = "> ";

#[derive(Default)]
pub(crate) struct View {
    pub(crate) lines: Vec<Line<'static>>,
    /// Counted from the first line.
    pub(crate) cursor: Option<Position>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Typed {
    Handled,
    /// The key is the chat's.
    Ignored,
    Submit(String),
}

pub(crate) struct Composer {
    buffer: Buffer,
    completion: Completion,
    history: History,
    recall: Option<Recall>,
    search: Option<Search>,
    /// As last drawn, since Up and Down move by the rows that the user sees.
    width: AtomicU16,
}

/// An earlier message is in the buffer, and the draft waits for the user to come back.
struct Recall {
    age: usize,
    draft: String,
}

#[derive(Default)]
struct Search {
    query: Buffer,
    /// The match's age and text.
    found: Option<(usize, String)>,
}

impl Composer {
    pub(crate) fn new(cwd: PathBuf, history_file: PathBuf) -> Self {
        Self {
            buffer: Buffer::default(),
            completion: Completion::new(cwd),
            history: History::new(history_file),
            recall: None,
            search: None,
            width: AtomicU16::new(u16::MAX),
        }
    }

    pub(crate) fn set_commands(&mut self, commands: Vec<CommandInfo<String>>) {
        self.completion.set_commands(commands);
    }

    pub(crate) fn text(&self) -> &str {
        self.buffer.text()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.text().is_empty()
    }

    /// Undo brings back what it replaces.
    pub(crate) fn set_text(&mut self, text: String) {
        self.buffer.set(&text.replace("\r\n", "\n"));
        self.completion.close();
        (self.recall, self.search) = (None, None);
    }

    pub(crate) fn paste(&mut self, text: &str) {
        if let Some(search) = &mut self.search {
            search.query.insert(text);
            search.restart(&mut self.history);
        } else {
            self.buffer.insert(text);
            self.completion.close();
        }
    }

    /// Resolves when the view has changed without a key. Cancel-safe.
    pub(crate) async fn changed(&mut self) {
        self.completion.files_listed().await;
    }

    pub(crate) fn key(&mut self, key: KeyEvent) -> Typed {
        use Chord::{Alt, Ctrl, Plain};
        use KeyCode::{Char, Down, Enter, Up};

        let chord = match Chord::from(key) {
            Plain(Enter) if key.modifiers.contains(KeyModifiers::SHIFT) => Alt(Enter),
            chord => chord,
        };
        if self.search_key(chord) || self.completion.key(chord, &mut self.buffer) {
            return Typed::Handled;
        }
        match chord {
            Plain(Enter) => return self.enter(),
            Alt(Enter) | Ctrl(Enter | Char('j')) => self.paste("\n"),
            Plain(Up) | Ctrl(Char('p')) => self.step(-1),
            Plain(Down) | Ctrl(Char('n')) => self.step(1),
            Ctrl(Char('r')) => {
                self.completion.close();
                self.search = Some(Search::default());
            }
            Ctrl(Char('d')) if self.is_empty() => return Typed::Ignored,
            _ => return self.edit(chord),
        }
        Typed::Handled
    }

    fn edit(&mut self, chord: Chord) -> Typed {
        let length = self.text().len();
        if !self.buffer.key(chord) {
            return Typed::Ignored;
        }
        if self.text().len() == length {
            self.completion.close();
        } else {
            self.completion.follow(&self.buffer);
        }
        Typed::Handled
    }

    fn enter(&mut self) -> Typed {
        self.completion.close();
        let cursor = self.buffer.cursor();
        // The one way to a new line that every terminal can send.
        if self.text()[..cursor].ends_with('\\') {
            self.buffer.replace(cursor - 1..cursor, "\n");
            return Typed::Handled;
        }
        let text = self.text().trim_end().to_owned();
        if text.is_empty() {
            return Typed::Handled;
        }
        self.history.add(&text);
        self.set_text(String::new());
        Typed::Submit(text)
    }

    /// Moves by a row, and past the first or last row through the history.
    fn step(&mut self, step: isize) {
        self.completion.close();
        let room = layout::room(self.width.load(Ordering::Relaxed), MARGIN);
        if self.buffer.move_by_row(step, room) {
            return;
        }
        let age = match &self.recall {
            Some(recall) => recall.age.checked_add_signed(-step),
            None => (step < 0).then_some(0),
        };
        if let Some(age) = age {
            self.recall(age);
        } else if let Some(recall) = self.recall.take() {
            self.buffer.set(&recall.draft);
        }
    }

    fn recall(&mut self, age: usize) {
        let Some(entry) = self.history.newest_first().nth(age) else { return };
        let draft = self.recall.take().map_or_else(|| self.buffer.text().into(), |old| old.draft);
        self.buffer.set(entry);
        self.recall = Some(Recall { age, draft });
    }

    /// Whether a search has used the key.
    fn search_key(&mut self, chord: Chord) -> bool {
        use Chord::{Ctrl, Plain};
        use KeyCode::{Backspace, Char, Down, Enter, Esc, Tab, Up};

        let Some(search) = &mut self.search else { return false };
        match chord {
            Plain(Esc) | Ctrl(Char('c' | 'g')) => self.search = None,
            Ctrl(Char('r')) | Plain(Up) => search.older(&mut self.history),
            Ctrl(Char('s')) | Plain(Down) => search.newer(&mut self.history),
            Plain(Char(_) | Backspace) | Ctrl(Char('h' | 'u' | 'w')) => {
                search.query.key(chord);
                search.restart(&mut self.history);
            }
            _ => {
                if let Some((age, _)) = self.search.take().and_then(|search| search.found) {
                    self.recall(age);
                }
                return matches!(chord, Plain(Enter | Tab));
            }
        }
        true
    }

    pub(crate) fn view(&self, width: u16, height: u16, theme: &Theme) -> View {
        self.width.store(width, Ordering::Relaxed);
        if let Some(search) = &self.search {
            return search.view(width, height, theme);
        }
        let below = self.completion.lines(width, height.saturating_sub(1), theme);
        let height = height.saturating_sub(u16::try_from(below.len()).unwrap_or(height));
        let mut view =
            self.buffer.view(Span::styled(MARGIN, theme.prompt), theme.text, width, height);
        view.lines.extend(below);
        view
    }
}

impl Search {
    fn restart(&mut self, history: &mut History) {
        self.found = None;
        self.older(history);
    }

    fn older(&mut self, history: &mut History) {
        let from = self.found.as_ref().map_or(0, |(age, _)| age + 1);
        let older = history.containing(self.query.text()).find(|(age, _)| *age >= from);
        self.found = older.map(|(age, text)| (age, text.into())).or(self.found.take());
    }

    fn newer(&mut self, history: &mut History) {
        let until = self.found.as_ref().map_or(0, |(age, _)| *age);
        let newer = history.containing(self.query.text()).take_while(|(age, _)| *age < until);
        self.found = newer.last().map(|(age, text)| (age, text.into())).or(self.found.take());
    }

    fn view(&self, width: u16, height: u16, theme: &Theme) -> View {
        let margin = Span::styled("History: ", theme.prompt);
        let mut view = self.query.view(margin, theme.text, width, height.min(1));
        view.lines.extend(match &self.found {
            Some((_, text)) => wrap::plain(text, theme.text, width),
            None if self.query.text().is_empty() => wrap::plain("Type to search", theme.dim, width),
            None => wrap::plain("No match", theme.dim, width),
        });
        view.lines.truncate(height.into());
        view
    }
}
