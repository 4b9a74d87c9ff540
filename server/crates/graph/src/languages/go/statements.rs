//! Go's statements: the blocks that they open and the variables that they declare.

use super::{Extractor, F, K, Node};
use crate::facts::{DefId, Expr, ExprId, FILE_SCOPE, Kind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

impl Extractor<'_, '_> {
    pub(super) fn statement(&mut self, node: Node) {
        match node.kind() {
            K::ImportDeclaration | K::PackageClause => {}
            K::TypeDeclaration => self.type_declaration(node),
            K::MethodDeclaration => self.method(node),
            K::ConstDeclaration | K::VarDeclaration => self.variables(node),
            K::ShortVarDeclaration | K::ReceiveStatement if node.has(K::Declares) => {
                let count = node.fields(F::Left).flat_map(Node::children).count();
                let values = self.values(node.field(F::Right), count);
                self.declare_left(node, &values);
            }
            K::RangeClause if node.has(K::Declares) => self.range(node),
            K::TypeSwitchStatement => self.in_block(|this| this.type_switch(node)),
            K::Block
            | K::IfStatement
            | K::ForStatement
            | K::ExpressionSwitchStatement
            | K::ExpressionCase
            | K::DefaultCase
            | K::CommunicationCase => self.in_block(|this| this.visit_children(node)),
            _ => self.visit_children(node),
        }
    }

    /// Only what a package declares is visible before its declaration.
    pub(super) fn visible_from(&self, offset: u32) -> u32 {
        if self.out.scope == FILE_SCOPE { 0 } else { offset }
    }

    fn variable(&mut self, name: Node, statement: Node, value: ExprId) -> Option<DefId> {
        if name.kind() != K::Identifier || name.text() == "_" {
            return None;
        }
        let visible_from = self.visible_from(statement.span().end);
        let id = self.out.define(Kind::Variable, name, Spaces::VALUE);
        let def = self.out.def(id);
        (def.value, def.visible_from) = (value, visible_from);
        Some(id)
    }

    /// What `count` variables receive from an expression or a list of them.
    fn values(&mut self, right: Option<Node>, count: usize) -> Vec<ExprId> {
        let values = match right {
            Some(list) if list.kind() == K::Other => self.visit_all(list),
            _ => right.map(|single| self.visit(single)).into_iter().collect(),
        };
        match values[..] {
            // Any other lone value is followed by an `ok`.
            [results] if count > 1 && matches!(self.out.facts[results], Expr::Call { .. }) => (0
                ..count)
                .map(|place| self.out.implied_member(results, &place.to_string()))
                .collect(),
            _ => values,
        }
    }

    fn variables(&mut self, node: Node) {
        let group = node.child(K::VarSpecList).unwrap_or(node);
        let is_alone = group.children().nth(1).is_none();
        let (mut declared, mut values) = (UNKNOWN, Vec::new());
        for spec in group.children() {
            if !matches!(spec.kind(), K::ConstSpec | K::VarSpec) {
                self.visit(spec);
                continue;
            }
            let list = spec.field(F::Value);
            // A constant with no value repeats the one before it.
            if spec.kind() == K::VarSpec || list.is_some() {
                declared = self.visit_field(spec, F::Type);
                values = self.values(list, spec.fields(F::Name).count());
            }
            for (place, name) in spec.fields(F::Name).enumerate() {
                let value = values.get(place).copied().unwrap_or(UNKNOWN);
                if let Some(id) = self.variable(name, spec, value) {
                    self.out.def(id).declared = declared;
                    self.out.describe(id, if is_alone { node } else { spec }, list);
                }
            }
        }
    }

    /// The left of `:=`, which only assigns to a name that its block already has.
    fn declare_left(&mut self, node: Node, values: &[ExprId]) {
        for (place, name) in node.fields(F::Left).flat_map(Node::children).enumerate() {
            if self.out.defined_in(self.out.scope, name.text()).is_some() {
                self.visit(name);
            } else {
                self.variable(name, node, values.get(place).copied().unwrap_or(UNKNOWN));
            }
        }
    }

    fn range(&mut self, node: Node) {
        let source = self.visit_field(node, F::Right);
        // Over a function, the loop's body is a closure that is passed to it.
        let function = self.out.anonymous(Kind::Function);
        let body = self.out.expr(Expr::Def(function));
        self.out.call(source, &[body]);
        let values = [(0, "_key"), (1, "_element")].map(|(index, member)| {
            let held = self.out.implied_member(source, member);
            let yielded = self.out.expr(Expr::Parameter { function, index });
            self.out.first(&[held, yielded])
        });
        self.declare_left(node, &values);
    }

    fn type_switch(&mut self, node: Node) {
        self.visit_field(node, F::Initializer);
        let value = self.visit_field(node, F::Value);
        let mut subject = UNKNOWN;
        if let (Some(name), Some(operand)) =
            (node.field(F::Alias).and_then(Node::first), node.field(F::Value))
        {
            self.variable(name, operand, value);
            let after = Span::new(operand.span().end, operand.span().end);
            subject = self.out.refer(None, name.text(), after, Spaces::VALUE);
        }
        let is_header =
            |part: &Node| part.is(F::Initializer) || part.is(F::Value) || part.is(F::Alias);
        for case in node.children().filter(|part| !is_header(part)) {
            if case.kind() != K::TypeCase {
                self.visit(case);
                continue;
            }
            let types: Vec<_> = case.children().filter(|part| part.is(F::Type)).collect();
            let spelled: Vec<_> = types.iter().map(|&of_type| self.visit(of_type)).collect();
            for body in case.children().filter(|part| !part.is(F::Type)) {
                if spelled.len() == 1 && types[0].text() != "nil" {
                    let narrowed = self.out.instance(spelled[0]);
                    self.out.narrow(subject, narrowed, body.span());
                }
                self.in_block(|this| _ = this.visit(body));
            }
        }
    }
}
