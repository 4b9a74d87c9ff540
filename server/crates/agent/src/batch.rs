//! The calls of one reply. Adjacent independent ones run at once, and results keep the calls' order.

use std::hash::{DefaultHasher, Hash, Hasher};

use cowrite_providers::{Message, Part, ToolCall, ToolResult};
use futures::StreamExt;
use futures::stream::FuturesOrdered;
use serde_json::Value;

use crate::call::Call;
use crate::desk::Desk;
use crate::log::Entry;
use crate::session::Conversation;
use crate::tool::{Cause, ToolError};

const MOST_AT_ONCE: usize = 8;
const UNCHANGED: &str = "[Unchanged: the same as the result of your earlier call, above.]";

pub(crate) struct Batch {
    /// The user rejected a call without a reason, so the later ones were not run.
    pub(crate) is_rejected: bool,
    /// A call asked the user something in the chat, so the later ones were not run.
    pub(crate) awaits_answer: bool,
    /// Of the calls and their results.
    pub(crate) fingerprint: u64,
}

pub(crate) async fn run(conversation: &mut Conversation, calls: &[ToolCall], desk: &Desk) -> Batch {
    let agent = &desk.session.agent;
    let read = |call: &ToolCall| {
        let arguments = read_arguments(&call.arguments);
        let tool = agent.tool(&call.name).ok().zip(arguments.as_ref().ok());
        let is_independent = tool.is_some_and(|(tool, arguments)| tool.is_independent(arguments));
        (call.clone(), arguments, is_independent)
    };
    let calls: Vec<_> = calls.iter().map(read).collect();
    let groups: Vec<_> = calls
        .chunk_by(|one, next| one.2 && next.2)
        .flat_map(|run| run.chunks(MOST_AT_ONCE))
        .collect();

    let (mut hasher, mut is_rejected) = (DefaultHasher::new(), false);
    let mut awaits_answer = false;
    for group in groups {
        let mut running = FuturesOrdered::new();
        for (call, arguments, _) in group {
            running.push_back(Call::announce(desk, &call.name, arguments.clone()).perform());
        }
        conversation.history.note_call_started();
        for (call, _, is_independent) in group {
            let Some(finished) = running.next().await else { break };
            let mut parts = finished.parts();
            (&call.name, &call.arguments, &parts).hash(&mut hasher);
            if *is_independent && is_in_context(&parts, &conversation.history.messages) {
                parts = vec![Part::text(UNCHANGED)];
            }
            let is_error = finished.is_error();
            // Stored before the user sees the call end.
            let result = ToolResult { call_id: call.id.clone(), parts, is_error };
            conversation.record(Entry::Message(Message::Tool(result)));
            is_rejected |= finished.close().is_err_and(|error| error.cause == Cause::Rejected);
        }
        awaits_answer = desk.take_asked_in_chat();
        if is_rejected || awaits_answer || desk.cancelled().is_cancelled() {
            break;
        }
    }
    Batch { is_rejected, awaits_answer, fingerprint: hasher.finish() }
}

/// Whether the model still has this very result, and a pointer to it would be much shorter.
fn is_in_context(parts: &[Part], messages: &[Message]) -> bool {
    let is_long =
        |part: &Part| !matches!(part, Part::Text { text } if text.len() < 3 * UNCHANGED.len());
    let is_same = |message: &Message| matches!(message, Message::Tool(earlier) if earlier.parts == parts && !earlier.is_error);
    parts.iter().any(is_long) && messages.iter().any(is_same)
}

fn read_arguments(text: &str) -> Result<Value, ToolError> {
    let text = if text.trim().is_empty() { "{}" } else { text };
    let problem = match serde_json::from_str(text) {
        Ok(object @ Value::Object(_)) => return Ok(object),
        Ok(_) => "they are not an object".to_owned(),
        Err(error) => format!("they are not valid JSON ({error})"),
    };
    Err(ToolError::new(format!("Invalid arguments: {problem}. Call again with one JSON object.")))
}
