//! MCP servers as a session sees them: tools, commands and questions for the user.
//!
//! The model's list of tools is settled when it is briefed. Whatever arrives later, or does not fit
//! the budget, is reached through the `mcp` tool, so no server's coming or going causes a rebase.

mod catalogue;
mod commands;
mod content;
mod hub;
mod names;
mod peer;
mod search;
mod tool;

use std::sync::Arc;

use async_trait::async_trait;
use cowrite_agent::{Desk, Source, Tool, ToolSpec, Toolbox};
use serde_json::Value;

use self::catalogue::Catalogue;
use self::hub::Hub;
use self::search::Search;

struct Bridge;

/// Gives an agent's sessions their MCP servers.
pub fn install(toolbox: &mut Toolbox) {
    toolbox.sources.push(Arc::new(Bridge));
    // First, so that no file can take the name `/mcp`.
    toolbox.commands.insert(0, Arc::new(commands::McpCommands));
}

#[async_trait]
impl Source for Bridge {
    fn start(&self, desk: &Desk) {
        Hub::of(desk).follow_settings(desk);
    }

    async fn ready(&self, desk: &Desk) {
        Hub::of(desk).await_newcomers().await;
    }

    async fn await_command(&self, name: &str, desk: &Desk) {
        if let Some(link) = Hub::of(desk).owner_of(name) {
            link.await_offer().await;
        }
    }

    fn specs(&self, told: Option<&[ToolSpec]>, desk: &Desk) -> Vec<ToolSpec> {
        let is_ours = |spec: &&ToolSpec| spec.name == search::NAME || names::is_mcp(&spec.name);
        let mut specs: Vec<_> = told.into_iter().flatten().filter(is_ours).cloned().collect();
        if specs.is_empty() && !Hub::of(desk).links().is_empty() {
            specs.push(Search.spec());
            specs.extend(Catalogue::of(desk).specs_within_budget());
        }
        specs.retain(|spec| desk.permits(&spec.name));
        specs
    }

    fn note(&self, told: &[ToolSpec], desk: &Desk) -> Option<String> {
        Catalogue::of(desk).note(told)
    }

    fn forward(&self, name: &str, arguments: &Value) -> Option<(String, Value)> {
        search::forward(arguments).filter(|_| name == search::NAME)
    }

    fn tool(&self, name: &str, desk: &Desk) -> Option<Arc<dyn Tool>> {
        if name == search::NAME {
            return Some(Arc::new(Search));
        }
        if !names::is_mcp(name) {
            return None;
        }
        let owner = Hub::of(desk).owner_of(name);
        Some(match owner.as_ref().and_then(|link| tool::named(link, name)) {
            Some(tool) => Arc::new(tool),
            None => Arc::new(tool::Missing { name: name.into(), owner }),
        })
    }
}

/// At most `limit` bytes, and a mark if there were more.
fn clipped(text: &str, limit: usize) -> String {
    match text.len() <= limit {
        true => text.into(),
        false => format!("{}…", &text[..text.floor_char_boundary(limit)]),
    }
}

fn one_line(text: &str, limit: usize) -> String {
    clipped(&text.split_whitespace().collect::<Vec<_>>().join(" "), limit)
}
