//! Rust's macros. The grammar leaves their arguments as tokens, so those are parsed again as
//! expressions or as statements. What is neither is read token by token.

use rustc_hash::FxHashSet;

use super::{Extractor, F, GRAMMAR, K, Node};
use crate::facts::{Expr, ExprId, Flags, Kind, Name, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// Each level parses its text again.
const MAX_MACRO_DEPTH: u32 = 6;

/// Which argument of a well-known macro is its format string.
fn format_position(name: &str) -> Option<usize> {
    match name.strip_prefix("debug_").unwrap_or(name) {
        "format" | "format_args" | "print" | "println" | "eprint" | "eprintln" => Some(0),
        "panic" | "todo" | "unimplemented" | "unreachable" | "anyhow" | "bail" => Some(0),
        "trace" | "debug" | "info" | "warn" | "error" => Some(0),
        "write" | "writeln" | "assert" | "ensure" => Some(1),
        "assert_eq" | "assert_ne" => Some(2),
        _ => None,
    }
}

/// The names in the `{name}` and `{name:…}` of a format string.
fn placeholders(literal: Node) -> Vec<Span> {
    let (text, offset) = (literal.text(), literal.span().start);
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(brace) = text[from..].find('{').map(|brace| from + brace) {
        let rest = &text[brace + 1..];
        let length = rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let (name, after) = rest.split_at(length.unwrap_or(0));
        if name.starts_with(|first: char| !first.is_ascii_digit())
            && after.starts_with(['}', ':'])
            && !text[..brace].ends_with("\\u")
        {
            let start = offset + brace as u32 + 1;
            found.push(Span::new(start, start + name.len() as u32));
        }
        from = brace + 1 + usize::from(rest.starts_with('{'));
    }
    found
}

impl Extractor<'_, '_> {
    pub(super) fn macro_definition(&mut self, node: Node) {
        let Some(name) = node.field(F::Name) else { return };
        // `#[macro_use]` and `#[macro_export]` carry a macro far beyond its module.
        let outer = self.out.enter(ScopeKind::Namespace, None);
        self.out.share(Name::NONE);
        let def = self.out.define(Kind::Macro, name, Spaces::MACRO);
        self.out.describe(def, node, Some(Span::empty(name.span().end)));
        self.out.scope = outer;
        let target = self.out.expr(Expr::Def(def));
        self.out.import(name.text(), target, Flags::default());
        for body in node.children().filter_map(|rule| rule.field(F::Right)) {
            self.tokens(body);
        }
    }

    pub(super) fn macro_invocation(&mut self, node: Node) -> ExprId {
        let (Some(path), Some(tree)) = (node.field(F::Macro), node.child(K::TokenTree)) else {
            return UNKNOWN;
        };
        self.path_from(None, path, Spaces::MACRO);
        let name = path.field(F::Name).unwrap_or(path).text();
        self.captures(name, tree);
        let has_names = tree.descendants().any(|token| token.kind() == K::Identifier);
        let arguments = if has_names { self.macro_arguments(name, tree) } else { UNKNOWN };
        match name {
            "format" => self.out.literal("String"),
            "vec" | "dbg" => {
                let first = self.out.implied_call(arguments, "index", &[]);
                if name == "vec" { self.out.container("Vec", &[first]) } else { first }
            }
            _ => UNKNOWN,
        }
    }

    /// Refers to what a format string takes from the scope around it.
    fn captures(&mut self, name: &str, tree: Node) {
        let Some(position) = format_position(name) else { return };
        let tokens: Vec<_> = tree.children_and_tokens().collect();
        let mut arguments = tokens.split(|token| token.kind() == K::Comma).skip(position);
        let Some(&[literal]) = arguments.next() else { return };
        if !matches!(literal.kind(), K::StringLiteral | K::RawStringLiteral) {
            return;
        }
        let source = self.out.source;
        let is_label = |first: &&Node| {
            let after = source.get(first.span().end as usize..).unwrap_or_default().trim_start();
            after.starts_with('=') && !after.starts_with("==")
        };
        let labels = arguments.filter_map(|argument| argument.first()).filter(is_label);
        let labels: FxHashSet<_> = labels.map(|label| label.text()).collect();
        for placeholder in placeholders(literal) {
            if !labels.contains(placeholder.text(source)) {
                self.out.name(placeholder, Spaces::VALUE);
            }
        }
    }

    /// Gives the arguments as an array, if they are expressions.
    fn macro_arguments(&mut self, name: &str, tree: Node) -> ExprId {
        let source = self.out.source;
        let inside = Span::new(
            tree.span().start + 1,
            tree.span().end.saturating_sub(1).max(tree.span().start + 1),
        );
        let text = inside.text(source);
        let as_match =
            tree.child(K::Comma).filter(|_| name.ends_with("matches")).and_then(|comma| {
                let (subject, pattern) =
                    text.split_at_checked((comma.span().start - inside.start) as usize)?;
                Some(format!("{subject}{{{}", pattern.get(1..)?.trim_end().trim_end_matches(',')))
            });
        let readings = [
            as_match.as_deref().map(|text| ["match ", text, "\n=>()}"]),
            Some(["[", text, "\n];"]),
            Some(["", text, ""]),
        ];
        for reading in readings
            .into_iter()
            .flatten()
            .filter(|_| !text.is_empty())
            .take(if self.macro_depth < MAX_MACRO_DEPTH { 3 } else { 0 })
        {
            let syntax = GRAMMAR.parse_fragment(source, inside, reading);
            if !syntax.has_error {
                let array =
                    syntax.root().first().and_then(|statement| statement.child(K::ArrayExpression));
                self.macro_depth += 1;
                let value =
                    self.visit(array.filter(|_| reading[0] == "[").unwrap_or(syntax.root()));
                self.macro_depth -= 1;
                return value;
            }
        }
        self.tokens(tree);
        UNKNOWN
    }

    /// Finds paths and members among tokens.
    fn tokens(&mut self, tree: Node) {
        let source = self.out.source;
        let mut path = UNKNOWN;
        for token in tree.children() {
            let before = source.get(..token.span().start as usize).unwrap_or_default().trim_end();
            let after = source.get(token.span().end as usize..).unwrap_or_default().trim_start();
            let spaces = match after.as_bytes() {
                [b':', b':', next, ..] if *next != b'<' => Spaces::TYPE,
                [b'!', b'(' | b'[' | b'{', ..] => Spaces::MACRO,
                _ => Spaces::TYPE | Spaces::VALUE,
            };
            let is_label = after.starts_with(':') && !after.starts_with("::");
            path = match token.kind() {
                K::Identifier if before.ends_with("::") => self.out.member(path, token, spaces),
                K::Identifier if before.ends_with('.') && !before.ends_with("..") => {
                    self.out.member(
                        path,
                        token,
                        if after.starts_with('(') { Spaces::VALUE } else { Spaces::FIELD },
                    )
                }
                K::Identifier if is_label || before.ends_with('\'') || before.ends_with(" fn") => {
                    UNKNOWN
                }
                K::SelfValue if spaces != Spaces::TYPE => self.out.this(),
                K::Identifier | K::Crate | K::Super | K::SelfValue => {
                    self.path_from(None, token, spaces)
                }
                _ if token.text() == "$crate" => self.out.module("crate"),
                _ => {
                    self.tokens(token);
                    UNKNOWN
                }
            };
        }
    }
}
