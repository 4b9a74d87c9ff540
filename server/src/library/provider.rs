//! A model of the embedding program's own.

use std::sync::Arc;

use async_trait::async_trait;
use cowrite_providers::{
    self as inner, Block, Completion, Delta, Finish, Model, ModelChoice, Models, Origin, Part,
    ProviderError, ProviderErrorKind,
};
use serde_json::Value;

use crate::ToolDefinition;

const PROVIDER: &str = "embedded";
const MODEL: &str = "model";

/// Answers in place of the providers in the user's settings.
pub trait Provider: Send + Sync + 'static {
    /// In tokens. The conversation is compacted to fit it.
    fn context_window(&self) -> u64 {
        128_000
    }

    /// One reply. An error ends the turn, and is not retried. A cancel drops the future.
    fn complete(&self, request: Request) -> impl Future<Output = Result<Reply, String>> + Send;
}

/// All that the model should know.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The system prompt.
    pub system: String,
    /// What it may call. A request for a summary has none.
    pub tools: Vec<ToolDefinition>,
    /// Oldest first. Each call is followed by its result.
    pub messages: Vec<Message>,
}

/// One entry of a conversation. Images are left out, with a note in their place.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Message {
    /// From the user, or a note from Cowrite.
    User(String),
    /// An earlier reply.
    Assistant(Reply),
    /// What a call gave.
    #[non_exhaustive]
    Result {
        /// The [`ToolCall::id`] that it answers.
        call_id: String,
        /// The output, or the error.
        text: String,
        /// Whether the call failed or was refused.
        is_error: bool,
    },
}

/// What a model says in one request. The turn ends with a reply that has no calls.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// Markdown for the user.
    pub text: String,
    /// They run in this order.
    pub calls: Vec<ToolCall>,
}

/// A model's use of a tool.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolCall {
    /// Pairs it with its result.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// A JSON object.
    pub arguments: Value,
}

impl Reply {
    /// A reply that only speaks.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), calls: Vec::new() }
    }

    /// The same reply, with one more call.
    pub fn and_call(
        mut self,
        id: impl Into<String>,
        name: impl Into<String>,
        arguments: Value,
    ) -> Self {
        self.calls.push(ToolCall { id: id.into(), name: name.into(), arguments });
        self
    }
}

pub(super) struct Adapter<P>(pub(super) P);

/// A list of one model.
pub(super) struct Only(pub(super) Arc<dyn Model>);

impl Models for Only {
    fn choices(&self) -> Vec<ModelChoice> {
        vec![ModelChoice::unlisted(&self.0.id())]
    }

    fn default_id(&self) -> Option<String> {
        Some(self.0.id())
    }

    fn open(&self, _: Option<&str>) -> Result<Arc<dyn Model>, ProviderError> {
        Ok(self.0.clone())
    }
}

#[async_trait]
impl<P: Provider> Model for Adapter<P> {
    fn origin(&self) -> Origin {
        Origin { provider: PROVIDER.into(), dialect: PROVIDER.into(), model: MODEL.into() }
    }

    fn context_window(&self) -> u64 {
        self.0.context_window()
    }

    async fn complete(
        &self,
        request: inner::Request<'_>,
        on_delta: &mut (dyn for<'d> FnMut(Delta<'d>) + Send),
    ) -> Result<Completion, ProviderError> {
        let tools = (request.tools.iter()).map(|tool| {
            ToolDefinition::new(&tool.name, &tool.description, tool.parameters.clone())
        });
        let request = Request {
            system: request.system.into(),
            tools: tools.collect(),
            messages: request.messages.iter().map(message).collect(),
        };
        let failed = |message| ProviderError { kind: ProviderErrorKind::Rejected, message };
        let Reply { text, calls } = self.0.complete(request).await.map_err(failed)?;
        on_delta(Delta::Text(&text));
        let calls = calls.into_iter().map(|ToolCall { id, name, arguments }| {
            Block::ToolCall(inner::ToolCall {
                id,
                name,
                arguments: arguments.to_string(),
                opaque: None,
            })
        });
        let text = (!text.is_empty()).then_some(Block::Text { text, opaque: None });
        let reply =
            inner::Reply { origin: self.origin(), blocks: text.into_iter().chain(calls).collect() };
        Ok(Completion { reply, finish: Finish::Done, usage: None })
    }
}

fn message(message: &inner::Message) -> Message {
    match message {
        inner::Message::User { parts } => Message::User(Part::joined(parts)),
        inner::Message::Assistant(reply) => {
            let calls = reply.tool_calls().map(|call| ToolCall {
                id: call.id.clone(),
                name: call.name.clone(),
                arguments: serde_json::from_str(&call.arguments).unwrap_or(serde_json::json!({})),
            });
            Message::Assistant(Reply { text: reply.text(), calls: calls.collect() })
        }
        inner::Message::Tool(result) => Message::Result {
            call_id: result.call_id.clone(),
            text: Part::joined(&result.parts),
            is_error: result.is_error,
        },
    }
}
