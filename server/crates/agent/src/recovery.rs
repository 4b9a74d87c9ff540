//! Before each prompt: clears up after interrupted changes, and brings the journal up to date.

use cowrite_workspace::{Due, Step};

use crate::desk::Desk;
use crate::log::Entry;
use crate::session::Shared;

impl Shared {
    /// What the record of a change says of this session, whose journal is about to make `step`.
    pub(crate) fn due(&self, step: Step) -> Due {
        Due { session: self.id().into(), from: self.recorder.trail().journal.head(), step }
    }
}

pub(crate) async fn run(desk: &Desk) {
    let Shared { workspace, agent, .. } = &*desk.session;
    for report in workspace.recover(|session| agent.store.inbox(session)).await {
        desk.notice(report);
    }
    if let Some(inbox) = agent.store.inbox(desk.session.id()).filter(|inbox| inbox.exists()) {
        workspace.collect_due(inbox, |due| enter(due, desk)).await;
    }
}

fn enter(due: Due, desk: &Desk) {
    let recorder = &desk.session.recorder;
    if !recorder.trail().journal.lacks(&due) {
        return;
    }
    let report = match &due.step {
        Step::Changed { edits, .. } if edits.is_empty() => return,
        Step::Changed { edits, .. } => {
            let project = desk.workspace().project();
            let labels: Vec<_> = edits.iter().map(|edit| project.label(&edit.path)).collect();
            format!(
                "The interrupted change to `{}` was written in full, and can be undone.",
                labels.join("`, `")
            )
        }
        _ => "The interrupted command had changed all of its files.".into(),
    };
    recorder.record(&Entry::Journal(due.step));
    // It is not the work of this prompt.
    recorder.trail().latest.edited.clear();
    desk.notice(report);
}
