//! The languages, one module each. `docs/graph.md` tells how to add one.

mod c;
mod csharp;
mod dart;
mod go;
mod html;
mod java;
mod json;
mod kotlin;
mod outline;
mod php;
mod python;
mod ruby;
mod rust;
mod swift;
mod toml;
mod typescript;
mod visitor;

use std::path::Path;

use crate::language::Language;

pub(crate) static ALL: &[&Language] = &[
    &c::C,
    &csharp::CSHARP,
    &dart::DART,
    &go::GO,
    &html::HTML,
    &java::JVM,
    &json::JSON,
    &php::PHP,
    &python::PYTHON,
    &ruby::RUBY,
    &rust::RUST,
    &swift::SWIFT,
    &toml::TOML,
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
