//! An agent's edit of a buffer, through `workspace/applyEdit`.
//!
//! The edit names the version that it was made for, which is what protects a keystroke that the
//! editor has yet to report. The editor's "applied" is not believed until its own change reports
//! show the edit. While the fate of one edit is open, its document takes no other.

use std::io;
use std::path::Path;
use std::time::Duration;

use cowrite_protocol::link::Reply;
use cowrite_workspace::link::has_edit;
use lsp_types::{
    DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier, TextDocumentEdit,
    WorkspaceEdit,
};
use ropey::Rope;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::{Dialect, LinkServer, View, text_edits};
use crate::main_loop::Event;

/// How long an edit waits for the one before it.
const TURN_TIMEOUT: Duration = Duration::from_secs(1);
/// With the wait for its turn, this is less than the agent waits for us.
const EDITOR_TIMEOUT: Duration = Duration::from_secs(3);
/// Longer than editors hold back a change report. Neovim's default is 150 ms.
const REPORT_DELAY: Duration = Duration::from_millis(600);

impl LinkServer {
    pub(super) async fn edit(
        &mut self,
        path: &Path,
        revision: u64,
        text: String,
    ) -> io::Result<Reply> {
        let find = |view: &View| {
            view.state.documents.all_at(path).find(|it| it.revision == revision).cloned()
        };
        let Some(document) = find(&self.view().await?) else { return Ok(Reply::Moved) };
        let Ok(turn) = timeout(TURN_TIMEOUT, document.edit_turn.lock_owned()).await else {
            return Ok(Reply::Refused { reason: "it has yet to confirm an earlier one".into() });
        };

        // Following starts before the check, so that no change falls between the two.
        let (follower, reports) = mpsc::unbounded_channel();
        _ = self.events.send(Event::Follow(document.uri, follower));
        let view = self.view().await?;
        let Some(document) = find(&view) else { return Ok(Reply::Moved) };
        let (dialect, encoding) = (view.introduction.dialect, view.state.encoding);
        drop(view);

        let held = document.text.to_string();
        let crlf = held.matches("\r\n").count();
        if dialect == Dialect::Neovim && held.matches('\r').count() > crlf {
            let reason = "the buffer has a lone carriage return, so its lines can't be addressed; save it first";
            return Ok(Reply::Refused { reason: reason.into() });
        }
        let line_end = if 2 * crlf > held.matches('\n').count() { "\r\n" } else { "\n" };
        let attempt = Attempt {
            old: dialect.editable(&held),
            new: dialect.editable(&text),
            dialect,
            reports,
        };
        let diff =
            move || (text_edits::between(&attempt.old, &attempt.new, line_end, encoding), attempt);
        let (edits, attempt) = spawn_blocking(diff).await?;
        if edits.is_empty() {
            return Ok(Reply::Applied);
        }

        // One entry makes one undo step, and Neovim checks the version of the first only.
        let version = dialect.checked_version(document.version);
        let change = TextDocumentEdit {
            text_document: OptionalVersionedTextDocumentIdentifier::new(document.uri, version),
            edits: edits.into_iter().map(OneOf::Left).collect(),
        };
        let document_changes = Some(DocumentChanges::Edits(vec![change]));
        let answer =
            self.editor.apply_edit(WorkspaceEdit { document_changes, ..Default::default() });
        let verdict = tokio::spawn(async move {
            let _turn = turn;
            attempt.judge(answer.await).await
        });
        Ok(timeout(EDITOR_TIMEOUT, verdict).await.unwrap_or(Ok(Reply::Unknown))?)
    }
}

struct Attempt {
    old: String,
    new: String,
    dialect: Dialect,
    /// For each change report, the text after each of its steps. Ends when the document closes.
    reports: mpsc::UnboundedReceiver<Vec<Rope>>,
}

impl Attempt {
    /// `answer` is what the editor said to the edit.
    async fn judge(mut self, answer: Result<(), String>) -> Reply {
        let mut moved = false;
        while let Ok(steps) = self.reports.try_recv() {
            if self.shows_edit(&steps) {
                return Reply::Applied;
            }
            moved = true;
        }
        if moved && answer.is_err() {
            return Reply::Moved;
        }
        loop {
            match (timeout(REPORT_DELAY, self.reports.recv()).await, &answer) {
                (Ok(_), Err(_)) => return Reply::Moved,
                (Ok(Some(steps)), _) if self.shows_edit(&steps) => return Reply::Applied,
                // Neovim reports all that it has held back at once.
                (Ok(Some(_)), _) if self.dialect == Dialect::Neovim => return Reply::Moved,
                (Ok(Some(_)), _) => moved = true,
                (Ok(None), Ok(())) => return Reply::Unknown,
                // Others mean their "applied", so the typing may only have hidden the edit.
                (Err(_), Ok(())) if moved && self.dialect == Dialect::Standard => {
                    return Reply::Unknown;
                }
                (Err(_), _) if moved => return Reply::Moved,
                (Err(_), Err(reason)) => return Reply::Refused { reason: reason.clone() },
                // The editor is holding back a report, which will settle it.
                (Err(_), Ok(())) => {}
            }
        }
    }

    fn shows_edit(&self, steps: &[Rope]) -> bool {
        let text = |step: &Rope| self.dialect.editable(&step.to_string());
        let lines = self.new.matches('\n').count();
        let is_new = |step: &Rope| step.len_lines().abs_diff(lines) <= 2 && text(step) == self.new;
        // Zed moves a stale edit past the typing, and may report both as one step.
        let is_merged = |step: &Rope| has_edit(&self.old, &self.new, &text(step));
        steps.iter().rev().any(is_new) || steps.last().is_some_and(is_merged)
    }
}
