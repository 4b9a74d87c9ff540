//! Types, the declarators that wrap them, qualified names, and the definitions of types.

use super::{Extractor, F, K, MAX_DECLARATORS, NAMESPACE, Node, STD};
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, Name, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// The declarator that this one wraps.
fn inner(declarator: Node) -> Option<Node> {
    match declarator.kind() {
        K::ParenthesizedDeclarator
        | K::AbstractParenthesizedDeclarator
        | K::ReferenceDeclarator
        | K::AbstractReferenceDeclarator
        | K::VariadicDeclarator => declarator.children().last(),
        K::AttributedDeclarator => declarator.first(),
        _ => declarator.field(F::Declarator),
    }
}

/// A declarator and those within it, down to the name.
pub(super) fn layers(declarator: Option<Node>) -> impl Iterator<Item = Node> {
    std::iter::successors(
        declarator,
        |&layer| if is_declared_name(layer) { None } else { inner(layer) },
    )
}

fn is_declared_name(node: Node) -> bool {
    matches!(
        node.kind(),
        K::Identifier
            | K::FieldIdentifier
            | K::TypeIdentifier
            | K::PrimitiveType
            | K::QualifiedIdentifier
            | K::OperatorName
            | K::OperatorCast
            | K::DestructorName
            | K::TemplateFunction
            | K::TemplateMethod
            | K::StructuredBindingDeclarator
    )
}

pub(super) fn declared_name(declarator: Option<Node>) -> Option<Node> {
    layers(declarator).last().filter(|&name| is_declared_name(name))
}

/// The layer with the parameters, if a function is declared and not a pointer to one.
pub(super) fn function_layer(declarator: Node) -> Option<Node> {
    let shapes = |layer: &Node| {
        matches!(layer.kind(), K::FunctionDeclarator | K::PointerDeclarator | K::ArrayDeclarator)
    };
    let nearest = layers(Some(declarator)).filter(shapes).last();
    nearest.filter(|layer| layer.kind() == K::FunctionDeclarator).or_else(|| {
        let name = unqualified(declared_name(Some(declarator))?);
        name.field(F::Declarator).filter(|_| name.kind() == K::OperatorCast)
    })
}

/// `c` of `a::b::c<d>`.
pub(super) fn unqualified(name: Node) -> Node {
    name.field(F::Name).map_or(name, unqualified)
}

pub(super) fn is_tagged(node: Node) -> bool {
    matches!(
        node.kind(),
        K::StructSpecifier | K::ClassSpecifier | K::UnionSpecifier | K::EnumSpecifier
    )
}

impl Extractor<'_, '_> {
    /// The type that a declaration starts with; unknown for `auto`.
    pub(super) fn base_type(&mut self, declaration: Node) -> ExprId {
        self.visit_field(declaration, F::Type)
    }

    /// The type of what a declarator declares. For a function's own layer, `until`, its result.
    pub(super) fn wrap(
        &mut self,
        base: ExprId,
        declarator: Option<Node>,
        until: Option<Node>,
    ) -> ExprId {
        let mut wrapped = base;
        for layer in layers(declarator) {
            match layer.kind() {
                _ if until.is_some_and(|until| until.span() == layer.span()) => break,
                K::PointerDeclarator
                | K::AbstractPointerDeclarator
                | K::ArrayDeclarator
                | K::AbstractArrayDeclarator => {
                    self.visit_field(layer, F::Size);
                    if wrapped != UNKNOWN {
                        wrapped = self.out.standard("__pointer", &[wrapped]);
                    }
                }
                K::FunctionDeclarator | K::AbstractFunctionDeclarator => {
                    let function = self.out.anonymous(Kind::Function);
                    let outer = self.out.enter(ScopeKind::Function, Some(function));
                    self.out.def(function).declared = wrapped;
                    self.parameters(function, layer);
                    self.out.scope = outer;
                    wrapped = self.out.expr(Expr::Def(function));
                }
                _ => {}
            }
        }
        wrapped
    }

    /// Integers of all sizes are one type, so overloads on them tie instead of being guessed.
    pub(super) fn primitive(&mut self, node: Node) -> ExprId {
        let name = match node.text() {
            "void" => return UNKNOWN,
            "bool" => "__boolean",
            "char" => "__character",
            "float" | "double" | "long double" => "__real",
            _ => "__integer",
        };
        self.out.standard(name, &[])
    }

    /// A name, perhaps qualified or with template arguments, within `owner` if there is one.
    pub(super) fn path(&mut self, owner: Option<ExprId>, node: Node, spaces: Spaces) -> ExprId {
        match node.kind() {
            K::QualifiedIdentifier => {
                let owner = self.qualifier(owner, node, spaces);
                node.field(F::Name).map_or(UNKNOWN, |name| self.path(Some(owner), name, spaces))
            }
            K::TemplateType | K::TemplateFunction | K::TemplateMethod => {
                let generic =
                    node.field(F::Name).map_or(UNKNOWN, |name| self.path(owner, name, spaces));
                let arguments = self.visit_list(node, F::Arguments);
                self.out.apply(generic, &arguments)
            }
            K::DependentName | K::DestructorName => {
                let owner = owner.filter(|_| node.kind() == K::DependentName);
                node.first().map_or(UNKNOWN, |name| self.path(owner, name, spaces | Spaces::TYPE))
            }
            K::NamespaceIdentifier | K::Identifier if node.text() == "std" => self.out.module(STD),
            K::Identifier | K::FieldIdentifier | K::TypeIdentifier | K::NamespaceIdentifier => {
                self.out.refer(owner, node.text(), node.span(), spaces)
            }
            K::OperatorName => UNKNOWN,
            _ => self.visit(node),
        }
    }

    /// What stands before the first `::` of a qualified name.
    pub(super) fn qualifier(
        &mut self,
        owner: Option<ExprId>,
        name: Node,
        spaces: Spaces,
    ) -> ExprId {
        let spaces = if spaces == NAMESPACE { spaces } else { Spaces::TYPE };
        match name.field(F::Scope) {
            Some(scope) => self.path(owner, scope, spaces),
            None => self.out.expr(Expr::Namespace(Name::NONE)),
        }
    }

    /// A struct, class, union or enum. One with no tag may take the name of its `typedef`.
    pub(super) fn tagged(
        &mut self,
        node: Node,
        alias: Option<Node>,
        template: Option<Node>,
    ) -> ExprId {
        let name = node.field(F::Name).or(alias);
        let Some(body) = node.field(F::Body) else {
            return name.map_or(UNKNOWN, |name| self.path(None, name, Spaces::TYPE));
        };
        let outer = self.out.scope;
        // In C, a struct is no scope for the types within it.
        while !self.is_cpp && self.out.scope_kind() == ScopeKind::Members {
            let Some(parent) = self.out.facts[self.out.scope].parent else { break };
            self.out.scope = parent;
        }
        let kind = if node.kind() == K::EnumSpecifier { Kind::Enum } else { Kind::Class };
        let is_qualified = name.is_some_and(|name| name.kind() == K::QualifiedIdentifier);
        let name = name.map(|name| self.enter_qualifiers(name, template));
        let def = match name {
            // A specialisation is no meaning of the template's name.
            Some(name) if name.kind() == K::TemplateType => {
                let text: Vec<_> = name.text().split_whitespace().collect();
                self.out.define_as(kind, &text.join(" "), name.span(), Spaces::default())
            }
            Some(name) => self.out.define(kind, name, Spaces::TYPE),
            None => self.out.anonymous(kind),
        };
        self.out.describe(def, node, Some(body));
        if kind == Kind::Enum {
            self.enumerators(def, node, body);
        } else {
            self.enter_template(Some(def), template.filter(|_| !is_qualified));
            if let Some(name) = name.filter(|name| name.kind() == K::TemplateType) {
                self.visit(name);
            }
            let bases = node.child(K::BaseClassClause).into_iter().flat_map(Node::children);
            let bases: Vec<_> = bases.map(|base| self.path(None, base, Spaces::TYPE)).collect();
            self.out.add_bases(def, &bases);
            let _ = self.out.enter(ScopeKind::Members, Some(def));
            self.visit(body);
        }
        self.out.scope = outer;
        self.out.expr(Expr::Def(def))
    }

    fn enumerators(&mut self, def: DefId, node: Node, body: Node) {
        self.visit_field(node, F::Base);
        let is_scoped = node.has(K::Class) || node.has(K::Struct);
        let is_named = self.out.facts[def].name != Name::NONE;
        let outer = self.out.scope;
        let _ = self.out.enter(ScopeKind::Members, Some(def));
        let members = self.out.scope;
        for enumerator in body.children() {
            let Some(name) = enumerator.field(F::Name) else { continue };
            self.out.scope = if is_named { members } else { outer };
            let kind = if is_named { Kind::Variant } else { Kind::Variable };
            let variant = self.out.define(kind, name, Spaces::VALUE);
            self.out.describe(variant, enumerator, None::<Span>);
            self.visit_field(enumerator, F::Value);
            if is_named && !is_scoped {
                self.out.scope = outer;
                let target = self.out.expr(Expr::Def(variant));
                let import = self.out.import(name.text(), target, Flags::default());
                self.out.def(import).spaces = Spaces::VALUE;
            }
        }
    }

    /// `struct name;`
    pub(super) fn forward_declaration(&mut self, node: Node, name: Node, whole: Node) {
        let kind = if node.kind() == K::EnumSpecifier { Kind::Enum } else { Kind::Class };
        let def = self.out.define(kind, name, Spaces::TYPE);
        self.out.describe(def, whole, None::<Span>);
        self.out.def(def).flags = Flags::DECLARATION;
    }

    /// `typedef struct name name` makes one symbol, not two.
    pub(super) fn type_definition(&mut self, node: Node) {
        let Some(base) = node.field(F::Type) else { return };
        let tag = base.field(F::Name).map(Node::text);
        let own_name = node.fields(F::Declarator).find(|name| {
            is_tagged(base)
                && name.kind() == K::TypeIdentifier
                && tag.is_none_or(|tag| tag == name.text())
        });
        let base = match own_name {
            Some(name) if base.field(F::Body).is_none() => {
                self.forward_declaration(base, name, node);
                self.visit(base)
            }
            Some(name) => {
                if tag.is_some() {
                    self.forward_declaration(base, name, name);
                }
                self.tagged(base, Some(name), None)
            }
            None => self.visit(base),
        };
        for declarator in node.fields(F::Declarator).take(MAX_DECLARATORS) {
            if own_name.is_none_or(|name| name.span() != declarator.span())
                && let Some(name) = declared_name(Some(declarator))
            {
                let declared = self.wrap(base, Some(declarator), None);
                let def = self.alias(name, node);
                self.out.def(def).declared = declared;
            }
        }
    }

    pub(super) fn alias(&mut self, name: Node, whole: Node) -> DefId {
        let def = self.out.define(Kind::Alias, name, Spaces::TYPE);
        self.out.describe(def, whole, whole.field(F::Type).and_then(|base| base.field(F::Body)));
        def
    }

    /// Opens a scope with the parameters of a template, if there is one.
    pub(super) fn enter_template(&mut self, owner: Option<DefId>, parameters: Option<Node>) {
        let Some(parameters) = parameters else { return };
        let _ = self.out.enter(ScopeKind::Namespace, None);
        let mut defs = Vec::new();
        for parameter in parameters.children() {
            let name = match parameter.kind() {
                K::TypeParameterDeclaration | K::VariadicTypeParameterDeclaration => {
                    parameter.first()
                }
                K::OptionalTypeParameterDeclaration => parameter.field(F::Name),
                K::TemplateTemplateParameterDeclaration => {
                    parameter.children().last().and_then(Node::first)
                }
                _ => declared_name(parameter.field(F::Declarator)),
            };
            for field in [F::Type, F::DefaultType, F::DefaultValue] {
                self.visit_field(parameter, field);
            }
            defs.push(match name {
                Some(name) => {
                    self.out.define(Kind::TypeParameter, name, Spaces::TYPE | Spaces::VALUE)
                }
                None => self.out.anonymous(Kind::TypeParameter),
            });
        }
        if let Some(owner) = owner {
            self.out.set_generics(owner, &defs);
        }
    }
}
