//! Shell commands: parsing them, judging them against rules, and running them.
//!
//! A [`CommandLine`] is parsed once, and the text that was judged is the text that runs.

mod environment;
mod interpreter;
mod job;
mod judge;
mod login_path;
mod parse;
mod rules;
pub mod sandbox;
mod supervisor;

pub use environment::Environment;
pub use interpreter::{SHELL_NAME, shell_argv};
pub use job::{Ending, Excerpt, Footprint, Job, Kept, Launch, Until};
pub use judge::{Access, Verdict, judge};
pub use parse::CommandLine;
pub use rules::Rules;
pub use supervisor::{Role, filter_command, server_command, supervise, supervised_command};
