//! What a front end lends the agent, for one session.

use std::sync::Arc;

use async_trait::async_trait;
use cowrite_config::Settings;
use cowrite_workspace::EditorFiles;
use cowrite_workspace::link::Link;

use crate::choices::Menu;
use crate::commands::CommandInfo;
use crate::event::{CallContent, CallId, CallSummary, Event};
use crate::leeway::Leeway;
use crate::question::{Elicitation, Elicited};

#[async_trait]
pub trait Host: Send + Sync {
    /// Draws an event as it happens. Must not block.
    fn show(&self, event: &Event);

    /// Draws a stored event of a session that is being loaded.
    fn replay(&self, event: &Event);

    /// Waits while the user's side is far behind with what it has been shown. A cancel drops this.
    async fn caught_up(&self) {}

    /// The model, mode or effort changed, or so did the list of models.
    fn offer(&self, menu: &Menu);

    /// The list of slash commands changed.
    fn offer_commands(&self, _commands: Vec<CommandInfo<String>>) {}

    /// Asks about a call that has been announced. A cancel drops this future.
    async fn ask_permission(&self, request: PermissionRequest) -> Answer;

    /// Asks for a form to be filled in, or a page to be visited. A cancel drops this future.
    async fn elicit(&self, _elicitation: Elicitation) -> Elicited {
        Elicited::Unattended
    }

    /// What the user went to a page for is done.
    fn end_visit(&self, _id: &str) {}

    /// The editor's own file methods, if it has them.
    fn files(&self, settings: &Settings) -> Option<Arc<dyn EditorFiles>>;

    /// The way to the editor's unsaved buffers.
    fn link(&self) -> Arc<Link>;
}

#[derive(Clone, Debug)]
pub struct PermissionRequest {
    pub call: CallId,
    pub summary: CallSummary,
    /// What would happen. The diff or the command comes first.
    pub content: Vec<CallContent>,
    /// A warning of `content` in a few words, for a front end that can draw only the diff.
    pub warning: Option<String>,
    /// The label of the lasting permission on offer, if there is one.
    pub always: Option<String>,
    pub leeway: Leeway,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Once,
    Always,
    /// With a reason the turn goes on. Without one it ends, so that the user can give theirs.
    Reject {
        reason: Option<String>,
    },
    /// The question went away unanswered, which usually means that a cancel is on its way.
    Dismissed,
}
