//! A server's tool as one of the session's. Its resources are read through one more such tool, so
//! that they pass the same gate and the same rules.

use std::sync::Arc;

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Run, Tool, ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec,
};
use cowrite_workspace::Project;
use rmcp::model::JsonObject;
use serde_json::{Value, json};

use super::content::Content;
use super::hub::Link;
use super::{clipped, names, one_line, peer};
use crate::{Offer, State};

const READ_RESOURCE: &str = "read_resource";
const DESCRIPTION_BYTES: usize = 4_000;

#[derive(Clone)]
pub(super) struct ServerTool {
    /// As the model and the rules know it.
    pub(super) name: String,
    link: Link,
    offer: Arc<Offer>,
    /// In the offer. The place after its last tool is the reader of resources.
    place: usize,
}

pub(super) fn offered_by(link: &Link) -> Vec<ServerTool> {
    let offer = link.server.offer();
    let own = offer.tools.iter().map(|tool| &*tool.name);
    let own: Vec<_> = own.chain(offer.has_resources.then_some(READ_RESOURCE)).collect();
    let tool = |(place, name)| ServerTool { name, link: link.clone(), offer: offer.clone(), place };
    names::of_items(&link.prefix, &own).into_iter().enumerate().map(tool).collect()
}

pub(super) fn named(link: &Link, name: &str) -> Option<ServerTool> {
    offered_by(link).into_iter().find(|tool| tool.name == name)
}

impl ServerTool {
    fn listed(&self) -> Option<&rmcp::model::Tool> {
        self.offer.tools.get(self.place)
    }

    pub(super) fn description(&self) -> &str {
        match self.listed() {
            Some(tool) => tool.description.as_deref().or(tool.title.as_deref()).unwrap_or_default(),
            None => "Read one of this server's resources. Without a uri, list them.",
        }
    }

    async fn call(&self, arguments: JsonObject, run: &Run) -> Result<Content, ToolError> {
        let (server, _attending) = (&self.link.server, self.link.peer.attend());
        if let Some(tool) = self.listed() {
            let progress = |text: &str| run.progress(&format!("{text}\n"));
            return Ok(Content::of_result(server.call(&tool.name, arguments, &progress).await?));
        }
        match arguments.get("uri").and_then(Value::as_str).filter(|uri| !uri.is_empty()) {
            Some(uri) => Ok(Content::of_resources(server.read(uri).await?.contents)),
            None => Ok(Content::of_listing(server.resources().await?)),
        }
    }
}

#[async_trait]
impl Tool for ServerTool {
    fn spec(&self) -> ToolSpec {
        let parameters = match self.listed() {
            Some(tool) => Value::Object((*tool.input_schema).clone()),
            None => json!({"type": "object", "properties": {"uri": {"type": "string"}}}),
        };
        let description = match self.description().trim() {
            // Some providers refuse an empty one.
            "" => self.name.clone(),
            text => clipped(text, DESCRIPTION_BYTES),
        };
        ToolSpec { name: self.name.clone(), description, parameters }
    }

    fn describe(&self, _arguments: &Value, _project: &Project) -> CallSummary {
        summary(&self.link, self.listed().map_or(READ_RESOURCE, |tool| &tool.name))
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let summary = serde_json::to_string_pretty(&arguments)?;
        let Value::Object(arguments) = arguments else {
            return Err(ToolError::new("Invalid arguments: call again with one JSON object."));
        };
        let (tool, scratch) = (self.clone(), context.scratch());
        Ok(Prepared::external(summary, move |run| async move {
            let content = run.cancelled().run_until_cancelled(tool.call(arguments, &run)).await;
            let stopped = "Cancelled by the user. Check what it did before you repeat it.";
            let content = content.ok_or_else(|| ToolError::new(stopped))??;
            let is_error = content.is_error;
            let (text, images) = content.bounded(scratch).await;
            if is_error {
                return Err(ToolError::new(text));
            }
            let mut output = ToolOutput::text(text);
            output.parts.extend(images);
            Ok(output)
        }))
    }
}

/// A name that no server offers now. Calling it waits for a server that is starting, or says why.
pub(super) struct Missing {
    pub(super) name: String,
    pub(super) owner: Option<Link>,
}

#[async_trait]
impl Tool for Missing {
    fn spec(&self) -> ToolSpec {
        ToolSpec { name: self.name.clone(), description: String::new(), parameters: json!({}) }
    }

    fn describe(&self, _arguments: &Value, _project: &Project) -> CallSummary {
        match self.owner.as_ref().and_then(|link| Some((link, link.own_name(&self.name)?))) {
            Some((link, tool)) => summary(link, tool),
            None => CallSummary::new(
                ToolKind::Other,
                format!("Unknown tool {}", one_line(&self.name, 120)),
            ),
        }
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        if let Some(link) = &self.owner {
            link.await_offer().await;
            if let Some(tool) = named(link, &self.name) {
                return tool.prepare(arguments, context).await;
            }
        }
        let why = self.owner.as_ref().and_then(|link| match link.server.state() {
            State::Connecting => Some("Its server is still connecting. Try again later.".into()),
            state => peer::trouble(&link.name, &state),
        });
        let why = why.unwrap_or_else(|| "Search with the `mcp` tool for those that exist.".into());
        Err(ToolError::new(format!("There is no tool `{}` now. {why}", self.name)))
    }
}

fn summary(link: &Link, tool: &str) -> CallSummary {
    CallSummary::new(ToolKind::Other, one_line(&format!("{}: {tool}", link.name), 120))
}
