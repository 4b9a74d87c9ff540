//! What an approved call may use while it runs.

use std::sync::Arc;

use cowrite_shell::sandbox::Confinement;
use cowrite_workspace::{Applied, Change, FileChange, Step, WorkspacePath};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::desk::Desk;
use crate::effect::Effect;
use crate::gate::{Approval, Gate};
use crate::policy::Question;
use crate::session::Shared;
use crate::tool::{ToolError, unless_cancelled};
use crate::trail::Seen;

/// How much of a running tool's output the user sees, from its end.
const PROGRESS_BYTES: usize = 4096;

/// It holds the gate's approval, so none can be made without one.
pub struct Run {
    pub(crate) gate: Gate,
    pub(crate) effect: Arc<Effect>,
    pub(crate) approval: Approval,
    pub(crate) cancelled: CancellationToken,
    pub(crate) output: watch::Sender<String>,
}

impl Run {
    /// Writes an approved change, and enters it in the journal.
    pub async fn apply(&self, change: &Change) -> Result<Applied, ToolError> {
        let Shared { workspace, recorder, .. } = &*self.gate.session;
        let root = self.gate.session.root();
        let (turn, id) =
            (root.recorder.trail().turn_number, Some(uuid::Uuid::new_v4().as_fields().0));
        let due = root.due(Step::Changed { turn, edits: Vec::new(), id });
        let enter = |applied: &Applied| self.gate.session.journal(applied.edits(change), id);
        let applied = workspace.apply(change, due, enter).await?;
        // The model knows the result of its edit as far as it knew the text before.
        for FileChange { path, base, proposed, .. } in &change.files {
            let knew =
                |base: &String| recorder.trail().seen(path.resolved(), base) == Seen::Current;
            match proposed {
                Some(text) if base.as_ref().is_none_or(knew) => recorder.note_seen(path, text),
                Some(_) => {}
                None => recorder.forget_seen(path.resolved()),
            }
        }
        // Last, since a cancel may drop this wait, and the log must have all else by then.
        workspace.hint_reload(&applied).await;
        Ok(applied)
    }

    /// Records that the model knows this text of a file, having written all of it.
    pub fn note_seen(&self, path: &WorkspacePath, text: &str) {
        self.gate.session.recorder.note_seen(path, text);
    }

    pub fn desk(&self) -> Desk {
        Desk::new(&self.gate.session, &self.cancelled)
    }

    /// The sandbox that a command must run in, if any.
    pub fn confinement(&self) -> Option<&Confinement> {
        self.approval.confinement()
    }

    /// Asks whether a command that the sandbox blocked may run again outside it.
    pub async fn ask_to_leave_sandbox(&self, blocked: &str) -> Result<(), ToolError> {
        let why = format!("{blocked} Run it again outside the sandbox, with all of your rights?");
        let question = Question { why: Some(why), ..Question::default() };
        unless_cancelled(&self.cancelled, self.gate.ask(&self.effect, question)).await
    }

    /// Once this fires, the call has a moment to stop cleanly before its future is dropped.
    pub fn cancelled(&self) -> &CancellationToken {
        &self.cancelled
    }

    /// Adds to the live output that the user sees. Cheap enough to call for every read.
    pub fn progress(&self, text: &str) {
        self.output.send_modify(|output| {
            output.push_str(&text[tail_start(text)..]);
            output.drain(..tail_start(output));
        });
    }
}

fn tail_start(text: &str) -> usize {
    text.ceil_char_boundary(text.len().saturating_sub(PROGRESS_BYTES))
}
