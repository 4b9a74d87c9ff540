//! How a run ended, and what that means for its exit status.

use cowrite_config::{Mode, redact};
use cowrite_protocol::run::{RunDenial, RunResult, RunStop};

use crate::failure::{Failure, Status};

pub(crate) struct Outcome {
    /// Without `exit_code` and `error`, which follow from `failure`.
    pub(crate) result: RunResult,
    pub(crate) failure: Option<Failure>,
}

impl Outcome {
    pub(super) fn before_session(stop_reason: RunStop) -> Self {
        Self::of(RunResult { stop_reason, ..RunResult::default() }, None)
    }

    /// `failed` is the title of the call that the turn ended on, if that failed.
    pub(super) fn of(mut result: RunResult, failed: Option<String>) -> Self {
        let go_on = result.session_id.as_ref().map_or_else(String::new, |id| {
            format!(" The session is saved: `cowrite run --resume {id} continue` goes on.")
        });
        let limit = |name, flag| format!("The run reached its {name} limit (`{flag}`).{go_on}");
        let (status, message) = match (result.stop_reason, failed) {
            (RunStop::Done | RunStop::Repeating, _) if !result.denied.is_empty() => {
                result.stop_reason = RunStop::Denied;
                let each: Vec<_> = result.denied.iter().map(explain).collect();
                let each = each.join("\n");
                (Status::Denied, format!("Denied, since a run has nobody to ask:\n{each}"))
            }
            (RunStop::Done | RunStop::Repeating, Some(title)) => {
                result.stop_reason = RunStop::ToolFailed;
                (Status::Tool, format!("The run ended on a call that failed: {title}."))
            }
            (RunStop::Denied, _) => (Status::Denied, "A hook held the prompt back.".into()),
            (RunStop::Cancelled, _) => (Status::Cancelled, format!("Cancelled.{go_on}")),
            (RunStop::StepLimit, _) => (Status::Other, limit("step", "--max-steps")),
            (RunStop::TimeLimit, _) => (Status::Other, limit("time", "--max-time")),
            (RunStop::CostLimit, _) => (Status::Other, limit("cost", "--max-cost")),
            (RunStop::OutputLimit, _) => {
                (Status::Other, format!("The answer was cut off at the model's limit.{go_on}"))
            }
            (RunStop::Repeating, None) => {
                (Status::Other, "The model went in circles. Try another prompt or model.".into())
            }
            (RunStop::Refusal, _) => {
                (Status::Provider, "The model declined. Try another prompt or model.".into())
            }
            (RunStop::Done | RunStop::ToolFailed | RunStop::Error, _) => {
                return Self { result, failure: None };
            }
        };
        Self { result, failure: Some(Failure::new(status, message)) }
    }

    pub(crate) fn into_parts(self) -> (RunResult, Option<Failure>) {
        let Self { mut result, failure } = self;
        if let Some(Failure { status, message }) = &failure {
            (result.exit_code, result.error) = (*status as u8, Some(redact::text(message).into()));
        }
        (result, failure)
    }
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::before_session(RunStop::Error) }
    }
}

fn explain(RunDenial { title, mode, rule, .. }: &RunDenial) -> String {
    let mode = mode.as_ref().map(|mode| match mode == Mode::Unrestricted.id() {
        true => format!("pass `--mode {mode}` (it needs `allow_unrestricted = true`)"),
        false => format!("pass `--mode {mode}`"),
    });
    let rule = rule.as_ref().map(|rule| format!("put `{rule}` in your settings"));
    let ways: Vec<_> = mode.into_iter().chain(rule).collect();
    if ways.is_empty() {
        return format!("- {title}. This always asks: use the chat or an editor.");
    }
    format!("- {title}. To allow it, {}.", ways.join(", or "))
}
