//! Rust's paths, types and generics.

use super::{Extractor, F, K, Node};
use crate::facts::{DefId, Expr, ExprId, Kind, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// How many modules up a path made only of `self` and `super` leads.
fn levels_up(node: Node) -> Option<usize> {
    match node.kind() {
        K::SelfValue => Some(0),
        K::Super => Some(1),
        K::ScopedIdentifier if node.field(F::Name)?.kind() == K::Super => {
            Some(levels_up(node.field(F::Path)?)? + 1)
        }
        _ => None,
    }
}

impl Extractor<'_, '_> {
    /// A path, continuing `prefix` if it stands in a `use` list.
    pub(super) fn path_from(
        &mut self,
        prefix: Option<ExprId>,
        node: Node,
        spaces: Spaces,
    ) -> ExprId {
        match (node.kind(), prefix, levels_up(node)) {
            (K::SelfValue, Some(prefix), _) => prefix,
            (_, _, Some(levels)) => {
                let facts = &self.out.facts;
                let mut modules = facts
                    .outward(self.out.scope)
                    .filter(|&scope| facts[scope].kind == ScopeKind::Module);
                let inline = modules.nth(levels);
                drop(modules);
                match inline {
                    Some(scope) => self.out.expr(Expr::Scope(scope)),
                    None => self.out.module(
                        &vec!["super"; levels.saturating_sub(self.modules.len())].join("/"),
                    ),
                }
            }
            (K::Crate, ..) => self.out.module("crate"),
            (K::ScopedIdentifier | K::ScopedTypeIdentifier, ..) => {
                let Some(name) = node.field(F::Name) else { return UNKNOWN };
                let Some(path) = node.field(F::Path) else { return self.out.module(name.text()) };
                let owner = self.path_from(prefix, path, Spaces::TYPE);
                self.out.member(owner, name, spaces)
            }
            (K::Identifier | K::TypeIdentifier | K::PrimitiveType, ..) => match prefix {
                Some(prefix) => self.out.member(prefix, node, spaces),
                None if node.text() == "Self" => self.out.own_type(),
                None if node.text() == "_" => UNKNOWN,
                None => self.out.name(node, spaces),
            },
            _ => self.ty(node),
        }
    }

    pub(super) fn type_of_field(&mut self, node: Node, field: F) -> ExprId {
        node.field(field).map_or(UNKNOWN, |written| self.ty(written))
    }

    fn types(&mut self, list: Option<Node>) -> Vec<ExprId> {
        let written =
            list.into_iter().flat_map(Node::children).filter(|item| item.kind() != K::Lifetime);
        written.map(|item| self.ty(item)).collect()
    }

    pub(super) fn type_arguments(&mut self, node: Node) -> Vec<ExprId> {
        self.types(node.field(F::TypeArguments))
    }

    pub(super) fn ty(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::TypeIdentifier
            | K::PrimitiveType
            | K::Identifier
            | K::ScopedTypeIdentifier
            | K::ScopedIdentifier => self.path_from(None, node, Spaces::TYPE),
            K::GenericType | K::GenericTypeWithTurbofish => {
                let (generic, arguments) =
                    (self.type_of_field(node, F::Type), self.type_arguments(node));
                self.out.apply(generic, &arguments)
            }
            K::ReferenceType | K::PointerType | K::TypeBinding | K::HigherRankedTraitBound => {
                self.type_of_field(node, F::Type)
            }
            K::QualifiedType => {
                self.type_of_field(node, F::Alias);
                self.type_of_field(node, F::Type)
            }
            K::AbstractType | K::DynamicType => self.type_of_field(node, F::Trait),
            K::BracketedType | K::BoundedType => {
                let members = self.types(Some(node));
                self.out.union(&members)
            }
            K::TupleType => {
                let items = self.types(Some(node));
                self.out.tuple(&items)
            }
            K::ArrayType => {
                self.visit_field(node, F::Length);
                let element = self.type_of_field(node, F::Element);
                let slice = self.out.refer(None, "Slice", Span::default(), Spaces::TYPE);
                self.out.apply(slice, &[element])
            }
            K::FunctionType => {
                let function = self.out.anonymous(Kind::Function);
                let mut parameters = Vec::new();
                for written in node.field(F::Parameters).into_iter().flat_map(Node::children) {
                    let parameter = self.out.anonymous(Kind::Parameter);
                    let written = written
                        .field(F::Type)
                        .filter(|_| written.kind() == K::Parameter)
                        .unwrap_or(written);
                    self.out.def(parameter).declared = self.ty(written);
                    parameters.push(parameter);
                }
                self.out.set_parameters(function, &parameters);
                self.out.def(function).declared = self.type_of_field(node, F::ReturnType);
                self.out.expr(Expr::Def(function))
            }
            _ => {
                self.visit(node);
                UNKNOWN
            }
        }
    }

    /// Defines an item's type parameters in the current scope, and reads its `where` clause.
    pub(super) fn generics(&mut self, owner: DefId, node: Node) {
        let mut parameters = Vec::new();
        for written in node.field(F::TypeParameters).into_iter().flat_map(Node::children) {
            if let (K::TypeParameter | K::ConstParameter, Some(name)) =
                (written.kind(), written.field(F::Name))
            {
                let parameter =
                    self.out.define(Kind::TypeParameter, name, Spaces::TYPE | Spaces::VALUE);
                self.bounds(parameter, written);
                self.type_of_field(written, F::DefaultType);
                self.type_of_field(written, F::Type);
                parameters.push(parameter);
            }
        }
        self.out.set_generics(owner, &parameters);
        for predicate in node.child(K::WhereClause).into_iter().flat_map(Node::children) {
            self.type_of_field(predicate, F::Left);
            let bounded = predicate.field(F::Left).and_then(|left| self.out.defined(left.text()));
            match bounded.filter(|&def| self.out.facts[def].kind == Kind::TypeParameter) {
                Some(parameter) => self.bounds(parameter, predicate),
                None => drop(self.types(predicate.field(F::Bounds))),
            }
        }
    }

    pub(super) fn bounds(&mut self, def: DefId, node: Node) {
        let bounds = self.types(node.field(F::Bounds));
        self.out.add_bases(def, &bounds);
    }
}
