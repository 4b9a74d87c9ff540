//! The journal's commands: `/diff`, `/undo`, `/redo`, checkpoints and `/rewind`.
//!
//! The user asks for these changes by name, so they pass no gate. Each is all or nothing.

use std::sync::Arc;

use cowrite_providers::{Message, Part};
use cowrite_workspace::{ApplyError, Leg, StateId, Step};
use tokio_util::sync::CancellationToken;

use super::sessions::read_log;
use super::{Command, CommandInfo};
use crate::agent::blocking;
use crate::desk::Desk;
use crate::error::AgentError;
use crate::history::History;
use crate::log::Entry;
use crate::markdown::fenced;
use crate::preamble;
use crate::session::{Conversation, Shared};

const NOT_COVERED: &str = "What commands changed is not covered.";
const MAX_DIFF_BYTES: usize = 200_000;

pub(super) const DIFF: Command = Command {
    info: CommandInfo {
        name: "diff",
        description: "Show the agent's edits in this session, or since a checkpoint",
        hint: Some("checkpoint"),
    },
    run: |conversation, name| Box::pin(diff(conversation, name)),
};

pub(super) const UNDO: Command = Command {
    info: CommandInfo {
        name: "undo",
        description: "Take back the agent's edits of the last turn, and keep your typing",
        hint: None,
    },
    run: |conversation, _| Box::pin(undo(conversation)),
};

pub(super) const REDO: Command = Command {
    info: CommandInfo {
        name: "redo",
        description: "Bring back the edits just taken back",
        hint: None,
    },
    run: |conversation, _| Box::pin(redo(conversation)),
};

pub(super) const CHECKPOINT: Command = Command {
    info: CommandInfo {
        name: "checkpoint",
        description: "Name this point in the agent's edits",
        hint: Some("name"),
    },
    run: |conversation, name| Box::pin(async move { Ok(checkpoint(conversation, name)) }),
};

pub(super) const CHECKPOINTS: Command = Command {
    info: CommandInfo { name: "checkpoints", description: "List the checkpoints", hint: None },
    run: |conversation, _| Box::pin(async move { Ok(checkpoints(conversation)) }),
};

pub(super) const RESTORE: Command = Command {
    info: CommandInfo {
        name: "restore",
        description: "Take the agent's edits back to a checkpoint, by default the latest",
        hint: Some("checkpoint"),
    },
    run: |conversation, name| Box::pin(restore(conversation, name)),
};

pub(super) const REWIND: Command = Command {
    info: CommandInfo {
        name: "rewind",
        description: "Take the edits and the conversation back to before an earlier prompt",
        hint: Some("prompt number"),
    },
    run: |conversation, number| Box::pin(rewind(conversation, number)),
};

async fn diff(conversation: &Conversation, name: &str) -> Result<String, AgentError> {
    let since = if name.is_empty() { StateId::default() } else { find(conversation, name)?.1 };
    let route = route(&conversation.shared, since).await?;
    let diff = conversation.shared.workspace.diff_since(route).await;
    if diff.is_empty() {
        return Ok(format!("The agent has no edits to show. {NOT_COVERED}"));
    }
    let (shown, rest) = diff.split_at(diff.floor_char_boundary(MAX_DIFF_BYTES));
    let cut = if rest.is_empty() { "" } else { "The rest is too long to show. " };
    Ok(format!("{}\n\n{cut}{NOT_COVERED}", fenced("diff", shown)))
}

async fn undo(conversation: &mut Conversation) -> Result<String, AgentError> {
    let Some(target) = conversation.shared.recorder.trail().journal.undo_target() else {
        return Ok(format!("There is nothing to undo. {NOT_COVERED}"));
    };
    let files = travel(conversation, target, Step::Moved(target)).await?;
    tell_model(conversation, "undid your last turn's edits", &files);
    Ok(format!("Undone in {}. `/redo` brings it back. {NOT_COVERED}", listed(&files)))
}

async fn redo(conversation: &mut Conversation) -> Result<String, AgentError> {
    let Some(target) = conversation.shared.recorder.trail().journal.redo_target() else {
        return Ok("There is nothing to redo.".into());
    };
    let files = travel(conversation, target, Step::Redone).await?;
    tell_model(conversation, "brought back the edits that they had taken back", &files);
    Ok(format!("Redone in {}.", listed(&files)))
}

fn checkpoint(conversation: &mut Conversation, name: &str) -> String {
    let mut name = name.to_owned();
    if name.is_empty() {
        let mut numbers = (1_u64..).map(|number| number.to_string());
        name = numbers.find(|number| find(conversation, number).is_err()).unwrap_or_default();
    }
    conversation.record(Entry::Journal(Step::Checkpoint(name.clone())));
    format!("Checkpoint `{name}` is set. `/restore {name}` comes back to it. {NOT_COVERED}")
}

fn checkpoints(conversation: &Conversation) -> String {
    let journal = &conversation.shared.recorder.trail().journal;
    let line = |(name, state): &(String, StateId)| match journal.paths_to(*state).len() {
        0 => format!("- `{name}`: no edits since"),
        1 => format!("- `{name}`: 1 file edited since"),
        count => format!("- `{name}`: {count} files edited since"),
    };
    match journal.checkpoints() {
        [] => "There are no checkpoints. `/checkpoint NAME` sets one.".into(),
        all => all.iter().map(line).collect::<Vec<_>>().join("\n"),
    }
}

async fn restore(conversation: &mut Conversation, name: &str) -> Result<String, AgentError> {
    let (name, target) = find(conversation, name)?;
    let files = travel(conversation, target, Step::Moved(target)).await?;
    tell_model(conversation, "restored an earlier state of your edits", &files);
    Ok(format!("Restored `{name}` in {}. {NOT_COVERED}", listed(&files)))
}

async fn rewind(conversation: &mut Conversation, number: &str) -> Result<String, AgentError> {
    let turns = conversation.shared.recorder.trail().turns.clone();
    if turns.is_empty() {
        return Ok("There is no earlier prompt to go back to.".into());
    }
    let index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    let Some((index, start)) = index.and_then(|index| Some((index, turns.get(index)?))) else {
        let list: String =
            (1..).zip(&turns).map(|(n, turn)| format!("{n}. {}\n", turn.title)).collect();
        let problem = if number.is_empty() {
            String::new()
        } else {
            format!("There is no prompt `{number}`.\n\n")
        };
        return Ok(format!(
            "{problem}{list}\n`/rewind NUMBER` goes back to just before that prompt."
        ));
    };
    if conversation.history.is_trimmed {
        let shared = conversation.shared.clone();
        shared.recorder.check()?;
        conversation.history = History::of(read_log(&shared, shared.id().parse()?).await?);
    }
    let files = travel(conversation, start.state, Step::Moved(start.state)).await?;
    conversation.record(Entry::Truncate { keep: start.messages });
    conversation.record(Entry::Rewound { turn: index });
    conversation.shared.set_tasks(start.tasks.clone());
    // Instructions and notes may have gone with the forgotten messages.
    let desk = Desk::new(&conversation.shared, &CancellationToken::new());
    preamble::rebrief(conversation, &desk).await;
    Ok(format!(
        "Back to before \"{}\": the model has forgotten it and all that followed, and its edits are \
         taken back in {}. {NOT_COVERED}",
        start.title,
        listed(&files)
    ))
}

/// The checkpoint with this name, or the latest if the name is empty.
fn find(conversation: &Conversation, name: &str) -> Result<(String, StateId), AgentError> {
    let trail = conversation.shared.recorder.trail();
    let found =
        trail.journal.checkpoints().iter().rfind(|(other, _)| name.is_empty() || other == name);
    found.cloned().ok_or_else(|| {
        let named = if name.is_empty() { String::new() } else { format!(" `{name}`") };
        AgentError::Invalid(format!("There is no checkpoint{named}. `/checkpoints` lists them."))
    })
}

async fn route(shared: &Arc<Shared>, target: StateId) -> Result<Vec<Leg>, AgentError> {
    let shared = shared.clone();
    blocking(move || shared.recorder.route(target)).await
}

/// Moves the files to another state of the journal, and names those that it changed.
async fn travel(
    conversation: &mut Conversation,
    target: StateId,
    step: Step,
) -> Result<Vec<String>, AgentError> {
    let shared = conversation.shared.clone();
    shared.recorder.sync().await?;
    let route = route(&shared, target).await?;
    let due = shared.due(step.clone());
    let enter = || conversation.record(Entry::Journal(step));
    let change = shared.workspace.travel(route, due, enter).await.map_err(|error| {
        AgentError::Invalid(match error {
            ApplyError::Conflict { path, current_lines } => format!(
                "Nothing was changed, because the same lines of `{path}` have been edited since. \
                 Take that back yourself, then try again.\n\n{}",
                fenced("", &current_lines)
            ),
            other => other.to_string(),
        })
    })?;
    Ok(change.files.iter().map(|file| file.path.to_string()).collect())
}

fn tell_model(conversation: &mut Conversation, what: &str, files: &[String]) {
    if !files.is_empty() {
        let note = format!("<note>The user {what}: {}</note>", files.join(", "));
        conversation.record(Entry::Message(Message::User { parts: vec![Part::text(note)] }));
    }
}

fn listed(files: &[String]) -> String {
    if files.is_empty() { "no files".into() } else { format!("`{}`", files.join("`, `")) }
}
