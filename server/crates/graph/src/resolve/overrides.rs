//! What a type inherits from, and what a member overrides.

use super::ancestry::Layer;
use super::{FUEL, Resolver};
use crate::facts::ScopeKind;
use crate::index::SymbolId;

impl Resolver<'_> {
    /// The project's supertypes of a type, or the members of those that a member overrides.
    pub(crate) fn overridden(&mut self, symbol: SymbolId) -> Vec<SymbolId> {
        let mut found = self.overridden_by_declaration(symbol);
        if self.language(symbol.file).method_sets {
            found.extend(self.satisfied(symbol));
            found.sort_unstable();
            found.dedup();
        }
        found
    }

    fn overridden_by_declaration(&mut self, symbol: SymbolId) -> Vec<SymbolId> {
        // A member defined out of line overrides what its declaration does.
        let is_out_of_line = self.is_in_extension(symbol) && !self.index[symbol].kind.is_type();
        let declaration = is_out_of_line.then(|| self.declarations(symbol).pop()).flatten();
        let symbol = declaration.unwrap_or(symbol);
        self.fuel = FUEL;
        let (index, def) = (self.index, &self.index[symbol]);
        let is_member =
            self.facts(symbol.file)[def.scope].kind == ScopeKind::Members && !def.kind.is_type();
        let Some(holder) =
            (if is_member { self.owner(symbol) } else { def.kind.is_type().then_some(symbol) })
        else {
            return Vec::new();
        };
        let layers = if is_member {
            let view = self.own_instance(holder);
            self.with_inherited(vec![Layer { symbol: holder, view }])
        } else {
            self.ancestry(holder).to_vec()
        };
        let above = layers
            .iter()
            .map(|layer| layer.symbol)
            .filter(|&other| other != holder && !index.is_prelude(other.file));
        if !is_member {
            return above.filter(|&other| index[other].kind.is_type()).collect();
        }
        let sought = self.sought(symbol.file, def.name, def.spaces);
        let mut found: Vec<_> = above
            .flat_map(|owner| self.declared_in(owner, sought))
            .map(|other| self.primary(other))
            .collect();
        found.dedup();
        found
    }
}
