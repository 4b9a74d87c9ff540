//! What the server answers, in no particular dialect.

use std::time::Duration;

use serde_json::{Value, json};

use super::Gate;

#[derive(Clone, Debug)]
pub struct Reply {
    pub(super) steps: Vec<Step>,
    pub(super) ending: Ending,
    pub(super) input_tokens: u64,
    pub(super) output_tokens: u64,
    /// Input that was read from the cache, beyond `input_tokens`.
    pub(super) cached_tokens: u64,
    pub(super) headers: Vec<Header>,
    pub(super) instead: Option<Instead>,
}

pub(crate) type Header = (String, String);

/// What is sent in place of a stream.
#[derive(Clone, Debug)]
pub(super) enum Instead {
    Error(u16, String),
    Plain(Plain),
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Thinking(String),
    Text(String),
    Call { id: Option<String>, name: String, arguments: String },
    Wait(Wait),
}

#[derive(Clone, Debug)]
pub(super) enum Wait {
    Gate(Gate),
    Pause(Duration),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Ending {
    Done,
    OutputLimit,
    Refusal,
    Error(String),
    Cut,
    Unfinished,
}

#[derive(Clone, Debug)]
pub(crate) struct Plain {
    pub(crate) status: u16,
    pub(crate) headers: Vec<Header>,
    pub(crate) body: Vec<u8>,
}

/// A reply as a dialect has rendered it.
pub(super) enum Frame {
    Event(String),
    Bytes(Vec<u8>),
    Wait(Wait),
}

impl Plain {
    pub(super) fn new(status: u16, content_type: &str, body: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        let headers = vec![("content-type".to_owned(), content_type.to_owned())];
        Self { status, headers, body: body.as_ref().to_vec() }
    }

    pub(super) fn error(status: u16, message: &str) -> Self {
        let body = json!({"type": "error", "error": {"type": "api_error", "message": message}});
        Self::new(status, "application/json", &body.to_string())
    }
}

impl Reply {
    /// A well-formed stream that says nothing.
    pub fn empty() -> Self {
        Self {
            steps: Vec::new(),
            ending: Ending::Done,
            input_tokens: 100,
            output_tokens: 20,
            cached_tokens: 0,
            headers: Vec::new(),
            instead: None,
        }
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::empty().then_text(text)
    }

    pub fn call(name: &str, arguments: Value) -> Self {
        Self::empty().and_call(name, arguments)
    }

    /// A call whose arguments are sent as written, so they need not be JSON.
    pub fn raw_call(name: &str, arguments: &str) -> Self {
        Self::empty().and_raw_call(name, arguments)
    }

    /// An HTTP error with the dialect's JSON body.
    pub fn status(status: u16, message: &str) -> Self {
        Self { instead: Some(Instead::Error(status, message.to_owned())), ..Self::empty() }
    }

    /// Any HTTP response at all.
    pub fn http(status: u16, content_type: &str, body: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        Self {
            instead: Some(Instead::Plain(Plain::new(status, content_type, body))),
            ..Self::empty()
        }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Puts reasoning before everything else.
    pub fn thinking(mut self, text: impl Into<String>) -> Self {
        self.steps.insert(0, Step::Thinking(text.into()));
        self
    }

    pub fn then_text(self, text: impl Into<String>) -> Self {
        self.then(Step::Text(text.into()))
    }

    pub fn and_call(self, name: &str, arguments: Value) -> Self {
        self.and_raw_call(name, &arguments.to_string())
    }

    pub fn and_raw_call(self, name: &str, arguments: &str) -> Self {
        self.then(Step::Call { id: None, name: name.to_owned(), arguments: arguments.to_owned() })
    }

    /// Chooses the id of the call just added. An empty id is a missing one.
    pub fn with_id(mut self, chosen: &str) -> Self {
        let Some(Step::Call { id, .. }) = self.steps.last_mut() else {
            panic!("`with_id` must follow a call");
        };
        *id = Some(chosen.to_owned());
        self
    }

    /// Stops here until the gate is released or the client hangs up.
    pub fn hold(self, gate: &Gate) -> Self {
        self.then(Step::Wait(Wait::Gate(gate.clone())))
    }

    /// For scripts that a person watches. Tests use [`Self::hold`].
    pub fn pause(self, duration: Duration) -> Self {
        self.then(Step::Wait(Wait::Pause(duration)))
    }

    pub fn usage(self, input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens, ..self }
    }

    /// Input read from the cache, on top of the input that [`Self::usage`] counts.
    pub fn cached(self, cached_tokens: u64) -> Self {
        Self { cached_tokens, ..self }
    }

    /// Ends as a model does that ran out of output tokens.
    pub fn output_limit(self) -> Self {
        Self { ending: Ending::OutputLimit, ..self }
    }

    pub fn refusal(self) -> Self {
        Self { ending: Ending::Refusal, ..self }
    }

    /// Ends with an error event, after the 200.
    pub fn then_error(self, message: &str) -> Self {
        Self { ending: Ending::Error(message.to_owned()), ..self }
    }

    /// Drops the connection in place of the terminal event.
    pub fn cut(self) -> Self {
        Self { ending: Ending::Cut, ..self }
    }

    /// Ends the HTTP body properly, but without the terminal event, as a proxy may.
    pub fn unfinished(self) -> Self {
        Self { ending: Ending::Unfinished, ..self }
    }

    fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    pub(super) fn has_calls(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Call { .. }))
    }
}

/// Cuts text as a tokenizer would. Long texts get longer pieces, to keep tests quick.
pub(super) fn fragments(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    characters.chunks((characters.len() / 200).max(4)).map(String::from_iter).collect()
}
