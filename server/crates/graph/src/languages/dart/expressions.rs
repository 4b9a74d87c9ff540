//! Dart's expressions and types.

use super::{CONSTRUCTOR, Extractor, F, K, LABEL, Node};
use crate::builder::Builder;
use crate::facts::{Expr, ExprId, Name, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;

impl<'source> Visitor<'source, K> for Extractor<'_, 'source> {
    fn builder(&mut self) -> &mut Builder<'source> {
        self.out
    }

    fn visit(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::IdentifierDollarEscaped if node.text() == "this" => self.out.this(),
            K::Identifier | K::IdentifierDollarEscaped => {
                self.out.name(node, Spaces::TYPE | Spaces::VALUE)
            }
            K::This => self.out.this(),
            K::Super => self.out.this_as_super(),
            K::DecimalIntegerLiteral => self.out.literal("int"),
            K::DecimalFloatingPointLiteral => self.out.literal("double"),
            K::StringLiteral => {
                self.visit_children(node);
                self.out.literal("String")
            }
            K::Type if node.has(K::TypeIdentifier) => self.path(node),
            K::QualifiedName | K::ConstructorTearoff => self.path(node),
            K::ConstantPattern if node.has(K::Identifier) => self.path(node),
            K::FunctionExpression | K::FunctionType => self.anonymous_function(node),
            K::Type
            | K::ConstantPattern
            | K::ParenthesizedExpression
            | K::NullAssertionExpression
            | K::CascadeNullAssertionExpression => self.visit_first(node),
            K::RecordType | K::RecordLiteral => self.record(node),
            K::MemberExpression
            | K::NullAwareMemberExpression
            | K::IndexExpression
            | K::NullAwareIndexExpression
            | K::AssignableExpression
            | K::CascadeMemberExpression
            | K::CascadeNullAwareMemberExpression
            | K::CascadeIndexExpression
            | K::CascadeNullAwareIndexExpression => self.access(node),
            K::InstantiationExpression => {
                let generic = self.visit_first(node);
                self.with_type_arguments(generic, node)
            }
            K::CallExpression
            | K::CascadeCallExpression
            | K::NewExpression
            | K::ConstObjectExpression
            | K::ConstructorInvocation => self.call(node),
            K::Cascade => {
                let target = self.visit_first(node);
                let outer = std::mem::replace(&mut self.cascade, target);
                node.children_and_tokens().skip(1).for_each(|section| _ = self.visit(section));
                self.cascade = outer;
                target
            }
            K::CascadeSelector => match node.first() {
                Some(name) if name.span() == node.span() => self.member(self.cascade, name),
                _ => {
                    self.visit_children(node);
                    self.out.implied_call(self.cascade, "[]", &[])
                }
            },
            K::StaticMemberShorthand => {
                self.visit_child(node, K::Arguments);
                node.child(K::Identifier).map_or(UNKNOWN, |name| self.member(UNKNOWN, name))
            }
            K::ListLiteral | K::SetOrMapLiteral => self.collection(node),
            K::SpreadElement => {
                let source = self.visit_first(node);
                self.out.implied_member(source, "_element")
            }
            K::IfStatement | K::IfElement | K::WhileStatement | K::ConditionalExpression => {
                self.branches(node).1
            }
            K::ForStatement | K::ForElement => self.for_loop(node),
            K::SwitchStatement | K::SwitchExpression => self.switch(node),
            _ => self.operation(node),
        }
    }
}

impl Extractor<'_, '_> {
    fn operation(&mut self, node: Node) -> ExprId {
        let (Some(first), Some(last)) =
            (node.children_and_tokens().next(), node.children_and_tokens().last())
        else {
            return UNKNOWN;
        };
        match node.kind() {
            K::AwaitExpression => {
                let future = self.visit(last);
                let awaited = self.out.implied_member(future, "_awaited");
                self.out.first(&[awaited, future])
            }
            K::UnaryExpression if first.kind() == K::NegationOperator => {
                let operand = self.visit(last);
                self.out.expr(Expr::Not(operand))
            }
            K::UnaryExpression => self.visit(last),
            K::AssignmentExpression => {
                let (target, value) = (self.visit(first), self.visit(last));
                self.out.expect(value, |_| target);
                self.out.first(&[value, target])
            }
            K::IfNullExpression => {
                let operands = [self.visit(first), self.visit(last)];
                self.out.first(&operands)
            }
            K::LogicalAndExpression | K::LogicalOrExpression => {
                let (left, right) = (self.visit(first), self.visit(last));
                self.out.short_circuit(
                    node.kind() == K::LogicalAndExpression,
                    left,
                    right,
                    last.span(),
                )
            }
            K::AdditiveExpression | K::MultiplicativeExpression => {
                let (left, right) = (self.visit(first), self.visit(last));
                let operator = node.children_and_tokens().nth(1).map_or("", Node::text);
                self.out.implied_call(left, operator, &[right])
            }
            K::TypeCastExpression => {
                self.visit(first);
                let spelled = self.visit_child(last, K::Type);
                self.out.instance(spelled)
            }
            K::TypeTestExpression => {
                let (value, is) = (self.visit(first), self.visit_child(last, K::Type));
                if !self.is_promotable(value) {
                    return UNKNOWN;
                }
                let test = self.out.expr(Expr::Test { value, is });
                let is_negated =
                    last.first().is_some_and(|operator| operator.text().ends_with('!'));
                if is_negated { self.out.expr(Expr::Not(test)) } else { test }
            }
            _ => {
                self.statement(node);
                UNKNOWN
            }
        }
    }

    /// The first part, which may be the token `this` or `super`.
    pub(super) fn visit_first(&mut self, node: Node) -> ExprId {
        self.visit_some(node.children_and_tokens().next())
    }

    pub(super) fn visit_child(&mut self, node: Node, kind: K) -> ExprId {
        self.visit_some(node.child(kind))
    }

    fn member(&mut self, owner: ExprId, name: Node) -> ExprId {
        self.out.member(owner, name, Spaces::TYPE | Spaces::VALUE | CONSTRUCTOR)
    }

    /// The names and type arguments directly in `node`: `prefix.Type<A>.named`.
    pub(super) fn path(&mut self, node: Node) -> ExprId {
        let mut path = None;
        for part in node.children() {
            path = Some(match (part.kind(), path) {
                (K::TypeIdentifier, None) => self.out.name(part, Spaces::TYPE),
                (K::Identifier, None) => self.visit(part),
                (K::Identifier | K::TypeIdentifier, Some(owner)) => self.member(owner, part),
                (K::TypeArguments, Some(generic)) => self.with_type_arguments(generic, node),
                _ => continue,
            });
        }
        path.unwrap_or(UNKNOWN)
    }

    fn type_arguments(&mut self, node: Node) -> Vec<ExprId> {
        node.child(K::TypeArguments)
            .into_iter()
            .flat_map(Node::children)
            .map(|one| self.visit(one))
            .collect()
    }

    fn with_type_arguments(&mut self, generic: ExprId, node: Node) -> ExprId {
        let arguments = self.type_arguments(node);
        self.out.apply(generic, &arguments)
    }

    fn access(&mut self, node: Node) -> ExprId {
        let owner = self.visit_first(node);
        match (node.field(F::Property), node.field(F::Index)) {
            (Some(name), _) => {
                match name.text().strip_prefix('$').and_then(|digits| digits.parse::<u8>().ok()) {
                    Some(place @ 1..) => self.out.implied_member(owner, &(place - 1).to_string()),
                    _ => self.member(owner, name),
                }
            }
            (_, Some(index)) => {
                let index = self.visit(index);
                self.out.implied_call(owner, "[]", &[index])
            }
            _ => owner,
        }
    }

    fn call(&mut self, node: Node) -> ExprId {
        let callee = match (node.kind(), node.field(F::Property)) {
            (K::ConstructorInvocation, _) => self.path(node),
            (K::NewExpression | K::ConstObjectExpression, _) => {
                let class = self.visit_child(node, K::Type);
                node.field(F::Constructor).map_or(class, |name| self.member(class, name))
            }
            (_, property) => {
                let callee = match property {
                    Some(name) => self.member(self.cascade, name),
                    None => self.visit_field(node, F::Function),
                };
                self.with_type_arguments(callee, node)
            }
        };
        let mut arguments = Vec::new();
        for argument in node.child(K::Arguments).into_iter().flat_map(Node::children_and_tokens) {
            let label = argument
                .child(K::Label)
                .and_then(Node::first)
                .filter(|_| argument.kind() == K::NamedArgument);
            arguments.push(match (label, argument.children_and_tokens().last()) {
                (Some(label), Some(value)) => {
                    self.label(callee, label);
                    let value = self.visit(value);
                    self.out.expr(Expr::Labeled { label: Name::of(label.text()), value })
                }
                _ => self.visit(argument),
            });
        }
        self.out.call(callee, &arguments)
    }

    /// A label passed to `Class(…)` may name a field. `Class.name(…)` may be no constructor, which
    /// leaves its labels possible.
    fn label(&mut self, callee: ExprId, label: Node) {
        let (facts, source) = (&self.out.facts, self.out.source);
        let class = |expr: &ExprId| {
            facts.head(*expr).is_some_and(|id| {
                facts[id].span.text(source).trim_start_matches('_').starts_with(char::is_uppercase)
            })
        };
        if class(&callee) {
            self.out.member(callee, label, LABEL);
        } else if facts.head(callee).and_then(|id| facts[id].receiver).filter(class).is_some() {
            self.out.member(UNKNOWN, label, LABEL);
        }
    }

    /// Only positional fields are known.
    fn record(&mut self, node: Node) -> ExprId {
        let mut items = Vec::new();
        for field in node.children() {
            let value = match (field.kind(), field.children().last()) {
                (K::RecordTypeField, _) => self.visit_child(field, K::Type),
                (K::RecordField, Some(value)) => self.visit(value),
                _ => self.visit(field),
            };
            items.extend((!field.has(K::Label)).then_some(value));
        }
        self.out.tuple(&items)
    }

    fn collection(&mut self, node: Node) -> ExprId {
        let (mut arguments, mut keys, mut values) =
            (self.type_arguments(node), Vec::new(), Vec::new());
        for element in node.children().filter(|part| part.kind() != K::TypeArguments) {
            if element.kind() == K::MapElement {
                keys.push(self.visit_field(element, F::Key));
                values.push(self.visit_field(element, F::Value));
            } else {
                values.push(self.visit(element));
            }
        }
        if arguments.is_empty() {
            for contents in [keys, values].iter().filter(|contents| !contents.is_empty()) {
                let sample = self.out.any_of(contents);
                arguments.push(self.out.type_of(sample));
            }
        }
        let name = match (node.kind(), arguments.len()) {
            (K::ListLiteral, _) => "List",
            (_, 1) => "Set",
            _ => "Map",
        };
        let collection = self.out.standard(name, &arguments);
        self.out.instance(collection)
    }
}
