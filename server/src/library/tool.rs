//! A tool of the embedding program's own.

use std::sync::Arc;

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, ToolContext, ToolError, ToolKind, ToolOutput, ToolSpec,
};
use cowrite_workspace::Project;
use serde_json::Value;

/// Something more that the model can call.
pub trait Tool: Send + Sync + 'static {
    /// What the model is told. It is asked for once.
    fn definition(&self) -> ToolDefinition;

    /// Whether a call may change anything. If so, it needs the [`Host`](crate::Host)'s approval,
    /// unless the user's settings allow the tool, and `plan` mode refuses it.
    fn has_effects(&self) -> bool {
        true
    }

    /// The model reads either text. `arguments` is an object, not checked against the schema.
    fn call(&self, arguments: Value) -> impl Future<Output = Result<String, String>> + Send;
}

/// A tool as the model is told of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolDefinition {
    /// Up to 64 letters, digits, `_` and `-`.
    pub name: String,
    /// When to call it, and what it gives.
    pub description: String,
    /// A JSON Schema of the arguments object.
    pub schema: Value,
}

impl ToolDefinition {
    /// A definition with these three fields.
    pub fn new(name: impl Into<String>, description: impl Into<String>, schema: Value) -> Self {
        Self { name: name.into(), description: description.into(), schema }
    }
}

pub(super) struct Adapter<T> {
    tool: Arc<T>,
    definition: ToolDefinition,
}

impl<T: Tool> Adapter<T> {
    pub(super) fn new(tool: T) -> Self {
        Self { definition: tool.definition(), tool: Arc::new(tool) }
    }
}

#[async_trait]
impl<T: Tool> cowrite_agent::Tool for Adapter<T> {
    fn spec(&self) -> ToolSpec {
        let ToolDefinition { name, description, schema } = self.definition.clone();
        ToolSpec { name, description, parameters: schema }
    }

    fn describe(&self, _: &Value, _: &Project) -> CallSummary {
        CallSummary::new(ToolKind::Other, &self.definition.name)
    }

    async fn prepare(&self, arguments: Value, _: &ToolContext) -> Result<Prepared, ToolError> {
        let (tool, shown) = (self.tool.clone(), format!("{arguments:#}"));
        let call =
            async move { tool.call(arguments).await.map(ToolOutput::text).map_err(ToolError::new) };
        if self.tool.has_effects() {
            return Ok(Prepared::external(shown, |_| call));
        }
        call.await.map(Prepared::done)
    }
}
