//! The walk over the tree: variables, control flow and the value of each expression.

use super::{CONSTANT, Extractor, F, K, METHOD, Node, SETTER};
use crate::builder::Builder;
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// Whether control never runs on past this statement.
fn exits(node: Node) -> bool {
    match node.kind() {
        K::Then => node.children().last().is_some_and(exits),
        K::Call => node.field(F::Method).is_some_and(|method| method.text() == "raise"),
        kind => matches!(kind, K::Return | K::Next | K::Break),
    }
}

impl<'source> Visitor<'source, K> for Extractor<'_, 'source> {
    fn builder(&mut self) -> &mut Builder<'source> {
        self.out
    }

    fn visit(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::Identifier => self.bare_name(node),
            K::Constant => self.out.name(node, CONSTANT),
            K::ScopeResolution => self.scoped_constant(node),
            K::SelfValue => self.self_value(),
            K::InstanceVariable | K::ClassVariable => {
                let holder = self.self_value();
                self.out.member(holder, node, Spaces::FIELD)
            }
            K::Call => self.call(node),
            K::Super => {
                let method = self.overridden_method();
                self.out.call(method, &[])
            }
            K::Assignment | K::OperatorAssignment => self.assignment(node),
            K::BodyStatement
            | K::BlockBody
            | K::Begin
            | K::Then
            | K::Else
            | K::ParenthesizedStatements => {
                node.children().fold(UNKNOWN, |last, statement| match self.visit(statement) {
                    _ if matches!(statement.kind(), K::Rescue | K::Ensure) => last,
                    value => value,
                })
            }
            K::If | K::Elsif | K::Conditional | K::IfModifier => self.conditional(node, true),
            K::Unless | K::UnlessModifier => self.conditional(node, false),
            K::Case => self.case(node),
            K::Binary => self.binary(node),
            K::Unary if node.has(K::Not) => {
                let operand = self.visit_field(node, F::Operand);
                self.out.expr(Expr::Not(operand))
            }
            K::Array => {
                let items = self.visit_all(node);
                match self.out.any_of(&items) {
                    UNKNOWN => self.core_value("Array"),
                    item => self.out.tuple(&[item]),
                }
            }
            K::ElementReference => {
                let values = self.visit_all(node);
                let is_index = node.children().skip(1).map(Node::kind).eq([K::Integer]);
                if is_index { self.element(values[0]) } else { UNKNOWN }
            }
            kind => {
                self.statement(node);
                match kind {
                    K::String => self.core_value("String"),
                    K::Hash => self.core_value("Hash"),
                    K::Integer => self.core_value("Integer"),
                    _ => UNKNOWN,
                }
            }
        }
    }
}

impl Extractor<'_, '_> {
    /// Visits code that may not run, so that what it proves ends with it.
    pub(super) fn branch(&mut self, node: Option<Node>) -> ExprId {
        let Some(node) = node else { return UNKNOWN };
        let outer = std::mem::replace(&mut self.context.branch_end, node.span().end);
        let value = self.visit(node);
        self.context.branch_end = outer;
        value
    }

    fn statement(&mut self, node: Node) {
        match node.kind() {
            K::Class => self.class(node, Kind::Class),
            K::Module => self.class(node, Kind::Module),
            K::Method => self.method(node),
            K::SingletonMethod => self.singleton(node.field(F::Object), |this| this.method(node)),
            K::SingletonClass => {
                self.singleton(node.field(F::Value), |this| _ = this.visit_field(node, F::Body));
            }
            K::Alias => self.alias(node, node.field(F::Name), node.field(F::Alias)),
            K::Return => {
                let value =
                    node.first().filter(|list| list.children().count() == 1).and_then(Node::first);
                match value.map(|value| self.visit(value)) {
                    Some(value) => self.out.returns(value),
                    None => self.visit_children(node),
                }
            }
            K::Lambda => {
                let function = self.out.anonymous(Kind::Function);
                let outer = self.out.enter(ScopeKind::Function, Some(function));
                self.parameters(node.field(F::Parameters));
                self.block(node.field(F::Body), UNKNOWN);
                self.out.scope = outer;
            }
            K::For => {
                let source = node.field(F::Value).and_then(Node::first);
                let source = self.visit_some(source);
                let item = self.element(source);
                node.fields(F::Pattern).for_each(|target| self.assign(target, item, node.span()));
                self.branch(node.field(F::Body));
            }
            K::Rescue => {
                let classes = node.field(F::Exceptions).into_iter().flat_map(Node::children);
                let classes: Vec<_> = classes.map(|class| self.visit(class)).collect();
                if let Some(target) = node.field(F::Variable).and_then(Node::first) {
                    let class = self.out.union(&classes);
                    let caught = self.out.instance(class);
                    self.assign(target, caught, node.span());
                }
                self.branch(node.field(F::Body));
            }
            K::InClause | K::MatchPattern | K::TestPattern => {
                for part in node.children() {
                    if part.is(F::Pattern) {
                        self.pattern(part)
                    } else {
                        _ = self.branch(Some(part))
                    }
                }
            }
            // `{ name: }` is short for `{ name: name }`.
            K::Pair if node.field(F::Value).is_none() => {
                node.child(K::HashKeySymbol).into_iter().for_each(|key| _ = self.bare_name(key));
            }
            _ => self.visit_children(node),
        }
    }

    fn local(&self, name: &str) -> Option<DefId> {
        self.out.defined(name).filter(|&id| {
            let def = &self.out.facts[id];
            matches!(def.kind, Kind::Variable | Kind::Parameter)
                && def.scope >= self.context.outermost
        })
    }

    fn bare_name(&mut self, name: Node) -> ExprId {
        if self.local(name.text()).is_some() {
            return self.out.name(name, Spaces::VALUE);
        }
        if name.text() == "new" && self.context.self_is_class {
            let class = self.self_value();
            self.constructor(class, name);
            return self.out.instance(class);
        }
        let method = self.own_method(name.span());
        self.out.call(method, &[])
    }

    fn assignment(&mut self, node: Node) -> ExprId {
        let Some(target) = node.field(F::Left) else { return UNKNOWN };
        if matches!(target.kind(), K::Constant | K::ScopeResolution) {
            self.constant(node, target);
            return UNKNOWN;
        }
        let value = self.visit_field(node, F::Right);
        if node.kind() == K::Assignment {
            self.assign(target, value, Span::new(node.span().end, self.context.branch_end));
            return value;
        }
        let value = if node.has(K::OrAssign) { value } else { UNKNOWN };
        match (target.kind(), target.field(F::Method)) {
            // `a.b += c` reads and writes.
            (K::Call, Some(name)) => {
                let receiver = self.visit_field(target, F::Receiver);
                self.out.member(receiver, name, METHOD);
                self.out.member(receiver, name, SETTER);
            }
            _ => self.assign(target, value, Span::default()),
        }
        value
    }

    /// Gives `value` to a target. A local is known to hold nothing else within `span`.
    fn assign(&mut self, target: Node, value: ExprId, span: Span) {
        match target.kind() {
            K::Identifier | K::HashKeySymbol => {
                let known = self.local(target.text());
                let id =
                    known.unwrap_or_else(|| self.out.define(Kind::Variable, target, Spaces::VALUE));
                // A parameter may also hold whatever callers pass.
                if self.out.facts[id].kind == Kind::Variable {
                    self.out.add_value(id, value);
                }
                let subject = self.out.name(target, Spaces::VALUE);
                self.out.narrow(subject, value, span);
            }
            K::InstanceVariable | K::ClassVariable => {
                if let Some(id) = self.field(target) {
                    self.out.add_value(id, value);
                }
                self.visit(target);
            }
            K::Call if let Some(name) = target.field(F::Method) => {
                let receiver = self.visit_field(target, F::Receiver);
                self.out.member(receiver, name, SETTER);
            }
            K::LeftAssignmentList | K::DestructuredLeftAssignment | K::RestAssignment => {
                target.children().for_each(|part| self.assign(part, UNKNOWN, span));
            }
            _ => _ = self.visit(target),
        }
    }

    /// The first assignment to `@name` in a class defines it.
    fn field(&mut self, name: Node) -> Option<DefId> {
        let (members, is_static) = (self.members()?, self.context.self_is_class);
        let is_alike = |&id: &DefId| {
            name.kind() == K::ClassVariable
                || self.out.facts[id].flags.has(Flags::STATIC) == is_static
        };
        self.out.defined_in(members, name.text()).filter(is_alike).or_else(|| {
            let id = self.within(members, |out| out.define(Kind::Field, name, Spaces::FIELD));
            self.out.def(id).flags = Flags::ASSIGNED | Flags::SECONDARY;
            if is_static {
                self.out.def(id).flags |= Flags::STATIC;
            }
            Some(id)
        })
    }

    fn pattern(&mut self, node: Node) {
        match (node.kind(), node.field(F::Value)) {
            (K::Identifier, _) => self.assign(node, UNKNOWN, Span::default()),
            (K::KeywordPattern, None) => {
                node.fields(F::Key).for_each(|key| self.assign(key, UNKNOWN, Span::default()));
            }
            (
                K::ArrayPattern
                | K::AsPattern
                | K::FindPattern
                | K::HashPattern
                | K::KeywordPattern
                | K::SplatParameter
                | K::HashSplatParameter,
                _,
            ) => node.children().for_each(|part| self.pattern(part)),
            _ => _ = self.visit(node),
        }
    }

    /// A branch that runs when the condition comes out as `truth`, and perhaps another.
    fn conditional(&mut self, node: Node, truth: bool) -> ExprId {
        let condition = self.visit_field(node, F::Condition);
        let taken = node.field(F::Consequence).or(node.field(F::Body));
        let values =
            [(taken, truth), (node.field(F::Alternative), !truth)].map(|(branch, truth)| {
                self.assume(condition, truth, branch.map(Node::span).unwrap_or_default());
                self.branch(branch)
            });
        if taken.is_some_and(exits) {
            self.assume(condition, !truth, Span::new(node.span().end, self.context.branch_end));
        }
        self.out.union(&values)
    }

    fn assume(&mut self, condition: ExprId, truth: bool, span: Span) {
        // No call proves a type: Ruby has no predicates that declare one.
        if !matches!(self.out.facts[condition], Expr::Call { .. }) {
            self.out.assume(condition, truth, span);
        }
    }

    fn case(&mut self, node: Node) -> ExprId {
        let (value, mut results) = (self.visit_field(node, F::Value), Vec::new());
        for clause in node.children().filter(|clause| !clause.is(F::Value)) {
            let body = if clause.kind() == K::When { clause.field(F::Body) } else { Some(clause) };
            let patterns = clause.fields(F::Pattern).filter_map(Node::first);
            let classes: Vec<_> = patterns.map(|pattern| self.visit(pattern)).collect();
            let is = self.out.union(&classes);
            let test = self.out.expr(Expr::Test { value, is });
            self.assume(test, true, body.map(Node::span).unwrap_or_default());
            results.push(self.branch(body));
        }
        self.out.any_of(&results)
    }

    fn binary(&mut self, node: Node) -> ExprId {
        let (left, right) = (self.visit_field(node, F::Left), self.visit_field(node, F::Right));
        let span = node.field(F::Right).map(Node::span).unwrap_or_default();
        match node.field(F::Operator).map(Node::kind) {
            Some(K::And | K::AndWord) => self.out.short_circuit(true, left, right, span),
            Some(K::Or | K::OrWord) => self.out.short_circuit(false, left, right, span),
            _ => UNKNOWN,
        }
    }
}
