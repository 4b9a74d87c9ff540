//! The demo's stand-in for a model. Its words and calls are fixed; the tools' answers are real.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use cowrite_providers::{
    Block, Completion, Delta, Finish, Message, Model, ModelChoice, Models, Origin, Part,
    ProviderError, ProviderErrorKind, Reply, Request, ToolCall, ToolResult,
};
use serde_json::{Value, json};

use crate::OPEN_FILE;

const FIRST: &str = "demo/scripted-1";
pub(crate) const SECOND: &str = "demo/scripted-2";
const TIME_PER_WORD: Duration = Duration::from_millis(15);

pub struct ScriptedModels;

impl Models for ScriptedModels {
    fn choices(&self) -> Vec<ModelChoice> {
        [FIRST, SECOND].map(ModelChoice::unlisted).into()
    }

    fn default_id(&self) -> Option<String> {
        Some(FIRST.into())
    }

    fn open(&self, id: Option<&str>) -> Result<Arc<dyn Model>, ProviderError> {
        Ok(Arc::new(Scripted(origin(id.unwrap_or(FIRST)))))
    }
}

fn origin(id: &str) -> Origin {
    let (provider, model) = id.split_once('/').unwrap_or_default();
    Origin { provider: provider.into(), dialect: "script".into(), model: model.into() }
}

struct Scripted(Origin);

#[async_trait]
impl Model for Scripted {
    fn origin(&self) -> Origin {
        self.0.clone()
    }

    fn context_window(&self) -> u64 {
        32_768
    }

    async fn complete(
        &self,
        request: Request<'_>,
        on_delta: &mut (dyn for<'d> FnMut(Delta<'d>) + Send),
    ) -> Result<Completion, ProviderError> {
        let step = request.messages.iter().filter(|m| matches!(m, Message::Assistant(_))).count();
        let (text, call) = line(step, &last_result(request.messages)?);
        for word in text.split_inclusive(' ') {
            on_delta(Delta::Text(word));
            tokio::time::sleep(TIME_PER_WORD).await;
        }
        let mut blocks = vec![Block::Text { text, opaque: None }];
        blocks.extend(call.map(|(name, arguments)| {
            let (id, arguments) = (format!("step{step}"), arguments.to_string());
            Block::ToolCall(ToolCall { id, name: name.into(), arguments, opaque: None })
        }));
        Ok(Completion {
            reply: Reply { origin: self.origin(), blocks },
            finish: Finish::Done,
            usage: None,
        })
    }
}

/// A script cannot recover from a failed call, and must not go on to claim success.
fn last_result(messages: &[Message]) -> Result<String, ProviderError> {
    let Some(Message::Tool(ToolResult { parts, is_error, .. })) = messages.last() else {
        return Ok(String::new());
    };
    let text = match parts.first() {
        Some(Part::Text { text }) => text.trim_end().to_owned(),
        _ => String::new(),
    };
    if *is_error {
        let message = format!("The demo's script stopped at a failed call: {text}");
        return Err(ProviderError { kind: ProviderErrorKind::Rejected, message });
    }
    Ok(text)
}

fn line(step: usize, result: &str) -> (String, Option<(&'static str, Value)>) {
    let edit = json!({
        "path": OPEN_FILE,
        "old_text": "return subtotal(self.items)",
        "new_text": "return with_tax(subtotal(self.items))",
    });
    match step {
        0 => (
            "I'll read the file as it is on your screen.".into(),
            Some(("read_file", json!({ "path": OPEN_FILE }))),
        ),
        1 => (
            "`Cart.total` returns the bare subtotal, so I'll wrap that.".into(),
            Some(("edit_file", edit)),
        ),
        2 => ("The total now includes tax.".into(), None),
        3 => (
            "I'll ask the graph.".into(),
            Some(("graph_query", json!({ "op": "impact", "symbol": "Cart.total" }))),
        ),
        _ => (format!("It answers:\n{result}"), None),
    }
}
