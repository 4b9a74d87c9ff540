//! The loop: ask the model, run its calls, and repeat until it has nothing more to call.

use cowrite_config::Mode;
use cowrite_providers::{Block, Completion, Finish, Message, Part};
use tokio_util::sync::CancellationToken;

use crate::error::AgentError;
use crate::log::Entry;
use crate::session::Conversation;
use crate::{budget, call, system_prompt};

const MAX_STEPS: usize = 500;

/// Why a turn ended. A failure is an error instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Done,
    Cancelled,
    OutputLimit,
    StepLimit,
    /// The model declined, and the whole turn has left its history.
    Refusal,
}

/// May leave loose ends in the history, which the caller ties up.
pub(crate) async fn run(
    conversation: &mut Conversation,
    mut news: Vec<Part>,
    cancel: &CancellationToken,
) -> Result<Stop, AgentError> {
    let start = conversation.history.position();
    for step in 0..MAX_STEPS {
        tell(conversation, std::mem::take(&mut news));
        conversation.shared.recorder.check()?;
        let Some((model, completion)) = budget::ask_model(conversation, cancel).await? else {
            return Ok(Stop::Cancelled);
        };
        let Completion { reply, finish, .. } = completion;
        if finish == Finish::Refusal {
            conversation.record(Entry::Truncate { keep: start });
            return Ok(Stop::Refusal);
        }

        let calls: Vec<_> = reply.tool_calls().cloned().collect();
        if reply.blocks.iter().any(says_something) {
            conversation.record(Entry::Message(Message::Assistant(reply)));
        } else if step == 0 && finish == Finish::Done {
            return Err(AgentError::EmptyReply(model));
        }
        if calls.is_empty() {
            return Ok(if finish == Finish::OutputLimit { Stop::OutputLimit } else { Stop::Done });
        }

        for call in &calls {
            let rejected = call::run(conversation, call, cancel).await;
            if cancel.is_cancelled() {
                return Ok(Stop::Cancelled);
            }
            if rejected {
                conversation.notice("Stopped. Tell me why, or what to do instead.");
                return Ok(Stop::Done);
            }
        }
    }
    conversation.notice(format!("Stopped after {MAX_STEPS} steps. Say \"continue\" to go on."));
    Ok(Stop::StepLimit)
}

fn says_something(block: &Block) -> bool {
    match block {
        Block::Text { text, .. } => !text.trim().is_empty(),
        Block::ToolCall(_) => true,
        Block::Reasoning { .. } => false,
    }
}

/// Brings the model's view up to date, by appending wherever that is possible.
fn tell(conversation: &mut Conversation, mut news: Vec<Part>) {
    let shared = conversation.shared.clone();
    let mode = shared.choices().mode;
    let history = &conversation.history;
    // A session that has only ever chatted needs no tools, and may be on a model that has none.
    let tools = if mode == Mode::Chat && history.tools.is_empty() {
        Vec::new()
    } else {
        shared.agent.specs(&shared.settings())
    };
    let reminder = system_prompt::mode_reminder(history.mode_told, mode);
    // It differs only when the session has been reopened on other folders, or by a newer Cowrite.
    let system = system_prompt::build(shared.workspace.project());
    if history.system != system || history.tools != tools {
        conversation.record(Entry::Rebase { system, tools });
    }
    news.extend(reminder.map(Part::text));
    if !news.is_empty() {
        conversation.record(Entry::Message(Message::User { parts: news }));
    }
    if reminder.is_some() {
        conversation.record(Entry::ModeTold(mode));
    }
}
