//! The front end for scripts. It never waits for a person.

pub mod sessions;
pub mod stats;
mod table;

pub use table::table;
