//! `/retry`: takes up a turn at the request that failed, so that no finished tool call runs again.

use cowrite_providers::Message;
use tokio_util::sync::CancellationToken;

use super::CommandInfo;
use crate::error::AgentError;
use crate::log::Entry;
use crate::session::Conversation;
use crate::turn::{self, Stop};

pub(super) const INFO: CommandInfo =
    CommandInfo { name: "retry", description: "Repeat a turn that failed", hint: None };

/// Goes by the history alone, so it works in a session that has been loaded again.
pub(super) async fn run(
    conversation: &mut Conversation,
    cancel: &CancellationToken,
) -> Result<Stop, AgentError> {
    let messages = &conversation.history.messages;
    match messages.last() {
        Some(Message::User { .. } | Message::Tool(_)) => {}
        // Half a reply, kept when the user stopped it, has no model as its origin.
        Some(Message::Assistant(reply)) if reply.origin.model.is_empty() => {
            conversation.record(Entry::Truncate { keep: conversation.history.position() - 1 });
        }
        _ => {
            conversation.notice("There is no failed turn to repeat.");
            return Ok(Stop::Done);
        }
    }
    conversation.refresh_models()?;
    turn::run(conversation, Vec::new(), cancel).await
}
