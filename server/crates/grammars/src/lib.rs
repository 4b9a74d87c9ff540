//! The tree-sitter grammars, in a leaf crate that never rebuilds.

use tree_sitter_language::LanguageFn;

pub const C: LanguageFn = tree_sitter_c::LANGUAGE;
pub const CPP: LanguageFn = tree_sitter_cpp::LANGUAGE;
pub const CSHARP: LanguageFn = tree_sitter_c_sharp::LANGUAGE;
pub const DART: LanguageFn = tree_sitter_dart::LANGUAGE;
pub const GO: LanguageFn = tree_sitter_go::LANGUAGE;
pub const HTML: LanguageFn = tree_sitter_html::LANGUAGE;
pub const JAVA: LanguageFn = tree_sitter_java::LANGUAGE;
pub const JAVASCRIPT: LanguageFn = tree_sitter_javascript::LANGUAGE;
pub const JSON: LanguageFn = tree_sitter_json::LANGUAGE;
pub const KOTLIN: LanguageFn = tree_sitter_kotlin_sg::LANGUAGE;
pub const PHP: LanguageFn = tree_sitter_php::LANGUAGE_PHP;
pub const PYTHON: LanguageFn = tree_sitter_python::LANGUAGE;
pub const RUBY: LanguageFn = tree_sitter_ruby::LANGUAGE;
pub const RUST: LanguageFn = tree_sitter_rust::LANGUAGE;
pub const SWIFT: LanguageFn = tree_sitter_swift::LANGUAGE;
pub const TOML: LanguageFn = tree_sitter_toml_ng::LANGUAGE;
pub const TSX: LanguageFn = tree_sitter_typescript::LANGUAGE_TSX;
pub const TYPESCRIPT: LanguageFn = tree_sitter_typescript::LANGUAGE_TYPESCRIPT;
