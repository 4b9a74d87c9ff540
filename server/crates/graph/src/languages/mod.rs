//! The languages, one module each. `docs/graph.md` tells how to add one.

mod c;
mod csharp;
mod dart;
mod go;
mod java;
mod kotlin;
mod php;
mod python;
mod rust;
mod swift;
mod typescript;

use std::path::Path;

use crate::language::Language;

pub(crate) static ALL: &[&Language] = &[
    &c::C,
    &php::PHP,
    &csharp::CSHARP,
    &dart::DART,
    &go::GO,
    &java::JVM,
    &python::PYTHON,
    &rust::RUST,
    &swift::SWIFT,
    &typescript::TYPESCRIPT,
];

pub(crate) fn of_source(path: &Path) -> Option<&'static Language> {
    let extension = path.extension()?.to_str()?;
    ALL.iter().copied().find(|language| language.extensions.contains(&extension))
}

pub(crate) fn of_manifest(path: &Path) -> Option<&'static Language> {
    let name = path.file_name()?.to_str()?;
    ALL.iter().copied().find(|language| (language.is_manifest)(name))
}
