//! Finding a name in scopes, imports, modules and namespaces.
//!
//! At each scope, from the inside out: its definitions, the rest of its namespace, its wildcard
//! imports. After the outermost: the global namespace, then the prelude.

use std::collections::VecDeque;

use super::ty::{Entity, Group, Module, Sought, Ty};
use super::{Entities, Resolver};
use crate::facts::{
    Def, DefId, Expr, FILE_SCOPE, Flags, Kind, Name, RefId, ScopeId, ScopeKind, Spaces,
};
use crate::index::{FileId, SymbolId};
use crate::language::ModuleTarget;

impl Resolver<'_> {
    /// Everything that a reference may mean; nothing if it is unresolved.
    pub(super) fn bind(&mut self, file: FileId, id: RefId) -> Entities {
        self.memoised(
            |memo| &mut memo.references,
            (file, id),
            |this| {
                let facts = this.facts(file);
                let reference = &facts[id];
                let sought = this.sought(file, reference.name, reference.spaces);
                let Some(receiver) = reference.receiver else {
                    let mut found = this.lexical(file, id, sought);
                    // With an implicit `this`, it could still be a member that was not found.
                    let language = this.language(file);
                    if found.is_empty()
                        && language.closed_namespaces
                        && !language.bare_members.in_methods
                    {
                        found.push(Entity::external(reference.name));
                    }
                    return found.into();
                };
                let receiver = this.value(file, receiver);
                let mut found = match &receiver {
                    Ty::Module(namespace @ Module::Namespace(_)) => {
                        this.members_seen_from(file, namespace.clone(), sought)
                    }
                    _ => this.members(&receiver, sought),
                };
                if found.is_empty()
                    && let Ty::Module(Module::Namespace(namespace)) = receiver
                    && this.language(file).closed_namespaces
                {
                    if namespace == Name::NONE {
                        found = this.standard(sought);
                    }
                    if found.is_empty() {
                        found.push(Entity::external(reference.name));
                    }
                }
                this.sift_extensions(file, id, sought, &mut found);
                this.add_extension_methods(file, id, &receiver, &mut found);
                if found.is_empty() {
                    found.extend(
                        this.submodule(file, &receiver, facts.spelling(reference.name))
                            .map(Entity::Value),
                    );
                }
                found.into()
            },
        )
    }

    pub(super) fn sought(&self, file: FileId, name: Name, spaces: Spaces) -> Sought {
        Sought { name, spaces, prelude: self.index[file].prelude }
    }

    pub(super) fn lexical(&mut self, file: FileId, id: RefId, sought: Sought) -> Vec<Entity> {
        let (facts, language) = (self.facts(file), self.language(file));
        let (reference, mut in_function) = (&facts[id], false);
        for scope in facts.outward(reference.scope) {
            let kind = facts[scope].kind;
            if kind == ScopeKind::Module && language.inherited_names_last {
                let found = self.inherited(file, reference.scope, sought);
                if !found.is_empty() {
                    return found;
                }
            }
            let sees_members =
                kind != ScopeKind::Members || language.bare_members.in_body && !in_function;
            let is_visible = |def: &Def| {
                def.spaces.has(sought.spaces)
                    && def.visible_from <= reference.span.start
                    && !def.flags.has(Flags::EXPORT_ONLY | Flags::ASSIGNED)
                    && (sees_members
                        && !(kind == ScopeKind::Members && language.bare_members.in_methods)
                        || def.kind == Kind::TypeParameter)
            };
            let visible = || {
                facts
                    .defs_in(scope, sought.name)
                    .iter()
                    .copied()
                    .filter(|&def| is_visible(&facts[def]))
            };
            let latest = visible().map(|def| facts[def].visible_from).max();
            let defs = visible().filter(|&def| Some(facts[def].visible_from) == latest);
            let mut found = self.entities(defs.map(|def| SymbolId { file, def }), sought.spaces);

            // What a file adds to a namespace hides nothing that it includes.
            if language.translation_units && facts.shared.iter().any(|part| part.0 == scope) {
                found.clear();
            }
            if found.is_empty()
                && kind == ScopeKind::Members
                && language.bare_members.in_methods
                && let Some(def) = facts[scope].owner
            {
                let receiver = self.this(SymbolId { file, def });
                found = self.members(&receiver, sought);
                found.retain(|entity| !entity.is_external());
                self.sift_extensions(file, id, sought, &mut found);
            }
            for (_, namespace) in self.index[file].shared().filter(|part| part.0 == scope) {
                if found.is_empty() {
                    found = self.members_seen_from(file, Module::Namespace(namespace), sought);
                }
            }
            if found.is_empty() && !facts.wildcards.is_empty() {
                found = self.through_wildcards(file, scope, id, sought);
            }
            if !found.is_empty() {
                return found;
            }
            in_function |= matches!(kind, ScopeKind::Function | ScopeKind::Members);
            if kind == ScopeKind::Module {
                break;
            }
        }
        let mut found = self.members_seen_from(file, Module::Namespace(Name::NONE), sought);
        if found.is_empty() && language.translation_units {
            found = self.beside_arguments(file, reference.call, sought);
        }
        if found.is_empty() {
            found = self.standard(sought);
        }
        if found.is_empty() && language.bare_modules && sought.spaces.has(Spaces::TYPE) {
            let module = self.module(file, sought.name);
            found.extend(module.is_known().then_some(Entity::Value(module)));
        }
        found
    }

    /// A member of the innermost type around `scope`.
    fn inherited(&mut self, file: FileId, scope: ScopeId, sought: Sought) -> Vec<Entity> {
        let facts = self.facts(file);
        let members = facts.outward(scope).find(|&scope| facts[scope].kind == ScopeKind::Members);
        let Some(def) = members.and_then(|scope| facts[scope].owner) else { return Vec::new() };
        let receiver = self.this(SymbolId { file, def });
        self.declared_members(&receiver, sought)
    }

    /// What is nested in a type whose body is shared as a namespace, from all files at once.
    pub(super) fn nested_in(&mut self, owner: SymbolId, sought: Sought) -> Vec<Entity> {
        let body = self.index[owner].body.filter(|_| sought.spaces == Spaces::TYPE);
        let shared = self.index[owner.file].shared().find(|part| Some(part.0) == body);
        shared.map_or_else(Vec::new, |(_, namespace)| {
            self.module_members(Module::Namespace(namespace), sought).to_vec()
        })
    }

    fn through_wildcards(
        &mut self,
        file: FileId,
        scope: ScopeId,
        id: RefId,
        sought: Sought,
    ) -> Vec<Entity> {
        let facts = self.facts(file);
        let wildcards = || facts.wildcards.iter().filter(|wildcard| wildcard.scope == scope);
        // A wildcard's own path sees only earlier wildcards. Otherwise each would wait for all others.
        let root = |mut expr| loop {
            let head = facts.head(expr)?;
            match facts[head].receiver {
                Some(receiver) => expr = receiver,
                None => return Some(head),
            }
        };
        let spells_wildcard = wildcards().any(|wildcard| root(wildcard.source) == Some(id));
        for wildcard in wildcards().rev().filter(|wildcard| !wildcard.hidden.contains(&sought.name))
        {
            let comes_later = spells_wildcard && wildcard.after > id.0;
            if !wildcard.flags.has(Flags::EXPORT_ONLY) && !comes_later {
                let source = self.value(file, wildcard.source);
                // Of a module that is not in the project, it is not known whether it has the name.
                if !matches!(source, Ty::External { .. }) {
                    let mut found = self.wildcard_members(file, &source, sought);
                    if !matches!(source, Ty::Module(_)) {
                        self.sift_extensions(file, id, sought, &mut found);
                    }
                    if !found.is_empty() {
                        return found;
                    }
                }
            }
        }
        Vec::new()
    }

    fn wildcard_members(&mut self, file: FileId, source: &Ty, sought: Sought) -> Vec<Entity> {
        match source {
            Ty::Module(module) => self.members_seen_from(file, module.clone(), sought),
            other => self.declared_members(other, sought),
        }
    }

    pub(super) fn standard(&mut self, sought: Sought) -> Vec<Entity> {
        self.module_members(Module::Scope(sought.prelude, FILE_SCOPE), sought).to_vec()
    }

    /// What a module offers under a name: its own definitions, or else the nearest re-export.
    pub(super) fn module_members(&mut self, module: Module, sought: Sought) -> Entities {
        self.memoised(
            |memo| &mut memo.module_members,
            (module.clone(), sought),
            |this| {
                let (mut seen, mut queue) =
                    (rustc_hash::FxHashSet::from_iter([module.clone()]), VecDeque::from([module]));
                while let Some(module) = queue.pop_front() {
                    let parts = this.parts(&module, sought);
                    let offered = parts.iter().flat_map(|&(file, scope)| {
                        let facts = &this.index[file].facts;
                        let is_offered =
                            move |def: &&DefId| !facts[**def].flags.has(Flags::PRIVATE);
                        facts
                            .defs_in(scope, sought.name)
                            .iter()
                            .filter(is_offered)
                            .map(move |&def| SymbolId { file, def })
                    });
                    let offered: Vec<_> = offered.collect();
                    let found = this.entities(offered, sought.spaces);
                    if !found.is_empty() {
                        return found.into();
                    }
                    if let Module::Namespace(outer) = module
                        && let inner = outer.join(sought.name)
                        && !this
                            .index
                            .namespace(this.language(sought.prelude).family, inner)
                            .is_empty()
                    {
                        return [Entity::Value(Ty::Module(Module::Namespace(inner)))].into();
                    }
                    for (file, scope) in parts {
                        let wildcards = this.facts(file).wildcards.iter();
                        for wildcard in wildcards.filter(|wildcard| {
                            wildcard.scope == scope
                                && !wildcard.flags.has(Flags::PRIVATE)
                                && !wildcard.hidden.contains(&sought.name)
                        }) {
                            match this.value(file, wildcard.source) {
                                Ty::Module(next) => {
                                    queue.extend(seen.insert(next.clone()).then_some(next))
                                }
                                other => match this.declared_members(&other, sought) {
                                    found if found.is_empty() => {}
                                    found => return found.into(),
                                },
                            }
                        }
                    }
                }
                Entities::default()
            },
        )
    }

    /// The scopes that make up a module.
    fn parts(&self, module: &Module, sought: Sought) -> Vec<(FileId, ScopeId)> {
        let family = self.language(sought.prelude).family;
        match module {
            Module::Scope(file, scope) => vec![(*file, *scope)],
            Module::Files(files) => files.iter().map(|&file| (file, FILE_SCOPE)).collect(),
            Module::Namespace(name) => self.index.namespace(family, *name).to_vec(),
            Module::Tree(path) => {
                let (index, files) = (self.index, self.index.mentioning(sought.name).iter());
                let is_part = |file: &&FileId| {
                    index[**file].language.family == family && index[**file].path.starts_with(path)
                };
                let mut parts: Vec<_> =
                    files.filter(is_part).map(|&file| (file, FILE_SCOPE)).collect();
                let wide = index.namespace(family, Name::TREE_WIDE).iter();
                parts.extend(wide.filter(|part| index[part.0].path.starts_with(path)));
                parts.sort_by_key(|part| &index[part.0].path);
                parts
            }
            Module::Folder(_) => Vec::new(),
        }
    }

    /// What these namesakes stand for in `spaces`, with imports followed to their ends.
    pub(super) fn entities(
        &mut self,
        symbols: impl IntoIterator<Item = SymbolId>,
        spaces: Spaces,
    ) -> Vec<Entity> {
        let (mut own, mut found) = (Vec::new(), Vec::new());
        for symbol in symbols {
            match &self.index[symbol] {
                def if !def.spaces.has(spaces) => {}
                def if def.kind == Kind::Import => found.extend(self.follow(symbol, spaces)),
                _ => own.push(symbol),
            }
        }
        if !own.is_empty() {
            found.insert(0, Entity::Defs(Group::of(own)));
        }
        found
    }

    fn follow(&mut self, import: SymbolId, spaces: Spaces) -> Vec<Entity> {
        let (index, value) = (self.index, self.index[import].value);
        let mut found = match self.facts(import.file)[value] {
            Expr::Reference(reference) => self.bind(import.file, reference).to_vec(),
            Expr::Def(def) => vec![Entity::Defs(Group::of([SymbolId { def, ..import }]))],
            _ => vec![Entity::Value(self.value(import.file, value))],
        };
        found.retain_mut(|entity| match entity {
            Entity::Defs(group) => {
                group.targets.retain(|target| index[target.symbol].spaces.has(spaces));
                !group.targets.is_empty()
            }
            Entity::Value(ty) => ty.is_known(),
        });
        found
    }

    pub(super) fn module(&mut self, file: FileId, specifier: Name) -> Ty {
        let index = self.index;
        let locate = || {
            let target =
                (index[file].language.module)(index, file, index[file].facts.spelling(specifier));
            module_type(target, specifier)
        };
        self.memo.modules.entry((file, specifier)).or_insert_with(locate).clone()
    }

    fn submodule(&self, file: FileId, parent: &Ty, name: &str) -> Option<Ty> {
        let path = match parent {
            Ty::Module(Module::Scope(parent, FILE_SCOPE)) => &self.index[*parent].path,
            Ty::Module(Module::Folder(path)) => path,
            _ => return None,
        };
        (self.language(file).submodule)(self.index, path, name)
            .map(|target| module_type(target, Name::of(name)))
    }
}

fn module_type(target: ModuleTarget, name: Name) -> Ty {
    match target {
        ModuleTarget::File(file) => Ty::Module(Module::Scope(file, FILE_SCOPE)),
        ModuleTarget::Files(files) => Ty::Module(Module::Files(files.into())),
        ModuleTarget::Folder(path) => Ty::Module(Module::Folder(path.into())),
        ModuleTarget::Tree(path) => Ty::Module(Module::Tree(path.into())),
        ModuleTarget::Standard => Ty::External { name, is_standard: true },
        ModuleTarget::External => Ty::External { name, is_standard: false },
        ModuleTarget::Missing => Ty::Unknown,
    }
}
