//! The providers that Cowrite knows without being told, in the order in which a default is sought.
//!
//! Their models are in `catalogue`.

use cowrite_config::DialectName::{
    self, Anthropic, Bedrock, Gemini, Ollama, OpenaiChat as Chat, OpenaiResponses as Responses,
};

pub(crate) struct Builtin {
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    /// Of the models for which the catalogue names no other.
    pub(crate) dialect: DialectName,
    pub(crate) flavor: Flavor,
    /// A name in braces stands for a setting or a variable: see `address`.
    pub(crate) base_url: &'static str,
    /// The first that is set holds the key.
    pub(crate) key_variables: &'static [&'static str],
}

/// Whose departures from the dialect a provider needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Flavor {
    #[default]
    Plain,
    OpenAi,
    ChatGpt,
    Azure,
    Anthropic,
    Vertex,
    OpenRouter,
    OpenCode,
    DeepSeek,
    Xai,
    Groq,
    Mistral,
    Together,
    Cerebras,
    Doubao,
    Glm,
    Kimi,
    LlamaCpp,
    LmStudio,
    Perplexity,
    Ollama,
}

impl Builtin {
    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        BUILTIN.iter().find(|builtin| builtin.name == name)
    }

    /// The others list nothing, or not the names by which their models are called.
    pub(crate) fn has_list(&self) -> bool {
        !["azure", "vertex", "doubao", "minimax", "glm"].contains(&self.name)
    }

    /// A server that the user runs. It needs no key.
    pub(crate) fn is_local(&self) -> bool {
        self.base_url.starts_with("http://localhost")
    }
}

const fn row(
    name: &'static str,
    title: &'static str,
    dialect: DialectName,
    flavor: Flavor,
    base_url: &'static str,
    key_variables: &'static [&'static str],
) -> Builtin {
    Builtin { name, title, dialect, flavor, base_url, key_variables }
}

#[rustfmt::skip]
pub(crate) const BUILTIN: &[Builtin] = &[
    row("anthropic", "Anthropic", Anthropic, Flavor::Anthropic, "https://api.anthropic.com/v1", &["ANTHROPIC_API_KEY"]),
    row("openai", "OpenAI", Responses, Flavor::OpenAi, "https://api.openai.com/v1", &["OPENAI_API_KEY"]),
    row("chatgpt", "ChatGPT", Responses, Flavor::ChatGpt, "https://api.openai.com/v1", &[]),
    row("gemini", "Google Gemini", Gemini, Flavor::Plain, "https://generativelanguage.googleapis.com/v1beta", &["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"]),
    row("openrouter", "OpenRouter", Chat, Flavor::OpenRouter, "https://openrouter.ai/api/v1", &["OPENROUTER_API_KEY"]),
    row("opencode-zen", "OpenCode Zen", Chat, Flavor::OpenCode, "https://opencode.ai/inference", &["OPENCODE_API_KEY"]),
    row("deepseek", "DeepSeek", Chat, Flavor::DeepSeek, "https://api.deepseek.com", &["DEEPSEEK_API_KEY"]),
    row("xai", "xAI", Responses, Flavor::Xai, "https://api.x.ai/v1", &["XAI_API_KEY"]),
    row("mistral", "Mistral", Chat, Flavor::Mistral, "https://api.mistral.ai/v1", &["MISTRAL_API_KEY"]),
    row("groq", "Groq", Chat, Flavor::Groq, "https://api.groq.com/openai/v1", &["GROQ_API_KEY"]),
    row("together", "Together AI", Chat, Flavor::Together, "https://api.together.ai/v1", &["TOGETHER_API_KEY", "TOGETHER_AI_API_KEY"]),
    row("fireworks", "Fireworks AI", Chat, Flavor::Plain, "https://api.fireworks.ai/inference/v1", &["FIREWORKS_API_KEY"]),
    row("cerebras", "Cerebras", Chat, Flavor::Cerebras, "https://api.cerebras.ai/v1", &["CEREBRAS_API_KEY"]),
    row("cohere", "Cohere", Chat, Flavor::Plain, "https://api.cohere.ai/compatibility/v1", &["COHERE_API_KEY"]),
    row("deepinfra", "DeepInfra", Chat, Flavor::Plain, "https://api.deepinfra.com/v1/openai", &["DEEPINFRA_API_KEY"]),
    row("perplexity", "Perplexity", Responses, Flavor::Perplexity, "https://api.perplexity.ai/v1", &["PERPLEXITY_API_KEY"]),
    row("doubao", "Doubao", Chat, Flavor::Doubao, "https://ark.cn-beijing.volces.com/api/v3", &["ARK_API_KEY"]),
    row("minimax", "MiniMax", Anthropic, Flavor::Plain, "https://api.minimax.io/anthropic/v1", &["MINIMAX_API_KEY"]),
    row("glm", "Z.ai GLM", Chat, Flavor::Glm, "https://api.z.ai/api/coding/paas/v4", &["ZAI_API_KEY"]),
    row("kimi", "Moonshot Kimi", Chat, Flavor::Kimi, "https://api.moonshot.ai/v1", &["MOONSHOT_API_KEY"]),
    row("kimi-plan", "Kimi coding plan", Chat, Flavor::Kimi, "https://api.kimi.com/coding/v1", &["KIMI_API_KEY"]),
    row("ollama-cloud", "Ollama Cloud", Ollama, Flavor::Ollama, "https://ollama.com", &["OLLAMA_API_KEY"]),
    row("azure", "Azure OpenAI", Responses, Flavor::Azure, "https://{resource}.openai.azure.com/openai/v1", &["AZURE_OPENAI_API_KEY", "AZURE_API_KEY"]),
    row("vertex", "Google Vertex AI", Gemini, Flavor::Vertex, "https://{location}-aiplatform.googleapis.com/v1", &["GOOGLE_CLOUD_API_KEY"]),
    row("bedrock", "Amazon Bedrock", Bedrock, Flavor::Plain, "https://bedrock-runtime.{region}.amazonaws.com", &["AWS_BEARER_TOKEN_BEDROCK"]),
    row("ollama", "Ollama", Ollama, Flavor::Ollama, "http://localhost:11434", &[]),
    row("lm-studio", "LM Studio", Chat, Flavor::LmStudio, "http://localhost:1234/v1", &[]),
    row("llama-cpp", "llama.cpp", Chat, Flavor::LlamaCpp, "http://localhost:8080/v1", &[]),
    row("vllm", "vLLM", Chat, Flavor::Plain, "http://localhost:8000/v1", &[]),
];
