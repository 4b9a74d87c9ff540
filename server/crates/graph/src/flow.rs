//! Narrowing without a control-flow graph: a condition or an assignment holds over a span of text.

use crate::builder::Builder;
use crate::facts::{Expr, ExprId, Narrowing, UNKNOWN};
use crate::position::Span;

impl Builder<'_> {
    /// Within `span`, what the reference `subject` names has `value`. The latest span to start wins.
    pub(crate) fn narrow(&mut self, subject: ExprId, value: ExprId, span: Span) {
        if let Expr::Reference(subject) = self.facts[subject]
            && !span.is_empty()
        {
            self.facts.narrowings.push(Narrowing { subject, span, value });
        }
    }

    /// Within `span`, `condition` is known to have come out as `truth`.
    pub(crate) fn assume(&mut self, condition: ExprId, truth: bool, span: Span) {
        match self.facts[condition] {
            Expr::Not(inner) => self.assume(inner, !truth, span),
            Expr::And(left, right) if truth => self.assume_both([left, right], truth, span),
            Expr::Or(left, right) if !truth => self.assume_both([left, right], truth, span),
            Expr::Or(left, right) => {
                if let (Expr::Test { value, is: one }, Expr::Test { value: again, is: other }) =
                    (self.facts[left], self.facts[right])
                    && self.is_same_name(value, again)
                {
                    let either = self.union(&[one, other]);
                    self.assume_type(value, either, true, span);
                }
            }
            Expr::Test { value, is } => self.assume_type(value, is, truth, span),
            Expr::Call { callee, arguments } => {
                if let Some(&value) = self.facts[arguments].first()
                    && matches!(self.facts[value], Expr::Reference(_))
                {
                    let proven = self.expr(Expr::Proven(callee));
                    self.assume_type(value, proven, truth, span);
                }
            }
            _ => {}
        }
    }

    /// `left && right` or `left || right`, where `right` is written at `span`.
    pub(crate) fn short_circuit(
        &mut self,
        is_and: bool,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> ExprId {
        self.assume(left, is_and, span);
        self.expr(if is_and { Expr::And(left, right) } else { Expr::Or(left, right) })
    }

    fn assume_both(&mut self, conditions: [ExprId; 2], truth: bool, span: Span) {
        for condition in conditions {
            self.assume(condition, truth, span);
        }
    }

    fn assume_type(&mut self, value: ExprId, of_type: ExprId, truth: bool, span: Span) {
        if of_type != UNKNOWN {
            let narrowed = if truth {
                Expr::Narrow { value, to: of_type }
            } else {
                Expr::Exclude { value, not: of_type }
            };
            let narrowed = self.expr(narrowed);
            self.narrow(value, narrowed, span);
        }
    }

    fn is_same_name(&self, one: ExprId, other: ExprId) -> bool {
        let name = |expr| self.facts.head(expr).map(|head| self.facts[head].name);
        name(one) == name(other)
    }
}
