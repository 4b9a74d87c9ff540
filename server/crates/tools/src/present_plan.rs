//! `present_plan`: the only way in which the model can ask to leave `plan` mode.

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Mode, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolSpec, parse_arguments,
};
use cowrite_workspace::Project;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::describing::spec;

pub(crate) struct PresentPlan;

#[derive(Deserialize)]
struct Arguments {
    plan: String,
}

#[async_trait]
impl Tool for PresentPlan {
    fn spec(&self) -> ToolSpec {
        spec(
            "present_plan",
            "In plan mode only: show your finished plan, in Markdown. Approval ends plan mode.",
            json!({"plan": {"type": "string"}}),
            &["plan"],
        )
    }

    fn describe(&self, _: &Value, _: &Project) -> CallSummary {
        CallSummary::new(ToolKind::Other, "Carry out this plan?")
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { plan } = parse_arguments(arguments)?;
        if context.mode() != Mode::Plan {
            return Err(ToolError::new(
                "This is not plan mode, so no approval is needed. For a decision, use ask_user.",
            ));
        }
        if plan.trim().is_empty() {
            return Err(ToolError::new("The plan is empty. Say what you would change, and how."));
        }
        Ok(context.present_plan(plan))
    }
}
