//! `ollama`: Ollama's own API. Its Chat endpoint cannot set the window, and drops what overflows.

mod decode;
mod encode;

use serde_json::{Value, json};

use super::{Decoder, Dialect, Framer, ListedModel, Prompt, text};
use crate::http::Call;
use crate::provider::Provider;

/// Ollama reserves memory for the whole window, and a trained one can take more than there is.
const DEFAULT_WINDOW: u64 = 32_768;

pub(super) struct Ollama;

impl Dialect for Ollama {
    fn completion_call(&self, prompt: &Prompt<'_>) -> Call {
        call("chat", Some(encode::body(prompt)))
    }

    fn framer(&self) -> Box<dyn Framer> {
        Box::<decode::Lines>::default()
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<decode::OllamaDecoder>::default()
    }

    fn list_call(&self, _: &Provider) -> Call {
        call("tags", None)
    }

    fn read_list(&self, list: &Value) -> Option<Vec<ListedModel>> {
        let names = list["models"].as_array()?.iter().filter_map(|model| model["name"].as_str());
        Some(names.map(|id| ListedModel { id: id.into(), ..ListedModel::default() }).collect())
    }

    fn inspect_call(&self, model: &str) -> Option<Call> {
        Some(call("show", Some(json!({"model": model}))))
    }

    fn read_inspection(&self, shown: &Value, provider: &Provider) -> ListedModel {
        let capabilities = shown["capabilities"].as_array();
        let can = |what: &str| Some(capabilities?.iter().any(|capability| capability == what));
        let is_hosted = provider.http.host() == "ollama.com" || shown["remote_host"].is_string();
        ListedModel {
            context_window: window(shown, is_hosted),
            tools: can("tools"),
            images: can("vision"),
            reasoning: can("thinking"),
            ..ListedModel::default()
        }
    }
}

fn call(endpoint: &str, body: Option<Value>) -> Call {
    Call { path: format!("api/{endpoint}"), headers: Vec::new(), body }
}

/// The window to ask for: the Modelfile's or else ours, and no more than the model was trained on.
fn window(shown: &Value, is_hosted: bool) -> Option<u64> {
    let facts = &shown["model_info"];
    let trained =
        facts[format!("{}.context_length", text(&facts["general.architecture"]))].as_u64();
    if is_hosted {
        return trained;
    }
    let mut parameters = text(&shown["parameters"]).lines();
    let chosen = parameters.find_map(|line| line.strip_prefix("num_ctx")?.trim().parse().ok());
    let wanted = chosen.filter(|&tokens| tokens > 0).unwrap_or(DEFAULT_WINDOW);
    Some(trained.map_or(wanted, |trained| trained.min(wanted)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_fits_the_model_and_the_machine() {
        for (trained, parameters, is_hosted, expected) in [
            (8_192, "", false, 8_192),
            (262_144, "stop \"x\"", false, DEFAULT_WINDOW),
            (262_144, "stop \"x\"\nnum_ctx     65536", false, 65_536),
            (8_192, "num_ctx 65536", false, 8_192),
            (262_144, "", true, 262_144),
        ] {
            let facts = json!({"general.architecture": "q", "q.context_length": trained});
            let shown = json!({"model_info": facts, "parameters": parameters});
            assert_eq!(window(&shown, is_hosted), Some(expected), "{shown}");
        }
    }
}
