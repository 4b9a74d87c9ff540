//! The one gate that every effect passes: the policy's verdict, then the user's if it asks.

use std::sync::Arc;
use std::time::Duration;

use crate::event::{CallContent, CallId, CallStatus, CallSummary, Event};
use crate::host::{Answer, PermissionRequest};
use crate::log::Entry;
use crate::policy::{self, Grant, Verdict};
use crate::session::Shared;
use crate::tool::{Cause, Effect, ToolError};

/// A client may dismiss its question just before it sends the cancel. Another dismisses it to mean
/// "no", and sends nothing more.
const CANCEL_FOLLOWS_WITHIN: Duration = Duration::from_millis(150);

/// Proof that the gate let an effect through. No effect can run without one.
pub(crate) struct Approval(());

/// The gate as one call meets it.
pub(crate) struct Gate {
    pub(crate) session: Arc<Shared>,
    pub(crate) call: CallId,
    pub(crate) summary: CallSummary,
}

impl Gate {
    pub(crate) fn check_tools_possible(&self) -> Result<(), ToolError> {
        policy::forbids_tools(self.session.choices().mode).map(ToolError::new).map_or(Ok(()), Err)
    }

    pub(crate) fn check_edits_possible(&self) -> Result<(), ToolError> {
        policy::forbids_edits(self.session.choices().mode).map(ToolError::new).map_or(Ok(()), Err)
    }

    pub(crate) async fn pass(&self, effect: &Effect) -> Result<Approval, ToolError> {
        let (why, always) = match self.session.judge(effect) {
            Verdict::Refuse(reason) => return Err(ToolError::new(reason)),
            Verdict::Ask { why, always } => (why, always),
            Verdict::Run => {
                let preview = preview(effect);
                if !preview.is_empty() {
                    self.update(CallStatus::Running, Some(preview));
                }
                return Ok(Approval(()));
            }
        };
        let answer = self.ask(effect, why, always.as_ref()).await?;
        // The user may have narrowed the mode while the question was open.
        if let Verdict::Refuse(reason) = self.session.judge(effect) {
            return Err(ToolError::new(reason));
        }
        if let (Answer::Always, Some(grant)) = (answer, always) {
            self.session.grant(grant);
        }
        self.update(CallStatus::Running, None);
        Ok(Approval(()))
    }

    async fn ask(
        &self,
        effect: &Effect,
        why: Option<String>,
        always: Option<&Grant>,
    ) -> Result<Answer, ToolError> {
        let mut content = preview(effect);
        content.extend(why.map(CallContent::Note));
        self.update(CallStatus::Pending, Some(content.clone()));
        let request = PermissionRequest {
            call: self.call,
            summary: self.summary.clone(),
            content,
            warning: effect.warnings().first().map(|warning| warning.headline.clone()),
            always: always.map(Grant::label),
        };
        match self.session.recorder.host.ask_permission(request).await {
            Answer::Reject { reason } => Err(rejection(reason)),
            Answer::Dismissed => {
                tokio::time::sleep(CANCEL_FOLLOWS_WITHIN).await;
                Err(rejection(None))
            }
            allowed => Ok(allowed),
        }
    }

    pub(crate) fn update(&self, status: CallStatus, content: Option<Vec<CallContent>>) {
        let event = Event::CallUpdated { id: self.call, status, content };
        self.session.recorder.record(&Entry::Event(event));
    }
}

fn rejection(reason: Option<String>) -> ToolError {
    const REJECTED: &str = "The user rejected this, so nothing was done.";
    match reason.filter(|reason| !reason.trim().is_empty()) {
        Some(reason) => ToolError::new(format!("{REJECTED} They said: {reason}")),
        None => ToolError { message: REJECTED.into(), cause: Cause::Rejected },
    }
}

/// What the user sees of an effect before it runs.
pub(crate) fn preview(effect: &Effect) -> Vec<CallContent> {
    match effect {
        Effect::Read(_) => Vec::new(),
        Effect::Change { change, warnings } => {
            let diffs = change.files.iter().map(|file| CallContent::Diff {
                path: file.path.absolute().into(),
                old: file.base.clone(),
                new: file.proposed.clone(),
            });
            diffs
                .chain(warnings.iter().map(|warning| CallContent::Output(warning.details.clone())))
                .collect()
        }
        Effect::Command { line, .. } => vec![CallContent::Command(line.text().into())],
    }
}
