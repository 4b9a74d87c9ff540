//! Go's packages: what a file imports, and which files an import path names.
//!
//! A specifier is an import path, or `NAME PATH…` for whichever of those packages is called
//! `NAME`. The path `.` is the file's own folder.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::{Extractor, F, K, Node};
use crate::facts::{Flags, Kind, Spaces};
use crate::index::{FileId, Index};
use crate::language::{Manifest, ModuleTarget, join_lexically};
use crate::languages::visitor::Visitor;
use crate::position::Span;

impl Extractor<'_, '_> {
    pub(super) fn file(&mut self, root: Node) {
        if let Some(name) = root.child(K::PackageClause).and_then(Node::first) {
            self.out.define_as(Kind::Module, name.text(), Span::default(), Spaces::default());
            self.package = self.out.module(&format!("{} .", name.text()));
            self.out.import_all(self.package, Flags::PRIVATE);
        }
        let qualifier = |node: Node<'_>| match node.kind() {
            K::SelectorExpression => node.field(F::Operand).map(Node::span),
            K::QualifiedType => node.field(F::Package).map(Node::span),
            _ => None,
        };
        let source = self.out.source;
        let qualifiers = root.descendants().filter_map(qualifier).map(|span| span.text(source));
        let qualifiers = qualifiers.filter(|text| text.len() < MAX_NAME_BYTES).collect();
        let imports = root.children().filter(|node| node.kind() == K::ImportDeclaration);
        for spec in imports.flat_map(Node::descendants).filter(|node| node.kind() == K::ImportSpec)
        {
            self.import(spec, &qualifiers);
        }
        self.visit_children(root);
    }

    /// Go forbids unused imports, so a package's name is one of the file's `qualifiers`.
    fn import(&mut self, spec: Node, qualifiers: &FxHashSet<&str>) {
        let Some(path) = spec.field(F::Path) else { return };
        let path = path.text().trim_matches(['"', '`']);
        let package = self.out.module(path);
        let by_convention = || usual_names(path).into_iter().find(|name| qualifiers.contains(name));
        match spec.field(F::Name).map(Node::text).or_else(by_convention) {
            Some("_") => {}
            Some(".") => self.out.import_all(package, Flags::PRIVATE),
            Some(name) => _ = self.out.import(name, package, Flags::PRIVATE),
            None if self.unnamed_imports.len() < MAX_UNNAMED_BYTES => {
                self.unnamed_imports.extend([" ", path]);
            }
            None => {}
        }
    }
}

/// Keeps long chains of selectors from being hashed once for each link.
const MAX_NAME_BYTES: usize = 64;
/// The list is repeated for each name that may be one of its packages.
const MAX_UNNAMED_BYTES: usize = 1024;

/// What the package at `path` is likely to be called: `yaml` for `x/go-yaml/v3` or `x/yaml.v3`.
fn usual_names(path: &str) -> [&str; 3] {
    let name = last_segment(without_version(path));
    let bare = name.trim_start_matches("go-").trim_end_matches("-go").trim_end_matches(".go");
    [last_segment(path), name, bare]
}

fn last_segment(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn without_version(path: &str) -> &str {
    let rest = path.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let stem = rest.strip_suffix("/v").or_else(|| rest.strip_suffix(".v"));
    stem.filter(|_| rest != path).unwrap_or(path)
}

pub(super) fn locate(index: &Index, file: FileId, specifier: &str) -> ModuleTarget {
    let is_test = |file: FileId| index[file].path.to_string_lossy().ends_with("_test.go");
    // Tests are compiled only into the tests of their own folder.
    let visible = |folder: &Path| -> Vec<FileId> {
        let sees_tests = is_test(file) && folder == index[file].folder();
        sources(index, folder).filter(|&other| sees_tests || !is_test(other)).collect()
    };
    let files: Vec<_> = if let Some((name, paths)) = specifier.split_once(' ') {
        let folders = paths.split(' ').filter_map(|path| folder_of(index, file, path).ok());
        let files = folders.flat_map(|folder| visible(&folder));
        files.filter(|&other| index.declares_module(other, name)).collect()
    } else {
        let mut files = match folder_of(index, file, specifier) {
            Ok(folder) => visible(&folder),
            Err(elsewhere) => return elsewhere,
        };
        files.retain(|&other| is_importable(index, other));
        files
    };
    if files.is_empty() { ModuleTarget::Missing } else { ModuleTarget::Files(files) }
}

fn sources<'a>(index: &'a Index, folder: &Path) -> impl Iterator<Item = FileId> + use<'a> {
    let is_go = |file: &FileId| index[*file].language.family == super::GO.family;
    index.files_in(folder).iter().copied().filter(is_go)
}

/// A folder may also hold an external test package, and programs that generate its code.
fn is_importable(index: &Index, file: FileId) -> bool {
    let facts = &index[file].facts;
    let package = facts.defs.first().filter(|def| def.kind == Kind::Module);
    package
        .map(|def| facts.spelling(def.name))
        .is_some_and(|name| name != "main" && !name.ends_with("_test"))
}

/// The project's folder for an import path, or else why there is none.
fn folder_of(index: &Index, file: FileId, path: &str) -> Result<PathBuf, ModuleTarget> {
    let here = index[file].folder();
    if path.starts_with('.') {
        return Ok(join_lexically(here, path));
    }
    if matches!(path, "iter" | "maps" | "slices" | "sync/atomic") {
        return Err(ModuleTarget::Standard);
    }
    let own =
        here.ancestors().find_map(|root| Some((root, index.manifests.get(&root.join("go.mod"))?)));
    let replaced = own.iter().flat_map(|(_, manifest)| &manifest.aliases);
    let replaced = replaced.filter_map(|(module, to)| Some((module, Path::new(to.first()?))));
    let modules = own.into_iter().chain(index.manifests_named("go.mod"));
    let modules = modules.filter_map(|(root, manifest)| Some((manifest.package.as_ref()?, root)));
    let mut candidates: Vec<_> = replaced
        .chain(modules)
        .filter_map(|(module, root)| Some((Path::new(path).strip_prefix(module).ok()?, root)))
        .collect();
    // The longest module path wins; of equals, a replacement, then the file's own module.
    candidates.sort_by_key(|(rest, _)| rest.as_os_str().len());

    let is_package = |folder: &PathBuf| sources(index, folder).next().is_some();
    let in_modules = candidates.iter().map(|(rest, root)| root.join(rest));
    let vendored = here.ancestors().map(|root| root.join("vendor").join(path));
    match in_modules.chain(vendored).find(is_package) {
        Some(folder) => Ok(folder),
        None if !candidates.is_empty() => Err(ModuleTarget::Missing),
        None if own.is_some() => Err(ModuleTarget::External),
        None => without_manifest(here, path, is_package),
    }
}

/// With no `go.mod`, a path starts at a `src` folder, or passes through the name of a folder above.
fn without_manifest(
    here: &Path,
    path: &str,
    is_package: impl Fn(&PathBuf) -> bool,
) -> Result<PathBuf, ModuleTarget> {
    let workspaces = here.ancestors().filter(|root| root.ends_with("src"));
    if let Some(folder) = workspaces.map(|root| root.join(path)).find(&is_package) {
        return Ok(folder);
    }
    let mut outcome = ModuleTarget::External;
    // The standard library's paths start with no host.
    if path.split('/').next().is_some_and(|host| host.contains('.')) {
        for end in path.match_indices('/').map(|(end, _)| end).chain([path.len()]) {
            let (module, rest) = (&path[..end], path[end..].trim_start_matches('/'));
            for root in here.ancestors().filter(|root| is_package(&root.join(rest))) {
                if usual_names(module).iter().any(|name| root.ends_with(name)) {
                    return Ok(root.join(rest));
                }
                // It may be the project, checked out under another name.
                outcome = ModuleTarget::Missing;
            }
        }
    }
    Err(outcome)
}

/// Reads the `module` line, and each `replace` that leads to a folder.
pub(super) fn manifest(path: &Path, text: &str) -> Option<Manifest> {
    let (root, mut manifest) = (path.parent()?, Manifest::default());
    for line in text.lines() {
        let words = line.split("//").next()?.split_whitespace();
        let words: Vec<_> = words.map(|word| word.trim_matches(['"', '`'])).collect();
        match words[..] {
            ["module", name] => manifest.package = Some(name.to_owned()),
            ["replace", module, .., "=>", folder] | [module, .., "=>", folder] => {
                let folder = join_lexically(root, folder).to_string_lossy().into_owned();
                manifest.aliases.push((module.to_owned(), vec![folder]));
            }
            _ => {}
        }
    }
    Some(manifest)
}
