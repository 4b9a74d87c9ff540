//! `graph_query`: who defines what, and who uses it.

use std::sync::Arc;

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec,
    parse_arguments,
};
use cowrite_graph::Operation;
use cowrite_workspace::Project;
use serde::Deserialize;
use serde_json::{Value, json};

use super::graphs::{Graphs, scope};
use crate::describing::spec;

pub(crate) struct GraphQuery(pub(crate) Arc<Graphs>);

#[derive(Deserialize)]
struct Arguments {
    op: Operation,
    symbol: Option<String>,
    path: Option<String>,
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

    fn is_independent(&self, _: &Value) -> bool {
        true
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
        let within = scope(context.workspace().project(), path.as_deref())?;
        let answer = self.0.consult(context.site(), move |indexed| {
            let symbol = symbol.as_deref().map(str::trim).filter(|symbol| !symbol.is_empty());
            indexed.report(within.as_deref()).answer(op, symbol)
        });
        Ok(Prepared::done(ToolOutput::text(answer.await?.map_err(ToolError::new)?)))
    }
}
