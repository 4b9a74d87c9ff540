//! The resolver that all languages share: it binds a reference to what it names.
//!
//! `names` searches scopes, imports and modules; `members` searches types; `evaluate` and `calls`
//! work out the type of a receiver. They recurse into each other only through
//! [`Resolver::memoised`] or [`Resolver::nested`], which cut cycles and bound depth and work.
//! Whatever is cut off is unknown, which makes a reference "possible", never wrong.

mod ancestry;
mod applicable;
mod calls;
mod evaluate;
mod extension_methods;
mod generics;
mod labels;
mod linkage;
mod members;
mod method_sets;
mod names;
mod overrides;
mod reverse;
mod scoped_extensions;
mod survey;
mod ty;

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::ancestry::Layer;
pub(crate) use self::reverse::Mention;
use self::ty::{Entity, Module, Sought, Ty};
use crate::facts::{ExprId, Facts, Flags, Name, RefId, UNKNOWN};
use crate::index::{FileId, Index, SymbolId};
use crate::language::Language;
use crate::reads::Reads;

const MAX_DEPTH: u32 = 600;
/// The steps that binding one reference may take.
const FUEL: u32 = 50_000;

/// What a reference turned out to be.
#[derive(Debug)]
pub(crate) enum Verdict {
    Resolved(Vec<SymbolId>),
    /// One of these overloads.
    Ambiguous(Vec<SymbolId>),
    /// Known not to be a definition in the project.
    External,
    Unresolved,
}

enum Slot<Value> {
    /// Being computed at this depth.
    Pending(u32),
    Done(Value, Reads),
}

type Table<Key, Value> = FxHashMap<Key, Slot<Value>>;
type Entities = Arc<[Entity]>;

#[derive(Default)]
pub(crate) struct Memo {
    references: Table<(FileId, RefId), Entities>,
    values: Table<(FileId, ExprId), Ty>,
    module_members: Table<(Module, Sought), Entities>,
    visible_members: Table<(FileId, Name, Sought), Entities>,
    links: Table<SymbolId, Arc<[SymbolId]>>,
    units: linkage::Units,
    ancestries: Table<SymbolId, Arc<[Layer]>>,
    satisfied: Option<method_sets::Satisfied>,
    reverse: reverse::Tables,
    edits: survey::Edits,
    /// By file and specifier. It depends on the layout alone.
    modules: FxHashMap<(FileId, Name), Ty>,
}

impl Memo {
    /// After an edit inside one file, drops what has read any of what it made stale; with no such
    /// edit, everything.
    ///
    /// A field that is not kept here is emptied, and whatever reads it inside
    /// [`Resolver::memoised`] must note [`Reads::ALL`].
    pub(crate) fn forget(&mut self, edit: Option<(FileId, Reads)>) {
        fn unaffected<Key, Value>(mut table: Table<Key, Value>, stale: Reads) -> Table<Key, Value> {
            table.retain(|_, slot| matches!(slot, Slot::Done(_, it) if !it.overlaps(stale)));
            table
        }
        let old = std::mem::take(self);
        let Some((file, stale)) = edit else { return };
        self.references = unaffected(old.references, stale);
        self.values = unaffected(old.values, stale);
        self.module_members = unaffected(old.module_members, stale);
        self.ancestries = unaffected(old.ancestries, stale);
        (self.modules, self.reverse, self.edits) = (old.modules, old.reverse, old.edits);
        self.edits.note(file, stale);
    }
}

pub(crate) struct Resolver<'graph> {
    index: &'graph Index,
    memo: &'graph mut Memo,
    depth: u32,
    fuel: u32,
    /// The least depth of a pending computation that the current one has run into; zero if it has
    /// run into a limit.
    leans_on: u32,
}

impl<'graph> Resolver<'graph> {
    pub(crate) fn new(index: &'graph Index, memo: &'graph mut Memo) -> Self {
        Self { index, memo, depth: 0, fuel: FUEL, leans_on: u32::MAX }
    }

    pub(crate) fn verdict(&mut self, file: FileId, reference: RefId) -> Verdict {
        self.fuel = FUEL;
        let (entities, call) = (self.bind(file, reference), self.facts(file)[reference].call);
        let (mut symbols, mut is_ambiguous) = (Vec::new(), false);
        for entity in entities.iter() {
            let Entity::Defs(group) = entity else { continue };
            let mut found: Vec<_> =
                group.targets.iter().map(|target| self.primary(target.symbol)).collect();
            found.dedup();
            if found.len() > 1 && self.are_overloads(&found) {
                if call != UNKNOWN {
                    found = self
                        .best_overloads(group, file, call)
                        .iter()
                        .map(|best| self.primary(best.symbol))
                        .collect();
                }
                self.prefer_enclosing_trait(&mut found, file, reference);
                // An import names every overload.
                let is_use = call != UNKNOWN || !self.is_imported(file, reference);
                is_ambiguous |= is_use && !self.are_one_function(&found);
            }
            symbols.extend(found.into_iter().filter(|symbol| !self.index.is_prelude(symbol.file)));
        }
        let links: Vec<_> = symbols.iter().map(|&symbol| self.linked(symbol)).collect();
        if links.iter().any(|link| link.is_empty()) {
            return Verdict::Unresolved;
        }
        let mut symbols = links.concat();
        symbols.sort_unstable();
        symbols.dedup();
        match () {
            () if entities.is_empty() => Verdict::Unresolved,
            () if symbols.is_empty() => Verdict::External,
            () if is_ambiguous => Verdict::Ambiguous(symbols),
            () => Verdict::Resolved(symbols),
        }
    }

    /// Whether a call picks one of these. Otherwise they are alternatives, as for two platforms.
    fn are_overloads(&self, symbols: &[SymbolId]) -> bool {
        let place = |symbol: SymbolId| (symbol.file, self.index[symbol].scope);
        symbols.iter().all(|&symbol| self.index[symbol].kind.is_callable())
            && !symbols.iter().any(|&symbol| self.index[symbol].flags.has(Flags::TWIN))
            && symbols.windows(2).any(|pair| {
                self.language(pair[0].file).overloads
                    || self.is_in_extension(pair[0]) && place(pair[0]) != place(pair[1])
            })
    }

    /// Within the implementation of a trait, that trait's methods win a tie.
    fn prefer_enclosing_trait(&self, tied: &mut Vec<SymbolId>, file: FileId, reference: RefId) {
        let implemented = |extension: SymbolId| {
            let facts = self.facts(extension.file);
            let base = facts[facts[extension.def].bases]
                .first()
                .filter(|_| self.is_extension(extension))?;
            Some(facts[facts.head(*base)?].name)
        };
        let facts = self.facts(file);
        let mut owners =
            facts.outward(facts[reference].scope).filter_map(|scope| facts[scope].owner);
        if let Some(enclosing) = owners.find_map(|def| implemented(SymbolId { file, def })) {
            members::prefer(tied, |symbol| {
                self.owner(symbol).and_then(implemented) == Some(enclosing)
            });
        }
    }

    fn is_imported(&self, file: FileId, reference: RefId) -> bool {
        let facts = self.facts(file);
        let names = facts.new_names_of(reference).chain([facts[reference].name]);
        names.flat_map(|name| facts.defs_named(name)).any(|&def| {
            facts[def].kind == crate::facts::Kind::Import
                && facts.head(facts[def].value) == Some(reference)
        })
    }

    fn facts(&self, file: FileId) -> &'graph Facts {
        &self.index[file].facts
    }

    fn language(&self, file: FileId) -> &'static Language {
        self.index[file].language
    }

    fn primary(&self, symbol: SymbolId) -> SymbolId {
        SymbolId { def: self.facts(symbol.file).primary(symbol.def), ..symbol }
    }

    /// The definition whose body directly holds this one.
    fn owner(&self, symbol: SymbolId) -> Option<SymbolId> {
        self.facts(symbol.file)[self.index[symbol].scope]
            .owner
            .map(|def| SymbolId { def, ..symbol })
    }

    fn is_extension(&self, symbol: SymbolId) -> bool {
        self.index[symbol].kind == crate::facts::Kind::Extension
    }

    fn is_in_extension(&self, symbol: SymbolId) -> bool {
        self.owner(symbol).is_some_and(|owner| self.is_extension(owner))
    }

    /// Runs one step of a recursion, or gives the default if a limit has been reached.
    fn nested<Value: Default>(&mut self, compute: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.depth >= MAX_DEPTH || self.fuel == 0 {
            self.leans_on = 0;
            return Value::default();
        }
        self.fuel -= 1;
        self.depth += 1;
        let value = compute(self);
        self.depth -= 1;
        value
    }

    /// Computes a value once. A computation that needs itself gets the default, and whatever saw
    /// that stand-in is not kept: it would make later answers depend on the order of questions.
    fn memoised<Key: Clone + Eq + Hash, Value: Clone + Default>(
        &mut self,
        table: fn(&mut Memo) -> &mut Table<Key, Value>,
        key: Key,
        compute: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        match table(self.memo).get(&key) {
            Some(Slot::Done(value, reads)) => {
                reads.note();
                return value.clone();
            }
            Some(&Slot::Pending(depth)) => {
                self.leans_on = self.leans_on.min(depth);
                return Value::default();
            }
            None => {}
        }
        let depth = self.depth + 1;
        table(self.memo).insert(key.clone(), Slot::Pending(depth));
        let outer = std::mem::replace(&mut self.leans_on, u32::MAX);
        let (value, reads) = Reads::during(|| self.nested(compute));
        if self.leans_on >= depth {
            table(self.memo).insert(key, Slot::Done(value.clone(), reads));
            self.leans_on = outer;
        } else {
            table(self.memo).remove(&key);
            self.leans_on = self.leans_on.min(outer);
        }
        value
    }
}
