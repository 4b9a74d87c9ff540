//! The open session and what is under way in it, however the terminal is drawn.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cowrite_agent::{
    AgentError, Choice, Event, Folders, Menu, Opening, PromptBlock, Session, SessionId, Stop,
};
use cowrite_providers::Providers;
use cowrite_shell::Ending;
use ratatui::text::{Line, Span};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::host::{ChatHost, Message, Outbox, Request};
use crate::shell::{self, Ran};
use crate::status::Meter;
use crate::theme::Theme;
use crate::transcript::Transcript;
use crate::{Start, composer, tty, wrap};

const FIRST_STEPS: &str = "/ for commands, @ for files, ! for the shell, /keys for the rest";
/// After a turn this long, the user is probably looking elsewhere.
const LONG_TURN: Duration = Duration::from_secs(10);

pub(crate) struct Talk {
    pub(crate) start: Start,
    pub(crate) transcript: Transcript,
    pub(crate) meter: Meter,
    pub(crate) menu: Option<Menu>,
    pub(crate) inbox: mpsc::UnboundedReceiver<Message>,
    /// Sent, but not yet heard: the model is in the middle of a step.
    pub(crate) steering: VecDeque<String>,
    /// Held back until the turn has ended.
    pub(crate) queued: VecDeque<String>,
    pub(crate) shell: Option<Shell>,
    pub(crate) busy_since: Option<Instant>,
    pub(crate) wants_bell: bool,
    outbox: Outbox,
    session: Option<(SessionId, Session)>,
    open_prompts: usize,
    has_prompts: bool,
    /// Of the user's own commands, for the next prompt.
    outputs: Vec<PromptBlock>,
}

/// A `!command` that is running.
pub(crate) struct Shell {
    pub(crate) command: String,
    pub(crate) latest_output: String,
    cancel: CancellationToken,
}

impl Talk {
    pub(crate) fn new(start: Start, theme: Theme, width: u16) -> Self {
        let (outbox, inbox) = mpsc::unbounded_channel();
        let name = concat!("Cowrite ", env!("CARGO_PKG_VERSION"));
        let title = vec![
            Span::styled(name, theme.heading),
            Span::styled(format!(" in {}", start.cwd.display()), theme.dim),
        ];
        let mut transcript = Transcript::new(theme, width, start.cwd.clone());
        let mut lines = wrap::line(Line::from(title), width);
        if !tty::is_dumb() {
            lines.extend(wrap::plain(FIRST_STEPS, transcript.theme.dim, width));
        }
        transcript.print(lines);
        Self {
            start,
            transcript,
            meter: Meter::default(),
            menu: None,
            inbox,
            steering: VecDeque::new(),
            queued: VecDeque::new(),
            shell: None,
            busy_since: None,
            wants_bell: false,
            outbox: Outbox(outbox),
            session: None,
            open_prompts: 0,
            has_prompts: false,
            outputs: Vec::new(),
        }
    }

    pub(crate) fn id(&self) -> Option<SessionId> {
        self.session.as_ref().map(|(id, _)| *id)
    }

    /// Opens a session and prints its history. If that fails, the one before stays open.
    pub(crate) async fn open(&mut self, opening: &Opening) -> Result<(), AgentError> {
        let (outbox, inbox) = mpsc::unbounded_channel();
        let (outbox, link) = (Outbox(outbox), self.start.link.clone());
        let host = ChatHost { outbox: outbox.clone(), link, draws_forms: !tty::is_dumb() };
        let folders = Folders { cwd: self.start.cwd.clone(), extra_roots: Vec::new() };
        let (id, session) = self.start.agent.start(opening, folders, Arc::new(host), true).await?;
        for choice in mem::take(&mut self.start.choices) {
            session.choose(choice)?;
        }
        self.close().await;
        self.transcript.forget();
        (self.inbox, self.outbox, self.meter) = (inbox, outbox.clone(), Meter::default());
        (self.has_prompts, self.outputs) = (false, Vec::new());
        // The history. Nothing asks a question before the first prompt.
        while let Ok(message) = self.inbox.try_recv() {
            self.receive(message);
        }
        self.transcript.end_turn();

        session.discover_models();
        session.start_servers(Default::default());
        let commands = session.commands();
        tokio::spawn(
            async move { outbox.send(Message::Request(Request::Commands(commands.await))) },
        );
        self.menu = Some(session.menu());
        self.session = Some((id, session));
        Ok(())
    }

    /// Stops what is running, waits until the session is stored, and says how to come back to it.
    pub(crate) async fn close(&mut self) {
        self.cancel();
        let Some((id, session)) = self.session.take() else { return };
        session.close().await;
        while let Ok(message) = self.inbox.try_recv() {
            self.receive(message);
        }
        self.transcript.end_turn();
        (self.open_prompts, self.busy_since, self.shell) = (0, None, None);
        if self.has_prompts {
            self.transcript.note(&format!("To go on: cowrite --resume {id}"));
        }
    }

    pub(crate) fn choose(&mut self, choice: Result<Choice, AgentError>) {
        let Some((_, session)) = &self.session else { return };
        match choice.and_then(|choice| session.choose(choice)) {
            Ok(menu) => self.menu = Some(menu),
            Err(error) => self.transcript.fail(&error),
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.busy_since.is_some()
    }

    /// Sends a prompt, or runs a `!command`. An error says why nothing was done.
    pub(crate) fn send(&mut self, text: &str) -> Result<(), String> {
        match text.strip_prefix('!') {
            Some(command) => self.run_shell(command.trim())?,
            None => self.prompt(text)?,
        }
        self.busy_since.get_or_insert_with(Instant::now);
        Ok(())
    }

    fn prompt(&mut self, text: &str) -> Result<(), String> {
        let (_, session) = self.session.as_ref().ok_or("No session is open.")?;
        let mut blocks = composer::blocks(text, &self.start.cwd)?;
        if !text.starts_with('/') {
            blocks.append(&mut self.outputs);
        }
        let (turn, outbox) = (session.prompt(blocks), self.outbox.clone());
        tokio::spawn(async move { outbox.send(Message::TurnEnded(turn.await)) });
        self.steering.extend((self.open_prompts > 0).then(|| text.to_owned()));
        self.open_prompts += 1;
        Ok(())
    }

    fn run_shell(&mut self, command: &str) -> Result<(), String> {
        if command.is_empty() {
            return Err("Put a command after the `!`, as in `!git status`.".into());
        }
        if self.shell.is_some() {
            return Err("Your last command is still running. Wait for it, or stop it.".into());
        }
        let (command, cancel) = (command.to_owned(), CancellationToken::new());
        let (cwd, keys) =
            (self.start.cwd.clone(), Providers::new(&self.start.settings).key_variables());
        tokio::spawn(shell::run(command.clone(), cwd, keys, cancel.clone(), self.outbox.clone()));
        self.shell = Some(Shell { command, latest_output: String::new(), cancel });
        Ok(())
    }

    pub(crate) fn cancel(&self) {
        self.session.iter().for_each(|(_, session)| session.cancel());
        self.shell.iter().for_each(|shell| shell.cancel.cancel());
    }

    /// Takes a message in, unless it is for the caller.
    pub(crate) fn receive(&mut self, message: Message) -> Option<Request> {
        match message {
            Message::Event(event) => {
                if matches!(event, Event::Prompt { .. }) {
                    self.has_prompts = true;
                    self.steering.pop_front();
                }
                self.meter.apply(&event);
                self.transcript.apply(event);
            }
            Message::Menu(menu) => self.menu = Some(menu),
            Message::TurnEnded(outcome) => self.end_prompt(outcome),
            Message::ShellOutput(text) => {
                self.shell.iter_mut().for_each(|shell| shell.hear(&text));
            }
            Message::ShellEnded(ran) => self.end_shell(&ran),
            Message::Request(request) => return Some(request),
        }
        None
    }

    fn end_prompt(&mut self, outcome: Result<Stop, AgentError>) {
        self.open_prompts = self.open_prompts.saturating_sub(1);
        if self.open_prompts == 0 {
            self.transcript.end_turn();
            self.steering.clear();
        }
        match outcome {
            Ok(Stop::Cancelled) if self.open_prompts == 0 => self.transcript.note("Cancelled."),
            // The agent gives its own notice of a limit or a refusal.
            Ok(_) => {}
            Err(error) => self.transcript.fail(&error),
        }
        self.rest_if_done();
    }

    fn end_shell(&mut self, ran: &Ran) {
        let pen = self.transcript.pen();
        let style = pen.theme.prompt;
        let mut lines = pen.marked(Span::styled("!", style), &ran.command, style);
        lines.extend(pen.output(&shell::overwritten(&ran.output)));
        if !matches!(ran.ending, Ending::Exited { code: 0, .. }) {
            lines.extend(pen.marked(Span::raw(" "), &ran.ending.to_string(), pen.theme.error));
        }
        self.transcript.print(lines);
        self.outputs.push(ran.attachment());
        self.shell = None;
        self.rest_if_done();
    }

    fn rest_if_done(&mut self) {
        if self.open_prompts == 0 && self.shell.is_none() {
            let since = self.busy_since.take();
            self.wants_bell |= since.is_some_and(|since| since.elapsed() >= LONG_TURN);
        }
    }
}

impl Shell {
    /// Only the end is drawn, so the rest need not be kept.
    fn hear(&mut self, text: &str) {
        const MOST_BYTES: usize = 1 << 16;
        if self.latest_output.len() > MOST_BYTES {
            self.latest_output.clear();
        }
        self.latest_output.push_str(text);
    }
}
