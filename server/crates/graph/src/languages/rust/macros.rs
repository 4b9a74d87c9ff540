//! Rust's macros. The grammar leaves their arguments as tokens, so those are parsed again as
//! expressions or as statements. What is neither is read token by token.

use super::{Extractor, F, GRAMMAR, K, Node};
use crate::facts::{Expr, ExprId, Flags, Kind, Name, ScopeKind, Spaces, UNKNOWN};
use crate::position::Span;

/// Each level parses its text again.
const MAX_MACRO_DEPTH: u32 = 6;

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
