//! What the preprocessor set aside: includes, conditions, macros and their bodies.

use super::annotations::is_name;
use super::preprocessor::{Aside, overwritten};
use super::tokens::{Token, span_of, tokenize};
use super::{Extractor, F, K};
use crate::facts::{Expr, ExprId, FILE_SCOPE, Kind, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

impl Extractor<'_, '_> {
    /// Reads, in the current scope, those that start before `offset`.
    pub(super) fn read_asides(&mut self, offset: u32) {
        while let Some(aside) = self.asides.pop_front_if(|aside| aside.span().start < offset) {
            let tokens = tokenize(self.out.source, aside.span());
            match aside {
                Aside::Directive(_) => self.directive(&tokens),
                Aside::Names(_) => self.names(&tokens),
            }
        }
    }

    fn directive(&mut self, line: &[Token]) {
        let [_, keyword, rest @ ..] = line else { return };
        match keyword.text {
            "include" | "include_next" | "import" => {
                let path = span_of(rest).text(self.out.source);
                if path.starts_with(['"', '<']) {
                    self.out.include(path.trim_matches(['"', '<', '>']));
                } else {
                    self.names(rest);
                }
            }
            "define" => {
                // A macro knows no scopes.
                let outer = std::mem::replace(&mut self.out.scope, FILE_SCOPE);
                self.define_macro(span_of(line), rest);
                self.out.scope = outer;
            }
            "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "undef" => {
                for &token in rest.iter().filter(|&&token| is_name(token)) {
                    self.out.name(token.span, Spaces::MACRO);
                }
            }
            _ => {}
        }
    }

    fn define_macro(&mut self, line: Span, tokens: &[Token]) {
        let [name, rest @ ..] = tokens else { return };
        let spaces = Spaces::MACRO | Spaces::TYPE | Spaces::VALUE;
        let def = self.out.define(Kind::Macro, name.span, spaces);
        let is_function =
            rest.first().is_some_and(|open| open.text == "(" && open.span.start == name.span.end);
        let close = rest.iter().position(|token| token.text == ")").filter(|_| is_function);
        let (parameters, body) = rest.split_at(close.map_or(0, |close| close + 1));
        self.out.describe(def, line, close.map(|close| Span::empty(rest[close].span.end)));

        let _ = self.out.enter(ScopeKind::Function, Some(def));
        for &parameter in parameters.iter().filter(|&&token| is_name(token)) {
            self.out.define(Kind::Parameter, parameter.span, spaces);
        }
        let mut value = self.macro_body(body);
        if is_function && value != UNKNOWN {
            let function = self.out.anonymous(Kind::Function);
            self.out.def(function).value = value;
            value = self.out.expr(Expr::Def(function));
        }
        self.out.def(def).value = value;
    }

    /// Gives the body's value, if it is an expression.
    fn macro_body(&mut self, body: &[Token]) -> ExprId {
        if body.iter().any(|&token| is_name(token)) {
            let (source, span) = (self.out.source, span_of(body));
            // `a ## b` and `#a` become names that nothing defines.
            let pasted = body.windows(3).filter(|three| three[1].text == "##").map(span_of);
            let quoted = body.windows(2).filter(|two| two[0].text == "#").map(span_of);
            let text = overwritten(source, span, pasted.chain(quoted), b'_');
            let syntax = self.grammar().parse_fragment(source, span, ["void f(){", &text, "\n;}"]);
            let block = syntax.root().first().and_then(|function| function.field(F::Body));
            if let Some(block) = block.filter(|_| !syntax.has_error) {
                let (later, mut value) = (std::mem::take(&mut self.asides), UNKNOWN);
                for statement in block.children() {
                    let expression =
                        statement.first().filter(|_| statement.kind() == K::ExpressionStatement);
                    value = self.visit(expression.unwrap_or(statement));
                }
                self.asides = later;
                return value;
            }
            self.names(body);
        }
        UNKNOWN
    }

    /// Reads tokens that have no syntax tree.
    fn names(&mut self, tokens: &[Token]) {
        let mut latest = UNKNOWN;
        for (index, &token) in tokens.iter().enumerate() {
            let text = |index: usize| tokens.get(index).map_or("", |token| token.text);
            let (previous, spaces) = (text(index.wrapping_sub(1)), Spaces::TYPE | Spaces::VALUE);
            latest = match previous {
                _ if matches!(token.text, "." | "->" | "::") => latest,
                _ if !is_name(token) || previous == "##" || text(index + 1) == "##" => UNKNOWN,
                "." | "->" => self.out.member(latest, token.span, Spaces::VALUE),
                "::" if latest != UNKNOWN => self.out.member(latest, token.span, spaces),
                _ => self.out.name(token.span, spaces),
            };
        }
    }
}
