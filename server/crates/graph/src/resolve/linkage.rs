//! Languages with translation units: a file sees only what it includes, and a declaration there
//! stands for a definition that may be anywhere.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::members::prefer;
use super::ty::{Entity, Module, Sought, Ty};
use super::{FUEL, Resolver};
use crate::facts::{Expr, ExprId, Flags, Kind, Name, ScopeKind, Spaces};
use crate::index::{FileId, SymbolId};
use crate::reads::Reads;

type Files = Arc<FxHashSet<FileId>>;

#[derive(Default)]
pub(super) struct Units {
    /// A file with all that it includes, directly or not.
    included: FxHashMap<FileId, Files>,
    /// All that is included by any file that includes this one.
    companions: FxHashMap<FileId, Files>,
    includers: Option<FxHashMap<FileId, Vec<FileId>>>,
}

/// What a declaration and its definition are both members of.
#[derive(PartialEq)]
enum Home {
    Namespace(Name),
    Type(SymbolId),
}

fn reachable(
    start: impl IntoIterator<Item = FileId>,
    mut next: impl FnMut(FileId) -> Vec<FileId>,
) -> FxHashSet<FileId> {
    let (mut pending, mut seen) = (Vec::from_iter(start), FxHashSet::default());
    while let Some(file) = pending.pop() {
        if seen.insert(file) {
            pending.extend(next(file));
        }
    }
    seen
}

impl Resolver<'_> {
    fn includes(&mut self, file: FileId) -> Vec<FileId> {
        let includes = self.facts(file).includes.iter();
        includes
            .filter_map(|&specifier| match self.module(file, specifier) {
                Ty::Module(Module::Scope(header, _)) => Some(header),
                _ => None,
            })
            .collect()
    }

    fn included(&mut self, file: FileId) -> Files {
        Reads::ALL.note();
        if let Some(known) = self.memo.units.included.get(&file) {
            return known.clone();
        }
        let files = Arc::new(reachable([file], |file| self.includes(file)));
        self.memo.units.included.insert(file, files.clone());
        files
    }

    fn companions(&mut self, file: FileId) -> Files {
        Reads::ALL.note();
        if let Some(known) = self.memo.units.companions.get(&file) {
            return known.clone();
        }
        let includers = self.memo.units.includers.take().unwrap_or_else(|| {
            let mut includers = FxHashMap::<_, Vec<_>>::default();
            for includer in self.index.files() {
                for header in self.includes(includer) {
                    includers.entry(header).or_default().push(includer);
                }
            }
            includers
        });
        let above = reachable([file], |file| includers.get(&file).cloned().unwrap_or_default());
        let files = Arc::new(reachable(above, |file| self.includes(file)));
        self.memo.units.includers = Some(includers);
        self.memo.units.companions.insert(file, files.clone());
        files
    }

    /// The definitions with this name, anywhere, in the order of their paths.
    fn named(&self, name: Name, in_file: impl Fn(FileId) -> bool) -> Vec<SymbolId> {
        let mut files = self.index.mentioning(name).to_vec();
        files.retain(|&file| in_file(file) && !self.facts(file).defs_named(name).is_empty());
        files.sort_unstable_by_key(|&file| &self.index[file].path);
        let defs =
            |file| self.facts(file).defs_named(name).iter().map(move |&def| SymbolId { file, def });
        files.into_iter().flat_map(defs).filter(|&symbol| !self.is_extension(symbol)).collect()
    }

    fn namespace_of(&self, symbol: SymbolId) -> Option<Name> {
        let scope = self.index[symbol].scope;
        self.index[symbol.file].shared().find(|part| part.0 == scope).map(|part| part.1)
    }

    /// The members of a module that `file` can see.
    pub(super) fn members_seen_from(
        &mut self,
        file: FileId,
        module: Module,
        sought: Sought,
    ) -> Vec<Entity> {
        match module {
            Module::Namespace(name) if self.language(file).translation_units => {
                self.visible_members(file, name, sought)
            }
            _ => self.module_members(module, sought).to_vec(),
        }
    }

    fn visible_members(&mut self, file: FileId, namespace: Name, sought: Sought) -> Vec<Entity> {
        let members = self.memoised(
            |memo| &mut memo.visible_members,
            (file, namespace, sought),
            |this| {
                let included = this.included(file);
                let mut found = this.members_in(&included, namespace, sought);
                // The name in a using-directive must not wait for all the other directives.
                if found.is_empty() && sought.spaces.has(Spaces::TYPE | Spaces::VALUE) {
                    found = this.through_directives(&included, namespace, sought);
                }
                // A header may rely on what is included before it, and a macro on where it is used.
                if found.is_empty() {
                    let companions = this.companions(file);
                    found = this.members_in(&companions, namespace, sought);
                }
                found.into()
            },
        );
        members.to_vec()
    }

    fn members_in(&mut self, files: &Files, namespace: Name, sought: Sought) -> Vec<Entity> {
        let index = self.index;
        let mut symbols = self.named(sought.name, |file| files.contains(&file));
        symbols.retain(|&symbol| {
            index[symbol].spaces.has(sought.spaces) && self.namespace_of(symbol) == Some(namespace)
        });
        // The function `stat` hides `struct stat`.
        if sought.spaces.has(Spaces::VALUE) {
            prefer(&mut symbols, |symbol| !index[symbol].kind.is_type());
        }
        let symbols = self.with_types_defined(symbols);
        self.entities(symbols, sought.spaces)
    }

    /// Puts its definition for each declared type. A function stays as declared, with its defaults.
    pub(super) fn with_types_defined(&mut self, symbols: Vec<SymbolId>) -> Vec<SymbolId> {
        let (mut kept, mut hidden) = (Vec::new(), Vec::new());
        for symbol in symbols {
            let definitions = self.linked(symbol);
            if self.index[symbol].kind.is_type() && !definitions.is_empty() {
                kept.extend(definitions.iter());
            } else {
                hidden.extend(definitions.iter().copied().filter(|&other| other != symbol));
                kept.push(symbol);
            }
        }
        let mut seen = FxHashSet::from_iter(hidden);
        kept.retain(|&symbol| seen.insert(symbol));
        kept
    }

    fn through_directives(
        &mut self,
        files: &Files,
        namespace: Name,
        sought: Sought,
    ) -> Vec<Entity> {
        let index = self.index;
        let mut users: Vec<_> =
            files.iter().copied().filter(|&user| !index[user].facts.wildcards.is_empty()).collect();
        users.sort_unstable_by_key(|&user| &index[user].path);
        let (mut namespaces, mut next, mut found) = (vec![namespace], 0, Vec::new());
        while let Some(&namespace) = namespaces.get(next) {
            next += 1;
            for &user in &users {
                for wildcard in &index[user].facts.wildcards {
                    if index[user].shared().any(|part| part == (wildcard.scope, namespace))
                        && let Ty::Module(Module::Namespace(used)) =
                            self.value(user, wildcard.source)
                        && !namespaces.contains(&used)
                    {
                        namespaces.push(used);
                        found.extend(self.members_in(files, used, sought));
                    }
                }
            }
        }
        found
    }

    /// The functions of this name in the namespaces of a call's arguments' types.
    pub(super) fn beside_arguments(
        &mut self,
        file: FileId,
        call: ExprId,
        sought: Sought,
    ) -> Vec<Entity> {
        let facts = self.facts(file);
        let Expr::Call { arguments, .. } = facts[call] else { return Vec::new() };
        let (mut namespaces, mut symbols) = (Vec::new(), Vec::new());
        for &argument in &facts[arguments] {
            self.value(file, argument).any(&mut |part| {
                if let Ty::Instance(symbol, _) = part
                    && !self.index.is_prelude(symbol.file)
                {
                    namespaces.extend(self.namespace_of(*symbol));
                }
                false
            });
        }
        namespaces.sort_unstable();
        namespaces.dedup();
        for namespace in namespaces {
            for entity in self.visible_members(file, namespace, sought) {
                let Entity::Defs(group) = entity else { continue };
                symbols.extend(group.targets.iter().map(|target| target.symbol));
            }
        }
        symbols.retain(|&symbol| self.index[symbol].kind == Kind::Function);
        self.entities(symbols, sought.spaces)
    }

    fn home(&mut self, symbol: SymbolId) -> Option<Home> {
        let scope = &self.facts(symbol.file)[self.index[symbol].scope];
        if scope.kind != ScopeKind::Members {
            // A declaration in a function's body is of something global.
            let is_declaration = self.index[symbol].flags.has(Flags::DECLARATION);
            return self
                .namespace_of(symbol)
                .or(is_declaration.then_some(Name::NONE))
                .map(Home::Namespace);
        }
        let owner = self.owner(symbol)?;
        if !self.is_extension(owner) {
            return Some(Home::Type(owner));
        }
        match self.value(owner.file, self.index[owner].declared) {
            Ty::Module(Module::Namespace(name)) => Some(Home::Namespace(name)),
            spelled => match self.instance(&spelled).alternatives().first()? {
                Ty::Instance(owner, _) => Some(Home::Type(*owner)),
                _ => None,
            },
        }
    }

    /// What a symbol stands for: itself, unless it is the declaration of something that the project
    /// defines. Several are alternatives, as for two platforms; none means that it cannot be told.
    pub(super) fn linked(&mut self, symbol: SymbolId) -> Arc<[SymbolId]> {
        if !self.index[symbol].flags.has(Flags::DECLARATION) || self.index.is_prelude(symbol.file) {
            return [symbol].into();
        }
        self.memoised(|memo| &mut memo.links, symbol, |this| this.link(symbol).into())
    }

    fn link(&mut self, symbol: SymbolId) -> Vec<SymbolId> {
        let (index, def) = (self.index, &self.index[symbol]);
        let (home, family) = (self.home(symbol), self.language(symbol.file).family);
        let mut found = self.named(def.name, |file| index[file].language.family == family);
        found.retain(|&other| {
            let other_def = &index[other];
            !other_def.flags.has(Flags::DECLARATION)
                && !matches!(other_def.kind, Kind::Macro | Kind::Import | Kind::Alias)
                && other_def.spaces == def.spaces
                && other_def.kind.is_callable() == def.kind.is_callable()
                && self.home(other) == home
        });
        if !prefer(&mut found, |other| index[other].shape == def.shape) {
            // Its types may be spelled another way, unless that is how another overload is declared.
            let facts = self.facts(symbol.file);
            let overloads = facts.defs_in(def.scope, def.name);
            found.retain(|&other| {
                index[other].parameters.len == def.parameters.len
                    && overloads.iter().all(|&overload| facts[overload].shape != index[other].shape)
            });
        }
        if prefer(&mut found, |other| other.file == symbol.file) {
            return found;
        }
        let is_private = |symbol: SymbolId| index[symbol].flags.has(Flags::PRIVATE);
        let included = self.included(symbol.file);
        let mut sharing = found.clone();
        sharing.retain(|&other| {
            included.contains(&other.file)
                || is_private(other) == is_private(symbol)
                    && self.included(other.file).contains(&symbol.file)
        });
        if !sharing.is_empty() {
            return sharing;
        }
        found.retain(|&other| !is_private(other) && !is_private(symbol));
        index.keep_nearest(symbol.file, &mut found, |other| other.file);
        match found[..] {
            [] => vec![symbol],
            [first, .., last] if first.file != last.file => Vec::new(),
            _ => found,
        }
    }

    /// Whether no call could tell these apart: they are declared twice, or differ only in `const`.
    pub(super) fn are_one_function(&self, symbols: &[SymbolId]) -> bool {
        symbols.windows(2).all(|pair| {
            self.language(pair[0].file).translation_units
                && self.index[pair[0]].shape == self.index[pair[1]].shape
        })
    }

    /// The definitions that a symbol stands for; itself if it is one, or if they are not known.
    pub(crate) fn definitions(&mut self, symbol: SymbolId) -> Vec<SymbolId> {
        self.fuel = FUEL;
        let linked = self.linked(symbol);
        if linked.is_empty() { vec![symbol] } else { linked.to_vec() }
    }

    /// All declarations and definitions of what a symbol stands for.
    pub(crate) fn counterparts(&mut self, symbol: SymbolId) -> Vec<SymbolId> {
        let definitions = self.definitions(symbol).into_iter();
        let mut found: Vec<_> = definitions.flat_map(|one| self.declarations(one)).collect();
        for declaration in found.clone() {
            found.extend(self.definitions(declaration));
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The declarations that stand for a definition.
    pub(super) fn declarations(&mut self, definition: SymbolId) -> Vec<SymbolId> {
        let index = self.index;
        if !index[definition.file].language.translation_units {
            return Vec::new();
        }
        let mut found = self.named(index[definition].name, |_| true);
        found.retain(|&other| other != definition && self.definitions(other).contains(&definition));
        found
    }
}
