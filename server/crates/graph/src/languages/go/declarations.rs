//! Go's types, functions and methods. Fields and methods live in [`Spaces::FIELD`].

use super::{Extractor, F, K, Node, UNDERLYING};
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, Name, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// The hidden member by which a method finds the constraint of its receiver's type parameter.
fn constraint_member(position: usize) -> String {
    format!("constraint {position}")
}

/// A type without its `*` and parentheses.
fn pointee(node: Node) -> Node {
    match (node.kind(), node.first()) {
        (K::PointerType | K::ParenthesizedType, Some(inner)) => pointee(inner),
        _ => node,
    }
}

/// The last name in `T`, `pkg.T` or `T[A]`.
fn type_name(node: Node) -> Option<Node> {
    match node.kind() {
        K::GenericType => type_name(node.field(F::Type)?),
        K::QualifiedType => node.field(F::Name),
        _ => Some(node),
    }
}

impl Extractor<'_, '_> {
    pub(super) fn type_declaration(&mut self, node: Node) {
        let is_alone = node.children().nth(1).is_none();
        for spec in node.children() {
            match (spec.kind(), spec.field(F::Name), spec.field(F::Type)) {
                (K::TypeSpec | K::TypeAlias, Some(name), Some(of_type)) => {
                    let id = self.named_type(spec, name, of_type);
                    let fields = of_type.child(K::FieldDeclarationList);
                    let body = fields.or_else(|| of_type.child(K::Brace));
                    self.out.describe(id, if is_alone { node } else { spec }, body);
                }
                _ => _ = self.visit(spec),
            }
        }
    }

    fn named_type(&mut self, spec: Node, name: Node, of_type: Node) -> DefId {
        let kind = match (spec.kind(), of_type.kind()) {
            (K::TypeAlias, _) => Kind::Alias,
            (_, K::InterfaceType) => Kind::Interface,
            _ => Kind::Class,
        };
        let id = self.out.define(kind, name, Spaces::TYPE);
        self.out.def(id).visible_from = self.visible_from(name.span().start);
        let outer = self.out.enter(ScopeKind::Members, Some(id));
        for (position, constraint) in self.type_parameters(id, spec).into_iter().enumerate() {
            self.hidden_member(Kind::Alias, &constraint_member(position), constraint);
        }
        match of_type.kind() {
            _ if kind == Kind::Alias => self.out.def(id).declared = self.visit(of_type),
            K::StructType | K::InterfaceType => self.members(id, of_type),
            K::SliceType | K::ArrayType | K::MapType | K::ChannelType => {
                let collection = self.visit(of_type);
                self.out.add_bases(id, &[collection]);
            }
            _ => {
                let underlying = self.visit(of_type);
                self.hidden_member(Kind::Alias, UNDERLYING, underlying);
            }
        }
        self.out.scope = outer;
        id
    }

    fn hidden_member(&mut self, kind: Kind, name: &str, declared: ExprId) {
        let id = self.out.define_as(kind, name, Span::default(), Spaces::FIELD);
        self.out.def(id).declared = declared;
    }

    /// Returns the constraint of each.
    fn type_parameters(&mut self, owner: DefId, node: Node) -> Vec<ExprId> {
        let (mut parameters, mut constraints) = (Vec::new(), Vec::new());
        for group in node.fields(F::TypeParameters).flat_map(Node::children) {
            let constraint = self.visit_field(group, F::Type);
            for name in group.fields(F::Name) {
                let id = self.out.define(Kind::TypeParameter, name, Spaces::TYPE);
                self.out.add_bases(id, &[constraint]);
                parameters.push(id);
                constraints.push(constraint);
            }
        }
        self.out.set_generics(owner, &parameters);
        constraints
    }

    pub(super) fn anonymous_type(&mut self, node: Node) -> ExprId {
        if node.first().is_none() {
            return self.out.standard("any", &[]);
        }
        let is_struct = node.kind() == K::StructType;
        let id = self.out.anonymous(if is_struct { Kind::Class } else { Kind::Interface });
        let outer = self.out.enter(ScopeKind::Members, Some(id));
        self.members(id, node);
        self.out.scope = outer;
        self.out.expr(Expr::Def(id))
    }

    fn members(&mut self, owner: DefId, node: Node) {
        let mut embedded = Vec::new();
        for member in node.child(K::FieldDeclarationList).unwrap_or(node).children() {
            match (member.kind(), member.field(F::Name)) {
                (K::MethodElem, Some(name)) => _ = self.method_named(name, member, None),
                (K::FieldDeclaration, Some(_)) => {
                    let declared = self.visit_field(member, F::Type);
                    for name in member.fields(F::Name).filter(|name| name.text() != "_") {
                        let id = self.out.define(Kind::Field, name, Spaces::FIELD);
                        self.out.def(id).declared = declared;
                        self.out.describe(id, member, None::<Span>);
                    }
                }
                (K::FieldDeclaration, None) => {
                    let declared = self.visit_field(member, F::Type);
                    if let Some(name) = member.field(F::Type).and_then(type_name) {
                        self.hidden_member(Kind::Field, name.text(), declared);
                    }
                    embedded.push(declared);
                }
                (K::TypeElem, _) => embedded.push(self.visit(member)),
                _ => _ = self.visit(member),
            }
        }
        self.out.add_bases(owner, &embedded);
    }

    /// A declaration, a literal or a function type.
    pub(super) fn function(&mut self, node: Node) -> ExprId {
        let id = match node.field(F::Name) {
            Some(name) => {
                let id = self.out.define(Kind::Function, name, Spaces::VALUE);
                self.out.describe(id, node, node.field(F::Body));
                id
            }
            None => self.out.anonymous(Kind::Function),
        };
        self.signature_and_body(id, node, None);
        self.out.expr(Expr::Def(id))
    }

    pub(super) fn method(&mut self, node: Node) {
        let receiver = node.field(F::Receiver).and_then(Node::first);
        let of_type = receiver.and_then(|receiver| receiver.field(F::Type)).map(pointee);
        let (Some(name), Some(of_type)) = (node.field(F::Name), of_type) else {
            return self.visit_children(node);
        };
        let (outer, key) = (self.out.scope, Name::of(of_type.text()));
        let declared = match self.method_scopes.get(&key) {
            Some(&scope) => {
                self.out.scope = scope;
                self.visit(of_type)
            }
            None => self.enter_extension(of_type),
        };
        self.method_scopes.insert(key, self.out.scope);
        let receiver = receiver.and_then(|receiver| receiver.field(F::Name));
        let id = self.method_named(name, node, receiver.map(|name| (name, declared)));
        self.out.def(id).flags = Flags::RECEIVER | Flags::TWIN;
        self.out.scope = outer;
    }

    /// Returns the receiver's type, whose arguments declare the type parameters anew.
    fn enter_extension(&mut self, of_type: Node) -> ExprId {
        let extension = self.out.anonymous(Kind::Extension);
        let _outer = self.out.enter(ScopeKind::Members, Some(extension));
        let declared = self.visit(of_type);
        self.out.extend(extension, declared);
        if let Expr::Apply { generic, .. } = self.out.facts[declared] {
            let names = of_type.fields(F::TypeArguments).flat_map(Node::children);
            for (position, name) in names.enumerate() {
                let id = self.out.define(Kind::TypeParameter, name, Spaces::TYPE);
                let constraint = self.out.implied_member(generic, &constraint_member(position));
                self.out.add_bases(id, &[constraint]);
            }
        }
        declared
    }

    fn method_named(&mut self, name: Node, node: Node, receiver: Option<(Node, ExprId)>) -> DefId {
        let id = self.out.define(Kind::Method, name, Spaces::FIELD);
        self.out.describe(id, node, node.field(F::Body));
        self.signature_and_body(id, node, receiver);
        id
    }

    fn signature_and_body(&mut self, id: DefId, node: Node, receiver: Option<(Node, ExprId)>) {
        let outer = self.out.enter(ScopeKind::Function, Some(id));
        // In `func(url *url.URL)`, the parameter hides the package only in the body.
        let body = node.field(F::Body);
        let visible_from = body.map_or(node.span().end, |body| body.span().start);
        self.type_parameters(id, node);
        if let Some((name, declared)) = receiver {
            self.parameter(Some(name), declared, visible_from);
        }
        let parameters = self.parameters(node.field(F::Parameters), visible_from);
        self.out.set_parameters(id, &parameters);
        self.out.def(id).declared = match node.field(F::Result) {
            Some(list) if list.kind() == K::ParameterList => {
                let results = self.parameters(Some(list), visible_from);
                let types: Vec<_> = results.iter().map(|&id| self.out.facts[id].declared).collect();
                if let [only] = types[..] { only } else { self.out.tuple(&types) }
            }
            _ => self.visit_field(node, F::Result),
        };
        if let Some(body) = body {
            self.visit_children(body);
        }
        self.out.scope = outer;
    }

    fn parameters(&mut self, list: Option<Node>, visible_from: u32) -> Vec<DefId> {
        let mut parameters = Vec::new();
        for group in list.into_iter().flat_map(Node::children) {
            let declared = self.visit_field(group, F::Type);
            let unnamed = group.field(F::Name).is_none().then_some(None);
            for name in group.fields(F::Name).map(Some).chain(unnamed) {
                let id = self.parameter(name, declared, visible_from);
                if group.kind() == K::VariadicParameterDeclaration {
                    let slice = self.collection(UNKNOWN, declared);
                    self.out.def(id).value = self.out.instance(slice);
                    self.out.def(id).flags = Flags::REST;
                }
                parameters.push(id);
            }
        }
        parameters
    }

    fn parameter(&mut self, name: Option<Node>, declared: ExprId, visible_from: u32) -> DefId {
        let id = match name.filter(|name| name.text() != "_") {
            Some(name) => self.out.define(Kind::Parameter, name, Spaces::VALUE),
            None => self.out.anonymous(Kind::Parameter),
        };
        let def = self.out.def(id);
        (def.declared, def.visible_from) = (declared, visible_from);
        id
    }
}
