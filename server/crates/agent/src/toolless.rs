//! Tells the user, as its first reply ends, why a model talks and does nothing.

use cowrite_providers::{Message, Model};

use crate::session::Conversation;

/// Call this before the reply is recorded. A server may tell what its model lacks only once asked.
pub(crate) fn explain(conversation: &mut Conversation, model: &dyn Model) {
    let previous = conversation.history.messages.iter().rev().find_map(|message| match message {
        Message::Assistant(reply) => Some(&reply.origin),
        _ => None,
    });
    if !model.info().tools && previous != Some(&model.origin()) {
        conversation.notice(format!(
            "`{}` cannot call tools, so it sees only what you paste or attach, and cannot edit \
             files or run commands. Choose a model with tool support for that.",
            model.id()
        ));
    }
}
