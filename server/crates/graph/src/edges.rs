//! Every edge of the graph at once, for a map. It agrees with `query`, which asks by symbol.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::facts::Kind;
use crate::graph::Graph;
use crate::index::SymbolId;
use crate::position::Location;
use crate::query::{listed, locate, namesakes};
use crate::resolve::Verdict;

/// Edges to the definitions that outlines list.
#[derive(Debug, Default)]
pub struct Edges {
    pub resolved: Vec<(Location, SymbolId)>,
    /// Definitions, with the uses that may mean any of them. Pairs would be quadratic in number.
    pub possible: BTreeMap<Vec<SymbolId>, Vec<Location>>,
    /// A subtype with a supertype, or a member with one that it overrides; directly or not.
    pub overrides: Vec<(SymbolId, SymbolId)>,
    /// A prototype with its definition, whose uses are also its own.
    pub declarations: Vec<(SymbolId, SymbolId)>,
}

impl Graph {
    pub fn edges(&self) -> Edges {
        let index = &self.index;
        let is_listed = |symbol: &SymbolId| index[symbol.file].facts.is_listed(symbol.def);
        let (mut edges, mut unbound) = (Edges::default(), FxHashMap::<_, Vec<_>>::default());
        self.resolve(|resolver| {
            for file in index.files() {
                let facts = &index[file].facts;
                for &id in facts.references_by_name.iter().filter(|&&id| !facts[id].span.is_empty())
                {
                    let reference = &facts[id];
                    let place = || locate(index, file, reference.span);
                    let is_use = |symbol: &SymbolId| {
                        is_listed(symbol)
                            && (symbol.file, index[*symbol].span) != (file, reference.span)
                    };
                    match resolver.verdict(file, id) {
                        Verdict::Resolved(symbols) => edges
                            .resolved
                            .extend(symbols.into_iter().filter(is_use).map(|to| (place(), to))),
                        Verdict::Ambiguous(symbols) => {
                            let symbols = symbols.into_iter().filter(is_use).collect();
                            edges.possible.entry(symbols).or_default().push(place());
                        }
                        Verdict::Unresolved => {
                            let family = index[file].language.family;
                            let key = (family, reference.name, reference.spaces);
                            unbound.entry(key).or_default().push(place());
                        }
                        Verdict::External => {}
                    }
                }
                for symbol in listed(index, file) {
                    let bases = resolver.overridden(symbol).into_iter().filter(is_listed);
                    edges.overrides.extend(bases.map(|base| (symbol, base)));
                    let linked = resolver.definitions(symbol).into_iter();
                    edges
                        .declarations
                        .extend(linked.filter(|&to| to != symbol).map(|to| (symbol, to)));
                }
            }
        });
        for ((family, name, spaces), places) in unbound {
            let fits = |&symbol: &SymbolId| {
                index[symbol.file].language.family == family && spaces.has(index[symbol].spaces)
            };
            let symbols = namesakes(index, name).filter(fits).collect();
            edges.possible.entry(symbols).or_default().extend(places);
        }
        edges.possible.retain(|symbols, _| !symbols.is_empty());
        self.add_constructions(&mut edges);
        edges
    }

    /// As [`Graph::uses`] does, but from the edges at hand: a search for each would be quadratic.
    fn add_constructions(&self, edges: &mut Edges) {
        let mut places = FxHashMap::<_, Vec<_>>::default();
        for (place, symbol) in &edges.resolved {
            places.entry(*symbol).or_default().push(place.clone());
        }
        let resolved = |symbol: SymbolId| places.get(&symbol).cloned().unwrap_or_default();
        let symbols = self.index.files().flat_map(|file| listed(&self.index, file));
        for symbol in symbols.filter(|&symbol| self.index[symbol].kind == Kind::Constructor) {
            match self.constructions(&self.describe(symbol), resolved) {
                Some((found, true)) => {
                    edges.resolved.extend(found.into_iter().map(|at| (at, symbol)))
                }
                Some((found, false)) if !found.is_empty() => {
                    edges.possible.entry(vec![symbol]).or_default().extend(found);
                }
                _ => {}
            }
        }
    }
}
