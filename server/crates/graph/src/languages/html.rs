//! HTML: elements with an `id`, and attributes that name files. Inline scripts are not read.

use std::sync::LazyLock;

use super::outline::{self, unquoted};
use crate::builder::Builder;
use crate::facts::Name;
use crate::language::Language;
use crate::syntax::{Grammar, take_errors, vocabulary};

vocabulary! {
    nodes { Attribute, SelfClosingTag, StartTag }
    tokens {}
    fields {}
}

pub(super) static HTML: Language =
    Language { family: Name::of("html"), extensions: &["html", "htm"], extract, ..Language::BASE };

static GRAMMAR: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::HTML));

/// A larger page was written by a program.
const MAX_PAGE_BYTES: usize = 256 << 10;

fn extract(builder: &mut Builder, _: &str) {
    if builder.source.len() > MAX_PAGE_BYTES {
        return;
    }
    let syntax = GRAMMAR.parse(builder.source);
    // Browsers and template engines accept much that the grammar does not.
    take_errors();
    let tags = syntax.root().descendants();
    for tag in tags.filter(|node| matches!(node.kind(), K::StartTag | K::SelfClosingTag)) {
        tag.children().filter(|child| child.kind() == K::Attribute).for_each(|attribute| {
            read_attribute(builder, tag, attribute);
        });
    }
}

fn read_attribute(builder: &mut Builder, tag: Node, attribute: Node) {
    let mut parts = attribute.children();
    let (Some(name), Some(value)) = (parts.next(), parts.next()) else { return };
    let (name, value) = (name.text().to_ascii_lowercase(), unquoted(builder.source, value.span()));
    if value.text(builder.source).contains(['{', '<']) {
        // A template fills it in.
        return;
    }
    match name.as_str() {
        "href" | "src" => outline::link(builder, &name, value),
        "id" => {
            if let Some(key) = outline::key(builder, value, tag.span()) {
                let element = tag.first().map_or("", Node::text);
                let signature = format!("<{element} id=\"{}\">", value.text(builder.source));
                builder.def(key).signature = signature.into();
            }
        }
        _ => {}
    }
}
