//! `/status`: the model, and what its provider has said of its quota. It makes no request.

use cowrite_providers::Quota;

use super::{Command, CommandInfo};
use crate::error::AgentError;
use crate::session::Shared;

pub(super) const STATUS: Command = Command {
    info: CommandInfo {
        name: "status",
        description: "Show the model, its quota and when that resets",
        hint: None,
    },
    run: |conversation, _| Box::pin(status(&conversation.shared)),
};

async fn status(shared: &Shared) -> Result<String, AgentError> {
    let lineup = shared.lineup().await;
    let choices = shared.choices();
    let mut lines = vec![
        format!("- Model: {}", choices.model.map_or("none".into(), |id| format!("`{id}`"))),
        format!("- Mode: `{}`, effort: `{}`", choices.mode.id(), choices.effort.id()),
    ];
    match lineup {
        Err(_) if crate::outside::chosen(shared).is_some() => {
            lines.push("- This is another agent, which keeps its own context and quota".into());
        }
        Err(error) => lines.push(format!("- Not ready: {error}")),
        Ok(lineup) => {
            lines.push(format!("- Context window: {} tokens", lineup.chosen.context_window()));
            lines.push(format!("- Quota: {}", describe(lineup.chosen.quota())));
            let answering = lineup.first().id();
            for (id, model) in lineup.others {
                let state = match model {
                    Ok(model) => format!("quota: {}", describe(model.quota())),
                    Err(error) => format!("cannot be used: {error}"),
                };
                let mark = if id == answering { " (answering now)" } else { "" };
                lines.push(format!("- Fallback `{id}`{mark}, {state}"));
            }
        }
    }
    Ok(lines.join("\n"))
}

fn describe(Quota { limits, absence }: Quota) -> String {
    match absence {
        Some(absence) => absence.to_string(),
        None if limits.is_empty() => "none reported so far".into(),
        None => limits.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "),
    }
}
