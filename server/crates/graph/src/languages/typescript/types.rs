//! TypeScript's types. What cannot be followed, such as a mapped type, still yields its references.

use super::{Extractor, F, K, Node, unquoted};
use crate::facts::{DefId, Expr, ExprId, Kind, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// The prelude's member for what indexing or iterating gives.
pub(super) const ELEMENT: &str = "__element";

impl Extractor<'_, '_> {
    pub(super) fn type_of_field(&mut self, node: Node, field: F) -> ExprId {
        node.field(field).map_or(UNKNOWN, |written| self.ty(written))
    }

    pub(super) fn types(&mut self, list: Option<Node>) -> Vec<ExprId> {
        list.into_iter().flat_map(Node::children).map(|item| self.ty(item)).collect()
    }

    pub(super) fn ty(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::TypeIdentifier => self.out.name(node, Spaces::TYPE),
            K::Identifier => self.out.name(node, Spaces::ANY),
            K::NestedTypeIdentifier => {
                let module = self.type_of_field(node, F::Module);
                node.field(F::Name)
                    .map_or(UNKNOWN, |name| self.out.member(module, name, Spaces::TYPE))
            }
            K::GenericType => {
                let (generic, arguments) =
                    (self.type_of_field(node, F::Name), self.types(node.field(F::TypeArguments)));
                self.out.apply(generic, &arguments)
            }
            K::TypeAnnotation
            | K::ParenthesizedType
            | K::ReadonlyType
            | K::Constraint
            | K::UnionType
            | K::IntersectionType => {
                let members = self.types(Some(node));
                self.out.union(&members)
            }
            K::PredefinedType => match node.text() {
                "string" => self.out.standard("String", &[]),
                "number" => self.out.standard("Number", &[]),
                _ => UNKNOWN,
            },
            K::ArrayType => {
                let element = self.types(Some(node));
                self.out.standard("Array", &element)
            }
            K::TupleType => {
                let items = self.types(Some(node));
                self.out.tuple(&items)
            }
            K::RequiredParameter | K::OptionalParameter => self.type_of_field(node, F::Type),
            K::ThisType => self.out.own_type(),
            K::TypeQuery => {
                let value = self.visit_some(node.first());
                self.out.type_of(value)
            }
            K::LookupType => {
                let whole = self.types(Some(node)).first().copied().unwrap_or(UNKNOWN);
                let (value, key) =
                    (self.out.instance(whole), node.children().nth(1).map_or("", unquoted));
                let member =
                    self.out.implied_member(value, if key == "number" { ELEMENT } else { key });
                self.out.type_of(member)
            }
            K::FunctionType | K::ConstructorType => {
                let function = self.out.anonymous(Kind::Function);
                self.function(function, node);
                self.out.expr(Expr::Def(function))
            }
            K::ObjectType => {
                let object = self.out.anonymous(Kind::Interface);
                self.class(object, node);
                self.out.expr(Expr::Def(object))
            }
            K::ConditionalType => {
                let outer = self.out.enter(ScopeKind::Block, None);
                let parts = self.types(Some(node));
                self.out.scope = outer;
                self.out.union(parts.get(2..).unwrap_or_default())
            }
            K::InferType | K::MappedTypeClause => {
                node.first()
                    .into_iter()
                    .for_each(|name| _ = self.out.define(Kind::TypeParameter, name, Spaces::TYPE));
                node.children().skip(1).for_each(|bound| _ = self.ty(bound));
                UNKNOWN
            }
            K::NestedIdentifier | K::MemberExpression | K::CallExpression => self.visit(node),
            _ => {
                self.types(Some(node));
                UNKNOWN
            }
        }
    }

    pub(super) fn type_parameters(&mut self, owner: DefId, node: Node) {
        let mut parameters = Vec::new();
        for written in node.field(F::TypeParameters).into_iter().flat_map(Node::children) {
            let Some(name) = written.field(F::Name) else { continue };
            let parameter = self.out.define(Kind::TypeParameter, name, Spaces::TYPE);
            let bound = self.type_of_field(written, F::Constraint);
            self.type_of_field(written, F::Value);
            self.out.add_bases(parameter, &[bound]);
            parameters.push(parameter);
        }
        self.out.set_generics(owner, &parameters);
    }

    pub(super) fn index_signature(&mut self, node: Node) {
        let element = self.out.define_as(Kind::Field, ELEMENT, Span::default(), Spaces::VALUE);
        node.children()
            .filter(|key| !key.is(F::Name) && !key.is(F::Type))
            .for_each(|key| _ = self.ty(key));
        self.out.def(element).declared = self.type_of_field(node, F::Type);
    }
}
