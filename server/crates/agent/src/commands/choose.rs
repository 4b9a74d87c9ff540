//! `/model`, `/mode` and `/effort`, for clients that draw no pickers.

use cowrite_providers::Effort;

use super::{Command, CommandInfo, Reply};
use crate::choices::Choice;
use crate::session::Conversation;

pub(super) const MODEL: Command = Command {
    info: CommandInfo {
        name: "model",
        description: "Show or change the model",
        hint: Some("provider/model"),
    },
    run: |conversation, value| {
        let menu = conversation.shared.menu();
        let values = menu.models.into_iter().map(|model| model.id).collect();
        choose(conversation, "model", value, values, menu.current.model.unwrap_or_default())
    },
};

pub(super) const MODE: Command = Command {
    info: CommandInfo { name: "mode", description: "Show or change the mode", hint: Some("mode") },
    run: |conversation, value| {
        let menu = conversation.shared.menu();
        let values = menu.modes.iter().map(|mode| mode.id().to_owned()).collect();
        choose(conversation, "mode", value, values, menu.current.mode.id().to_owned())
    },
};

pub(super) const EFFORT: Command = Command {
    info: CommandInfo {
        name: "effort",
        description: "Show or change how hard the model thinks",
        hint: Some("level"),
    },
    run: |conversation, value| {
        let values = Effort::ALL.iter().map(|effort| effort.id().to_owned()).collect();
        let current = conversation.shared.choices().effort.id().to_owned();
        choose(conversation, "effort", value, values, current)
    },
};

fn choose<'a>(
    conversation: &'a Conversation,
    option: &'static str,
    value: &'a str,
    values: Vec<String>,
    current: String,
) -> Reply<'a> {
    Box::pin(async move {
        if !value.is_empty() {
            conversation.shared.choose(Choice::parse(option, value)?)?;
            return Ok(format!("The {option} is now `{value}`."));
        }
        let line = |value: &String| {
            format!("- `{value}`{}\n", if *value == current { " (current)" } else { "" })
        };
        let list: String = values.iter().map(line).collect();
        Ok(format!("{list}\nChange it with `/{option} NAME`."))
    })
}
