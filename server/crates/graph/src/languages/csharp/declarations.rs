//! Namespaces, types and their members.

use super::types::{arity, steps};
use super::{CONSTRUCTOR, Extractor, F, INDEXER, K, Node, has_modifier};
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, Name, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// Where `void IFile.Close()` lives: it implements the interface's member, but no call names it.
const EXPLICIT: Spaces = Spaces::FIELD;

impl Extractor<'_, '_> {
    pub(super) fn file(&mut self, root: Node) {
        self.out.share(Name::NONE);
        let project = self.out.module("project");
        self.out.import_all(project, Flags::PRIVATE);
        let is_statement = |node: &Node| node.kind() == K::GlobalStatement;
        root.children().filter(|node| !is_statement(node)).for_each(|node| _ = self.visit(node));
        _ = self.out.enter(ScopeKind::Function, None);
        root.children().filter(is_statement).for_each(|node| _ = self.visit(node));
    }

    pub(super) fn namespace(&mut self, node: Node) {
        let (outer, depth) = (self.out.scope, self.namespaces.len());
        for step in node.field(F::Name).into_iter().flat_map(steps) {
            let around = self.namespaces.last().copied().unwrap_or(Name::NONE);
            let name = around.join(Name::of(step.text()));
            _ = self.out.enter(ScopeKind::Namespace, None);
            self.out.share(name);
            self.namespaces.push(name);
        }
        node.children().filter(|child| !child.is(F::Name)).for_each(|child| _ = self.visit(child));
        if node.kind() == K::NamespaceDeclaration {
            self.out.scope = outer;
            self.namespaces.truncate(depth);
        }
    }

    /// A declaration's signature leaves out its attributes, and its extent keeps them.
    fn describe(&mut self, id: DefId, node: Node, body: Option<Node>) {
        let attributes = node.children().filter(|child| child.kind() == K::AttributeList);
        let start = attributes.last().map_or(node.span().start, |last| last.span().end);
        self.out.describe_from(id, node.span(), start, body);
    }

    fn define_type(&mut self, kind: Kind, node: Node) -> Option<DefId> {
        self.visit_each(node, K::AttributeList);
        let id = self.out.define(kind, node.field(F::Name)?, Spaces::of_arity(arity(node)));
        self.describe(id, node, node.field(F::Body));
        for (word, flag) in [("partial", Flags::PARTIAL), ("file", Flags::PRIVATE)] {
            if has_modifier(node, word) {
                self.out.def(id).flags |= flag;
            }
        }
        Some(id)
    }

    pub(super) fn type_declaration(&mut self, kind: Kind, node: Node) {
        let Some(id) = self.define_type(kind, node) else { return };
        let bases = || node.child(K::BaseList).into_iter().flat_map(Node::children);
        if let Some(name) = node.field(F::Name).map(Node::text)
            && !name.ends_with("Attribute")
            && bases().next().is_some_and(|base| base.text().ends_with("Attribute"))
        {
            // `[Name]` is looked up with the suffix, so a class that lacks it gets it as an alias.
            let class = self.out.refer(None, name, Span::default(), Spaces::TYPE);
            self.out.import(&format!("{name}Attribute"), class, Flags::default());
        }

        // The header sees the type parameters, but not the members that it brings in.
        let outer = self.out.enter(ScopeKind::Namespace, None);
        let generics = self.type_parameters(node);
        self.out.set_generics(id, &generics);
        let supertypes: Vec<_> = bases()
            .filter(|base| base.kind() != K::ArgumentList && kind != Kind::Enum)
            .map(|base| match base.kind() {
                K::PrimaryConstructorBaseType => self.type_in(base, F::Type),
                _ => self.spelled_type(base),
            })
            .collect();
        self.out.add_bases(id, &supertypes);
        let primary = node.child(K::ParameterList);
        let mut parameters = Vec::new();
        if node.kind() != K::RecordDeclaration {
            parameters = self.parameters(primary, Kind::Parameter);
        }

        _ = self.out.enter(ScopeKind::Members, Some(id));
        if node.kind() == K::RecordDeclaration {
            parameters = self.parameters(primary, Kind::Property);
        }
        if primary.is_some() {
            let constructor =
                self.out.define_as(Kind::Constructor, CONSTRUCTOR, Span::default(), Spaces::VALUE);
            self.out.set_parameters(constructor, &parameters);
        }
        for base in bases().map(|base| base.child(K::ArgumentList).unwrap_or(base)) {
            if base.kind() == K::ArgumentList {
                self.construct_as(Expr::Super(id), Some(base));
            }
        }
        self.visit_field(node, F::Body);
        self.out.scope = outer;
    }

    fn construct_as(&mut self, callee: Expr, arguments: Option<Node>) {
        let (callee, arguments) = (self.out.expr(callee), self.arguments(arguments));
        self.out.call(callee, &arguments);
    }

    pub(super) fn constructor_initializer(&mut self, node: Node) {
        let Some(class) = self.out.enclosing(ScopeKind::Members) else { return };
        let callee = if node.has(K::Base) { Expr::Super(class) } else { Expr::Def(class) };
        self.construct_as(callee, node.child(K::ArgumentList));
    }

    pub(super) fn delegate(&mut self, node: Node) {
        let Some(id) = self.define_type(Kind::Alias, node) else { return };
        let function = self.out.anonymous(Kind::Function);
        let outer = self.out.enter(ScopeKind::Function, Some(function));
        let generics = self.type_parameters(node);
        self.out.set_generics(id, &generics);
        self.signature(function, node);
        self.out.def(id).declared = self.out.expr(Expr::Def(function));
        self.out.scope = outer;
    }

    fn member_spaces(&self, node: Node, spaces: Spaces) -> Spaces {
        match self.out.enclosing(ScopeKind::Members).map(|owner| self.out.facts[owner].kind) {
            _ if node.has(K::ExplicitInterfaceSpecifier) => EXPLICIT,
            Some(Kind::Interface) => spaces | EXPLICIT,
            _ => spaces,
        }
    }

    pub(super) fn function(&mut self, node: Node) {
        self.visit_each(node, K::AttributeList);
        let token = node.field(F::Name).or(node.field(F::Operator)).or(node.child(K::This));
        let Some(token) = token.or(node.field(F::Type)) else { return };
        let (kind, name) = match node.kind() {
            K::ConstructorDeclaration => (Kind::Constructor, CONSTRUCTOR.to_owned()),
            K::DestructorDeclaration => (Kind::Method, format!("~{}", token.text())),
            K::IndexerDeclaration => (Kind::Method, INDEXER.to_owned()),
            K::LocalFunctionStatement => (Kind::Function, token.text().to_owned()),
            K::MethodDeclaration => (Kind::Method, token.text().to_owned()),
            _ => (Kind::Method, format!("operator {}", token.text())),
        };
        let spaces = match arity(node) {
            0 => Spaces::VALUE,
            _ if can_infer_type_arguments(node) => Spaces::VALUE | Spaces::GENERIC_FUNCTION,
            _ => Spaces::GENERIC_FUNCTION,
        };
        let id = self.out.define_as(kind, &name, token.span(), self.member_spaces(node, spaces));
        let body = node.field(F::Body).or(node.field(F::Accessors)).or(node.field(F::Value));
        self.describe(id, node, body);
        let first = node.field(F::Parameters).and_then(Node::first);
        if first.is_some_and(|first| has_modifier(first, "this")) {
            self.out.offer_as_method(id);
        }

        let outer = self.out.enter(ScopeKind::Function, Some(id));
        let generics = self.type_parameters(node);
        self.out.set_generics(id, &generics);
        self.signature(id, node);
        if let Some(initializer) = node.child(K::ConstructorInitializer) {
            self.constructor_initializer(initializer);
        }
        self.body(body);
        self.out.scope = outer;
    }

    fn signature(&mut self, function: DefId, node: Node) {
        let parameters = self.parameters(node.field(F::Parameters), Kind::Parameter);
        self.out.set_parameters(function, &parameters);
        self.out.def(function).declared = self.declared_type(node);
    }

    /// The type of a member. The interface that it names, if any, is recorded too.
    fn declared_type(&mut self, node: Node) -> ExprId {
        if let Some(interface) = node.child(K::ExplicitInterfaceSpecifier) {
            self.spelled_type(interface);
        }
        let spelled = node.field(F::Returns).or(node.field(F::Type));
        spelled.map_or(UNKNOWN, |spelled| self.spelled_type(spelled))
    }

    /// A block, or an expression that is returned.
    fn body(&mut self, body: Option<Node>) {
        let value = self.visit_some(body);
        self.returns(value);
    }

    pub(super) fn returns(&mut self, value: ExprId) {
        self.out.returns(value);
        // An `async` method returns what its task holds.
        if let Some(function) = self.out.enclosing(ScopeKind::Function)
            && let Expr::Apply { arguments, .. } = self.out.facts[self.out.facts[function].declared]
            && self.out.facts[function].signature.split(' ').any(|word| word == "async")
        {
            let result = self.out.facts[arguments][0];
            self.out.expect(value, |out| out.instance(result));
        }
    }

    fn parameters(&mut self, list: Option<Node>, kind: Kind) -> Vec<DefId> {
        let Some(list) = list else { return Vec::new() };
        if list.kind() == K::ImplicitParameter {
            return vec![self.out.define(kind, list, Spaces::VALUE)];
        }
        let written = list.children().filter(|child| child.kind() == K::Parameter);
        let mut parameters: Vec<_> =
            written.filter_map(|node| self.parameter(node, kind)).collect();
        // The grammar leaves the parts of a `params` parameter directly in the list.
        if let Some(name) = list.field(F::Name) {
            let (id, whole) =
                (self.out.define(kind, name, Spaces::VALUE), self.type_in(list, F::Type));
            let value = self.out.instance(whole);
            let element = self.element(value);
            let element = self.out.type_of(element);
            let declared = self.out.union(&[element, whole]);
            let def = self.out.def(id);
            (def.declared, def.value, def.flags) = (declared, value, Flags::REST);
            parameters.push(id);
        }
        parameters
    }

    fn parameter(&mut self, node: Node, kind: Kind) -> Option<DefId> {
        self.visit_each(node, K::AttributeList);
        let id = self.out.define(kind, node.field(F::Name)?, Spaces::VALUE);
        self.out.def(id).declared = self.type_in(node, F::Type);
        if kind == Kind::Property {
            self.describe(id, node, None);
        }
        if node.has(K::Equals) {
            self.out.def(id).flags |= Flags::OPTIONAL;
            node.children().last().map(|default| self.visit(default));
        }
        Some(id)
    }

    /// `extension(T receiver) { … }`: members for another type, which see the receiver by name.
    pub(super) fn extension_block(&mut self, node: Node) {
        let Some(receiver) = node.child(K::ReceiverParameter) else { return };
        let id = self.out.anonymous(Kind::Extension);
        let outer = self.out.enter(ScopeKind::Namespace, None);
        let generics = self.type_parameters(node);
        self.out.set_generics(id, &generics);
        let extended = self.type_in(receiver, F::Type);
        self.out.extend(id, extended);
        if let Some(spelled) = receiver.field(F::Type)
            && let Expr::Standard(name) = self.out.facts[extended]
            && spelled.kind() == K::PredefinedType
        {
            self.out.def(id).name = name;
        }
        if let Some(name) = receiver.field(F::Name) {
            let parameter = self.out.define(Kind::Parameter, name, Spaces::VALUE);
            self.out.def(parameter).declared = extended;
        }
        _ = self.out.enter(ScopeKind::Members, Some(id));
        node.child(K::ExtensionBody).map(|body| self.visit(body));
        self.out.scope = outer;
    }

    pub(super) fn lambda(&mut self, node: Node) -> ExprId {
        let function = self.out.anonymous(Kind::Function);
        let outer = self.out.enter(ScopeKind::Function, Some(function));
        let list = node.fields(F::Parameters).find(|list| list.kind() != K::Modifier);
        let parameters = self.parameters(list, Kind::Parameter);
        for (index, &parameter) in (0..).zip(&parameters) {
            self.out.def(parameter).value = self.out.expr(Expr::Parameter { function, index });
        }
        self.out.set_parameters(function, &parameters);
        self.out.def(function).declared = self.type_in(node, F::Type);
        self.body(node.field(F::Body).or(node.child(K::Block)));
        self.out.scope = outer;
        self.out.expr(Expr::Def(function))
    }

    pub(super) fn property(&mut self, node: Node) {
        self.visit_each(node, K::AttributeList);
        let Some(name) = node.field(F::Name) else { return };
        let id = self.out.define(Kind::Property, name, self.member_spaces(node, Spaces::VALUE));
        self.describe(id, node, node.field(F::Accessors).or(node.field(F::Value)));
        self.out.def(id).declared = self.declared_type(node);
        let outer = self.out.enter(ScopeKind::Function, Some(id));
        self.body(node.field(F::Accessors));
        self.body(node.field(F::Value));
        self.out.scope = outer;
    }

    pub(super) fn accessor(&mut self, node: Node) {
        self.visit_each(node, K::AttributeList);
        let Some(body) = node.field(F::Body) else { return };
        let property = self.out.enclosing(ScopeKind::Function);
        let declared = property.map_or(UNKNOWN, |property| self.out.facts[property].declared);
        let outer = self.out.enter(ScopeKind::Block, None);
        let value = self.out.define_as(Kind::Parameter, "value", Span::default(), Spaces::VALUE);
        self.out.def(value).declared = declared;
        self.body(Some(body));
        self.out.scope = outer;
    }

    pub(super) fn variant(&mut self, node: Node) {
        self.visit_each(node, K::AttributeList);
        if let Some(name) = node.field(F::Name) {
            let id = self.out.define(Kind::Variant, name, Spaces::VALUE);
            self.describe(id, node, None);
        }
        self.visit_field(node, F::Value);
    }

    /// The fields or locals of `variables`, which `whole` declares with their modifiers.
    pub(super) fn variables(&mut self, kind: Kind, whole: Node, variables: Node) {
        let declared = self.type_in(variables, F::Type);
        for node in variables.children().filter(|child| child.kind() == K::VariableDeclarator) {
            let Some(name) = node.field(F::Name) else { continue };
            let id = self.out.define(kind, name, Spaces::VALUE);
            self.describe(id, whole, node.child(K::Equals));
            let value = self.unnamed_value(node);
            self.out.expect(value, |out| out.instance(declared));
            let def = self.out.def(id);
            (def.declared, def.value) = (declared, value);
        }
    }
}

/// Whether a generic method can be called with no type arguments: its parameters mention them all.
fn can_infer_type_arguments(method: Node) -> bool {
    let mut generics = method.child(K::TypeParameterList).into_iter().flat_map(steps);
    let mentioned = || method.field(F::Parameters).into_iter().flat_map(steps);
    generics.all(|generic| mentioned().any(|name| name.text() == generic.text()))
}
