//! What JSON, TOML and HTML share: keys and links, within bounds that keep data out of the index.

use crate::builder::Builder;
use crate::facts::{DefId, Kind, Spaces};
use crate::position::Span;

/// A larger JSON or TOML file is data that a program wrote, and is not parsed.
pub(super) const MAX_SETTINGS_BYTES: usize = 128 << 10;
const MAX_KEYS: usize = 200;
const MAX_LINKS: usize = 500;
const MAX_TEXT_BYTES: usize = 250;
/// Under these keys, a bare word such as `core` may name a folder or a file.
const PATH_KEYS: &[&str] = &["$ref", "extends", "href", "members", "path", "src", "workspaces"];

/// Defines a key, unless the file has too many. Keys are in no space, so no name binds to one.
pub(super) fn key(builder: &mut Builder, name: Span, extent: Span) -> Option<DefId> {
    let text = name.text(builder.source);
    if text.is_empty() || text.len() > MAX_TEXT_BYTES || builder.facts.defs.len() >= MAX_KEYS {
        return None;
    }
    let id = builder.define(Kind::Key, name, Spaces::default());
    // Values stay out of signatures: settings files hold secrets.
    builder.def(id).extent = extent;
    Some(id)
}

/// Records the value of `key` as a link if it could be a path in the project.
pub(super) fn link(builder: &mut Builder, key: &str, value: Span) {
    let text = value.text(builder.source);
    let path = text.split(['?', '#']).next().unwrap_or_default();
    let is_remote = path.starts_with("//") || path.contains(':');
    let has_extension = path.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(|first: char| first.is_ascii_alphabetic())
    });
    let is_path = has_extension || path.starts_with("./") || path.starts_with("../");
    if (is_path || PATH_KEYS.contains(&key))
        && !(path.is_empty() || is_remote || path.len() > MAX_TEXT_BYTES)
        && builder.facts.links.len() < MAX_LINKS
    {
        builder.facts.links.push((value, path.replace("%20", " ").into()));
    }
}

/// The text between a string's quotes, or all of a bare word.
pub(super) fn unquoted(source: &str, span: Span) -> Span {
    let rest = span.text(source).trim_start_matches(['"', '\'']);
    let start = span.end - rest.len() as u32;
    Span::new(start, start + rest.trim_end_matches(['"', '\'']).len() as u32)
}

#[cfg(test)]
mod tests;
