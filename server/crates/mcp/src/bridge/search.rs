//! The `mcp` tool: finds the servers' tools, and calls one that the request does not list.

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec,
};
use cowrite_workspace::Project;
use serde_json::{Value, json};

use super::catalogue::Catalogue;
use super::hub::Hub;
use super::{clipped, names, one_line};
use crate::State;

pub(super) const NAME: &str = "mcp";

const MOST_IN_FULL: usize = 5;
const MOST_BY_NAME: usize = 60;
/// No further schema is given once a result is this long.
const FULL_BYTES: usize = 8_000;
const SCHEMA_BYTES: usize = 30_000;

pub(super) struct Search;

/// The call that these arguments ask for. It can only be of an MCP tool.
pub(super) fn forward(arguments: &Value) -> Option<(String, Value)> {
    let tool = arguments["tool"].as_str().filter(|tool| names::is_mcp(tool))?;
    let inner = match &arguments["arguments"] {
        Value::Null => json!({}),
        // Models often quote an object whose fields they have no schema for.
        Value::String(text) => serde_json::from_str(text).unwrap_or(Value::Null),
        other => other.clone(),
    };
    Some((tool.into(), inner))
}

#[async_trait]
impl Tool for Search {
    fn spec(&self) -> ToolSpec {
        ToolSpec {
            name: NAME.into(),
            description: "Use the MCP servers' tools that are not listed here. Give `query` to \
                          find them and their schemas, then `tool` and `arguments` to call one."
                .into(),
            parameters: json!({"type": "object", "properties": {
                "query": {"type": "string", "description": "Keywords, or a name"},
                "tool": {"type": "string", "description": "mcp__SERVER__TOOL"},
                "arguments": {"type": "object", "additionalProperties": true},
            }}),
        }
    }

    fn describe(&self, arguments: &Value, _project: &Project) -> CallSummary {
        let query = one_line(arguments["query"].as_str().unwrap_or_default(), 80);
        CallSummary::new(ToolKind::Search, format!("Find MCP tools {query}").trim_end())
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        if !arguments["tool"].is_null() && arguments["tool"] != "" {
            return Err(ToolError::new(
                "`tool` takes a full name, mcp__SERVER__TOOL. Give only `query` to find it.",
            ));
        }
        let query = clipped(arguments["query"].as_str().unwrap_or_default(), 400).to_lowercase();
        let mut catalogue = Catalogue::of(context);
        // A silent server must not hold up a search that the others can answer.
        for link in catalogue.starting.clone() {
            if query.contains(&link.name.to_lowercase()) || catalogue.search(&query).is_empty() {
                link.await_offer().await;
                catalogue = Catalogue::of(context);
            }
        }
        let found = catalogue.search(&query);
        let (mut text, mut rest) = (String::new(), found.iter());
        for tool in rest.by_ref().take(MOST_IN_FULL) {
            let ToolSpec { name, description, parameters } = tool.spec();
            let schema = clipped(&parameters.to_string(), SCHEMA_BYTES);
            text += &format!("{name}: {description}\nArguments: {schema}\n\n");
            if text.len() > FULL_BYTES {
                break;
            }
        }
        let others: Vec<_> = rest.clone().take(MOST_BY_NAME).map(|tool| &*tool.name).collect();
        if !others.is_empty() {
            text += &format!("{} more match, among them: {}\n", rest.len(), others.join(" "));
        }
        match found.first() {
            Some(best) => text.extend(catalogue.instructions_for(best)),
            None => text += "No tool matches. Try other words, or none to list them.",
        }
        for link in Hub::of(context).links() {
            match link.server.state() {
                State::Ready => {}
                State::Connecting => text += &format!("\n{} is still connecting.", link.prefix),
                _ => text += &format!("\n{} is down. The user can run /mcp.", link.prefix),
            }
        }
        Ok(Prepared::done(ToolOutput::text(text.trim_end())))
    }
}
