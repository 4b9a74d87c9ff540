//! Expressions: the references in each, and its type.

use super::{CONSTRUCTOR, Extractor, F, K, METHOD, Node, VARIABLE, packages};
use crate::builder::Builder;
use crate::facts::{Expr, ExprId, Kind, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

impl<'source> Visitor<'source, K> for Extractor<'_, 'source> {
    fn builder(&mut self) -> &mut Builder<'source> {
        self.out
    }

    fn visit(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::Identifier => self.out.name(node, VARIABLE),
            K::This => self.out.this(),
            K::Super => self.out.this_as_super(),
            K::FieldAccess => self.field_access(node, VARIABLE),
            K::MethodInvocation => self.invocation(node),
            K::MethodReference => self.method_reference(node),
            K::ObjectCreationExpression => self.creation(node),
            K::ExplicitConstructorInvocation => {
                self.visit_field(node, F::Object);
                let Some(keyword) = node.field(F::Constructor) else { return UNKNOWN };
                let receiver = self.visit(keyword);
                self.construct(receiver, keyword.span(), node);
                UNKNOWN
            }
            K::LambdaExpression => self.lambda(node),
            K::SwitchExpression => self.switch(node),
            K::ParenthesizedExpression | K::UpdateExpression => self.first_value(node),
            K::UnaryExpression => {
                let operand = self.visit_field(node, F::Operand);
                if node.has(K::Not) { self.out.literal("boolean") } else { operand }
            }
            K::BinaryExpression => self.binary(node),
            K::AssignmentExpression => {
                let (left, right) =
                    (self.visit_field(node, F::Left), self.visit_field(node, F::Right));
                self.out.expect(right, |_| left);
                left
            }
            K::TernaryExpression => {
                self.visit_field(node, F::Condition);
                let branches =
                    [F::Consequence, F::Alternative].map(|at| self.visit_field(node, at));
                let null = self.out.literal("$Null");
                let branches: Vec<_> = branches.into_iter().filter(|&one| one != null).collect();
                self.out.first(&branches)
            }
            K::CastExpression => {
                let types: Vec<_> = node.fields(F::Type).map(|ty| self.ty(ty)).collect();
                let target = self.out.union(&types);
                let (cast, value) = (self.out.instance(target), self.visit_field(node, F::Value));
                self.out.expect(value, |_| cast);
                cast
            }
            K::InstanceofExpression => {
                self.visit_field(node, F::Left);
                let tested = self.type_field(node, F::Right);
                if let Some(name) = node.field(F::Name) {
                    self.local(name, tested);
                }
                self.visit_field(node, F::Pattern);
                self.out.literal("boolean")
            }
            K::ArrayAccess => {
                let array = self.visit_field(node, F::Array);
                self.visit_field(node, F::Index);
                self.out.implied_member(array, "$element")
            }
            K::ArrayCreationExpression => {
                let element = self.type_field(node, F::Type);
                node.children()
                    .filter(|part| !part.is(F::Type))
                    .for_each(|part| _ = self.visit(part));
                let array = self.dimensioned(element, node);
                self.out.instance(array)
            }
            K::ClassLiteral => {
                let arguments = self.types(node);
                let class = self.out.standard("Class", &arguments);
                self.out.instance(class)
            }
            K::TypeIdentifier
            | K::ScopedTypeIdentifier
            | K::ScopedIdentifier
            | K::GenericType
            | K::ArrayType
            | K::AnnotatedType => self.ty(node),
            _ => match literal_type(node) {
                Some(name) => self.out.literal(name),
                None => {
                    self.statement(node);
                    UNKNOWN
                }
            },
        }
    }
}

impl Extractor<'_, '_> {
    pub(super) fn first_value(&mut self, node: Node) -> ExprId {
        node.children().map(|child| self.visit(child)).fold(UNKNOWN, Ord::max)
    }

    /// What stands before a dot, which may also be a type or a package.
    fn qualifier(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::Identifier | K::TypeIdentifier => packages::variable_or_type(self.out, node.span()),
            K::FieldAccess => self.field_access(node, VARIABLE | Spaces::TYPE),
            // Before `::`, the grammar cannot tell `a.b` from a type.
            K::ScopedTypeIdentifier => {
                let outer = node.first().map_or(UNKNOWN, |outer| self.qualifier(outer));
                let inner = node.children().last();
                inner
                    .map_or(UNKNOWN, |inner| self.out.member(outer, inner, VARIABLE | Spaces::TYPE))
            }
            _ => self.visit(node),
        }
    }

    /// The receiver of a member access, if it has one.
    fn receiver(&mut self, node: Node) -> Option<ExprId> {
        let object = node.field(F::Object)?;
        let qualifier = self.qualifier(object);
        if object.kind() == K::Super || !node.has(K::Super) {
            return Some(qualifier);
        }
        // `Name.super` is that interface, or else the superclass of that enclosing class.
        let facts = &self.out.facts;
        let named = facts
            .outward(self.out.scope)
            .filter_map(|scope| facts[scope].owner)
            .find(|&owner| facts[owner].span.text(self.out.source) == object.text());
        Some(match named {
            Some(owner) => self.out.expr(Expr::Super(owner)),
            None => self.out.instance(qualifier),
        })
    }

    fn field_access(&mut self, node: Node, spaces: Spaces) -> ExprId {
        let receiver = self.receiver(node).unwrap_or(UNKNOWN);
        match node.field(F::Field) {
            Some(field) if field.kind() == K::This => self.out.instance(receiver),
            Some(field) => self.out.member(receiver, field, spaces),
            None => UNKNOWN,
        }
    }

    fn invocation(&mut self, node: Node) -> ExprId {
        let receiver = self.receiver(node);
        let name = node.field(F::Name);
        let method =
            name.map_or(UNKNOWN, |name| self.out.refer(receiver, name.text(), name.span(), METHOD));
        let method = self.applied(method, node.field(F::TypeArguments));
        let arguments = self.visit_list(node, F::Arguments);
        self.out.call(method, &arguments)
    }

    fn method_reference(&mut self, node: Node) -> ExprId {
        let receiver = node.first().map_or(UNKNOWN, |receiver| self.qualifier(receiver));
        self.applied(UNKNOWN, node.child(K::TypeArguments));
        if let Some(keyword) = node.child(K::New) {
            self.out.refer(Some(receiver), CONSTRUCTOR, keyword.span(), METHOD);
            return receiver;
        }
        let name = node.children().skip(1).last();
        name.map_or(UNKNOWN, |name| self.out.member(receiver, name, METHOD))
    }

    /// Calls a constructor with the arguments of `node`, and gives those. The class's name refers
    /// to the class, so `token` stands for the constructor.
    pub(super) fn construct(&mut self, class: ExprId, token: Span, node: Node) -> Vec<ExprId> {
        let arguments = self.visit_list(node, F::Arguments);
        let constructor = self.out.refer(Some(class), CONSTRUCTOR, token, METHOD);
        self.out.call(constructor, &arguments);
        arguments
    }

    fn creation(&mut self, node: Node) -> ExprId {
        let keyword = node.child(K::New).map_or(Span::default(), Node::span);
        let outer = node.first().filter(|outer| outer.span().end <= keyword.start);
        self.annotations(node);
        let class = match (outer, node.field(F::Type)) {
            (Some(outer), Some(inner)) => {
                let (outer, name) = (self.visit(outer), inner.first().unwrap_or(inner));
                let inner_class = self.out.member(outer, name, Spaces::TYPE);
                self.applied(inner_class, inner.child(K::TypeArguments))
            }
            _ => self.type_field(node, F::Type),
        };
        let arguments = self.construct(class, keyword, node);
        if let Some(body) = node.child(K::ClassBody) {
            return self.anonymous_class(class, body);
        }
        // Only `<>` needs the arguments to tell the type.
        let is_inferred = node.field(F::Type).is_some_and(|class| class.text().ends_with("<>"));
        let inferred = if is_inferred { self.out.call(class, &arguments) } else { UNKNOWN };
        let plain = self.out.instance(class);
        self.out.first(&[inferred, plain])
    }

    fn lambda(&mut self, node: Node) -> ExprId {
        let function = self.out.anonymous(Kind::Function);
        let outer = self.out.enter(ScopeKind::Function, Some(function));
        let list = node.field(F::Parameters);
        let alone = list.filter(|list| list.kind() == K::Identifier);
        let written = alone.into_iter().chain(list.into_iter().flat_map(Node::children));
        let parameters: Vec<_> = written.filter_map(|one| self.parameter(one)).collect();
        for (index, &parameter) in (0..).zip(&parameters) {
            self.out.def(parameter).value = self.out.expr(Expr::Parameter { function, index });
        }
        self.out.set_parameters(function, &parameters);
        let result = self.visit_field(node, F::Body);
        self.out.returns(result);
        self.out.scope = outer;
        self.out.expr(Expr::Def(function))
    }

    fn binary(&mut self, node: Node) -> ExprId {
        let operands = [F::Left, F::Right].map(|side| self.visit_field(node, side));
        let between = node.field(F::Left).zip(node.field(F::Right));
        let between = between.map(|(left, right)| Span::new(left.span().end, right.span().start));
        let string = self.out.literal("String");
        match between.map_or("", |span| span.text(self.out.source).trim()) {
            "&&" | "||" | "==" | "!=" | "<" | ">" | "<=" | ">=" => self.out.literal("boolean"),
            _ if operands.contains(&string) => string,
            "<<" | ">>" | ">>>" => self.promote([operands[0]; 2]),
            _ => self.promote(operands),
        }
    }

    fn promote(&mut self, operands: [ExprId; 2]) -> ExprId {
        let operators = self.out.literal("$Operators");
        self.out.implied_call(operators, "promote", &operands)
    }
}

fn literal_type(node: Node) -> Option<&'static str> {
    Some(match node.kind() {
        K::StringLiteral => "String",
        K::CharacterLiteral => "char",
        K::True | K::False => "boolean",
        K::NullLiteral => "$Null",
        K::DecimalIntegerLiteral
        | K::HexIntegerLiteral
        | K::OctalIntegerLiteral
        | K::BinaryIntegerLiteral => {
            if node.text().ends_with(['l', 'L']) {
                "long"
            } else {
                "int"
            }
        }
        K::DecimalFloatingPointLiteral | K::HexFloatingPointLiteral => {
            if node.text().ends_with(['f', 'F']) { "float" } else { "double" }
        }
        _ => return None,
    })
}
