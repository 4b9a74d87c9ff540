//! JSON with the slips that have only one reading: trailing commas, single quotes, bare keys,
//! Python's constants and raw line breaks.
//!
//! Repair libraries also close what is open and guess at stray quotes, which would run a truncated
//! or altered call. This parser never adds or drops content.

use serde_json::{Map, Value};

use super::formats::{object, skip};
use super::unfenced;

const DEEPEST: usize = 64;

/// The object that arguments certainly mean. `None` if they need no repair, or are beyond it.
pub(crate) fn repair(arguments: &str) -> Option<Map<String, Value>> {
    match serde_json::from_str(arguments) {
        Ok(Value::String(encoded_twice)) => serde_json::from_str(&encoded_twice).ok(),
        Ok(_) => None,
        Err(_) => object(whole(unfenced(arguments.trim())?)?),
    }
}

pub(super) fn whole(mut text: &str) -> Option<Value> {
    take(&mut text).filter(|_| text.trim().is_empty())
}

/// Takes one value off the front of the text.
pub(super) fn take(text: &mut &str) -> Option<Value> {
    value(text, DEEPEST)
}

fn value(text: &mut &str, depth: usize) -> Option<Value> {
    let depth = depth.checked_sub(1)?;
    if skip(text, "{") {
        let mut fields = Map::new();
        items(text, "}", |text| {
            let key =
                if text.starts_with(['"', '\'']) { string(text)? } else { word(text)?.into() };
            skip(text, ":").then_some(())?;
            fields.insert(key, value(text, depth)?).is_none().then_some(())
        })?;
        Some(fields.into())
    } else if skip(text, "[") {
        let mut values = Vec::new();
        items(text, "]", |text| value(text, depth).map(|item| values.push(item)))?;
        Some(values.into())
    } else if text.starts_with(['"', '\'']) {
        string(text).map(Value::String)
    } else {
        match word(text)? {
            "True" => Some(true.into()),
            "False" => Some(false.into()),
            "None" => Some(Value::Null),
            word => serde_json::from_str(word).ok(),
        }
    }
}

fn items(text: &mut &str, end: &str, mut item: impl FnMut(&mut &str) -> Option<()>) -> Option<()> {
    while !skip(text, end) {
        item(text)?;
        if !skip(text, ",") {
            return skip(text, end).then_some(());
        }
    }
    Some(())
}

fn word<'a>(text: &mut &'a str) -> Option<&'a str> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_-+.".contains(c);
    let (word, rest) = text.split_at(text.find(|c| !is_part(c)).unwrap_or(text.len()));
    *text = rest;
    Some(word).filter(|word| !word.is_empty())
}

/// Rewrites the string as JSON, and leaves its escapes to the real parser.
fn string(text: &mut &str) -> Option<String> {
    let mut characters = text.chars();
    let quote = characters.next()?;
    let mut json = String::from('"');
    let (mut has_raw_break, mut has_escape) = (false, false);
    loop {
        match characters.next()? {
            c if c == quote => break,
            '\\' => match characters.next()? {
                '\'' if quote == '\'' => json.push('\''),
                '"' => json.push_str("\\\""),
                escaped => {
                    has_escape = true;
                    json.extend(['\\', escaped]);
                }
            },
            '"' => json.push_str("\\\""),
            '\t' => json.push_str("\\t"),
            c @ ('\n' | '\r') => {
                has_raw_break = true;
                json.extend(c.escape_default());
            }
            c => json.push(c),
        }
    }
    *text = characters.as_str();
    // Beside a raw line break, `\n` may as well be two characters of source code.
    if has_raw_break && has_escape { None } else { serde_json::from_str(&(json + "\"")).ok() }
}
