//! The built-in tools, one file each.
//!
//! Every request carries every tool's description and schema, so keep both short. Every result is
//! bounded, and says how to get what it left out.

mod apply_patch;
mod applying;
mod describing;
mod edit_file;
mod exec;
mod glob;
mod graph_query;
mod grep;
mod indent;
mod list_dir;
mod locate;
mod read_file;
mod replace;
mod searching;
mod write_file;

use std::path::PathBuf;
use std::sync::Arc;

use cowrite_agent::Tool;

/// The graph keeps its facts under `cache_dir`.
pub fn builtin(cache_dir: PathBuf) -> Vec<Arc<dyn Tool>> {
    vec![
        Arc::new(read_file::ReadFile),
        Arc::new(list_dir::ListDir),
        Arc::new(glob::Glob),
        Arc::new(grep::Grep),
        Arc::new(graph_query::GraphQuery::new(cache_dir)),
        Arc::new(edit_file::EditFile),
        Arc::new(write_file::WriteFile),
        Arc::new(apply_patch::ApplyPatch),
        Arc::new(exec::Exec),
    ]
}
