//! The facts of all files, and the few tables that find them by path, name or namespace.
//!
//! Nothing here is resolved, so replacing one file touches only that file's entries. Whatever
//! bears on an answer is ordered by path, never by when it was added.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::facts::{Def, DefId, Facts, Kind, Name, ScopeId};
use crate::language::{Language, Manifest};
use crate::reads::Reads;
use crate::syntax::Trees;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileId(u32);

/// Identifies a definition until the graph next changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId {
    pub(crate) file: FileId,
    pub(crate) def: DefId,
}

pub(crate) struct File {
    pub path: Arc<Path>,
    pub language: &'static Language,
    pub facts: Facts,
    /// Its language's prelude, which may be this very file.
    pub prelude: FileId,
}

impl File {
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// The scopes that are parts of namespaces.
    pub(crate) fn shared(&self) -> impl Iterator<Item = (ScopeId, Name)> {
        self.facts.shared.iter().copied()
    }
}

#[derive(Default)]
struct Folder {
    files: Vec<FileId>,
    /// How many files it holds at any depth.
    total: usize,
}

#[derive(Default)]
pub(crate) struct Index {
    files: Vec<File>,
    /// The slots of removed files.
    vacant: Vec<FileId>,
    by_path: FxHashMap<Arc<Path>, FileId>,
    by_file_name: FxHashMap<Name, Vec<FileId>>,
    /// By the language's first extension.
    preludes: FxHashMap<&'static str, FileId>,
    folders: FxHashMap<PathBuf, Folder>,
    mentions: FxHashMap<Name, Vec<FileId>>,
    /// By the name of the extended type.
    extensions: FxHashMap<Name, Vec<SymbolId>>,
    /// By family and full name.
    namespaces: FxHashMap<(Name, Name), Vec<(FileId, ScopeId)>>,
    /// The file that was last replaced.
    edited: Option<FileId>,
    pub manifests: BTreeMap<PathBuf, Manifest>,
}

impl std::ops::Index<FileId> for Index {
    type Output = File;
    fn index(&self, id: FileId) -> &File {
        let file = &self.files[id.0 as usize];
        // A prelude never changes, and is read so often that the files with its bit would suffer.
        if file.prelude != id {
            self.reads(id).note();
        }
        file
    }
}

impl std::ops::Index<SymbolId> for Index {
    type Output = Def;
    fn index(&self, id: SymbolId) -> &Def {
        &self[id.file].facts[id.def]
    }
}

fn file_name(path: &Path) -> Name {
    Name::of(&path.file_name().unwrap_or_default().to_string_lossy())
}

fn extensions_in(facts: &Facts) -> impl Iterator<Item = (DefId, Name)> {
    (0..)
        .zip(&facts.defs)
        .filter(|(_, def)| def.kind == Kind::Extension)
        .map(|(id, def)| (DefId(id), def.name))
}

fn withdraw<Key: Eq + std::hash::Hash, T>(
    table: &mut FxHashMap<Key, Vec<T>>,
    key: Key,
    goes: impl Fn(&T) -> bool,
) {
    if let Some(items) = table.get_mut(&key) {
        items.retain(|item| !goes(item));
        if items.is_empty() {
            table.remove(&key);
        }
    }
}

impl Index {
    /// Adds or replaces a file. Returns whether the layout changed: whether a specifier, a
    /// namespace or a type may now lead to other files than before.
    pub(crate) fn insert(
        &mut self,
        path: &Path,
        language: &'static Language,
        facts: Facts,
    ) -> bool {
        let layout = |facts: &Facts| {
            let is_sought = |def: &&Def| matches!(def.kind, Kind::Module | Kind::Extension);
            let defs: Vec<_> =
                facts.defs.iter().filter(is_sought).map(|def| (def.kind, def.name)).collect();
            (defs, facts.shared.iter().map(|part| part.1).collect::<Vec<_>>())
        };
        let layout_changed =
            self.file(path).is_none_or(|old| layout(&self[old].facts) != layout(&facts));
        let prelude = self.prelude(language);
        // A replaced file gets its own slot back.
        self.remove(path);
        let id = self.store(File { path: path.into(), language, facts, prelude });

        let file = &self.files[id.0 as usize];
        self.by_path.insert(file.path.clone(), id);
        self.by_file_name.entry(file_name(path)).or_default().push(id);
        for &(name, _) in &file.facts.names {
            self.mentions.entry(name).or_default().push(id);
        }
        for (scope, namespace) in file.shared() {
            let parts = self.namespaces.entry((language.family, namespace)).or_default();
            let place =
                parts.partition_point(|part| self.files[part.0.0 as usize].path <= file.path);
            parts.insert(place, (id, scope));
        }
        for (depth, ancestor) in path.ancestors().skip(1).enumerate() {
            let folder = self.folders.entry(ancestor.to_path_buf()).or_default();
            folder.total += 1;
            if depth == 0 {
                let place = folder
                    .files
                    .partition_point(|other| self.files[other.0 as usize].path < file.path);
                folder.files.insert(place, id);
            }
        }
        layout_changed
    }

    /// Returns whether the file was there.
    pub(crate) fn remove(&mut self, path: &Path) -> bool {
        let Some(id) = self.by_path.remove(path) else { return false };
        withdraw(&mut self.by_file_name, file_name(path), |&other| other == id);
        let file = &mut self.files[id.0 as usize];
        for &(name, _) in &file.facts.names {
            withdraw(&mut self.mentions, name, |&other| other == id);
        }
        for (_, name) in extensions_in(&file.facts) {
            withdraw(&mut self.extensions, name, |symbol| symbol.file == id);
        }
        for (_, namespace) in file.shared() {
            withdraw(&mut self.namespaces, (file.language.family, namespace), |part| part.0 == id);
        }
        for ancestor in path.ancestors().skip(1) {
            if let Some(folder) = self.folders.get_mut(ancestor) {
                folder.files.retain(|&other| other != id);
                folder.total -= 1;
                if folder.total == 0 {
                    self.folders.remove(ancestor);
                }
            }
        }
        file.facts = Facts::default();
        self.vacant.push(id);
        true
    }

    /// Makes `file` the one being edited. Gives what no kept result may have read.
    pub(crate) fn note_edit(&mut self, file: FileId) -> Reads {
        let before = self.reads(file);
        self.edited = Some(file);
        before.and(Reads::EDITED)
    }

    fn reads(&self, file: FileId) -> Reads {
        if self.edited == Some(file) { Reads::EDITED } else { Reads::of_file(file.0) }
    }

    fn next_id(&self) -> FileId {
        self.vacant.last().copied().unwrap_or(FileId(self.files.len() as u32))
    }

    fn store(&mut self, file: File) -> FileId {
        let id = self.next_id();
        match self.vacant.pop() {
            Some(_) => self.files[id.0 as usize] = file,
            None => self.files.push(file),
        }
        let file = &self.files[id.0 as usize];
        for (def, name) in extensions_in(&file.facts) {
            let extensions = self.extensions.entry(name).or_default();
            let place = extensions
                .partition_point(|other| self.files[other.file.0 as usize].path <= file.path);
            extensions.insert(place, SymbolId { file: id, def });
        }
        id
    }

    fn prelude(&mut self, language: &'static Language) -> FileId {
        let extension = language.extensions.first().copied().unwrap_or_default();
        if let Some(&id) = self.preludes.get(extension) {
            return id;
        }
        let (facts, prelude) =
            (language.facts(language.prelude, extension, &mut Trees::default()), self.next_id());
        self.preludes.insert(extension, prelude);
        self.store(File { path: Path::new("").into(), language, facts, prelude })
    }

    pub(crate) fn is_prelude(&self, file: FileId) -> bool {
        self[file].prelude == file
    }

    pub(crate) fn holds(&self, symbol: SymbolId) -> bool {
        self.files
            .get(symbol.file.0 as usize)
            .is_some_and(|file| (symbol.def.0 as usize) < file.facts.defs.len())
    }

    pub(crate) fn file(&self, path: &Path) -> Option<FileId> {
        self.by_path.get(path).copied()
    }

    /// In no order.
    pub(crate) fn files(&self) -> impl Iterator<Item = FileId> {
        self.by_path.values().copied()
    }

    /// In no order.
    pub(crate) fn files_ending_with(&self, suffix: &Path) -> Vec<FileId> {
        let named = self.by_file_name.get(&file_name(suffix)).into_iter().flatten().copied();
        named.filter(|&file| self[file].path.ends_with(suffix)).collect()
    }

    /// Keeps the items whose files share the most folders with `origin`.
    pub(crate) fn keep_nearest<T>(
        &self,
        origin: FileId,
        items: &mut Vec<T>,
        file: impl Fn(&T) -> FileId,
    ) {
        let nearness = |item: &T| {
            let folders = self[origin].folder().iter().zip(self[file(item)].folder());
            folders.take_while(|(one, other)| one == other).count()
        };
        let best = items.iter().map(nearness).max();
        items.retain(|item| Some(nearness(item)) == best);
    }

    /// Whether any indexed file lies under `path`.
    pub(crate) fn is_folder(&self, path: &Path) -> bool {
        self.folders.contains_key(path)
    }

    pub(crate) fn files_in(&self, folder: &Path) -> &[FileId] {
        self.folders.get(folder).map_or(&[], |folder| &folder.files)
    }

    /// The files in which a name occurs, in no order.
    pub(crate) fn mentioning(&self, name: Name) -> &[FileId] {
        Reads::ALL.note();
        self.mentions.get(&name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn extensions_named(&self, name: Name) -> &[SymbolId] {
        let extensions = self.extensions.get(&name).map_or(&[][..], Vec::as_slice);
        extensions.iter().for_each(|symbol| self.reads(symbol.file).note());
        extensions
    }

    pub(crate) fn namespace(&self, family: Name, name: Name) -> &[(FileId, ScopeId)] {
        let parts = self.namespaces.get(&(family, name)).map_or(&[][..], Vec::as_slice);
        parts.iter().for_each(|part| self.reads(part.0).note());
        parts
    }

    pub(crate) fn declares_module(&self, file: FileId, name: &str) -> bool {
        let facts = &self[file].facts;
        facts.defs_named(Name::of(name)).iter().any(|&id| facts[id].kind == Kind::Module)
    }

    /// The manifests with this file name, each with its folder.
    pub(crate) fn manifests_named<'a>(
        &'a self,
        name: &'a str,
    ) -> impl Iterator<Item = (&'a Path, &'a Manifest)> {
        let named = self.manifests.iter().filter(move |(path, _)| path.ends_with(name));
        named.filter_map(|(path, manifest)| Some((path.parent()?, manifest)))
    }
}
