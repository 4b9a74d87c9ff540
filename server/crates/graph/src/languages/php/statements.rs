//! Variables and control flow.
//!
//! A variable belongs to its whole function and may hold whatever is assigned to it anywhere. From
//! an assignment or a type test to the end of its block, more is known.

use super::docblock::Docblock;
use super::{Extractor, F, K, Node, PROPERTY};
use crate::facts::{DefId, ExprId, Flags, Kind, Name, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// Whether control never runs on past this statement.
fn exits(node: Node) -> bool {
    match node.kind() {
        K::CompoundStatement | K::ColonBlock | K::ExpressionStatement => {
            node.children().last().is_some_and(exits)
        }
        K::ReturnStatement | K::BreakStatement | K::ContinueStatement => true,
        kind => matches!(kind, K::ThrowExpression | K::ExitStatement),
    }
}

impl Extractor<'_, '_> {
    /// Visits code that may not run, so that what it proves ends with it.
    pub(super) fn block(&mut self, node: Node) -> ExprId {
        let outer = std::mem::replace(&mut self.block_end, node.span().end);
        let value = self.visit(node);
        self.block_end = outer;
        value
    }

    pub(super) fn rest_of_block(&self, after: Node) -> Span {
        Span::new(after.span().end, self.block_end)
    }

    pub(super) fn statements(&mut self, node: Node) {
        let outer = std::mem::replace(&mut self.block_end, node.span().end);
        for statement in node.children() {
            self.annotate_variables(statement);
            self.visit(statement);
        }
        self.block_end = outer;
    }

    /// Applies a `/** @var Type $name */` that stands before a statement.
    fn annotate_variables(&mut self, statement: Node) {
        let doc = Docblock::before(statement, self.out.source);
        for name in doc.variables() {
            let declared = self.documented(doc, "var", Some(name));
            if declared != UNKNOWN {
                let subject = self.out.refer(None, name, Span::default(), Spaces::VALUE);
                let value = self.out.instance(declared);
                self.out.narrow(subject, value, Span::new(statement.span().start, self.block_end));
            }
        }
    }

    fn variable_in_sight(&self, name: &str) -> Option<DefId> {
        self.out.defined(name).filter(|&id| {
            self.out.facts[id].scope >= self.variables.outermost
                || self.variables.captured.contains(&Name::of(name))
        })
    }

    pub(super) fn variable(&mut self, node: Node) -> ExprId {
        if node.text() == "$this" {
            return self.out.this();
        }
        // The first mention declares it, as when it is passed by reference.
        if self.variable_in_sight(node.text()).is_none() {
            let id = self.out.define(Kind::Variable, node, Spaces::VALUE);
            self.out.def(id).flags = Flags::PRIVATE;
        }
        self.out.name(node, Spaces::VALUE)
    }

    /// Gives `value` to a variable, property, element or pattern, which holds it within `span`.
    pub(super) fn assign(&mut self, target: Node, value: ExprId, span: Span) {
        match target.kind() {
            K::VariableName => {
                let subject = self.variable(target);
                self.out.narrow(subject, value, span);
                self.may_hold(self.variable_in_sight(target.text()), value);
            }
            K::ListLiteral | K::ByRef => {
                let item = if target.kind() == K::ByRef { value } else { self.element(value) };
                target.children().for_each(|part| self.assign(part, item, span));
            }
            K::MemberAccessExpression if let Some(name) = own_property(target) => {
                let property = self.declared_property(name);
                self.may_hold(property, value);
                self.visit(target);
            }
            K::SubscriptExpression if let Some(array) = target.first() => {
                self.visit(target);
                let holder = match own_property(array) {
                    Some(name) => self.declared_property(name),
                    None => self.variable_in_sight(array.text()),
                };
                if value != UNKNOWN {
                    let items = self.out.container("Items", &[value]);
                    self.may_hold(holder, items);
                }
            }
            _ => _ = self.visit(target),
        }
    }

    /// A parameter may hold anything that callers pass, so an assignment says nothing in general.
    fn may_hold(&mut self, holder: Option<DefId>, value: ExprId) {
        if let Some(id) = holder.filter(|&id| self.out.facts[id].kind != Kind::Parameter) {
            self.out.add_value(id, value);
        }
    }

    fn declared_property(&self, name: Node) -> Option<DefId> {
        let facts = &self.out.facts;
        let members = facts[self.out.enclosing(ScopeKind::Members)?].body?;
        // A method of the same name may have come since.
        let latest = self.out.defined_in(members, name.text())?;
        let mut earlier = (facts[members].owner?.0..=latest.0).rev().map(DefId);
        earlier.find(|&id| {
            (facts[id].scope, facts[id].name, facts[id].spaces)
                == (members, facts[latest].name, PROPERTY)
        })
    }

    pub(super) fn expression_statement(&mut self, node: Node) {
        let Some(expression) = node.first() else { return };
        let doc = Docblock::before(node, self.out.source);
        let declared = match (expression.kind(), expression.field(F::Left)) {
            (K::AssignmentExpression, Some(left)) => self.documented(doc, "var", Some(left.text())),
            _ => UNKNOWN,
        };
        if declared == UNKNOWN {
            self.visit_children(node);
        } else {
            self.assignment(expression, declared);
        }
    }

    pub(super) fn assignment(&mut self, node: Node, declared: ExprId) -> ExprId {
        let values = [self.out.instance(declared), self.visit_field(node, F::Right)];
        let value = self.out.first(&values);
        if let Some(target) = node.field(F::Left) {
            // An empty array says nothing of what is added to it later.
            let is_empty = node.field(F::Right).is_some_and(|right| right.text() == "[]");
            let is_certain = !node.has(K::CoalesceAssign) && (!is_empty || declared != UNKNOWN);
            let span = if is_certain { self.rest_of_block(node) } else { Span::default() };
            self.assign(target, value, span);
        }
        value
    }

    /// Also a `while`, which has no alternative.
    pub(super) fn if_statement(&mut self, node: Node) {
        let mut all_exit = node.kind() == K::IfStatement;
        for branch in [node].into_iter().chain(node.fields(F::Alternative)) {
            let condition = self.visit_field(branch, F::Condition);
            let Some(body) = branch.field(F::Body) else { continue };
            self.out.assume(condition, true, body.span());
            self.block(body);
            all_exit &= exits(body);
            let end = if all_exit { self.block_end } else { node.span().end };
            self.out.assume(condition, false, Span::new(body.span().end, end));
        }
    }

    pub(super) fn foreach(&mut self, node: Node) {
        let mut parts = node.children();
        let (Some(source), Some(target)) = (parts.next(), parts.next()) else { return };
        let source = self.visit(source);
        let iterator = self.out.implied_call(source, "getIterator", &[]);
        let doc = Docblock::before(node, self.out.source);
        let (key, target) = match target.children().last() {
            Some(value) if target.kind() == K::Pair => (target.first(), value),
            _ => (None, target),
        };
        let declared = self.documented(doc, "var", Some(target.text()));
        let attempts = [
            self.out.instance(declared),
            self.out.implied_call(source, "current", &[]),
            self.out.implied_call(iterator, "current", &[]),
        ];
        let (item, span) =
            (self.out.first(&attempts), Span::new(target.span().end, node.span().end));
        if let Some(key) = key {
            self.assign(key, UNKNOWN, span);
        }
        self.assign(target, item, span);
        parts.for_each(|statement| _ = self.block(statement));
    }

    pub(super) fn catch(&mut self, node: Node) {
        let caught = self.declared_type(node.field(F::Type));
        if let Some(name) = node.field(F::Name) {
            let value = self.out.instance(caught);
            self.assign(name, value, node.span());
        }
        self.visit_field(node, F::Body);
    }
}

/// The name in `$this->name`.
fn own_property(node: Node) -> Option<Node> {
    let is_own =
        node.kind() == K::MemberAccessExpression && node.field(F::Object)?.text() == "$this";
    node.field(F::Name).filter(|name| is_own && name.kind() == K::Name)
}
