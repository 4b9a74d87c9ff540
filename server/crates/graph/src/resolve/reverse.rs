//! Who uses a name, and who overrides a definition: the resolver's answers, turned around.
//!
//! The definitions of one file share many names, so their lenses ask for the same tables again and
//! again. These last until the next change.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{FUEL, Resolver, Verdict};
use crate::facts::{Name, RefId};
use crate::index::{FileId, SymbolId};

/// In the order of their locations, and without the external ones.
type Uses = Arc<[(FileId, RefId, Verdict)]>;

#[derive(Default)]
pub(super) struct Tables {
    /// By family and name.
    uses: FxHashMap<(Name, Name), Uses>,
    /// By the name of the members, or none for types; then by what they override.
    heirs: FxHashMap<Option<Name>, FxHashMap<SymbolId, Vec<SymbolId>>>,
}

impl Resolver<'_> {
    /// The references with this name in one family of languages.
    pub(crate) fn uses_of(&mut self, family: Name, name: Name) -> Uses {
        if let Some(uses) = self.memo.reverse.uses.get(&(family, name)) {
            return uses.clone();
        }
        let index = self.index;
        let mut files = index.mentioning(name).to_vec();
        files.retain(|&file| {
            index[file].language.family == family
                && !index[file].facts.references_named(name).is_empty()
        });
        files.sort_unstable_by_key(|&file| &index[file].path);
        let uses = self.uses_in(&files, name);
        self.memo.reverse.uses.insert((family, name), uses.clone());
        uses
    }

    /// As [`Resolver::uses_of`], in just these files, which are sorted.
    pub(crate) fn uses_in(&mut self, files: &[FileId], name: Name) -> Uses {
        let mut uses = Vec::new();
        for &file in files {
            let (facts, first) = (self.facts(file), uses.len());
            let verdicts =
                facts.references_named(name).iter().map(|&id| (file, id, self.verdict(file, id)));
            uses.extend(verdicts.filter(|(.., verdict)| !matches!(verdict, Verdict::External)));
            uses[first..].sort_by_key(|&(_, id, _)| (facts[id].span.start, facts[id].span.end));
        }
        uses.into()
    }

    /// The listed definitions that [override](Resolver::overridden) `symbol`.
    pub(crate) fn heirs(&mut self, symbol: SymbolId) -> Vec<SymbolId> {
        let def = &self.index[symbol];
        let name = (!def.kind.is_type()).then_some(def.name);
        if !self.memo.reverse.heirs.contains_key(&name) {
            let mut heirs = FxHashMap::<_, Vec<_>>::default();
            for heir in self.possible_heirs(name) {
                self.fuel = FUEL;
                let compute = |this: &mut Self| this.overridden(heir).into();
                for &above in self.memoised(|memo| &mut memo.overridden, heir, compute).iter() {
                    heirs.entry(above).or_default().push(heir);
                }
            }
            heirs.values_mut().for_each(Vec::dedup);
            self.memo.reverse.heirs.insert(name, heirs);
        }
        self.memo.reverse.heirs[&name].get(&symbol).cloned().unwrap_or_default()
    }

    fn possible_heirs(&self, name: Option<Name>) -> Vec<SymbolId> {
        let index = self.index;
        let in_file = |file: FileId| {
            let defs = name.map_or(&*index[file].types, |name| index[file].facts.defs_named(name));
            let listed = defs.iter().filter(move |&&def| index[file].facts.is_listed(def));
            listed.map(move |&def| SymbolId { file, def })
        };
        match name {
            Some(name) => index.mentioning(name).iter().copied().flat_map(in_file).collect(),
            None => index.files().flat_map(in_file).collect(),
        }
    }
}
