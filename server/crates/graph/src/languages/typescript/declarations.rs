//! Declarations of functions, classes, members and variables.

use super::{CALL, CONSTRUCTOR, Extractor, F, K, Node, unquoted};
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, Name, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

fn is_function(node: Node) -> bool {
    matches!(node.kind(), K::ArrowFunction | K::FunctionExpression | K::GeneratorFunction)
}

impl Extractor<'_, '_> {
    /// Returns false if `node` is not a declaration.
    pub(super) fn declaration(&mut self, node: Node) -> bool {
        let (kind, spaces) = match node.kind() {
            K::FunctionDeclaration | K::GeneratorFunctionDeclaration | K::FunctionSignature => {
                (Kind::Function, Spaces::VALUE)
            }
            K::ClassDeclaration | K::AbstractClassDeclaration => (Kind::Class, Spaces::ANY),
            K::InterfaceDeclaration => (Kind::Interface, Spaces::TYPE),
            K::TypeAliasDeclaration => (Kind::Alias, Spaces::TYPE),
            K::EnumDeclaration => (Kind::Enum, Spaces::ANY),
            K::InternalModule | K::Module => (Kind::Module, Spaces::ANY),
            _ => return false,
        };
        let Some(name) = node.field(F::Name) else { return false };
        let def = self.out.define(kind, name, spaces);
        self.out.describe(def, node, node.field(F::Body));
        match kind {
            Kind::Function => self.function(def, node),
            Kind::Module => self.namespace(def, name, node.field(F::Body)),
            Kind::Alias => {
                let outer = self.out.enter(ScopeKind::Block, None);
                self.type_parameters(def, node);
                self.out.def(def).declared = self.type_of_field(node, F::Value);
                self.out.scope = outer;
            }
            _ => self.class(def, node),
        }
        true
    }

    fn namespace(&mut self, def: DefId, name: Node, body: Option<Node>) {
        let inner = self.namespace.map(|outer| outer.join(Name::of(name.text())));
        let outer = (
            self.out.enter(ScopeKind::Namespace, Some(def)),
            std::mem::replace(&mut self.namespace, inner),
        );
        if let Some(inner) = inner {
            self.out.share(inner);
            self.out.def(def).value = self.out.expr(Expr::Namespace(inner));
        }
        body.into_iter().for_each(|body| self.top_level(body, false));
        (self.out.scope, self.namespace) = outer;
    }

    /// `declare global { … }`.
    pub(super) fn globals(&mut self, body: Node) {
        let outer =
            (self.out.enter(ScopeKind::Namespace, None), self.namespace.replace(Name::NONE));
        self.out.share(Name::NONE);
        self.top_level(body, false);
        (self.out.scope, self.namespace) = outer;
    }

    /// The heritage and members of a class, interface, enum, object literal or object type.
    pub(super) fn class(&mut self, def: DefId, node: Node) {
        self.visit_each(node, K::Decorator);
        let outer = self.out.enter(ScopeKind::Members, Some(def));
        self.out.def(def).flags |= Flags::PARTIAL;
        self.type_parameters(def, node);
        for clause in node
            .child(K::ClassHeritage)
            .into_iter()
            .flat_map(Node::children)
            .chain(node.child(K::ExtendsTypeClause))
        {
            let bases = match clause.kind() {
                K::ImplementsClause | K::ExtendsTypeClause => self.types(Some(clause)),
                K::ExtendsClause => {
                    let (base, arguments) = (
                        self.visit_field(clause, F::Value),
                        self.types(clause.field(F::TypeArguments)),
                    );
                    vec![self.out.apply(base, &arguments)]
                }
                _ => vec![self.visit(clause)],
            };
            self.out.add_bases(def, &bases);
        }
        node.field(F::Body)
            .unwrap_or(node)
            .children()
            .for_each(|member| self.member_declaration(member));
        self.out.scope = outer;
    }

    pub(super) fn member_declaration(&mut self, node: Node) {
        let name =
            node.field(F::Name).or_else(|| node.field(F::Key)).or_else(|| node.field(F::Property));
        if let Some(computed) = name.filter(|name| name.kind() == K::ComputedPropertyName) {
            self.visit(computed);
        }
        self.visit_each(node, K::Decorator);
        // Methods and the initializers of a class have their own `this`; the values in a literal do not.
        let outer = self.receiver;
        if node.kind() != K::Pair
            || node.field(F::Value).is_some_and(|value| value.kind() == K::FunctionExpression)
        {
            let this = self.out.this();
            self.receiver = if node.has(K::Static) { self.out.type_of(this) } else { this };
        }
        let def = match (node.kind(), name) {
            (K::MethodDefinition | K::MethodSignature | K::AbstractMethodSignature, Some(name)) => {
                Some(self.method(node, name))
            }
            (
                K::PublicFieldDefinition | K::FieldDefinition | K::PropertySignature | K::Pair,
                Some(name),
            ) => Some(self.holder(node, name, node.field(F::Value), true)),
            (K::ShorthandPropertyIdentifier, _) => Some(self.holder(node, node, Some(node), true)),
            (K::PropertyIdentifier | K::EnumAssignment, _) => {
                self.visit_field(node, F::Value);
                let variant = self.out.define(Kind::Variant, name.unwrap_or(node), Spaces::ANY);
                self.out.describe(variant, node, None::<Span>);
                None
            }
            (K::CallSignature | K::ConstructSignature, _) => {
                let signature =
                    self.out.define_as(Kind::Method, CALL, Span::default(), Spaces::VALUE);
                self.function(signature, node);
                None
            }
            (K::IndexSignature, _) => {
                self.index_signature(node);
                None
            }
            (K::SpreadElement, _) => {
                self.receiver = outer;
                let spread = self.visit_some(node.first());
                let base = self.out.type_of(spread);
                self.out
                    .enclosing(ScopeKind::Members)
                    .into_iter()
                    .for_each(|object| self.out.add_bases(object, &[base]));
                None
            }
            _ => {
                self.visit(node);
                None
            }
        };
        if let Some(def) = def.filter(|_| node.has(K::Static)) {
            self.out.def(def).flags |= Flags::STATIC;
        }
        self.receiver = outer;
    }

    fn method(&mut self, node: Node, name: Node) -> DefId {
        let kind = match name.text() {
            _ if node.has(K::Getter) || node.has(K::Setter) => Kind::Property,
            CONSTRUCTOR => Kind::Constructor,
            _ => Kind::Method,
        };
        let def = self.out.define_as(kind, unquoted(name), name.span(), Spaces::VALUE);
        self.out.describe(def, node, node.field(F::Body));
        self.inherit_context(def, unquoted(name));
        self.function(def, node);
        if node.has(K::Setter) {
            self.out.def(def).flags |= Flags::SECONDARY;
        }
        def
    }

    /// In an object literal, a member is expected to be what the literal's expected type says.
    fn inherit_context(&mut self, member: DefId, name: &str) {
        let owner = self.out.facts[self.out.scope].owner;
        if let Some(object) = owner.filter(|&owner| self.out.facts[owner].name == Name::NONE) {
            let expected = self.out.expr(Expr::Expected(object));
            self.out.def(member).context = self.out.implied_member(expected, name);
        }
    }

    /// A variable or field. One that is given a function counts as that function.
    pub(super) fn holder(
        &mut self,
        node: Node,
        name: Node,
        value: Option<Node>,
        is_member: bool,
    ) -> DefId {
        let function = value.filter(|&value| is_function(value));
        let kind = match (function.is_some(), is_member) {
            (true, true) => Kind::Method,
            (true, false) => Kind::Function,
            (false, true) => Kind::Field,
            (false, false) => Kind::Variable,
        };
        let def = self.out.define_as(kind, unquoted(name), name.span(), Spaces::VALUE);
        self.out.describe(
            def,
            node,
            function.and_then(|function| function.field(F::Body)).or(value),
        );
        let declared = self.type_of_field(node, F::Type);
        self.out.def(def).context = self.out.instance(declared);
        if is_member && (function.is_some() || value.is_some_and(|value| value.kind() == K::Object))
        {
            self.inherit_context(def, unquoted(name));
        }
        if let Some(function) = function {
            self.function(def, function);
        } else {
            let (value, context) = (self.visit_some(value), self.out.facts[def].context);
            self.out.expect(value, |_| context);
            let entry = self.out.def(def);
            (entry.declared, entry.value) = (declared, value);
        }
        def
    }

    pub(super) fn function(&mut self, def: DefId, node: Node) {
        let outer = (self.out.enter(ScopeKind::Function, Some(def)), self.receiver);
        let is_member = self.out.facts[self.out.facts[def].scope].kind == ScopeKind::Members
            && self.out.facts[def].name != Name::NONE;
        if node.kind() != K::ArrowFunction && !is_member {
            self.receiver = UNKNOWN;
        }
        if let Some(name) = node.field(F::Name).filter(|_| is_function(node)) {
            let itself = self.out.expr(Expr::Def(def));
            self.out.import(name.text(), itself, Flags::default());
        }
        self.type_parameters(def, node);
        let mut parameters = Vec::new();
        for written in node
            .field(F::Parameters)
            .into_iter()
            .flat_map(Node::children)
            .chain(node.field(F::Parameter))
        {
            parameters.extend(self.parameter(def, written, parameters.len() as u32));
        }
        self.out.set_parameters(def, &parameters);
        let result = node.field(F::ReturnType).or_else(|| node.field(F::Type));
        match result.and_then(|result| {
            if result.kind() == K::TypePredicate {
                Some(result)
            } else {
                result.child(K::TypePredicate)
            }
        }) {
            Some(predicate) => {
                let proven = self.type_of_field(predicate, F::Type);
                self.out.add_bases(def, &[proven]);
            }
            None => self.out.def(def).declared = result.map_or(UNKNOWN, |result| self.ty(result)),
        }
        match node.field(F::Body) {
            Some(body) => {
                let value = self.visit(body);
                self.out.returns(value);
            }
            None => self.out.def(def).flags |= Flags::SECONDARY,
        }
        (self.out.scope, self.receiver) = outer;
    }

    fn parameter(&mut self, function: DefId, node: Node, index: u32) -> Option<DefId> {
        self.visit_each(node, K::Decorator);
        let pattern = node.field(F::Pattern).or_else(|| node.field(F::Left)).unwrap_or(node);
        let declared = self.type_of_field(node, F::Type);
        if pattern.kind() == K::This {
            self.receiver = self.out.instance(declared);
            return None;
        }
        let default = node.field(F::Value).or_else(|| node.field(F::Right));
        let (passed, fallback) =
            (self.out.expr(Expr::Parameter { function, index }), self.visit_some(default));
        let value = if node.field(F::Type).is_some() {
            self.out.instance(declared)
        } else {
            self.out.first(&[passed, fallback])
        };
        let parameter = self.out.anonymous(Kind::Parameter);
        if pattern.kind() == K::RestPattern {
            let element = self.element(value);
            self.out.def(parameter).declared = self.out.type_of(element);
            self.out.def(parameter).flags = Flags::REST;
        } else {
            self.out.def(parameter).declared = declared;
            if default.is_some() || node.kind() == K::OptionalParameter {
                self.out.def(parameter).flags = Flags::OPTIONAL;
            }
        }
        if node.has(K::AccessibilityModifier) || node.has(K::Readonly) {
            let inner = std::mem::replace(&mut self.out.scope, self.out.facts[function].scope);
            let field = self.out.define(Kind::Field, pattern, Spaces::VALUE);
            self.out.describe(field, node, default);
            self.out.def(field).value = value;
            self.out.scope = inner;
        }
        self.pattern(pattern, value);
        Some(parameter)
    }

    pub(super) fn variables(&mut self, node: Node) {
        for declarator in node.children() {
            let (Some(target), value) = (declarator.field(F::Name), declarator.field(F::Value))
            else {
                continue;
            };
            let (first_new, scope) = (self.out.facts.defs.len(), self.out.scope);
            if value.is_some_and(|value| self.require(target, value)) {
            } else if target.kind() == K::Identifier {
                self.holder(declarator, target, value, false);
            } else {
                let (value, declared) =
                    (self.visit_some(value), self.type_of_field(declarator, F::Type));
                let value = if declared == UNKNOWN { value } else { self.out.instance(declared) };
                self.pattern(target, value);
            }
            // `var` belongs to the whole function.
            let facts = &self.out.facts;
            let home = facts.outward(scope).find(|&scope| facts[scope].kind != ScopeKind::Block);
            if let Some(home) = home.filter(|_| node.kind() == K::VariableDeclaration) {
                self.out.facts.defs[first_new..]
                    .iter_mut()
                    .filter(|def| def.scope == scope)
                    .for_each(|def| def.scope = home);
            }
        }
    }

    /// Defines the names in a pattern that is given `value`.
    pub(super) fn pattern(&mut self, node: Node, value: ExprId) {
        match node.kind() {
            K::Identifier | K::ShorthandPropertyIdentifierPattern => {
                let binding = self.out.define(Kind::Variable, node, Spaces::VALUE);
                self.out.def(binding).value = value;
            }
            K::AssignmentPattern | K::ObjectAssignmentPattern => {
                let fallback = self.visit_field(node, F::Right);
                let value = self.out.first(&[value, fallback]);
                node.field(F::Left).into_iter().for_each(|left| self.pattern(left, value));
            }
            K::ObjectPattern => {
                for part in node.children() {
                    let member =
                        match part.field(F::Key).or_else(|| part.field(F::Left)).unwrap_or(part) {
                            key if key.kind() == K::RestPattern => value,
                            key if key.kind() == K::ComputedPropertyName => self.visit(key),
                            key => self.out.member(value, key, Spaces::VALUE),
                        };
                    self.pattern(part.field(F::Value).unwrap_or(part), member);
                }
            }
            K::ArrayPattern => {
                let (element, mut position) = (self.element(value), 0);
                for part in node.children_and_tokens() {
                    let exact = self.out.implied_member(value, &position.to_string());
                    let item = if part.kind() == K::RestPattern {
                        value
                    } else {
                        self.out.first(&[exact, element])
                    };
                    if part.kind() == K::Comma { position += 1 } else { self.pattern(part, item) }
                }
            }
            _ => node.children().for_each(|part| self.pattern(part, value)),
        }
    }
}
