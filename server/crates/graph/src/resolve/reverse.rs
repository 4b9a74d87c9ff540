//! Who uses a name, and who overrides a definition: the resolver's answers, turned around.
//!
//! The definitions of one file share many names, so their lenses ask for the same tables again and
//! again. These last until the next change, and are put together from parts, one for each file,
//! that last until a file that they read changes.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::{FUEL, Resolver, Verdict};
use crate::facts::{Name, RefId, Spaces};
use crate::index::{FileId, Index, SymbolId};
use crate::position::{Location, Range, Span};

/// A reference with all that a search asks of it, since its file's facts are seldom in the
/// processor's cache.
pub(crate) struct Mention {
    pub(crate) file: FileId,
    pub(crate) id: RefId,
    pub(crate) span: Span,
    pub(crate) spaces: Spaces,
    pub(crate) verdict: Verdict,
    range: OnceLock<Range>,
}

impl Mention {
    pub(crate) fn location(&self, index: &Index) -> Location {
        let file = &index[self.file];
        let range = *self.range.get_or_init(|| file.facts.lines.range(self.span));
        Location { path: file.path.clone(), range }
    }
}

/// Those of one name in one file, in source order, without the external ones.
pub(super) type Uses = Arc<[Mention]>;
/// Pairs of a definition in one file and what it overrides.
pub(super) type Overrides = Arc<[(SymbolId, SymbolId)]>;

#[derive(Default)]
pub(super) struct Tables {
    /// By family and name.
    uses: FxHashMap<(Name, Name), Arc<[Uses]>>,
    /// By the name of the members, or none for types; then by what they override.
    heirs: FxHashMap<Option<Name>, FxHashMap<SymbolId, Vec<SymbolId>>>,
}

impl Resolver<'_> {
    /// The references with this name in one family of languages, in the order of their paths.
    pub(crate) fn uses_of(&mut self, family: Name, name: Name) -> Arc<[Uses]> {
        if let Some(uses) = self.memo.reverse.uses.get(&(family, name)) {
            return uses.clone();
        }
        let index = self.index;
        let files =
            index.mentioning(name).iter().filter(|&&it| index[it].language.family == family);
        let parts = files.map(|&file| self.uses_in(file, name));
        let mut parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
        parts.sort_by_key(|part| &index[part[0].file].path);
        self.memo.reverse.uses.entry((family, name)).or_insert(parts.into()).clone()
    }

    pub(crate) fn uses_in(&mut self, file: FileId, name: Name) -> Uses {
        let compute = |this: &mut Self| {
            let facts = this.facts(file);
            let mention = |&id: &RefId| {
                let (span, spaces) = (facts[id].span, facts[id].spaces);
                let verdict = this.verdict(file, id);
                Mention { file, id, span, spaces, verdict, range: OnceLock::new() }
            };
            let mut uses: Vec<_> = facts.references_named(name).iter().map(mention).collect();
            uses.retain(|it| !matches!(it.verdict, Verdict::External));
            uses.sort_by_key(|it| (it.span.start, it.span.end));
            uses.into()
        };
        self.fuel = FUEL;
        self.memoised(|memo| &mut memo.uses, (file, name), compute)
    }

    /// The listed definitions that [override](Resolver::overridden) `symbol`.
    pub(crate) fn heirs(&mut self, symbol: SymbolId) -> Vec<SymbolId> {
        let (index, def) = (self.index, &self.index[symbol]);
        let name = (!def.kind.is_type()).then_some(def.name);
        if !self.memo.reverse.heirs.contains_key(&name) {
            let files =
                name.map_or_else(|| index.files().collect(), |it| index.mentioning(it).to_vec());
            let mut heirs = FxHashMap::<_, Vec<_>>::default();
            for file in files {
                for &(heir, above) in self.overrides_in(file, name).iter() {
                    heirs.entry(above).or_default().push(heir);
                }
            }
            heirs.values_mut().for_each(Vec::dedup);
            self.memo.reverse.heirs.insert(name, heirs);
        }
        self.memo.reverse.heirs[&name].get(&symbol).cloned().unwrap_or_default()
    }

    /// Of the file's members with this name; with none, of its types.
    fn overrides_in(&mut self, file: FileId, name: Option<Name>) -> Overrides {
        let compute = |this: &mut Self| {
            let (facts, mut pairs) = (this.facts(file), Vec::new());
            let defs = name.map_or(&*facts.defs_by_name, |name| facts.defs_named(name));
            for &def in defs {
                if (name.is_some() || facts[def].kind.is_type()) && facts.is_listed(def) {
                    let heir = SymbolId { file, def };
                    pairs.extend(this.overridden(heir).into_iter().map(|above| (heir, above)));
                }
            }
            pairs.into()
        };
        self.fuel = FUEL;
        self.memoised(|memo| &mut memo.overrides, (file, name), compute)
    }
}
