//! The built-in tools, one file each.
//!
//! Every request carries every tool's description and schema, so keep both short. Every result is
//! bounded, and says how to get what it left out.

mod apply_patch;
mod applying;
mod ask_user;
mod briefing;
mod describing;
mod diagnostics;
mod edit_file;
mod exec;
mod glob;
mod graph;
mod grep;
mod hooks;
mod http_fetch;
mod indent;
mod instructions;
mod list_dir;
mod locate;
mod memory;
mod present_plan;
mod process;
mod prompts;
mod read_file;
mod replace;
mod review;
mod saved;
mod searching;
mod skill;
mod spawn_agent;
mod tasks;
mod verify;
mod web_search;
mod write_file;

use std::path::PathBuf;
use std::sync::Arc;

use cowrite_agent::{Tool, Toolbox};

use crate::graph::{GraphAdvisor, GraphQuery, Graphs, RenameSymbol};
pub use crate::review::survey_changes;
pub use crate::verify::find::{Check, Kind as CheckKind};
pub use crate::verify::wanted_checks;

/// The graph keeps its facts under `cache_dir`.
pub fn builtin(cache_dir: PathBuf) -> Toolbox {
    let graphs = Graphs::new(cache_dir);
    let tools: Vec<Arc<dyn Tool>> = vec![
        Arc::new(read_file::ReadFile),
        Arc::new(list_dir::ListDir),
        Arc::new(glob::Glob),
        Arc::new(grep::Grep),
        Arc::new(GraphQuery(graphs.clone())),
        Arc::new(diagnostics::Diagnostics),
        Arc::new(edit_file::EditFile),
        Arc::new(write_file::WriteFile),
        Arc::new(apply_patch::ApplyPatch),
        Arc::new(RenameSymbol(graphs.clone())),
        Arc::new(exec::Exec),
        Arc::new(process::Process),
        Arc::new(tasks::Tasks),
        Arc::new(present_plan::PresentPlan),
        Arc::new(ask_user::AskUser),
        Arc::new(verify::Verify),
        Arc::new(http_fetch::HttpFetch),
        Arc::new(web_search::WebSearch),
        Arc::new(memory::Memory),
        Arc::new(spawn_agent::SpawnAgent),
    ];
    Toolbox {
        tools,
        advisors: vec![
            Arc::new(briefing::Briefing(graphs.clone())),
            Arc::new(instructions::Instructions),
            Arc::new(memory::Memory),
            Arc::new(skill::Skills),
            Arc::new(tasks::Tasks),
            Arc::new(GraphAdvisor(graphs.clone())),
            Arc::new(spawn_agent::SpawnAgent),
            Arc::new(verify::SelfCheck),
            Arc::new(hooks::Hooks),
        ],
        commands: vec![
            Arc::new(instructions::Instructions),
            Arc::new(memory::Memory),
            Arc::new(review::Review(graphs)),
            // Last, so that no file takes the name of a feature's command.
            Arc::new(prompts::Prompts),
            Arc::new(skill::Skills),
        ],
        sources: vec![Arc::new(skill::Skills)],
    }
}
