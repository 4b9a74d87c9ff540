//! Classes and their members, functions and constants.

use super::docblock::Docblock;
use super::{CLASS, CONSTANT, Extractor, F, FUNCTION, K, Node, PROPERTY, Variables, last_segment};
use crate::facts::{DefId, Expr, ExprId, FILE_SCOPE, Flags, Kind, Name, ScopeKind, Spaces};
use crate::languages::visitor::Visitor;
use crate::position::Span;

impl Extractor<'_, '_> {
    /// Wherever it is written, a class or function belongs to the namespace.
    fn define_in_namespace(&mut self, kind: Kind, name: Node, space: Spaces) -> DefId {
        let facts = &self.out.facts;
        let namespace =
            facts.outward(self.out.scope).find(|&scope| facts[scope].kind == ScopeKind::Namespace);
        let inner = std::mem::replace(&mut self.out.scope, namespace.unwrap_or(FILE_SCOPE));
        let id = self.out.define(kind, name, space);
        self.out.scope = inner;
        id
    }

    fn describe(&mut self, id: DefId, node: Node, body: Option<Node>) {
        let start = node.child(K::AttributeList).map_or(node.span().start, |list| list.span().end);
        self.out.describe_from(id, node.span(), start, body);
        if node.has(K::StaticModifier) {
            self.out.def(id).flags |= Flags::STATIC;
        }
    }

    pub(super) fn class_declaration(&mut self, node: Node, kind: Kind) -> ExprId {
        self.visit_field(node, F::Attributes);
        self.arguments(node.child(K::Arguments));
        let (doc, body) = (Docblock::before(node, self.out.source), node.field(F::Body));
        let id = match node.field(F::Name) {
            Some(name) => self.define_in_namespace(kind, name, CLASS),
            None => self.out.anonymous(kind),
        };
        self.describe(id, node, body);
        let outer = self.out.enter(ScopeKind::Members, Some(id));
        self.templates(doc, id);
        self.visit_field(node, F::Body);
        // After the body, since a trait's member wins over an inherited one.
        let clauses = [K::BaseClause, K::ClassInterfaceClause].map(|kind| node.child(kind));
        let mut bases = Vec::new();
        for name in clauses.into_iter().flatten().flat_map(Node::children) {
            let base = self.class(name);
            bases.push(self.documented_base(doc, last_segment(name).text(self.out.source), base));
        }
        if kind == Kind::Enum {
            bases.push(self.out.standard("BackedEnum", &[]));
        }
        self.out.add_bases(id, &bases);
        self.out.scope = outer;
        self.out.expr(Expr::Def(id))
    }

    pub(super) fn use_traits(&mut self, node: Node) {
        let Some(class) = self.out.enclosing(ScopeKind::Members) else { return };
        let names = node.children().filter(|child| child.kind() != K::UseList);
        let traits: Vec<_> = names.map(|name| self.class(name)).collect();
        self.out.add_bases(class, &traits);
        for rule in node.child(K::UseList).into_iter().flat_map(Node::children) {
            let Some(method) = rule.first() else { continue };
            let name = last_segment(method);
            let holder = match method.first().filter(|_| method.kind() != K::Name) {
                Some(holder) => self.class(holder),
                None => self.out.union(&traits),
            };
            let target = self.out.member(holder, name, FUNCTION);
            let other = rule.children().skip(1).find(|child| child.kind() == K::Name);
            let known_as = match (rule.kind(), other) {
                (K::UseAsClause, Some(alias)) => alias.span(),
                (K::UseInsteadOfClause, Some(loser)) => {
                    self.class(loser);
                    name
                }
                _ => continue,
            };
            let import = self.out.import(known_as.text(self.out.source), target, Flags::default());
            self.out.def(import).spaces = FUNCTION;
        }
    }

    /// A function, method, closure or property hook.
    pub(super) fn function(&mut self, node: Node) -> ExprId {
        self.visit_field(node, F::Attributes);
        let (doc, body) = (Docblock::before(node, self.out.source), node.field(F::Body));
        let id = match (node.kind(), node.field(F::Name)) {
            (K::MethodDeclaration, Some(name)) if name.text() == "__construct" => {
                self.out.define(Kind::Constructor, name, FUNCTION)
            }
            (K::MethodDeclaration, Some(name)) => self.out.define(Kind::Method, name, FUNCTION),
            (_, Some(name)) => self.define_in_namespace(Kind::Function, name, FUNCTION),
            (_, None) => self.out.anonymous(Kind::Function),
        };
        self.describe(id, node, body);
        let uses =
            node.child(K::AnonymousFunctionUseClause).into_iter().flat_map(Node::descendants);
        let mut captured = Vec::new();
        for variable in uses.filter(|part| part.kind() == K::VariableName) {
            self.visit(variable);
            captured.push(Name::of(variable.text()));
        }

        let outer = self.out.enter(ScopeKind::Function, Some(id));
        let own = Variables { outermost: self.out.scope, captured };
        let hidden =
            (node.kind() != K::ArrowFunction).then(|| std::mem::replace(&mut self.variables, own));
        self.templates(doc, id);
        let written = node.field(F::Parameters).into_iter().flat_map(Node::children);
        let parameters: Vec<_> = (0..)
            .zip(written)
            .filter_map(|(index, one)| self.parameter(one, id, index, doc))
            .collect();
        self.out.set_parameters(id, &parameters);
        let types =
            [self.documented(doc, "return", None), self.declared_type(node.field(F::ReturnType))];
        self.out.def(id).declared = self.out.first(&types);
        if let Some(body) = body {
            let result = self.block(body);
            self.out.returns(result);
        }
        if let Some(hidden) = hidden {
            self.variables = hidden;
        }
        self.out.scope = outer;
        self.out.expr(Expr::Def(id))
    }

    fn parameter(
        &mut self,
        node: Node,
        function: DefId,
        index: u32,
        doc: Docblock,
    ) -> Option<DefId> {
        self.visit_field(node, F::Attributes);
        self.visit_field(node, F::DefaultValue);
        let name = node.field(F::Name)?;
        let name = name.child(K::VariableName).unwrap_or(name);
        let types = [
            self.documented(doc, "param", Some(name.text())),
            self.documented(Docblock::before(node, self.out.source), "var", None),
            self.declared_type(node.field(F::Type)),
        ];
        let declared = self.out.first(&types);
        let id = self.out.define(Kind::Parameter, name, Spaces::VALUE);
        self.out.def(id).declared = declared;
        if node.kind() == K::VariadicParameter {
            let items = self.out.standard("Items", &[declared]);
            self.out.def(id).value = self.out.instance(items);
            self.out.def(id).flags |= Flags::REST;
        } else if self.out.facts[function].name == Name::NONE {
            self.out.def(id).value = self.out.expr(Expr::Parameter { function, index });
        }
        if node.field(F::DefaultValue).is_some() {
            self.out.def(id).flags |= Flags::OPTIONAL;
        }
        if node.kind() == K::PropertyPromotionParameter {
            // Of the two things that the token declares, the property is the one to find there.
            self.out.def(id).span = Span::empty(name.span().start);
            let inner = std::mem::replace(&mut self.out.scope, self.out.facts[function].scope);
            let property = self.out.define(Kind::Field, last_segment(name), PROPERTY);
            self.describe(property, node, node.child(K::PropertyHookList));
            self.out.def(property).declared = declared;
            self.out.scope = inner;
            node.child(K::PropertyHookList).into_iter().for_each(|hooks| _ = self.visit(hooks));
        }
        Some(id)
    }

    pub(super) fn properties(&mut self, node: Node) {
        self.visit_field(node, F::Attributes);
        let (doc, hooks) =
            (Docblock::before(node, self.out.source), node.child(K::PropertyHookList));
        let types = [self.documented(doc, "var", None), self.declared_type(node.field(F::Type))];
        let declared = self.out.first(&types);
        for element in node.children().filter(|child| child.kind() == K::PropertyElement) {
            let Some(name) = element.field(F::Name) else { continue };
            let id = self.out.define(Kind::Field, last_segment(name), PROPERTY);
            self.describe(id, node, element.field(F::DefaultValue).or(hooks));
            self.out.def(id).declared = declared;
            self.visit_field(element, F::DefaultValue);
        }
        hooks.into_iter().for_each(|hooks| _ = self.visit(hooks));
    }

    pub(super) fn constants(&mut self, node: Node) {
        self.visit_field(node, F::Attributes);
        let declared = self.declared_type(node.field(F::Type));
        let is_member = self.out.scope_kind() == ScopeKind::Members;
        for element in node.children().filter(|child| child.kind() == K::ConstElement) {
            let (Some(name), value) = (element.first(), element.children().nth(1)) else {
                continue;
            };
            let id = self.out.define(
                if is_member { Kind::Field } else { Kind::Variable },
                name,
                CONSTANT,
            );
            self.describe(id, node, value);
            self.out.def(id).declared = declared;
            self.out.def(id).value = self.visit_some(value);
        }
    }

    /// `define('NAME', value)`, which is global whatever the namespace.
    pub(super) fn defined_constant(&mut self, call: Node, name: Node) {
        let inner = std::mem::replace(&mut self.out.scope, FILE_SCOPE);
        let id = self.out.define(Kind::Variable, name, CONSTANT);
        self.describe(id, call, None);
        self.out.scope = inner;
    }

    pub(super) fn enum_case(&mut self, node: Node) {
        self.visit_field(node, F::Attributes);
        self.visit_field(node, F::Value);
        if let Some(name) = node.field(F::Name) {
            let id = self.out.define(Kind::Variant, name, CONSTANT);
            self.describe(id, node, None);
        }
    }
}
