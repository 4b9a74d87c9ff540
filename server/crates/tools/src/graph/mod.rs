//! What the agent does with the graph: two tools, cards for prompts, and a check of every change.

mod cards;
mod check;
mod graphs;
mod impact;
mod query;
mod rename;

use std::sync::Arc;

use async_trait::async_trait;
use cowrite_agent::{Advisor, Desk, Site, Warning};
use cowrite_workspace::{Change, WorkspacePath};

pub(crate) use graphs::Graphs;
pub(crate) use impact::{Touched, impact};
pub(crate) use query::GraphQuery;
pub(crate) use rename::RenameSymbol;

pub(crate) struct GraphAdvisor(pub(crate) Arc<Graphs>);

#[async_trait]
impl Advisor for GraphAdvisor {
    async fn on_prompt(&self, words: &str, files: &[WorkspacePath], desk: &Desk) -> Option<String> {
        cards::for_prompt(&self.0, words, files, desk.site()).await
    }

    async fn on_change(&self, change: &Change, site: Site<'_>) -> Option<Warning> {
        check::check(&self.0, change, site).await
    }
}
