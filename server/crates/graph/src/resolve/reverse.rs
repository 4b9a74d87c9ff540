//! Who uses a name, and who overrides a definition: the resolver's answers, turned around.
//!
//! The definitions of one file share many names, so their lenses ask for the same tables again and
//! again. Each is a [`Survey`], which outlasts edits inside files.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::survey::Survey;
use super::{Resolver, Verdict};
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

#[derive(Default)]
pub(super) struct Tables {
    /// By family and name.
    uses: FxHashMap<(Name, Name), Survey<Mention>>,
    /// By the name of the members, or none for types.
    heirs: FxHashMap<Option<Name>, Heirs>,
}

/// A definition, and one that overrides it.
type Descent = (SymbolId, SymbolId);

struct Heirs {
    survey: Survey<Descent>,
    sorted: Vec<Descent>,
}

impl Resolver<'_> {
    /// The references with this name in one family of languages, in the order of their paths.
    pub(crate) fn uses_of(&mut self, family: Name, name: Name) -> impl Iterator<Item = &Mention> {
        let ask = |this: &mut Self, file| match this.language(file).family == family {
            true => this.uses_in(file, name),
            false => Vec::new(),
        };
        let known = self.memo.reverse.uses.remove(&(family, name));
        let mut survey = known.unwrap_or_else(|| Survey::about(Some(name)));
        self.catch_up(&mut survey, ask);
        self.memo.reverse.uses.entry((family, name)).or_insert(survey).items()
    }

    /// The references with this name in one file, in source order, without the external ones.
    pub(crate) fn uses_in(&mut self, file: FileId, name: Name) -> Vec<Mention> {
        let facts = self.facts(file);
        let mention = |&id: &RefId| {
            let (span, spaces) = (facts[id].span, facts[id].spaces);
            let verdict = self.verdict(file, id);
            Mention { file, id, span, spaces, verdict, range: OnceLock::new() }
        };
        let mut uses: Vec<_> = facts.references_named(name).iter().map(mention).collect();
        uses.retain(|it| !matches!(it.verdict, Verdict::External));
        uses.shrink_to_fit();
        uses.sort_by_key(|it| (it.span.start, it.span.end));
        uses
    }

    /// The listed definitions that [override](Resolver::overridden) `symbol`.
    pub(crate) fn heirs(&mut self, symbol: SymbolId) -> Vec<SymbolId> {
        let def = &self.index[symbol];
        let name = (!def.kind.is_type()).then_some(def.name);
        let known = self.memo.reverse.heirs.remove(&name);
        let Heirs { mut survey, mut sorted } =
            known.unwrap_or_else(|| Heirs { survey: Survey::about(name), sorted: Vec::new() });
        if self.catch_up(&mut survey, |this, file| this.descents_in(file, name)) {
            sorted = survey.items().copied().collect();
            sorted.sort_unstable();
            sorted.dedup();
        }
        let below = &sorted[sorted.partition_point(|descent| descent.0 < symbol)..];
        let found = below.iter().take_while(|it| it.0 == symbol).map(|it| it.1).collect();
        self.memo.reverse.heirs.insert(name, Heirs { survey, sorted });
        found
    }

    /// Of the file's members with this name; with none, of its types.
    fn descents_in(&mut self, file: FileId, name: Option<Name>) -> Vec<Descent> {
        let (facts, mut descents) = (self.facts(file), Vec::new());
        for &def in name.map_or(&*facts.defs_by_name, |name| facts.defs_named(name)) {
            if (name.is_some() || facts[def].kind.is_type()) && facts.is_listed(def) {
                let heir = SymbolId { file, def };
                descents.extend(self.overridden(heir).into_iter().map(|above| (above, heir)));
            }
        }
        descents
    }
}
