//! Keeps provider keys out of everything that is stored or shown.
//!
//! The keys are known process-wide, because so are the sinks: the log, stdout, session files.
//! Only a key's exact value is found. One that a command has encoded or cut up is not.

use std::borrow::Cow;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use memchr::memmem;
use serde_json::Value;

/// What stands in a key's place.
pub const MARK: &str = "[redacted key]";

/// Longest first, so that a key that holds another goes whole.
static KEYS: RwLock<Vec<String>> = RwLock::new(Vec::new());

fn keys() -> RwLockReadGuard<'static, Vec<String>> {
    KEYS.read().unwrap_or_else(PoisonError::into_inner)
}

/// Hides `key` from now on.
pub fn learn(key: &str) {
    if is_placeholder(key) {
        return;
    }
    let quoted = Value::from(key).to_string();
    let mut keys = KEYS.write().unwrap_or_else(PoisonError::into_inner);
    for spelling in [key, &quoted[1..quoted.len() - 1]] {
        if !keys.iter().any(|known| known == spelling) {
            keys.push(spelling.to_owned());
        }
    }
    keys.sort_by_key(|key| std::cmp::Reverse(key.len()));
}

/// Local servers are given words such as `ollama` or `not-needed`, which ordinary text has too.
fn is_placeholder(key: &str) -> bool {
    let looks_issued = key.starts_with("sk-") || key.bytes().any(|byte| byte.is_ascii_digit());
    key.len() < if looks_issued { 8 } else { 16 }
}

pub fn finds_key(text: &str) -> bool {
    keys().iter().any(|key| memmem::find(text.as_bytes(), key.as_bytes()).is_some())
}

pub fn text(text: &str) -> Cow<'_, str> {
    if !finds_key(text) {
        return text.into();
    }
    keys().iter().fold(text.to_owned(), |text, key| text.replace(key, MARK)).into()
}

/// Like [`text`], for a parser: a key becomes as many letters, so that no position moves.
pub fn in_place(text: &str) -> Cow<'_, str> {
    if !finds_key(text) {
        return text.into();
    }
    keys()
        .iter()
        .fold(text.to_owned(), |text, key| text.replace(key, &"x".repeat(key.len())))
        .into()
}

/// Redacts the strings of one serialised JSON value, which stays valid.
pub fn json(line: &str) -> Cow<'_, str> {
    if !finds_key(line) {
        return line.into();
    }
    let Ok(mut value) = serde_json::from_str(line) else { return text(line) };
    redact_strings(&mut value);
    value.to_string().into()
}

fn redact_strings(value: &mut Value) {
    match value {
        Value::String(string) => *string = text(string).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(redact_strings),
        Value::Object(fields) => {
            for (name, mut field) in std::mem::take(fields) {
                redact_strings(&mut field);
                fields.insert(text(&name).into_owned(), field);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Redacts what arrives in pieces. It holds back only an end that could be the start of a key.
#[derive(Default)]
pub struct Stream {
    held: Vec<u8>,
}

impl Stream {
    /// What can be passed on now. Pieces of whole characters give whole characters.
    pub fn push(&mut self, piece: &[u8]) -> Vec<u8> {
        let mut bytes = std::mem::take(&mut self.held);
        bytes.extend_from_slice(piece);
        let keys = keys();
        let longest = keys.first().map_or(0, String::len);
        let could_grow = |end: &[u8]| {
            keys.iter().any(|key| key.len() > end.len() && key.as_bytes().starts_with(end))
        };
        let (mut passed, mut from) = (Vec::with_capacity(bytes.len()), 0);
        // Each key's next place is remembered, so that many hits cost one pass.
        let find = |key: &String, from| Some(from + memmem::find(&bytes[from..], key.as_bytes())?);
        let mut places: Vec<_> = keys.iter().map(|key| find(key, 0)).collect();
        let undecided = loop {
            let undecided = (bytes.len().saturating_sub(longest).max(from)..bytes.len())
                .find(|&at| could_grow(&bytes[at..]))
                .unwrap_or(bytes.len());
            let hits = places.iter().zip(&*keys).filter_map(|(at, key)| Some(((*at)?, key.len())));
            let Some((at, length)) = hits.filter(|hit| hit.0 < undecided).min_by_key(|hit| hit.0)
            else {
                break undecided;
            };
            passed.extend_from_slice(&bytes[from..at]);
            passed.extend_from_slice(MARK.as_bytes());
            from = at + length;
            for (place, key) in places.iter_mut().zip(&*keys) {
                if place.is_some_and(|at| at < from) {
                    *place = find(key, from);
                }
            }
        };
        passed.extend_from_slice(&bytes[from..undecided]);
        self.held = bytes[undecided..].to_vec();
        passed
    }

    /// What was held back, once nothing more will come.
    pub fn finish(&mut self) -> Vec<u8> {
        let held = std::mem::take(&mut self.held);
        match String::from_utf8(held) {
            Ok(held) => text(&held).into_owned().into_bytes(),
            Err(error) => error.into_bytes(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_found_wherever_the_pieces_are_cut() {
        learn("sk-short-1s");
        learn("sk-short-1s-and-longer");
        let input = "é sk-sk-short-1ssk-short-1s-and-longer sk-shor sk-short-1s";
        let expected = format!("é sk-{MARK}{MARK} sk-shor {MARK}");
        assert_eq!(text(input), expected);
        for size in 1..=input.len() {
            let mut stream = Stream::default();
            let mut passed: Vec<_> =
                input.as_bytes().chunks(size).flat_map(|piece| stream.push(piece)).collect();
            passed.extend(stream.finish());
            assert_eq!(String::from_utf8(passed).unwrap(), expected, "pieces of {size}");
        }
        assert_eq!(Stream::default().push(b"no key here"), b"no key here");
    }

    #[test]
    fn json_stays_valid() {
        learn("with\"quote-77");
        learn("1234567890");
        let line = r#"{"n":1234567890,"with\"quote-77":["a with\"quote-77","1234567890"]}"#;
        assert_eq!(json(line), format!(r#"{{"n":1234567890,"{MARK}":["a {MARK}","{MARK}"]}}"#));
    }

    #[test]
    fn placeholders_are_left_alone() {
        for word in ["x", "ollama", "lm-studio", "not-needed"] {
            learn(word);
            assert_eq!(text(word), word);
        }
    }
}
