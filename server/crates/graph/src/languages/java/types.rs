//! Types, type parameters, annotations and imports.

use super::{Extractor, F, K, METHOD, Node, VARIABLE, packages};
use crate::facts::{DefId, ExprId, Flags, Kind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// The parts of a dotted name.
pub(super) fn segments(name: Node) -> Vec<Span> {
    let is_part = |node: &Node| matches!(node.kind(), K::Identifier | K::TypeIdentifier);
    [name].into_iter().chain(name.descendants()).filter(is_part).map(Node::span).collect()
}

impl Extractor<'_, '_> {
    pub(super) fn import(&mut self, node: Node) {
        let path = node.first().map(segments).unwrap_or_default();
        if node.has(K::Asterisk) {
            let source = packages::qualified(self.out, &path, None);
            self.out.import_all(source, Flags::PRIVATE);
        } else if let Some(last) = path.last() {
            let spaces =
                if node.has(K::Static) { Spaces::TYPE | METHOD | VARIABLE } else { Spaces::TYPE };
            let target = packages::qualified(self.out, &path, Some(spaces));
            let import = self.out.import(last.text(self.out.source), target, Flags::PRIVATE);
            self.out.def(import).spaces = spaces;
        }
    }

    pub(super) fn ty(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::TypeIdentifier if node.text() == "var" => UNKNOWN,
            K::TypeIdentifier | K::Identifier => self.out.name(node, Spaces::TYPE),
            K::IntegralType | K::FloatingPointType | K::BooleanType | K::VoidType => {
                self.out.standard(node.text(), &[])
            }
            K::ScopedTypeIdentifier | K::ScopedIdentifier => {
                if node.text().starts_with(char::is_lowercase) && !node.text().contains(['<', '@'])
                {
                    return packages::qualified(self.out, &segments(node), Some(Spaces::TYPE));
                }
                let outer = node.first().map_or(UNKNOWN, |outer| self.ty(outer));
                self.annotations(node);
                let inner = node.children().last();
                inner.map_or(UNKNOWN, |inner| self.out.member(outer, inner, Spaces::TYPE))
            }
            K::GenericType => {
                let generic = node.first().map_or(UNKNOWN, |generic| self.ty(generic));
                self.applied(generic, node.child(K::TypeArguments))
            }
            K::ArrayType => {
                let element = self.type_field(node, F::Element);
                self.dimensioned(element, node)
            }
            K::AnnotatedType | K::Wildcard => {
                node.children().map(|child| self.ty(child)).last().unwrap_or(UNKNOWN)
            }
            K::Annotation | K::MarkerAnnotation => {
                self.annotation(node);
                UNKNOWN
            }
            K::Super => UNKNOWN,
            _ => {
                self.types(node);
                UNKNOWN
            }
        }
    }

    pub(super) fn types(&mut self, list: Node) -> Vec<ExprId> {
        list.children().map(|child| self.ty(child)).collect()
    }

    pub(super) fn type_field(&mut self, node: Node, field: F) -> ExprId {
        node.field(field).map_or(UNKNOWN, |child| self.ty(child))
    }

    pub(super) fn applied(&mut self, generic: ExprId, arguments: Option<Node>) -> ExprId {
        let arguments = arguments.map(|list| self.types(list)).unwrap_or_default();
        self.out.apply(generic, &arguments)
    }

    pub(super) fn array_of(&mut self, element: ExprId) -> ExprId {
        self.out.standard("$Array", &[element])
    }

    /// `element`, within an array for each pair of brackets that `node` has.
    pub(super) fn dimensioned(&mut self, element: ExprId, node: Node) -> ExprId {
        let tokens = node.fields(F::Dimensions).flat_map(Node::children_and_tokens);
        tokens.filter(|token| token.kind() == K::Bracket).fold(element, |ty, _| self.array_of(ty))
    }

    pub(super) fn type_parameters(&mut self, owner: DefId, node: Node) {
        let mut parameters = Vec::new();
        for parameter in node.field(F::TypeParameters).into_iter().flat_map(Node::children) {
            let Some(name) = parameter.child(K::TypeIdentifier) else { continue };
            self.annotations(parameter);
            let id = self.out.define(Kind::TypeParameter, name, Spaces::TYPE);
            if let Some(bound) = parameter.child(K::TypeBound) {
                let bounds = self.types(bound);
                self.out.add_bases(id, &bounds);
            }
            parameters.push(id);
        }
        self.out.set_generics(owner, &parameters);
    }

    /// Visits the annotations among a node's children and modifiers.
    pub(super) fn annotations(&mut self, node: Node) {
        for child in node.children() {
            match child.kind() {
                K::Modifiers => self.annotations(child),
                K::Annotation | K::MarkerAnnotation => self.annotation(child),
                _ => {}
            }
        }
    }

    pub(super) fn annotation(&mut self, node: Node) {
        let annotation = self.type_field(node, F::Name);
        for argument in node.field(F::Arguments).into_iter().flat_map(Node::children) {
            if let Some(key) = argument.field(F::Key) {
                self.out.member(annotation, key, METHOD);
                self.visit_field(argument, F::Value);
            } else {
                self.visit(argument);
            }
        }
    }
}
