//! Python's assignments. The first to a name in a scope defines it; later ones narrow it.

use super::expressions::last_name;
use super::{Extractor, F, K, Node};
use crate::facts::{DefId, Expr, ExprId, Flags, Kind, Name, ScopeKind, Spaces, UNKNOWN};
use crate::languages::visitor::Visitor;
use crate::position::Span;

impl Extractor<'_, '_> {
    pub(super) fn assignment(&mut self, node: Node) -> ExprId {
        let Some(target) = node.field(F::Left) else { return UNKNOWN };
        let (annotation, right) = (node.field(F::Type), node.field(F::Right));
        if let Some(call) =
            right.filter(|call| call.kind() == K::Call && last_name(*call) == "TypeVar")
        {
            let parameter = self.out.define(Kind::TypeParameter, target, Spaces::ANY);
            let arguments = call.field(F::Arguments).into_iter().flat_map(Node::children).skip(1);
            let bounds: Vec<_> = arguments
                .map(|bound| self.annotation(bound.field(F::Value).unwrap_or(bound)))
                .collect();
            self.out.add_bases(parameter, &bounds);
            return UNKNOWN;
        }
        let is_alias = annotation.is_some_and(|annotation| last_name(annotation) == "TypeAlias");
        let value =
            if is_alias { self.annotation_of(node, F::Right) } else { self.visit_some(right) };
        let declared = self.annotation_of(node, F::Type);
        let says_nothing = is_alias
            || annotation.is_some_and(|name| matches!(last_name(name), "Final" | "ClassVar"));
        if let Some(def) = self.assign(target, value, node.span().end) {
            self.out.describe(def, node, right);
            if !says_nothing && declared != UNKNOWN {
                self.out.def(def).declared = declared;
                self.out.expect(value, |out| out.instance(declared));
            }
        }
        value
    }

    /// Binds `target` from offset `from` on. Returns the definition, if it makes exactly one.
    pub(super) fn assign(&mut self, target: Node, value: ExprId, from: u32) -> Option<DefId> {
        match target.kind() {
            K::Identifier | K::AsPatternTarget => return self.assign_name(target, value, from),
            K::Attribute => return self.assign_attribute(target, value, from),
            K::PatternList
            | K::TuplePattern
            | K::ListPattern
            | K::Tuple
            | K::List
            | K::ParenthesizedExpression => {
                let element = self.element(value);
                for (position, item) in target.children().enumerate() {
                    let exact = self.out.implied_member(value, &position.to_string());
                    let item_value = self.out.first(&[exact, element]);
                    self.assign(item, item_value, from);
                }
            }
            K::ListSplatPattern | K::ListSplat => {
                let rest = self.out.container("list", &[value]);
                self.assign(target.first()?, rest, from);
            }
            _ => _ = self.visit(target),
        }
        None
    }

    fn assign_name(&mut self, target: Node, value: ExprId, from: u32) -> Option<DefId> {
        let (scope, name) = (self.out.scope, Name::of(target.text()));
        let in_class = self.out.scope_kind() == ScopeKind::Members;
        let known = self.out.defined_in(scope, target.text()).filter(|_| !in_class);
        if known.is_none() && !self.borrowed.contains(&(scope, name)) {
            let def = self.out.define(
                if in_class { Kind::Field } else { Kind::Variable },
                target,
                Spaces::ANY,
            );
            let entry = self.out.def(def);
            (entry.value, entry.visible_from) = (value, if in_class { from } else { 0 });
            return Some(def);
        }
        let subject = self.out.name(target, Spaces::ANY);
        let is_declared = known.is_some_and(|def| self.out.facts[def].declared != UNKNOWN);
        let (assigned, block) = (self.out.type_of(value), self.block);
        let value = if is_declared {
            self.out.expr(Expr::Narrow { value: subject, to: assigned })
        } else {
            value
        };
        self.out.narrow(subject, value, Span::new(from, block.span.end));
        if !block.exits && block.span.end < block.scope_end {
            // After the block, it may or may not have run.
            let before = self.out.refer(
                None,
                target.text(),
                Span::empty(block.span.start.saturating_sub(1)),
                Spaces::ANY,
            );
            let either = self.out.union(&[value, before, subject]);
            self.out.narrow(subject, either, Span::new(block.span.end, block.scope_end));
        }
        None
    }

    fn assign_attribute(&mut self, target: Node, value: ExprId, from: u32) -> Option<DefId> {
        let (subject, assigned) = (self.visit(target), self.out.type_of(value));
        let narrowed = self.out.expr(Expr::Narrow { value: subject, to: assigned });
        self.out.narrow(subject, narrowed, Span::new(from, self.block.span.end));

        let (object, name) = (target.field(F::Object)?, target.field(F::Attribute)?);
        let (_, class) =
            self.receiver.filter(|(receiver, _)| *receiver == Name::of(object.text()))?;
        let members = self.out.facts[class].body?;
        let earlier = self.out.defined_in(members, name.text());
        // A field that the class body leaves as `None` takes its type from here.
        if let Some(field) = earlier.filter(|&def| self.out.facts[def].kind == Kind::Field) {
            self.out.add_value(field, value);
            return None;
        }
        let outer = std::mem::replace(&mut self.out.scope, members);
        let field = self.out.define(Kind::Field, name, Spaces::ANY);
        self.out.scope = outer;
        let entry = self.out.def(field);
        (entry.value, entry.flags) = (value, Flags::ASSIGNED | Flags::SECONDARY);
        Some(field)
    }
}
