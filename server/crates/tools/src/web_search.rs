//! `web_search` and `/web`: results from the user's SearXNG.

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, CommandInfo, Prepared, SlashCommand, Tool, ToolContext, ToolError, ToolKind,
    ToolOutput, ToolSpec, parse_arguments,
};
use cowrite_config::Settings;
use cowrite_web::{Search, as_data};
use cowrite_workspace::Project;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::describing::spec;

const NOT_SET_UP: &str = "Web search needs a SearXNG with `json` among its `search.formats`. Run \
    one, then add its address to your own config.toml and start a new session:\n\n\
    ```toml\n[web]\nsearch_url = \"http://localhost:8888\"\n```";

pub(crate) struct WebSearch;

#[derive(Deserialize)]
struct Arguments {
    query: String,
}

#[async_trait]
impl Tool for WebSearch {
    fn spec(&self) -> ToolSpec {
        spec("web_search", "Search the web.", json!({"query": {"type": "string"}}), &["query"])
    }

    fn is_offered(&self, settings: &Settings) -> bool {
        settings.web.search_url.is_some()
    }

    fn slash_command(&self) -> Option<SlashCommand> {
        let info = CommandInfo { name: "web", description: "Search the web", hint: Some("query") };
        Some((info, |query| json!({"query": query})))
    }

    fn describe(&self, arguments: &Value, _: &Project) -> CallSummary {
        let query = arguments["query"].as_str().filter(|query| !query.is_empty());
        let query = query.map(|query| format!(" for {query}")).unwrap_or_default();
        CallSummary::new(ToolKind::Fetch, format!("Search the web{query}"))
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { query } = parse_arguments(arguments)?;
        let search = Search::new(&query, &context.settings().web);
        let search = search.ok_or_else(|| ToolError::new(NOT_SET_UP))?;
        if query.trim().is_empty() {
            return Err(ToolError::new("The query is empty. Say what to search for."));
        }
        Ok(Prepared::fetch(search.origin(), search.authority().into(), move |_| async move {
            Ok(ToolOutput::text(match search.run().await? {
                results if results.is_empty() => "No results. Try other words.".into(),
                results => as_data(&results),
            }))
        }))
    }
}
