//! The questions that the graph answers.
//!
//! A search for references takes the references with the symbol's name, resolves just those, and
//! goes on to any other name that an import gives the symbol.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::{DefId, Kind, Name, RefId, ScopeKind};
use crate::graph::Graph;
use crate::index::{FileId, Index, SymbolId};
use crate::position::{Location, Range, Span};
use crate::resolve::{Mention, Resolver, Verdict};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub id: SymbolId,
    pub name: String,
    /// With the types and modules around it in its file: `Table.insert`.
    pub qualified_name: String,
    pub kind: Kind,
    /// Its header on one line. Empty for most locals.
    pub signature: String,
    /// The name's token.
    pub location: Location,
    /// The whole definition, with its body.
    pub extent: Range,
    /// The definition whose body holds this one.
    pub parent: Option<SymbolId>,
}

/// The uses of a symbol, imports included and its own declaration not. Both lists are sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct References {
    pub resolved: Vec<Location>,
    /// Uses of the same name that could not be bound to anything. While there are any, the symbol
    /// is not known to be unused.
    pub possible: Vec<Location>,
}

/// What a definition or a file uses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dependencies {
    /// Definitions elsewhere in the project, in order of first use, each with its uses.
    pub resolved: Vec<(Definition, Vec<Location>)>,
    /// The names of calls that could not be bound, though the project defines something so named.
    pub possible: Vec<String>,
}

impl Graph {
    /// Every indexed file, sorted.
    pub fn files(&self) -> Vec<Arc<Path>> {
        let mut paths: Vec<_> =
            self.index.files().map(|file| self.index[file].path.clone()).collect();
        paths.sort_unstable();
        paths
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.index.file(path).is_some()
    }

    /// The outline of a file, in source order: no locals, parameters or imports.
    pub fn definitions(&self, path: &Path) -> Vec<Definition> {
        let symbols = self.index.file(path).into_iter().flat_map(|file| listed(&self.index, file));
        self.describe_all(symbols)
    }

    /// What the name at this place defines or refers to. A union-typed receiver can give several.
    pub fn definitions_at(&self, path: &Path, line: u32, byte_column: u32) -> Vec<Definition> {
        let Some(file) = self.index.file(path) else { return Vec::new() };
        let facts = &self.index[file].facts;
        let Some(offset) = facts.lines.offset(line, byte_column) else { return Vec::new() };
        let reference = facts.references_by_name.iter().find(|&&id| facts[id].span.touches(offset));
        if let Some(&reference) = reference
            && let Verdict::Resolved(symbols) =
                self.resolve(|resolver| resolver.verdict(file, reference))
        {
            return self.describe_all(symbols);
        }
        let def = facts.defs_by_name.iter().find(|&&id| facts[id].span.touches(offset));
        self.describe_all(def.map(|&def| SymbolId { file, def: facts.primary(def) }))
    }

    /// The listed definitions whose name passes `is_wanted`, by path and then in source order.
    pub fn search(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Definition> {
        let in_file = |file: FileId| {
            let facts = &self.index[file].facts;
            let is_wanted = &is_wanted;
            let defs = facts.defs_by_name.iter().copied();
            let defs = defs.filter(move |&def| {
                facts.is_listed(def) && is_wanted(facts.spelling(facts[def].name))
            });
            defs.map(move |def| SymbolId { file, def })
        };
        self.describe_all(self.index.files().flat_map(in_file))
    }

    /// The innermost listed definition around a place. `None` at the top level of a file.
    pub fn enclosing(&self, location: &Location) -> Option<Definition> {
        let (file, start) = (self.index.file(&location.path)?, location.range.start);
        let facts = &self.index[file].facts;
        let offset = facts.lines.offset(start.line, start.column)?;
        let around = facts.defs_by_name.iter().filter(|&&def| facts[def].extent.contains(offset));
        let listed = around
            .filter(|&&def| facts.is_listed(facts.primary(def)) && facts[def].span.start != offset);
        let def = listed
            .filter(|&&def| facts[def].extent != facts[def].span)
            .max_by_key(|&&def| facts[def].extent.start)?;
        Some(self.describe(SymbolId { file, def: facts.primary(*def) }))
    }

    pub fn references(&self, symbol: SymbolId) -> References {
        if !self.index.holds(symbol) {
            return References::default();
        }
        self.resolve(|resolver| find_references(&self.index, resolver, symbol))
    }

    /// The other places that declare or define the same thing, as a prototype and its function do.
    /// They are not among its references.
    pub fn counterparts(&self, symbol: SymbolId) -> Vec<Definition> {
        if !self.index.holds(symbol) {
            return Vec::new();
        }
        let mut found = self.resolve(|resolver| resolver.counterparts(symbol));
        found.retain(|&other| other != symbol);
        self.describe_all(found)
    }

    /// What the text of a definition refers to outside itself.
    pub fn dependencies(&self, symbol: SymbolId) -> Dependencies {
        if !self.index.holds(symbol) {
            return Dependencies::default();
        }
        self.dependencies_within(symbol.file, self.index[symbol].extent)
    }

    /// What a file refers to in other files.
    pub fn file_dependencies(&self, path: &Path) -> Dependencies {
        self.index
            .file(path)
            .map(|file| self.dependencies_within(file, Span::new(0, u32::MAX)))
            .unwrap_or_default()
    }

    /// The project's types that a type inherits from or implements, directly or not. For a member,
    /// the members of those that it overrides. A call through one of them may reach `symbol`.
    pub fn overridden(&self, symbol: SymbolId) -> Vec<Definition> {
        if !self.index.holds(symbol) {
            return Vec::new();
        }
        self.describe_all(self.resolve(|resolver| resolver.overridden(symbol)))
    }

    /// The reverse of [`Graph::overridden`]: subtypes of a type, or overrides of a member.
    pub fn implementations(&self, symbol: SymbolId) -> Vec<Definition> {
        if !self.index.holds(symbol) {
            return Vec::new();
        }
        self.describe_all(self.resolve(|resolver| resolver.heirs(symbol)))
    }

    fn dependencies_within(&self, file: FileId, extent: Span) -> Dependencies {
        let (index, facts) = (&self.index, &self.index[file].facts);
        let mut references: Vec<RefId> = facts.references_by_name.to_vec();
        references
            .retain(|&id| !facts[id].span.is_empty() && extent.contains(facts[id].span.start));
        references.sort_unstable_by_key(|&id| facts[id].span.start);
        let verdicts: Vec<_> = self
            .resolve(|resolver| references.iter().map(|&id| resolver.verdict(file, id)).collect());

        let (mut found, mut places) = (Dependencies::default(), FxHashMap::default());
        for (reference, verdict) in references.into_iter().map(|id| &facts[id]).zip(verdicts) {
            match verdict {
                Verdict::Resolved(symbols) => {
                    for symbol in symbols {
                        let is_inside =
                            symbol.file == file && extent.contains(index[symbol].span.start);
                        if !is_inside && index[symbol.file].facts.is_listed(symbol.def) {
                            let place = *places.entry(symbol).or_insert_with(|| {
                                found.resolved.push((self.describe(symbol), Vec::new()));
                                found.resolved.len() - 1
                            });
                            found.resolved[place].1.push(locate(index, file, reference.span));
                        }
                    }
                }
                Verdict::External => {}
                Verdict::Ambiguous(_) | Verdict::Unresolved => {
                    if reference.call != crate::facts::UNKNOWN
                        && namesakes(index, reference.name).any(|one| index[one].kind != Kind::Key)
                    {
                        found.possible.push(facts.spelling(reference.name).to_owned());
                    }
                }
            }
        }
        found.possible.sort_unstable();
        found.possible.dedup();
        found
    }

    fn describe_all(&self, symbols: impl IntoIterator<Item = SymbolId>) -> Vec<Definition> {
        let mut definitions: Vec<_> =
            symbols.into_iter().map(|symbol| self.describe(symbol)).collect();
        definitions.sort_by(|one, other| one.location.cmp(&other.location));
        definitions
    }

    pub(crate) fn describe(&self, id: SymbolId) -> Definition {
        let (facts, def) = (&self.index[id.file].facts, &self.index[id]);
        let owners = || facts.outward(def.scope).filter_map(|scope| facts[scope].owner);
        let mut path: Vec<_> = [id.def]
            .into_iter()
            .chain(owners())
            .map(|def| facts.spelling(facts[def].name))
            .collect();
        path.retain(|name| !name.is_empty());
        path.reverse();
        Definition {
            id,
            name: facts.spelling(def.name).to_owned(),
            qualified_name: path.join("."),
            kind: def.kind,
            signature: def.signature.to_string(),
            location: locate(&self.index, id.file, def.span),
            extent: facts.lines.range(def.extent),
            parent: owners()
                .find(|&owner| facts.is_listed(owner))
                .map(|def| SymbolId { def, ..id }),
        }
    }
}

pub(crate) fn locate(index: &Index, file: FileId, span: Span) -> Location {
    Location { path: index[file].path.clone(), range: index[file].facts.lines.range(span) }
}

pub(crate) fn listed(index: &Index, file: FileId) -> impl Iterator<Item = SymbolId> {
    let facts = &index[file].facts;
    (0..facts.defs.len() as u32)
        .map(DefId)
        .filter(|&def| facts.is_listed(def))
        .map(move |def| SymbolId { file, def })
}

/// The listed definitions with this name.
pub(crate) fn namesakes(index: &Index, name: Name) -> impl Iterator<Item = SymbolId> {
    index.mentioning(name).iter().flat_map(move |&file| {
        let facts = &index[file].facts;
        facts
            .defs_named(name)
            .iter()
            .filter(|&&def| facts.is_listed(def))
            .map(move |&def| SymbolId { file, def })
    })
}

fn find_references(index: &Index, resolver: &mut Resolver, symbol: SymbolId) -> References {
    let (home, def) = (&index[symbol.file], &index[symbol]);
    let is_local = matches!(home.facts[def.scope].kind, ScopeKind::Function | ScopeKind::Block);
    let (mut found, mut pending, mut seen) =
        (References::default(), vec![def.name], FxHashSet::from_iter([def.name]));
    let definitions = resolver.definitions(symbol);
    let is_meant = |symbols: &[SymbolId]| symbols.iter().any(|one| definitions.contains(one));
    while let Some(name) = pending.pop() {
        let take = |mention: &Mention| {
            let list = match &mention.verdict {
                Verdict::Resolved(symbols) if is_meant(symbols) => {
                    let aliases = index[mention.file].facts.new_names_of(mention.id);
                    pending.extend(aliases.filter(|&name| seen.insert(name)));
                    &mut found.resolved
                }
                Verdict::Ambiguous(symbols) if is_meant(symbols) => &mut found.possible,
                Verdict::Unresolved
                    if name == def.name && !is_local && mention.spaces.has(def.spaces) =>
                {
                    &mut found.possible
                }
                _ => return,
            };
            if !mention.span.is_empty() && (mention.file, mention.span) != (symbol.file, def.span) {
                list.push(mention.location(index));
            }
        };
        match is_local {
            true => resolver.uses_in(symbol.file, name).iter().for_each(take),
            false => resolver.uses_of(home.language.family, name).for_each(take),
        }
    }
    for locations in [&mut found.resolved, &mut found.possible] {
        // The uses of one name come sorted, and comparing paths is slow.
        if seen.len() > 1 {
            locations.sort();
        }
        locations.dedup_by(|one, other| one.range == other.range && one.path == other.path);
    }
    found
}
