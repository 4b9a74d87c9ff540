//! TOML: tables with their keys, and strings that name files.

use std::sync::LazyLock;

use super::outline::{self, MAX_SETTINGS_BYTES, unquoted};
use crate::builder::Builder;
use crate::facts::{FILE_SCOPE, Name, ScopeKind};
use crate::language::Language;
use crate::position::Span;
use crate::syntax::{Grammar, vocabulary};

vocabulary! {
    nodes { BareKey, DottedKey, Pair, QuotedKey, String, Table, TableArrayElement }
    tokens {}
    fields {}
}

pub(super) static TOML: Language =
    Language { family: Name::of("toml"), extensions: &["toml"], extract, ..Language::BASE };

static GRAMMAR: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::TOML));

fn extract(builder: &mut Builder, _: &str) {
    if builder.source.len() > MAX_SETTINGS_BYTES {
        return;
    }
    let syntax = GRAMMAR.parse(builder.source);
    // Tables first, so that a file with too many keys keeps those.
    let mut tables = Vec::new();
    for node in syntax.root().children() {
        let Some(name) = name_of(builder, node) else { continue };
        // Only the first element of `[[list]]` is outlined: the rest are data.
        if builder.defined_in(FILE_SCOPE, name.text(builder.source)).is_none() {
            tables.extend(outline::key(builder, name, trimmed(node)).map(|key| (key, node)));
        }
    }
    for (key, table) in tables.into_iter().filter(|(_, node)| node.kind() != K::Pair) {
        let outer = builder.enter(ScopeKind::Members, Some(key));
        for pair in table.children() {
            if let Some(name) = name_of(builder, pair) {
                outline::key(builder, name, trimmed(pair));
            }
        }
        builder.scope = outer;
    }
    links(builder, syntax.root(), "");
}

fn name_of(builder: &Builder, node: Node) -> Option<Span> {
    let is_named = matches!(node.kind(), K::Pair | K::Table | K::TableArrayElement);
    let key = node.first().filter(|_| is_named)?;
    match key.kind() {
        K::BareKey | K::DottedKey => Some(key.span()),
        K::QuotedKey => Some(unquoted(builder.source, key.span())),
        _ => None,
    }
}

/// The grammar lets a table run on to the next one.
fn trimmed(node: Node) -> Span {
    Span::new(node.span().start, node.span().start + node.text().trim_end().len() as u32)
}

fn links(builder: &mut Builder, node: Node, key: &str) {
    if node.kind() == K::String {
        return outline::link(builder, key, unquoted(builder.source, node.span()));
    }
    let source = builder.source;
    let key = name_of(builder, node).map_or(key, |name| name.text(source));
    node.children().for_each(|child| links(builder, child, key));
}
