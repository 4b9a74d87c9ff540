//! The tree-sitter grammars, in a leaf crate that never rebuilds.

use tree_sitter_language::LanguageFn;

pub const JAVASCRIPT: LanguageFn = tree_sitter_javascript::LANGUAGE;
pub const PYTHON: LanguageFn = tree_sitter_python::LANGUAGE;
pub const RUST: LanguageFn = tree_sitter_rust::LANGUAGE;
pub const TSX: LanguageFn = tree_sitter_typescript::LANGUAGE_TSX;
pub const TYPESCRIPT: LanguageFn = tree_sitter_typescript::LANGUAGE_TYPESCRIPT;
