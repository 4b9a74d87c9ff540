//! The chat's loop. It sleeps until a key, a message or a signal comes, and then draws one frame.
//! A timer runs only while something is at work.

mod commands;
mod keys;
mod question;
mod view;

use std::mem;
use std::time::Duration;

use crossterm::event::{Event as Input, EventStream, KeyEventKind};
use futures::StreamExt;
use tokio::time::{Instant, sleep_until, timeout};

use self::commands::Purpose;
use self::question::Questions;
use crate::composer::Composer;
use crate::host::{Message, Request};
use crate::picker::Picker;
use crate::screen::{self, Screen};
use crate::talk::Talk;
use crate::theme::Theme;
use crate::tty::{self, Signals};
use crate::{ChatError, Exit, Start};

const SPINNER_STEP: Duration = Duration::from_millis(120);
/// The shortest time between the frames of a stream, which also bounds what goes over SSH.
const FRAME: Duration = Duration::from_millis(16);
/// A shell may give the terminal to a running job without any signal.
const FOREGROUND_CHECK: Duration = Duration::from_millis(100);

struct Chat {
    talk: Talk,
    screen: Screen,
    /// None while another program has the terminal.
    input: Option<EventStream>,
    signals: Signals,
    composer: Composer,
    questions: Questions,
    picker: Option<(Picker, Purpose)>,
    /// Takes the status line's place until the next key.
    hint: Option<&'static str>,
    exit: Option<Exit>,
}

pub(crate) async fn run(start: Start, theme: Theme) -> Result<Exit, ChatError> {
    let composer = Composer::new(start.cwd.clone(), start.dirs.data().join("history.jsonl"));
    let (signals, screen) = (Signals::listen()?, Screen::new());
    let mut chat = Chat {
        talk: Talk::new(start, theme, screen.width()),
        screen,
        input: None,
        signals,
        composer,
        questions: Questions::default(),
        picker: None,
        hint: None,
        exit: None,
    };
    let exit = chat.converse().await;
    chat.talk.close().await;
    if !tty::is_in_background() {
        // After a hang-up there is no terminal to draw on, and nobody to tell.
        let _ = chat.screen.leave(&chat.talk.transcript.take_settled());
    }
    exit
}

impl Chat {
    async fn converse(&mut self) -> Result<Exit, ChatError> {
        self.draw()?;
        self.open(self.talk.start.opening.clone()).await?;
        loop {
            while self.exit.is_none()
                && self.picker.is_none()
                && !self.talk.is_busy()
                && let Some(text) = self.talk.queued.pop_front()
            {
                self.submit(text).await?;
            }
            if let Some(exit) = self.exit {
                return Ok(exit);
            }
            self.draw()?;
            self.wait().await?;
        }
    }

    async fn wait(&mut self) -> Result<(), ChatError> {
        let drawn = Instant::now();
        let is_spinning = self.talk.is_busy() && self.questions.is_empty();
        let alarm = self.questions.listens_at().or(is_spinning.then(|| drawn + SPINNER_STEP));
        let input = self.input.get_or_insert_with(EventStream::new);
        tokio::select! {
            // Keys come before the alarm, so that a question never takes those typed ahead of it.
            biased;
            signal = self.signals.next() => self.exit = Some(Exit::Signal(signal)),
            input = input.next() => match input.transpose()? {
                Some(Input::Key(key)) if key.kind != KeyEventKind::Release => self.key(key).await?,
                Some(Input::Paste(text)) => self.paste(&text),
                Some(_) => {}
                None => self.exit = Some(Exit::Quit),
            },
            () = sleep_until(alarm.unwrap_or(drawn)), if alarm.is_some() => self.questions.wake(),
            Some(message) = self.talk.inbox.recv() => {
                sleep_until(drawn + FRAME).await;
                self.receive(message);
                while let Ok(message) = self.talk.inbox.try_recv() {
                    self.receive(message);
                }
            }
            () = self.questions.withdrawn() => {}
            () = self.composer.changed() => {}
        }
        Ok(())
    }

    fn receive(&mut self, message: Message) {
        if matches!(message, Message::TurnEnded(Err(_))) {
            self.take_back_queue();
        }
        match self.talk.receive(message) {
            Some(Request::Commands(commands)) => {
                self.composer.set_commands(commands::with_own(commands))
            }
            Some(request) => self.questions.push(request),
            None => {}
        }
    }

    fn draw(&mut self) -> Result<(), ChatError> {
        self.screen.measure();
        self.talk.transcript.width = self.screen.width();
        let is_asking = self.questions.advance(&mut self.talk.transcript);
        let settled = self.talk.transcript.take_settled();
        self.screen.draw(&settled, self.view())?;
        if is_asking {
            // From now, because a long diff may have taken a while to print.
            self.questions.hold_off();
        }
        let is_needed = mem::take(&mut self.talk.wants_bell) || is_asking;
        if is_needed && self.talk.start.settings.terminal.bell {
            screen::ring()?;
        }
        Ok(())
    }

    /// Lends the terminal to an editor or the shell, until the next frame.
    fn step_aside(&mut self) -> Result<(), ChatError> {
        self.input = None;
        Ok(self.screen.leave(&[])?)
    }

    /// `kill` and `bg` continue the job without the terminal, where a frame would stop it again.
    async fn suspend(&mut self) -> Result<(), ChatError> {
        self.step_aside()?;
        tty::suspend();
        while self.exit.is_none() && tty::is_in_background() {
            self.exit = timeout(FOREGROUND_CHECK, self.signals.next()).await.ok().map(Exit::Signal);
        }
        Ok(())
    }

    /// Puts text before the draft, so that nothing that was typed is lost.
    fn take_back(&mut self, text: String) {
        let draft = self.composer.text();
        self.composer.set_text(if draft.is_empty() { text } else { format!("{text}\n{draft}") });
    }

    fn take_back_queue(&mut self) {
        while let Some(text) = self.talk.queued.pop_back() {
            self.take_back(text);
        }
    }
}
