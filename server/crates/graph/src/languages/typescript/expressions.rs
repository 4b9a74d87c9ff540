//! Expressions and statements of TypeScript and JavaScript.

use super::types::ELEMENT;
use super::{Extractor, F, K, Node, unquoted};
use crate::builder::Builder;
use crate::facts::{Expr, ExprId, Flags, Kind, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// Whether control never runs on past this statement.
fn exits(statement: Node) -> bool {
    match statement.kind() {
        K::StatementBlock => statement.children().last().is_some_and(exits),
        kind => matches!(
            kind,
            K::ReturnStatement | K::ThrowStatement | K::ContinueStatement | K::BreakStatement
        ),
    }
}

impl<'source> Visitor<'source, K> for Extractor<'_, 'source> {
    fn builder(&mut self) -> &mut Builder<'source> {
        self.out
    }

    fn visit(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::Identifier
            | K::ShorthandPropertyIdentifier
            | K::ShorthandPropertyIdentifierPattern => self.out.name(node, Spaces::VALUE),
            K::This => self.receiver,
            K::Super => self.out.this_as_super(),
            K::MemberExpression | K::NestedIdentifier => {
                let object = self.visit_field(node, F::Object);
                match node.field(F::Property) {
                    Some(name) if name.text() == "prototype" => self.out.instance(object),
                    name => {
                        name.map_or(UNKNOWN, |name| self.out.member(object, name, Spaces::VALUE))
                    }
                }
            }
            K::SubscriptExpression => {
                let (object, _) =
                    (self.visit_field(node, F::Object), self.visit_field(node, F::Index));
                let key =
                    node.field(F::Index).filter(|key| matches!(key.kind(), K::Number | K::String));
                let attempts = [
                    key.map_or(UNKNOWN, |key| self.out.implied_member(object, unquoted(key))),
                    self.element(object),
                ];
                self.out.first(&attempts)
            }
            K::CallExpression | K::NewExpression => self.call(node),
            K::ArrowFunction | K::FunctionExpression | K::GeneratorFunction => {
                let function = self.out.anonymous(Kind::Function);
                self.function(function, node);
                self.out.expr(Expr::Def(function))
            }
            K::Class | K::Object => {
                let (class, outer) = (self.out.anonymous(Kind::Class), self.out.scope);
                let of_type = self.out.expr(Expr::Def(class));
                if let Some(name) = node.field(F::Name) {
                    let _outer = self.out.enter(ScopeKind::Block, None);
                    self.out.import(name.text(), of_type, Flags::default());
                }
                self.class(class, node);
                self.out.scope = outer;
                if node.kind() == K::Object { self.out.instance(of_type) } else { of_type }
            }
            K::Array => {
                let items = self.visit_all(node);
                let item = self.out.any_of(&items);
                self.out.container("Array", &[item])
            }
            K::SpreadElement => {
                let sequence = self.visit_some(node.first());
                self.element(sequence)
            }
            K::String => self.out.literal("String"),
            K::Number => self.out.literal("Number"),
            K::TemplateString => {
                self.visit_all(node);
                self.out.literal("String")
            }
            K::ParenthesizedExpression | K::NonNullExpression | K::JsxExpression => {
                self.visit_some(node.first())
            }
            K::AwaitExpression => {
                let promise = self.visit_some(node.first());
                let settled = self.out.implied_member(promise, "__awaited");
                self.out.first(&[settled, promise])
            }
            K::AsExpression | K::SatisfiesExpression => {
                let value = self.visit_some(node.first());
                let Some(written) = node.children().nth(1) else { return value };
                let of_type = self.ty(written);
                let cast = self.out.instance(of_type);
                self.out.expect(value, |_| cast);
                if node.kind() == K::AsExpression { cast } else { value }
            }
            K::TypeAssertion => {
                let of_type = self.types(node.first()).first().copied().unwrap_or(UNKNOWN);
                self.visit_some(node.children().nth(1));
                self.out.instance(of_type)
            }
            K::UnaryExpression => {
                let operand = self.visit_field(node, F::Argument);
                if node.has(K::Not) { self.out.expr(Expr::Not(operand)) } else { UNKNOWN }
            }
            K::BinaryExpression => {
                let (left, right) =
                    (self.visit_field(node, F::Left), self.visit_field(node, F::Right));
                let span = node.field(F::Right).map(Node::span).unwrap_or_default();
                match node.children_and_tokens().nth(1).map(Node::kind) {
                    Some(K::Instanceof) => self.out.expr(Expr::Test { value: left, is: right }),
                    Some(operator @ (K::And | K::Or | K::Coalesce)) => {
                        self.out.short_circuit(operator == K::And, left, right, span)
                    }
                    _ => UNKNOWN,
                }
            }
            K::TernaryExpression | K::IfStatement | K::WhileStatement => self.branches(node),
            K::AssignmentExpression => self.assignment(node),
            K::JsxOpeningElement | K::JsxSelfClosingElement | K::JsxClosingElement => {
                self.jsx_tag(node)
            }
            K::TypeIdentifier | K::TypeAnnotation | K::GenericType => self.ty(node),
            _ => {
                self.statement(node);
                UNKNOWN
            }
        }
    }
}

impl Extractor<'_, '_> {
    pub(super) fn element(&mut self, sequence: ExprId) -> ExprId {
        self.out.implied_member(sequence, ELEMENT)
    }

    fn statement(&mut self, node: Node) {
        match node.kind() {
            K::ImportStatement => self.import(node),
            K::ExportStatement => self.export(node),
            K::ImportAlias => {
                let target = self.visit_some(node.children().nth(1));
                self.out.import(node.first().map_or("", Node::text), target, Flags::default());
            }
            K::LexicalDeclaration | K::VariableDeclaration => self.variables(node),
            K::AmbientDeclaration if node.has(K::Global) => {
                node.first().into_iter().for_each(|body| self.globals(body))
            }
            K::ReturnStatement => {
                let value = self.visit_some(node.first());
                self.out.returns(value);
            }
            K::StatementBlock
            | K::SwitchBody
            | K::ForStatement
            | K::ForInStatement
            | K::CatchClause => {
                let outer = (
                    self.out.enter(ScopeKind::Block, None),
                    std::mem::replace(&mut self.block_end, node.span().end),
                );
                let sequence = self.visit_field(node, F::Right);
                let element = if node.has(K::Of) { self.element(sequence) } else { UNKNOWN };
                let declares = node.kind() == K::CatchClause
                    || node.field(F::Kind).is_some()
                    || node.has(K::Of);
                for child in node.children().filter(|child| !child.is(F::Right)) {
                    if declares && (child.is(F::Left) || child.is(F::Parameter)) {
                        self.pattern(child, element)
                    } else {
                        _ = self.visit(child)
                    }
                }
                (self.out.scope, self.block_end) = outer;
            }
            _ if self.declaration(node) => {}
            _ => self.visit_children(node),
        }
    }

    fn call(&mut self, node: Node) -> ExprId {
        if let Some(module) = self.loaded_module(node) {
            return if node.field(F::Function).is_some_and(|function| function.kind() == K::Import) {
                self.out.container("Promise", &[module])
            } else {
                self.required(module)
            };
        }
        let callee =
            self.visit_some(node.field(F::Function).or_else(|| node.field(F::Constructor)));
        let type_arguments = self.types(node.field(F::TypeArguments));
        let (callee, arguments) =
            (self.out.apply(callee, &type_arguments), self.visit_list(node, F::Arguments));
        self.out.call(callee, &arguments)
    }

    fn branches(&mut self, node: Node) -> ExprId {
        let condition = self.visit_field(node, F::Condition);
        let Some(then) = node.field(F::Consequence).or_else(|| node.field(F::Body)) else {
            return UNKNOWN;
        };
        self.out.assume(condition, true, then.span());
        let end = if exits(then) && node.kind() == K::IfStatement {
            self.block_end
        } else {
            node.span().end
        };
        self.out.assume(condition, false, Span::new(then.span().end, end));
        let values = [self.visit(then), self.visit_field(node, F::Alternative)];
        self.out.union(&values)
    }

    fn assignment(&mut self, node: Node) -> ExprId {
        let (Some(target), Some(right)) = (node.field(F::Left), node.field(F::Right)) else {
            return UNKNOWN;
        };
        if self.common_export(node, target, right) {
            return UNKNOWN;
        }
        let (subject, value) = (self.visit(target), self.visit(right));
        if target.kind() == K::Identifier {
            // A variable with no annotation holds whatever it is given.
            if let Some(variable) = self
                .out
                .defined(target.text())
                .filter(|&def| self.out.facts[def].kind == Kind::Variable)
            {
                self.out.add_value(variable, value);
            }
        } else if let (Expr::This(class), Some(name)) =
            (self.out.facts[self.receiver], target.field(F::Property))
            && target.field(F::Object).is_some_and(|object| object.kind() == K::This)
            && let Some(members) = self.out.facts[class].body
        {
            let field = self.out.defined_in(members, name.text()).unwrap_or_else(|| {
                let outer = std::mem::replace(&mut self.out.scope, members);
                let field = self.out.define(Kind::Field, name, Spaces::VALUE);
                self.out.scope = outer;
                self.out.def(field).flags = Flags::ASSIGNED | Flags::SECONDARY;
                field
            });
            if self.out.facts[field].kind == Kind::Field {
                self.out.add_value(field, value);
            }
        }
        self.out.expect(value, |_| subject);
        value
    }

    fn jsx_tag(&mut self, node: Node) -> ExprId {
        // A lower-case tag is an element of the platform.
        let name = node.field(F::Name).filter(|name| {
            name.kind() != K::Identifier || !name.text().starts_with(char::is_lowercase)
        });
        let component = self.visit_some(name);
        self.types(node.field(F::TypeArguments));
        let properties = self.out.anonymous(Kind::Class);
        let expected = self.out.expr(Expr::Expected(properties));
        for attribute in node
            .children()
            .filter(|child| matches!(child.kind(), K::JsxAttribute | K::JsxExpression))
        {
            let value = self.visit_all(attribute).pop().unwrap_or(UNKNOWN);
            self.out.expect(value, |out| {
                out.implied_member(expected, attribute.first().map_or("", Node::text))
            });
        }
        let argument = self.out.expr(Expr::Def(properties));
        self.out.call(component, &[argument]);
        UNKNOWN
    }
}
