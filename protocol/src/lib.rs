//! Cowrite's own wire types. Nothing here does I/O.
//!
//! `protocol/generated` holds their JSON Schema and TypeScript forms.

pub mod acp;
#[cfg(test)]
mod generate;
pub mod graph;
pub mod link;
pub mod lsp;
pub mod records;
pub mod run;
pub mod surrogates;
