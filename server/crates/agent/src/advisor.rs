//! The named points at which a feature can add to a turn, without the loop knowing of it.

use async_trait::async_trait;
use cowrite_config::Settings;
use cowrite_workspace::{Change, Workspace, WorkspacePath};

/// Gives advice, and nothing else: it cannot change or block anything. It may read the project,
/// and is not consulted in a mode that forbids that.
#[async_trait]
pub trait Advisor: Send + Sync {
    /// Context to send along with a prompt, given the user's words and the files they mention.
    async fn on_prompt(
        &self,
        words: &str,
        files: &[WorkspacePath],
        site: Site<'_>,
    ) -> Option<String>;

    /// What the user should know before approving a change, and the model after making it.
    async fn on_change(&self, change: &Change, site: Site<'_>) -> Option<Warning>;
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
