//! Turns, requests and calls as telemetry. Unless the user has named a collector, each is `None`.

use std::sync::{Arc, Mutex, PoisonError};

use cowrite_providers::{Completion, Finish, Part, ProviderError, ProviderErrorKind};
use cowrite_telemetry::{Operation, Scope, Tokens};
use serde_json::Value;

use crate::error::AgentError;
use crate::gate::Gate;
use crate::session::Shared;
use crate::tool::{Cause, ToolError, ToolOutput};
use crate::turn::Stop;

/// The inside of a session's running turn.
#[derive(Default)]
struct Running(Mutex<Option<Scope>>);

impl Running {
    fn set(&self, scope: Option<Scope>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = scope;
    }
}

/// A sub-agent's turn lies inside its parent's.
pub(crate) fn scope(session: &Shared) -> Option<Scope> {
    let outermost = Scope::of(&session.settings().telemetry, session.id())?;
    let running = session.tool_state::<Running>();
    let inside = running.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
    inside.or_else(|| scope(&session.lineage.as_ref()?.parent)).or(Some(outermost))
}

pub(crate) struct Turn {
    operation: Box<Operation>,
    inside: Inside,
}

/// Leaves the turn even if it panics.
struct Inside(Arc<Running>);

impl Drop for Inside {
    fn drop(&mut self) {
        self.0.set(None);
    }
}

impl Turn {
    pub(crate) fn start(session: &Shared, prompt: &[Part]) -> Option<Self> {
        let mut operation = scope(session)?.turn(session.choices().model.as_deref());
        operation.prompt(|| Part::joined(prompt));
        let running = session.tool_state::<Running>();
        running.set(Some(operation.inside()));
        Some(Self { operation, inside: Inside(running) })
    }

    pub(crate) fn end(self, outcome: &Result<Stop, AgentError>) {
        let Self { mut operation, inside } = self;
        drop(inside);
        if let Ok(stop) = outcome {
            operation.finished_for(match stop {
                Stop::Done => "stop",
                Stop::Cancelled => "cancelled",
                Stop::OutputLimit => "length",
                Stop::StepLimit => "step_limit",
                Stop::TimeLimit => "time_limit",
                Stop::CostLimit => "cost_limit",
                Stop::Repeating => "repeating",
                Stop::Refusal => "content_filter",
            });
        }
        operation.end(outcome.as_ref().err().map(|error| match error {
            AgentError::Provider(error) => error_type(error),
            AgentError::EmptyReply(_) => "empty_reply",
            _ => "_OTHER",
        }));
    }
}

pub(crate) fn end_request(mut request: Operation, outcome: &Result<Completion, ProviderError>) {
    if let Ok(Completion { reply, finish, usage }) = outcome {
        let reason = match finish {
            Finish::Done if reply.tool_calls().next().is_some() => "tool_call",
            Finish::Done => "stop",
            Finish::OutputLimit => "length",
            Finish::Refusal => "content_filter",
        };
        request.finished_for(reason);
        request.reply(reason, || reply.text());
        if let Some(usage) = usage {
            request.used(Tokens {
                input: usage
                    .input
                    .saturating_add(usage.cache_read)
                    .saturating_add(usage.cache_write),
                cache_read: usage.cache_read,
                cache_write: usage.cache_write,
                output: usage.output,
            });
        }
    }
    request.end(outcome.as_ref().err().map(error_type));
}

pub(crate) fn start_call(
    gate: &Gate,
    is_known: bool,
    arguments: Option<&Value>,
) -> Option<Box<Operation>> {
    // A name that the model made up is content.
    let name: &str = if is_known { &gate.tool } else { "unknown" };
    let mut call = scope(&gate.session)?.call(name, gate.call.to_string());
    call.arguments(|| arguments.map(Value::to_string).unwrap_or_default());
    Some(call)
}

pub(crate) fn end_call(mut call: Operation, outcome: &Result<ToolOutput, ToolError>) {
    call.result(|| match outcome {
        Ok(output) => Part::joined(&output.parts),
        Err(error) => error.message.clone(),
    });
    call.end(outcome.as_ref().err().map(|error| match error.cause {
        Cause::Failed => "tool_error",
        Cause::Rejected => "rejected",
    }));
}

fn error_type(error: &ProviderError) -> &'static str {
    match error.kind {
        ProviderErrorKind::Setup => "setup",
        ProviderErrorKind::Credentials => "credentials",
        ProviderErrorKind::Overflow => "overflow",
        ProviderErrorKind::Quota => "quota",
        ProviderErrorKind::Transient => "transient",
        ProviderErrorKind::Rejected => "rejected",
    }
}
