//! The seam between the canonical format and each wire format.
//!
//! A dialect does no I/O. It describes calls, names a [`Framer`] that cuts the reply's bytes into
//! events, and supplies a [`Decoder`] that writes those events into a draft. Everything else is
//! shared: repair of the history, transport, time limits and the wording of failures.

mod anthropic;
mod bedrock;
mod chat;
mod claude;
mod gemini;
mod limit;
mod ollama;
mod responses;
#[cfg(test)]
mod samples;
mod shared;
#[cfg(test)]
mod stream_tests;
#[cfg(test)]
mod tests;

use cowrite_config::DialectName;
use cowrite_protocol::surrogates::SplitPairs;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::draft::{Draft, OnDelta};
use crate::fault::Fault;
use crate::history::Turn;
use crate::http::Call;
use crate::provider::Provider;
use crate::sse::Sse;
use crate::{Completion, Effort, ModelInfo, Origin, ToolSpec};

pub(crate) fn named(name: DialectName) -> &'static dyn Dialect {
    match name {
        DialectName::OpenaiChat => &chat::Chat,
        DialectName::OpenaiResponses => &responses::Responses,
        DialectName::Gemini => &gemini::Gemini,
        DialectName::Bedrock => &bedrock::Bedrock,
        DialectName::Ollama => &ollama::Ollama,
        DialectName::Anthropic => &anthropic::Anthropic,
    }
}

pub(crate) trait Dialect: Sync {
    fn completion_call(&self, prompt: &Prompt<'_>) -> Call;

    fn framer(&self) -> Box<dyn Framer> {
        Box::<Sse>::default()
    }

    fn decoder(&self) -> Box<dyn Decoder>;

    fn list_call(&self, provider: &Provider) -> Call;

    /// `None` if this is no list of models.
    fn read_list(&self, list: &Value) -> Option<Vec<ListedModel>> {
        crate::listing::read_common(list)
    }

    /// Asks about one model, where the list says too little.
    fn inspect_call(&self, _model: &str) -> Option<Call> {
        None
    }

    fn read_inspection(&self, _answer: &Value, _provider: &Provider) -> ListedModel {
        ListedModel::default()
    }
}

pub(crate) trait Framer: Send {
    /// The events that these bytes complete.
    fn feed(&mut self, bytes: &[u8]) -> Result<Vec<Vec<u8>>, Fault>;

    /// A last event that lacked only its delimiter.
    fn finish(&mut self) -> Option<Vec<u8>>;

    /// Whether it has skipped a keep-alive, which shows that the body is a stream.
    fn has_kept_alive(&self) -> bool {
        false
    }
}

pub(crate) trait Decoder: Send {
    /// Unknown events are skipped.
    fn event(&mut self, event: &[u8], draft: &mut Draft<'_>) -> Result<Progress, Fault>;
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Progress {
    Unfinished,
    /// The reply is whole, though more may follow, such as its usage.
    MayEnd,
    Ended,
}

/// A request, made valid for the model that it goes to.
pub(crate) struct Prompt<'a> {
    pub(crate) provider: &'a Provider,
    pub(crate) model: &'a str,
    pub(crate) info: &'a ModelInfo,
    pub(crate) cache_key: &'a str,
    pub(crate) system: &'a str,
    pub(crate) tools: Vec<ToolSpec>,
    pub(crate) turns: Vec<Turn>,
    pub(crate) effort: Effort,
}

/// What a provider says of a model. `None` where it is silent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ListedModel {
    pub(crate) id: String,
    pub(crate) context_window: Option<u64>,
    pub(crate) max_output: Option<u64>,
    pub(crate) tools: Option<bool>,
    pub(crate) images: Option<bool>,
    pub(crate) reasoning: Option<bool>,
    pub(crate) price: Option<crate::Price>,
}

/// Reads one reply, however its bytes are split.
pub(crate) struct Reader<'a> {
    framer: Box<dyn Framer>,
    pairs: SplitPairs,
    decoder: Box<dyn Decoder>,
    draft: Draft<'a>,
    /// `None` before the first event.
    progress: Option<Progress>,
    /// How the body starts, to describe one that is no stream.
    opening: Vec<u8>,
    received: usize,
}

impl<'a> Reader<'a> {
    const OPENING: usize = 8 << 10;
    /// Several times what the longest output takes, even at one event for each token.
    const LONGEST_STREAM: usize = 256 << 20;

    pub(crate) fn new(dialect: &dyn Dialect, on_delta: OnDelta<'a>) -> Self {
        let (framer, decoder, draft) = (dialect.framer(), dialect.decoder(), Draft::new(on_delta));
        let pairs = SplitPairs::default();
        Self { framer, pairs, decoder, draft, progress: None, opening: Vec::new(), received: 0 }
    }

    /// Also takes the calls to this prompt's tools that the model writes as text.
    pub(crate) fn salvaging(mut self, prompt: &'a Prompt<'_>) -> Self {
        self.draft.watch = crate::salvage::Watch::new(&prompt.tools, &prompt.turns);
        self
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.progress == Some(Progress::Ended)
    }

    pub(crate) fn feed(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        self.opening.extend(bytes.iter().take(Self::OPENING.saturating_sub(self.received)));
        self.received += bytes.len();
        if self.received > Self::LONGEST_STREAM {
            return Err(Fault::TooLarge);
        }
        self.framer.feed(bytes)?.iter().try_for_each(|event| self.decode(event))
    }

    fn decode(&mut self, event: &[u8]) -> Result<(), Fault> {
        if !self.has_ended() {
            let event = String::from_utf8_lossy(event);
            let progress =
                self.decoder.event(self.pairs.join(&event).as_bytes(), &mut self.draft)?;
            self.progress = self.progress.max(Some(progress));
        }
        if self.draft.is_too_large() { Err(Fault::TooLarge) } else { Ok(()) }
    }

    /// Call this once the reply has ended, or the body has.
    pub(crate) fn finish(mut self, origin: Origin) -> Result<Completion, Fault> {
        let cut = || Fault::Cut("the stream stopped early".to_owned());
        if let Some(event) = self.framer.finish() {
            self.decode(&event).map_err(|fault| match fault {
                Fault::Unexpected(_) => cut(),
                fault => fault,
            })?;
        }
        match self.progress {
            Some(Progress::MayEnd | Progress::Ended) => Ok(self.draft.complete(origin)),
            Some(Progress::Unfinished) => Err(cut()),
            None if self.framer.has_kept_alive() => Err(cut()),
            None => match self.opening.trim_ascii() {
                [] => Err(Fault::Empty),
                [b':', ..] => Err(cut()),
                body => parse_event(body).and(Err(Fault::Unexpected(lossy(body)))),
            },
        }
    }
}

/// Parses an event, and fails if it reports an error.
fn parse_event(event: &[u8]) -> Result<Value, Fault> {
    match serde_json::from_str::<Value>(&String::from_utf8_lossy(event)) {
        Ok(value) if value["error"].is_null() && value["type"] != "error" => Ok(value),
        Ok(_) => Err(Fault::Reported(lossy(event))),
        Err(_) => Err(Fault::Unexpected(lossy(event))),
    }
}

/// Adds to a string in place, since joining the two would copy it for every piece.
fn extend_text(value: &mut Value, piece: &str) {
    match value {
        Value::String(text) => text.push_str(piece),
        other => *other = piece.into(),
    }
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Servers leave fields out, or send null, where others send an empty string.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
