//! The walk over the tree, and the value of each expression.

use super::{CONSTANT, Extractor, F, FUNCTION, K, Node, PROPERTY, last_segment};
use crate::builder::Builder;
use crate::facts::{Expr, ExprId, Kind, Name, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

/// The text of a string that holds one identifier and nothing else.
fn quoted_name(node: Node) -> Option<Node> {
    let is_string = matches!(node.kind(), K::String | K::EncapsedString);
    let content = node.first().filter(|_| is_string && node.children().count() == 1)?;
    let is_name = content.text().chars().all(|c| c.is_alphanumeric() || c == '_');
    (content.kind() == K::StringContent && is_name).then_some(content)
}

impl<'source> Visitor<'source, K> for Extractor<'_, 'source> {
    fn builder(&mut self) -> &mut Builder<'source> {
        self.out
    }

    fn visit(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::VariableName => self.variable(node),
            K::Name | K::QualifiedName | K::RelativeName => {
                self.path(node.text(), last_segment(node), CONSTANT)
            }
            K::ParenthesizedExpression | K::CloneExpression | K::ByRef => self.visit_to_last(node),
            K::AssignmentExpression | K::ReferenceAssignmentExpression => {
                self.assignment(node, UNKNOWN)
            }
            K::AugmentedAssignmentExpression if node.has(K::CoalesceAssign) => {
                self.assignment(node, UNKNOWN)
            }
            K::MemberAccessExpression | K::NullsafeMemberAccessExpression => {
                let object = self.visit_field(node, F::Object);
                self.member(object, node.field(F::Name), PROPERTY)
            }
            K::MemberCallExpression | K::NullsafeMemberCallExpression | K::ScopedCallExpression => {
                let receiver = match node.field(F::Scope) {
                    Some(scope) => self.class(scope),
                    None => self.visit_field(node, F::Object),
                };
                let method = self.member(receiver, node.field(F::Name), FUNCTION);
                self.call(method, node)
            }
            K::ScopedPropertyAccessExpression => {
                let class = node.field(F::Scope).map_or(UNKNOWN, |scope| self.class(scope));
                match node.field(F::Name) {
                    Some(name) if name.kind() == K::VariableName => {
                        self.out.member(class, last_segment(name), PROPERTY)
                    }
                    dynamic => self.member(class, dynamic, PROPERTY),
                }
            }
            K::ClassConstantAccessExpression => {
                let class = node.first().map_or(UNKNOWN, |scope| self.class(scope));
                match node.children().nth(1) {
                    Some(name) if name.text() == "class" => class,
                    name => self.member(class, name, CONSTANT),
                }
            }
            K::FunctionCallExpression => self.function_call(node),
            K::ObjectCreationExpression | K::Attribute => {
                let class = node.first().map_or(UNKNOWN, |class| self.class(class));
                self.call(class, node)
            }
            K::SubscriptExpression => {
                let array = self.visit_some(node.first());
                // In `"$row[key]"` the key is text, not a constant.
                let is_text =
                    |key: &Node| key.kind() == K::Name && key.text() != key.text().to_uppercase();
                node.children()
                    .skip(1)
                    .filter(|key| !is_text(key))
                    .for_each(|key| _ = self.visit(key));
                self.element(array)
            }
            K::ArrayCreationExpression => self.array(node),
            K::BinaryExpression => self.binary(node),
            K::UnaryOpExpression if node.has(K::Not) => {
                let operand = self.visit_field(node, F::Argument);
                self.out.expr(Expr::Not(operand))
            }
            K::ConditionalExpression => {
                let condition = self.visit_field(node, F::Condition);
                let values = [(F::Body, true), (F::Alternative, false)].map(|(field, truth)| {
                    let Some(branch) = node.field(field) else { return condition };
                    self.out.assume(condition, truth, branch.span());
                    self.block(branch)
                });
                self.out.union(&values)
            }
            K::MatchExpression => self.match_expression(node),
            K::AnonymousClass | K::ClassDeclaration => self.class_declaration(node, Kind::Class),
            K::InterfaceDeclaration | K::TraitDeclaration => {
                self.class_declaration(node, Kind::Interface)
            }
            K::EnumDeclaration => self.class_declaration(node, Kind::Enum),
            K::FunctionDefinition
            | K::MethodDeclaration
            | K::AnonymousFunction
            | K::ArrowFunction
            | K::PropertyHook => self.function(node),
            K::NamedType => self.declared_type(Some(node)),
            _ => {
                self.statement(node);
                UNKNOWN
            }
        }
    }
}

impl Extractor<'_, '_> {
    fn statement(&mut self, node: Node) {
        match node.kind() {
            K::NamespaceDefinition => self.namespace_definition(node),
            K::NamespaceUseDeclaration => self.use_declaration(node),
            K::UseDeclaration => self.use_traits(node),
            K::PropertyDeclaration => self.properties(node),
            K::ConstDeclaration => self.constants(node),
            K::EnumCase => self.enum_case(node),
            K::CompoundStatement | K::ColonBlock | K::CaseStatement | K::DefaultStatement => {
                self.statements(node);
            }
            K::ExpressionStatement => self.expression_statement(node),
            K::IfStatement | K::WhileStatement => self.if_statement(node),
            K::ForeachStatement => self.foreach(node),
            K::CatchClause => self.catch(node),
            K::ReturnStatement => {
                let value = self.visit_some(node.first());
                self.out.returns(value);
            }
            K::GlobalDeclaration => {
                self.variables.captured.extend(node.children().map(|name| Name::of(name.text())));
                self.statements(node);
            }
            K::GotoStatement | K::NamedLabelStatement | K::DeclareDirective => {}
            _ => self.visit_children(node),
        }
    }

    /// `$object->$name` and the like name no member that can be known.
    fn member(&mut self, receiver: ExprId, name: Option<Node>, space: Spaces) -> ExprId {
        match name {
            Some(name) if name.kind() == K::Name && name.first().is_none() => {
                self.out.member(receiver, name, space)
            }
            Some(dynamic) => {
                self.visit(
                    dynamic.first().filter(|_| dynamic.kind() == K::Name).unwrap_or(dynamic),
                );
                UNKNOWN
            }
            None => UNKNOWN,
        }
    }

    pub(super) fn element(&mut self, array: ExprId) -> ExprId {
        self.out.implied_call(array, "offsetGet", &[])
    }

    pub(super) fn arguments(&mut self, list: Option<Node>) -> Vec<ExprId> {
        let visit = |argument: Node| {
            let value = self.visit_some(argument.children().last());
            match argument.field(F::Name) {
                Some(label) => {
                    let label = Name::of(&format!("${}", label.text()));
                    self.out.expr(Expr::Labeled { label, value })
                }
                None => value,
            }
        };
        list.into_iter().flat_map(Node::children).map(visit).collect()
    }

    fn call(&mut self, callee: ExprId, node: Node) -> ExprId {
        let list = node.child(K::Arguments);
        // `name(...)` is the function itself.
        if list.is_some_and(|list| list.has(K::VariadicPlaceholder)) {
            return callee;
        }
        let arguments = self.arguments(list);
        self.out.call(callee, &arguments)
    }

    fn function_call(&mut self, node: Node) -> ExprId {
        let Some(function) = node.field(F::Function) else { return UNKNOWN };
        let callee = match function.kind() {
            K::Name | K::QualifiedName | K::RelativeName => {
                self.path(function.text(), last_segment(function), FUNCTION)
            }
            _ => self.visit(function),
        };
        let call = self.call(callee, node);
        match function.text().trim_start_matches('\\') {
            "assert" => {
                if let Expr::Call { arguments, .. } = self.out.facts[call]
                    && let Some(&condition) = self.out.facts[arguments].first()
                {
                    self.out.assume(condition, true, self.rest_of_block(node));
                }
            }
            "define" => {
                let first = node.field(F::Arguments).and_then(Node::first).and_then(Node::first);
                if let Some(name) = first.and_then(quoted_name) {
                    self.defined_constant(node, name);
                }
            }
            _ => {}
        }
        call
    }

    fn array(&mut self, node: Node) -> ExprId {
        let mut values = Vec::new();
        for item in node.children() {
            values.push(self.visit_to_last(item));
        }
        // `[$object, 'name']` and `[Type::class, 'name']` are methods.
        if let [receiver, _] = values[..]
            && !node.children().any(|item| item.has(K::Arrow))
            && let Some(holder) = node.first().and_then(Node::first)
            && let Some(name) = node.children().last().and_then(Node::first).and_then(quoted_name)
        {
            match holder.kind() {
                K::Name if holder.text() == "__CLASS__" => {
                    let class = self.class_path("self", Span::default());
                    return self.out.member(class, name, FUNCTION);
                }
                K::VariableName | K::MemberAccessExpression | K::ObjectCreationExpression => {
                    return self.out.member(receiver, name, FUNCTION);
                }
                K::ClassConstantAccessExpression if holder.text().ends_with("::class") => {
                    return self.out.member(receiver, name, FUNCTION);
                }
                _ => {}
            }
        }
        match self.out.any_of(&values) {
            UNKNOWN => UNKNOWN,
            item => self.out.container("Items", &[item]),
        }
    }

    fn binary(&mut self, node: Node) -> ExprId {
        let left = self.visit_field(node, F::Left);
        let Some(right) = node.field(F::Right) else { return UNKNOWN };
        match node.field(F::Operator).map(Node::kind) {
            Some(K::Instanceof) => {
                let is = self.class(right);
                self.out.expr(Expr::Test { value: left, is })
            }
            Some(operator @ (K::And | K::AndWord | K::Or | K::OrWord)) => {
                let (is_and, value) = (matches!(operator, K::And | K::AndWord), self.visit(right));
                self.out.short_circuit(is_and, left, value, right.span())
            }
            Some(K::Coalesce) => {
                let right = self.block(right);
                self.out.union(&[left, right])
            }
            _ => {
                self.visit(right);
                UNKNOWN
            }
        }
    }

    fn match_expression(&mut self, node: Node) -> ExprId {
        self.visit_field(node, F::Condition);
        let mut values = Vec::new();
        for arm in node.field(F::Body).into_iter().flat_map(Node::children) {
            let tests = arm.field(F::ConditionalExpressions).into_iter().flat_map(Node::children);
            let tests: Vec<_> = tests.map(|test| self.visit(test)).collect();
            let Some(result) = arm.field(F::ReturnExpression) else { continue };
            if let [test] = tests[..] {
                self.out.assume(test, true, result.span());
            }
            values.push(self.block(result));
        }
        self.out.any_of(&values)
    }
}
