//! The failures that a user who runs the server can mend, each with what mends it.

use cowrite_config::DialectName;

use crate::ProviderErrorKind as Kind;
use crate::provider::Provider;

/// Ollama, llama.cpp, vLLM and OpenRouter.
const NO_TOOLS_SIGNS: [&str; 4] =
    ["does not support tools", "requires --jinja", "--enable-auto-tool-choice", "support tool use"];

/// The kind of the error, what happened, and the next step.
pub(crate) fn describe(body: &str, provider: &Provider) -> Option<(Kind, &'static str, String)> {
    let (name, body) = (&provider.name, body.to_lowercase());
    if NO_TOOLS_SIGNS.iter().any(|sign| body.contains(sign)) {
        let next_step = format!(
            "Choose a model with tool support, or turn that on in the server. To only talk with \
             this one, set tools = false in [providers.{name}.model.\"ID\"]"
        );
        Some((Kind::Setup, "cannot call tools", next_step))
    } else if provider.dialect_name != DialectName::Ollama {
        None
    } else if body.contains("exceeds the context length") {
        let next_step = format!(
            "Raise context_window in [providers.{name}], start a new session, or choose a model \
             with a larger window"
        );
        Some((Kind::Overflow, "cannot fit the conversation in its context window", next_step))
    } else if body.contains("model '") && body.contains("not found") {
        Some((Kind::Setup, "was not found", "Check the model's name, or `ollama pull` it".into()))
    } else if body.contains("requires more system memory") {
        let next_step =
            format!("Lower context_window in [providers.{name}], or choose a smaller model");
        Some((Kind::Setup, "does not fit in memory", next_step))
    } else {
        None
    }
}
