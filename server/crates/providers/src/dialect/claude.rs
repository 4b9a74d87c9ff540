//! How Claude models are asked to think, whichever dialect carries the request.

use serde_json::{Value, json};

use super::Prompt;
use crate::Effort;

/// As (major, minor).
pub(super) type Version = (u32, u32);

pub(super) const FIRST_ADAPTIVE: Version = (4, 6);
const FIRST_BOUND_TO_PREFIX: Version = (5, 1);
/// The beta that `block_binding` needs.
pub(super) const BINDING_BETA: &str = "thinking-binding-controls-2026-08-01";
const SMALLEST_BUDGET: u64 = 1024;

/// Reads `claude-sonnet-4-6`, `claude opus 5` and `claude-haiku-4-5@20251001` alike.
pub(super) fn version(name: &str) -> Option<Version> {
    let (_, rest) = name.split_once("claude")?;
    let words = rest.split(['-', '.', ' ', '@']).map(|word| word.parse::<u32>().ok());
    // The date that may follow is no minor version.
    let mut numbers = words.skip_while(Option::is_none).map(|n| n.filter(|&n| n < 100));
    Some((numbers.next()??, numbers.next().flatten().unwrap_or(0)))
}

/// Sets `thinking` and `output_config` for a model from [`FIRST_ADAPTIVE`] on.
pub(super) fn think_adaptively(fields: &mut Value, prompt: &Prompt<'_>) {
    fields["thinking"] = json!({"type": "adaptive"});
    if let Some(level) = prompt.info.effort(prompt.effort) {
        fields["output_config"] = json!({"effort": level});
    }
}

/// Losing old reasoning is better than a refusal, should the prefix ever change.
pub(super) fn block_binding(version: Version) -> Option<Value> {
    (version >= FIRST_BOUND_TO_PREFIX).then(|| json!({"prefix_mismatch_behavior": "drop_block"}))
}

/// The `thinking` of an older model.
pub(super) fn budgeted_thinking(prompt: &Prompt<'_>) -> Option<Value> {
    let wanted = match prompt.effort {
        Effort::Default => return None,
        Effort::Low => 2_048,
        Effort::Medium => 8_192,
        Effort::High => 16_384,
        Effort::Max => 32_768,
    };
    let budget = (prompt.output_limit() * 3 / 4).min(wanted);
    (budget >= SMALLEST_BUDGET).then(|| json!({"type": "enabled", "budget_tokens": budget}))
}
