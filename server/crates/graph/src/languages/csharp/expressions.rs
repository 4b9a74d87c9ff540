//! The walk over every node, and the values of expressions.

use super::{Extractor, F, INDEXER, K, Node};
use crate::builder::Builder;
use crate::facts::{Expr, ExprId, Kind, Name, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// What a name in an expression can stand for, by its place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Value,
    /// Before a dot, in `nameof` or as a pattern.
    ValueOrType,
}

impl<'source> Visitor<'source, K> for Extractor<'_, 'source> {
    fn builder(&mut self) -> &mut Builder<'source> {
        self.out
    }

    fn visit(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::UsingDirective => self.using(node),
            K::NamespaceDeclaration | K::FileScopedNamespaceDeclaration => self.namespace(node),
            K::ClassDeclaration
            | K::StructDeclaration
            | K::RecordDeclaration
            | K::UnionDeclaration => {
                self.type_declaration(Kind::Class, node);
            }
            K::InterfaceDeclaration => self.type_declaration(Kind::Interface, node),
            K::EnumDeclaration => self.type_declaration(Kind::Enum, node),
            K::EnumMemberDeclaration => self.variant(node),
            K::DelegateDeclaration => self.delegate(node),
            K::ExtensionDeclaration => self.extension_block(node),
            K::MethodDeclaration
            | K::LocalFunctionStatement
            | K::ConstructorDeclaration
            | K::DestructorDeclaration
            | K::IndexerDeclaration
            | K::OperatorDeclaration
            | K::ConversionOperatorDeclaration => self.function(node),
            K::PropertyDeclaration | K::EventDeclaration => self.property(node),
            K::AccessorDeclaration => self.accessor(node),
            K::FieldDeclaration | K::EventFieldDeclaration => {
                self.visit_each(node, K::AttributeList);
                if let Some(variables) = node.child(K::VariableDeclaration) {
                    self.variables(Kind::Field, node, variables);
                }
            }
            K::VariableDeclaration => self.variables(Kind::Variable, node, node),
            K::Attribute => self.attribute(node),
            K::Block
            | K::ForStatement
            | K::WhileStatement
            | K::UsingStatement
            | K::FixedStatement
            | K::CatchClause => {
                let outer = self.out.enter(ScopeKind::Block, None);
                self.visit_parts(node);
                self.out.scope = outer;
            }
            K::ForeachStatement => self.foreach(node),
            K::CatchDeclaration | K::DeclarationExpression => return self.pattern(node, UNKNOWN),
            K::SwitchStatement | K::SwitchExpression => return self.switch(node),
            K::ReturnStatement => {
                let value = self.unnamed_value(node);
                self.returns(value);
            }
            K::LabeledStatement => node.children().skip(1).for_each(|child| _ = self.visit(child)),
            K::GotoStatement if !node.text().contains("case") => {}
            K::PreprocIf | K::PreprocPragma => {}
            _ => return self.expression(node),
        }
        UNKNOWN
    }
}

impl Extractor<'_, '_> {
    fn expression(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::Identifier
            | K::GenericName
            | K::MemberAccessExpression
            | K::MemberBindingExpression => self.named(node, Role::Value),
            K::QualifiedName | K::AliasQualifiedName | K::PredefinedType | K::ArrayType => {
                self.spelled_type(node)
            }
            K::This => self.out.this(),
            K::Base => self.out.this_as_super(),
            K::InvocationExpression => self.invocation(node),
            K::ObjectCreationExpression => {
                let class = self.type_in(node, F::Type);
                self.creation(class, node)
            }
            K::ImplicitObjectCreationExpression => self.by_context(|this, expected| {
                let class = this.out.type_of(expected);
                this.creation(class, node)
            }),
            K::CollectionExpression | K::InitializerExpression => {
                self.by_context(|this, expected| {
                    this.initialise(expected, node);
                    expected
                })
            }
            K::AnonymousObjectCreationExpression => self.anonymous_object(node),
            K::ArrayCreationExpression => {
                let array = self.type_in(node, F::Type);
                self.creation(array, node)
            }
            K::ImplicitArrayCreationExpression => {
                let items = node.children().flat_map(operands);
                let items: Vec<_> = items.map(|item| self.visit(item)).collect();
                let element = self.out.first(&items);
                self.out.container("Array", &[element])
            }
            K::WithExpression => {
                let original = operands(node).next().map_or(UNKNOWN, |first| self.visit(first));
                for change in node.children().filter(|child| child.kind() == K::WithInitializer) {
                    self.set_member(original, change.first(), operands(change).last());
                }
                original
            }
            K::LambdaExpression | K::AnonymousMethodExpression => self.lambda(node),
            K::QueryExpression => self.query(node),
            K::ConditionalAccessExpression => {
                let tested = self.visit_field(node, F::Condition);
                let outer = std::mem::replace(&mut self.tested, tested);
                let value = self.visit_some(node.children().last());
                self.tested = outer;
                value
            }
            K::ElementAccessExpression => {
                let indexed = self.visit_field(node, F::Expression);
                self.index(indexed, node.field(F::Subscript))
            }
            K::ElementBindingExpression => self.index(self.tested, Some(node)),
            K::AssignmentExpression => self.assignment(node),
            K::AwaitExpression => {
                let task = self.unnamed_value(node);
                let awaiter = self.out.implied_call(task, "GetAwaiter", &[]);
                self.out.implied_call(awaiter, "GetResult", &[])
            }
            K::CastExpression | K::DefaultExpression => {
                let spelled = self.type_in(node, F::Type);
                self.visit_field(node, F::Value);
                self.out.instance(spelled)
            }
            K::AsExpression | K::IsExpression => {
                self.visit_field(node, F::Left);
                if node.kind() == K::IsExpression {
                    node.field(F::Right).map(|right| self.named(right, Role::ValueOrType));
                    return self.out.literal("Boolean");
                }
                let spelled = self.type_in(node, F::Right);
                self.out.instance(spelled)
            }
            K::IsPatternExpression => {
                let subject = self.visit_field(node, F::Expression);
                node.field(F::Pattern).map(|pattern| self.pattern(pattern, subject));
                self.out.literal("Boolean")
            }
            K::TypeofExpression => {
                self.type_in(node, F::Type);
                self.out.literal("Type")
            }
            K::ConditionalExpression => {
                self.visit_field(node, F::Condition);
                let branches =
                    [F::Consequence, F::Alternative].map(|field| self.visit_field(node, field));
                self.out.first(&branches)
            }
            K::BinaryExpression => self.binary(node),
            K::TupleExpression => {
                let items: Vec<_> = node.children().map(|item| self.unnamed_value(item)).collect();
                self.out.tuple(&items)
            }
            K::ParenthesizedExpression
            | K::PrefixUnaryExpression
            | K::PostfixUnaryExpression
            | K::CheckedExpression
            | K::RefExpression
            | K::ArrowExpressionClause => self.unnamed_value(node),
            K::StringLiteral | K::VerbatimStringLiteral | K::RawStringLiteral => {
                self.out.literal("String")
            }
            K::InterpolatedStringExpression => {
                self.visit_parts(node);
                self.out.literal("String")
            }
            K::BooleanLiteral => self.out.literal("Boolean"),
            K::CharacterLiteral => self.out.literal("Char"),
            K::IntegerLiteral | K::RealLiteral => self.out.literal(number_type(node)),
            _ => {
                self.visit_parts(node);
                UNKNOWN
            }
        }
    }

    /// The children, of which one may be a type.
    fn visit_parts(&mut self, node: Node) {
        for child in node.children() {
            if child.is(F::Type) {
                self.spelled_type(child)
            } else {
                self.visit(child)
            };
        }
    }

    /// Visits what a node holds besides its name, and gives the last value.
    pub(super) fn unnamed_value(&mut self, node: Node) -> ExprId {
        operands(node)
            .filter(|child| !child.is(F::Name))
            .fold(UNKNOWN, |_, child| self.visit(child))
    }

    pub(super) fn named(&mut self, node: Node, role: Role) -> ExprId {
        let (receiver, name) = match (node.kind(), node.field(F::Name)) {
            (K::Identifier, _) if node.text() == "_" && self.out.defined("_").is_none() => {
                return UNKNOWN;
            }
            (K::Identifier | K::GenericName, _) => (None, node),
            (K::MemberBindingExpression, Some(name)) => (Some(self.tested), name),
            (K::MemberAccessExpression | K::QualifiedName, Some(name)) => {
                let before = node.field(F::Expression).or(node.field(F::Qualifier));
                (Some(before.map_or(UNKNOWN, |before| self.named(before, Role::ValueOrType))), name)
            }
            (K::MemberAccessExpression | K::MemberBindingExpression, None) => {
                return self.visit_field(node, F::Expression);
            }
            (K::NullableType | K::TupleType, _) => return self.spelled_type(node),
            _ => return self.visit(node),
        };
        let (token, arguments) = self.split_generic(name);
        let spaces = match (role, arguments.len()) {
            (Role::Value, 0) => Spaces::VALUE,
            (Role::Value, _) => Spaces::GENERIC_FUNCTION,
            (Role::ValueOrType, 0) => Spaces::VALUE | Spaces::TYPE,
            (Role::ValueOrType, arity) => Spaces::of_arity(arity),
        };
        let named = self.out.refer(receiver, token.text(), token.span(), spaces);
        self.out.apply(named, &arguments)
    }

    fn invocation(&mut self, node: Node) -> ExprId {
        let list = node.field(F::Arguments);
        if node.field(F::Function).is_some_and(|function| function.text() == "nameof") {
            for name in list.into_iter().flat_map(Node::children).flat_map(Node::children) {
                self.named(name, Role::ValueOrType);
            }
            return self.out.literal("String");
        }
        let (callee, arguments) = (self.visit_field(node, F::Function), self.arguments(list));
        let call = self.out.call(callee, &arguments);
        // `out var x` has the type of its parameter.
        for (index, argument) in (0..).zip(list.into_iter().flat_map(Node::children)) {
            if let Some(name) =
                argument.child(K::DeclarationExpression).and_then(|out| out.field(F::Name))
                && let Some(variable) = self.out.defined(name.text())
            {
                self.out.def(variable).value = self.out.expr(Expr::Argument { call, index });
            }
        }
        call
    }

    pub(super) fn arguments(&mut self, list: Option<Node>) -> Vec<ExprId> {
        let argument = |node: Node| {
            let value = self.unnamed_value(node);
            let is_inferred =
                node.child(K::DeclarationExpression).is_some_and(|out| out.has(K::ImplicitType));
            let value = if is_inferred { UNKNOWN } else { value };
            match node.field(F::Name) {
                Some(label) => {
                    self.out.expr(Expr::Labeled { label: Name::of(label.text()), value })
                }
                None => value,
            }
        };
        list.into_iter().flat_map(Node::children).map(argument).collect()
    }

    fn index(&mut self, indexed: ExprId, list: Option<Node>) -> ExprId {
        let arguments = self.arguments(list);
        let is_slice =
            list.and_then(Node::first).is_some_and(|first| first.has(K::RangeExpression));
        if is_slice { indexed } else { self.out.implied_call(indexed, INDEXER, &arguments) }
    }

    /// A value that takes its type from where it stands, which `build` gets a value of.
    fn by_context(&mut self, build: impl FnOnce(&mut Self, ExprId) -> ExprId) -> ExprId {
        let (holder, expected) = self.out.by_context();
        self.out.def(holder).value = build(self, expected);
        self.out.expr(Expr::Def(holder))
    }

    fn creation(&mut self, class: ExprId, node: Node) -> ExprId {
        let arguments = self.arguments(node.child(K::ArgumentList));
        self.out.call(class, &arguments);
        let made = self.out.instance(class);
        if let Some(initializer) = node.child(K::InitializerExpression) {
            self.initialise(made, initializer);
        }
        made
    }

    /// The members or the elements between the brackets of an initialiser.
    fn initialise(&mut self, object: ExprId, initializer: Node) {
        for item in operands(initializer) {
            if item.kind() == K::AssignmentExpression {
                self.set_member(object, item.field(F::Left), item.field(F::Right));
                continue;
            }
            let is_wrapped = initializer.kind() == K::CollectionExpression;
            let inner = item.first().and_then(Node::first).filter(|_| is_wrapped);
            let value = self.visit(inner.unwrap_or(item));
            if !self.out.facts.contextual(value).is_empty() {
                let element = self.element(object);
                self.out.expect(value, |_| element);
            }
        }
    }

    fn set_member(&mut self, object: ExprId, member: Option<Node>, value: Option<Node>) {
        let member = match member {
            Some(name) if name.kind() == K::Identifier => {
                self.out.member(object, name, Spaces::VALUE)
            }
            index => self.index(object, index),
        };
        let value = self.visit_some(value);
        self.out.expect(value, |_| member);
    }

    fn anonymous_object(&mut self, node: Node) -> ExprId {
        let (mut fields, mut name) = (Vec::new(), None);
        let mut parts = node.children_and_tokens().peekable();
        while let Some(part) = parts.next() {
            if parts.next_if(|next| next.kind() == K::Equals).is_some() {
                name = Some(part);
            } else {
                let name = name.take().or(part.field(F::Name)).unwrap_or(part);
                fields.push((name, self.visit(part)));
            }
        }
        let class = self.out.anonymous(Kind::Class);
        let outer = self.out.enter(ScopeKind::Members, Some(class));
        for (name, value) in fields.into_iter().filter(|field| field.0.kind() == K::Identifier) {
            let field =
                self.out.define_as(Kind::Field, name.text(), Span::default(), Spaces::VALUE);
            self.out.def(field).value = value;
        }
        self.out.scope = outer;
        let class = self.out.expr(Expr::Def(class));
        self.out.instance(class)
    }

    fn assignment(&mut self, node: Node) -> ExprId {
        let value = self.visit_field(node, F::Right);
        let Some(left) = node.field(F::Left) else { return value };
        let target = self.assign(left, value);
        self.out.expect(value, |_| target);
        target
    }

    fn binary(&mut self, node: Node) -> ExprId {
        let sides = [F::Left, F::Right].map(|field| self.visit_field(node, field));
        let (Some(left), Some(right)) = (node.field(F::Left), node.field(F::Right)) else {
            return UNKNOWN;
        };
        let string = self.out.literal("String");
        match Span::new(left.span().end, right.span().start).text(self.out.source).trim() {
            "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => self.out.literal("Boolean"),
            "+" if sides.contains(&string) => string,
            "??" => {
                self.out.expect(sides[1], |_| sides[0]);
                self.out.first(&sides)
            }
            _ => sides[0],
        }
    }
}

/// The named children, and `this`, which the grammar takes for a token.
pub(super) fn operands(node: Node) -> impl Iterator<Item = Node> {
    let is_operand = |child: &Node| !matches!(child.kind(), K::Equals | K::Global | K::Static);
    node.children_and_tokens().filter(is_operand)
}

fn number_type(literal: Node) -> &'static str {
    let suffix = literal.text().bytes().last().map(|last| last.to_ascii_lowercase());
    match (literal.kind(), suffix) {
        (K::IntegerLiteral, Some(b'l')) => "Int64",
        (K::IntegerLiteral, Some(b'u')) => "UInt32",
        (K::IntegerLiteral, _) => "Int32",
        (_, Some(b'f')) => "Single",
        (_, Some(b'm')) => "Decimal",
        _ => "Double",
    }
}
