//! Blocks, and the conditions, loops and patterns that bind names for them.

use super::{CALLED, Extractor, F, K, Node, READ, is_type};
use crate::facts::{Expr, ExprId, Kind, ScopeKind};
use crate::languages::visitor::Visitor;

impl Extractor<'_, '_> {
    pub(super) fn local(&mut self, name: Node, value: ExprId, visible_from: u32) {
        let id = self.out.define_as(
            Kind::Variable,
            name.text().trim_matches('`'),
            name.span(),
            CALLED | READ,
        );
        let def = self.out.def(id);
        (def.value, def.visible_from) = (value, visible_from);
    }

    pub(super) fn element(&mut self, sequence: ExprId) -> ExprId {
        let iterator = self.out.implied_call(sequence, "makeIterator", &[]);
        self.out.implied_call(iterator, "next", &[])
    }

    /// If the block `is_result` of its function, a lone expression in it is returned.
    pub(super) fn block(&mut self, node: Node, is_result: bool) {
        let outer = self.out.enter(ScopeKind::Block, None);
        match node.first().filter(|_| is_result && node.children().count() == 1) {
            Some(only) if only.kind() == K::IfStatement => self.conditional(only, true),
            Some(only) if only.kind() == K::SwitchStatement => self.switch(only, true),
            Some(only) => {
                let value = self.visit(only);
                self.out.returns(value);
            }
            None => self.visit_children(node),
        }
        self.out.scope = outer;
    }

    /// An `if`, `while` or `guard`, whose conditions the grammar leaves as one flat run.
    pub(super) fn conditional(&mut self, node: Node, is_result: bool) {
        let parts: Vec<_> = node.children_and_tokens().collect();
        let end = parts.iter().position(|part| matches!(part.kind(), K::Brace | K::Else));
        let (conditions, rest) = parts.split_at(end.unwrap_or(parts.len()));
        let (outer, mut depth) = (self.out.scope, 0);
        if node.kind() != K::GuardStatement {
            _ = self.out.enter(ScopeKind::Block, None);
        }
        for clause in conditions.split(|part| {
            depth += i32::from(part.kind() == K::Open) - i32::from(part.kind() == K::Close);
            depth == 0 && part.kind() == K::Comma
        }) {
            self.condition(clause);
        }
        for &part in rest {
            match part.kind() {
                K::Else => self.out.scope = outer,
                K::Statements => self.block(part, is_result),
                K::IfStatement => self.conditional(part, is_result),
                _ => {}
            }
        }
        self.out.scope = outer;
    }

    fn condition(&mut self, clause: &[Node]) {
        let Some(&last) = clause.last() else { return };
        let (value, end) = (self.visit(last), last.span().end);
        match clause.iter().position(|part| part.kind() == K::Equals) {
            Some(equals) => self.match_parts(&clause[..equals], value, false, end),
            None if last.is(F::BoundIdentifier) => self.local(last, value, end),
            None => {}
        }
    }

    pub(super) fn switch(&mut self, node: Node, is_result: bool) {
        let subject = self.visit_some(node.first());
        for entry in node.children().filter(|child| child.kind() == K::SwitchEntry) {
            let outer = self.out.enter(ScopeKind::Block, None);
            for part in entry.children() {
                match part.kind() {
                    K::SwitchPattern => self.pattern(part, subject, false, part.span().end),
                    K::Statements => self.block(part, is_result),
                    _ => _ = self.visit(part),
                }
            }
            self.out.scope = outer;
        }
    }

    /// A `for` or a `catch`.
    pub(super) fn binding_block(&mut self, node: Node) {
        let sequence = self.visit_some(node.children().find(|part| part.is(F::Collection)));
        let (element, outer) = (self.element(sequence), self.out.enter(ScopeKind::Block, None));
        if node.kind() == K::CatchBlock && !node.has(K::Pattern) {
            self.out.define_as(Kind::Variable, "error", Default::default(), CALLED | READ);
        }
        for part in node.children().filter(|part| !part.is(F::Collection)) {
            match part.kind() {
                K::Pattern => {
                    self.pattern(part, element, part.is(F::Item) && !part.has(K::Case), 0)
                }
                _ => _ = self.visit(part),
            }
        }
        self.out.scope = outer;
    }

    pub(super) fn pattern(&mut self, node: Node, subject: ExprId, binds: bool, visible_from: u32) {
        self.match_parts(
            &node.children_and_tokens().collect::<Vec<_>>(),
            subject,
            binds,
            visible_from,
        );
    }

    fn match_parts(
        &mut self,
        parts: &[Node],
        mut subject: ExprId,
        mut binds: bool,
        visible_from: u32,
    ) {
        let kind_at = |index: usize| parts.get(index).map(|part| part.kind());
        let mut owner = self.out.type_of(subject);
        for (index, part) in parts.iter().enumerate() {
            if is_type(part) && kind_at(index + 1) == Some(K::Dot) {
                owner = self.spelled_type(*part);
            } else if is_type(part) || part.kind() == K::TypeAnnotation {
                let spelled = self.spelled_type(*part);
                subject = self.out.instance(spelled);
            }
        }
        let (mut place, mut is_whole) =
            (0, parts.iter().filter(|part| part.kind() == K::Pattern).count() < 2);
        for (index, &part) in parts.iter().enumerate() {
            match part.kind() {
                K::ValueBindingPattern => binds = true,
                K::SimpleIdentifier if kind_at(index + 1) == Some(K::Colon) => {}
                K::SimpleIdentifier if kind_at(index.wrapping_sub(1)) == Some(K::Dot) => {
                    let case = self.out.refer(
                        Some(owner),
                        part.text().trim_matches('`'),
                        part.span(),
                        READ,
                    );
                    if part.text() != "some" {
                        subject = self.out.expr(Expr::Narrow { value: subject, to: case });
                        is_whole = false;
                    }
                }
                K::SimpleIdentifier if binds => self.local(part, subject, visible_from),
                K::Pattern => {
                    let value = if is_whole {
                        subject
                    } else {
                        self.out.implied_member(subject, &place.to_string())
                    };
                    self.pattern(part, value, binds, visible_from);
                    place += 1;
                }
                _ if is_type(&part) || part.kind() == K::TypeAnnotation => {}
                _ => {
                    let value = self.visit(part);
                    self.out.expect(value, |_| subject);
                }
            }
        }
    }
}
