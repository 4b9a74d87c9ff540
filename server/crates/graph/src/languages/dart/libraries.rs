//! Dart's libraries: directives, and the files that their URIs name.
//!
//! A library keeps its imports in a scope of their own, which its parts reach through a hidden
//! member. A specifier is a URI, or `library NAME` for the library that a part names.

use std::path::Path;

use super::{Extractor, F, K, Node};
use crate::facts::{Expr, ExprId, Flags, Kind, Name, ScopeKind, Spaces, UNKNOWN};
use crate::index::{FileId, Index};
use crate::language::{Manifest, ModuleTarget, join_lexically};
use crate::languages::visitor::Visitor;
use crate::position::Span;

const IMPORTS: &str = "its imports";

impl Extractor<'_, '_> {
    pub(super) fn file(&mut self, root: Node) {
        match root.child(K::PartOfDirective) {
            Some(directive) => {
                let library = match directive.child(K::DottedIdentifierList) {
                    Some(name) => self.out.module(&format!("library {}", name.text())),
                    None => self.library(directive),
                };
                let imports = self.out.implied_member(library, IMPORTS);
                self.out.import_all(imports, Flags::PRIVATE);
                self.out.import_all(library, Flags::PRIVATE);
            }
            None => self.imports(root),
        }
        for node in root.children() {
            match node.kind() {
                K::PartOfDirective => {}
                K::LibraryName => {
                    if let Some(name) = node.child(K::DottedIdentifierList) {
                        self.out.define_as(
                            Kind::Module,
                            name.text(),
                            Span::default(),
                            Spaces::default(),
                        );
                    }
                }
                K::PartDirective => {
                    let part = self.library(node);
                    self.out.import_all(part, Flags::default());
                }
                K::ImportOrExport => {
                    if let Some(export) = node.child(K::LibraryExport) {
                        self.bring(export, Flags::EXPORT_ONLY);
                    }
                }
                _ => _ = self.visit(node),
            }
        }
    }

    fn imports(&mut self, root: Node) {
        let holder = self.out.define_as(Kind::Module, IMPORTS, Span::default(), Spaces::VALUE);
        let outer = self.out.enter(ScopeKind::Module, Some(holder));
        let imports = self.out.scope;
        let directives = root.children().filter(|node| node.kind() == K::ImportOrExport);
        for import in directives.filter_map(|node| node.first()?.child(K::ImportSpecification)) {
            let Some(prefix) = import.field(F::Alias) else {
                self.bring(import, Flags::default());
                continue;
            };
            let prefixed = if import.has(K::Combinator) {
                let around = self.out.enter(ScopeKind::Module, None);
                self.bring(import, Flags::default());
                let filtered = std::mem::replace(&mut self.out.scope, around);
                self.out.expr(Expr::Scope(filtered))
            } else {
                self.library(import)
            };
            self.out.import(prefix.text(), prefixed, Flags::default());
        }
        self.out.scope = outer;
        let imports = self.out.expr(Expr::Scope(imports));
        self.out.import_all(imports, Flags::PRIVATE);
    }

    /// The library that a directive names; of a conditional one, the default.
    fn library(&mut self, directive: Node) -> ExprId {
        let uri = directive.descendants().find(|node| node.kind() == K::Uri);
        uri.map_or(UNKNOWN, |uri| self.out.module(uri.text().trim_matches(['"', '\''])))
    }

    /// Adds to the current scope what an import or export lets through.
    fn bring(&mut self, directive: Node, flags: Flags) {
        let (library, mut shown, mut hidden) = (self.library(directive), Vec::new(), Vec::new());
        for combinator in directive.children().filter(|node| node.kind() == K::Combinator) {
            for name in combinator.children() {
                let target = self.out.member(library, name, Spaces::TYPE | Spaces::VALUE);
                if combinator.has(K::Show) {
                    shown.push((name.text(), target));
                } else {
                    hidden.push(Name::of(name.text()));
                }
            }
        }
        for &(name, target) in shown.iter().filter(|(name, _)| !hidden.contains(&Name::of(name))) {
            self.out.import(name, target, flags);
        }
        if shown.is_empty() {
            self.out.import_all_but(library, hidden, flags);
        }
    }
}

pub(super) fn locate(index: &Index, file: FileId, specifier: &str) -> ModuleTarget {
    let here = index[file].folder();
    let found = if let Some(name) = specifier.strip_prefix("library ") {
        let mut near = here.ancestors().flat_map(|folder| index.files_in(folder)).copied();
        near.find(|&other| index.declares_module(other, name))
    } else if let Some(rest) = specifier.strip_prefix("package:") {
        let (package, path) = rest.split_once('/').unwrap_or((rest, ""));
        let roots = index
            .manifests_named("pubspec.yaml")
            .filter(|(_, manifest)| manifest.package.as_deref() == Some(package));
        // Of namesakes, such as several packages called `example`, the nearest is meant.
        let shared =
            |root: &Path| root.iter().zip(here).take_while(|(one, other)| one == other).count();
        let Some((root, _)) = roots.max_by_key(|(root, _)| shared(root)) else {
            return ModuleTarget::External;
        };
        index.file(&join_lexically(&root.join("lib"), path))
    } else if specifier.starts_with("dart:") {
        return ModuleTarget::Standard;
    } else {
        index.file(&join_lexically(here, specifier))
    };
    found.map_or(ModuleTarget::Missing, ModuleTarget::File)
}

pub(super) fn manifest(_: &Path, text: &str) -> Option<Manifest> {
    let name =
        text.lines().find_map(|line| line.strip_prefix("name:"))?.split_whitespace().next()?;
    Some(Manifest {
        package: Some(name.trim_matches(['"', '\'']).to_owned()),
        ..Manifest::default()
    })
}
