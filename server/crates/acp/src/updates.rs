//! Draws the agent's events as `session/update` payloads, live and replayed alike.

use agent_client_protocol::v1::schema::{
    self as acp, ContentChunk, SessionInfoUpdate, SessionUpdate, ToolCall, ToolCallContent,
    ToolCallLocation, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields, UsageUpdate,
};
use cowrite_agent::{
    CallContent, CallStatus, CallSummary, Event, PermissionRequest, Task, TaskStatus, ToolKind,
    fenced,
};

use crate::clients::{Client, Quirks};
use crate::terminals::Terminals;
use crate::{diffs, prompt};

pub(crate) struct Drawing {
    /// The message whose text was drawn last, unless something else has been drawn since.
    open_message: Option<u64>,
    /// Present if the client can draw them.
    terminals: Option<Terminals>,
}

impl Drawing {
    pub(crate) fn new(client: Client) -> Self {
        Self { open_message: None, terminals: client.can_draw_terminals.then(Terminals::default) }
    }

    pub(crate) fn draw(&mut self, event: &Event) -> Vec<SessionUpdate> {
        let update = match event {
            Event::Title(title) => {
                SessionUpdate::SessionInfoUpdate(SessionInfoUpdate::new().title(title.clone()))
            }
            Event::Prompt { message, blocks } => {
                self.open_message = None;
                let draw = |block| SessionUpdate::UserMessageChunk(chunk(*message, block));
                return blocks.iter().map(prompt::write).map(draw).collect();
            }
            Event::Text { message, text } | Event::Notice { message, text } => {
                // Clients that ignore message ids would run two messages together.
                let follows_another =
                    self.open_message.replace(*message).is_some_and(|m| m != *message);
                let text = if follows_another { format!("\n\n{text}") } else { text.clone() };
                SessionUpdate::AgentMessageChunk(chunk(*message, text.into()))
            }
            Event::Thought { message, text } => {
                SessionUpdate::AgentThoughtChunk(chunk(*message, text.clone().into()))
            }
            Event::CallStarted { id, tool, summary, arguments } => {
                self.open_message = None;
                let terminal = (self.terminals.as_mut())
                    .filter(|_| summary.kind == ToolKind::Execute)
                    .map(|terminals| terminals.open(id.to_string(), &summary.title, arguments));
                SessionUpdate::ToolCall(
                    ToolCall::new(id.to_string(), &summary.title)
                        .name(tool.clone())
                        .kind(kind(summary.kind))
                        .status(ToolCallStatus::InProgress)
                        .locations(locations(summary))
                        .meta(terminal)
                        .raw_input(Some(arguments.clone()).filter(|value| !value.is_null())),
                )
            }
            Event::CallUpdated { id, status, content } => {
                let fields = ToolCallUpdateFields::new()
                    .status(call_status(*status))
                    .content(content.as_deref().map(|content| call_content(content, false)));
                let mut update = ToolCallUpdate::new(id.to_string(), fields);
                if let Some(terminals) = &mut self.terminals {
                    terminals.draw(&mut update, *status, content.as_deref().unwrap_or_default());
                }
                SessionUpdate::ToolCallUpdate(update)
            }
            Event::Tasks(tasks) => {
                SessionUpdate::Plan(acp::Plan::new(tasks.iter().map(plan_entry).collect()))
            }
            Event::Usage { tokens, window, total_cost, .. } => {
                let cost = total_cost.map(|amount| acp::Cost::new(amount, "USD"));
                SessionUpdate::UsageUpdate(UsageUpdate::new(tokens.context(), *window).cost(cost))
            }
            Event::Spent { .. } => return Vec::new(),
        };
        vec![update]
    }
}

/// The whole call, since some clients draw an approval from the request alone.
pub(crate) fn awaiting_permission(request: &PermissionRequest, quirks: Quirks) -> ToolCallUpdate {
    let title = match &request.warning {
        Some(warning) if quirks.first_diff_only => format!("{} ({warning})", request.summary.title),
        _ => request.summary.title.clone(),
    };
    let fields = ToolCallUpdateFields::new()
        .title(title)
        .kind(kind(request.summary.kind))
        .status(ToolCallStatus::Pending)
        .locations(locations(&request.summary))
        .content(call_content(&request.content, quirks.first_diff_only));
    ToolCallUpdate::new(request.call.to_string(), fields)
}

fn chunk(message: u64, content: acp::ContentBlock) -> ContentChunk {
    ContentChunk::new(content).message_id(acp::MessageId::new(format!("message-{message}")))
}

fn plan_entry(task: &Task) -> acp::PlanEntry {
    let status = match task.status {
        TaskStatus::Pending => acp::PlanEntryStatus::Pending,
        TaskStatus::InProgress => acp::PlanEntryStatus::InProgress,
        TaskStatus::Completed => acp::PlanEntryStatus::Completed,
    };
    acp::PlanEntry::new(&task.content, acp::PlanEntryPriority::Medium, status)
}

fn kind(kind: ToolKind) -> acp::ToolKind {
    match kind {
        ToolKind::Read => acp::ToolKind::Read,
        ToolKind::Search => acp::ToolKind::Search,
        ToolKind::Edit => acp::ToolKind::Edit,
        ToolKind::Execute => acp::ToolKind::Execute,
        ToolKind::Fetch => acp::ToolKind::Fetch,
        ToolKind::Other => acp::ToolKind::Other,
    }
}

fn call_status(status: CallStatus) -> ToolCallStatus {
    match status {
        CallStatus::Pending => ToolCallStatus::Pending,
        CallStatus::Running => ToolCallStatus::InProgress,
        CallStatus::Completed => ToolCallStatus::Completed,
        CallStatus::Failed => ToolCallStatus::Failed,
    }
}

fn locations(summary: &CallSummary) -> Vec<ToolCallLocation> {
    summary.locations.iter().map(|at| ToolCallLocation::new(&at.path).line(at.line)).collect()
}

fn call_content(content: &[CallContent], first_diff_only: bool) -> Vec<ToolCallContent> {
    let texts = content.iter().filter_map(|item| match item {
        CallContent::Diff { .. } => None,
        CallContent::Command(command) => Some(fenced("sh", command)),
        CallContent::Output(output) => Some(fenced("", output)),
        CallContent::Note(note) => Some(note.clone()),
    });
    diffs::draw(content, first_diff_only).into_iter().chain(texts.map(Into::into)).collect()
}
