//! The model's list of tasks, and the approval that ends `plan` mode.
//!
//! The list lives in the log as [`Event::Tasks`], each of which replaces the one before.

use cowrite_config::Mode;
use cowrite_providers::{Message, ToolResult};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::choices::Choice;
use crate::desk::Desk;
use crate::event::{CallContent, CallStatus, Event};
use crate::gate::{Gate, rejection};
use crate::host::{Answer, PermissionRequest};
use crate::log::Entry;
use crate::session::Shared;
use crate::tool::{Prepared, ToolContext, ToolError, ToolOutput};

/// Part of the log's format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub content: String,
    pub status: TaskStatus,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    #[default]
    Pending,
    InProgress,
    Completed,
}

impl Task {
    /// As an item of a Markdown checklist.
    pub fn line(&self) -> String {
        match self.status {
            TaskStatus::Pending => format!("- [ ] {}", self.content),
            TaskStatus::InProgress => format!("- [ ] {} (in progress)", self.content),
            TaskStatus::Completed => format!("- [x] {}", self.content),
        }
    }
}

impl Shared {
    pub(crate) fn set_tasks(&self, tasks: Vec<Task>) {
        let is_news = self.recorder.trail().tasks != tasks;
        if is_news {
            self.recorder.record(&Entry::Event(Event::Tasks(tasks)));
        }
    }
}

impl Desk {
    pub fn tasks(&self) -> Vec<Task> {
        self.session.recorder.trail().tasks.clone()
    }
}

impl ToolContext {
    /// A call that replaces the list of tasks.
    pub fn set_tasks(&self, tasks: Vec<Task>, output: ToolOutput) -> Prepared {
        let session = self.session.clone();
        self.converse(async move {
            session.set_tasks(tasks);
            Ok(output)
        })
    }

    /// A call that shows a plan, and leaves `plan` mode if the user approves.
    pub fn present_plan(&self, plan: String) -> Prepared {
        let (gate, desk) = (self.gate.clone(), self.desk.clone());
        self.converse(async move {
            // In the chat too, where it stays, and where every client draws it whole.
            desk.notice(&plan);
            let mode = seek_approval(&gate, plan).await?;
            // A mode that the user picked while they read the plan stands.
            if desk.mode() == Mode::Plan {
                desk.session.choose(Choice::Mode(mode))?;
            }
            let mode = desk.mode();
            Ok(ToolOutput::text(format!("Approved. The mode is now {mode}. Carry out the plan.")))
        })
    }
}

/// The plan that this result says the user approved, worded as their request.
pub(crate) fn approved_by(result: &ToolResult, earlier: &[Message]) -> Option<String> {
    let reply = earlier.iter().rev().find_map(|message| match message {
        Message::Assistant(reply) => Some(reply),
        _ => None,
    })?;
    let call = reply.tool_calls().find(|call| call.id == result.call_id);
    let call = call.filter(|call| call.name == "present_plan" && !result.is_error)?;
    let arguments: Value = serde_json::from_str(&call.arguments).ok()?;
    Some(format!("I approve your plan:\n{}", arguments["plan"].as_str()?))
}

/// Gives the mode in which the plan is to be carried out.
async fn seek_approval(gate: &Gate, plan: String) -> Result<Mode, ToolError> {
    const TERMS: &str = "Allow leaves plan mode, and still asks before each edit.";
    let _one_at_a_time = gate.session.asking.lock().await;
    let content = vec![CallContent::Note(plan), CallContent::Note(TERMS.into())];
    gate.update(CallStatus::Pending, Some(content.clone()));
    let request = PermissionRequest {
        call: gate.call,
        summary: gate.summary.clone(),
        content,
        warning: None,
        always: Some("Allow, and all its edits".into()),
        leeway: Default::default(),
    };
    match gate.session.ask_permission(request).await {
        Answer::Once => Ok(Mode::Ask),
        Answer::Always => Ok(Mode::AcceptEdits),
        Answer::Reject { reason } => Err(rejection(reason)),
        Answer::Dismissed => Err(rejection(None)),
    }
}
