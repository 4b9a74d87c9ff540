//! `anthropic`: the Messages API, as Anthropic and compatible servers speak it.
//!
//! Reasoning keeps in `opaque` its `signature`, or the `redacted` data that stands for it.

mod decode;
mod encode;

use serde_json::Value;

use super::shared::session_header;
use super::{Decoder, Dialect, ListedModel, Prompt};
use crate::builtin::Flavor;
use crate::http::Call;
use crate::provider::Provider;

const CURRENT_VERSION: &str = "2026-10-21";
const FIRST_VERSION: &str = "2023-06-01";

pub(super) struct Anthropic;

impl Dialect for Anthropic {
    fn completion_call(&self, prompt: &Prompt<'_>) -> Call {
        let mut body = encode::body(prompt);
        // Vertex takes the model in the path, and the version in the body.
        let (path, mut headers) = if prompt.provider.flavor == Flavor::Vertex {
            body["anthropic_version"] = CURRENT_VERSION.into();
            (format!("publishers/anthropic/models/{}:streamRawPredict", prompt.model), Vec::new())
        } else {
            body["model"] = prompt.model.into();
            ("messages".to_owned(), headers(prompt.provider))
        };
        if body["thinking"].get("block_binding").is_some() {
            headers.push(("anthropic-beta", super::claude::BINDING_BETA.into()));
        }
        headers.extend(session_header(prompt));
        Call { path, headers, body: Some(body) }
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<decode::MessagesDecoder>::default()
    }

    fn list_call(&self, provider: &Provider) -> Call {
        // A page holds only 20 models otherwise.
        let path = if is_first_party(provider) { "models?limit=1000" } else { "models" };
        Call { path: path.into(), headers: headers(provider), body: None }
    }

    fn read_list(&self, list: &Value) -> Option<Vec<ListedModel>> {
        let mut models = crate::listing::read_common(list)?;
        for entry in list["data"].as_array().into_iter().flatten() {
            if entry["lifecycle"] == "retired" {
                models.retain(|model| entry["id"] != model.id);
            } else if let Some(model) = models.iter_mut().find(|model| entry["id"] == model.id) {
                let supports =
                    |ability: &str| entry["capabilities"][ability]["supported"].as_bool();
                let max_output = entry["max_tokens"].as_u64().filter(|&tokens| tokens > 0);
                model.max_output = max_output.or(model.max_output);
                model.images = supports("image_input").or(model.images);
                model.reasoning = supports("thinking").or(model.reasoning);
            }
        }
        Some(models)
    }
}

/// Other servers know only the first version of the API, and none of its betas.
fn is_first_party(provider: &Provider) -> bool {
    matches!(provider.flavor, Flavor::Anthropic | Flavor::Vertex)
        || provider.http.host() == "api.anthropic.com"
}

fn headers(provider: &Provider) -> Vec<(&'static str, String)> {
    let version = if is_first_party(provider) { CURRENT_VERSION } else { FIRST_VERSION };
    vec![("anthropic-version", version.to_owned())]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_list_gives_limits_and_abilities_of_models_in_service() {
        let abilities =
            json!({"image_input": {"supported": false}, "thinking": {"supported": true}});
        let list = json!({"data": [
            {"id": "old", "lifecycle": "retired"},
            {"id": "new", "max_input_tokens": 9, "max_tokens": 4, "capabilities": abilities},
        ]});
        let [model] = &Anthropic.read_list(&list).unwrap()[..] else { panic!("not one model") };
        assert_eq!((model.context_window, model.max_output), (Some(9), Some(4)));
        assert_eq!((model.images, model.reasoning), (Some(false), Some(true)));
    }
}
