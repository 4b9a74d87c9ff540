//! Who gets a key: a picker, then a question, then the draft, and last the chat itself.

use cowrite_agent::{Answer, Choice, Elicited, Mode};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::Chat;
use super::question::Question;
use crate::approval::Pressed;
use crate::composer::Typed;
use crate::picker::Outcome;
use crate::tty::Signals;
use crate::{ChatError, Exit, external};

const AGAIN_TO_QUIT: &str = "Press Ctrl-C again to quit";
/// The others are too far from these to land on by accident.
const CYCLED_MODES: [Mode; 4] = [Mode::Ask, Mode::AcceptEdits, Mode::Auto, Mode::Plan];

impl Chat {
    pub(super) async fn key(&mut self, key: KeyEvent) -> Result<(), ChatError> {
        let hint = self.hint.take();
        let control = match key.code {
            KeyCode::Char(letter) if key.modifiers == KeyModifiers::CONTROL => Some(letter),
            _ => None,
        };
        if self.picker.is_some() || !self.questions.is_listening() {
            self.questions.hold_off();
        }
        match control {
            Some('z') => return self.suspend().await,
            Some('l') => return Ok(self.screen.clear()?),
            Some('c') if self.picker.is_some() => return self.picked(None).await,
            Some('c') if !self.questions.is_empty() => self.cancel(),
            _ if self.picker.is_some() => return self.pick(key).await,
            _ if self.questions.is_listening() && self.answer(key) => {}
            _ => match self.composer.key(key) {
                Typed::Handled => {}
                Typed::Submit(text) => self.submit(text).await?,
                Typed::Ignored => self.shortcut(key.code, control, hint).await?,
            },
        }
        Ok(())
    }

    pub(super) fn paste(&mut self, text: &str) {
        if let Some((picker, _)) = &mut self.picker {
            return picker.paste(text);
        }
        let is_listening = self.questions.is_listening();
        match &mut self.questions.open {
            Some(Question::Form(form, _)) if is_listening => form.paste(text),
            _ => {
                // As any other text, it ends an approval's selection.
                if is_listening {
                    self.answer(KeyCode::Null.into());
                }
                self.composer.paste(text);
                self.questions.hold_off();
            }
        }
    }

    async fn shortcut(
        &mut self,
        code: KeyCode,
        control: Option<char>,
        hint: Option<&str>,
    ) -> Result<(), ChatError> {
        let is_at_work = self.talk.is_busy() || !self.questions.is_empty();
        match (code, control) {
            (KeyCode::Esc, _) | (_, Some('c')) if is_at_work => self.cancel(),
            (_, Some('c')) if !self.composer.is_empty() => self.composer.set_text(String::new()),
            (_, Some('c')) if hint != Some(AGAIN_TO_QUIT) => self.hint = Some(AGAIN_TO_QUIT),
            (_, Some('c' | 'd')) if self.composer.is_empty() => self.exit = Some(Exit::Quit),
            (_, Some('g')) => self.edit_draft().await?,
            (_, Some('o')) => {
                self.hint = (!self.talk.transcript.unfold()).then_some("Nothing more is folded");
            }
            (KeyCode::BackTab, _) => self.next_mode(),
            (KeyCode::Tab, _) if self.talk.is_busy() => {
                if let Typed::Submit(text) = self.composer.key(KeyCode::Enter.into()) {
                    self.talk.queued.push_back(text);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn cancel(&mut self) {
        self.talk.cancel();
        // A background agent's question outlives the turn, and dropping it dismisses it.
        self.questions.open = None;
        self.take_back_queue();
    }

    async fn pick(&mut self, key: KeyEvent) -> Result<(), ChatError> {
        match self.picker.as_mut().map(|(picker, _)| picker.key(key)) {
            Some(Outcome::Done(value)) => self.picked(Some(value)).await,
            Some(Outcome::Dismissed) => self.picked(None).await,
            _ => Ok(()),
        }
    }

    /// Says whether the open question took the key. One that has been withdrawn needs no answer.
    fn answer(&mut self, key: KeyEvent) -> bool {
        match self.questions.open.take() {
            Some(Question::Approval(mut approval, reply)) => {
                let pressed = approval.key(key, self.composer.text());
                if let Pressed::Answered(answer) = pressed {
                    if matches!(answer, Answer::Reject { reason: Some(_) }) {
                        self.composer.set_text(String::new());
                    }
                    let _ = reply.send(answer);
                    return true;
                }
                self.questions.open = Some(Question::Approval(approval, reply));
                if let Pressed::Passed(Some(letter)) = pressed {
                    self.composer.set_text(letter.into());
                }
                return matches!(pressed, Pressed::Taken);
            }
            Some(Question::Form(mut form, reply)) => match form.key(key) {
                Outcome::Open => self.questions.open = Some(Question::Form(form, reply)),
                Outcome::Done(elicited) => _ = reply.send(elicited),
                Outcome::Dismissed => _ = reply.send(Elicited::Declined),
            },
            None => return false,
        }
        true
    }

    fn next_mode(&mut self) {
        let Some(menu) = &self.talk.menu else { return };
        let mut offered = CYCLED_MODES.into_iter().filter(|mode| menu.modes.contains(mode));
        let next = offered.find(|&mode| mode == menu.current.mode).and_then(|_| offered.next());
        self.talk.choose(Ok(Choice::Mode(next.unwrap_or(Mode::Ask))));
    }

    async fn edit_draft(&mut self) -> Result<(), ChatError> {
        self.step_aside()?;
        let draft = self.composer.text().to_owned();
        let edited = tokio::task::spawn_blocking(move || external::edit(&draft)).await;
        match edited.unwrap_or_else(|error| Err(error.into())) {
            Ok(text) => self.composer.set_text(text),
            Err(error) => self.talk.transcript.fail(&error),
        }
        // A Ctrl-C in the editor reached this process too, and was not meant for it.
        self.signals = Signals::listen()?;
        self.questions.hold_off();
        Ok(())
    }
}
