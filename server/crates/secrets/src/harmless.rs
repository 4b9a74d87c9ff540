//! Foreign text, made safe to print.

use std::borrow::Cow;
use std::io::{self, Write};

/// Shows each character that could drive a terminal, or reorder what it draws, as a visible one.
/// Line feeds and tabs stay, and CRLF becomes a line feed.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if text.chars().all(|character| stand_in(character).is_none()) {
        return text.into();
    }
    text.replace("\r\n", "\n").chars().map(|one| stand_in(one).unwrap_or(one)).collect()
}

/// As [`harmless`], for a name or a cell, which must not be able to start a line of its own.
pub fn harmless_line(text: &str) -> String {
    harmless(text).replace('\n', "␊").replace('\t', " ")
}

/// Prints a line on stderr. Unlike `eprintln!`, it lets the work go on when nobody reads it.
pub fn remark(text: &str) {
    _ = writeln!(io::stderr(), "{}", harmless(text));
}

fn stand_in(character: char) -> Option<char> {
    const CONTROL_PICTURES: u32 = 0x2400;
    match character {
        '\n' | '\t' => None,
        '\0'..='\x1f' => char::from_u32(CONTROL_PICTURES + u32::from(character)),
        '\x7f'..='\u{9f}'
        | '\u{61c}'
        | '\u{200e}'
        | '\u{200f}'
        | '\u{2028}'..='\u{202e}'
        | '\u{2066}'..='\u{2069}' => Some(char::REPLACEMENT_CHARACTER),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::harmless;

    #[test]
    fn controls_become_visible_and_text_stays() {
        assert_eq!(harmless("\x1b[2Jrm\r\x07\u{9b}\u{202e}"), "␛[2Jrm␍␇\u{fffd}\u{fffd}");
        assert_eq!(harmless("a\tb\r\n日本語 👩\u{200d}💻\n"), "a\tb\n日本語 👩\u{200d}💻\n");
    }
}
