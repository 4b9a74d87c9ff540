//! Turns the deltas of one step, over all of its attempts, into entries for the log.

use cowrite_providers::Delta;
use tokio::sync::mpsc::UnboundedSender;

use crate::echo::{Echo, News};
use crate::event::Event;
use crate::log::Entry;
use crate::recorder::Recorder;
use crate::secrets::TextStream;

const STARTS_OVER: &str = "Disregard the unfinished reply above. This one replaces it.";
const GOES_ON: &str = "The new reply begins as the one above does, then goes on like this instead.";

pub(crate) struct Narrator<'a> {
    recorder: &'a Recorder,
    entries: UnboundedSender<Entry>,
    /// How many messages precede the reply. `None` for a reply that the user is not to see.
    position: Option<usize>,
    text: Voice,
    thought: Voice,
    preface: Option<String>,
}

#[derive(Default)]
struct Voice {
    redactor: TextStream,
    echo: Echo,
    /// Text after a notice is a new message.
    message: Option<u64>,
}

impl<'a> Narrator<'a> {
    pub(crate) fn new(
        recorder: &'a Recorder,
        entries: UnboundedSender<Entry>,
        position: Option<usize>,
    ) -> Self {
        let (text, thought) = Default::default();
        Self { recorder, entries, position, text, thought, preface: None }
    }

    pub(crate) fn hear(&mut self, delta: Delta<'_>) {
        let (thought, text) = match delta {
            Delta::Text(_) | Delta::Reasoning(_) if self.position.is_none() => return,
            Delta::Text(piece) => (self.thought.redactor.finish(), self.text.redactor.push(piece)),
            Delta::Reasoning(piece) => {
                let text = self.text.redactor.finish();
                self.pass_on("", &text);
                (self.thought.redactor.push(piece), String::new())
            }
            Delta::Retry(notice) => {
                self.restart();
                return self.notice(notice);
            }
        };
        self.pass_on(&thought, &text);
    }

    /// The reply will come again from its start.
    pub(crate) fn restart(&mut self) {
        for voice in [&mut self.text, &mut self.thought] {
            voice.redactor = TextStream::default();
            voice.echo.restart();
        }
    }

    /// A notice to show only if a reply comes.
    pub(crate) fn set_preface(&mut self, preface: Option<String>) {
        self.preface = preface;
    }

    pub(crate) fn notice(&mut self, text: &str) {
        (self.text.message, self.thought.message) = (None, None);
        let notice = Event::Notice { message: self.recorder.next_id(), text: text.to_owned() };
        self.send(Entry::Event(notice));
    }

    /// The reply is whole.
    pub(crate) fn finish(&mut self) {
        let (thought, text) = (self.thought.redactor.finish(), self.text.redactor.finish());
        self.pass_on(&thought, &text);
        let news = self.text.echo.finish();
        self.say(news);
    }

    fn pass_on(&mut self, thought: &str, text: &str) {
        if let Some(preface) = self.preface.take() {
            self.notice(&preface);
        }
        let (News::More(thought) | News::Instead { text: thought, .. }) =
            self.thought.echo.push(thought);
        if !thought.is_empty() {
            let message = *self.thought.message.get_or_insert_with(|| self.recorder.next_id());
            self.send(Entry::Event(Event::Thought { message, text: thought }));
        }
        let news = self.text.echo.push(text);
        self.say(news);
    }

    fn say(&mut self, news: News) {
        let text = match news {
            News::More(text) => text,
            News::Instead { keeps_lines, text } => {
                // Or a cancel would leave both versions in the model's history.
                self.position.into_iter().for_each(|keep| self.send(Entry::Truncate { keep }));
                self.notice(if keeps_lines { GOES_ON } else { STARTS_OVER });
                text
            }
        };
        if !text.is_empty() {
            let message = *self.text.message.get_or_insert_with(|| self.recorder.next_id());
            self.send(Entry::Event(Event::Text { message, text }));
        }
    }

    fn send(&self, entry: Entry) {
        // The receiver outlives the narrator.
        let _ = self.entries.send(entry);
    }
}
