//! The table of dialects: all that the server must know to tell them apart.

use super::http::Incoming;
use super::reply::{Frame, Plain};
use super::rules::{Checked, Issued, is_identifier};
use super::{Reply, Request, anthropic, chat};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    Chat,
    Responses,
    Anthropic,
    Bedrock,
    Gemini,
    Ollama,
}

pub(super) struct Wire {
    pub(super) provider: &'static str,
    /// As the settings name it.
    pub(super) name: &'static str,
    /// The path of `base_url`.
    pub(super) root: &'static str,
    /// Whether a POST to this path asks for a completion.
    pub(super) completes: fn(&str) -> bool,
    /// Answers any other request that is the dialect's, such as for its list of models.
    pub(super) look_up: fn(&Incoming) -> Option<Plain>,
    /// A header that may carry the key in place of `authorization`.
    pub(super) key_header: Option<&'static str>,
    /// Whether the body must hold `"stream": true`. Otherwise the path asks for the stream.
    pub(super) has_stream_field: bool,
    /// Checks the body, and fills in the request's views of it.
    pub(super) read: fn(&mut Request, &Issued) -> Checked,
    /// Whether it takes this id on a call that another model made.
    pub(super) is_legal_id: fn(&str) -> bool,
    pub(super) render: fn(&Reply, &Request, &mut Issued) -> Vec<Frame>,
    pub(super) content_type: &'static str,
    /// An HTTP error with this status and message.
    pub(super) error: fn(u16, &str) -> Plain,
}

pub(super) const CHAT: Wire = Wire {
    provider: "chat",
    name: "openai-chat",
    root: "/v1",
    completes: |path| path.ends_with("/v1/chat/completions"),
    look_up: chat::model_list,
    key_header: None,
    has_stream_field: true,
    read: chat::read,
    is_legal_id: |id| (1..=40).contains(&id.len()),
    render: chat::render,
    content_type: "text/event-stream",
    error: Plain::error,
};

const ANTHROPIC: Wire = Wire {
    provider: "claude",
    name: "anthropic",
    completes: |path| path == "/v1/messages" || anthropic::vertex_model(path).is_some(),
    key_header: Some("x-api-key"),
    read: |request, _| anthropic::read(request),
    is_legal_id: |id| is_identifier(id, 64),
    render: anthropic::render,
    ..CHAT
};

impl Dialect {
    pub const ALL: &[Self] = &[
        // A line for each.
        Self::Chat,
        Self::Responses,
        Self::Anthropic,
        Self::Bedrock,
        Self::Gemini,
        Self::Ollama,
    ];

    /// Its provider's name in [`super::ModelServer::provider_toml`].
    pub fn provider(self) -> &'static str {
        self.wire().provider
    }

    pub(super) fn wire(self) -> &'static Wire {
        match self {
            Self::Chat => &CHAT,
            Self::Responses => &super::responses::WIRE,
            Self::Anthropic => &ANTHROPIC,
            Self::Bedrock => &super::bedrock::WIRE,
            Self::Gemini => &super::gemini::WIRE,
            Self::Ollama => &super::ollama::WIRE,
        }
    }
}
