//! Statements, branches and the smart casts that they make.

use super::functions::is_accessor;
use super::{Extractor, F, K, Node};
use crate::facts::{Expr, ExprId, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

impl Extractor<'_, '_> {
    /// The statements or declarations of a block, a class or a file; gives the last one's value.
    pub(super) fn sequence(&mut self, node: Node) -> ExprId {
        let around = std::mem::replace(&mut self.block_end, node.span().end);
        let (mut rest, mut last) = (node.children().peekable(), UNKNOWN);
        while let Some(child) = rest.next() {
            last = if child.kind() == K::PropertyDeclaration {
                let accessors: Vec<_> = std::iter::from_fn(|| rest.next_if(is_accessor)).collect();
                self.property(child, &accessors);
                UNKNOWN
            } else {
                self.visit(child)
            };
        }
        self.block_end = around;
        last
    }

    /// Visits anything that has no value.
    pub(super) fn statement(&mut self, node: Node) {
        match node.kind() {
            K::PackageHeader | K::Label => {}
            K::ImportHeader => self.import(node),
            K::ClassDeclaration | K::ObjectDeclaration | K::CompanionObject => self.class(node),
            K::EnumEntry => self.enum_entry(node),
            K::TypeAlias => self.alias(node),
            K::FunctionDeclaration => self.function(node),
            K::SecondaryConstructor => self.secondary_constructor(node),
            K::PropertyDeclaration | K::DestructuringDeclaration => self.property(node, &[]),
            K::AnonymousInitializer => {
                let members = self.out.scope;
                self.out.scope = self.initialisers.unwrap_or(members);
                self.visit_to_last(node);
                self.out.scope = members;
            }
            K::ConstructorInvocation => {
                let class = self.declared(node);
                self.construct(class, node);
            }
            K::ConstructorDelegationCall => {
                let receiver =
                    if node.has(K::Super) { self.out.this_as_super() } else { self.this() };
                self.construct(receiver, node);
            }
            K::Assignment => {
                let sides = self.visit_all(node);
                if let [left, right] = sides[..] {
                    self.out.expect(right, |_| left);
                }
            }
            K::JumpExpression => {
                let value = self.visit_to_last(node);
                if let Some(function) = self.function.filter(|_| node.text().starts_with("return "))
                {
                    let declared = self.out.facts[function].declared;
                    self.out.expect(value, |out| out.instance(declared));
                }
            }
            K::ForStatement => _ = self.in_block(|this| this.for_loop(node)),
            K::WhileStatement => {
                let condition = self.visit_some(node.first());
                self.branch(node.child(K::ControlStructureBody), condition, true);
            }
            K::CatchBlock => {
                self.in_block(|this| {
                    this.bind(node, UNKNOWN, 0);
                    this.visit_some(node.child(K::Statements))
                });
            }
            _ => _ = self.visit_to_last(node),
        }
    }

    fn for_loop(&mut self, node: Node) -> ExprId {
        let mut parts = node.children().filter(|part| part.kind() != K::Annotation);
        let (Some(pattern), Some(sequence)) = (parts.next(), parts.next()) else { return UNKNOWN };
        let items = self.visit(sequence);
        let iterator = self.out.implied_call(items, "iterator", &[]);
        let item = self.out.implied_call(iterator, "next", &[]);
        self.bind(pattern, item, sequence.span().end);
        parts.fold(UNKNOWN, |_, body| self.visit(body))
    }

    fn branch(&mut self, body: Option<Node>, condition: ExprId, truth: bool) -> ExprId {
        let Some(body) = body else { return UNKNOWN };
        self.out.assume(condition, truth, body.span());
        self.visit(body)
    }

    /// From the end of `node` to the end of its block.
    pub(super) fn after(&self, node: Node) -> Span {
        Span::new(node.span().end, self.block_end.max(node.span().end))
    }

    pub(super) fn conditional(&mut self, node: Node) -> ExprId {
        let condition = self.visit_field(node, F::Condition);
        let values = [(F::Consequence, true), (F::Alternative, false)].map(|(field, truth)| {
            if node.field(field).is_some_and(jumps) {
                self.out.assume(condition, !truth, self.after(node));
            }
            self.branch(node.field(field), condition, truth)
        });
        self.either(&values)
    }

    pub(super) fn when(&mut self, node: Node) -> ExprId {
        let mut subject = UNKNOWN;
        if let Some(header) = node.child(K::WhenSubject) {
            subject = self.visit_some(header.children().last());
            if let Some(pattern) = header.child(K::VariableDeclaration)
                && let Some(id) = self.bind(pattern, subject, 0)
            {
                let name = self.out.facts[id].span.text(self.out.source);
                subject = self.out.refer(None, name, Span::default(), self.out.facts[id].spaces);
            }
        }
        let mut values = Vec::new();
        for entry in node.children().filter(|child| child.kind() == K::WhenEntry) {
            let conditions = entry.children().filter(|part| part.kind() == K::WhenCondition);
            let tests: Vec<_> = conditions.map(|one| (one, self.when_test(one, subject))).collect();
            if let [(written, only)] = tests[..] {
                self.out.assume(only, true, Span::new(written.span().end, entry.span().end));
            }
            for part in entry.children().filter(|part| part.kind() != K::WhenCondition) {
                let value = self.visit(part);
                values.extend((part.kind() == K::ControlStructureBody).then_some(value));
            }
        }
        self.either(&values)
    }

    fn when_test(&mut self, condition: Node, subject: ExprId) -> ExprId {
        match condition.child(K::TypeTest) {
            Some(test) => self.type_test(test, subject),
            None => self.visit_to_last(condition),
        }
    }

    /// `is` or `!is`, as a condition on `value`.
    pub(super) fn type_test(&mut self, node: Node, value: ExprId) -> ExprId {
        let is = self.declared(node);
        let test = self.out.expr(Expr::Test { value, is });
        if node.has(K::Not) { self.out.expr(Expr::Not(test)) } else { test }
    }

    /// The value of branches, which stands for their common type.
    pub(super) fn either(&mut self, values: &[ExprId]) -> ExprId {
        let null = self.out.literal("$Null");
        self.out.first(&values.iter().copied().filter(|&value| value != null).collect::<Vec<_>>())
    }
}

/// Whether a branch ends by leaving its block.
fn jumps(node: Node) -> bool {
    match node.kind() {
        K::ControlStructureBody | K::Statements => node.children().last().is_some_and(jumps),
        kind => kind == K::JumpExpression,
    }
}
