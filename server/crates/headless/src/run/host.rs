//! The host of a run: it reports what happens, keeps the tally, and says no to every question.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use cowrite_agent::{
    Answer, CallContent, CallStatus, Event, Host, Menu, PermissionRequest, Task, TaskStatus,
};
use cowrite_config::Settings;
use cowrite_protocol::run::{RunDenial, RunEvent, RunLine, RunTask, RunUsage, VERSION};
use cowrite_providers::Usage;
use cowrite_workspace::EditorFiles;
use cowrite_workspace::link::Link;
use tokio_util::sync::CancellationToken;

use super::Format;
use crate::streams::{print_json, progress};

const DENIED: &str = "This run is unattended, so nothing that needs approval can be done. Do not \
                      work around that. Do what you can without it, and say what is left.";
const PLAN_ONLY: &str =
    "This run is unattended, so no plan can be approved. Give the whole plan as your answer.";

pub(super) struct Unattended {
    format: Format,
    link: Arc<Link>,
    /// Fires when stdout takes no more.
    pub(super) unread: CancellationToken,
    tally: Mutex<Tally>,
}

#[derive(Default)]
pub(super) struct Tally {
    /// What the model has said since its last call.
    pub(super) words: String,
    /// The latest notice, while it may yet turn out to be a slash command's answer.
    pub(super) held: Option<String>,
    pub(super) holds_notices: bool,
    /// The title of a failed call that no reply of the model has followed.
    pub(super) failed: Option<String>,
    pub(super) denied: Vec<RunDenial>,
    pub(super) tokens: Usage,
    pub(super) cost: Option<f64>,
    /// The unfinished calls, by id.
    calls: HashMap<String, Call>,
}

struct Call {
    tool: String,
    title: String,
    was_declined: bool,
}

impl Unattended {
    pub(super) fn new(format: Format, link: Arc<Link>) -> Self {
        Self { format, link, unread: CancellationToken::new(), tally: Mutex::default() }
    }

    pub(super) fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A slow reader slows the run down, as it would any program in a pipe.
    pub(super) fn emit(&self, event: RunEvent) {
        if self.format == Format::JsonLines
            && print_json(&RunLine { version: VERSION, event }).is_err()
        {
            self.unread.cancel();
        }
    }

    pub(super) fn tell(&self, text: &str) {
        if self.format != Format::JsonLines && !text.trim().is_empty() {
            progress(text);
        }
    }

    fn notice(&self, tally: &mut Tally, text: &str) {
        let due =
            if tally.holds_notices { tally.held.replace(text.into()) } else { Some(text.into()) };
        self.tell(&due.unwrap_or_default());
    }

    fn finish_call(&self, tally: &mut Tally, id: String, ok: bool, content: &[CallContent]) {
        let Some(call) = tally.calls.remove(&id) else { return };
        let outputs = content.iter().filter_map(|content| match content {
            CallContent::Output(text) => Some(text.as_str()),
            _ => None,
        });
        let output = outputs.collect::<Vec<_>>().join("\n");
        if !call.was_declined {
            if tally.holds_notices {
                self.notice(tally, &output);
            }
            if !ok {
                let reason = output.lines().next_back().unwrap_or_default();
                self.tell(&format!("  failed: {}. {reason}", call.title));
                tally.failed = Some(call.title);
            }
        }
        self.emit(RunEvent::CallFinished { id, ok, output });
    }
}

#[async_trait]
impl Host for Unattended {
    fn show(&self, event: &Event) {
        let tally = &mut *self.tally();
        if matches!(event, Event::Text { .. } | Event::Usage { .. }) {
            // A model is at work, so the answer will be its own.
            (tally.failed, tally.holds_notices) = (None, false);
            self.tell(&tally.held.take().unwrap_or_default());
        }
        match event {
            Event::Text { message, text } => {
                tally.words.push_str(text);
                self.emit(RunEvent::Text { message: *message, text: text.clone() });
            }
            Event::Thought { message, text } => {
                self.emit(RunEvent::Thought { message: *message, text: text.clone() });
            }
            Event::Notice { text, .. } => {
                self.notice(tally, text);
                self.emit(RunEvent::Notice { text: text.clone() });
            }
            Event::CallStarted { id, tool, summary, arguments } => {
                let (id, tool, title) = (id.to_string(), tool.clone(), summary.title.clone());
                self.tell(&tally.held.take().unwrap_or_default());
                self.tell(&std::mem::take(&mut tally.words));
                self.tell(&format!("> {title}"));
                let call = Call { tool: tool.clone(), title: title.clone(), was_declined: false };
                tally.calls.insert(id.clone(), call);
                self.emit(RunEvent::CallStarted { id, tool, title, arguments: arguments.clone() });
            }
            Event::CallUpdated {
                id,
                status: status @ (CallStatus::Completed | CallStatus::Failed),
                content,
            } => {
                let content = content.as_deref().unwrap_or_default();
                self.finish_call(tally, id.to_string(), *status == CallStatus::Completed, content);
            }
            Event::Tasks(tasks) => {
                tasks.iter().for_each(|task| self.tell(&task.line()));
                self.emit(RunEvent::Tasks { tasks: tasks.iter().map(task).collect() });
            }
            Event::Usage { model, tokens, cost, .. } | Event::Spent { model, tokens, cost, .. } => {
                tally.tokens += *tokens;
                tally.cost = cost.map(|cost| cost + tally.cost.unwrap_or_default()).or(tally.cost);
                let (model, usage) = (model.clone(), usage(*tokens));
                self.emit(RunEvent::Usage { model, usage, cost_usd: *cost });
            }
            _ => {}
        }
    }

    fn replay(&self, _event: &Event) {}

    fn offer(&self, _menu: &Menu) {}

    async fn ask_permission(&self, request: PermissionRequest) -> Answer {
        let tally = &mut *self.tally();
        let call = tally.calls.get_mut(&request.call.to_string());
        let tool = call.map(|call| {
            call.was_declined = true;
            call.tool.clone()
        });
        let reason = match tool.unwrap_or_default() {
            // Neither keeps the run from doing what it was asked to.
            tool if tool == "trust" => None,
            tool if tool == "present_plan" => Some(PLAN_ONLY),
            tool => {
                let denial = RunDenial {
                    tool,
                    title: request.summary.title,
                    mode: request.leeway.mode.map(|mode| mode.id().into()),
                    rule: request.leeway.rule,
                };
                self.tell(&format!("  denied: {}", denial.title));
                self.emit(RunEvent::Denied(denial.clone()));
                if !tally.denied.contains(&denial) {
                    tally.denied.push(denial);
                }
                Some(DENIED)
            }
        };
        Answer::Reject { reason: reason.map(Into::into) }
    }

    fn files(&self, _settings: &Settings) -> Option<Arc<dyn EditorFiles>> {
        None
    }

    fn link(&self) -> Arc<Link> {
        self.link.clone()
    }
}

pub(super) fn usage(tokens: Usage) -> RunUsage {
    RunUsage {
        input_tokens: tokens.input,
        cache_read_tokens: tokens.cache_read,
        cache_write_tokens: tokens.cache_write,
        output_tokens: tokens.output,
    }
}

fn task(task: &Task) -> RunTask {
    let status = match task.status {
        TaskStatus::Pending => "pending",
        TaskStatus::InProgress => "in_progress",
        TaskStatus::Completed => "completed",
    };
    RunTask { content: task.content.clone(), status: status.into() }
}
