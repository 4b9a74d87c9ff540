//! The front end for scripts. It never waits for a person.

mod failure;
mod interrupts;
pub mod review;
pub mod run;
pub mod sessions;
pub mod stats;
mod streams;
mod table;
pub mod verify;

pub use failure::{Failure, Status};
pub use table::table;
