//! The knowledge graph: who defines what, and who uses it, with no toolchain.
//!
//! The graph stores no edges. Each file is reduced to *facts*, a pure function of its text, and one
//! *resolver* binds references on demand. A result is kept until a file that it read changes, so an
//! updated graph equals a rebuilt one. Start at [`Graph`].
//!
//! This crate is synchronous and knows neither editors nor models.

mod builder;
mod cache;
mod edges;
mod facts;
#[cfg(test)]
mod fixture;
mod flow;
mod graph;
mod index;
mod language;
mod languages;
mod links;
mod position;
mod query;
mod reads;
mod report;
mod resolve;
mod signature;
mod syntax;
mod uses;
mod walk;
mod watch;
mod workers;

pub use edges::Edges;
pub use facts::Kind;
pub use graph::{Graph, OnProgress, Options, Progress};
pub use index::SymbolId;
pub use links::Link;
pub use position::{Location, Position, Range};
pub use query::{Definition, Dependencies, References};
pub use report::{Operation, Report};
pub use uses::Use;
