//! Dart's types, functions, constructors and variables.

use super::{CONSTRUCTOR, Extractor, F, K, LABEL, Node};
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// The kind of definition that a signature makes, unless it is in a class.
fn signature_kind(node: Node) -> Option<Kind> {
    match node.kind() {
        K::FunctionSignature | K::OperatorSignature => Some(Kind::Function),
        K::GetterSignature | K::SetterSignature => Some(Kind::Property),
        K::ConstructorSignature
        | K::ConstantConstructorSignature
        | K::FactoryConstructorSignature
        | K::RedirectingFactoryConstructorSignature => Some(Kind::Constructor),
        _ => None,
    }
}

impl Extractor<'_, '_> {
    /// A class, mixin, enum or extension type.
    pub(super) fn class(&mut self, whole: Node) {
        let node = whole.child(K::MixinApplicationClass).unwrap_or(whole);
        let header = node.child(K::ExtensionTypeName).unwrap_or(node);
        let Some(name) = header.child(K::Identifier) else { return self.visit_children(whole) };
        let kind = match whole.kind() {
            K::MixinDeclaration => Kind::Interface,
            K::EnumDeclaration => Kind::Enum,
            _ => Kind::Class,
        };
        self.visit_each(whole, K::Annotation);
        let id = self.out.define(kind, name, Spaces::TYPE);
        self.describe(id, whole, node.field(F::Body));
        let outer = self.out.enter(ScopeKind::Members, Some(id));
        self.type_parameters(id, header);
        let bases = self.supertypes(node.child(K::MixinApplication).unwrap_or(node));
        self.out.add_bases(id, &bases);
        if kind == Kind::Enum {
            let own = self.out.expr(Expr::Def(id));
            let values = self.out.define_as(Kind::Field, "values", Span::default(), Spaces::VALUE);
            self.out.def(values).declared = self.out.standard("List", &[own]);
        }
        if let Some(wrapped) = node.field(F::Representation)
            && let Some(name) = wrapped.field(F::Name)
        {
            let field = self.out.define(Kind::Field, name, Spaces::VALUE);
            self.out.def(field).declared = self.visit_child(wrapped, K::Type);
        }
        self.visit_field(node, F::Body);
        for label in std::mem::take(&mut self.labels) {
            if let Some(field) = self.out.defined_in(self.out.scope, &label) {
                self.out.def(field).spaces |= LABEL;
            }
        }
        self.out.scope = outer;
    }

    /// In the order of lookup: the last mixin first, interfaces last.
    fn supertypes(&mut self, node: Node) -> Vec<ExprId> {
        let mut bases = Vec::new();
        for part in node.children() {
            match part.kind() {
                K::Type => bases.push(self.visit(part)),
                K::Superclass | K::Interfaces => bases.extend(self.supertypes(part)),
                K::Mixins => part.children().for_each(|mixin| bases.insert(0, self.visit(mixin))),
                _ => {}
            }
        }
        bases
    }

    pub(super) fn extension(&mut self, node: Node) {
        let id = self.out.anonymous(Kind::Extension);
        let outer = self.out.enter(ScopeKind::Members, Some(id));
        self.type_parameters(id, node);
        let target = self.visit_field(node, F::Class);
        self.out.extend(id, target);
        self.visit_field(node, F::Body);
        self.out.scope = outer;
        if let Some(name) = node.field(F::Name) {
            let alias = self.out.define(Kind::Alias, name, Spaces::TYPE);
            self.out.def(alias).declared = target;
            self.describe(alias, node, node.field(F::Body));
        }
    }

    pub(super) fn alias(&mut self, node: Node) {
        let Some(name) = node.child(K::TypeIdentifier) else { return };
        let id = self.out.define(Kind::Alias, name, Spaces::TYPE);
        self.describe(id, node, None);
        let outer = self.out.enter(ScopeKind::Block, Some(id));
        self.out.def(id).declared = if node.has(K::FormalParameterList) {
            self.anonymous_function(node)
        } else {
            self.type_parameters(id, node);
            self.visit_child(node, K::Type)
        };
        self.out.scope = outer;
    }

    pub(super) fn enum_entry(&mut self, node: Node) {
        for part in node.children() {
            if part.is(F::Name) {
                let id = self.out.define(Kind::Variant, part, Spaces::VALUE);
                self.describe(id, node, None);
            } else if part.kind() == K::Identifier {
                let this = self.out.this();
                self.out.member(this, part, CONSTRUCTOR);
            } else {
                self.visit(part);
            }
        }
    }

    fn describe(&mut self, id: DefId, node: Node, body: Option<Node>) {
        let annotations = node.children().take_while(|part| part.kind() == K::Annotation);
        let start = annotations.last().map_or(node.span().start, |last| last.span().end);
        self.out.describe_from(id, node.span(), start, body);
    }

    fn type_parameters(&mut self, owner: DefId, node: Node) {
        let mut parameters = Vec::new();
        for parameter in node.child(K::TypeParameters).into_iter().flat_map(Node::children) {
            let Some(name) = parameter.field(F::Name) else { continue };
            let id = self.out.define(Kind::TypeParameter, name, Spaces::TYPE);
            let bound = self.visit_field(parameter, F::Bound);
            self.out.add_bases(id, &[bound]);
            parameters.push(id);
        }
        self.out.set_generics(owner, &parameters);
    }

    /// A function, method, accessor or constructor, or else a list of variables.
    pub(super) fn declaration(&mut self, node: Node) {
        self.visit_each(node, K::Annotation);
        let header = node
            .field(F::Signature)
            .filter(|_| node.kind() == K::MethodDeclaration)
            .unwrap_or(node);
        let Some((signature, kind)) =
            header.children().find_map(|part| Some((part, signature_kind(part)?)))
        else {
            return self.variables(node);
        };
        let id = match kind {
            Kind::Constructor => self.constructor(signature),
            _ => self.named_function(kind, signature),
        };
        if header.has(K::Static) {
            self.out.def(id).flags |= Flags::STATIC;
        }
        let body = node.field(F::Body).or_else(|| {
            node.children().last().filter(|_| node.kind() == K::LocalFunctionDeclaration)
        });
        let initializers = header.child(K::Initializers).or_else(|| header.child(K::Redirection));
        self.describe(id, node, initializers.or(body));
        self.function(id, signature, initializers, body);
    }

    fn named_function(&mut self, kind: Kind, signature: Node) -> DefId {
        let is_method = kind == Kind::Function && self.out.scope_kind() == ScopeKind::Members;
        let kind = if is_method { Kind::Method } else { kind };
        let id = match (signature.child(K::Operator), signature.child(K::FormalParameterList)) {
            (Some(keyword), Some(list)) => {
                let span = Span::new(keyword.span().end, list.span().start);
                let symbol = span.text(self.out.source).trim();
                self.out.define_as(kind, symbol, keyword.span(), Spaces::VALUE)
            }
            _ => {
                let name = signature.field(F::Name).map(Node::span).unwrap_or_default();
                self.out.define(kind, name, Spaces::VALUE)
            }
        };
        if signature.kind() == K::SetterSignature {
            self.out.def(id).flags = Flags::SECONDARY;
        }
        id
    }

    fn constructor(&mut self, signature: Node) -> DefId {
        let mut names = signature.children().filter(|part| part.is(F::Name));
        let class = names.next();
        let id = match names.next() {
            Some(name) => self.out.define(Kind::Constructor, name, CONSTRUCTOR),
            None => self.out.define_as(
                Kind::Constructor,
                "new",
                class.map(Node::span).unwrap_or_default(),
                CONSTRUCTOR,
            ),
        };
        let made = class.map_or(UNKNOWN, |class| self.out.name(class, Spaces::TYPE));
        let owner = self.out.enclosing(ScopeKind::Members);
        let generics = owner.map(|owner| self.out.facts[self.out.facts[owner].generics].to_vec());
        self.out.def(id).declared = self.out.apply(made, &generics.unwrap_or_default());
        self.out.def(id).flags = Flags::STATIC;
        let target = self.visit_field(signature, F::Target);
        if let Some(name) = signature.field(F::TargetConstructor) {
            self.out.member(target, name, CONSTRUCTOR);
        }
        id
    }

    /// A closure, a function type, or a parameter or `typedef` written like a function.
    pub(super) fn anonymous_function(&mut self, node: Node) -> ExprId {
        let id = self.out.anonymous(Kind::Function);
        self.function(id, node, None, node.field(F::Body));
        self.out.expr(Expr::Def(id))
    }

    fn function(
        &mut self,
        id: DefId,
        signature: Node,
        initializers: Option<Node>,
        body: Option<Node>,
    ) {
        let outer = self.out.enter(ScopeKind::Function, Some(id));
        self.type_parameters(id, signature);
        if self.out.facts[id].kind != Kind::Constructor {
            self.out.def(id).declared = self.visit_child(signature, K::Type);
        }
        let mut parameters = Vec::new();
        for list in signature
            .children()
            .filter(|part| matches!(part.kind(), K::FormalParameterList | K::ParameterTypeList))
        {
            self.parameters(id, list, &mut parameters);
        }
        self.out.set_parameters(id, &parameters);
        if let Some(initializers) = initializers {
            self.visit(initializers);
        }
        if let Some(inner) = body.and_then(Node::first) {
            let value = self.visit(inner);
            self.out.returns(value);
        }
        if body.is_some_and(|body| body.has(K::Async)) {
            let result = self.out.facts[id].value;
            self.out.def(id).value = self.out.container("Future", &[result]);
        }
        self.out.scope = outer;
    }

    fn parameters(&mut self, function: DefId, list: Node, parameters: &mut Vec<DefId>) {
        for node in list.children() {
            match node.kind() {
                K::OptionalFormalParameters => self.parameters(function, node, parameters),
                K::FormalParameter | K::NormalParameterType => {
                    let id = self.parameter(node, list.text().starts_with('{'));
                    if list.kind() == K::OptionalFormalParameters {
                        self.out.def(id).flags = Flags::OPTIONAL;
                    }
                    if self.out.facts[id].value == UNKNOWN {
                        let index = parameters.len() as u32;
                        self.out.def(id).value = self.out.expr(Expr::Parameter { function, index });
                    }
                    parameters.push(id);
                }
                _ => _ = self.visit(node),
            }
        }
    }

    fn parameter(&mut self, whole: Node, is_named: bool) -> DefId {
        self.visit_each(whole, K::Annotation);
        let inner = [K::FieldFormalParameter, K::SuperFormalParameter, K::TypedIdentifier];
        let node = inner.into_iter().find_map(|kind| whole.child(kind)).unwrap_or(whole);
        let declared = if node.has(K::FormalParameterList) {
            self.anonymous_function(node)
        } else {
            self.visit_child(node, K::Type)
        };
        let id = match (node.child(K::Identifier), node.kind()) {
            (None, _) => self.out.anonymous(Kind::Parameter),
            // It is in no space, since in the body its name is the field's.
            (Some(name), K::FieldFormalParameter | K::SuperFormalParameter) => {
                let id = self.out.define_as(
                    Kind::Parameter,
                    name.text(),
                    Span::default(),
                    Spaces::default(),
                );
                let (this, spaces) =
                    (self.out.this(), if node.has(K::This) { Spaces::VALUE } else { LABEL });
                if is_named || node.has(K::This) {
                    let field = self.out.member(this, name, spaces);
                    self.out.def(id).declared = self.out.type_of(field);
                }
                self.labels.extend(is_named.then(|| name.text().to_owned()));
                return id;
            }
            (Some(name), _) => self.out.define(Kind::Parameter, name, Spaces::VALUE),
        };
        self.out.def(id).declared = declared;
        id
    }

    pub(super) fn variables(&mut self, node: Node) {
        let declared = self.visit_child(node, K::Type);
        let kind =
            if self.out.scope_kind() == ScopeKind::Members { Kind::Field } else { Kind::Variable };
        let lists =
            [K::InitializedIdentifierList, K::StaticFinalDeclarationList, K::IdentifierList];
        let list = lists.into_iter().find_map(|kind| node.child(kind));
        let items: Vec<_> = match list {
            Some(list) => list.children().collect(),
            None => std::iter::once(node)
                .chain(node.children().filter(|part| part.kind() == K::InitializedIdentifier))
                .collect(),
        };
        for item in items {
            let bare = Some(item).filter(|item| item.kind() == K::Identifier);
            let Some(name) = bare.or_else(|| item.field(F::Name)) else { continue };
            let value = self.visit_field(item, F::Value);
            self.out.expect(value, |out| out.instance(declared));
            let id = self.out.define(kind, name, Spaces::VALUE);
            self.describe(id, node, item.field(F::Value));
            let def = self.out.def(id);
            (def.declared, def.value) = (declared, value);
            if node.has(K::Static) {
                def.flags = Flags::STATIC;
            }
        }
    }
}
