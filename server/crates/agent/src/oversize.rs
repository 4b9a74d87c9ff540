//! What takes the place of an entry that is too long for the log.
//!
//! Later entries count on earlier ones: messages and changes are numbered, a result needs its call,
//! and a call needs its end. So the entry keeps its place, and loses only its bulk.

use cowrite_providers::{Message, Part, ToolResult};
use cowrite_workspace::{Edit, Step};

use crate::event::{CallContent, CallSummary, Event};
use crate::log::Entry;
use crate::log_line::MAX_BYTES;
use crate::prompt::PromptBlock;

const LEFT_OUT: &str = "[Left out: too large to store.]";
const ASK_FOR_LESS: &str = "It was left out. Ask for less at a time.";

/// The shorter entry, and what to tell the user. The other kinds have lower limits of their own.
pub(crate) fn shorten(entry: &Entry) -> (Option<Entry>, String) {
    let parts = vec![Part::text(LEFT_OUT)];
    let (shorter, what, outcome) = match entry {
        Entry::Journal(Step::Changed { turn, edits, id }) => {
            let edits = edits.iter().map(without_texts).collect();
            let step = Step::Changed { turn: *turn, edits, id: *id };
            let outcome = "It was made, but `/undo` covers it only while this session stays open.";
            (Some(Entry::Journal(step)), "This change", outcome)
        }
        Entry::Event(event) => {
            (shorter_event(event).map(Entry::Event), "What this step shows", "It was left out.")
        }
        Entry::Message(Message::User { .. }) => {
            (Some(Entry::Message(Message::User { parts })), "A message to the model", ASK_FOR_LESS)
        }
        Entry::Message(Message::Tool(ToolResult { call_id, is_error, .. })) => {
            let result = ToolResult { call_id: call_id.clone(), parts, is_error: *is_error };
            (Some(Entry::Message(Message::Tool(result))), "A call's result", ASK_FOR_LESS)
        }
        Entry::Resumed { .. } => {
            let messages = vec![Message::User { parts }];
            let resumed = Entry::Resumed { messages, requests: Vec::new(), mode_told: None };
            (Some(resumed), "That conversation", "It was left out. Open that session itself.")
        }
        _ => (None, "One step", ASK_FOR_LESS),
    };
    let limit = MAX_BYTES >> 20;
    (shorter, format!("{what} is over {limit} MiB, which a session cannot store. {outcome}"))
}

fn shorter_event(event: &Event) -> Option<Event> {
    Some(match event {
        Event::Prompt { message, .. } => {
            Event::Prompt { message: *message, blocks: vec![PromptBlock::Text(LEFT_OUT.into())] }
        }
        Event::CallStarted { id, tool, summary, .. } => Event::CallStarted {
            id: *id,
            tool: tool.clone(),
            summary: CallSummary::new(summary.kind, LEFT_OUT),
            arguments: serde_json::Value::Null,
        },
        Event::CallUpdated { id, status, .. } => {
            let content = Some(vec![CallContent::Note(LEFT_OUT.into())]);
            Event::CallUpdated { id: *id, status: *status, content }
        }
        _ => return None,
    })
}

fn without_texts(edit: &Edit) -> Edit {
    let path = edit.path.clone();
    Edit { path, before: None, after: None, formatted: None, is_omitted: true, ..*edit }
}
