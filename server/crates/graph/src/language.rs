//! The seam between a language and the rest of the graph.
//!
//! A language is one [`Language`] value: an extractor, a prelude, module rules, and a few switches
//! for the shared resolver. Start from [`Language::BASE`] and set what differs.

use std::path::{Component, Path, PathBuf};

use crate::builder::Builder;
use crate::facts::{Facts, Name, Spaces};
use crate::index::{FileId, Index};
use crate::syntax::{self, Trees};

pub(crate) struct Language {
    /// Languages of one family share namespaces and see each other's definitions.
    pub family: Name,
    /// Without the dot. The prelude is read as a file with the first.
    pub extensions: &'static [&'static str],
    /// Writes the facts of the builder's source, given the file's extension.
    pub extract: fn(&mut Builder, &str),
    /// The standard library's containers, in the language's own syntax. Its names are visible
    /// everywhere and are the members of [`ModuleTarget::Standard`].
    pub prelude: &'static str,

    /// What a specifier in this file names. Like `submodule`, it may depend only on which files
    /// exist, on manifests and on [`Index::declares_module`], since results outlive other edits.
    pub module: fn(&Index, FileId, &str) -> ModuleTarget,
    /// The module that is a member of the module at this path, though nothing there declares it.
    pub submodule: fn(&Index, &Path, &str) -> Option<ModuleTarget>,
    /// Whether a file of this name bears on module rules.
    pub is_manifest: fn(&str) -> bool,
    /// Reads such a file, given its path and text.
    pub manifest: fn(&Path, &str) -> Option<Manifest>,
    /// A name that nothing binds is tried as a module specifier.
    pub bare_modules: bool,
    /// A name that no scope or namespace has is from outside the project, not unresolved.
    pub closed_namespaces: bool,
    /// Of a namespace, a file sees only the parts that it includes.
    pub translation_units: bool,

    pub bare_members: BareMembers,
    /// A bare name may be a member that the innermost type inherits, if no scope around has it
    /// but the file's.
    pub inherited_names_last: bool,
    /// A type and its instances do not answer to each other's methods. Those of a
    /// [`Kind::Module`](crate::Kind::Module) may be mixed into either.
    pub separate_statics: bool,
    /// Functions of one name are distinct symbols, told apart by their arguments, and do not hide
    /// inherited ones.
    pub overloads: bool,
    /// A parameter is named by its label, or not at all, and arguments must have those labels in order.
    pub ordered_labels: bool,
    /// A type implements each interface whose methods it has, and of the members that it inherits,
    /// the one that is fewest bases away wins.
    pub method_sets: bool,
    /// A member of an extension is in effect only where this space has its name.
    pub extension_space: Option<Spaces>,
    /// Subtypes are all declared, so a call means the most specific overload that applies.
    pub nominal: Option<Nominal>,
    /// The member that takes the arguments when a type is called.
    pub constructor: Option<Name>,
    /// The member that takes the arguments when a value is called.
    pub call_operator: Option<Name>,
    /// The member whose type is searched for members that a type lacks.
    pub delegate: Option<Name>,
    /// The prelude's type whose members every value has.
    pub root_type: Option<Name>,
    /// The prelude's generic type whose members tuples have.
    pub tuple_type: Option<Name>,
}

/// The names in the prelude that bear on which overloads apply. Arrays are the `tuple_type`.
#[derive(Clone, Copy)]
pub(crate) struct Nominal {
    /// The type of `null`.
    pub null: Name,
    /// The supertype of the types that are never null and do not extend the root type.
    pub primitive: Name,
    /// The field whose type a value turns into if it must, as by boxing.
    pub conversion: Name,
}

/// Where the members of a type can be named without a receiver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct BareMembers {
    /// Its own members, directly in its body.
    pub in_body: bool,
    /// All members, inherited ones too, anywhere inside it: an implicit `this`.
    pub in_methods: bool,
}

impl Language {
    pub(crate) const BASE: Self = Self {
        family: Name::NONE,
        extensions: &[],
        extract: |_, _| {},
        prelude: "",
        module: |_, _, _| ModuleTarget::External,
        submodule: |_, _, _| None,
        is_manifest: |_| false,
        manifest: |_, _| None,
        bare_modules: false,
        closed_namespaces: false,
        translation_units: false,
        bare_members: BareMembers { in_body: false, in_methods: false },
        inherited_names_last: false,
        separate_statics: false,
        overloads: false,
        ordered_labels: false,
        method_sets: false,
        extension_space: None,
        nominal: None,
        constructor: None,
        call_operator: None,
        delegate: None,
        root_type: None,
        tuple_type: None,
    };

    /// `trees` saves work on the next text of the same file, and changes no fact.
    pub(crate) fn facts(&self, source: &str, extension: &str, trees: &mut Trees) -> Facts {
        let mut builder = Builder::new(source, trees);
        // An extractor that panicked may have left its own.
        syntax::take_errors();
        (self.extract)(&mut builder, extension);
        Facts { errors: syntax::take_errors(), ..builder.finish() }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum ModuleTarget {
    File(FileId),
    /// Files whose top levels make up one module.
    Files(Vec<FileId>),
    /// A folder that offers nothing but its submodules.
    Folder(PathBuf),
    /// The files under this folder, at any depth.
    Tree(PathBuf),
    /// Part of the standard library, which the prelude describes.
    Standard,
    /// Not in the project.
    External,
    /// It should be in the project, but is not: what comes from it is "possible".
    Missing,
}

/// What module rules need from a `Cargo.toml`, `tsconfig.json` or the like. Paths are absolute.
#[derive(Debug, Default)]
pub(crate) struct Manifest {
    /// The name by which other packages import this one.
    pub package: Option<String>,
    /// Where importing the package may lead, best first.
    pub entries: Vec<PathBuf>,
    /// Patterns of specifiers, each with what it stands for.
    pub aliases: Vec<(String, Vec<String>)>,
    /// Where specifiers that are not relative start.
    pub base: Option<PathBuf>,
    /// Manifests that supply what this one leaves out.
    pub extends: Vec<PathBuf>,
}

/// Joins, and resolves `.` and `..` without asking the disk.
pub(crate) fn join_lexically(folder: &Path, relative: &str) -> PathBuf {
    let mut joined = folder.to_path_buf();
    for component in Path::new(relative).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = joined.pop(),
            other => joined.push(other),
        }
    }
    joined
}
