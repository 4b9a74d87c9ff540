//! A conversation for a model that cannot call tools.
//!
//! Servers refuse calls in the history of such a model, or their templates drop them. So earlier
//! calls and their results reach it as something that the user tells it.

use crate::dialect::Prompt;
use crate::history::{Turn, says_something};
use crate::{Block, Part};

const NO_TOOLS: &str = "(You have no tools here. Ask the user for any file that you need.)";

pub(crate) fn adapt(prompt: Prompt<'_>) -> Prompt<'_> {
    if prompt.info.tools {
        return prompt;
    }
    Prompt { tools: Vec::new(), turns: retell(prompt.turns), ..prompt }
}

fn retell(turns: Vec<Turn>) -> Vec<Turn> {
    let mut retold = Vec::new();
    for turn in turns {
        let (blocks, results) = match turn {
            Turn::User(parts) => {
                tell(&mut retold, parts);
                continue;
            }
            Turn::Assistant { blocks, results } => (blocks, results),
        };
        let (mut said, mut told) = (Vec::new(), Vec::new());
        let mut results = results.into_iter();
        for block in blocks {
            match block {
                Block::ToolCall(call) => {
                    told.push(Part::text(format!("{} {} gave:", call.name, call.arguments)));
                    told.extend(results.next().into_iter().flat_map(|result| result.parts));
                }
                block => said.push(block),
            }
        }
        if said.iter().any(says_something) {
            retold.push(Turn::Assistant { blocks: said, results: Vec::new() });
        }
        tell(&mut retold, told);
    }
    if let Some(Turn::User(parts)) = retold.first_mut() {
        parts.insert(0, Part::text(NO_TOOLS));
    }
    retold
}

fn tell(turns: &mut Vec<Turn>, parts: Vec<Part>) {
    match turns.last_mut() {
        _ if parts.is_empty() => {}
        Some(Turn::User(earlier)) => earlier.extend(parts),
        _ => turns.push(Turn::User(parts)),
    }
}
