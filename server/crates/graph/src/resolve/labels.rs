//! Arguments in languages where labels are part of a function's name, and keep their order.

use super::Resolver;
use crate::facts::{Expr, ExprId, Flags, Name};
use crate::index::{FileId, SymbolId};

impl Resolver<'_> {
    /// For each argument, its position and the parameter that takes it; and whether all labels fit.
    pub(super) fn pair_by_labels(
        &self,
        parameters: &[SymbolId],
        file: FileId,
        arguments: &[ExprId],
    ) -> (Vec<(usize, SymbolId)>, bool) {
        let index = self.index;
        let is_needed = |one: &SymbolId| !index[*one].flags.has(Flags::OPTIONAL | Flags::REST);
        let (mut pairs, mut left) = (Vec::<(usize, SymbolId)>::new(), parameters);
        for (position, &argument) in arguments.iter().enumerate() {
            let label = match self.facts(file)[argument] {
                Expr::Labeled { label, .. } => label,
                _ => Name::NONE,
            };
            if let Some(&(_, rest)) = pairs.last()
                && label == Name::NONE
                && index[rest].flags.has(Flags::REST)
            {
                pairs.push((position, rest));
                continue;
            }
            let takes = |one: &SymbolId| match label {
                Name::TRAILING => {
                    let declared = self.facts(one.file)[index[*one].declared];
                    is_needed(one) || matches!(declared, Expr::Def(_)) || Some(one) == left.last()
                }
                _ => index[*one].name == label,
            };
            match left.iter().position(|one| takes(one) || is_needed(one)) {
                Some(place) if takes(&left[place]) => {
                    pairs.push((position, left[place]));
                    left = &left[place + 1..];
                }
                _ => return (pairs, false),
            }
        }
        (pairs, !left.iter().any(is_needed))
    }
}
