//! Expressions: the references in each, and its type.

use super::types::is_type;
use super::{Extractor, K, Node};
use crate::builder::Builder;
use crate::facts::{Expr, ExprId, Kind, Name, Spaces, UNKNOWN};
use crate::languages::java::{METHOD, VARIABLE, packages};
use crate::languages::visitor::Visitor;
use crate::position::Span;

impl<'source> Visitor<'source, K> for Extractor<'_, 'source> {
    fn builder(&mut self) -> &mut Builder<'source> {
        self.out
    }

    fn visit(&mut self, node: Node) -> ExprId {
        self.visit_as(node, VARIABLE | Spaces::TYPE)
    }
}

impl Extractor<'_, '_> {
    /// `spaces` are where the last name of `node` is sought.
    fn visit_as(&mut self, node: Node, spaces: Spaces) -> ExprId {
        let kind = node.kind();
        match kind {
            K::SimpleIdentifier | K::InterpolatedIdentifier => self.out.name(node, spaces),
            K::NavigationExpression | K::IndexingExpression | K::DirectlyAssignableExpression => {
                self.postfix(node, spaces)
            }
            K::CallExpression => self.call(node),
            K::CallableReference => {
                let receiver = node.child(K::TypeIdentifier);
                let receiver = receiver.map(|name| self.qualifier(name.span()));
                self.callable_reference(receiver, node)
            }
            K::ThisExpression => {
                let label = node.child(K::TypeIdentifier).map(Node::text);
                let mut labeled = self.receivers.iter().rev();
                let found = labeled.find(|one| Some(one.0.text(self.out.source)) == label);
                found.map_or(self.this(), |receiver| receiver.1)
            }
            K::SuperExpression => {
                let named = self.declared(node);
                if named == UNKNOWN { self.out.this_as_super() } else { self.out.instance(named) }
            }
            K::LambdaLiteral => self.lambda(node),
            K::AnonymousFunction => {
                let id = self.out.anonymous(Kind::Function);
                self.function_body(id, node);
                self.out.expr(Expr::Def(id))
            }
            K::ObjectLiteral => {
                let id = self.out.anonymous(Kind::Class);
                self.class_body(id, node)
            }
            K::Statements => self.in_block(|this| this.sequence(node)),
            K::IfExpression => self.conditional(node),
            K::WhenExpression => self.in_block(|this| this.when(node)),
            K::ElvisExpression | K::TryExpression => {
                let values = self.visit_all(node);
                self.either(&values)
            }
            K::PrefixExpression if node.has(K::Not) => {
                let operand = self.visit_to_last(node);
                self.out.expr(Expr::Not(operand))
            }
            K::ParenthesizedExpression
            | K::ControlStructureBody
            | K::AnnotatedLambda
            | K::PostfixExpression
            | K::PrefixExpression
            | K::SpreadExpression => self.visit_to_last(node),
            K::AsExpression => {
                let (value, ty) = (self.first_value(node), self.declared(node));
                let cast = self.out.instance(ty);
                if !node.text().contains("as?") {
                    self.out.narrow(value, cast, self.after(node));
                }
                cast
            }
            K::CheckExpression if node.has(K::Is) => {
                let value = self.first_value(node);
                self.type_test(node, value)
            }
            K::ConjunctionExpression | K::DisjunctionExpression => {
                let left = self.first_value(node);
                let Some(right) = node.children().nth(1) else { return UNKNOWN };
                let value = self.visit(right);
                self.out.short_circuit(kind == K::ConjunctionExpression, left, value, right.span())
            }
            K::InfixExpression
            | K::AdditiveExpression
            | K::MultiplicativeExpression
            | K::RangeExpression => self.binary(node),
            _ if is_type(&node) => self.ty(node),
            _ => {
                self.statement(node);
                result_type(node).map_or(UNKNOWN, |name| self.out.literal(name))
            }
        }
    }

    fn first_value(&mut self, node: Node) -> ExprId {
        self.visit_some(node.first())
    }

    fn qualifier(&mut self, name: Span) -> ExprId {
        packages::variable_or_type(self.out, name)
    }

    /// An operand followed by members and indices.
    fn postfix(&mut self, node: Node, spaces: Spaces) -> ExprId {
        let mut value = node.first().map_or(UNKNOWN, |first| self.receiver(first));
        for suffix in node.children().skip(1) {
            value = match (suffix.kind(), suffix.child(K::SimpleIdentifier)) {
                (K::IndexingSuffix, _) => {
                    let indices = self.visit_all(suffix);
                    self.out.implied_call(value, "get", &indices)
                }
                _ if suffix.has(K::Colons) => self.callable_reference(Some(value), suffix),
                (_, Some(name)) => self.out.member(value, name, spaces),
                _ => self.visit_to_last(suffix),
            };
        }
        value
    }

    /// What stands before a dot, which may be a Java getter's property.
    fn receiver(&mut self, node: Node) -> ExprId {
        if node.kind() == K::SimpleIdentifier {
            return self.qualifier(node.span());
        }
        let value = self.visit(node);
        let Expr::Reference(id) = self.out.facts[value] else { return value };
        let (owner, name) = (self.out.facts[id].receiver, self.out.facts[id].span);
        let mut letters = name.text(self.out.source).chars();
        let initial = letters.next().map(|initial| initial.to_ascii_uppercase());
        let getter: String = "get".chars().chain(initial).chain(letters).collect();
        let got = self.out.implied_call(owner.unwrap_or(UNKNOWN), &getter, &[]);
        self.out.first(&[got, value])
    }

    fn callable_reference(&mut self, receiver: Option<ExprId>, node: Node) -> ExprId {
        let Some(name) = node.child(K::SimpleIdentifier).filter(|_| !node.has(K::Class)) else {
            let class = self.out.standard("Class", &[receiver.unwrap_or(UNKNOWN)]);
            return self.out.instance(class);
        };
        self.out.refer(receiver, name.text(), name.span(), METHOD | VARIABLE | Spaces::TYPE)
    }

    fn call(&mut self, node: Node) -> ExprId {
        let (Some(mut target), Some(mut suffix)) = (node.first(), node.child(K::CallSuffix)) else {
            return self.visit_to_last(node);
        };
        // `f(a) { … }` may be parsed as a call of `f(a)`.
        let trailing = suffix.child(K::AnnotatedLambda);
        if target.kind() == K::CallExpression
            && !suffix.has(K::ValueArguments)
            && let (Some(inner), Some(list)) = (target.first(), target.child(K::CallSuffix))
            && !list.has(K::AnnotatedLambda)
        {
            (target, suffix) = (inner, list);
        }
        let named = self.visit_as(target, METHOD | Spaces::TYPE);
        let callee = self.applied(named, suffix.child(K::TypeArguments));
        let name = self.out.facts.head(named).map(|head| self.out.facts[head].span);
        let is_class =
            name.is_some_and(|name| packages::is_capitalised(name.text(self.out.source)));
        let mut arguments = self.arguments(suffix, if is_class { callee } else { UNKNOWN });
        if let Some(lambda) = trailing {
            let value = self.visit(lambda);
            arguments.push(self.out.expr(Expr::Labeled { label: Name::TRAILING, value }));
        }
        if is_class {
            let library = self.out.module("");
            let class = self.out.first(&[callee, library]);
            self.call_constructor(class, suffix, &arguments);
        }
        if matches!(target.text(), "require" | "check")
            && let Some(&condition) = arguments.first()
        {
            self.out.assume(condition, true, self.after(node));
        }
        self.out.call(callee, &arguments)
    }

    /// The arguments in `node`. Their labels name the properties of `class`, if there is one.
    pub(super) fn arguments(&mut self, node: Node, class: ExprId) -> Vec<ExprId> {
        let mut arguments = Vec::new();
        for argument in node.child(K::ValueArguments).into_iter().flat_map(Node::children) {
            let value = self.visit_some(argument.children().last());
            arguments.push(match argument.child(K::SimpleIdentifier) {
                Some(label) if argument.has(K::Assign) => {
                    if class != UNKNOWN {
                        self.out.member(class, label, VARIABLE);
                    }
                    self.out.expr(Expr::Labeled { label: Name::of(label.text()), value })
                }
                _ => value,
            });
        }
        arguments
    }

    /// An infix call, or an operator that stands for one.
    fn binary(&mut self, node: Node) -> ExprId {
        let parts: Vec<_> = node.children().collect();
        let [first, .., last] = parts[..] else { return self.visit_to_last(node) };
        let (left, right) = (self.visit(first), self.visit(last));
        if let [_, name, _] = parts[..] {
            let callee = self.out.member(left, name, METHOD);
            return self.out.call(callee, &[right]);
        }
        let method =
            match Span::new(first.span().end, last.span().start).text(self.out.source).trim() {
                "+" => "plus",
                "-" => "minus",
                "*" => "times",
                "/" => "div",
                "%" => "rem",
                _ => "rangeTo",
            };
        self.out.implied_call(left, method, &[right])
    }
}

/// The type of a literal or a comparison.
fn result_type(node: Node) -> Option<&'static str> {
    Some(match node.kind() {
        K::StringLiteral => "String",
        K::CharacterLiteral => "Character",
        K::NullLiteral => "$Null",
        K::IntegerLiteral | K::HexLiteral | K::BinLiteral => "Integer",
        K::LongLiteral => "Long",
        K::RealLiteral if node.text().ends_with(['f', 'F']) => "Float",
        K::RealLiteral => "Double",
        K::BooleanLiteral
        | K::ComparisonExpression
        | K::EqualityExpression
        | K::CheckExpression => "Boolean",
        _ => return None,
    })
}
