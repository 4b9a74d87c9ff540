//! The fields beside the messages, in which vendors differ most. Many refuse one that they do not
//! know, so an unknown server gets only what the user has asked for.

use serde_json::{Value, json};

use crate::builtin::Flavor;
use crate::dialect::Prompt;
use crate::dialect::shared::cache_key;

pub(super) fn set(body: &mut Value, prompt: &Prompt<'_>) {
    let flavor = prompt.provider.flavor;
    // Mistral reports usage unasked.
    if flavor != Flavor::Mistral {
        body["stream_options"] = json!({"include_usage": true});
    }
    // Otherwise nothing arrives until a call is whole, which looks like a stalled stream.
    if flavor == Flavor::Glm && !prompt.tools.is_empty() {
        body["tool_stream"] = true.into();
    }
    if let Some(key) = cache_key(prompt).filter(|_| flavor == Flavor::OpenAi) {
        body["prompt_cache_key"] = key.into();
    }
    set_limit(body, prompt);
    set_effort(body, prompt);
}

/// Some vendors stop far short of what the model can write unless they get a limit. Others count a
/// limit against the user's quota, and are better off without.
fn set_limit(body: &mut Value, prompt: &Prompt<'_>) {
    use Flavor::{Azure, Cerebras, DeepSeek, Doubao, Glm, Groq, Kimi, OpenAi, Together};
    let flavor = prompt.provider.flavor;
    let stops_short = matches!(flavor, DeepSeek | Doubao | Glm | Kimi | Together);
    if prompt.chosen_limit().is_some() || (stops_short && prompt.info.max_output.is_some()) {
        let has_new_name = matches!(flavor, OpenAi | Azure | Groq | Cerebras)
            || prompt.provider.http.host() == "api.openai.com";
        let field = if has_new_name { "max_completion_tokens" } else { "max_tokens" };
        body[field] = prompt.output_limit().into();
    }
}

fn set_effort(body: &mut Value, prompt: &Prompt<'_>) {
    let (flavor, info) = (prompt.provider.flavor, prompt.info);
    let effort = info.effort(prompt.effort);
    // GLM drops the reasoning that it is sent back, unless told to keep it.
    if flavor == Flavor::Glm && (effort.is_some() || info.reasoning == Some(true)) {
        body["thinking"] = json!({"type": "enabled", "clear_thinking": false});
    }
    let Some(level) = effort else { return };
    let has_levels = !info.efforts.is_empty();
    match flavor {
        Flavor::OpenRouter => body["reasoning"] = json!({"effort": level}),
        Flavor::Together => body["reasoning"] = json!({"enabled": true}),
        Flavor::Doubao => body["thinking"] = json!({"type": "enabled"}),
        Flavor::Kimi if !has_levels && !prompt.model.contains("k3") => {
            body["thinking"] = json!({"type": "enabled"});
        }
        Flavor::Glm | Flavor::Mistral if !has_levels => {}
        Flavor::DeepSeek | Flavor::Kimi => {
            body["reasoning_effort"] = if level == "medium" { "high" } else { level }.into();
            if flavor == Flavor::DeepSeek {
                body["thinking"] = json!({"type": "enabled"});
            }
        }
        _ => body["reasoning_effort"] = level.into(),
    }
}
