//! Finer points about single uses and declarations, for those who change code.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::facts::{DefId, Facts, Kind, Name, RefId, ScopeKind, UNKNOWN};
use crate::{Definition, Graph, Location, Range, References, SymbolId};

/// What a reference does with its symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// Also a construction.
    Call,
    /// Also a re-export.
    Import,
    Other,
}

impl Graph {
    /// [`Graph::references`], and for a constructor the constructions of its class too. Those are
    /// only possible if the class has several constructors.
    pub fn uses(&self, definition: &Definition) -> References {
        let mut found = self.references(definition.id);
        let resolved = |symbol| match symbol == definition.id {
            true => found.resolved.clone(),
            false => self.references(symbol).resolved,
        };
        let Some((constructions, is_certain)) = self.constructions(definition, resolved) else {
            return found;
        };
        let list = if is_certain { &mut found.resolved } else { &mut found.possible };
        list.extend(constructions);
        list.sort_unstable();
        list.dedup();
        found
    }

    /// For a constructor, the constructions of its class that name no constructor, and whether it
    /// is the only one that they can call. `resolved` gives a symbol's resolved references.
    pub(crate) fn constructions(
        &self,
        definition: &Definition,
        resolved: impl Fn(SymbolId) -> Vec<Location>,
    ) -> Option<(Vec<Location>, bool)> {
        let is_constructor = definition.kind == Kind::Constructor;
        let class =
            definition.parent.filter(|_| is_constructor && self.index.holds(definition.id))?;
        let (file, scope) = (definition.id.file, self.index[definition.id].scope);
        let facts = &self.index[file].facts;
        let others: Vec<_> = (0..facts.defs.len() as u32)
            .map(DefId)
            .filter(|&def| {
                def != definition.id.def
                    && facts[def].kind == Kind::Constructor
                    && facts[def].scope == scope
                    && facts.is_listed(def)
            })
            .collect();
        // Some languages tell which constructor each construction calls, on a token beside it.
        let line = |at: &Location| (at.path.clone(), at.range.start.line);
        let known = others.iter().chain([&definition.id.def]);
        let known = known.flat_map(|&def| resolved(SymbolId { file, def }));
        let known: FxHashSet<_> = known.map(|at| line(&at)).collect();
        let mut constructions = resolved(class);
        let name = self.index[class].name;
        constructions.retain(|at| !known.contains(&line(at)) && self.is_call(at, name));
        Some((constructions, others.is_empty()))
    }

    /// Each member that this one overrides, with its resolved uses, which may reach this one.
    pub fn dispatched_uses(&self, member: SymbolId) -> Vec<(Definition, Vec<Location>)> {
        let bases = self.overridden(member).into_iter().filter(|base| !base.kind.is_type());
        let with_uses = |base: Definition| {
            let uses = self.references(base.id).resolved;
            (base, uses)
        };
        bases.map(with_uses).collect()
    }

    /// What the reference at this place does.
    pub fn use_at(&self, location: &Location) -> Use {
        let Some((facts, reference)) = self.reference_at(location) else { return Use::Other };
        let mut imports = facts.defs.iter().filter(|def| def.kind == Kind::Import);
        if facts[reference].call != UNKNOWN {
            Use::Call
        } else if imports.any(|import| facts.head(import.value) == Some(reference)) {
            Use::Import
        } else {
            Use::Other
        }
    }

    /// Each place where the symbol's name is declared: it may have overload signatures or a setter.
    pub fn declarations(&self, symbol: SymbolId) -> Vec<Location> {
        if !self.index.holds(symbol) {
            return Vec::new();
        }
        let (file, def) = (&self.index[symbol.file], &self.index[symbol]);
        let namesakes = file.facts.defs_in(def.scope, def.name).iter();
        namesakes
            .filter(|&&other| file.facts.primary(other) == symbol.def)
            .map(|&other| file.facts.lines.range(file.facts[other].span))
            .map(|range| Location { path: file.path.clone(), range })
            .collect()
    }

    /// Whether a place that refers to a symbol, or declares it, spells out `name`. A use under an
    /// alias does not, and neither does `Self`.
    pub fn is_spelled(&self, location: &Location, name: &str) -> bool {
        let Range { start, end } = location.range;
        let is_named = |(facts, id): (&Facts, RefId)| facts[id].name == Name::of(name);
        end.column.checked_sub(start.column) == Some(name.len() as u32)
            && self.reference_at(location).is_none_or(is_named)
    }

    /// Where a file binds this name as a local, an import or a top-level definition.
    pub fn bindings_named(&self, path: &Path, name: &str) -> Vec<Location> {
        let Some(file) = self.index.file(path).map(|file| &self.index[file]) else {
            return Vec::new();
        };
        let defs = file.facts.defs_named(Name::of(name)).iter().map(|&def| &file.facts[def]);
        defs.filter(|def| file.facts[def.scope].kind != ScopeKind::Members)
            .map(|def| Location {
                path: file.path.clone(),
                range: file.facts.lines.range(def.span),
            })
            .collect()
    }

    /// Quicker than [`Graph::use_at`], since the reference most likely has this name.
    fn is_call(&self, location: &Location, name: Name) -> bool {
        let named = self.index.file(&location.path).and_then(|file| {
            let (facts, start) = (&self.index[file].facts, location.range.start);
            let offset = facts.lines.offset(start.line, start.column)?;
            let mut named = facts.references_named(name).iter().map(|&id| &facts[id]);
            named.find(|reference| reference.span.contains(offset))
        });
        named.map_or_else(|| self.use_at(location) == Use::Call, |it| it.call != UNKNOWN)
    }

    fn reference_at(&self, location: &Location) -> Option<(&Facts, RefId)> {
        let (facts, start) =
            (&self.index[self.index.file(&location.path)?].facts, location.range.start);
        let offset = facts.lines.offset(start.line, start.column)?;
        let mut all = facts.references_by_name.iter().copied();
        Some((facts, all.find(|&id| facts[id].span.contains(offset))?))
    }
}
