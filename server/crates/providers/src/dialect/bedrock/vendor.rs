//! Who made a model, which decides what Converse lets through to it.

use serde_json::{Value, json};

use crate::dialect::Prompt;
use crate::{Effort, ModelInfo};

/// Claude versions, as (major, minor).
const FIRST_CACHING: (u32, u32) = (3, 7);
const FIRST_THINKING: (u32, u32) = (3, 7);
const FIRST_ADAPTIVE: (u32, u32) = (4, 6);
const FIRST_BOUND_TO_PREFIX: (u32, u32) = (5, 1);

const SMALLEST_BUDGET: u64 = 1024;

#[derive(Clone, Copy)]
pub(super) enum Vendor {
    Claude {
        version: (u32, u32),
    },
    Nova,
    /// Behind an ARN that does not say. The model's `name` in the settings can.
    Hidden,
    Other,
}

impl Vendor {
    pub(super) fn of(info: &ModelInfo) -> Self {
        let names = format!("{} {}", info.id, info.name).to_lowercase();
        if let Some((_, rest)) = names.split_once("claude") {
            let words = rest.split(['-', '.', ' ']).map(|word| word.parse::<u32>().ok());
            // The date that may follow is no minor version.
            let mut numbers = words.skip_while(Option::is_none).map(|n| n.filter(|&n| n < 100));
            let mut next = || numbers.next().flatten().unwrap_or(0);
            Self::Claude { version: (next(), next()) }
        } else if names.contains("amazon.nova") {
            Self::Nova
        } else if info.id.starts_with("arn:") {
            Self::Hidden
        } else {
            Self::Other
        }
    }

    /// Whether it takes cache points. The others refuse them, or cache by themselves.
    pub(super) fn caches(self) -> bool {
        matches!(self, Self::Claude { version } if version >= FIRST_CACHING)
    }

    /// The `additionalModelRequestFields` that ask for the prompt's effort.
    pub(super) fn reasoning_fields(
        self,
        prompt: &Prompt<'_>,
        is_run_unreasoned: bool,
    ) -> Option<Value> {
        let level = prompt.info.effort(prompt.effort);
        match self {
            Self::Claude { .. } if prompt.info.reasoning == Some(false) => None,
            Self::Claude { version } if version >= FIRST_ADAPTIVE => Some(adaptive(prompt, version)),
            // With a budget, a run of tool calls that began without thinking must go on without.
            Self::Claude { version } if version < FIRST_THINKING || is_run_unreasoned => None,
            Self::Claude { .. } => budgeted(prompt),
            Self::Nova => level.filter(|_| prompt.info.reasoning == Some(true)).map(|level| {
                json!({"reasoningConfig": {"type": "enabled", "maxReasoningEffort": level}})
            }),
            _ if prompt.model.contains("gpt-oss") => Some(json!({"reasoning_effort": level?})),
            _ if prompt.model.contains("gpt-") => Some(json!({"reasoning": {"effort": level?}})),
            // Converse passes the field on unchecked, so only known levels are sent.
            _ if prompt.info.efforts.is_empty() => None,
            _ => Some(json!({"reasoning_effort": level?})),
        }
    }
}

fn adaptive(prompt: &Prompt<'_>, version: (u32, u32)) -> Value {
    let mut fields = json!({"thinking": {"type": "adaptive"}});
    if let Some(level) = prompt.info.effort(prompt.effort) {
        fields["output_config"] = json!({"effort": level});
    }
    // GovCloud refuses both of the newer fields.
    if [prompt.model, prompt.provider.http.host()].iter().any(|name| name.contains("us-gov")) {
        return fields;
    }
    fields["thinking"]["display"] = "summarized".into();
    if version >= FIRST_BOUND_TO_PREFIX {
        // Losing old reasoning is better than a refusal, should the prefix ever change.
        fields["thinking"]["block_binding"] = json!({"prefix_mismatch_behavior": "drop_block"});
        fields["anthropic_beta"] = json!(["thinking-binding-controls-2026-08-01"]);
    }
    fields
}

fn budgeted(prompt: &Prompt<'_>) -> Option<Value> {
    let wanted = match prompt.effort {
        Effort::Default => return None,
        Effort::Low => 2_048,
        Effort::Medium => 8_192,
        Effort::High => 16_384,
        Effort::Max => 32_768,
    };
    let budget = (prompt.output_limit() * 3 / 4).min(wanted);
    (budget >= SMALLEST_BUDGET)
        .then(|| json!({"thinking": {"type": "enabled", "budget_tokens": budget}}))
}
