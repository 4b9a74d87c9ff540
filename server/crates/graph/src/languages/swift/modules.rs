//! A module is a target's folder, at any depth. Files outside every target see the whole project.

use std::path::{Path, PathBuf};

use super::{F, GRAMMAR, K, Node};
use crate::index::{FileId, Index};
use crate::language::{Manifest, ModuleTarget, join_lexically};

pub(super) const MANIFEST: &str = "Package.swift";
/// The specifier of the module that a file is part of.
pub(super) const OWN: &str = ".";
const USUAL_FOLDERS: [&str; 6] = ["Sources", "Source", "src", "srcs", "Tests", "Plugins"];

pub(super) fn module(index: &Index, file: FileId, specifier: &str) -> ModuleTarget {
    let path = &index[file].path;
    let targets = index.manifests_named(MANIFEST).flat_map(|(package, manifest)| {
        manifest.aliases.iter().filter_map(move |(name, folders)| {
            let mut folders = folders.iter().map(|folder| join_lexically(package, folder));
            Some((name, folders.find(|folder| index.is_folder(folder))?))
        })
    });
    let shared_steps =
        |folder: &PathBuf| folder.iter().zip(path.iter()).take_while(|(a, b)| a == b).count();
    let nearest = targets
        .filter(|(name, folder)| *name == specifier || specifier == OWN && path.starts_with(folder))
        .map(|(_, folder)| folder)
        .max_by_key(shared_steps);
    match nearest {
        Some(folder) => ModuleTarget::Tree(folder),
        None if specifier == OWN && !index.is_prelude(file) => ModuleTarget::Tree(PathBuf::new()),
        None => ModuleTarget::Missing,
    }
}

/// Each target becomes an alias for the folders that it may be in.
pub(super) fn manifest(_: &Path, text: &str) -> Option<Manifest> {
    let syntax = GRAMMAR.parse(text);
    let target = |call: Node| {
        let kind = call.first()?.text().rsplit('.').next()?;
        let arguments = call.children().last()?.child(K::ValueArguments)?;
        let setting = |label: &str| {
            let mut all = arguments.children();
            let argument = all.find(|it| it.field(F::Name).is_some_and(|it| it.text() == label))?;
            Some(argument.field(F::Value)?.text().trim_matches('"').to_owned())
        };
        let is_target =
            matches!(kind, "target" | "executableTarget" | "testTarget" | "macro" | "plugin");
        let name = setting("name").filter(|_| is_target)?;
        let usual = || USUAL_FOLDERS.map(|folder| format!("{folder}/{name}")).to_vec();
        Some((name.replace('-', "_"), setting("path").map_or_else(usual, |path| vec![path])))
    };
    let calls = syntax.root().descendants().filter(|node| node.kind() == K::CallExpression);
    Some(Manifest { aliases: calls.filter_map(target).collect(), ..Manifest::default() })
}
