//! `ask_user`: one question, with or without options.

use async_trait::async_trait;
use cowrite_agent::{
    CallSummary, Prepared, Tool, ToolContext, ToolError, ToolKind, ToolSpec, parse_arguments,
};
use cowrite_workspace::Project;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::describing::spec;

const MOST_OPTIONS: usize = 10;

pub(crate) struct AskUser;

#[derive(Deserialize)]
struct Arguments {
    question: String,
    options: Option<Vec<String>>,
}

#[async_trait]
impl Tool for AskUser {
    fn spec(&self) -> ToolSpec {
        spec(
            "ask_user",
            "Ask the user one question that you cannot settle from the project. Never ask for \
             secrets.",
            json!({
                "question": {"type": "string"},
                "options": {"type": "array", "items": {"type": "string"}},
            }),
            &["question"],
        )
    }

    fn describe(&self, arguments: &Value, _: &Project) -> CallSummary {
        let question = arguments["question"].as_str().and_then(|text| text.trim().lines().next());
        CallSummary::new(ToolKind::Other, question.unwrap_or("Ask a question"))
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let Arguments { question, options } = parse_arguments(arguments)?;
        if question.trim().is_empty() {
            return Err(ToolError::new("The question is empty. Say what you need to know."));
        }
        // A fallback numbers them, so none may be dropped without the model knowing.
        let options = options.unwrap_or_default();
        let is_bad = |(index, option): (usize, &String)| {
            option.trim().is_empty() || options[..index].contains(option)
        };
        if options.len() > MOST_OPTIONS || options.iter().enumerate().any(is_bad) {
            let problem = format!("Give at most {MOST_OPTIONS} options, none empty or repeated.");
            return Err(ToolError::new(problem));
        }
        Ok(context.ask_user(question, options))
    }
}
