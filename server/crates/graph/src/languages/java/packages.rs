//! Packages and qualified names, which Java and Kotlin share.

use crate::builder::Builder;
use crate::facts::{Expr, ExprId, Name, ScopeKind, Spaces, UNKNOWN};
use crate::index::{FileId, Index};
use crate::language::ModuleTarget;
use crate::position::Span;

/// Specifiers are the first names of packages that no file declares.
pub(super) fn module(_: &Index, _: FileId, root: &str) -> ModuleTarget {
    if is_standard(root) { ModuleTarget::Standard } else { ModuleTarget::External }
}

fn is_standard(root: &str) -> bool {
    matches!(root, "java" | "javax" | "kotlin")
}

/// Makes the file part of the package at `path`, and makes the packages around that one exist.
pub(in crate::languages) fn declare(out: &mut Builder, path: &[Span]) {
    let mut package = Name::NONE;
    for (depth, segment) in path.iter().enumerate() {
        if depth > 0 {
            let file = out.enter(ScopeKind::Namespace, None);
            out.share(package);
            out.scope = file;
        }
        package = package.join(Name::of(segment.text(out.source)));
    }
    out.share(package);
}

/// What a full name means, its last part being sought in `spaces`. Without those, it is a wildcard's
/// source, and may be a package.
pub(in crate::languages) fn qualified(
    out: &mut Builder,
    path: &[Span],
    spaces: Option<Spaces>,
) -> ExprId {
    let Some(root) = path.first().map(|root| root.text(out.source)) else { return UNKNOWN };
    let candidates = &path[..path.len() - usize::from(spaces.is_some())];
    let source = out.source;
    let length = candidates.iter().take_while(|part| !is_capitalised(part.text(source))).count();
    let mut found = out.expr(Expr::Namespace(Name::NONE));
    if let Some((last, around)) = path[..length].split_last() {
        let join = |outer: Name, part: &Span| outer.join(Name::of(part.text(source)));
        let around = out.expr(Expr::Namespace(around.iter().fold(Name::NONE, join)));
        let ours = out.refer(Some(around), last.text(source), Span::default(), Spaces::TYPE);
        let theirs = out.module(root);
        found = out.first(&[ours, theirs]);
    }
    for (position, &part) in path.iter().enumerate().skip(length) {
        let spaces = spaces.filter(|_| position + 1 == path.len());
        let member = out.member(found, part, spaces.unwrap_or(Spaces::TYPE));
        found = if is_facade(part.text(source)) { out.first(&[member, found]) } else { member };
    }
    found
}

pub(in crate::languages) fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

/// Whether Java may use this name for the top level of a Kotlin file.
fn is_facade(name: &str) -> bool {
    name.ends_with("Kt")
}

/// A bare name in an expression. One that is spelled like a class, and that nothing defines, is
/// taken for a library's.
pub(in crate::languages) fn variable_or_type(out: &mut Builder, token: Span) -> ExprId {
    let (text, named) = (token.text(out.source), out.name(token, super::VARIABLE | Spaces::TYPE));
    if let Some(&(_, package)) = out.facts.shared.last().filter(|_| is_facade(text)) {
        let package = out.expr(Expr::Namespace(package));
        return out.first(&[named, package]);
    }
    if is_standard(text) || is_capitalised(text) && text.contains(char::is_lowercase) {
        let library = out.module(text);
        return out.first(&[named, library]);
    }
    named
}
