//! Server-sent events, less those that only keep the connection alive. Only `data` is passed on,
//! since every dialect repeats the event's type in it.

use crate::dialect::Framer;
use crate::fault::Fault;

const LARGEST_EVENT: usize = 16 << 20;
/// As an event's type or its whole data. Other text may be an error or a damaged part of the reply.
const KEEP_ALIVES: [&str; 6] =
    ["ping", "pong", "keepalive", "keep-alive", "keep_alive", "heartbeat"];

#[derive(Default)]
pub(crate) struct Sse {
    line: Vec<u8>,
    data: Vec<u8>,
    after_carriage_return: bool,
    /// Of the event that is being read.
    is_keep_alive: bool,
    has_kept_alive: bool,
}

impl Framer for Sse {
    fn feed(&mut self, bytes: &[u8]) -> Result<Vec<Vec<u8>>, Fault> {
        let mut events = Vec::new();
        for &byte in bytes {
            match byte {
                b'\n' if self.after_carriage_return => {}
                b'\n' | b'\r' => events.extend(self.end_line()),
                _ if self.line.len() + self.data.len() >= LARGEST_EVENT => {
                    return Err(Fault::TooLarge);
                }
                _ => self.line.push(byte),
            }
            self.after_carriage_return = byte == b'\r';
        }
        Ok(events)
    }

    fn finish(&mut self) -> Option<Vec<u8>> {
        self.end_line().or_else(|| self.end_line())
    }

    fn has_kept_alive(&self) -> bool {
        self.has_kept_alive
    }
}

impl Sse {
    fn end_line(&mut self) -> Option<Vec<u8>> {
        let line = std::mem::take(&mut self.line);
        if line.is_empty() {
            return self.end_event();
        }
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        if let Some(kind) = line.strip_prefix(b"event:") {
            self.is_keep_alive = is_keep_alive(kind.trim_ascii());
        }
        let value = line.strip_prefix(b"data:")?;
        self.has_kept_alive |= value.trim_ascii().is_empty();
        if !self.data.is_empty() {
            self.data.push(b'\n');
        }
        self.data.extend(value.trim_ascii());
        None
    }

    fn end_event(&mut self) -> Option<Vec<u8>> {
        let data = std::mem::take(&mut self.data);
        // A proxy may wrap the comments of the server behind it as data.
        if std::mem::take(&mut self.is_keep_alive) || is_keep_alive(&data) || data.starts_with(b":")
        {
            self.has_kept_alive = true;
            return None;
        }
        Some(data).filter(|data| !data.is_empty())
    }
}

fn is_keep_alive(word: &[u8]) -> bool {
    KEEP_ALIVES.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}
