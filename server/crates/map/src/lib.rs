//! The code graph for people and scripts: the answers of `cowrite graph`, and its HTML map.
//!
//! Text comes from the report that the model also reads, and is bounded. JSON is complete.

mod answers;
mod page;
mod progress;
mod question;

pub use page::default_map_path;
pub use progress::show_progress;
pub use question::{BadQuestion, Format, Project, Relation};
