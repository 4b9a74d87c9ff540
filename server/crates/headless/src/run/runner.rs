//! A session with nobody at it: open it, take turns, and leave it saved.

use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;

use cowrite_agent::{AgentError, Folders, PromptBlock, Session, SessionId, Stop};
use cowrite_config::Settings;
use cowrite_protocol::run::{RunEvent, RunResult, RunStop};
use cowrite_workspace::project_root;

use super::host::{Unattended, usage};
use super::{Format, Outcome, Setup};
use crate::failure::Failure;
use crate::interrupts::Interrupts;

pub(crate) struct Runner {
    id: SessionId,
    session: Session,
    host: Arc<Unattended>,
    cwd: PathBuf,
    interrupts: Interrupts,
}

impl Runner {
    pub(crate) async fn open(
        Setup { agent, dirs, link, cwd, opening, choices, limits }: Setup,
        format: Format,
        interrupts: Interrupts,
    ) -> Result<Self, Failure> {
        // A session only warns of a project's broken file, and drops its restrictions. That is
        // safe only while somebody watches.
        Settings::proposal(&dirs, &project_root(&cwd))?;
        let host = Arc::new(Unattended::new(format, link));
        let folders = Folders { cwd: cwd.clone(), extra_roots: Vec::new() };
        let (id, session) = agent.start(&opening, folders, host.clone(), false).await?;
        for choice in choices {
            session.choose(choice)?;
        }
        session.limit(limits);
        let current = session.menu().current;
        let (model, mode) = (current.model, current.mode.id().into());
        host.emit(RunEvent::Session { session_id: id.to_string(), model, mode });
        Ok(Self { id, session, host, cwd, interrupts })
    }

    /// Usage, cost and denials add up over the turns.
    pub(crate) async fn ask(&mut self, blocks: Vec<PromptBlock>) -> Outcome {
        let may_be_command =
            matches!(blocks.first(), Some(PromptBlock::Text(text)) if text.trim().starts_with('/'));
        self.host.tally().holds_notices = may_be_command;
        let ending = self.take_turn(blocks).await;

        let (latest, mut tally) = (self.session.latest(), self.host.tally());
        let stop_reason = match ending {
            Ok(RunStop::Done) if latest.was_held_back => RunStop::Denied,
            Ok(stop) => stop,
            Err(_) => RunStop::Error,
        };
        let (words, held) = (std::mem::take(&mut tally.words), tally.held.take());
        let answer = if latest.was_sent {
            self.host.tell(&held.unwrap_or_default());
            match stop_reason {
                RunStop::Done | RunStop::OutputLimit => latest.answer.unwrap_or(words),
                RunStop::Error | RunStop::Refusal => String::new(),
                _ => words,
            }
        } else {
            held.unwrap_or(words)
        };
        let shown =
            |path: &PathBuf| path.strip_prefix(&self.cwd).unwrap_or(path).display().to_string();
        let result = RunResult {
            answer,
            stop_reason,
            session_id: Some(self.id.to_string()),
            changed_files: latest.edited.iter().map(shown).collect(),
            denied: tally.denied.clone(),
            usage: usage(tally.tokens),
            cost_usd: tally.cost,
            ..RunResult::default()
        };
        match ending {
            Err(error) => Outcome { result, failure: Some(error.into()) },
            // As in `cowrite run … | head`: the reader has all that it wanted.
            Ok(RunStop::Cancelled) if self.host.unread.is_cancelled() => {
                Outcome { result, failure: None }
            }
            Ok(_) => Outcome::of(result, tally.failed.take()),
        }
    }

    async fn take_turn(&mut self, blocks: Vec<PromptBlock>) -> Result<RunStop, AgentError> {
        let mut turn = pin!(self.session.prompt(blocks));
        let interruption = tokio::select! {
            stop = &mut turn => return stop.map(reason),
            stop = self.interrupts.next() => stop,
            () = self.host.unread.cancelled() => RunStop::Cancelled,
        };
        self.session.cancel();
        turn.await.map(|stop| if stop == Stop::Cancelled { interruption } else { reason(stop) })
    }

    /// Ends the session's jobs and servers, and waits until its log is whole.
    pub(crate) async fn close(self) {
        self.session.close().await;
    }
}

fn reason(stop: Stop) -> RunStop {
    match stop {
        Stop::Done => RunStop::Done,
        Stop::Cancelled => RunStop::Cancelled,
        Stop::OutputLimit => RunStop::OutputLimit,
        Stop::StepLimit => RunStop::StepLimit,
        Stop::TimeLimit => RunStop::TimeLimit,
        Stop::CostLimit => RunStop::CostLimit,
        Stop::Repeating => RunStop::Repeating,
        Stop::Refusal => RunStop::Refusal,
    }
}
