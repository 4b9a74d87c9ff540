//! Python's imports, control flow and patterns.

use super::expressions::last_name;
use super::{Block, Extractor, F, K, Node};
use crate::facts::{Expr, ExprId, Flags, Kind, Name, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

fn exits(block: Node) -> bool {
    let last = block.children().last().map(Node::kind);
    matches!(
        last,
        Some(K::ReturnStatement | K::RaiseStatement | K::ContinueStatement | K::BreakStatement)
    )
}

impl Extractor<'_, '_> {
    /// Returns false if `node` is not a statement.
    pub(super) fn statement(&mut self, node: Node) -> bool {
        match node.kind() {
            K::Block => {
                let inner = Block { span: node.span(), exits: exits(node), ..self.block };
                let outer = std::mem::replace(&mut self.block, inner);
                self.visit_children(node);
                self.block = outer;
            }
            K::FunctionDefinition | K::ClassDefinition => self.definition(node, &[]),
            K::DecoratedDefinition => {
                let decorators: Vec<_> =
                    node.children().filter(|child| child.kind() == K::Decorator).collect();
                self.visit_each(node, K::Decorator);
                if let Some(definition) = node.field(F::Definition) {
                    self.definition(
                        definition,
                        &decorators.into_iter().map(last_name).collect::<Vec<_>>(),
                    );
                }
            }
            K::ImportStatement | K::ImportFromStatement => self.import(node),
            K::GlobalStatement | K::NonlocalStatement => {
                for name in node.children() {
                    self.borrowed.push((self.out.scope, Name::of(name.text())));
                    self.visit(name);
                }
            }
            K::ReturnStatement => {
                let value = self.visit_some(node.first());
                self.out.returns(value);
            }
            K::IfStatement | K::WhileStatement => self.branches(node),
            K::AssertStatement => {
                let conditions = self.visit_all(node);
                let rest = Span::new(node.span().end, self.block.span.end);
                self.out.assume(conditions.first().copied().unwrap_or(UNKNOWN), true, rest);
            }
            K::ForStatement | K::ForInClause => {
                let sequence = self.visit_field(node, F::Right);
                let element = self.element(sequence);
                if let Some(target) = node.field(F::Left) {
                    self.assign(target, element, target.span().end);
                }
                self.visit_field(node, F::Body);
                self.visit_field(node, F::Alternative);
            }
            K::WithItem | K::ExceptClause => {
                for child in node.children() {
                    self.context_binding(child, node.kind() == K::WithItem);
                }
            }
            K::MatchStatement => self.match_statement(node),
            K::TypeAliasStatement => {
                let name = node
                    .field(F::Left)
                    .and_then(|left| left.descendants().find(|name| name.kind() == K::Identifier));
                if let Some(name) = name {
                    let alias = self.out.define(Kind::Alias, name, Spaces::ANY);
                    self.out.describe(alias, node, None::<Span>);
                    let outer = self.type_parameters(
                        alias,
                        node.field(F::Left).and_then(|left| left.first()?.child(K::TypeParameter)),
                    );
                    self.out.def(alias).declared = self.annotation_of(node, F::Right);
                    self.out.scope = outer;
                }
            }
            _ => return false,
        }
        true
    }

    fn import(&mut self, node: Node) {
        let source = node.field(F::ModuleName).map(|name| self.out.module(name.text()));
        if let Some(source) = source.filter(|_| node.has(K::WildcardImport)) {
            self.out.import_all(source, Flags::default());
        }
        for item in node.fields(F::Name) {
            let (path, alias) = (item.field(F::Name).unwrap_or(item), item.field(F::Alias));
            let Some(first) = path.first() else { continue };
            let target = match source {
                Some(source) => self.out.member(source, first, Spaces::ANY),
                None => self.out.module(if alias.is_some() { path.text() } else { first.text() }),
            };
            self.out.import(alias.unwrap_or(first).text(), target, Flags::default());
        }
    }

    fn branches(&mut self, node: Node) {
        let (end, mut all_exit) = (node.span().end, node.kind() == K::IfStatement);
        for clause in [node].into_iter().chain(node.fields(F::Alternative)) {
            let condition = self.visit_field(clause, F::Condition);
            let Some(body) = clause.field(F::Consequence).or_else(|| clause.field(F::Body)) else {
                continue;
            };
            self.out.assume(condition, true, body.span());
            self.visit(body);
            all_exit &= exits(body);
            self.out.assume(
                condition,
                false,
                Span::new(body.span().end, if all_exit { self.block.span.end } else { end }),
            );
        }
    }

    /// `with value as target`, `except Type as target`, or any other child of those.
    fn context_binding(&mut self, node: Node, is_with: bool) {
        let Some(target) = node.field(F::Alias).filter(|_| node.kind() == K::AsPattern) else {
            self.visit(node);
            return;
        };
        let value = self.visit_some(node.first());
        let bound = if is_with {
            // A generator under `@contextmanager` is annotated as an iterator.
            let attempts = ["__enter__", "__aenter__", "__next__"]
                .map(|method| self.out.implied_call(value, method, &[]));
            self.out.first(&attempts)
        } else {
            self.out.expr(Expr::Narrow { value: UNKNOWN, to: value })
        };
        self.assign(target.first().unwrap_or(target), bound, target.span().end);
    }

    fn match_statement(&mut self, node: Node) {
        let subject = self.visit_field(node, F::Subject);
        for clause in node.field(F::Body).into_iter().flat_map(Node::children) {
            for child in clause.children() {
                if clause.kind() == K::CaseClause && child.kind() == K::CasePattern {
                    let matched = self.pattern(child, subject);
                    self.out.narrow(
                        subject,
                        matched,
                        Span::new(child.span().end, clause.span().end),
                    );
                } else {
                    self.visit(child);
                }
            }
        }
    }

    /// Returns what the subject is known to be if it matches.
    fn pattern(&mut self, node: Node, subject: ExprId) -> ExprId {
        let mut children = node.children();
        match node.kind() {
            K::DottedName | K::SplatPattern | K::Identifier if node.children().count() < 2 => {
                self.assign(node.first().unwrap_or(node), subject, node.span().end);
                subject
            }
            K::DottedName => {
                self.visit(node);
                subject
            }
            K::ClassPattern => {
                let class = self.visit_some(children.next());
                let matched = self.out.expr(Expr::Narrow { value: subject, to: class });
                for argument in children {
                    let keyword = argument.child(K::KeywordPattern);
                    let field = keyword
                        .and_then(Node::first)
                        .map_or(UNKNOWN, |name| self.out.member(matched, name, Spaces::ANY));
                    self.pattern(
                        keyword.and_then(|keyword| keyword.children().nth(1)).unwrap_or(argument),
                        field,
                    );
                }
                matched
            }
            K::KeywordPattern => subject,
            K::AsPattern => children.fold(subject, |matched, child| self.pattern(child, matched)),
            K::ListPattern | K::TuplePattern => {
                let element = self.element(subject);
                children.for_each(|child| _ = self.pattern(child, element));
                subject
            }
            _ => {
                let matches: Vec<_> = children.map(|child| self.pattern(child, subject)).collect();
                if matches.is_empty() { subject } else { self.out.union(&matches) }
            }
        }
    }
}
