//! The named points at which a feature can add to a turn, without the loop knowing of it.

use async_trait::async_trait;
use cowrite_config::Settings;
use cowrite_workspace::{Change, Workspace, WorkspacePath};
use serde_json::Value;

use crate::desk::Desk;
use crate::event::CallSummary;
use crate::screen::{Moment, Screening};
use crate::tool::ToolError;

/// Adds to what the model or the user is told, and can refuse a call but never allow one. It may
/// read the project, and is not consulted in a mode that forbids that. A cancel drops its future.
#[async_trait]
pub trait Advisor: Send + Sync {
    /// May stop what is about to happen. Unlike the other points, it is consulted in every mode,
    /// and about what another agent asks of us.
    async fn screen(&self, _moment: Moment<'_>, _desk: &Desk) -> Screening {
        Ok(Vec::new())
    }

    /// A part of the system prompt. It is asked for at the first request and after messages are lost.
    async fn briefing(&self, _desk: &Desk) -> Option<String> {
        None
    }

    /// Context to send along with a prompt, given the user's words and the files they mention.
    async fn on_prompt(
        &self,
        _words: &str,
        _files: &[WorkspacePath],
        _desk: &Desk,
    ) -> Option<String> {
        None
    }

    /// News for the model, before any request.
    async fn on_step(&self, _desk: &Desk) -> Option<String> {
        None
    }

    async fn before_call(&self, _call: &CallReport<'_>, _desk: &Desk) -> Result<(), ToolError> {
        Ok(())
    }

    /// What the user should know before approving a change, and the model after making it.
    async fn on_change(&self, _change: &Change, _site: Site<'_>) -> Option<Warning> {
        None
    }

    /// A note to follow the call's result.
    async fn after_call(
        &self,
        _call: &CallReport<'_>,
        _is_error: bool,
        _desk: &Desk,
    ) -> Option<String> {
        None
    }

    /// What a summary must keep. The model is about to lose whatever else it has been told.
    async fn on_summary(&self, _desk: &Desk) -> Option<String> {
        None
    }

    /// The model has nothing to do. Waits for work that goes on beside it, and may be dropped.
    async fn on_idle(&self, _desk: &Desk) {}

    /// The model would end its turn. An answer sends it back to work.
    async fn on_finish(&self, _desk: &Desk) -> Option<String> {
        None
    }
}

pub struct CallReport<'a> {
    pub tool: &'a str,
    pub arguments: &'a Value,
    pub summary: &'a CallSummary,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    /// A few words, for where nothing more fits.
    pub headline: String,
    pub details: String,
}

/// Where a session works.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub workspace: &'a Workspace,
    pub settings: &'a Settings,
}
