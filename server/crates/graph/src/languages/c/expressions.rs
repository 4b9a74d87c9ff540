//! The walk over statements and expressions.

use super::types::{declared_name, is_tagged};
use super::{Extractor, F, K, Node};
use crate::builder::Builder;
use crate::facts::{Expr, ExprId, Kind, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

impl<'source> Visitor<'source, K> for Extractor<'_, 'source> {
    fn builder(&mut self) -> &mut Builder<'source> {
        self.out
    }

    fn visit(&mut self, node: Node) -> ExprId {
        self.read_asides(node.span().start);
        match node.kind() {
            K::Declaration
            | K::FieldDeclaration
            | K::FunctionDefinition
            | K::TemplateDeclaration
            | K::AliasDeclaration
            | K::FriendDeclaration => self.declaration(node, None),
            K::TypeDefinition => self.type_definition(node),
            K::NamespaceDefinition => self.namespace_definition(node),
            K::NamespaceAliasDefinition => self.namespace_alias(node),
            K::UsingDeclaration => self.using(node),
            K::CompoundStatement
            | K::IfStatement
            | K::ForStatement
            | K::WhileStatement
            | K::SwitchStatement
            | K::CatchClause
            | K::ForRangeLoop => self.block(node),
            K::ParameterDeclaration => {
                let (base, declarator) = (self.base_type(node), node.field(F::Declarator));
                let declared = self.wrap(base, declarator, None);
                if let Some(name) = declared_name(declarator) {
                    self.bind(name, declared, UNKNOWN);
                }
            }
            K::ReturnStatement => self.return_statement(node),
            K::FieldInitializer => {
                for (index, part) in node.children().enumerate() {
                    self.field_initializer(part, index == 0);
                }
            }
            K::AttributeDeclaration | K::AttributeSpecifier => {}
            _ => return self.expression(node),
        }
        UNKNOWN
    }
}

impl Extractor<'_, '_> {
    /// Visits the children and what was set aside among them. Gives the value of the last child.
    fn visit_parts(&mut self, node: Node) -> ExprId {
        let mut last = UNKNOWN;
        for child in node.children() {
            if is_tagged(child) && !child.is(F::Type) {
                self.declaration(child, None);
            } else {
                last = self.visit(child);
            }
        }
        self.read_asides(node.span().end);
        last
    }

    fn block(&mut self, node: Node) {
        let outer = self.out.enter(ScopeKind::Block, None);
        if node.kind() == K::ForRangeLoop {
            self.visit_field(node, F::Initializer);
            let (base, declarator) = (self.base_type(node), node.field(F::Declarator));
            let (declared, range) =
                (self.wrap(base, declarator, None), self.visit_field(node, F::Right));
            let iterator = self.out.implied_call(range, "begin", &[]);
            let of_array = self.out.implied_member(range, "__item");
            let items = [of_array, self.out.implied_call(iterator, "operator*", &[])];
            let items = self.out.list(&items);
            let item = self.out.expr(Expr::First(items));
            let _ = self.out.enter(ScopeKind::Block, None);
            if let Some(name) = declared_name(declarator) {
                self.bind(name, declared, item);
            }
            self.visit_field(node, F::Body);
        } else {
            self.visit_parts(node);
        }
        self.out.scope = outer;
    }

    fn return_statement(&mut self, node: Node) {
        let Some(value) = node.first() else { return };
        let function = self.out.enclosing(ScopeKind::Function);
        let declared = function.map_or(UNKNOWN, |function| self.out.facts[function].declared);
        let expected = self.out.instance(declared);
        let value = self.initializer(value, expected);
        self.out.returns(value);
    }

    /// In `: size(size)`, the first name is a member or a base, never the parameter.
    fn field_initializer(&mut self, part: Node, is_name: bool) {
        let outer = self.out.scope;
        if is_name {
            self.out.scope = self.out.facts[outer].parent.unwrap_or(outer);
        }
        self.path(None, part, Spaces::TYPE | Spaces::VALUE);
        self.out.scope = outer;
    }

    /// An expression or a type. The grammar often takes one for the other.
    fn expression(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::TypeIdentifier | K::TemplateType => self.path(None, node, Spaces::TYPE),
            K::QualifiedIdentifier if node.is(F::Type) => self.path(None, node, Spaces::TYPE),
            K::Identifier | K::QualifiedIdentifier | K::TemplateFunction => {
                self.path(None, node, Spaces::TYPE | Spaces::VALUE)
            }
            _ if is_tagged(node) => self.tagged(node, None, None),
            K::PrimitiveType | K::SizedTypeSpecifier => self.primitive(node),
            K::TypeDescriptor => self.type_descriptor(node),
            K::Decltype => {
                let value = self.visit_parts(node);
                self.out.type_of(value)
            }
            K::This => {
                let this = self.out.this();
                self.out.container("__pointer", &[this])
            }
            K::NumberLiteral if node.text().contains('.') => self.out.literal("__real"),
            K::NumberLiteral => self.out.literal("__integer"),
            K::CharLiteral => self.out.literal("__character"),
            K::True | K::False => self.out.literal("__boolean"),
            K::StringLiteral | K::RawStringLiteral | K::ConcatenatedString => {
                self.visit_parts(node);
                self.out.literal("__text")
            }
            K::SizeofExpression => {
                self.visit_parts(node);
                self.out.literal("__integer")
            }
            K::FieldExpression => {
                let mut receiver = self.visit_field(node, F::Argument);
                if node.has(K::Arrow) {
                    receiver = self.out.implied_call(receiver, "operator->", &[]);
                }
                let Some(field) = node.field(F::Field) else { return UNKNOWN };
                let receiver = Some(receiver).filter(|_| field.kind() != K::QualifiedIdentifier);
                self.path(receiver, field, Spaces::VALUE)
            }
            K::CallExpression => self.call(node),
            K::SubscriptExpression => {
                let operands = self.visit_all(node);
                let [container, index @ ..] = &operands[..] else { return UNKNOWN };
                self.out.implied_call(*container, "operator[]", index)
            }
            K::PointerExpression => {
                let operand = self.visit_field(node, F::Argument);
                if node.text().starts_with('&') {
                    self.out.container("__pointer", &[operand])
                } else {
                    self.out.implied_call(operand, "operator*", &[])
                }
            }
            K::BinaryExpression => self.binary(node),
            K::AssignmentExpression => {
                let target = self.visit_field(node, F::Left);
                if let Some(value) = node.field(F::Right) {
                    self.initializer(value, target);
                }
                target
            }
            K::ConditionalExpression => {
                self.visit_field(node, F::Condition);
                let branches =
                    [F::Consequence, F::Alternative].map(|field| self.visit_field(node, field));
                let branches = self.out.list(&branches);
                self.out.expr(Expr::First(branches))
            }
            K::CastExpression | K::CompoundLiteralExpression => {
                let target = self.base_type(node);
                let result = self.out.instance(target);
                if let Some(value) = node.field(F::Value) {
                    self.initializer(value, result);
                }
                result
            }
            K::NewExpression => {
                let mut made = UNKNOWN;
                for child in node.children() {
                    let value = self.visit(child);
                    made = if child.is(F::Type) { value } else { made };
                }
                let pointer = self.out.standard("__pointer", &[made]);
                self.out.instance(pointer)
            }
            K::OffsetofExpression => {
                let owner = self.base_type(node);
                if let Some(member) = node.field(F::Member) {
                    self.out.member(owner, member, Spaces::VALUE);
                }
                self.out.literal("__integer")
            }
            K::InitializerList => self.initializer(node, UNKNOWN),
            K::LambdaExpression => self.lambda(node),
            K::ParenthesizedExpression
            | K::CommaExpression
            | K::UpdateExpression
            | K::DependentType => self.visit_parts(node),
            // Left over by a syntax error.
            K::FieldIdentifier => self.out.member(UNKNOWN, node, Spaces::VALUE),
            _ => {
                self.visit_parts(node);
                UNKNOWN
            }
        }
    }

    fn type_descriptor(&mut self, node: Node) -> ExprId {
        // A template's argument, or what `sizeof` takes, may be a value.
        let base = match node.field(F::Type) {
            Some(name) if name.span() == node.span() && !node.is(F::Type) => {
                self.path(None, name, Spaces::TYPE | Spaces::VALUE)
            }
            _ => self.base_type(node),
        };
        self.wrap(base, node.field(F::Declarator), None)
    }

    /// Arithmetic keeps the type of its left side, which is right for pointers and streams.
    fn binary(&mut self, node: Node) -> ExprId {
        let (Some(left), Some(right)) = (node.field(F::Left), node.field(F::Right)) else {
            return self.visit_parts(node);
        };
        let value = self.visit(left);
        self.visit(right);
        match Span::new(left.span().end, right.span().start).text(self.out.source).trim() {
            "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => self.out.literal("__boolean"),
            _ => value,
        }
    }

    fn call(&mut self, node: Node) -> ExprId {
        let Some(function) = node.field(F::Function) else { return UNKNOWN };
        let (callee, arguments) = (self.visit(function), self.visit_list(node, F::Arguments));
        self.out.call(callee, &arguments)
    }

    /// A value for something like `expected`, whose members a braced list may designate.
    pub(super) fn initializer(&mut self, node: Node, expected: ExprId) -> ExprId {
        if node.kind() != K::InitializerList {
            let value = self.visit(node);
            self.out.expect(value, |_| expected);
            return value;
        }
        for item in node.children() {
            let mut target = expected;
            if item.kind() == K::InitializerList {
                target = self.out.implied_call(target, "operator[]", &[]);
            } else if item.kind() != K::InitializerPair {
                target = UNKNOWN;
            }
            for designator in item.fields(F::Designator) {
                target = if matches!(designator.kind(), K::FieldDesignator | K::FieldIdentifier) {
                    self.out.member(target, designator.first().unwrap_or(designator), Spaces::VALUE)
                } else {
                    self.visit(designator);
                    self.out.implied_call(target, "operator[]", &[])
                };
            }
            let value = item.field(F::Value).filter(|_| item.kind() == K::InitializerPair);
            self.initializer(value.unwrap_or(item), target);
        }
        expected
    }

    fn lambda(&mut self, node: Node) -> ExprId {
        let Some(captures) = node.field(F::Captures) else { return UNKNOWN };
        let mut copies = Vec::new();
        for capture in captures.children() {
            match capture.field(F::Left).filter(|_| capture.kind() == K::LambdaCaptureInitializer) {
                Some(name) => copies.push((name, self.visit_field(capture, F::Right))),
                None => _ = self.visit(capture),
            }
        }
        let (def, outer) =
            (self.out.anonymous(Kind::Function), self.out.enter(ScopeKind::Block, None));
        copies.into_iter().for_each(|(name, value)| self.bind(name, UNKNOWN, value));
        self.enter_template(Some(def), node.field(F::TemplateParameters));
        self.function_body(def, node, node.field(F::Declarator).unwrap_or(captures));
        self.out.scope = outer;
        self.out.expr(Expr::Def(def))
    }
}
