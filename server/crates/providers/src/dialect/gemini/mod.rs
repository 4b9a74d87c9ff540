//! `gemini`: `streamGenerateContent`, as the Gemini API and Vertex AI speak it.
//!
//! A signed part is a block of its own, with its `signature` in `opaque`, so it goes back unmerged
//! and in its place. A signed part with nothing to show is kept as reasoning, with its `blank` text.

mod decode;
mod encode;

use serde_json::Value;

use super::shared::session_header;
use super::{Decoder, Dialect, ListedModel, Prompt, text};
use crate::builtin::Flavor;
use crate::http::Call;
use crate::provider::Provider;

pub(super) struct Gemini;

impl Dialect for Gemini {
    fn completion_call(&self, prompt: &Prompt<'_>) -> Call {
        let publisher =
            if prompt.provider.flavor == Flavor::Vertex { "publishers/google/" } else { "" };
        // A name with a slash already says where it lives, as `tunedModels/x` does.
        let collection = if prompt.model.contains('/') { "" } else { "models/" };
        let path = format!("{publisher}{collection}{}:streamGenerateContent?alt=sse", prompt.model);
        Call { path, headers: session_header(prompt), body: Some(encode::body(prompt)) }
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<decode::GeminiDecoder>::default()
    }

    fn list_call(&self, _: &Provider) -> Call {
        Call { path: "models?pageSize=1000".into(), headers: Vec::new(), body: None }
    }

    fn read_list(&self, list: &Value) -> Option<Vec<ListedModel>> {
        let models = list["models"].as_array()?.iter().filter(|model| can_converse(model));
        let listed = models.map(|model| ListedModel {
            id: text(&model["name"]).trim_start_matches("models/").to_owned(),
            context_window: model["inputTokenLimit"].as_u64(),
            max_output: model["outputTokenLimit"].as_u64(),
            reasoning: model["thinking"].as_bool(),
            ..ListedModel::default()
        });
        Some(listed.filter(|model| !model.id.is_empty()).collect())
    }
}

/// The list also holds models that embed, speak and draw.
fn can_converse(model: &Value) -> bool {
    let methods = model["supportedGenerationMethods"].as_array();
    methods.is_none_or(|methods| methods.iter().any(|method| method == "generateContent"))
        && !text(&model["name"]).split('-').any(|word| ["tts", "image"].contains(&word))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_list_keeps_models_that_converse() {
        let list = json!({"models": [
            {"name": "models/gemini-3-pro", "inputTokenLimit": 9, "outputTokenLimit": 4, "thinking": true},
            {"name": "models/embedder", "supportedGenerationMethods": ["embedContent"]},
            {"name": "models/gemini-3-flash-tts", "supportedGenerationMethods": ["generateContent"]},
        ]});
        let models = Gemini.read_list(&list).unwrap();
        let facts: Vec<_> = (models.iter())
            .map(|model| (&*model.id, model.context_window, model.max_output, model.reasoning))
            .collect();
        assert_eq!(facts, [("gemini-3-pro", Some(9), Some(4), Some(true))]);
    }
}
