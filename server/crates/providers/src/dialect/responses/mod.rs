//! `openai-responses`: the Responses API, used statelessly. Each request holds the whole
//! conversation, and asks the server to store none of it.

mod decode;
mod encode;
mod perplexity;
#[cfg(test)]
mod tests;

use serde_json::Value;

use super::shared::session_header;
use super::{Decoder, Dialect, ListedModel, Prompt, chat, text};
use crate::builtin::Flavor;
use crate::http::Call;
use crate::provider::Provider;

pub(super) struct Responses;

impl Dialect for Responses {
    fn completion_call(&self, prompt: &Prompt<'_>) -> Call {
        let path = if prompt.provider.flavor == Flavor::Perplexity { "agent" } else { "responses" };
        Call {
            path: path.into(),
            headers: session_header(prompt),
            body: Some(encode::body(prompt)),
        }
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<decode::ResponsesDecoder>::default()
    }

    fn list_call(&self, provider: &Provider) -> Call {
        chat::Chat.list_call(provider)
    }

    /// A ChatGPT plan's list has a form of its own, and holds models that are not for picking.
    fn read_list(&self, list: &Value) -> Option<Vec<ListedModel>> {
        chat::Chat.read_list(list).or_else(|| {
            let shown = list["models"].as_array()?.iter().filter(|m| m["visibility"] == "list");
            Some(shown.filter_map(plan_model).collect())
        })
    }
}

fn plan_model(model: &Value) -> Option<ListedModel> {
    let inputs = model["input_modalities"].as_array();
    Some(ListedModel {
        id: model["slug"].as_str()?.to_owned(),
        context_window: model["context_window"].as_u64().filter(|&tokens| tokens > 0),
        images: inputs.map(|kinds| kinds.iter().any(|kind| text(kind) == "image")),
        reasoning: model["supported_reasoning_levels"].as_array().map(|all| !all.is_empty()),
        ..ListedModel::default()
    })
}
