//! How much output a request may ask for.

use super::Prompt;
use crate::history::Turn;
use crate::{Block, Part};

/// What nearly every model accepts.
const ASSUMED_OUTPUT: u64 = 8_192;
/// Providers reserve quota, and credit, for all that is asked.
const MOST_UNLESS_SET: u64 = 64_000;
/// Leaves it to the server, which counts exactly, to say that nothing fits.
const LEAST_ROOM: u64 = 4_096;

impl Prompt<'_> {
    /// The one in the user's settings.
    pub(crate) fn chosen_limit(&self) -> Option<u64> {
        let settings = &self.provider.settings;
        let of_model = settings.model.get(self.model).and_then(|own| own.max_output_tokens);
        Some(of_model.or(settings.max_output_tokens)?.get())
    }

    /// Servers refuse a limit that does not fit in what is left of the window.
    pub(crate) fn output_limit(&self) -> u64 {
        let usual = self.info.max_output.unwrap_or(ASSUMED_OUTPUT).min(MOST_UNLESS_SET);
        let wanted = self.chosen_limit().unwrap_or(usual);
        let room = self.info.context_window.saturating_sub(input_tokens(self));
        wanted.min(room.max(LEAST_ROOM))
    }
}

/// An estimate on the high side.
fn input_tokens(prompt: &Prompt<'_>) -> u64 {
    const BYTES_PER_TOKEN: usize = 3;
    const TOKENS_PER_IMAGE: usize = 2_000;
    let part = |part: &Part| match part {
        Part::Text { text } => text.len(),
        Part::Image { .. } => TOKENS_PER_IMAGE * BYTES_PER_TOKEN,
    };
    let block = |block: &Block| match block {
        Block::Text { text, .. } | Block::Reasoning { text, .. } => text.len(),
        Block::ToolCall(call) => call.arguments.len(),
    };
    let turns = prompt.turns.iter().map(|turn| match turn {
        Turn::User(parts) => parts.iter().map(part).sum::<usize>(),
        Turn::Assistant { blocks, results } => {
            let results = results.iter().flat_map(|result| &result.parts).map(part);
            blocks.iter().map(block).chain(results).sum()
        }
    });
    let tools =
        prompt.tools.iter().map(|tool| tool.description.len() + tool.parameters.to_string().len());
    ((prompt.system.len() + turns.chain(tools).sum::<usize>()) / BYTES_PER_TOKEN) as u64
}
