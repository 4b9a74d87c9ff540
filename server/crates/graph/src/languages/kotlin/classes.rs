//! Classes, objects and their constructors.

use super::{Extractor, K, Node, has_modifier, visibility};
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, Name, ScopeId, ScopeKind, Spaces, UNKNOWN};
use crate::languages::java::{CONSTRUCTOR, METHOD, VARIABLE, make_callable};
use crate::languages::visitor::Visitor;
use crate::position::Span;

impl Extractor<'_, '_> {
    pub(super) fn class(&mut self, node: Node) {
        let kind = match () {
            () if node.has(K::Interface) => Kind::Interface,
            () if node.has(K::Enum) => Kind::Enum,
            () => Kind::Class,
        };
        let id = match node.child(K::TypeIdentifier) {
            Some(name) => self.out.define(kind, name, Spaces::TYPE),
            None => self.out.define_as(kind, "Companion", Span::default(), Spaces::TYPE),
        };
        self.header(id, node, body(node));
        self.out.def(id).flags = visibility(node);
        self.annotations(node);
        if node.kind() != K::ClassDeclaration {
            self.out.def(id).flags |= Flags::SINGLETON;
        }
        if kind == Kind::Enum {
            let own = self.out.expr(Expr::Def(id));
            let base = self.out.standard("Enum", &[own]);
            self.out.add_bases(id, &[base]);
        }
        let object = self.class_body(id, node);
        if node.kind() == K::CompanionObject {
            self.adopt(id, object);
        }
    }

    /// Makes a companion's members those of the enclosing class too.
    fn adopt(&mut self, companion: DefId, object: ExprId) {
        self.out.import_all(object, Flags::PRIVATE);
        let (facts, source) = (&self.out.facts, self.out.source);
        let is_inside = |scope: ScopeId| Some(scope) == facts[companion].body;
        let members = facts.defs[companion.0 as usize..].iter().filter(|def| is_inside(def.scope));
        let named = members.filter(|def| def.name != Name::NONE && def.kind != Kind::Constructor);
        for name in named.map(|def| def.span.text(source)).collect::<Vec<_>>() {
            if !name.is_empty() && self.out.defined_in(self.out.scope, name).is_none() {
                let member = self.out.implied_member(object, name);
                self.out.import(name, member, Flags::STATIC);
            }
        }
    }

    /// Visits the supertypes and members of a class or an object, and gives a value of it.
    pub(super) fn class_body(&mut self, id: DefId, node: Node) -> ExprId {
        // Supertypes see the type parameters, but not the members, which depend on them.
        let outer = self.out.enter(ScopeKind::Block, None);
        let generics = self.type_parameters(node);
        self.out.set_generics(id, &generics);
        let specifiers = node.children().filter(|child| child.kind() == K::DelegationSpecifier);
        let specifiers: Vec<_> = specifiers.map(|one| (one, self.supertype(one))).collect();
        self.out.add_bases(id, &specifiers.iter().map(|one| one.1).collect::<Vec<_>>());

        let _ = self.out.enter(ScopeKind::Members, Some(id));
        let (members, this) = (self.out.scope, self.out.this());
        self.receivers.push((self.out.facts[id].span, this));
        let constructor = self.primary_constructor(node);
        for (specifier, base) in specifiers {
            match specifier.first() {
                Some(call) if call.kind() == K::ConstructorInvocation => self.construct(base, call),
                Some(by) if by.kind() == K::ExplicitDelegation => {
                    by.children().skip(1).for_each(|delegate| _ = self.visit(delegate));
                }
                _ => {}
            }
        }
        self.out.scope = members;
        let around = self.initialisers.replace(constructor);
        if let Some(body) = body(node) {
            self.sequence(body);
        }
        self.initialisers = around;
        if node.has(K::Fun) {
            self.call_as_abstract_method(node);
        }
        let class = self.out.expr(Expr::Def(id));
        if node.kind() == K::ObjectDeclaration {
            self.out.implied_field("INSTANCE", VARIABLE, class);
        }
        self.receivers.pop();
        self.out.scope = outer;
        self.out.instance(class)
    }

    fn supertype(&mut self, specifier: Node) -> ExprId {
        specifier.first().map_or(UNKNOWN, |first| self.ty(first))
    }

    fn call_as_abstract_method(&mut self, interface: Node) {
        let mut members = body(interface).into_iter().flat_map(Node::children);
        let method =
            members.find(|one| one.kind() == K::FunctionDeclaration && !one.has(K::FunctionBody));
        let name = method.and_then(|method| method.child(K::SimpleIdentifier));
        if let Some(id) = name.and_then(|name| self.out.defined_in(self.out.scope, name.text())) {
            make_callable(self.out, id);
        }
    }

    /// Enters the primary constructor's scope. Its `val` and `var` parameters are properties.
    fn primary_constructor(&mut self, class: Node) -> ScopeId {
        let written = class.child(K::PrimaryConstructor);
        let id = match written {
            Some(_) => self.out.define_as(Kind::Constructor, CONSTRUCTOR, Span::default(), METHOD),
            None => self.out.anonymous(Kind::Constructor),
        };
        let members = self.out.enter(ScopeKind::Function, Some(id));
        let (own, mut parameters) = (self.out.scope, Vec::new());
        written.inspect(|&written| self.annotations(written));
        for node in written.into_iter().flat_map(Node::children) {
            if node.kind() != K::ClassParameter {
                continue;
            }
            self.annotations(node);
            let is_property = node.has(K::BindingPatternKind);
            self.out.scope = if is_property { members } else { own };
            let Some(parameter) = self.parameter(node, has_modifier(node, "vararg")) else {
                continue;
            };
            if is_property {
                self.out.def(parameter).kind = Kind::Property;
                self.header(parameter, node, None);
                let name = format!("component{}", parameters.len() + 1);
                let component = self.out.define_as(Kind::Method, &name, Span::default(), METHOD);
                self.out.def(component).value = self.out.expr(Expr::Def(parameter));
            }
            self.out.scope = own;
            if node.has(K::Assign) {
                self.default_value(parameter, node.children().last());
            }
            parameters.push(parameter);
        }
        self.out.set_parameters(id, &parameters);
        if has_modifier(class, "data") {
            let this = self.this();
            self.out.scope = members;
            let copy = self.out.define_as(Kind::Method, "copy", Span::default(), METHOD);
            self.out.def(copy).value = this;
        }
        self.out.scope = own;
        own
    }

    /// Calls a constructor of `class` with the arguments in `node`.
    pub(super) fn construct(&mut self, class: ExprId, node: Node) {
        let arguments = self.arguments(node, class);
        self.call_constructor(class, node, &arguments);
    }

    /// The class's name refers to the class, so the parenthesis stands for the constructor.
    pub(super) fn call_constructor(&mut self, class: ExprId, node: Node, arguments: &[ExprId]) {
        if let Some(start) = node.child(K::ValueArguments).map(|list| list.span().start) {
            let token = Span::new(start, start + 1);
            let constructor = self.out.refer(Some(class), CONSTRUCTOR, token, METHOD);
            self.out.call(constructor, arguments);
        }
    }

    pub(super) fn enum_entry(&mut self, node: Node) {
        let Some(name) = node.child(K::SimpleIdentifier) else { return };
        let id = self.out.define(Kind::Variant, name, VARIABLE);
        self.header(id, node, body(node));
        self.annotations(node);
        let owner = self.out.enclosing(ScopeKind::Members);
        let owner = owner.map_or(UNKNOWN, |owner| self.out.expr(Expr::Def(owner)));
        self.construct(owner, node);
        if body(node).is_some() {
            let class = self.out.anonymous(Kind::Class);
            self.out.add_bases(class, &[owner]);
            self.class_body(class, node);
        }
    }
}

fn body(class: Node) -> Option<Node> {
    class.child(K::ClassBody).or(class.child(K::EnumClassBody))
}
