//! Classes and their members, and variables.

use super::{ACCESSOR, CALL, CONSTRUCTOR, Extractor, F, K, METHOD, Node, VARIABLE};
use crate::builder::Builder;
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// An interface may declare these again and still be functional.
const OBJECT_METHODS: [&str; 3] = ["equals", "hashCode", "toString"];

/// Lets a value of the enclosing type be called, or a lambda stand for one, as `method`.
pub(in crate::languages) fn make_callable(out: &mut Builder, method: DefId) {
    let twin = out.define_as(Kind::Method, CALL, Span::default(), METHOD);
    let (declared, value, parameters) =
        (out.facts[method].declared, out.facts[method].value, out.facts[method].parameters);
    let twin = out.def(twin);
    (twin.declared, twin.value, twin.parameters) = (declared, value, parameters);
}

impl Extractor<'_, '_> {
    /// Records a declaration's extent, modifiers and signature, which leaves out its annotations.
    fn header(&mut self, id: DefId, node: Node, body: Option<Node>) {
        let modifiers = node.child(K::Modifiers);
        let leading = modifiers.into_iter().flat_map(Node::children).scan(
            node.span().start,
            |end, annotation| {
                let gap = Span::new(*end, annotation.span().start).text(self.out.source);
                *end = annotation.span().end;
                gap.trim().is_empty().then_some(*end)
            },
        );
        let start = leading.last().unwrap_or(node.span().start);
        self.out.describe_from(id, node.span(), start, body);
        if modifiers.is_some_and(|modifiers| modifiers.has(K::Static)) {
            self.out.def(id).flags |= Flags::STATIC;
        }
    }

    pub(super) fn class(&mut self, node: Node, kind: Kind) {
        let Some(name) = node.field(F::Name) else { return };
        let id = self.out.define(kind, name, Spaces::TYPE);
        self.header(id, node, node.field(F::Body));
        self.annotations(node);
        // Supertypes see the type parameters, but not the members, which depend on them.
        let outer = self.out.enter(ScopeKind::Block, None);
        self.type_parameters(id, node);
        let mut bases = Vec::new();
        for clause in node.children() {
            match clause.kind() {
                K::Superclass => bases.extend(self.types(clause)),
                K::SuperInterfaces | K::ExtendsInterfaces => {
                    bases.extend(clause.first().map(|list| self.types(list)).unwrap_or_default());
                }
                _ if clause.is(F::Permits) => _ = self.ty(clause),
                _ => {}
            }
        }
        if kind == Kind::Enum {
            let own = self.out.expr(Expr::Def(id));
            bases.insert(0, self.out.standard("Enum", &[own]));
        }
        self.out.add_bases(id, &bases);
        let _ = self.out.enter(ScopeKind::Members, Some(id));
        if let Some(components) = node.field(F::Parameters) {
            self.record_components(node, components);
        }
        if let Some(body) = node.field(F::Body) {
            self.members(body, kind == Kind::Interface);
        }
        self.out.scope = outer;
    }

    /// A value of a class that has no name.
    pub(super) fn anonymous_class(&mut self, base: ExprId, body: Node) -> ExprId {
        let id = self.out.anonymous(Kind::Class);
        self.out.add_bases(id, &[base]);
        let outer = self.out.enter(ScopeKind::Members, Some(id));
        self.members(body, false);
        self.out.scope = outer;
        let class = self.out.expr(Expr::Def(id));
        self.out.instance(class)
    }

    fn members(&mut self, body: Node, is_interface: bool) {
        let mut required = Vec::new();
        for member in body.children() {
            if member.kind() != K::MethodDeclaration {
                self.visit(member);
                continue;
            }
            let is_required = member.field(F::Body).is_none()
                && member.field(F::Name).is_some_and(|name| !OBJECT_METHODS.contains(&name.text()));
            required.extend(self.method(member).filter(|_| is_interface && is_required));
        }
        if let [only] = required[..] {
            make_callable(self.out, only);
        }
    }

    /// Each component is a field and an accessor, and has a position for record patterns.
    fn record_components(&mut self, record: Node, components: Node) {
        let members = record.field(F::Body).into_iter().flat_map(Node::children);
        let accessors: Vec<_> = members
            .filter(|member| member.field(F::Parameters).is_some_and(|list| list.first().is_none()))
            .filter_map(|member| Some(member.field(F::Name)?.text()))
            .collect();
        for (position, component) in components.children().enumerate() {
            let Some(id) = self.parameter(component) else { continue };
            self.out.describe(id, component, None::<Span>);
            let field = self.out.def(id);
            let (span, is_rest) = (field.span, field.flags.has(Flags::REST));
            (field.kind, field.spaces, field.flags) =
                (Kind::Field, VARIABLE | ACCESSOR, Flags::default());
            if is_rest {
                self.out.def(id).declared = self.array_of(self.out.facts[id].declared);
            }
            let declared = self.out.facts[id].declared;
            if !accessors.contains(&span.text(self.out.source)) {
                let accessor = self.out.define(Kind::Method, span, METHOD | ACCESSOR);
                let accessor = self.out.def(accessor);
                (accessor.declared, accessor.flags) = (declared, Flags::SECONDARY);
            }
            self.out.implied_field(&position.to_string(), VARIABLE, declared);
        }
    }

    pub(super) fn enum_constant(&mut self, node: Node) {
        let Some(name) = node.field(F::Name) else { return };
        let id = self.out.define(Kind::Variant, name, VARIABLE);
        self.header(id, node, node.child(K::ClassBody));
        self.out.def(id).flags |= Flags::STATIC;
        self.annotations(node);
        let owner = self.out.enclosing(ScopeKind::Members);
        let owner = owner.map_or(UNKNOWN, |owner| self.out.expr(Expr::Def(owner)));
        if let Some(list) = node.field(F::Arguments) {
            let parenthesis = Span::new(list.span().start, list.span().start + 1);
            self.construct(owner, parenthesis, node);
        }
        if let Some(body) = node.child(K::ClassBody) {
            self.anonymous_class(owner, body);
        }
    }

    pub(super) fn method(&mut self, node: Node) -> Option<DefId> {
        let name = node.field(F::Name)?;
        let id = if node.field(F::Type).is_some() {
            self.out.define(Kind::Method, name, METHOD)
        } else {
            // The name is the class's, and has to change with it.
            self.out.name(name, Spaces::TYPE);
            self.out.define_as(Kind::Constructor, CONSTRUCTOR, name.span(), METHOD)
        };
        self.header(id, node, node.field(F::Body));
        self.annotations(node);
        let outer = self.out.enter(ScopeKind::Function, Some(id));
        self.type_parameters(id, node);
        let result = self.type_field(node, F::Type);
        self.out.def(id).declared = self.dimensioned(result, node);
        let list = node.field(F::Parameters).into_iter().flat_map(Node::children);
        let parameters: Vec<_> = list.filter_map(|parameter| self.parameter(parameter)).collect();
        self.out.set_parameters(id, &parameters);
        if let Some(throws) = node.child(K::Throws) {
            self.types(throws);
        }
        self.visit_field(node, F::Value);
        if let Some(body) = node.field(F::Body) {
            self.visit_children(body);
        }
        self.out.scope = outer;
        Some(id)
    }

    pub(super) fn parameter(&mut self, node: Node) -> Option<DefId> {
        self.annotations(node);
        let (name, declared) = match node.kind() {
            K::Identifier => (node, UNKNOWN),
            K::SpreadParameter => {
                let element = node.children().find(|child| child.kind() != K::Modifiers)?;
                (node.child(K::VariableDeclarator)?.field(F::Name)?, self.ty(element))
            }
            _ => {
                let declared = self.type_field(node, F::Type);
                (node.field(F::Name)?, self.dimensioned(declared, node))
            }
        };
        let id = self.out.define(Kind::Parameter, name, VARIABLE);
        self.out.def(id).declared = declared;
        if node.kind() == K::SpreadParameter {
            let array = self.array_of(declared);
            self.out.def(id).value = self.out.instance(array);
            self.out.def(id).flags |= Flags::REST;
        }
        Some(id)
    }

    /// Fields or local variables.
    pub(super) fn variables(&mut self, node: Node) {
        self.annotations(node);
        let common = self.type_field(node, F::Type);
        let alone = (node.kind() == K::Resource).then_some(node);
        for declarator in node.fields(F::Declarator).chain(alone) {
            let Some(name) = declarator.field(F::Name) else { continue };
            let declared = self.dimensioned(common, declarator);
            let id = if matches!(node.kind(), K::FieldDeclaration | K::ConstantDeclaration) {
                let id = self.out.define(Kind::Field, name, VARIABLE);
                self.header(id, node, declarator.field(F::Value));
                self.out.def(id).declared = declared;
                id
            } else {
                self.local(name, declared)
            };
            let value = self.visit_field(declarator, F::Value);
            self.out.def(id).value = value;
            self.out.expect(value, |out| out.instance(declared));
        }
    }

    pub(super) fn local(&mut self, name: Node, declared: ExprId) -> DefId {
        let id = self.out.define(Kind::Variable, name, VARIABLE);
        let local = self.out.def(id);
        (local.declared, local.visible_from) = (declared, name.span().end);
        id
    }
}
