//! Shell commands: parsing them, judging them against rules, and running them.
//!
//! A [`CommandLine`] is parsed once, and the text that was judged is the text that runs.

mod group;
mod output;
mod parse;
mod read_only;
mod rules;
mod run;
pub mod sandbox;

pub use parse::CommandLine;
pub use rules::{Access, Rules, Verdict, judge};
pub use run::{DEFAULT_TIMEOUT, Ending, Finished, MAX_TIMEOUT, RunOptions, run};
