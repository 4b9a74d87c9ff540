//! `graph_query`: who defines what, and who uses it.
//!
//! A project's graph is built on first use, off the async threads, and shared by its sessions.
//! Each call first catches up with the disk and with the asking session's unsaved buffers.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec,
    parse_arguments,
};
use cowrite_graph::{Graph, Operation, Options, Report};
use cowrite_workspace::Project;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::describing::spec;

pub(crate) struct GraphQuery {
    options: Options,
    /// By roots.
    projects: Mutex<HashMap<Vec<PathBuf>, Slot>>,
}

/// Empty until the first call has built the graph. Its lock lets one call through at a time.
type Slot = Arc<Mutex<Option<Indexed>>>;

struct Indexed {
    graph: Graph,
    /// The files whose unsaved text the last call laid over the disk's.
    overlaid: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Arguments {
    op: Operation,
    symbol: Option<String>,
    path: Option<String>,
}

impl GraphQuery {
    pub(crate) fn new(cache_dir: PathBuf) -> Self {
        Self {
            options: Options { cache_dir: Some(cache_dir), ..Options::default() },
            projects: Mutex::default(),
        }
    }
}

#[async_trait]
impl Tool for GraphQuery {
    fn spec(&self) -> ToolSpec {
        spec(
            "graph_query",
            "Ask the code graph, which resolves references by scope and type. overview: key files. \
             find: definitions by name. outline: of a file. callers, callees, neighbors: direct uses. \
             impact: all that a change may reach.",
            json!({
                "op": {"type": "string", "enum": ["overview", "find", "outline", "callers", "callees", "neighbors", "impact"]},
                "symbol": {"type": "string", "description": "name or Type.name"},
                "path": {"type": "string", "description": "File or folder of the symbol"},
            }),
            &["op"],
        )
    }

    fn describe(&self, arguments: &Value, _: &Project) -> CallSummary {
        let text = |key: &str| arguments[key].as_str().filter(|text| !text.is_empty());
        let subject = text("symbol").or_else(|| text("path")).unwrap_or("the project");
        let title = match text("op") {
            Some("find") => format!("Find {subject}"),
            operation => format!("Look up the {} of {subject}", operation.unwrap_or("graph")),
        };
        CallSummary::new(ToolKind::Search, title)
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { op, symbol, path } = parse_arguments(arguments)?;
        let project = context.workspace().project();
        // The graph holds only the project's files, so naming another path reads nothing.
        let within =
            path.filter(|path| !path.is_empty()).map(|path| project.resolve(&path)).transpose()?;
        let within = within.map(|path| path.resolved().to_path_buf());
        let (roots, cwd) = (project.roots(), project.cwd().to_path_buf());
        let unsaved = context.workspace().unsaved_texts().await;
        let slot = self
            .projects
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(roots.clone())
            .or_default()
            .clone();
        let options = self.options.clone();

        let answer = tokio::task::spawn_blocking(move || {
            let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
            let roots: Vec<_> = roots.into_iter().map(real).collect();
            let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
            // Taken out while it changes, so that a panic leaves nothing half updated.
            let indexed = slot.take();
            let indexed = slot.insert(catch_up(indexed, &roots, &options, unsaved));
            let report =
                Report { graph: &indexed.graph, cwd: &real(cwd), within: within.as_deref() };
            report.answer(op, symbol.as_deref().map(str::trim).filter(|symbol| !symbol.is_empty()))
        });
        Ok(Prepared::done(ToolOutput::text(answer.await?.map_err(ToolError::new)?)))
    }
}

fn catch_up(
    indexed: Option<Indexed>,
    roots: &[PathBuf],
    options: &Options,
    mut unsaved: HashMap<PathBuf, String>,
) -> Indexed {
    unsaved.retain(|path, _| roots.iter().any(|root| path.starts_with(root)));
    let mut graph = match indexed {
        Some(Indexed { mut graph, overlaid }) => {
            overlaid
                .iter()
                .filter(|path| !unsaved.contains_key(*path))
                .for_each(|path| graph.clear_overlay(path));
            graph.refresh();
            graph
        }
        None => Graph::build(roots, options),
    };
    for (path, text) in &unsaved {
        graph.set_overlay(path, text);
    }
    Indexed { graph, overlaid: unsaved.into_keys().collect() }
}
