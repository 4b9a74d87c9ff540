//! Go's expressions and the types written among them.

use super::{Extractor, F, K, Node};
use crate::builder::Builder;
use crate::facts::{ExprId, FILE_SCOPE, Kind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;

impl<'source> Visitor<'source, K> for Extractor<'_, 'source> {
    fn builder(&mut self) -> &mut Builder<'source> {
        self.out
    }

    fn visit(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::Identifier | K::TypeIdentifier | K::PackageIdentifier if node.text() != "_" => {
                self.out.name(node, Spaces::TYPE | Spaces::VALUE)
            }
            K::SelectorExpression => self.selector(node.field(F::Operand), node.field(F::Field)),
            K::QualifiedType => self.selector(node.field(F::Package), node.field(F::Name)),
            K::CallExpression => self.call(node),
            K::CompositeLiteral => self.composite(node),
            K::FunctionDeclaration | K::FuncLiteral | K::FunctionType => self.function(node),
            K::StructType | K::InterfaceType => self.anonymous_type(node),
            K::ParenthesizedExpression
            | K::ParenthesizedType
            | K::PointerType
            | K::NegatedType
            | K::LiteralElement
            | K::SliceExpression => self.visit_all(node).first().copied().unwrap_or(UNKNOWN),
            K::TypeElem | K::TypeConstraint => {
                let terms = self.visit_all(node);
                self.out.union(&terms)
            }
            // An untyped constant takes the type of the other operand.
            K::BinaryExpression => {
                let operands = self.visit_all(node);
                self.out.first(&operands)
            }
            K::UnaryExpression => match self.visit_field(node, F::Operand) {
                channel if node.has(K::Arrow) => self.out.implied_member(channel, "_element"),
                operand => operand,
            },
            K::IndexExpression | K::TypeInstantiationExpression => {
                match self.visit_all(node).split_first() {
                    Some((&operand, indices)) => self.brackets(operand, indices),
                    None => UNKNOWN,
                }
            }
            K::TypeAssertionExpression => {
                self.visit_field(node, F::Operand);
                let asserted = self.visit_field(node, F::Type);
                self.out.instance(asserted)
            }
            K::TypeConversionExpression => {
                let callee = match node.field(F::Type) {
                    Some(callee) if callee.kind() == K::GenericType => self.callee(callee, F::Type),
                    _ => self.visit_field(node, F::Type),
                };
                let operand = self.visit_field(node, F::Operand);
                self.out.call(callee, &[operand])
            }
            K::GenericType => {
                let generic = self.visit_field(node, F::Type);
                let arguments = self.visit_list(node, F::TypeArguments);
                self.out.apply(generic, &arguments)
            }
            K::SliceType | K::ArrayType | K::ImplicitLengthArrayType => {
                self.visit_field(node, F::Length);
                let element = self.visit_field(node, F::Element);
                self.collection(UNKNOWN, element)
            }
            K::MapType => {
                let [key, value] = [F::Key, F::Value].map(|part| self.visit_field(node, part));
                self.collection(key, value)
            }
            K::ChannelType => {
                let element = self.visit_field(node, F::Value);
                self.collection(element, element)
            }
            _ => {
                self.statement(node);
                UNKNOWN
            }
        }
    }
}

impl Extractor<'_, '_> {
    pub(super) fn collection(&mut self, key: ExprId, element: ExprId) -> ExprId {
        self.out.standard("_Collection", &[key, element])
    }

    fn selector(&mut self, operand: Option<Node>, name: Option<Node>) -> ExprId {
        let Some(operand) = operand else { return UNKNOWN };
        let (mut owner, mut spaces) = (self.visit(operand), Spaces::FIELD);
        if matches!(operand.kind(), K::Identifier | K::PackageIdentifier) && !self.is_local(operand)
        {
            if self.is_import(operand.text()) {
                spaces = Spaces::TYPE | Spaces::VALUE;
            } else if !self.unnamed_imports.is_empty() {
                let specifier = [operand.text(), &self.unnamed_imports].concat();
                let package = self.out.module(&specifier);
                (owner, spaces) = (self.out.first(&[package, owner]), Spaces::ANY);
            }
        }
        name.map_or(UNKNOWN, |name| self.out.member(owner, name, spaces))
    }

    fn is_import(&self, name: &str) -> bool {
        self.out
            .defined_in(FILE_SCOPE, name)
            .is_some_and(|id| self.out.facts[id].kind == Kind::Import)
    }

    /// Whether a function around this name has declared it by now.
    fn is_local(&self, name: Node) -> bool {
        let (facts, visible) = (&self.out.facts, 1..=name.span().start);
        let defs = facts
            .outward(self.out.scope)
            .filter_map(|scope| self.out.defined_in(scope, name.text()));
        defs.map(|id| facts[id].visible_from).any(|from| visible.contains(&from))
    }

    /// `operand[…]`: a generic with its type arguments, or else an element.
    fn brackets(&mut self, operand: ExprId, indices: &[ExprId]) -> ExprId {
        let element = self.out.implied_member(operand, "_element");
        if indices.iter().all(|&index| index == UNKNOWN) {
            return element;
        }
        let applied = self.out.apply(operand, indices);
        self.out.first(&[applied, element])
    }

    fn callee(&mut self, node: Node, field: F) -> ExprId {
        let callee = self.visit_field(node, field);
        match self.visit_list(node, F::TypeArguments) {
            indices if indices.is_empty() => callee,
            indices => self.brackets(callee, &indices),
        }
    }

    fn call(&mut self, node: Node) -> ExprId {
        let callee = self.callee(node, F::Function);
        let arguments = self.visit_list(node, F::Arguments);
        match (node.field(F::Function), arguments.first()) {
            (Some(name), Some(&made))
                if matches!(name.text(), "make" | "new") && !self.is_local(name) =>
            {
                self.out.instance(made)
            }
            _ => self.out.call(callee, &arguments),
        }
    }

    fn composite(&mut self, node: Node) -> ExprId {
        let spelled = self.visit_field(node, F::Type);
        let value = self.out.instance(spelled);
        let is_collection = node.field(F::Type).is_some_and(|of_type| {
            matches!(
                of_type.kind(),
                K::MapType | K::SliceType | K::ArrayType | K::ImplicitLengthArrayType
            )
        });
        if let Some(body) = node.field(F::Body) {
            self.elements(body, value, is_collection);
        }
        value
    }

    /// The contents of the literal `value`. Unless it `is_collection`, it may be a struct.
    fn elements(&mut self, body: Node, value: ExprId, is_collection: bool) {
        let (mut key, mut element, mut key_owner) = (None, None, None);
        for item in body.children() {
            let is_keyed = item.kind() == K::KeyedElement;
            for part in item.children() {
                let is_key = part.is(F::Key);
                match if is_keyed { part.first().unwrap_or(part) } else { part } {
                    elided if elided.kind() == K::LiteralValue => {
                        let (known, member) =
                            if is_key { (&mut key, "_key") } else { (&mut element, "_element") };
                        let inner =
                            *known.get_or_insert_with(|| self.out.implied_member(value, member));
                        self.elements(elided, inner, false);
                    }
                    name if is_key && !is_collection && name.kind() == K::Identifier => {
                        if self.is_local(name) {
                            self.out.member(value, name, Spaces::FIELD);
                        } else {
                            let owner = *key_owner.get_or_insert_with(|| self.key_owner(value));
                            self.out.member(owner, name, Spaces::FIELD | Spaces::VALUE);
                        }
                    }
                    other => _ = self.visit(other),
                }
            }
        }
    }

    /// Where the keys of the literal `value` are declared: in a struct, or for a map in the package.
    fn key_owner(&mut self, value: ExprId) -> ExprId {
        let package = self.out.implied_call(value, "_keysFrom", &[self.package]);
        self.out.first(&[package, value])
    }
}
