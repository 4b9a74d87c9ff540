//! Turns a command's bytes into plain text, however they are cut into pieces: valid UTF-8 with no
//! escape sequences, no NUL and no provider key.

use cowrite_config::redact;

const ESCAPE: char = '\x1b';
const BELL: char = '\x07';

pub(super) struct Cleaner {
    /// A terminal ends lines with CRLF. On a pipe, a CR is part of the data.
    is_terminal: bool,
    /// The start of a character.
    partial: Vec<u8>,
    place: Place,
    /// Whether the last character kept was other than a line end.
    is_in_line: bool,
    redactor: redact::Stream,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Text,
    AfterReturn,
    /// After ESC.
    Escape,
    /// After `ESC [`: colours and cursor movements.
    Control,
    /// After `ESC ]` and the like: titles and links.
    Title,
}

impl Cleaner {
    pub(super) fn new(is_terminal: bool) -> Self {
        let redactor = redact::Stream::default();
        Self { is_terminal, partial: Vec::new(), place: Place::Text, is_in_line: false, redactor }
    }

    pub(super) fn push(&mut self, piece: &[u8]) -> String {
        let mut bytes = std::mem::take(&mut self.partial);
        bytes.extend_from_slice(piece);
        self.partial = bytes.split_off(whole_characters(&bytes));
        let plain = self.strip(into_text(bytes));
        // Last, since a colour may have stood in the middle of a key.
        into_text(self.redactor.push(plain.as_bytes()))
    }

    pub(super) fn finish(mut self) -> String {
        into_text([self.redactor.finish(), self.partial].concat())
    }

    fn strip(&mut self, text: String) -> String {
        let is_plain = !self.is_terminal && !text.contains(ESCAPE) && !text.contains('\0');
        if is_plain && self.place == Place::Text {
            return text;
        }
        let mut plain = String::with_capacity(text.len());
        for character in text.chars() {
            self.place = match (self.place, character) {
                (_, ESCAPE) => Place::Escape,
                // No sequence outlasts its line, so binary output cannot swallow what follows.
                (_, '\n') => self.keep('\n', &mut plain),
                (Place::Escape, '[') => Place::Control,
                (Place::Escape, ']' | 'P' | 'X' | '^' | '_') => Place::Title,
                (Place::Escape, ' '..='/') | (Place::Control, ' '..='?') => self.place,
                (Place::Escape | Place::Control, _) | (Place::Title, BELL) => Place::Text,
                (Place::Title, _) => Place::Title,
                (_, '\r') if self.is_terminal => Place::AfterReturn,
                // Each state of a progress bar becomes a line.
                (Place::AfterReturn, _) if self.is_in_line => {
                    plain.push('\n');
                    self.keep(character, &mut plain)
                }
                _ => self.keep(character, &mut plain),
            };
        }
        plain
    }

    fn keep(&mut self, character: char, plain: &mut String) -> Place {
        // A NUL would make the stored output count as a binary file.
        plain.push(if character == '\0' { '␀' } else { character });
        self.is_in_line = character != '\n';
        Place::Text
    }
}

/// The length without a last character that is still incomplete.
fn whole_characters(bytes: &[u8]) -> usize {
    let is_incomplete = |start: &usize| {
        str::from_utf8(&bytes[*start..])
            .is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
    };
    (bytes.len().saturating_sub(3)..bytes.len()).find(is_incomplete).unwrap_or(bytes.len())
}

fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_is_the_same_wherever_the_pieces_are_cut() {
        let cases: [(bool, &[u8], &str); 6] = [
            (false, "é€😀\r\n".as_bytes(), "é€😀\r\n"),
            (false, b"a\xffb\0c\xe2\x82", "a\u{fffd}b␀c\u{fffd}"),
            (false, b"\x1b[1;31mred\x1b(B\x1b[m.", "red."),
            (false, b"\x1b]0;title\x07a\x1b]8;;link\x1b\\b", "ab"),
            (false, b"\x1b]never closed\nnext", "\nnext"),
            (true, b"\r10%\r20%\r\r\n\r\n> ", "10%\n20%\n\n> "),
        ];
        for (is_terminal, bytes, expected) in cases {
            for size in 1..=bytes.len() {
                let mut cleaner = Cleaner::new(is_terminal);
                let text: String = bytes.chunks(size).map(|piece| cleaner.push(piece)).collect();
                assert_eq!(text + &cleaner.finish(), expected, "pieces of {size}");
            }
        }
    }
}
