//! One tool call, from its announcement to its result: prepare, gate, run.

use std::time::Duration;

use cowrite_providers::{Message, Part, ToolCall, ToolResult};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::event::{CallContent, CallId, CallStatus, CallSummary, Event, ToolKind};
use crate::gate::{Approval, Gate, preview};
use crate::log::Entry;
use crate::session::Conversation;
use crate::tool::{Action, Cause, Effect, Run, Stage, Tool, ToolContext, ToolError, ToolOutput};

/// How long a running effect has to stop cleanly after a cancel.
const STOP_WITHIN: Duration = Duration::from_secs(2);

/// Runs a call and records its one result. Says whether the user rejected it without a reason.
pub(crate) async fn run(
    conversation: &mut Conversation,
    call: &ToolCall,
    cancel: &CancellationToken,
) -> bool {
    let session = conversation.shared.clone();
    let tool = session.agent.tool(&call.name);
    let arguments = read_arguments(&call.arguments);
    let shown_arguments = arguments.clone().unwrap_or(Value::Null);
    let summary = match &tool {
        Ok(tool) => tool.describe(&shown_arguments, session.workspace.project()),
        Err(_) => CallSummary::new(ToolKind::Other, format!("Unknown tool {}", call.name)),
    };
    let id = CallId(session.recorder.next_id());
    conversation.show(Event::CallStarted {
        id,
        tool: call.name.clone(),
        summary: summary.clone(),
        arguments: shown_arguments,
    });

    let context = ToolContext { gate: Gate { session: session.clone(), call: id, summary } };
    let mut effect = None;
    let outcome = match (tool, arguments) {
        (Ok(tool), Ok(arguments)) => perform(tool, arguments, &context, cancel, &mut effect).await,
        (Err(error), _) | (_, Err(error)) => Err(error),
    };

    let rejected = outcome.as_ref().is_err_and(|error| error.cause == Cause::Rejected);
    let content = final_content(effect.as_ref(), &outcome);
    let (status, parts) = match outcome {
        Ok(output) => (CallStatus::Completed, output.parts),
        Err(error) => (CallStatus::Failed, vec![Part::text(error.message)]),
    };
    let is_error = status == CallStatus::Failed;
    conversation.record(Entry::Message(Message::Tool(ToolResult {
        call_id: call.id.clone(),
        parts,
        is_error,
    })));
    conversation.show(Event::CallUpdated { id, status, content });
    conversation.show_notices();
    rejected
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

/// Leaves the call's effect in `seen`, however far it got.
async fn perform(
    tool: &dyn Tool,
    arguments: Value,
    context: &ToolContext,
    cancel: &CancellationToken,
    seen: &mut Option<Effect>,
) -> Result<ToolOutput, ToolError> {
    let gate = &context.gate;
    gate.check_tools_possible()?;
    match unless_cancelled(cancel, tool.prepare(arguments, context)).await?.0 {
        Stage::Done(output) => Ok(output),
        Stage::Pending(effect, action) => {
            let effect = seen.insert(effect);
            let approved = async {
                if let Effect::Change { change, warnings } = effect {
                    for advisor in &gate.session.agent.advisors {
                        warnings.extend(advisor.on_change(change, gate.session.site()).await);
                    }
                }
                let approval = gate.pass(effect).await?;
                // No effect may happen that the log could fail to remember.
                gate.session.recorder.sync().await?;
                Ok(approval)
            };
            let approval = unless_cancelled(cancel, approved).await?;
            let mut output = watch_run(gate, effect, action, approval, cancel).await?;
            output
                .parts
                .extend(effect.warnings().iter().map(|warning| Part::text(&warning.details)));
            Ok(output)
        }
    }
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
    effect: &Effect,
    action: Action,
    approval: Approval,
    cancel: &CancellationToken,
) -> Result<ToolOutput, ToolError> {
    let (output, live) = watch::channel(String::new());
    let running =
        action(approval, Run { session: gate.session.clone(), cancelled: cancel.clone(), output });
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
        let mut content = preview(effect);
        content.push(CallContent::Output(live.borrow_and_update().clone()));
        gate.update(CallStatus::Running, Some(content));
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
        Ok(output) => output.parts.iter().map(shown_text).collect::<Vec<_>>().join("\n"),
        Err(error) => error.message.clone(),
    };
    let mut content = effect.map(preview).unwrap_or_default();
    content.push(CallContent::Output(text));
    Some(content)
}

fn shown_text(part: &Part) -> &str {
    match part {
        Part::Text { text } => text,
        Part::Image { .. } => "(an image)",
    }
}
