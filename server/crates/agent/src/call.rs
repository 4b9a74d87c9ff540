//! One tool call, from its announcement to its result: prepare, gate, run.

use std::sync::Arc;
use std::time::Duration;

use cowrite_providers::{Message, Part, ToolCall, ToolResult};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::effect::Effect;
use crate::event::{CallContent, CallId, CallStatus, CallSummary, Event, ToolKind};
use crate::gate::{Approval, Gate};
use crate::log::Entry;
use crate::run::Run;
use crate::session::Conversation;
use crate::tool::{Action, Cause, Stage, Tool, ToolContext, ToolError, ToolOutput};

/// How long a running effect has to stop cleanly after a cancel.
const STOP_WITHIN: Duration = Duration::from_secs(2);

/// Runs a model's call and records its one result. Says whether the user rejected it without a
/// reason.
pub(crate) async fn run(
    conversation: &mut Conversation,
    call: &ToolCall,
    cancel: &CancellationToken,
) -> bool {
    let result = |outcome: &Outcome| {
        let parts = match outcome {
            Ok(output) => output.parts.clone(),
            Err(error) => vec![Part::text(&error.message)],
        };
        Some(Message::Tool(ToolResult {
            call_id: call.id.clone(),
            parts,
            is_error: outcome.is_err(),
        }))
    };
    let outcome =
        show(conversation, &call.name, read_arguments(&call.arguments), cancel, result).await;
    outcome.is_err_and(|error| error.cause == Cause::Rejected)
}

/// Runs a call that the user made by a slash command. The model sees what they saw.
pub(crate) async fn run_for_user(
    conversation: &mut Conversation,
    name: &str,
    arguments: Value,
    cancel: &CancellationToken,
) {
    let intro = Part::text(format!("<note>The user ran {name} with {arguments}, and got:</note>"));
    let note = |outcome: &Outcome| {
        Some(Message::User { parts: [vec![intro], outcome.as_ref().ok()?.parts.clone()].concat() })
    };
    _ = show(conversation, name, Ok(arguments), cancel, note).await;
}

type Outcome = Result<ToolOutput, ToolError>;

/// `tell` makes the model's message, which is stored before the user sees the call end.
async fn show(
    conversation: &mut Conversation,
    name: &str,
    arguments: Result<Value, ToolError>,
    cancel: &CancellationToken,
    tell: impl FnOnce(&Outcome) -> Option<Message>,
) -> Outcome {
    let session = conversation.shared.clone();
    let tool = session.agent.tool(name);
    let shown_arguments = arguments.clone().unwrap_or(Value::Null);
    let summary = match &tool {
        Ok(tool) => tool.describe(&shown_arguments, session.workspace.project()),
        Err(_) => CallSummary::new(ToolKind::Other, format!("Unknown tool {name}")),
    };
    let id = CallId(session.recorder.next_id());
    conversation.show(Event::CallStarted {
        id,
        tool: name.into(),
        summary: summary.clone(),
        arguments: shown_arguments,
    });

    let gate = Gate {
        session: session.clone(),
        tool: name.into(),
        call: id,
        summary,
        is_asking: Arc::default(),
    };
    let context = ToolContext { gate, settings: session.settings() };
    let mut effect = None;
    let outcome = match (tool, arguments) {
        (Ok(tool), Ok(arguments)) => perform(tool, arguments, &context, cancel, &mut effect).await,
        (Err(error), _) | (_, Err(error)) => Err(error),
    };

    if let Some(message) = tell(&outcome) {
        conversation.record(Entry::Message(message));
    }
    let status = if outcome.is_ok() { CallStatus::Completed } else { CallStatus::Failed };
    conversation.show(Event::CallUpdated {
        id,
        status,
        content: final_content(effect.as_deref(), &outcome),
    });
    conversation.show_notices();
    outcome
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
    seen: &mut Option<Arc<Effect>>,
) -> Outcome {
    let gate = &context.gate;
    gate.check_tool_possible()?;
    let (mut effect, action) =
        match unless_cancelled(cancel, tool.prepare(arguments, context)).await?.0 {
            Stage::Done(output) => {
                return unless_cancelled(cancel, gate.pass(&Effect::Use)).await.map(|_| output);
            }
            Stage::Pending(effect, action) => (effect, action),
        };
    if let Effect::Change { change, warnings } = &mut effect {
        crate::secrets::check_change(change)?;
        for advisor in &gate.session.agent.advisors {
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
        Ok(output) => output.parts.iter().map(shown_text).collect::<Vec<_>>().join("\n"),
        Err(error) => error.message.clone(),
    };
    let mut content = effect.map(Effect::preview).unwrap_or_default();
    content.push(CallContent::Output(text));
    Some(content)
}

fn shown_text(part: &Part) -> &str {
    match part {
        Part::Text { text } => text,
        Part::Image { .. } => "(an image)",
    }
}
