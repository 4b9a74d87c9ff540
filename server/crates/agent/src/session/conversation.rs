//! The state that a session's task owns, and what it does with each prompt.

use std::borrow::Cow;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use cowrite_config::{Mode, Proposal};
use cowrite_providers::{Message, Part};
use futures::FutureExt;
use tokio_util::sync::CancellationToken;

use super::{Inbox, Shared, Start};
use crate::desk::Desk;
use crate::error::AgentError;
use crate::event::{CallStatus, Event};
use crate::fallback::StandIn;
use crate::history::History;
use crate::log::Entry;
use crate::prompt::{self, PromptBlock};
use crate::recorder::Recorder;
use crate::screen::Moment;
use crate::turn::{self, Stop};
use crate::{changed, child, commands, mention, recovery, secrets, trust};

pub(crate) struct Conversation {
    pub(crate) shared: Arc<Shared>,
    pub(crate) history: History,
    pub(crate) stand_in: Option<StandIn>,
    pub(super) inbox: Inbox,
    /// Held for the next prompt, since clients draw nothing reliably outside a turn.
    warnings: Vec<String>,
    /// The project's settings, until the user has said whether to trust them.
    proposal: Option<Box<Proposal>>,
    /// The last request failed, so the user may have changed their provider's settings since.
    provider_failed: bool,
}

impl Conversation {
    pub(super) fn restore(start: Start, inbox: Inbox) -> Self {
        let Start { agent, project, mut settings, host, log, scratch, earlier, replay, lineage } =
            start;
        let recorder = Recorder::new(log, host.clone(), &earlier);
        let proposal = settings.proposal.take();
        let mut warnings = Vec::new();
        if earlier.damaged_lines > 0 {
            warnings.push(format!(
                "This session's log has damaged lines ({}), which were skipped.",
                earlier.damaged_lines
            ));
        }

        let (mut history, mut choices) = (History::default(), None);
        for entry in earlier.entries {
            match &entry {
                Entry::Event(event) if replay => host.replay(event),
                Entry::Choices(stored) => choices = Some(stored.clone()),
                _ => {}
            }
            history.apply(entry);
        }
        history.trim();
        let shared =
            Arc::new(Shared::new(agent, project, settings, recorder, choices, scratch, lineage));
        if shared.lineage.is_none() {
            warnings.extend(shared.settings().warnings.clone());
            warnings.extend(Desk::new(&shared, &Default::default()).warn_of_idle_rules());
        }
        let mut conversation = Self {
            shared,
            history,
            stand_in: None,
            inbox,
            warnings,
            proposal,
            provider_failed: false,
        };
        for entry in conversation.loose_ends() {
            if let (Entry::Event(event), true) = (&entry, replay) {
                host.replay(event);
            }
            conversation.shared.recorder.store(&entry);
            conversation.history.apply(entry);
        }
        conversation
    }

    pub(crate) fn record(&mut self, entry: Entry) {
        let redacted = match self.shared.recorder.record(&entry) {
            Cow::Owned(redacted) => Some(redacted),
            Cow::Borrowed(_) => None,
        };
        self.history.apply(redacted.unwrap_or(entry));
    }

    pub(crate) fn show(&mut self, event: Event) {
        self.record(Entry::Event(event));
    }

    pub(crate) fn notice(&mut self, text: impl Into<String>) {
        self.show(Event::Notice { message: self.shared.recorder.next_id(), text: text.into() });
    }

    /// Shows what the workspace has to tell the user.
    pub(crate) fn show_notices(&mut self) {
        self.shared.workspace.take_notices().into_iter().for_each(|notice| self.notice(notice));
    }

    /// Comes before each request, so that none is paid for whose answer could not be stored, seen or
    /// acted on.
    pub(crate) async fn check_surroundings(
        &mut self,
        cancel: &CancellationToken,
    ) -> Result<(), AgentError> {
        let shared = &self.shared;
        cancel.run_until_cancelled(shared.recorder.host.caught_up()).await;
        let folder = shared.workspace.project().cwd();
        if shared.choices().mode != Mode::Chat && !folder.is_dir() {
            return Err(AgentError::FolderGone(folder.into()));
        }
        shared.recorder.check()
    }

    /// Takes the latest prompt, and all that followed it, out of the model's history.
    pub(crate) fn forget_turn(&mut self) {
        let start = self.shared.recorder.trail().turns.last().map(|turn| turn.messages);
        self.record(Entry::Truncate { keep: start.unwrap_or_default() });
    }

    /// However the turn ends, the conversation is valid afterwards.
    pub(super) async fn answer(
        &mut self,
        blocks: Vec<PromptBlock>,
        cancel: &CancellationToken,
    ) -> Result<Stop, AgentError> {
        let outcome = AssertUnwindSafe(self.take(blocks, cancel)).catch_unwind().await;
        child::dismiss(&self.shared).await;
        self.loose_ends().into_iter().for_each(|entry| self.record(entry));
        self.history.trim();
        match outcome {
            _ if cancel.is_cancelled() => Ok(Stop::Cancelled),
            Ok(Ok(stop)) => self.shared.recorder.check().map(|()| stop),
            Ok(Err(error)) => {
                self.provider_failed |= matches!(error, AgentError::Provider(_));
                Err(error)
            }
            Err(_) => Err(AgentError::Panicked),
        }
    }

    async fn take(
        &mut self,
        blocks: Vec<PromptBlock>,
        cancel: &CancellationToken,
    ) -> Result<Stop, AgentError> {
        if blocks.iter().all(PromptBlock::is_blank) {
            return Err(AgentError::Invalid("The prompt is empty. Say what you need.".into()));
        }
        // Now, because a title cuts the prompt short, and half a key would not be recognised.
        let blocks = secrets::redacted(&blocks).unwrap_or(blocks);
        let blocks = commands::without_keys(blocks, &self.shared);
        let command = commands::find(&blocks, &Desk::new(&self.shared, cancel)).await;
        if command.is_none() {
            self.entitle(&blocks);
        }
        let message = self.shared.recorder.next_id();
        self.show(Event::Prompt { message, blocks: blocks.clone() });
        std::mem::take(&mut self.warnings).into_iter().for_each(|warning| self.notice(warning));
        if self.shared.lineage.is_none() {
            cancel.run_until_cancelled(recovery::run(&Desk::new(&self.shared, cancel))).await;
        }
        if let Some(proposal) = self.proposal.clone() {
            match cancel.run_until_cancelled(trust::settle(self, &proposal)).await {
                Some(settled) => settled?,
                None => return Ok(Stop::Cancelled),
            }
            self.proposal = None;
        }
        match command {
            Some(command) => command.run(self, blocks, cancel).await,
            None => self.work_on(&blocks, Vec::new(), cancel).await,
        }
    }

    /// Runs a turn on what the user sent, and on what a command made of it.
    pub(crate) async fn work_on(
        &mut self,
        blocks: &[PromptBlock],
        expansion: Vec<Part>,
        cancel: &CancellationToken,
    ) -> Result<Stop, AgentError> {
        let Some(notes) = self.screen(blocks, &expansion, cancel).await else {
            return Ok(Stop::Done);
        };
        self.entitle(blocks);
        self.refresh_models()?;
        match self.open_turn(blocks, &expansion, cancel).await {
            Some(parts) => turn::run(self, [parts, expansion, notes].concat(), cancel).await,
            None => Ok(Stop::Cancelled),
        }
    }

    /// Tells the model of the prompts that have come in mid-turn, and says whether any has.
    pub(crate) async fn hear_steering(&mut self, cancel: &CancellationToken) -> bool {
        let mut has_heard = false;
        while let Some(blocks) = self.inbox.take_steering() {
            let blocks = secrets::redacted(&blocks).unwrap_or(blocks);
            let message = self.shared.recorder.next_id();
            self.show(Event::Prompt { message, blocks: blocks.clone() });
            let Some(notes) = self.screen(&blocks, &[], cancel).await else { continue };
            let steerings = self.shared.recorder.trail().steerings + 1;
            if let Some(parts) = self.open_turn(&blocks, &[], cancel).await {
                self.record(Entry::Message(Message::User { parts: [parts, notes].concat() }));
            }
            self.shared.recorder.trail().steerings = steerings;
            has_heard = true;
        }
        has_heard
    }

    /// Waits for the work that goes on beside the model, unless the user steers first, and says
    /// whether they have.
    pub(crate) async fn idle(&mut self, desk: &Desk) -> bool {
        let waiting = async {
            for advisor in desk.advisors() {
                advisor.on_idle(desk).await;
            }
        };
        let mut waiting = std::pin::pin!(desk.cancelled().run_until_cancelled(waiting));
        loop {
            tokio::select! {
                biased;
                _ = &mut waiting => return false,
                () = self.inbox.await_steering() => {}
            }
            if self.hear_steering(desk.cancelled()).await {
                return true;
            }
        }
    }

    /// What goes along with a prompt. `None` means that the model must not get it.
    async fn screen(
        &mut self,
        blocks: &[PromptBlock],
        expansion: &[Part],
        cancel: &CancellationToken,
    ) -> Option<Vec<Part>> {
        let typed = blocks.iter().filter_map(PromptBlock::text).map(Part::text);
        let parts: Vec<_> = typed.chain(expansion.iter().cloned()).collect();
        let moment = Moment::Prompt { parts: &parts, is_first: self.history.messages.is_empty() };
        let screening = Desk::new(&self.shared, cancel).screen(moment).await;
        match screening {
            Ok(notes) => return Some(notes.into_iter().map(Part::text).collect()),
            Err(_) if cancel.is_cancelled() => {}
            Err(reason) => {
                self.shared.recorder.trail().latest.was_held_back = true;
                self.notice(format!("Your prompt was not sent. {reason}"));
            }
        }
        None
    }

    fn entitle(&mut self, blocks: &[PromptBlock]) {
        if !self.history.has_title {
            self.show(Event::Title(prompt::title(blocks)));
            // A loaded session keeps its model even if the default has changed since.
            self.record(Entry::Choices(self.shared.choices()));
        }
    }

    /// Marks a place to rewind to, and gives the prompt as the model gets it. `None` means cancelled.
    async fn open_turn(
        &mut self,
        blocks: &[PromptBlock],
        expansion: &[Part],
        cancel: &CancellationToken,
    ) -> Option<Vec<Part>> {
        let messages = self.history.position();
        let expansion = (!expansion.is_empty()).then(|| Part::joined(expansion));
        self.record(Entry::Turn { title: prompt::title(blocks), messages, expansion });
        let desk = Desk::new(&self.shared, cancel);
        let context = async {
            let mut expanded = mention::expand(blocks, &desk).await;
            expanded.parts.extend(changed::note(&desk.session).await);
            expanded
        };
        let expanded = cancel.run_until_cancelled(context).await?;
        expanded.problems.into_iter().for_each(|problem| self.notice(problem));
        self.show_notices();
        Some(expanded.parts)
    }

    pub(crate) fn refresh_models(&mut self) -> Result<(), AgentError> {
        if self.provider_failed {
            self.shared.reload_models()?;
            self.provider_failed = false;
        }
        Ok(())
    }

    /// What closes a turn that a cancel, an error or a crash cut short.
    fn loose_ends(&self) -> Vec<Entry> {
        let open_calls = self.shared.recorder.trail().open_calls.clone();
        let closed = open_calls.into_iter().map(|id| {
            Entry::Event(Event::CallUpdated { id, status: CallStatus::Failed, content: None })
        });
        self.history.loose_ends().into_iter().map(Entry::Message).chain(closed).collect()
    }
}
