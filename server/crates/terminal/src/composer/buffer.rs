//! Text with a cursor, edited by readline's keys.
//!
//! The text is kept as it was given, control characters and all: `layout` makes it harmless.

use std::collections::VecDeque;
use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use unicode_segmentation::UnicodeSegmentation;

const MOST_UNDO_STEPS: usize = 100;

/// A key, with the one modifier that matters to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Chord {
    Plain(KeyCode),
    Ctrl(KeyCode),
    Alt(KeyCode),
}

impl From<KeyEvent> for Chord {
    fn from(KeyEvent { code, modifiers, .. }: KeyEvent) -> Self {
        match (modifiers.contains(KeyModifiers::CONTROL), modifiers.contains(KeyModifiers::ALT)) {
            (true, false) => Self::Ctrl(code),
            (false, true) => Self::Alt(code),
            // Windows reports AltGr as both.
            _ => Self::Plain(code),
        }
    }
}

/// A run of one kind is undone together, and a run of cuts is yanked together.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Action {
    Type,
    Erase,
    Cut,
    #[default]
    Other,
}

#[derive(Default)]
pub(crate) struct Buffer {
    text: String,
    /// A byte offset between graphemes.
    cursor: usize,
    cut: String,
    undo: VecDeque<(String, usize)>,
    last: Action,
}

impl Buffer {
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn cursor(&self) -> usize {
        self.cursor
    }

    pub(crate) fn set(&mut self, text: &str) {
        self.replace(0..self.text.len(), text);
    }

    /// Terminals paste a line break as a carriage return.
    pub(crate) fn insert(&mut self, text: &str) {
        self.replace(self.cursor..self.cursor, &text.replace("\r\n", "\n").replace('\r', "\n"));
    }

    pub(crate) fn replace(&mut self, range: Range<usize>, text: &str) {
        self.change(range, text, Action::Other);
    }

    pub(crate) fn move_to(&mut self, offset: usize) {
        self.cursor = offset;
        self.last = Action::Other;
    }

    /// Whether it is an editing key.
    pub(crate) fn key(&mut self, chord: Chord) -> bool {
        use Chord::{Alt, Ctrl, Plain};
        use KeyCode::{Backspace, Char, Delete, End, Home, Left, Right};

        let here = self.cursor;
        match chord {
            Plain(Char(character)) => self.type_in(character),
            Plain(Left) | Ctrl(Char('b')) => self.move_to(self.before(here)),
            Plain(Right) | Ctrl(Char('f')) => self.move_to(self.after(here)),
            Ctrl(Left) | Alt(Left | Char('b')) => self.move_to(self.word_start(is_word)),
            Ctrl(Right) | Alt(Right | Char('f')) => self.move_to(self.word_end()),
            Plain(Home) | Ctrl(Char('a')) => self.move_to(self.line_start()),
            Plain(End) | Ctrl(Char('e')) => self.move_to(self.line_end()),
            Ctrl(Home) | Alt(Char('<')) => self.move_to(0),
            Ctrl(End) | Alt(Char('>')) => self.move_to(self.text.len()),
            Plain(Backspace) | Ctrl(Char('h')) => {
                self.change(self.before(here)..here, "", Action::Erase);
            }
            Plain(Delete) | Ctrl(Char('d')) => {
                self.change(here..self.after(here), "", Action::Erase);
            }
            Ctrl(Char('w')) => self.cut(self.word_start(is_visible)..here),
            Alt(Backspace) | Ctrl(Backspace) => self.cut(self.word_start(is_word)..here),
            Alt(Char('d')) | Ctrl(Delete) => self.cut(here..self.word_end()),
            // At the edge of a line, these take the line break.
            Ctrl(Char('u')) => self.cut(self.line_start().min(self.before(here))..here),
            Ctrl(Char('k')) => self.cut(here..self.line_end().max(self.after(here))),
            Ctrl(Char('y')) => self.replace(here..here, &self.cut.clone()),
            Ctrl(Char('t')) => self.transpose(),
            // Most terminals send one byte for all three.
            Ctrl(Char('_' | '/' | '7')) => self.undo(),
            _ => return false,
        }
        true
    }

    fn type_in(&mut self, character: char) {
        if character.is_whitespace() {
            self.last = Action::Other;
        }
        self.change(self.cursor..self.cursor, character.encode_utf8(&mut [0; 4]), Action::Type);
    }

    fn change(&mut self, range: Range<usize>, text: &str, action: Action) {
        if range.is_empty() && text.is_empty() {
            return;
        }
        if action == Action::Other || action != self.last {
            if self.undo.len() == MOST_UNDO_STEPS {
                self.undo.pop_front();
            }
            self.undo.push_back((self.text.clone(), self.cursor));
        }
        self.last = action;
        let end = range.start + text.len();
        self.text.replace_range(range, text);
        // The edit may have joined two graphemes into one.
        self.cursor = if end == 0 { 0 } else { self.after(self.before(end)) };
    }

    fn cut(&mut self, range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        if self.last != Action::Cut {
            self.cut.clear();
        }
        let at = if range.start < self.cursor { 0 } else { self.cut.len() };
        self.cut.insert_str(at, &self.text[range.clone()]);
        self.change(range, "", Action::Cut);
    }

    fn transpose(&mut self) {
        let at_end = self.cursor == self.line_end();
        let middle = if at_end { self.before(self.cursor) } else { self.cursor };
        if middle > self.line_start() {
            let (start, end) = (self.before(middle), self.after(middle));
            let swapped = [&self.text[middle..end], &self.text[start..middle]].concat();
            self.replace(start..end, &swapped);
        }
    }

    fn undo(&mut self) {
        if let Some((text, cursor)) = self.undo.pop_back() {
            self.text = text;
            self.move_to(cursor);
        }
    }

    fn before(&self, offset: usize) -> usize {
        offset - self.text[..offset].graphemes(true).next_back().map_or(0, str::len)
    }

    fn after(&self, offset: usize) -> usize {
        offset + self.text[offset..].graphemes(true).next().map_or(0, str::len)
    }

    fn line_start(&self) -> usize {
        self.text[..self.cursor].rfind('\n').map_or(0, |at| at + 1)
    }

    fn line_end(&self) -> usize {
        self.text[self.cursor..].find('\n').map_or(self.text.len(), |at| self.cursor + at)
    }

    fn word_start(&self, belongs: fn(&str) -> bool) -> usize {
        self.cursor - through_word(self.text[..self.cursor].graphemes(true).rev(), belongs)
    }

    fn word_end(&self) -> usize {
        self.cursor + through_word(self.text[self.cursor..].graphemes(true), is_word)
    }
}

/// The bytes up to the far end of the next word.
fn through_word<'a>(graphemes: impl Iterator<Item = &'a str>, belongs: fn(&str) -> bool) -> usize {
    let mut inside = false;
    let passed = graphemes.take_while(|grapheme| {
        inside |= belongs(grapheme);
        !inside || belongs(grapheme)
    });
    passed.map(str::len).sum()
}

fn is_word(grapheme: &str) -> bool {
    grapheme.starts_with(char::is_alphanumeric)
}

fn is_visible(grapheme: &str) -> bool {
    !grapheme.starts_with(char::is_whitespace)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `|` is the cursor. A small letter is pressed with Ctrl, and a capital with Alt.
    fn edited(text: &str, keys: &str) -> String {
        let mut buffer = Buffer::default();
        buffer.set(&text.replace('|', ""));
        buffer.move_to(text.find('|').unwrap());
        for key in keys.chars() {
            let code = KeyCode::Char(key.to_ascii_lowercase());
            assert!(buffer.key(if key.is_uppercase() {
                Chord::Alt(code)
            } else {
                Chord::Ctrl(code)
            }));
        }
        format!("{}|{}", &buffer.text[..buffer.cursor], &buffer.text[buffer.cursor..])
    }

    #[test]
    fn keys_do_what_they_do_in_readline() {
        for (before, keys, after) in [
            ("one\ntw|o", "a", "one\n|two"),
            ("o|ne\ntwo", "e", "one|\ntwo"),
            ("a src/main.rs |", "w", "a |"),
            ("a src/main.rs|", "BB", "a src/|main.rs"),
            ("|  one two", "D", "| two"),
            ("one|\ntwo", "k", "one|two"),
            ("a b c|", "wway", "b c|a "),
            ("|a\nb", "kkkyy", "a\nba\nb|"),
            ("teh|", "t", "the|"),
            ("one two|", "u_", "one two|"),
            ("|", "bfhdwukytBFD_", "|"),
        ] {
            assert_eq!(edited(before, keys), after, "{before:?} {keys}");
        }
    }

    #[test]
    fn a_grapheme_is_one_step() {
        assert_eq!(edited("a👩\u{200d}💻|", "h"), "a|");
        assert_eq!(edited("|e\u{301}日", "f"), "e\u{301}|日");
        assert_eq!(edited("🇫🇷🇯🇵|", "t"), "🇯🇵🇫🇷|");
        assert_eq!(edited("🇫x|🇷", "h"), "🇫🇷|");
    }
}
