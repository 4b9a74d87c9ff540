//! The walk over every node, and the values of expressions.

use super::{CALLED, Extractor, F, K, Node, READ, is_type};
use crate::builder::Builder;
use crate::facts::{Expr, ExprId, Kind, Name, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;

fn is_binary(node: Node) -> bool {
    use K::*;
    matches!(
        node.kind(),
        AdditiveExpression
            | MultiplicativeExpression
            | ComparisonExpression
            | EqualityExpression
            | ConjunctionExpression
            | DisjunctionExpression
            | BitwiseOperation
            | InfixExpression
            | RangeExpression
    )
}

impl<'source> Visitor<'source, K> for Extractor<'_, 'source> {
    fn builder(&mut self) -> &mut Builder<'source> {
        self.out
    }

    fn visit(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::ImportDeclaration => self.import(node),
            K::ClassDeclaration | K::ProtocolDeclaration => self.type_declaration(node),
            K::TypealiasDeclaration | K::AssociatedtypeDeclaration => self.alias(node),
            K::FunctionDeclaration
            | K::ProtocolFunctionDeclaration
            | K::InitDeclaration
            | K::DeinitDeclaration
            | K::SubscriptDeclaration => self.function(node),
            K::PropertyDeclaration | K::ProtocolPropertyDeclaration => self.variables(node),
            K::EnumEntry => self.cases(node),
            K::Statements => self.block(node, false),
            K::IfStatement | K::WhileStatement | K::GuardStatement => self.conditional(node, false),
            K::SwitchStatement => self.switch(node, false),
            K::ForStatement | K::CatchBlock => self.binding_block(node),
            K::ControlTransferStatement if node.text().starts_with("return") => {
                let value = self.visit_some(node.first());
                self.out.returns(value);
            }
            K::ControlTransferStatement if !node.text().starts_with("throw") => {}
            K::Attribute => self.attribute(node),
            K::MacroInvocation => node.children().skip(1).for_each(|part| _ = self.visit(part)),
            K::Directive | K::ValueArgumentLabel => {}
            _ => {
                let outer = (self.implicit.take(), self.after_dot.take());
                let mut value = self.expression(node, READ);
                if let Some(holder) = self.implicit {
                    self.out.add_value(holder, value);
                    value = self.out.expr(Expr::Def(holder));
                }
                (self.implicit, self.after_dot) = outer;
                return value;
            }
        }
        UNKNOWN
    }
}

impl Extractor<'_, '_> {
    /// A property wrapper or the like is a construction. The compiler's own attributes hold no code.
    fn attribute(&mut self, node: Node) {
        let Some(name) = node.first().filter(|name| name.text().starts_with(char::is_uppercase))
        else {
            return;
        };
        let (class, parts) =
            (self.spelled_type(name), node.children_and_tokens().skip(1).collect::<Vec<_>>());
        let mut arguments = Vec::new();
        for parts in parts.split(|part| matches!(part.kind(), K::Open | K::Comma | K::Close)) {
            match *parts {
                [value] => arguments.push(self.visit(value)),
                [label, _, value] => {
                    let (label, value) = (Name::of(label.text()), self.visit(value));
                    arguments.push(self.out.expr(Expr::Labeled { label, value }));
                }
                _ => {}
            }
        }
        self.out.call(class, &arguments);
    }

    /// `space` tells whether the value is about to be called.
    fn expression(&mut self, node: Node, space: Spaces) -> ExprId {
        let (first, last) = (node.first(), node.children().last());
        match node.kind() {
            K::SimpleIdentifier => self.identifier(node, space),
            K::SelfExpression => self.out.this(),
            K::SuperExpression => self.out.this_as_super(),
            K::NavigationExpression => {
                let receiver = self.operand(first, READ);
                match last.and_then(|suffix| suffix.field(F::Suffix)) {
                    Some(name) if name.text() != "self" => {
                        let text = name.text().trim_matches('`');
                        self.out.refer(Some(receiver), text, name.span(), space | Spaces::TYPE)
                    }
                    _ => receiver,
                }
            }
            K::CallExpression | K::ConstructorExpression => self.call(node),
            K::PrefixExpression if node.has(K::Dot) => {
                let (holder, expected) = self.out.by_context();
                (self.implicit, self.after_dot) = (Some(holder), Some(self.out.type_of(expected)));
                self.operand(last, space)
            }
            // A key path stands where a function of its root is expected.
            K::KeyPathExpression if first.is_none() => {
                let function = self.out.anonymous(Kind::Function);
                self.implicit = Some(function);
                self.out.expr(Expr::Parameter { function, index: 0 })
            }
            K::KeyPathExpression => {
                self.implicit = Some(self.out.anonymous(Kind::Function));
                let root = self.spelled_type(node);
                self.out.instance(root)
            }
            K::PostfixExpression | K::DirectlyAssignableExpression => self.operand(first, space),
            K::PrefixExpression | K::TryExpression | K::AwaitExpression => {
                self.operand(last, space)
            }
            K::LambdaLiteral => self.closure(node),
            K::AsExpression => {
                let (value, spelled) = (self.visit_some(first), self.type_within(node));
                self.out.expect(value, |out| out.instance(spelled));
                self.out.instance(spelled)
            }
            K::TupleExpression => {
                let items: Vec<_> = node.fields(F::Value).map(|item| self.visit(item)).collect();
                if let [only] = items[..] { only } else { self.out.tuple(&items) }
            }
            K::ArrayLiteral | K::DictionaryLiteral => self.collection(node),
            K::TernaryExpression => {
                let values = self.visit_all(node);
                self.out.first(values.get(1..).unwrap_or_default())
            }
            K::BooleanLiteral => self.out.literal("Bool"),
            K::IntegerLiteral => self.out.literal("Int"),
            K::RealLiteral => self.out.literal("Double"),
            K::LineStringLiteral | K::MultiLineStringLiteral => {
                self.visit_children(node);
                self.out.literal("String")
            }
            kind if is_binary(node)
                || matches!(kind, K::Assignment | K::NilCoalescingExpression) =>
            {
                // `nil` is no node, so one operand may be missing.
                let (left, right) =
                    (self.visit_some(first), self.visit_some(node.children().skip(1).last()));
                self.out.expect(right, |_| left);
                match kind {
                    K::AdditiveExpression
                    | K::MultiplicativeExpression
                    | K::NilCoalescingExpression => left,
                    K::Assignment
                    | K::RangeExpression
                    | K::BitwiseOperation
                    | K::InfixExpression => UNKNOWN,
                    _ => self.out.literal("Bool"),
                }
            }
            _ if is_type(&node) => self.spelled_type(node),
            _ => {
                self.visit_children(node);
                UNKNOWN
            }
        }
    }

    /// What a suffix applies to. The grammar reads `a + b.f()` as `(a + b.f)()`, which this undoes.
    fn operand(&mut self, node: Option<Node>, space: Spaces) -> ExprId {
        let Some(node) = node else { return UNKNOWN };
        if !is_binary(node) {
            return self.expression(node, space);
        }
        let left = self.visit_some(node.first());
        let right = self.operand(node.children().skip(1).last(), space);
        if let Some(holder) = self.implicit.take() {
            self.out.def(holder).context = left;
        }
        right
    }

    fn identifier(&mut self, node: Node, space: Spaces) -> ExprId {
        let (text, receiver) = (node.text().trim_matches('`'), self.after_dot.take());
        if let (Some(Ok(index)), Some(function)) =
            (text.strip_prefix('$').map(str::parse), self.closure)
        {
            return self.out.expr(Expr::Parameter { function, index });
        }
        if text == "Self" {
            return self.out.own_type();
        }
        self.out.refer(receiver, text, node.span(), space | Spaces::TYPE)
    }

    fn call(&mut self, node: Node) -> ExprId {
        let Some(suffix) = node.children().skip(1).last() else { return UNKNOWN };
        let list = suffix.child(K::ValueArguments);
        let is_subscript = list.is_some_and(|list| list.text().starts_with('['));
        let callee = self.operand(node.first(), if is_subscript { READ } else { CALLED });
        let (mut arguments, mut label) = (Vec::new(), Name::TRAILING);
        for argument in list.into_iter().flat_map(Node::children) {
            let value = self.visit_some(argument.children().find(|part| part.is(F::Value)));
            arguments.push(match argument.child(K::ValueArgumentLabel) {
                Some(label) => self
                    .out
                    .expr(Expr::Labeled { label: Name::of(label.text().trim_matches('`')), value }),
                None => value,
            });
        }
        for part in suffix.children() {
            if part.kind() == K::LambdaLiteral {
                let value = self.closure(part);
                arguments.push(self.out.expr(Expr::Labeled { label, value }));
            } else if part.kind() == K::SimpleIdentifier {
                label = Name::of(part.text());
            }
        }
        match node.first().filter(|callee| callee.kind() == K::ArrayLiteral && !is_subscript) {
            // `[Item]()`, whose callee reads as an array of one type.
            Some(_) => {
                let element = self.element(callee);
                let array = self.out.standard("Array", &[element]);
                self.out.instance(array)
            }
            None if is_subscript => self.out.implied_call(callee, "subscript", &arguments),
            None => self.out.call(callee, &arguments),
        }
    }

    fn collection(&mut self, node: Node) -> ExprId {
        let items = self.visit_all(node);
        let is_array = node.kind() == K::ArrayLiteral;
        if items.iter().all(|&item| self.out.facts.contextual(item).is_empty()) {
            let (name, count) = if is_array { ("Array", 1) } else { ("Dictionary", 2) };
            return self.out.container(name, &items[..items.len().min(count)]);
        }
        let (holder, expected) = self.out.by_context();
        let element = self.element(expected);
        // The elements of an option set are of the set's own type.
        let wanted = if is_array {
            [self.out.first(&[element, expected]); 2]
        } else {
            ["0", "1"].map(|place| self.out.implied_member(element, place))
        };
        for (item, wanted) in items.into_iter().zip(wanted.into_iter().cycle()) {
            self.out.expect(item, |_| wanted);
        }
        self.out.def(holder).value = expected;
        self.out.expr(Expr::Def(holder))
    }

    fn closure(&mut self, node: Node) -> ExprId {
        let function = self.out.anonymous(Kind::Function);
        let outer =
            (self.out.enter(ScopeKind::Function, Some(function)), self.closure.replace(function));
        for capture in node.field(F::Captures).into_iter().flat_map(Node::children) {
            match (capture.field(F::Name), capture.field(F::Value)) {
                (Some(name), Some(value)) => {
                    let value = self.visit(value);
                    self.local(name, value, capture.span().end);
                }
                (name, _) => _ = self.visit_some(name),
            }
        }
        if let Some(header) = node.field(F::Type) {
            let parameters =
                header.child(K::LambdaFunctionTypeParameters).into_iter().flat_map(Node::children);
            for (index, parameter) in (0..).zip(parameters) {
                let declared = self.type_within(parameter);
                let values = [
                    self.out.instance(declared),
                    self.out.expr(Expr::Parameter { function, index }),
                ];
                let value = self.out.first(&values);
                if let Some(name) =
                    parameter.children().filter(|it| it.kind() == K::SimpleIdentifier).last()
                {
                    self.local(name, value, 0);
                }
            }
            self.out.def(function).declared = self.type_within(header);
        }
        if let Some(statements) = node.child(K::Statements) {
            self.block(statements, true);
        }
        (self.out.scope, self.closure) = outer;
        self.out.expr(Expr::Def(function))
    }
}
