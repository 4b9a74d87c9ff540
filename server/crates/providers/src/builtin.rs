//! The providers that need nothing but a key in the environment. The first model is the default.

use cowrite_config::DialectName;

pub(crate) struct Builtin {
    pub(crate) name: &'static str,
    pub(crate) dialect: DialectName,
    pub(crate) flavor: Flavor,
    pub(crate) base_url: &'static str,
    pub(crate) key_variable: &'static str,
    /// Each with its context window.
    pub(crate) models: &'static [(&'static str, u64)],
}

/// Whose departures from the dialect a provider needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Flavor {
    #[default]
    Plain,
    DeepSeek,
    Mistral,
    OpenRouter,
}

pub(crate) const BUILTIN: &[Builtin] = &[
    Builtin {
        name: "anthropic",
        dialect: DialectName::Anthropic,
        flavor: Flavor::Plain,
        base_url: "https://api.anthropic.com/v1",
        key_variable: "ANTHROPIC_API_KEY",
        models: &[
            ("claude-sonnet-5-5", 1_000_000),
            ("claude-opus-5-5", 1_000_000),
            ("claude-fable-5-2", 1_000_000),
            ("claude-haiku-5-5", 1_000_000),
            ("claude-haiku-4-5", 200_000),
        ],
    },
    Builtin {
        name: "openrouter",
        dialect: DialectName::OpenaiChat,
        flavor: Flavor::OpenRouter,
        base_url: "https://openrouter.ai/api/v1",
        key_variable: "OPENROUTER_API_KEY",
        models: &[
            ("anthropic/claude-sonnet-5.5", 1_000_000),
            ("anthropic/claude-opus-5.5", 1_000_000),
        ],
    },
    Builtin {
        name: "deepseek",
        dialect: DialectName::OpenaiChat,
        flavor: Flavor::DeepSeek,
        base_url: "https://api.deepseek.com",
        key_variable: "DEEPSEEK_API_KEY",
        models: &[("deepseek-flash", 1_000_000), ("deepseek-v4-pro", 1_000_000)],
    },
    Builtin {
        name: "mistral",
        dialect: DialectName::OpenaiChat,
        flavor: Flavor::Mistral,
        base_url: "https://api.mistral.ai/v1",
        key_variable: "MISTRAL_API_KEY",
        models: &[
            ("mistral-medium-latest", 262_144),
            ("mistral-large-latest", 1_048_576),
            ("mistral-small-latest", 262_144),
        ],
    },
    Builtin {
        name: "groq",
        dialect: DialectName::OpenaiChat,
        flavor: Flavor::Plain,
        base_url: "https://api.groq.com/openai/v1",
        key_variable: "GROQ_API_KEY",
        models: &[("openai/gpt-oss-120b", 131_072), ("qwen/qwen3.8-27b", 131_072)],
    },
];
