//! Keeps the conversation inside the model's window.
//!
//! Old tool results are cleared first, which needs no request. If that frees too little, the model
//! summarises all but the latest messages. Either changes the prefix that caches depend on, so it
//! frees enough to last for many steps. Nothing is recorded until it has succeeded, and only the
//! model's view changes: the user's transcript is never cut.

mod condense;
mod size;
mod summary;

use cowrite_providers::{Completion, Message};
use tokio_util::sync::CancellationToken;

pub(crate) use condense::Condensation;
pub(crate) use size::{preamble_tokens, tokens};
use summary::Scope;

use crate::desk::Desk;
use crate::error::AgentError;
use crate::history::drop_reasoning;
use crate::log::Entry;
use crate::session::Conversation;
use crate::{preamble, step};

/// In a window with less room than this, nothing that is kept would be of use.
const SMALLEST_ROOM: u64 = 1_000;
/// However many results share the room, each keeps this many bytes.
const SHORTEST_RESULT: usize = 1_000;
/// How often one step may shrink the conversation for a provider that refuses it as too long.
const MOST_OVERFLOWS: usize = 2;

/// Why the conversation has to shrink.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    /// Only if it has nearly filled the window.
    IfFull,
    /// The provider has refused it as too long, whatever our estimate says.
    Overflowed,
}

/// [`step::ask_model`], with a conversation that has been made to fit.
pub(crate) async fn ask_model(
    conversation: &mut Conversation,
    cancel: &CancellationToken,
) -> Result<Option<(String, Completion)>, AgentError> {
    make_room(conversation, Need::IfFull, cancel).await?;
    for _ in 0..MOST_OVERFLOWS {
        let answer = step::ask_model(conversation, cancel).await;
        let overflowed = answer.as_ref().is_err_and(AgentError::is_overflow);
        if !overflowed || !make_room(conversation, Need::Overflowed, cancel).await? {
            return answer;
        }
    }
    step::ask_model(conversation, cancel).await
}

/// Summarises the whole conversation at the user's request, and says what that freed.
pub(crate) async fn compact(
    conversation: &mut Conversation,
    focus: &str,
    desk: &Desk,
) -> Result<String, AgentError> {
    let (before, used) = (conversation.history.messages.len(), conversation.history.estimate());
    if before < 2 {
        return Ok("There is nothing to summarise yet.".into());
    }
    let window = conversation.shared.lineup().await?.first().context_window();
    let scope = Scope { window, before, room: window / 2, focus: Some(focus) };
    let text = summary::write(conversation, scope, desk).await?;
    conversation.record(Entry::Condensed(Condensation::Summarised { before, text }));
    preamble::rebrief(conversation, desk).await;
    let now = conversation.history.estimate();
    Ok(format!("The model now has a summary: about {now} tokens in place of {used}."))
}

/// Says whether the conversation has shrunk. After a cancel it has not.
async fn make_room(
    conversation: &mut Conversation,
    need: Need,
    cancel: &CancellationToken,
) -> Result<bool, AgentError> {
    let work = async {
        let window = conversation.shared.lineup().await?.first().context_window();
        let history = &conversation.history;
        let (used, preamble) = (history.estimate(), history.preamble_tokens);
        // A fifth of the window is left for the reply, and for the error of the estimate.
        let limit = window / 5 * 4;
        let room = match need {
            Need::IfFull if used <= limit || limit < preamble + SMALLEST_ROOM => return Ok(false),
            Need::IfFull | Need::Overflowed => limit.min(used).saturating_sub(preamble),
        };
        let desk = Desk::new(&conversation.shared, cancel);
        shrink(conversation, window, room, &desk).await
    };
    cancel.run_until_cancelled(work).await.unwrap_or(Ok(false))
}

/// Brings the messages down to about half of `room` tokens.
async fn shrink(
    conversation: &mut Conversation,
    window: u64,
    room: u64,
    desk: &Desk,
) -> Result<bool, AgentError> {
    let history = &conversation.history;
    let messages = &history.messages;
    // Our own count is low for some tokenizers, and the provider's has shown by how much.
    let counted = tokens(messages);
    let room = room * counted / history.estimate().saturating_sub(history.preamble_tokens).max(1);
    let before = start_of_latest(messages, room / 4);
    let results = messages[before..].iter().filter(|m| matches!(m, Message::Tool(_))).count();
    let longest = (size::bytes(room / 3) / results.max(1)).max(SHORTEST_RESULT);
    let clearing = Condensation::Cleared { before, longest };
    let mut shorter = clearing.applied_to(messages);
    drop_reasoning(&mut shorter);
    let cleared = tokens(&shorter);
    let before = start_of_kept(&shorter, before, (room / 5 * 4).max(SMALLEST_ROOM));
    let is_old_part_small = tokens(&messages[..before]) <= room / 8;
    if cleared > room / 5 * 3 && !is_old_part_small {
        conversation.notice("Summarising the conversation so far, to fit the model's window…");
        let text =
            summary::write(conversation, Scope { window, before, room, focus: None }, desk).await?;
        conversation.record(Entry::Condensed(clearing));
        conversation.record(Entry::Condensed(Condensation::Summarised { before, text }));
        preamble::rebrief(conversation, desk).await;
    } else if cleared < counted - counted / 10 {
        conversation.record(Entry::Condensed(clearing));
    } else {
        return Ok(false);
    }
    Ok(true)
}

/// Where the messages begin that fit in `budget` tokens. They include the last exchange, however
/// large it is, and never part a result from its call.
fn start_of_latest(messages: &[Message], budget: u64) -> usize {
    let (mut start, mut size) = (None, 0);
    for (index, message) in messages.iter().enumerate().rev() {
        size += tokens(std::slice::from_ref(message));
        // The model has yet to read results that only the user's words follow.
        let is_unread = start.is_some_and(|start| {
            messages[start..].iter().all(|later| matches!(later, Message::User { .. }))
                && matches!(messages[start - 1], Message::Tool(_))
        });
        if size > budget && start.is_some() && !is_unread {
            break;
        }
        if !matches!(message, Message::Tool(_)) {
            start = Some(index);
        }
    }
    start.unwrap_or(0)
}

/// A call's arguments cannot be cut as a result can. So if the model's latest work exceeds `budget`
/// tokens even after that, it is summarised too, and only the user's last words are kept.
fn start_of_kept(messages: &[Message], latest: usize, budget: u64) -> usize {
    let last_work = messages.iter().rposition(|message| !matches!(message, Message::User { .. }));
    let end = last_work.map_or(0, |index| index + 1).max(latest);
    if tokens(&messages[latest..end]) > budget { end } else { latest }
}
