//! `bedrock`: Amazon Bedrock's Converse API, one format for the models of many vendors.
//!
//! Reasoning keeps in `opaque` its `signature`, or the `redacted` content that stands for it.

mod decode;
mod encode;
mod frames;
mod vendor;

use serde_json::Value;

use super::{Decoder, Dialect, Framer, ListedModel, Prompt, text};
use crate::http::Call;
use crate::provider::Provider;

pub(super) struct Bedrock;

impl Dialect for Bedrock {
    fn completion_call(&self, prompt: &Prompt<'_>) -> Call {
        // A model may be named by its ARN, which must stay one segment of the path.
        let model = prompt.model.replace(':', "%3A").replace('/', "%2F");
        let path = format!("model/{model}/converse-stream");
        Call { path, headers: Vec::new(), body: Some(encode::body(prompt)) }
    }

    fn framer(&self) -> Box<dyn Framer> {
        Box::<frames::EventStream>::default()
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<decode::ConverseDecoder>::default()
    }

    /// Profiles rather than foundation models, since most new models answer only through one.
    fn list_call(&self, _: &Provider) -> Call {
        Call { path: "inference-profiles?maxResults=1000".into(), headers: Vec::new(), body: None }
    }

    fn read_list(&self, list: &Value) -> Option<Vec<ListedModel>> {
        const NOT_FOR_CHAT: [&str; 4] = ["embed", "rerank", "stability.", "twelvelabs."];
        let profiles = list["inferenceProfileSummaries"].as_array()?.iter();
        let ids = profiles.filter(|profile| profile["status"] == "ACTIVE").map(|profile| {
            let is_users_own = profile["type"] == "APPLICATION";
            text(&profile[if is_users_own { "inferenceProfileArn" } else { "inferenceProfileId" }])
        });
        let ids = ids.filter(|id| !NOT_FOR_CHAT.iter().any(|sign| id.contains(sign)));
        Some(ids.map(|id| ListedModel { id: id.to_owned(), ..ListedModel::default() }).collect())
    }
}
