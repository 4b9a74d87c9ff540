//! Types, type parameters, annotations and imports.

use super::{Extractor, F, K, Node, visibility};
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, ScopeKind, Spaces, UNKNOWN};
use crate::languages::java::{METHOD, VARIABLE, packages};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// The parts of the dotted name in a `package` or `import` line.
pub(super) fn segments(header: Node) -> Vec<Span> {
    header.child(K::Identifier).into_iter().flat_map(Node::children).map(Node::span).collect()
}

/// The Java type that one of Kotlin's is.
fn on_the_jvm(name: &str) -> Option<&str> {
    Some(match name {
        "Any" => "Object",
        "Int" => "Integer",
        "Char" => "Character",
        "Array" => "$Array",
        "MutableIterable" | "MutableIterator" | "MutableCollection" | "MutableList"
        | "MutableSet" | "MutableMap" => name.strip_prefix("Mutable")?,
        _ => return None,
    })
}

pub(super) fn is_type(node: &Node) -> bool {
    matches!(
        node.kind(),
        K::UserType | K::NullableType | K::FunctionType | K::ParenthesizedType | K::NotNullableType
    )
}

impl Extractor<'_, '_> {
    pub(super) fn import(&mut self, node: Node) {
        let path = segments(node);
        if node.has(K::WildcardImport) {
            let source = packages::qualified(self.out, &path, None);
            self.out.import_all(source, Flags::PRIVATE);
        } else if let Some(&last) = path.last() {
            let target = packages::qualified(self.out, &path, Some(Spaces::ANY));
            let name = node.child(K::ImportAlias).and_then(Node::first).map_or(last, Node::span);
            self.out.import(name.text(self.out.source), target, Flags::PRIVATE);
        }
    }

    pub(super) fn alias(&mut self, node: Node) {
        let Some(name) = node.child(K::TypeIdentifier) else { return };
        let id = self.out.define(Kind::Alias, name, Spaces::TYPE);
        self.header(id, node, None);
        let outer = self.out.enter(ScopeKind::Block, None);
        let generics = self.type_parameters(node);
        self.out.set_generics(id, &generics);
        self.out.def(id).declared = self.declared(node);
        self.out.def(id).flags = visibility(node);
        self.out.scope = outer;
    }

    /// The type among a node's children.
    pub(super) fn declared(&mut self, node: Node) -> ExprId {
        node.children().find(is_type).map_or(UNKNOWN, |ty| self.ty(ty))
    }

    pub(super) fn ty(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::UserType => self.user_type(node),
            K::FunctionType => self.function_type(node),
            _ => self.declared(node),
        }
    }

    pub(super) fn type_name(&mut self, name: Node) -> ExprId {
        let named = self.out.name(name, Spaces::TYPE);
        match on_the_jvm(name.text()).filter(|_| self.out.defined(name.text()).is_none()) {
            Some(java) => self.out.refer(None, java, Span::default(), Spaces::TYPE),
            None => named,
        }
    }

    fn user_type(&mut self, node: Node) -> ExprId {
        let names = node.children().filter(|part| part.kind() == K::TypeIdentifier);
        let path: Vec<_> = names.map(Node::span).collect();
        if path.len() > 1 && node.text().starts_with(char::is_lowercase) {
            let generic = packages::qualified(self.out, &path, Some(Spaces::TYPE));
            return self.applied(generic, node.child(K::TypeArguments));
        }
        let parts = node.children().fold(None, |outer, part| match (outer, part.kind()) {
            (Some(outer), K::TypeArguments) => Some(self.applied(outer, Some(part))),
            (Some(outer), _) => Some(self.out.member(outer, part, Spaces::TYPE)),
            (None, _) => Some(self.type_name(part)),
        });
        parts.unwrap_or(UNKNOWN)
    }

    /// A function with no name. Its receiver, if it has one, is its base.
    fn function_type(&mut self, node: Node) -> ExprId {
        let id = self.out.anonymous(Kind::Function);
        if let Some(receiver) = node.field(F::Receiver) {
            let receiver = self.ty(receiver);
            self.out.add_bases(id, &[receiver]);
        }
        let mut parameters = Vec::new();
        for written in node.child(K::FunctionTypeParameters).into_iter().flat_map(Node::children) {
            if is_type(&written) || written.kind() == K::Parameter {
                let parameter = self.out.anonymous(Kind::Parameter);
                self.out.def(parameter).declared = self.ty(written);
                parameters.push(parameter);
            }
        }
        self.out.set_parameters(id, &parameters);
        self.out.def(id).declared = self.declared(node);
        self.out.expr(Expr::Def(id))
    }

    /// A variable is also sought by calls if it holds a function.
    pub(super) fn spaces_holding(&self, type_or_value: ExprId) -> Spaces {
        let is_function = matches!(self.out.facts[type_or_value], Expr::Def(_));
        if is_function { VARIABLE | METHOD } else { VARIABLE }
    }

    pub(super) fn applied(&mut self, generic: ExprId, arguments: Option<Node>) -> ExprId {
        let written = arguments.into_iter().flat_map(Node::children);
        let written = written.filter(|argument| argument.kind() == K::TypeProjection);
        let arguments: Vec<_> = written.map(|argument| self.ty(argument)).collect();
        self.out.apply(generic, &arguments)
    }

    pub(super) fn type_parameters(&mut self, node: Node) -> Vec<DefId> {
        let mut parameters = Vec::new();
        let lists = [K::TypeParameters, K::TypeConstraints].map(|list| node.child(list));
        for parameter in lists.into_iter().flatten().flat_map(Node::children) {
            let Some(name) = parameter.child(K::TypeIdentifier) else { continue };
            let id = self.out.defined_in(self.out.scope, name.text()).unwrap_or_else(|| {
                let id = self.out.define(Kind::TypeParameter, name, Spaces::TYPE);
                parameters.push(id);
                id
            });
            let bound = self.declared(parameter);
            if bound != UNKNOWN {
                self.out.add_bases(id, &[bound]);
            }
        }
        parameters
    }

    pub(super) fn annotations(&mut self, node: Node) {
        if let Some(modifiers) = node.child(K::Modifiers) {
            self.visit_to_last(modifiers);
        }
    }
}
