//! The canonical conversation, which every dialect translates to and from.
//!
//! These types are stored in session logs: add to them, never rename or remove.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One entry of a conversation. Each tool call is followed directly by exactly one result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    User { parts: Vec<Part> },
    Assistant(Reply),
    Tool(ToolResult),
}

/// Content that a user or a tool gives the model.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Part {
    Text { text: String },
    Image { media_type: String, base64: String },
}

impl Part {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into() }
    }

    /// The parts' texts, a line apart, with a note in place of each image.
    pub fn joined(parts: &[Self]) -> String {
        let texts = parts.iter().map(|part| match part {
            Self::Text { text } => text.as_str(),
            Self::Image { .. } => "(an image)",
        });
        texts.collect::<Vec<_>>().join("\n")
    }
}

/// What a model said in one request, in the order it said it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub origin: Origin,
    pub blocks: Vec<Block>,
}

impl Reply {
    /// What it said, without its reasoning.
    pub fn text(&self) -> String {
        let texts = self.blocks.iter().filter_map(|block| match block {
            Block::Text { text, .. } => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        calls(&self.blocks)
    }
}

pub(crate) fn calls(blocks: &[Block]) -> impl Iterator<Item = &ToolCall> {
    blocks.iter().filter_map(|block| match block {
        Block::ToolCall(call) => Some(call),
        _ => None,
    })
}

/// Who produced a reply. Reasoning and `opaque` fields are replayed to this origin alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub provider: String,
    pub dialect: String,
    pub model: String,
}

/// `opaque` holds whatever the dialect must send back unchanged, such as a signature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Block {
    Text {
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        opaque: Option<Value>,
    },
    Reasoning {
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        opaque: Option<Value>,
    },
    ToolCall(ToolCall),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// The origin's own id. It may repeat in a conversation, or be illegal in another dialect.
    pub id: String,
    pub name: String,
    /// As the model wrote them, so possibly not JSON. Dialects never replay a broken text.
    pub arguments: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opaque: Option<Value>,
}

/// Results follow their reply in the order of its calls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub call_id: String,
    pub parts: Vec<Part>,
    pub is_error: bool,
}

/// A tool as the model is told of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema of the arguments object.
    pub parameters: Value,
}
