//! JSON, with or without comments: the keys of nested objects, and strings that name files.

use std::collections::VecDeque;
use std::sync::LazyLock;

use super::outline::{self, MAX_SETTINGS_BYTES, unquoted};
use crate::builder::Builder;
use crate::facts::{FILE_SCOPE, Name, ScopeKind};
use crate::language::Language;
use crate::syntax::{Grammar, vocabulary};

vocabulary! {
    nodes { Array, Object, Pair, String }
    tokens {}
    fields { Key, Value }
}

pub(super) static JSON: Language = Language {
    family: Name::of("json"),
    extensions: &["json", "jsonc"],
    extract,
    ..Language::BASE
};

static GRAMMAR: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::JSON));

const MAX_KEY_DEPTH: usize = 3;

fn extract(builder: &mut Builder, _: &str) {
    let source = builder.source;
    let is_lockfile = || source.lines().take(5).any(|line| line.contains("\"lockfileVersion\""));
    if source.len() > MAX_SETTINGS_BYTES || is_lockfile() {
        return;
    }
    let syntax = GRAMMAR.parse(source);
    keys(builder, syntax.root());
    links(builder, syntax.root(), "");
}

/// Level by level, so that a file with too many keys loses its deepest. Arrays are data.
fn keys(builder: &mut Builder, root: Node) {
    let mut pending = VecDeque::from([(root, FILE_SCOPE, 1)]);
    while let Some((node, scope, depth)) = pending.pop_front() {
        for child in node.children().filter(|child| child.kind() != K::Array) {
            let Some(name) = child.field(F::Key) else {
                // The outermost object, or what a syntax error left of one.
                pending.push_back((child, scope, depth));
                continue;
            };
            builder.scope = scope;
            let key = outline::key(builder, unquoted(builder.source, name.span()), child.span());
            let object = child.field(F::Value).filter(|value| value.kind() == K::Object);
            if let Some(object) = object.filter(|_| key.is_some() && depth < MAX_KEY_DEPTH) {
                _ = builder.enter(ScopeKind::Members, key);
                pending.push_back((object, builder.scope, depth + 1));
            }
        }
    }
}

fn links(builder: &mut Builder, node: Node, key: &str) {
    let source = builder.source;
    match (node.kind(), node.field(F::Key), node.field(F::Value)) {
        (K::String, ..) => outline::link(builder, key, unquoted(source, node.span())),
        (K::Pair, Some(key), Some(value)) => {
            links(builder, value, unquoted(source, key.span()).text(source));
        }
        _ => node.children().for_each(|child| links(builder, child, key)),
    }
}
