//! The loop: ask the model, run its calls, and repeat until it has nothing more to call.

use std::time::Instant;

use cowrite_providers::{Block, Completion, Finish, Message, Part};
use tokio_util::sync::CancellationToken;

use crate::desk::Desk;
use crate::error::AgentError;
use crate::limits::Meter;
use crate::log::Entry;
use crate::screen::Moment;
use crate::session::Conversation;
use crate::{batch, budget, observed, outside, preamble, retention};

/// Why a turn ended. A failure is an error instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Done,
    Cancelled,
    OutputLimit,
    StepLimit,
    TimeLimit,
    CostLimit,
    /// The model kept making the same calls, with the same results.
    Repeating,
    /// The model declined, and the whole turn has left its history.
    Refusal,
}

/// May leave loose ends in the history, which the caller ties up.
pub(crate) async fn run(
    conversation: &mut Conversation,
    news: Vec<Part>,
    cancel: &CancellationToken,
) -> Result<Stop, AgentError> {
    retention::sweep_soon(&conversation.shared);
    let observed = observed::Turn::start(&conversation.shared, &news);
    let outcome = take_steps(conversation, news, cancel).await;
    if let Some(turn) = observed {
        turn.end(&outcome);
    }
    outcome
}

async fn take_steps(
    conversation: &mut Conversation,
    mut news: Vec<Part>,
    cancel: &CancellationToken,
) -> Result<Stop, AgentError> {
    if let Some(name) = outside::chosen(&conversation.shared) {
        return outside::run(&name, conversation, news, cancel).await;
    }
    let desk = Desk::new(&conversation.shared, cancel);
    let mut meter = Meter::start(&desk);
    loop {
        if let Err(stop) = meter.next_step(&desk) {
            return Ok(stop);
        }
        news.extend(
            desk.consult(|advisor| advisor.on_step(&desk)).await.into_iter().map(Part::text),
        );
        preamble::tell(conversation, std::mem::take(&mut news), &desk).await;
        conversation.check_surroundings(cancel).await?;
        let Some((model, Completion { reply, finish, .. })) =
            budget::ask_model(conversation, cancel).await?
        else {
            return Ok(Stop::Cancelled);
        };
        if finish == Finish::Refusal {
            conversation.forget_turn();
            // Instructions and notes may have gone with it.
            preamble::rebrief(conversation, &desk).await;
            return Ok(Stop::Refusal);
        }

        let calls: Vec<_> = reply.tool_calls().cloned().collect();
        if reply.blocks.iter().any(says_something) {
            conversation.record(Entry::Message(Message::Assistant(reply)));
        } else if meter.is_first_step() && finish == Finish::Done {
            return Err(AgentError::EmptyReply(model));
        }
        if calls.is_empty() {
            if finish == Finish::OutputLimit {
                return Ok(Stop::OutputLimit);
            }
            if conversation.idle(&desk).await {
                meter = Meter::start(&desk);
                continue;
            }
            let objections = desk.consult(|advisor| advisor.on_finish(&desk)).await;
            news.extend(objections.into_iter().map(Part::text));
            if news.is_empty() {
                news.extend(desk.screen(Moment::Finish).await.err().map(Part::text));
            }
            if news.is_empty() {
                return Ok(Stop::Done);
            }
        } else {
            let started = Instant::now();
            let batch = batch::run(conversation, &calls, &desk).await;
            if cancel.is_cancelled() {
                return Ok(Stop::Cancelled);
            }
            if batch.awaits_answer {
                return Ok(Stop::Done);
            }
            if batch.is_rejected {
                conversation.notice("Stopped. Tell me why, or what to do instead.");
                return Ok(Stop::Done);
            }
            news.extend(meter.note_calls(batch.fingerprint, started.elapsed()).map(Part::text));
        }
        if conversation.hear_steering(cancel).await {
            meter = Meter::start(&desk);
        }
    }
}

fn says_something(block: &Block) -> bool {
    match block {
        Block::Text { text, .. } => !text.trim().is_empty(),
        Block::ToolCall(_) => true,
        Block::Reasoning { .. } => false,
    }
}
