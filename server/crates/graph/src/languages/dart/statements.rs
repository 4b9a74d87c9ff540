//! Dart's statements and patterns, and the promotion of variables by type tests.

use super::{CONSTRUCTOR, Extractor, F, K, Node};
use crate::facts::{DefId, Expr, ExprId, Kind, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

fn always_leaves(node: Node) -> bool {
    match node.kind() {
        K::ReturnStatement
        | K::BreakStatement
        | K::ContinueStatement
        | K::RethrowStatement
        | K::ThrowExpression => true,
        K::Block | K::ExpressionStatement => node.children().last().is_some_and(always_leaves),
        _ => false,
    }
}

impl Extractor<'_, '_> {
    pub(super) fn statement(&mut self, node: Node) {
        match node.kind() {
            K::ClassDeclaration
            | K::MixinDeclaration
            | K::EnumDeclaration
            | K::ExtensionTypeDeclaration => self.class(node),
            K::ExtensionDeclaration => self.extension(node),
            K::TypeAlias => self.alias(node),
            K::EnumEntry => self.enum_entry(node),
            K::Declaration
            | K::MethodDeclaration
            | K::FunctionDeclaration
            | K::GetterDeclaration
            | K::SetterDeclaration
            | K::LocalFunctionDeclaration
            | K::ExternalFunctionDeclaration
            | K::ExternalGetterDeclaration
            | K::ExternalSetterDeclaration
            | K::ExternalVariableDeclaration
            | K::TopLevelVariableDeclaration => self.declaration(node),
            K::InitializedVariableDeclaration => self.variables(node),
            K::PatternVariableDeclaration => {
                if let (Some(pattern), Some(right)) = (node.first(), node.children().skip(1).last())
                {
                    let value = self.visit(right);
                    self.pattern(pattern, value);
                }
            }
            K::InitializerListEntry | K::Redirection | K::FieldInitializer => {
                self.initializer(node)
            }
            K::ReturnStatement => {
                let value = self.visit_first(node);
                self.out.returns(value);
            }
            K::Block => self.in_block(|this| this.block(node)),
            K::TryStatement => self.try_statement(node),
            K::LabeledStatement => node.children().skip(1).for_each(|inner| _ = self.visit(inner)),
            K::TypedIdentifier | K::RecordTypeField => _ = self.visit_child(node, K::Type),
            K::Label | K::BreakStatement | K::ContinueStatement | K::SymbolLiteral => {}
            _ => self.visit_children(node),
        }
    }

    fn block(&mut self, node: Node) {
        for statement in node.children() {
            if statement.kind() != K::IfStatement {
                self.visit(statement);
                continue;
            }
            let (condition, _) = self.branches(statement);
            if statement.field(F::Consequence).is_some_and(always_leaves) {
                self.out.assume(condition, false, Span::new(statement.span().end, node.span().end));
            }
        }
    }

    /// An `if`, a `while` or a `?:`. Returns its condition and its value.
    pub(super) fn branches(&mut self, node: Node) -> (ExprId, ExprId) {
        let (mut condition, mut values) = (self.visit_first(node), Vec::new());
        let subject = condition;
        self.in_block(|this| {
            for part in node.children().skip(1).filter(|part| !part.is(F::Alternative)) {
                if part.is(F::Consequence) || part.is(F::Body) {
                    this.out.assume(condition, true, part.span());
                    values.push(this.visit(part));
                } else {
                    this.pattern(part, subject);
                    condition = UNKNOWN;
                }
            }
        });
        if let Some(alternative) = node.field(F::Alternative) {
            self.out.assume(condition, false, alternative.span());
            values.push(self.visit(alternative));
        }
        (condition, self.out.union(&values))
    }

    /// Returns the value of its body, for a loop in a collection.
    pub(super) fn for_loop(&mut self, node: Node) -> ExprId {
        let source = self.visit_field(node, F::Value);
        let element = self.out.implied_member(source, "_element");
        self.in_block(|this| {
            if node.field(F::Name).is_some() {
                this.bind(node, element);
            } else {
                for part in node.children().filter(|part| !part.is(F::Value) && !part.is(F::Body)) {
                    this.pattern(part, element);
                }
            }
            this.visit_field(node, F::Body)
        })
    }

    pub(super) fn switch(&mut self, node: Node) -> ExprId {
        let (subject, mut values) = (self.visit_first(node), Vec::new());
        let cases =
            if node.kind() == K::SwitchStatement { node.field(F::Body) } else { Some(node) };
        for case in cases.into_iter().flat_map(Node::children).filter(|case| !case.is(F::Condition))
        {
            values.extend(self.in_block(|this| {
                let mut value = None;
                for part in case.children() {
                    if matches!(part.kind(), K::ObjectPattern | K::VariablePattern) {
                        let matched = this.pattern(part, subject);
                        if this.is_promotable(subject) {
                            this.out.narrow(subject, matched, case.span());
                        }
                    } else {
                        value = Some(this.pattern(part, subject));
                    }
                }
                value.filter(|_| case.kind() == K::SwitchExpressionCase)
            }));
        }
        self.out.any_of(&values)
    }

    /// Whether a type test changes the type of `value`: it is a local or a private field.
    pub(super) fn is_promotable(&self, value: ExprId) -> bool {
        let facts = &self.out.facts;
        let Expr::Reference(id) = facts[value] else { return false };
        let name = facts[id].span.text(self.out.source);
        let is_local = |def: DefId| {
            matches!(facts[facts[def].scope].kind, ScopeKind::Function | ScopeKind::Block)
        };
        name.starts_with('_')
            || facts[id].receiver.is_none() && self.out.defined(name).is_some_and(is_local)
    }

    fn try_statement(&mut self, node: Node) {
        let (outer, mut caught) = (self.out.scope, UNKNOWN);
        for part in node.children() {
            match part.kind() {
                K::Type => caught = self.visit(part),
                K::CatchClause => {
                    let _outer = self.out.enter(ScopeKind::Block, None);
                    for name in part.children() {
                        let id = self.out.define(Kind::Variable, name, Spaces::VALUE);
                        self.out.def(id).declared =
                            if name.is(F::Exception) { caught } else { UNKNOWN };
                    }
                }
                _ => {
                    self.visit(part);
                    (self.out.scope, caught) = (outer, UNKNOWN);
                }
            }
        }
        self.out.scope = outer;
    }

    /// `field = value`, `this.named(…)` or `super.named(…)` after a constructor's colon.
    fn initializer(&mut self, node: Node) {
        for part in node.children() {
            if part.kind() == K::Identifier && !part.is(F::Value) {
                let owner =
                    if node.has(K::Super) { self.out.this_as_super() } else { self.out.this() };
                self.out.member(
                    owner,
                    part,
                    if part.is(F::Name) { Spaces::VALUE } else { CONSTRUCTOR },
                );
            } else {
                self.visit(part);
            }
        }
    }

    /// Declares the variable that `node` names, and returns its value.
    fn bind(&mut self, node: Node, value: ExprId) -> ExprId {
        let declared = self.visit_child(node, K::Type);
        let Some(name) = node.field(F::Name) else { return value };
        let id = self.out.define(Kind::Variable, name, Spaces::VALUE);
        let def = self.out.def(id);
        (def.declared, def.value, def.visible_from) = (declared, value, name.span().end);
        self.out.expr(Expr::Def(id))
    }

    /// Matches `value`, and returns what it is then known to be. Visits anything but a pattern.
    pub(super) fn pattern(&mut self, node: Node, value: ExprId) -> ExprId {
        let inner = match node.kind() {
            K::VariablePattern => return self.bind(node, value),
            K::ObjectPattern => {
                let spelled = self.path(node);
                self.out.instance(spelled)
            }
            K::CastPattern => {
                let spelled = self.visit_child(node, K::Type);
                self.out.instance(spelled)
            }
            K::ListPattern => self.out.implied_member(value, "_element"),
            K::MapPattern => self.out.implied_call(value, "[]", &[]),
            K::RecordPattern | K::RestPattern | K::NullCheckPattern | K::NullAssertPattern => value,
            _ => return self.visit(node),
        };
        let (mut label, mut position) = (None, 0..);
        for part in node.children() {
            let held = match (node.kind(), part.kind()) {
                (_, K::Type | K::TypeIdentifier | K::TypeArguments) => continue,
                (_, K::Label) => {
                    label = part.first();
                    continue;
                }
                // In `Point(:x)`, the variable names the getter.
                (K::ObjectPattern, _) => {
                    let variable = || part.field(F::Name).or_else(|| part.first()?.field(F::Name));
                    label
                        .take()
                        .or_else(variable)
                        .map_or(UNKNOWN, |name| self.out.member(inner, name, Spaces::VALUE))
                }
                (K::RecordPattern, _) => {
                    let is_named = label.take().is_some()
                        || self.out.source[..part.span().start as usize].ends_with(':');
                    let place = if is_named { None } else { position.next() };
                    place.map_or(UNKNOWN, |place: u32| {
                        self.out.implied_member(inner, &place.to_string())
                    })
                }
                (_, K::RestPattern) => value,
                _ => inner,
            };
            self.pattern(part, held);
        }
        inner
    }
}
