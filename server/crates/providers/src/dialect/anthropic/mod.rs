//! `anthropic`: the Messages API, as Anthropic and compatible servers speak it.
//!
//! Reasoning keeps in `opaque` its `signature`, or the `redacted` data that stands for it.

mod decode;
mod encode;

use super::{Decoder, Dialect, Prompt};
use crate::http::Call;
use crate::provider::Provider;

pub(super) struct Anthropic;

impl Dialect for Anthropic {
    fn completion_call(&self, prompt: &Prompt<'_>) -> Call {
        let body = encode::body(prompt);
        let mut headers = headers(prompt.provider);
        if body["thinking"].get("block_binding").is_some() {
            headers.push(("anthropic-beta", "thinking-binding-controls-2026-08-01".into()));
        }
        Call { path: "messages".into(), headers, body: Some(body) }
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<decode::MessagesDecoder>::default()
    }

    fn list_call(&self, provider: &Provider) -> Call {
        Call { path: "models".into(), headers: headers(provider), body: None }
    }
}

/// Other servers know only the first version of the API, and none of its betas.
fn is_first_party(provider: &Provider) -> bool {
    provider.http.host() == "api.anthropic.com"
}

fn headers(provider: &Provider) -> Vec<(&'static str, String)> {
    let version = if is_first_party(provider) { "2026-10-21" } else { "2023-06-01" };
    vec![("anthropic-version", version.to_owned())]
}
