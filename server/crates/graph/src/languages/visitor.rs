//! The steps of a walk over a syntax tree that are the same in every language.

use crate::builder::Builder;
use crate::facts::{ExprId, ScopeKind, UNKNOWN};
use crate::syntax::{Node, Vocabulary};

pub(super) trait Visitor<'source, K: Vocabulary>: Sized {
    fn builder(&mut self) -> &mut Builder<'source>;

    /// Records the facts of any node, and gives its value if it has one.
    fn visit(&mut self, node: Node<'_, K>) -> ExprId;

    fn visit_some(&mut self, node: Option<Node<'_, K>>) -> ExprId {
        node.map_or(UNKNOWN, |node| self.visit(node))
    }

    fn visit_field(&mut self, node: Node<'_, K>, field: K::Field) -> ExprId {
        self.visit_some(node.field(field))
    }

    fn visit_children(&mut self, node: Node<'_, K>) {
        self.visit_to_last(node);
    }

    /// Visits the children, and gives the value of the last.
    fn visit_to_last(&mut self, node: Node<'_, K>) -> ExprId {
        node.children().fold(UNKNOWN, |_, child| self.visit(child))
    }

    /// Visits the children, and gives the value of each.
    fn visit_all(&mut self, node: Node<'_, K>) -> Vec<ExprId> {
        node.children().map(|child| self.visit(child)).collect()
    }

    /// As `visit_all`, for a list that may be absent.
    fn visit_list(&mut self, node: Node<'_, K>, field: K::Field) -> Vec<ExprId> {
        node.field(field).map(|list| self.visit_all(list)).unwrap_or_default()
    }

    /// Visits only the children of one kind, such as a declaration's decorators.
    fn visit_each(&mut self, node: Node<'_, K>, kind: K) {
        for child in node.children().filter(|child| child.kind() == kind) {
            self.visit(child);
        }
    }

    /// Runs `visit` in a scope of its own.
    fn in_block<T>(&mut self, visit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.builder().enter(ScopeKind::Block, None);
        let result = visit(self);
        self.builder().scope = outer;
        result
    }
}
