//! The tree-sitter grammars, in a leaf crate that never rebuilds.
