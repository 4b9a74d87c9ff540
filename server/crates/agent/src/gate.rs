//! The one gate that every effect passes: the policy's verdict, then the user's if it asks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use cowrite_config::Mode;
use cowrite_shell::sandbox::Confinement;

use crate::desk::Desk;
use crate::effect::Effect;
use crate::event::{CallContent, CallId, CallStatus, CallSummary, Event};
use crate::grant::Always;
use crate::host::{Answer, PermissionRequest};
use crate::log::Entry;
use crate::policy::{self, Question, Verdict};
use crate::session::Shared;
use crate::tool::{Cause, ToolError};

/// A client may dismiss its question just before it sends the cancel. Another dismisses it to mean
/// "no", and sends nothing more.
pub(crate) const CANCEL_FOLLOWS_WITHIN: Duration = Duration::from_millis(150);

/// Proof that the gate let an effect through, and on what terms. No effect can run without one.
pub(crate) struct Approval {
    confinement: Option<Confinement>,
}

impl Approval {
    pub(crate) fn confinement(&self) -> Option<&Confinement> {
        self.confinement.as_ref()
    }
}

/// The gate as one call meets it.
#[derive(Clone)]
pub(crate) struct Gate {
    pub(crate) session: Arc<Shared>,
    pub(crate) tool: String,
    pub(crate) call: CallId,
    pub(crate) summary: CallSummary,
    /// Set while a question is open, which late output must not draw over.
    pub(crate) is_asking: Arc<AtomicBool>,
}

impl Gate {
    pub(crate) fn check_tool_possible(&self) -> Result<(), ToolError> {
        let desk = Desk::new(&self.session, &Default::default());
        // A call that no model can make, such as a merge, is on no role's list.
        if desk.tool(&self.tool).is_ok() && !self.session.has_tool(&self.tool) {
            let refusal = format!("Refused: this sub-agent has no `{}`.", self.tool);
            return Err(ToolError::new(format!("{refusal} Report what you could not do.")));
        }
        let refusal =
            policy::forbids_tool(self.session.choices().mode, &self.session.settings(), &self.tool);
        refusal.map(ToolError::new).map_or(Ok(()), Err)
    }

    pub(crate) fn check_edits_possible(&self) -> Result<(), ToolError> {
        policy::forbids_edits(self.session.choices().mode).map(ToolError::new).map_or(Ok(()), Err)
    }

    pub(crate) fn judge(&self, effect: &Effect) -> Verdict {
        self.session.with_policy(|policy| policy.judge(Some(&self.tool), effect))
    }

    pub(crate) async fn pass(&self, effect: &Effect) -> Result<Approval, ToolError> {
        let is_auto = || self.session.choices().mode == Mode::Auto;
        let wants_sandbox = matches!(effect, Effect::Command { wants_sandbox: true, .. });
        // Nothing may be awaited between this and the verdict, which relies on it.
        let confinement =
            if wants_sandbox && is_auto() { self.session.confinement().await } else { None };
        match self.judge(effect) {
            Verdict::Refuse(reason) => return Err(ToolError::new(reason)),
            Verdict::Ask(question) => self.ask(effect, question).await?,
            Verdict::Run => {
                let preview = effect.preview();
                if !preview.is_empty() {
                    self.update(CallStatus::Running, Some(preview));
                }
            }
        }
        Ok(Approval { confinement })
    }

    /// For a change that has already passed, when another agent described it. Only a refusal holds.
    pub(crate) fn pass_allowed(&self, effect: &Effect) -> Result<Approval, ToolError> {
        match self.judge(effect) {
            Verdict::Refuse(reason) => Err(ToolError::new(reason)),
            _ => Ok(Approval { confinement: None }),
        }
    }

    pub(crate) async fn ask(&self, effect: &Effect, question: Question) -> Result<(), ToolError> {
        let _one_at_a_time = self.session.asking.lock().await;
        let leeway =
            self.session.with_policy(|policy| policy.leeway(&self.tool, effect, &question));
        let Question { why, implied, always } = question;
        let mut content = effect.preview();
        content.extend(why.map(CallContent::Note));
        self.is_asking.store(true, Ordering::Relaxed);
        self.update(CallStatus::Pending, Some(content.clone()));
        let request = PermissionRequest {
            call: self.call,
            summary: self.summary.clone(),
            content,
            warning: effect.warnings().first().map(|warning| warning.headline.clone()),
            always: always.as_ref().map(Always::label),
            leeway,
        };
        let always = match self.session.ask_permission(request).await {
            Answer::Once => None,
            Answer::Always => always,
            Answer::Reject { reason } => return Err(rejection(reason)),
            Answer::Dismissed => return Err(rejection(None)),
        };
        // The user may have narrowed the mode while the question was open.
        if let Verdict::Refuse(reason) = self.judge(effect) {
            return Err(ToolError::new(reason));
        }
        if let Some(allowed) = always.or(implied.map(|grant| Always::Grants(vec![grant]))) {
            self.session.allow(allowed);
        }
        self.is_asking.store(false, Ordering::Relaxed);
        self.update(CallStatus::Running, None);
        Ok(())
    }

    pub(crate) fn show_progress(&self, content: Vec<CallContent>) {
        if !self.is_asking.load(Ordering::Relaxed) {
            self.update(CallStatus::Running, Some(content));
        }
    }

    pub(crate) fn update(&self, status: CallStatus, content: Option<Vec<CallContent>>) {
        let event = Event::CallUpdated { id: self.call, status, content };
        self.session.recorder.record(&Entry::Event(event));
    }
}

impl Shared {
    /// A dismissed question leaves time for the cancel that may follow it.
    pub(crate) async fn ask_permission(&self, request: PermissionRequest) -> Answer {
        let answer = self.recorder.host.ask_permission(request).await;
        if answer == Answer::Dismissed {
            tokio::time::sleep(CANCEL_FOLLOWS_WITHIN).await;
        }
        answer
    }
}

pub(crate) fn rejection(reason: Option<String>) -> ToolError {
    const REJECTED: &str = "The user rejected this, so nothing was done.";
    match reason.filter(|reason| !reason.trim().is_empty()) {
        Some(reason) => ToolError::new(format!("{REJECTED} They said: {reason}")),
        None => ToolError { message: REJECTED.into(), cause: Cause::Rejected },
    }
}
