//! One tool call, from its announcement to its result: prepare, gate, run.

use std::sync::Arc;
use std::time::Duration;

use cowrite_providers::{Message, Part};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::advisor::CallReport;
use crate::desk::Desk;
use crate::effect::Effect;
use crate::event::{CallContent, CallId, CallStatus, CallSummary, Event, ToolKind};
use crate::gate::{Approval, Gate};
use crate::log::Entry;
use crate::observed;
use crate::run::Run;
use crate::screen::{Attempt, Moment};
use crate::session::Conversation;
use crate::tool::{Action, Cause, Stage, Tool, ToolContext, ToolError, ToolOutput};

/// How long a running effect has to stop cleanly after a cancel.
const STOP_WITHIN: Duration = Duration::from_secs(2);

type Outcome = Result<ToolOutput, ToolError>;

/// A call that the user can see.
pub(crate) struct Call {
    context: ToolContext,
    tool: Result<Arc<dyn Tool>, ToolError>,
    arguments: Result<Value, ToolError>,
}

/// A call that has its outcome, though the user has yet to see that.
pub(crate) struct Finished {
    context: ToolContext,
    effect: Option<Arc<Effect>>,
    outcome: Outcome,
    /// What the advisors add for the model.
    notes: Vec<String>,
}

impl Call {
    pub(crate) fn announce(desk: &Desk, name: &str, arguments: Result<Value, ToolError>) -> Self {
        match arguments.as_ref().ok().and_then(|arguments| desk.forward(name, arguments)) {
            Some((name, inner)) => Self::announce_tool(desk, &name, desk.tool(&name), Ok(inner)),
            None => Self::announce_tool(desk, name, desk.tool(name), arguments),
        }
    }

    pub(crate) fn announce_tool(
        desk: &Desk,
        name: &str,
        tool: Result<Arc<dyn Tool>, ToolError>,
        arguments: Result<Value, ToolError>,
    ) -> Self {
        let session = desk.session.clone();
        let shown_arguments = arguments.clone().unwrap_or(Value::Null);
        let summary = match &tool {
            Ok(tool) => tool.describe(&shown_arguments, session.workspace.project()),
            Err(_) => CallSummary::new(ToolKind::Other, format!("Unknown tool {name}")),
        };
        let id = CallId(session.recorder.next_id());
        session.recorder.record(&Entry::Event(Event::CallStarted {
            id,
            tool: name.into(),
            summary: summary.clone(),
            arguments: shown_arguments,
        }));
        let gate =
            Gate { session, tool: name.into(), call: id, summary, is_asking: Arc::default() };
        Self { context: ToolContext { gate, desk: desk.clone() }, tool, arguments }
    }

    pub(crate) async fn perform(self) -> Finished {
        let Self { context, tool, arguments } = self;
        let (ToolContext { gate, desk }, mut effect) = (&context, None);
        let observed = observed::start_call(gate, tool.is_ok(), arguments.as_ref().ok());
        let (outcome, notes) = match (tool, &arguments) {
            (Ok(tool), Ok(arguments)) => {
                let report = CallReport { tool: &gate.tool, arguments, summary: &gate.summary };
                let mut notes = Vec::new();
                let outcome = perform(&*tool, &report, &context, &mut effect, &mut notes).await;
                if let Ok(output) = &outcome {
                    let attempt = Attempt::new(&report, effect.as_deref());
                    let moment = Moment::AfterCall(&attempt, &output.parts);
                    notes.extend(desk.screen(moment).await.unwrap_or_else(|reason| vec![reason]));
                }
                let is_error = outcome.is_err();
                notes.extend(
                    desk.consult(|advisor| advisor.after_call(&report, is_error, desk)).await,
                );
                (outcome, notes)
            }
            (Err(error), _) => (Err(error), Vec::new()),
            (_, Err(error)) => (Err(error.clone()), Vec::new()),
        };
        if let Some(call) = observed {
            observed::end_call(*call, &outcome);
        }
        Finished { context, effect, outcome, notes }
    }
}

impl Finished {
    pub(crate) fn is_error(&self) -> bool {
        self.outcome.is_err()
    }

    /// What the model is told.
    pub(crate) fn parts(&self) -> Vec<Part> {
        let mut parts = match &self.outcome {
            Ok(output) => output.parts.clone(),
            Err(error) => vec![Part::text(&error.message)],
        };
        parts.extend(self.notes.iter().map(Part::text));
        parts
    }

    /// Shows the user how the call ended.
    pub(crate) fn close(self) -> Outcome {
        let ToolContext { gate, desk } = &self.context;
        let status = if self.is_error() { CallStatus::Failed } else { CallStatus::Completed };
        gate.update(status, final_content(self.effect.as_deref(), &self.outcome));
        desk.workspace().take_notices().into_iter().for_each(|notice| desk.notice(notice));
        self.outcome
    }
}

/// Runs a call that the user made by a slash command. The model sees what they saw.
pub(crate) async fn run_for_user(
    conversation: &mut Conversation,
    name: &str,
    arguments: Value,
    desk: &Desk,
) {
    let intro = Part::text(format!("<note>The user ran {name} with {arguments}, and got:</note>"));
    let finished = Call::announce(desk, name, Ok(arguments)).perform().await;
    // A command that failed is what the user will ask about next.
    if !finished.is_error() || matches!(finished.effect.as_deref(), Some(Effect::Command { .. })) {
        let parts = [vec![intro], finished.parts()].concat();
        conversation.record(Entry::Message(Message::User { parts }));
    }
    _ = finished.close();
}

/// Leaves the call's effect in `seen`, however far it got.
async fn perform(
    tool: &dyn Tool,
    call: &CallReport<'_>,
    context: &ToolContext,
    seen: &mut Option<Arc<Effect>>,
    notes: &mut Vec<String>,
) -> Outcome {
    let (gate, cancel) = (&context.gate, context.cancelled());
    gate.check_tool_possible()?;
    // Only a prepared edit knows every file that it would change.
    let is_edit = call.summary.kind == ToolKind::Edit;
    if !is_edit {
        notes.extend(context.screen_call(&Attempt::new(call, None)).await?);
    }
    for advisor in context.advisors() {
        unless_cancelled(cancel, advisor.before_call(call, context)).await?;
    }
    let (mut effect, action) =
        match unless_cancelled(cancel, tool.prepare(call.arguments.clone(), context)).await?.0 {
            Stage::Done(output) => {
                return unless_cancelled(cancel, gate.pass(&Effect::Use)).await.map(|_| output);
            }
            Stage::Pending(effect, action) => (effect, action),
        };
    if is_edit {
        notes.extend(context.screen_call(&Attempt::new(call, Some(&effect))).await?);
    }
    if let Effect::Change { change, warnings } = &mut effect {
        crate::secrets::check_change(change)?;
        for advisor in context.advisors() {
            let advice =
                cancel.run_until_cancelled(advisor.on_change(change, context.site())).await;
            warnings.extend(advice.flatten());
        }
    }
    let effect = seen.insert(Arc::new(effect));
    let approved = async {
        let approval = gate.pass(effect).await?;
        // No effect may happen that the log could fail to remember.
        gate.session.recorder.sync().await?;
        Ok(approval)
    };
    let approval = unless_cancelled(cancel, approved).await?;
    let mut output = watch_run(gate, effect, action, approval, cancel).await?;
    output.parts.extend(effect.warnings().iter().map(|warning| Part::text(&warning.details)));
    Ok(output)
}

async fn unless_cancelled<T>(
    cancel: &CancellationToken,
    step: impl Future<Output = Result<T, ToolError>>,
) -> Result<T, ToolError> {
    tokio::select! {
        biased;
        () = cancel.cancelled() => Err(ToolError::new("Cancelled by the user. Nothing was done.")),
        outcome = step => outcome,
    }
}

/// Runs an approved effect and shows its output meanwhile.
async fn watch_run(
    gate: &Gate,
    effect: &Arc<Effect>,
    action: Action,
    approval: Approval,
    cancel: &CancellationToken,
) -> Result<ToolOutput, ToolError> {
    let (output, live) = watch::channel(String::new());
    let running = action(Run {
        gate: gate.clone(),
        effect: effect.clone(),
        approval,
        cancelled: cancel.clone(),
        output,
    });
    let abandoned = async {
        cancel.cancelled().await;
        sleep(STOP_WITHIN).await;
    };
    tokio::select! {
        biased;
        outcome = running => outcome,
        never = show_output(gate, effect, live) => match never {},
        () = abandoned => Err(ToolError::new(
            "Cancelled by the user while it ran. Check what it did before you repeat it.",
        )),
    }
}

/// Each view is stored, so they come less often as a run gets longer.
async fn show_output(
    gate: &Gate,
    effect: &Effect,
    mut live: watch::Receiver<String>,
) -> std::convert::Infallible {
    let started = Instant::now();
    while live.changed().await.is_ok() {
        let mut content = effect.preview();
        content.push(CallContent::Output(live.borrow_and_update().clone()));
        gate.show_progress(content);
        let pause =
            (started.elapsed() / 20).clamp(Duration::from_millis(100), Duration::from_secs(1));
        sleep(pause).await;
    }
    std::future::pending().await
}

fn final_content(
    effect: Option<&Effect>,
    outcome: &Result<ToolOutput, ToolError>,
) -> Option<Vec<CallContent>> {
    let text = match outcome {
        // What is on show already says it all.
        Ok(_) if matches!(effect, Some(Effect::Change { .. })) => return None,
        Err(error) if error.cause == Cause::Rejected => return None,
        Ok(output) => Part::joined(&output.parts),
        Err(error) => error.message.clone(),
    };
    let mut content = effect.map(Effect::preview).unwrap_or_default();
    content.push(CallContent::Output(text));
    Some(content)
}
