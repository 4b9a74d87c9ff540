//! Namespaces, functions and variables.

use super::annotations::is_in_capitals;
use super::tokens::{Class, tokenize};
use super::types::{declared_name, function_layer, is_tagged, layers, unqualified};
use super::{Extractor, F, K, MAX_DECLARATORS, NAMESPACE, Node};
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, Name, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

fn has_storage(declaration: Node, class: &str) -> bool {
    declaration
        .children()
        .any(|child| child.kind() == K::StorageClassSpecifier && child.text() == class)
}

/// The names of `a::b` in `namespace a::b`.
fn namespace_names(name: Node) -> impl Iterator<Item = Node> {
    [name]
        .into_iter()
        .chain(name.descendants())
        .filter(|part| part.kind() == K::NamespaceIdentifier)
}

impl Extractor<'_, '_> {
    /// Unnamed and inline namespaces are read as parts of the one around them.
    pub(super) fn namespace_definition(&mut self, node: Node) {
        let outer = (self.out.scope, self.namespace, self.in_unnamed_namespace);
        self.in_unnamed_namespace |= node.field(F::Name).is_none();
        let names = node.field(F::Name).filter(|_| !node.has(K::Inline));
        for name in names.into_iter().flat_map(namespace_names) {
            self.namespace = self.namespace.join(Name::of(name.text()));
            let def = self.out.define(Kind::Module, name, Spaces::TYPE | NAMESPACE);
            self.out.describe(def, node, node.field(F::Body));
            self.out.def(def).value = self.out.expr(Expr::Namespace(self.namespace));
            let _ = self.out.enter(ScopeKind::Namespace, Some(def));
            self.out.share(self.namespace);
        }
        self.visit_field(node, F::Body);
        (self.out.scope, self.namespace, self.in_unnamed_namespace) = outer;
    }

    pub(super) fn namespace_alias(&mut self, node: Node) {
        let (Some(alias), Some(target)) = (node.field(F::Name), node.children().last()) else {
            return;
        };
        let target = namespace_names(target)
            .fold(None, |owner, name| Some(self.path(owner, name, NAMESPACE)));
        let def = self.out.define(Kind::Module, alias, Spaces::TYPE | NAMESPACE);
        self.out.def(def).value = target.unwrap_or_default();
    }

    pub(super) fn using(&mut self, node: Node) {
        let Some(path) = node.children().last() else { return };
        if node.has(K::Namespace) {
            let source = self.path(None, path, NAMESPACE);
            return self.out.import_all(source, Flags::default());
        }
        let target = self.path(None, path, Spaces::TYPE | Spaces::VALUE);
        // A class has its bases' members anyway.
        if self.out.scope_kind() != ScopeKind::Members {
            let import = self.out.import(unqualified(path).text(), target, Flags::default());
            self.out.def(import).spaces = Spaces::TYPE | Spaces::VALUE;
        }
    }

    /// Anything that a template can declare, with the template's parameters.
    pub(super) fn declaration(&mut self, node: Node, template: Option<Node>) {
        let outer = self.out.scope;
        match node.kind() {
            K::TemplateDeclaration => {
                // Of two lists, the first is the class's.
                self.enter_template(None, template);
                if let Some(declared) = node.children().last() {
                    self.declaration(declared, node.field(F::Parameters));
                }
            }
            K::AliasDeclaration | K::ConceptDefinition => {
                let Some(name) = node.field(F::Name) else { return };
                let def = self.alias(name, node);
                self.enter_template(Some(def), template);
                self.out.def(def).declared = self.visit_some(node.children().last());
            }
            K::FriendDeclaration => self.friend(node, template),
            K::Declaration | K::FieldDeclaration | K::FunctionDefinition => {
                self.declarators(node, template)
            }
            _ => self.lone_type(node, template),
        }
        self.out.scope = outer;
    }

    /// A type that stands alone as a statement.
    fn lone_type(&mut self, node: Node, template: Option<Node>) {
        match node.field(F::Name) {
            _ if !is_tagged(node) => _ = self.visit(node),
            Some(name) if node.field(F::Body).is_none() && name.kind() == K::TypeIdentifier => {
                self.forward_declaration(node, name, node);
            }
            // The members of an unnamed union or struct are those of the type around it.
            None if node.kind() != K::EnumSpecifier => _ = self.visit_field(node, F::Body),
            _ => _ = self.tagged(node, None, template),
        }
    }

    /// A friend function belongs to the namespace, though its body sees the class.
    fn friend(&mut self, node: Node, template: Option<Node>) {
        let Some(friend) = node.children().last() else { return };
        match friend.field(F::Declarator).and_then(function_layer) {
            Some(layer) => {
                let def = self.out.anonymous(Kind::Function);
                self.enter_template(Some(def), template);
                if let Some(name) = declared_name(Some(layer)) {
                    self.path(None, name, Spaces::VALUE);
                }
                self.base_type(friend);
                self.function_body(def, friend, layer);
            }
            None => _ = self.path(None, friend, Spaces::TYPE),
        }
    }

    fn declarators(&mut self, node: Node, template: Option<Node>) {
        if let (Some(lone), None) = (node.field(F::Type), node.field(F::Declarator)) {
            return self.lone_type(lone, template);
        }
        let is_local = matches!(self.out.scope_kind(), ScopeKind::Function | ScopeKind::Block);
        let (outer, mut base) = (self.out.scope, None);
        for declarator in node.fields(F::Declarator).take(MAX_DECLARATORS) {
            match function_layer(declarator) {
                // In a body, `Lock guard(mutex);` is a variable.
                Some(layer) if !(is_local && self.is_cpp && node.kind() == K::Declaration) => {
                    self.function(node, declarator, layer, template);
                }
                layer => {
                    self.enter_template(None, template.filter(|_| is_local));
                    let base = *base.get_or_insert_with(|| self.base_type(node));
                    let declared = self.wrap(base, Some(declarator), layer);
                    self.variable(node, declarator, declared);
                    let arguments = layer.and_then(|layer| layer.field(F::Parameters));
                    for argument in arguments.into_iter().flat_map(Node::children) {
                        self.misread_argument(argument);
                    }
                }
            }
            self.out.scope = outer;
        }
        // A bit field's width, or the body of what could not be read as a function.
        if base.is_some() {
            for rest in node
                .children()
                .filter(|child| matches!(child.kind(), K::Other | K::CompoundStatement))
            {
                self.visit(rest);
            }
        }
    }

    /// An argument that the grammar took for a parameter.
    fn misread_argument(&mut self, argument: Node) {
        for part in argument.children() {
            self.path(None, part, Spaces::TYPE | Spaces::VALUE);
        }
    }

    fn variable(&mut self, node: Node, declarator: Node, declared: ExprId) {
        let Some(name) = declared_name(Some(declarator)) else { return };
        let initializer =
            declarator.field(F::Value).or_else(|| node.field(F::Value)).or_else(|| {
                node.fields(F::DefaultValue)
                    .find(|value| value.span().start >= declarator.span().end)
            });
        if name.kind() == K::StructuredBindingDeclarator {
            let value = self.visit_some(initializer);
            return self.bind(name, UNKNOWN, value);
        }
        let is_out_of_line = name.kind() == K::QualifiedIdentifier;
        let name = self.enter_qualifiers(name, None);
        let is_member = self.out.scope_kind() == ScopeKind::Members;
        let def = self.out.define(
            if is_member { Kind::Field } else { Kind::Variable },
            name,
            Spaces::VALUE,
        );
        self.out.describe(def, node, initializer.or_else(|| node.field(F::Type)?.field(F::Body)));
        let is_declaration = has_storage(node, if is_member { "static" } else { "extern" });
        self.set_linkage(def, node, is_declaration && initializer.is_none(), is_out_of_line);
        if matches!(self.out.scope_kind(), ScopeKind::Function | ScopeKind::Block) {
            self.out.def(def).visible_from = name.span().start;
        }
        self.out.def(def).declared = declared;
        if let Some(initializer) = initializer {
            let expected = self.out.instance(declared);
            self.out.def(def).value = self.initializer(initializer, expected);
        }
    }

    /// Defines a local, or each name of `[a, b]`.
    pub(super) fn bind(&mut self, name: Node, declared: ExprId, value: ExprId) {
        if name.kind() == K::StructuredBindingDeclarator {
            for (index, part) in name.children().enumerate() {
                let member = ["first", "second"].get(index);
                let value = member.map_or(UNKNOWN, |member| self.out.implied_member(value, member));
                self.bind(part, UNKNOWN, value);
            }
        } else {
            let def = self.out.define(Kind::Variable, name, Spaces::VALUE);
            let def = self.out.def(def);
            (def.declared, def.value, def.visible_from) = (declared, value, name.span().start);
        }
    }

    fn set_linkage(&mut self, def: DefId, node: Node, is_declaration: bool, is_out_of_line: bool) {
        let is_member = self.out.scope_kind() == ScopeKind::Members;
        let is_private = !is_member && (self.in_unnamed_namespace || has_storage(node, "static"));
        for (applies, flag) in [
            (is_declaration, Flags::DECLARATION),
            (is_private, Flags::PRIVATE),
            // Lookups find the declaration in the class, which has the default arguments.
            (is_out_of_line && !is_declaration, Flags::ASSIGNED),
        ] {
            if applies {
                self.out.def(def).flags |= flag;
            }
        }
    }

    /// For `a::b::name`, enters an extension of `a::b` that also sees into `a`. Gives the name.
    pub(super) fn enter_qualifiers<'tree>(
        &mut self,
        mut name: Node<'tree>,
        template: Option<Node>,
    ) -> Node<'tree> {
        if name.kind() != K::QualifiedIdentifier {
            return name;
        }
        self.enter_template(None, template);
        let (start, mut owners) = (name.span().start, Vec::new());
        while let (K::QualifiedIdentifier, Some(rest)) = (name.kind(), name.field(F::Name)) {
            owners.push(self.qualifier(owners.last().copied(), name, Spaces::TYPE));
            name = rest;
        }
        let key =
            (self.out.scope, Name::of(Span::new(start, name.span().start).text(self.out.source)));
        if let Some(&scope) = self.extensions.get(&key) {
            self.out.scope = scope;
        } else if let Some(&owner) = owners.last() {
            let extension = self.out.anonymous(Kind::Extension);
            self.out.extend(extension, owner);
            let _ = self.out.enter(ScopeKind::Members, Some(extension));
            owners.into_iter().for_each(|owner| self.out.import_all(owner, Flags::PRIVATE));
            self.extensions.insert(key, self.out.scope);
        }
        name
    }

    fn function(&mut self, node: Node, declarator: Node, layer: Node, template: Option<Node>) {
        let Some(path) = declared_name(Some(declarator)) else { return };
        let is_out_of_line = path.kind() == K::QualifiedIdentifier;
        let name = unqualified(self.enter_qualifiers(path, template));
        let owner = self.out.facts[self.out.scope]
            .owner
            .filter(|_| self.out.scope_kind() == ScopeKind::Members);
        let is_constructor =
            owner.is_some_and(|owner| self.out.facts[owner].name == Name::of(name.text()));
        if node.field(F::Type).is_none() && !is_constructor && is_in_capitals(name.text()) {
            return self.macro_with_body(node, name, layer);
        }
        if name.kind() == K::DestructorName {
            self.path(None, name, Spaces::TYPE);
        }
        let (kind, spaces) = match owner {
            // Its name, wherever it is used, is the class's.
            _ if is_constructor => (Kind::Constructor, Spaces::default()),
            Some(_) => (Kind::Method, Spaces::VALUE),
            None => (Kind::Function, Spaces::VALUE),
        };
        let end = if name.kind() == K::OperatorCast { layer.span().start } else { name.span().end };
        let span = Span::new(name.span().start, end);
        let text: String = span.text(self.out.source).split_whitespace().collect();
        let def = self.out.define_as(kind, &text, span, spaces);
        self.out.describe(def, node, node.field(F::Body));
        self.set_linkage(def, node, node.kind() != K::FunctionDefinition, is_out_of_line);
        self.out.def(def).shape = self.shape(layer);
        self.enter_template(Some(def), template.filter(|_| !is_out_of_line));
        let base = self.base_type(node);
        self.out.def(def).declared = self.wrap(base, Some(declarator), Some(layer));
        self.function_body(def, node, layer);
    }

    /// `TEST(Suite, Case) { … }`, which defines something that only the macro knows.
    fn macro_with_body(&mut self, node: Node, name: Node, layer: Node) {
        self.out.name(name, Spaces::MACRO);
        let arguments: Vec<_> =
            layer.field(F::Parameters).into_iter().flat_map(Node::children).collect();
        let def = self.out.anonymous(Kind::Function);
        let _ = self.out.enter(ScopeKind::Function, Some(def));
        match arguments.first().and_then(|first| first.field(F::Type)) {
            // By a wide convention, a test's body is a method of a subclass of its fixture.
            Some(fixture) if name.text().contains("TEST") => {
                let (fixture, case) = (self.visit(fixture), self.out.anonymous(Kind::Class));
                self.out.add_bases(case, &[fixture]);
                let _ = self.out.enter(ScopeKind::Members, Some(case));
            }
            _ => arguments.into_iter().for_each(|argument| self.misread_argument(argument)),
        }
        self.visit_field(node, F::Body);
    }

    /// Reads the parameters and all that follows them. It leaves the function's scope open.
    pub(super) fn function_body(&mut self, def: DefId, node: Node, layer: Node) {
        let _ = self.out.enter(ScopeKind::Function, Some(def));
        self.parameters(def, layer);
        if let Some(result) = layer.child(K::TrailingReturnType).and_then(Node::first) {
            self.out.def(def).declared = self.visit(result);
        }
        if node.kind() == K::FunctionDefinition || node.kind() == K::LambdaExpression {
            for rest in node.children().filter(|child| child.span().start >= layer.span().end) {
                self.visit(rest);
            }
        }
    }

    pub(super) fn parameters(&mut self, function: DefId, layer: Node) {
        let mut defs = Vec::new();
        for node in layer.field(F::Parameters).into_iter().flat_map(Node::children_and_tokens) {
            if node.text() == "void" {
                continue;
            }
            let (base, declarator) = (self.base_type(node), node.field(F::Declarator));
            let declared = self.wrap(base, declarator, None);
            self.visit_field(node, F::DefaultValue);
            let def = match declared_name(declarator) {
                Some(name) => self.out.define(Kind::Parameter, name, Spaces::VALUE),
                None => self.out.anonymous(Kind::Parameter),
            };
            let passed = self.out.expr(Expr::Parameter { function, index: defs.len() as u32 });
            let parameter = self.out.def(def);
            (parameter.declared, parameter.value) = (declared, passed);
            parameter.flags = match node.kind() {
                K::OptionalParameterDeclaration => Flags::OPTIONAL,
                K::ParameterDeclaration => Flags::default(),
                _ => Flags::REST,
            };
            defs.push(def);
        }
        self.out.set_parameters(function, &defs);
    }

    /// A digest of the parameters' types, without names, defaults, qualifiers or `const`.
    fn shape(&self, layer: Node) -> Name {
        let mut shape = Name::NONE;
        let parameters = layer.field(F::Parameters).into_iter().flat_map(Node::children);
        for parameter in parameters.filter(|parameter| parameter.text() != "void") {
            let base = parameter.field(F::Type).unwrap_or(parameter);
            let tokens = tokenize(self.out.source, base.span());
            for (index, token) in tokens.iter().enumerate() {
                let is_qualifier = tokens.get(index + 1).is_some_and(|next| next.text == "::");
                if token.class == Class::Word
                    && !is_qualifier
                    && !matches!(token.text, "struct" | "enum")
                {
                    shape = shape.join(Name::of(token.text));
                }
            }
            for wrapper in layers(parameter.field(F::Declarator)) {
                shape = match wrapper.kind() {
                    K::PointerDeclarator
                    | K::AbstractPointerDeclarator
                    | K::ArrayDeclarator
                    | K::AbstractArrayDeclarator => shape.join(Name::of("*")),
                    _ if wrapper.text().starts_with("&&") => shape.join(Name::of("&&")),
                    _ => shape,
                };
            }
        }
        shape
    }
}
