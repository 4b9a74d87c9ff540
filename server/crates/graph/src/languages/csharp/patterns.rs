//! What binds names to parts of a value: patterns, deconstruction, loops and queries.

use super::expressions::{Role, operands};
use super::{Extractor, F, K, Node};
use crate::facts::{ExprId, Kind, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;

impl Extractor<'_, '_> {
    fn local(&mut self, name: Option<Node>, value: ExprId) {
        if let Some(name) = name {
            let id = self.out.define(Kind::Variable, name, Spaces::VALUE);
            let def = self.out.def(id);
            (def.value, def.visible_from) = (value, name.span().start);
        }
    }

    /// A value of the type that `node` spells, or `inferred` if it says `var`.
    fn typed(&mut self, node: Node, inferred: ExprId) -> ExprId {
        if node.field(F::Type).is_none_or(|spelled| spelled.kind() == K::ImplicitType) {
            return inferred;
        }
        let spelled = self.type_in(node, F::Type);
        self.out.instance(spelled)
    }

    pub(super) fn element(&mut self, sequence: ExprId) -> ExprId {
        let enumerator = self.out.implied_call(sequence, "GetEnumerator", &[]);
        self.out.implied_member(enumerator, "Current")
    }

    /// What deconstructing a tuple or a dictionary's entry gives at `place`.
    fn part(&mut self, whole: ExprId, place: usize) -> ExprId {
        let item = self.out.implied_member(whole, &place.to_string());
        let name = ["Key", "Value"].get(place);
        let of_pair = name.map_or(UNKNOWN, |name| self.out.implied_member(whole, name));
        self.out.first(&[item, of_pair])
    }

    /// Matches `subject`, and gives it as the pattern has typed it.
    pub(super) fn pattern(&mut self, node: Node, subject: ExprId) -> ExprId {
        match node.kind() {
            K::DeclarationPattern
            | K::DeclarationExpression
            | K::CatchDeclaration
            | K::RecursivePattern
            | K::VarPattern => {
                let value = self.typed(node, subject);
                self.local(node.field(F::Name), value);
                for clause in
                    node.children().filter(|child| !child.is(F::Type) && !child.is(F::Name))
                {
                    self.pattern(clause, value);
                }
                return value;
            }
            K::ParenthesizedVariableDesignation | K::PositionalPatternClause => {
                for (place, item) in node.children().enumerate() {
                    let part = self.part(subject, place);
                    if item.kind() == K::Identifier {
                        self.local(Some(item), part);
                    } else if item.kind() == K::ParenthesizedVariableDesignation {
                        self.pattern(item, part);
                    } else if let Some(inner) = item.children().last() {
                        self.pattern(inner, part);
                    }
                }
            }
            K::PropertyPatternClause => {
                for entry in node.children() {
                    let mut value = subject;
                    let path = entry.first().filter(|_| entry.children().count() > 1);
                    for step in path.into_iter().flat_map(super::types::steps) {
                        value = self.out.member(value, step, Spaces::VALUE);
                    }
                    entry.children().last().map(|inner| self.pattern(inner, value));
                }
            }
            K::ListPattern => {
                let element = self.element(subject);
                self.local(node.field(F::Name), subject);
                for item in node.children().filter(|child| !child.is(F::Name)) {
                    self.pattern(
                        item,
                        if item.text().starts_with("..") { subject } else { element },
                    );
                }
            }
            K::ConstantPattern => _ = node.first().map(|name| self.named(name, Role::ValueOrType)),
            K::AndPattern
            | K::OrPattern
            | K::NegatedPattern
            | K::ParenthesizedPattern
            | K::SlicePattern => {
                node.children().for_each(|inner| _ = self.pattern(inner, subject));
            }
            _ => return self.visit(node),
        }
        UNKNOWN
    }

    /// The left side of an assignment, which may declare variables.
    pub(super) fn assign(&mut self, target: Node, value: ExprId) -> ExprId {
        if target.kind() != K::TupleExpression {
            return self.pattern(target, value);
        }
        for (place, item) in target.children().filter_map(Node::first).enumerate() {
            let part = self.part(value, place);
            self.assign(item, part);
        }
        UNKNOWN
    }

    pub(super) fn switch(&mut self, node: Node) -> ExprId {
        let subject = operands(node).next().map_or(UNKNOWN, |subject| self.visit(subject));
        let (outer, mut results) = (self.out.enter(ScopeKind::Block, None), Vec::new());
        for arm in node.field(F::Body).unwrap_or(node).children() {
            // Sections share their variables, and a later namesake hides an earlier one.
            if matches!(arm.kind(), K::SwitchSection | K::SwitchExpressionArm) {
                results.push(operands(arm).fold(UNKNOWN, |_, part| self.pattern(part, subject)));
            }
        }
        self.out.scope = outer;
        if node.kind() == K::SwitchExpression { self.out.first(&results) } else { UNKNOWN }
    }

    pub(super) fn foreach(&mut self, node: Node) {
        let sequence = self.visit_field(node, F::Right);
        let outer = self.out.enter(ScopeKind::Block, None);
        let element = self.element(sequence);
        let element = self.typed(node, element);
        match node.field(F::Left) {
            Some(left) if left.kind() != K::Identifier => _ = self.assign(left, element),
            name => self.local(name, element),
        }
        self.visit_field(node, F::Body);
        self.out.scope = outer;
    }

    pub(super) fn query(&mut self, node: Node) -> ExprId {
        let (outer, mut selected) = (self.out.enter(ScopeKind::Block, None), UNKNOWN);
        for clause in node.children() {
            let mut values = operands(clause).filter(|part| {
                !part.is(F::Name) && !part.is(F::Type) && part.kind() != K::JoinIntoClause
            });
            let first = self.visit_some(values.next());
            let ranged = match clause.kind() {
                K::FromClause | K::JoinClause => {
                    let element = self.element(first);
                    self.typed(clause, element)
                }
                _ => first,
            };
            self.local(clause.field(F::Name), ranged);
            let last = values.fold(UNKNOWN, |_, value| self.visit(value));
            match clause.kind() {
                K::SelectClause => selected = first,
                K::GroupClause => selected = self.out.container("IGrouping", &[last, first]),
                // The name after `into`.
                K::Identifier => self.local(Some(clause), selected),
                _ => {}
            }
            if let Some(into) = clause.child(K::JoinIntoClause) {
                let matches = self.out.container("IEnumerable", &[ranged]);
                self.local(into.field(F::Name), matches);
            }
        }
        self.out.scope = outer;
        self.out.container("IEnumerable", &[selected])
    }
}
