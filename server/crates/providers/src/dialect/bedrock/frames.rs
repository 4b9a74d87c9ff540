//! AWS's binary event stream. Each frame becomes the JSON object `{"<its type>": <its payload>}`.
//!
//! Exceptions and damage become `error` events, so that they keep their place in the stream.

use aws_smithy_eventstream::frame::read_message_from;
use aws_smithy_types::event_stream::Message;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::dialect::{Framer, lossy};
use crate::fault::Fault;

/// The lengths that the format allows. A body of text starts with a far larger number.
const FRAME_LENGTHS: std::ops::RangeInclusive<usize> = 16..=(25 << 20);

#[derive(Default)]
pub(super) struct EventStream {
    pending: Vec<u8>,
    has_read_a_frame: bool,
    /// Nothing marks where a frame starts, so nothing after a bad one can be read.
    is_lost: bool,
}

impl Framer for EventStream {
    fn feed(&mut self, bytes: &[u8]) -> Result<Vec<Vec<u8>>, Fault> {
        if self.is_lost {
            return Ok(Vec::new());
        }
        self.pending.extend_from_slice(bytes);
        let (mut events, mut rest) = (Vec::new(), self.pending.as_slice());
        while let Some(&length) = rest.first_chunk() {
            let length = u32::from_be_bytes(length) as usize;
            let is_frame = FRAME_LENGTHS.contains(&length);
            if is_frame && rest.len() < length {
                break;
            }
            match is_frame.then(|| read_message_from(&rest[..length])) {
                Some(Ok(message)) => {
                    events.push(event(&message));
                    self.has_read_a_frame = true;
                    rest = &rest[length..];
                }
                _ => {
                    // A body that never was an event stream is left to the reader to describe.
                    if is_frame || self.has_read_a_frame {
                        events.push(error("damagedFrame", "a frame was damaged on the way"));
                    }
                    self.is_lost = true;
                    rest = &[];
                }
            }
        }
        let read = self.pending.len() - rest.len();
        self.pending.drain(..read);
        Ok(events.into_iter().map(String::into_bytes).collect())
    }

    /// Part of a frame is no event, which tells the reader that the stream was cut.
    fn finish(&mut self) -> Option<Vec<u8>> {
        (!self.pending.is_empty()).then(Vec::new)
    }
}

fn event(message: &Message) -> String {
    let header = |name: &str| {
        let header = message.headers().iter().find(|header| header.name().as_str() == name)?;
        Some(header.value().as_string().ok()?.as_str())
    };
    match header(":exception-type").or(header(":error-code")) {
        Some(kind) => {
            let payload: Value = serde_json::from_slice(message.payload()).unwrap_or_default();
            let said = payload["message"].as_str().or(header(":error-message"));
            error(kind, &said.map_or_else(|| lossy(message.payload()), str::to_owned))
        }
        None => {
            // Its strings stay as they are written, since one may hold half a character.
            let payload = serde_json::from_slice::<&RawValue>(message.payload());
            let kind = Value::from(header(":event-type").unwrap_or_default());
            format!("{{{kind}:{}}}", payload.map_or("null", RawValue::get))
        }
    }
}

/// `code` is the HTTP status that the same exception has before the stream starts.
fn error(kind: &str, message: &str) -> String {
    let code = match kind {
        "validationException" => 400,
        "throttlingException" => 429,
        _ => 500,
    };
    json!({"error": {"type": kind, "code": code, "message": message}}).to_string()
}
