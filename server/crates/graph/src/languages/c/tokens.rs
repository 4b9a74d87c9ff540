//! Just enough of a lexer to tell code from comments, literals and directives.

use crate::position::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Word,
    Literal,
    /// One character, or `::`, `->` or `##`.
    Mark,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'source> {
    pub class: Class,
    pub text: &'source str,
    pub span: Span,
    /// Whether it is the first on its line. A line goes on after a backslash.
    pub starts_line: bool,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The tokens in `span` of `source`.
pub(super) fn tokenize(source: &str, span: Span) -> Vec<Token<'_>> {
    let (mut tokens, mut starts_line) = (Vec::new(), true);
    let (mut rest, mut start) = (span.text(source), span.start);
    while !rest.is_empty() {
        let (class, length) = scan(rest);
        let (text, end) = (&rest[..length], start + length as u32);
        if let Some(class) = class {
            tokens.push(Token { class, text, span: Span::new(start, end), starts_line });
        }
        starts_line = class.is_none() && (starts_line || text == "\n");
        (rest, start) = (&rest[length..], end);
    }
    tokens
}

/// The class and length of the first token; no class for spaces and comments.
fn scan(text: &str) -> (Option<Class>, usize) {
    let bytes = text.as_bytes();
    let run = |goes_on: fn(u8) -> bool| bytes.iter().take_while(|&&byte| goes_on(byte)).count();
    let past = |from: usize, end: &str| {
        text[from..].find(end).map_or(text.len(), |found| from + found + end.len())
    };
    match bytes {
        [b'\\', b'\r', b'\n', ..] | [0xef, 0xbb, 0xbf, ..] => (None, 3),
        [b'\\', b'\n', ..] => (None, 2),
        [b'/', b'/', ..] => (None, text.find('\n').unwrap_or(text.len())),
        [b'/', b'*', ..] => (None, past(2, "*/")),
        [b'"' | b'\'', ..] => (Some(Class::Literal), quoted_length(bytes)),
        [b':', b':', ..] | [b'-', b'>', ..] | [b'#', b'#', ..] => (Some(Class::Mark), 2),
        [b'0'..=b'9', ..] => {
            (Some(Class::Literal), run(|byte| is_word_byte(byte) || b".'".contains(&byte)))
        }
        [byte, ..] if is_word_byte(*byte) => {
            let length = run(is_word_byte);
            if matches!(&text[..length], "R" | "LR" | "uR" | "UR" | "u8R")
                && let Some(raw) = text[length..].strip_prefix('"')
                && let Some(open) = raw.bytes().take(17).position(|byte| byte == b'(')
            {
                return (Some(Class::Literal), past(length, &format!("){}\"", &raw[..open])));
            }
            (Some(Class::Word), length)
        }
        [byte, ..] if byte.is_ascii_whitespace() => (None, 1),
        _ => (Some(Class::Mark), 1),
    }
}

/// An unclosed quote, as in the prose of an `#error`, ends with its line.
fn quoted_length(bytes: &[u8]) -> usize {
    let mut index = 1;
    while let Some(&byte) = bytes.get(index) {
        match byte {
            b'\\' => index += if bytes[index..].starts_with(b"\\\r\n") { 3 } else { 2 },
            b'\n' => return index,
            _ if byte == bytes[0] => return index + 1,
            _ => index += 1,
        }
    }
    bytes.len()
}

/// From the first of these tokens to the last.
pub(super) fn span_of(tokens: &[Token]) -> Span {
    match (tokens.first(), tokens.last()) {
        (Some(first), Some(last)) => Span::new(first.span.start, last.span.end),
        _ => Span::default(),
    }
}
