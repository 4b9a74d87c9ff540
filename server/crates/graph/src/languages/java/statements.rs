//! Statements and patterns.

use super::{Extractor, F, K, Node};
use crate::facts::{ExprId, Flags, Kind, ScopeKind, UNKNOWN};
use crate::languages::visitor::Visitor;

impl Extractor<'_, '_> {
    /// Visits anything that has no value.
    pub(super) fn statement(&mut self, node: Node) {
        match node.kind() {
            K::PackageDeclaration => self.annotations(node),
            K::ImportDeclaration => self.import(node),
            K::ClassDeclaration | K::RecordDeclaration => self.class(node, Kind::Class),
            K::InterfaceDeclaration | K::AnnotationTypeDeclaration => {
                self.class(node, Kind::Interface);
            }
            K::EnumDeclaration => self.class(node, Kind::Enum),
            K::EnumConstant => self.enum_constant(node),
            K::MethodDeclaration
            | K::ConstructorDeclaration
            | K::CompactConstructorDeclaration
            | K::AnnotationTypeElementDeclaration => _ = self.method(node),
            K::FieldDeclaration | K::ConstantDeclaration | K::LocalVariableDeclaration => {
                self.variables(node);
            }
            K::Resource if node.field(F::Name).is_some() => self.variables(node),
            K::Annotation | K::MarkerAnnotation => self.annotation(node),
            K::Block | K::ForStatement | K::CatchClause => {
                self.in_block(|this| this.visit_children(node))
            }
            K::TryWithResourcesStatement => {
                let is_inside = |child: &Node| child.is(F::Resources) || child.is(F::Body);
                self.in_block(|this| {
                    node.children().filter(is_inside).for_each(|child| _ = this.visit(child));
                });
                node.children().filter(|one| !is_inside(one)).for_each(|one| _ = self.visit(one));
            }
            K::IfStatement | K::WhileStatement => self.conditional(node),
            K::EnhancedForStatement => self.in_block(|this| this.for_each(node)),
            K::CatchFormalParameter => {
                self.annotations(node);
                let caught = node.child(K::CatchType).map(|list| self.types(list));
                let caught = self.out.union(&caught.unwrap_or_default());
                if let Some(name) = node.field(F::Name) {
                    self.local(name, caught);
                }
            }
            K::ReturnStatement => {
                let value = self.first_value(node);
                self.out.returns(value);
            }
            K::YieldStatement => {
                let value = self.first_value(node);
                self.yielded.push(value);
            }
            K::LabeledStatement => node.children().skip(1).for_each(|child| _ = self.visit(child)),
            K::BreakStatement | K::ContinueStatement => {}
            K::TypePattern | K::RecordPattern => self.pattern(node, UNKNOWN),
            _ => self.visit_children(node),
        }
    }

    /// What a pattern binds lasts for the branch that it guards; if it is negated, from there on.
    fn conditional(&mut self, node: Node) {
        let tests =
            |node: Node| node.descendants().any(|one| one.kind() == K::InstanceofExpression);
        let Some(condition) = node.field(F::Condition).filter(|&condition| tests(condition)) else {
            return self.visit_children(node);
        };
        if condition.descendants().any(|part| part.has(K::Not) && tests(part)) {
            return self.visit_children(node);
        }
        self.in_block(|this| {
            let guarded = node.children().filter(|child| !child.is(F::Alternative));
            guarded.for_each(|child| _ = this.visit(child));
        });
        self.visit_field(node, F::Alternative);
    }

    fn for_each(&mut self, node: Node) {
        self.annotations(node);
        let declared = self.type_field(node, F::Type);
        let declared = self.dimensioned(declared, node);
        let sequence = self.visit_field(node, F::Value);
        if let (Some(name), Some(body)) = (node.field(F::Name), node.field(F::Body)) {
            let id = self.local(name, declared);
            self.out.def(id).visible_from = body.span().start;
            if declared == UNKNOWN {
                let iterator = self.out.implied_call(sequence, "iterator", &[]);
                self.out.def(id).value = self.out.implied_call(iterator, "next", &[]);
            }
        }
        self.visit_field(node, F::Body);
    }

    pub(super) fn switch(&mut self, node: Node) -> ExprId {
        let subject = self.visit_field(node, F::Condition);
        let around = std::mem::take(&mut self.yielded);
        // A label may name a constant of the subject's enum with no import.
        let outer = self.out.enter(ScopeKind::Block, None);
        self.out.import_all(subject, Flags::PRIVATE);
        let labels = std::mem::replace(&mut self.out.scope, outer);
        let _ = self.out.enter(ScopeKind::Block, None);
        let body = self.out.scope;
        for case in node.field(F::Body).into_iter().flat_map(Node::children) {
            let is_rule = case.kind() == K::SwitchRule;
            if is_rule {
                let _ = self.out.enter(ScopeKind::Block, None);
            }
            for part in case.children() {
                if part.kind() == K::SwitchLabel {
                    for label in part.children() {
                        let scope = self.out.scope;
                        self.out.scope = if label.kind() == K::Identifier { labels } else { scope };
                        self.visit(label);
                        self.out.scope = scope;
                    }
                } else if is_rule && part.kind() == K::ExpressionStatement {
                    let value = self.first_value(part);
                    self.yielded.push(value);
                } else {
                    self.visit(part);
                }
            }
            self.out.scope = body;
        }
        self.out.scope = outer;
        let yielded = std::mem::replace(&mut self.yielded, around);
        self.out.first(&yielded)
    }

    /// Binds the names in a pattern that is matched against `value`.
    fn pattern(&mut self, node: Node, value: ExprId) {
        let mut parts = node.children().filter(|part| part.kind() != K::Modifiers);
        let (Some(spelled), Some(rest)) = (parts.next(), parts.next()) else { return };
        let declared = self.ty(spelled);
        if rest.kind() == K::RecordPatternBody {
            let record = self.out.instance(declared);
            for (position, component) in rest.children().enumerate() {
                let value = self.out.implied_member(record, &position.to_string());
                self.pattern(component, value);
            }
        } else {
            let id = self.local(rest, declared);
            self.out.def(id).value = value;
        }
    }
}
