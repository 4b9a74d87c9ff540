//! Types that implement an interface just by having its methods, and that gain methods by
//! embedding: see [`crate::language::Language::method_sets`].
//!
//! Who implements what is worked out for the whole project at the first question after a change.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::ancestry::Layer;
use super::ty::Ty;
use super::{FUEL, Resolver};
use crate::facts::{DefId, Kind, Name, UNKNOWN};
use crate::index::SymbolId;
use crate::reads::Reads;

/// For a type, the interfaces that it satisfies; for a method, the interface methods that it meets.
pub(super) type Satisfied = FxHashMap<SymbolId, Vec<SymbolId>>;

/// By name; more than one are twins.
type MethodSet = FxHashMap<Name, Vec<SymbolId>>;

impl Resolver<'_> {
    /// Orders the layers of `symbol` by how deep their type is embedded.
    pub(super) fn shallowest_first(&mut self, symbol: SymbolId, layers: &mut [Layer]) {
        let (mut depths, mut queue) = (FxHashMap::default(), VecDeque::from([(symbol, 0)]));
        while let Some((symbol, depth)) = queue.pop_front() {
            if let Entry::Vacant(entry) = depths.entry(symbol) {
                entry.insert(depth);
                queue.extend(
                    self.bases(symbol).iter().filter_map(type_of).map(|base| (base, depth + 1)),
                );
            }
        }
        layers.sort_by_key(|layer| {
            type_of(&layer.view).and_then(|of| depths.get(&of)).unwrap_or(&u32::MAX)
        });
    }

    pub(super) fn satisfied(&mut self, symbol: SymbolId) -> Vec<SymbolId> {
        Reads::ALL.note();
        let table = self.memo.satisfied.take().unwrap_or_else(|| self.match_method_sets());
        self.memo.satisfied.insert(table).get(&symbol).cloned().unwrap_or_default()
    }

    fn match_method_sets(&mut self) -> Satisfied {
        let index = self.index;
        let mut members = FxHashMap::<SymbolId, Vec<SymbolId>>::default();
        let (mut types, mut interfaces) = (Vec::new(), Vec::new());
        for file in index.files().filter(|&file| index[file].language.method_sets) {
            for (id, def) in (0..).zip(&index[file].facts.defs) {
                let symbol = SymbolId { file, def: DefId(id) };
                match (def.kind, self.owner(symbol)) {
                    (Kind::Method, Some(owner)) => members.entry(owner).or_default().push(symbol),
                    (Kind::Class, _) if def.name != Name::NONE => types.push(symbol),
                    (Kind::Interface, _) if def.name != Name::NONE => interfaces.push(symbol),
                    _ => {}
                }
            }
        }
        // Filed under any one of its methods, an interface meets only types that have that one.
        let mut filed = FxHashMap::<Name, Vec<_>>::default();
        for interface in interfaces {
            let wanted = self.method_set(interface, &members);
            if let Some(&name) = wanted.keys().min() {
                filed.entry(name).or_default().push((interface, wanted));
            }
        }
        let mut table = Satisfied::default();
        for symbol in types {
            let offered = self.method_set(symbol, &members);
            for (interface, wanted) in offered.keys().filter_map(|name| filed.get(name)).flatten() {
                let pairs = || {
                    wanted.iter().flat_map(|(name, asked)| {
                        offered[name].iter().map(|&method| (method, asked[0]))
                    })
                };
                self.fuel = FUEL;
                if wanted.keys().all(|name| offered.contains_key(name))
                    && pairs().all(|(method, asked)| self.have_same_signature(method, asked))
                {
                    for (own, met) in
                        pairs().chain([(symbol, *interface)]).filter(|(own, met)| own != met)
                    {
                        table.entry(own).or_default().push(met);
                    }
                }
            }
        }
        table
    }

    fn method_set(
        &mut self,
        symbol: SymbolId,
        members: &FxHashMap<SymbolId, Vec<SymbolId>>,
    ) -> MethodSet {
        self.fuel = FUEL;
        let (mut set, mut providers) = (MethodSet::default(), FxHashMap::default());
        for layer in self.ancestry(symbol).iter() {
            for &method in members.get(&layer.symbol).into_iter().flatten() {
                let (name, provider) = (self.index[method].name, type_of(&layer.view));
                if *providers.entry(name).or_insert(provider) == provider {
                    set.entry(name).or_default().push(method);
                }
            }
        }
        set
    }

    fn have_same_signature(&mut self, one: SymbolId, other: SymbolId) -> bool {
        let parts = |this: &Self, method: SymbolId| {
            let result = (this.index[method].declared != UNKNOWN).then_some(method);
            (this.parameters(method), result)
        };
        let ((ours, our_result), (theirs, their_result)) = (parts(self, one), parts(self, other));
        (ours.len(), our_result.is_some()) == (theirs.len(), their_result.is_some())
            && ours.into_iter().zip(theirs).chain(our_result.zip(their_result)).all(
                |(one, other)| {
                    let (one, other) = (self.result(one), self.result(other));
                    self.may_be_identical(&one, &other)
                },
            )
    }

    fn may_be_identical(&self, one: &Ty, other: &Ty) -> bool {
        let pairwise = |ours: &[Ty], theirs: &[Ty]| {
            ours.iter().zip(theirs).all(|(one, other)| self.may_be_identical(one, other))
        };
        let is_anonymous = |symbol: &SymbolId| self.index[*symbol].name == Name::NONE;
        match (one, other) {
            (Ty::Unknown | Ty::Parameter(_) | Ty::Union(_), _)
            | (_, Ty::Unknown | Ty::Parameter(_) | Ty::Union(_))
            | (Ty::Function(_), Ty::Function(_)) => true,
            (Ty::Instance(one, ours), Ty::Instance(other, theirs)) => {
                one == other && pairwise(ours, theirs) || is_anonymous(one) && is_anonymous(other)
            }
            (Ty::Tuple(ours), Ty::Tuple(theirs)) => {
                ours.len() == theirs.len() && pairwise(ours, theirs)
            }
            _ => one == other,
        }
    }
}

fn type_of(value: &Ty) -> Option<SymbolId> {
    if let Ty::Instance(symbol, _) = value { Some(*symbol) } else { None }
}
