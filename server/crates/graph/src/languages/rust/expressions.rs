//! Rust's expressions and patterns.

use super::{Extractor, F, K, Node};
use crate::builder::Builder;
use crate::facts::{Expr, ExprId, Kind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;

impl<'source> Visitor<'source, K> for Extractor<'_, 'source> {
    fn builder(&mut self) -> &mut Builder<'source> {
        self.out
    }

    fn visit(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::SelfValue => self.out.this(),
            K::Identifier | K::ScopedIdentifier => self.path_from(None, node, Spaces::VALUE),
            K::TypeIdentifier | K::ScopedTypeIdentifier | K::GenericType => self.ty(node),
            K::FieldExpression => self.member(node, Spaces::FIELD),
            K::CallExpression => self.call(node),
            K::GenericFunction => self.callee(node),
            K::MacroInvocation => self.macro_invocation(node),
            K::StructExpression => self.struct_literal(node),
            K::Block => self.in_block(|this| this.visit_to_last(node)),
            K::ParenthesizedExpression
            | K::ReferenceExpression
            | K::UnaryExpression
            | K::AwaitExpression => self.visit_to_last(node),
            K::UnsafeBlock | K::AsyncBlock | K::ElseClause => self.visit_to_last(node),
            K::ExpressionStatement => {
                let value = self.visit_to_last(node);
                if node.text().ends_with(';') { UNKNOWN } else { value }
            }
            K::TryExpression => {
                let fallible = self.visit_to_last(node);
                self.out.implied_call(fallible, "unwrap", &[])
            }
            K::ReturnExpression => {
                let value = self.visit_to_last(node);
                self.out.returns(value);
                UNKNOWN
            }
            K::TypeCastExpression => {
                self.visit_field(node, F::Value);
                let of_type = self.type_of_field(node, F::Type);
                self.out.instance(of_type)
            }
            K::IndexExpression => match self.operands(node)[..] {
                [sequence, _]
                    if node
                        .children()
                        .nth(1)
                        .is_some_and(|key| key.kind() == K::RangeExpression) =>
                {
                    sequence
                }
                [sequence, key] => self.out.implied_call(sequence, "index", &[key]),
                _ => UNKNOWN,
            },
            K::TupleExpression => {
                let items = self.operands(node);
                self.out.tuple(&items)
            }
            K::ArrayExpression => {
                let first = self.operands(node).first().copied().unwrap_or(UNKNOWN);
                self.out.container("Slice", &[first])
            }
            K::StringLiteral | K::RawStringLiteral => self.out.literal("str"),
            K::BooleanLiteral => self.out.literal("bool"),
            K::CharLiteral => self.out.literal("char"),
            K::FloatLiteral => self.out.literal("f64"),
            K::ClosureExpression => {
                let (closure, outer) = (self.out.anonymous(Kind::Function), self.out.scope);
                self.function(closure, node);
                self.out.scope = outer;
                self.out.expr(Expr::Def(closure))
            }
            K::LetDeclaration | K::LetCondition => {
                let (mut value, declared) =
                    (self.visit_field(node, F::Value), self.type_of_field(node, F::Type));
                if declared != UNKNOWN {
                    let has_gaps = node.field(F::Type).is_some_and(|written| {
                        written.descendants().any(|part| part.text() == "_")
                    });
                    self.out.expect(value, |out| out.instance(declared));
                    value = if has_gaps {
                        self.out.expr(Expr::Narrow { value, to: declared })
                    } else {
                        self.out.instance(declared)
                    };
                }
                self.visit_field(node, F::Alternative);
                node.field(F::Pattern)
                    .into_iter()
                    .for_each(|pattern| self.pattern(pattern, value, node.span().end));
                UNKNOWN
            }
            K::IfExpression | K::WhileExpression => {
                let then = self.in_block(|this| {
                    this.visit_field(node, F::Condition);
                    this.visit_some(node.field(F::Consequence).or_else(|| node.field(F::Body)))
                });
                let otherwise = self.visit_field(node, F::Alternative);
                self.out.first(&[then, otherwise])
            }
            K::ForExpression => {
                let sequence = self.visit_field(node, F::Value);
                let element = ["into_iter", "next", "unwrap"]
                    .into_iter()
                    .fold(sequence, |value, step| self.out.implied_call(value, step, &[]));
                self.in_block(|this| {
                    node.field(F::Pattern)
                        .into_iter()
                        .for_each(|pattern| this.pattern(pattern, element, 0));
                    this.visit_field(node, F::Body)
                })
            }
            K::MatchExpression => {
                let subject = self.visit_field(node, F::Value);
                let arms = node.field(F::Body).into_iter().flat_map(Node::children);
                let values: Vec<_> =
                    arms.map(|arm| self.in_block(|this| this.arm(arm, subject))).collect();
                self.out.first(&values)
            }
            _ => {
                if !self.item(node) {
                    self.visit_to_last(node);
                }
                UNKNOWN
            }
        }
    }
}

impl Extractor<'_, '_> {
    pub(super) fn operands(&mut self, node: Node) -> Vec<ExprId> {
        node.children()
            .filter(|child| child.kind() != K::AttributeItem)
            .map(|child| self.visit(child))
            .collect()
    }

    fn arm(&mut self, arm: Node, subject: ExprId) -> ExprId {
        for part in arm.field(F::Pattern).into_iter().flat_map(Node::children) {
            if part.is(F::Condition) {
                _ = self.visit(part)
            } else {
                self.pattern(part, subject, 0)
            }
        }
        self.visit_field(arm, F::Value)
    }

    fn member(&mut self, node: Node, spaces: Spaces) -> ExprId {
        let receiver = self.visit_field(node, F::Value);
        node.field(F::Field).map_or(UNKNOWN, |name| self.out.member(receiver, name, spaces))
    }

    fn callee(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::FieldExpression => self.member(node, Spaces::VALUE),
            K::GenericFunction => {
                let function =
                    node.field(F::Function).map_or(UNKNOWN, |function| self.callee(function));
                let arguments = self.type_arguments(node);
                self.out.apply(function, &arguments)
            }
            _ => self.visit(node),
        }
    }

    fn call(&mut self, node: Node) -> ExprId {
        let callee = node.field(F::Function).map_or(UNKNOWN, |function| self.callee(function));
        let arguments =
            node.field(F::Arguments).map(|list| self.operands(list)).unwrap_or_default();
        let (value, facts) = (self.out.call(callee, &arguments), &self.out.facts);
        // The prelude's `collect` gives a `Vec` of the items, which fills the gap in `Vec<_>`.
        if let (Expr::Apply { arguments, .. }, Some(head)) = (facts[callee], facts.head(callee))
            && facts[head].span.text(self.out.source) == "collect"
            && let [to] = facts[arguments]
        {
            return self.out.expr(Expr::Narrow { value, to });
        }
        value
    }

    fn struct_literal(&mut self, node: Node) -> ExprId {
        let path = self.type_of_field(node, F::Name);
        for initializer in node.field(F::Body).into_iter().flat_map(Node::children) {
            let (name, value) = match initializer.kind() {
                K::FieldInitializer => {
                    (initializer.field(F::Field), self.visit_field(initializer, F::Value))
                }
                K::ShorthandFieldInitializer => {
                    (initializer.child(K::Identifier), self.visit(initializer))
                }
                _ => (None, self.visit(initializer)),
            };
            let field = name.map_or(UNKNOWN, |name| self.out.member(path, name, Spaces::FIELD));
            self.out.expect(value, |_| field);
        }
        let called = self.out.list(&[]);
        self.out.expr(Expr::Call { callee: path, arguments: called })
    }

    /// Defines the names in a pattern that matches `value`, visible from offset `from`.
    pub(super) fn pattern(&mut self, node: Node, value: ExprId, from: u32) {
        let parts = || {
            node.children_and_tokens()
                .filter(|part| !part.is(F::Type) && !matches!(part.kind(), K::Comma | K::Colons))
        };
        match node.kind() {
            // By convention, only variants and constants start with a capital.
            K::Identifier | K::ShorthandFieldIdentifier
                if !node.text().starts_with(char::is_uppercase) =>
            {
                let binding = self.out.define(Kind::Variable, node, Spaces::VALUE);
                let entry = self.out.def(binding);
                (entry.value, entry.visible_from) = (value, from);
            }
            K::Identifier | K::ScopedIdentifier | K::MacroInvocation => _ = self.visit(node),
            K::TuplePattern | K::TupleStructPattern => {
                let mut matched = self.matched(node, value);
                for (position, part) in parts().enumerate() {
                    if part.kind() == K::RemainingFieldPattern {
                        matched = UNKNOWN;
                    }
                    let item = self.out.implied_member(matched, &position.to_string());
                    self.pattern(part, item, from);
                }
            }
            K::StructPattern => {
                let matched = self.matched(node, value);
                for part in parts().filter(|part| part.kind() == K::FieldPattern) {
                    if let Some(name) = part.field(F::Name) {
                        let field = self.out.member(matched, name, Spaces::FIELD);
                        self.pattern(part.field(F::Pattern).unwrap_or(name), field, from);
                    }
                }
            }
            K::SlicePattern => {
                let element = self.out.implied_call(value, "index", &[]);
                parts().for_each(|part| self.pattern(part, element, from));
            }
            _ => node.children().for_each(|part| self.pattern(part, value, from)),
        }
    }

    /// `value` as the struct or variant that a pattern names.
    fn matched(&mut self, pattern: Node, value: ExprId) -> ExprId {
        match self.type_of_field(pattern, F::Type) {
            UNKNOWN => value,
            to => self.out.expr(Expr::Narrow { value, to }),
        }
    }
}
