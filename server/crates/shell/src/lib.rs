//! Shell commands: parsing them, judging them against rules, and running them.
//!
//! A [`CommandLine`] is parsed once, and the text that was judged is the text that runs.

mod group;
mod judge;
mod output;
mod parse;
mod rules;
mod run;
pub mod sandbox;

pub use judge::{Access, Verdict, judge};
pub use parse::CommandLine;
pub use rules::Rules;
pub use run::{DEFAULT_TIMEOUT, Ending, Finished, MAX_TIMEOUT, RunOptions, run};
