//! Sub-agents that work while their parent does. A report waits here for the parent's next step.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cowrite_agent::{Child, Desk, ToolError};
use tokio::sync::Notify;

use super::merge;
use super::worktree::Worktree;

#[derive(Default)]
pub(super) struct Background {
    state: Mutex<State>,
    one_ended: Notify,
}

#[derive(Default)]
struct State {
    labelled: usize,
    working: Vec<String>,
    ended: VecDeque<Ended>,
}

#[derive(Clone)]
struct Ended {
    label: String,
    report: Result<String, ToolError>,
    worktree: Option<Worktree>,
}

impl Background {
    /// Tells a sub-agent from the others of its profile.
    pub(super) fn label(&self, profile: &str) -> String {
        let mut state = self.state();
        state.labelled += 1;
        format!("{profile} {}", state.labelled)
    }

    pub(super) fn adopt(self: Arc<Self>, label: String, child: Child, worktree: Option<Worktree>) {
        self.state().working.push(label.clone());
        tokio::spawn(async move {
            let report = child.report().await;
            let mut state = self.state();
            state.working.retain(|other| *other != label);
            state.ended.push_back(Ended { label, report, worktree });
            self.one_ended.notify_one();
        });
    }

    /// Returns at once if a report is ready, or none is to come.
    pub(super) async fn wait_for_one(&self) {
        let must_wait = || {
            let state = self.state();
            state.ended.is_empty() && !state.working.is_empty()
        };
        while must_wait() {
            self.one_ended.notified().await;
        }
    }

    /// The reports that are ready, each once. A cancel drops this future, and leaves them ready.
    pub(super) async fn reports(&self, desk: &Desk) -> Option<String> {
        let ready = self.state().ended.clone();
        let mut reports = Vec::new();
        for (index, Ended { label, report, worktree }) in ready.into_iter().enumerate() {
            let outcome = merge::conclude(&label, report, worktree, desk).await;
            let text = outcome.unwrap_or_else(|error| error.message().into());
            reports.push(format!("<report from=\"{label}\">\n{text}\n</report>"));
            self.state().ended[index] = Ended { label, report: Ok(text), worktree: None };
        }
        self.state().ended.drain(..reports.len());
        (!reports.is_empty()).then(|| reports.join("\n"))
    }

    pub(super) fn awaited(&self) -> Option<String> {
        let working = self.state().working.join(", ");
        (!working.is_empty()).then(|| format!("Sub-agents that have yet to report: {working}."))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
