//! What the agent asks of any model, whatever its provider or dialect.

use std::sync::Arc;

use async_trait::async_trait;
use cowrite_config::DialectName;
use serde::{Deserialize, Serialize};

use crate::{Message, ModelInfo, Origin, ProviderError, Quota, Reply, ToolSpec};

/// The models that the user's settings and keys make available.
#[async_trait]
pub trait Models: Send + Sync {
    /// What a picker shows. Never waits for the network.
    fn choices(&self) -> Vec<ModelChoice>;

    /// The `provider/model` that a new session starts with, if there is any.
    fn default_id(&self) -> Option<String>;

    /// Asks providers for their lists of models, and says whether `choices` changed.
    async fn discover(&self) -> bool {
        false
    }

    /// Opens `provider/model`. `None` opens the default, or explains how to set one up.
    fn open(&self, id: Option<&str>) -> Result<Arc<dyn Model>, ProviderError>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelChoice {
    /// `provider/model`.
    pub id: String,
    pub name: String,
    pub provider: String,
    /// The heading that it stands under. The choices of one group are adjacent.
    pub group: String,
    /// Its window, price and limits, as far as they are known.
    pub summary: String,
}

impl ModelChoice {
    /// For a `provider/model` that is in no list.
    pub fn unlisted(id: &str) -> Self {
        let (provider, name) = id.split_once('/').unwrap_or(("", id));
        let (id, name, provider) = (id.into(), name.into(), provider.into());
        Self { id, name, provider, group: "Unlisted".into(), summary: String::new() }
    }
}

#[async_trait]
pub trait Model: Send + Sync {
    fn origin(&self) -> Origin;

    /// `provider/model`.
    fn id(&self) -> String {
        let Origin { provider, model, .. } = self.origin();
        format!("{provider}/{model}")
    }

    /// What the provider has said so far, to any session. Never waits for the network.
    fn quota(&self) -> Quota {
        Quota::default()
    }

    /// In tokens.
    fn context_window(&self) -> u64;

    fn info(&self) -> ModelInfo {
        let assumed = ModelInfo::assumed(&self.origin().model, DialectName::OpenaiChat);
        ModelInfo { context_window: self.context_window(), ..assumed }
    }

    /// Gets one reply, retrying as the settings allow and reporting text as it arrives. Dropping
    /// the future cancels it.
    ///
    /// A stream that ends without its terminal event is an error, never a short reply.
    async fn complete(
        &self,
        request: Request<'_>,
        on_delta: &mut (dyn for<'d> FnMut(Delta<'d>) + Send),
    ) -> Result<Completion, ProviderError>;
}

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    pub messages: &'a [Message],
    pub effort: Effort,
    /// The same throughout a session, so that a provider can route it to its cache.
    pub cache_key: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delta<'a> {
    Text(&'a str),
    Reasoning(&'a str),
    /// The reply will come again from its start, after a wait. This tells the user why.
    Retry(&'a str),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Completion {
    /// Holds no tool call that the output limit cut short.
    pub reply: Reply,
    pub finish: Finish,
    pub usage: Option<Usage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    /// The model stopped by itself, with or without tool calls.
    Done,
    OutputLimit,
    Refusal,
}

/// Tokens of one request. The four counts do not overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.output = self.output.saturating_add(other.output);
    }
}

impl Usage {
    /// In US dollars.
    pub fn cost(&self, price: &crate::Price) -> f64 {
        let millionths = self.input as f64 * price.input
            + self.cache_read as f64 * price.cache_read
            + self.cache_write as f64 * price.cache_write
            + self.output as f64 * price.output;
        millionths / 1e6
    }

    /// How much of the window the conversation fills after this request.
    pub fn context(&self) -> u64 {
        // A server can claim any count, and callers go on to add and multiply.
        let counts = [self.input, self.cache_read, self.cache_write, self.output];
        counts.into_iter().map(|count| count.min(u32::MAX.into())).sum()
    }
}

/// How hard a model should think. Each dialect maps it to the nearest level that it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effort {
    /// Whatever the model does when it is told nothing.
    #[default]
    Default,
    Low,
    Medium,
    High,
    Max,
}

impl Effort {
    pub const ALL: [Self; 5] = [Self::Default, Self::Low, Self::Medium, Self::High, Self::Max];

    pub fn id(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Max => "max",
        }
    }
}
