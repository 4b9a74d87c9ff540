//! Who made a model, which decides what Converse lets through to it.

use serde_json::{Value, json};

use crate::ModelInfo;
use crate::dialect::Prompt;
use crate::dialect::claude::{self, FIRST_ADAPTIVE, Version};

const FIRST_CACHING: Version = (3, 7);
const FIRST_THINKING: Version = (3, 7);

#[derive(Clone, Copy)]
pub(super) enum Vendor {
    Claude {
        version: Version,
    },
    Nova,
    /// Behind an ARN that does not say. The model's `name` in the settings can.
    Hidden,
    Other,
}

impl Vendor {
    pub(super) fn of(info: &ModelInfo) -> Self {
        let names = format!("{} {}", info.id, info.name).to_lowercase();
        if names.contains("claude") {
            Self::Claude { version: claude::version(&names).unwrap_or_default() }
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
            Self::Claude { .. } => Some(json!({"thinking": claude::budgeted_thinking(prompt)?})),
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

fn adaptive(prompt: &Prompt<'_>, version: Version) -> Value {
    let mut fields = json!({});
    claude::think_adaptively(&mut fields, prompt);
    // GovCloud refuses both of the newer fields.
    if [prompt.model, prompt.provider.http.host()].iter().any(|name| name.contains("us-gov")) {
        return fields;
    }
    fields["thinking"]["display"] = "summarized".into();
    if let Some(binding) = claude::block_binding(version) {
        fields["thinking"]["block_binding"] = binding;
        fields["anthropic_beta"] = json!([claude::BINDING_BETA]);
    }
    fields
}
