//! Lines of JSON over two blocking streams, each on its own thread.
//!
//! The SDK's own reader has no size limit, dies on invalid UTF-8 and echoes broken lines. So only
//! lines that are valid JSON reach it, and the rest are answered here. No line leaves with a key in it.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::sync::mpsc as sync_mpsc;
use std::thread;
use std::time::Duration;

use agent_client_protocol::{ErrorCode, Lines};
use cowrite_config::redact;
use futures::{Sink, Stream};
use serde::de::IgnoredAny;
use serde_json::json;
use tempfile::SpooledTempFile;
use tokio::sync::{mpsc, oneshot};

use crate::backlog::Backlog;

const MAX_LINE_BYTES: usize = 64 << 20;
/// A longer line waits in an unnamed temporary file until it is known to be within the limit.
const HELD_BYTES: usize = 8 << 20;
const PIECE_BYTES: u64 = 1 << 16;
/// A client that has stopped reading must not keep the process alive.
const DRAIN_WITHIN: Duration = Duration::from_secs(2);
const UNREAD: &str = "the editor no longer reads: open the session again to see what it missed";

enum Outgoing {
    Line(String),
    End(oneshot::Sender<()>),
}

#[derive(Clone)]
struct Outbox {
    outgoing: sync_mpsc::Sender<Outgoing>,
    backlog: Backlog,
}

impl Outbox {
    fn send(&self, line: String) -> io::Result<()> {
        self.backlog.add(line.len());
        self.outgoing.send(Outgoing::Line(line)).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

pub(crate) trait Writes: Sink<String, Error = io::Error> + Send + 'static {}
impl<T: Sink<String, Error = io::Error> + Send + 'static> Writes for T {}

pub(crate) trait Reads: Stream<Item = io::Result<String>> + Send + 'static {}
impl<T: Stream<Item = io::Result<String>> + Send + 'static> Reads for T {}

/// Also gives a future that waits for all lines sent so far to be written.
pub(crate) fn open(
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
    backlog: Backlog,
) -> io::Result<(Lines<impl Writes, impl Reads>, impl Future<Output = ()>)> {
    let (outgoing, queue) = sync_mpsc::channel();
    let (incoming, mut lines) = mpsc::channel(16);
    let outbox = Outbox { outgoing: outgoing.clone(), backlog: backlog.clone() };
    let refusals = outbox.clone();
    thread::Builder::new().name("acp-out".into()).spawn(move || {
        if let Err(error) = write_all(output, &queue, &backlog) {
            tracing::warn!(%error, "{UNREAD}");
        }
        // A turn that waits goes on to its next line, whose failure ends the connection.
        drop(queue);
        backlog.remove(usize::MAX);
    })?;
    thread::Builder::new()
        .name("acp-in".into())
        .spawn(move || read_all(input, &incoming, &refusals))?;

    let sink =
        futures::sink::unfold(outbox, async |outbox, line| outbox.send(line).map(|()| outbox));
    let stream = futures::stream::poll_fn(move |cx| lines.poll_recv(cx).map(|line| line.map(Ok)));
    let drained = async move {
        let (done, written) = oneshot::channel();
        if outgoing.send(Outgoing::End(done)).is_ok()
            && tokio::time::timeout(DRAIN_WITHIN, written).await.is_err()
        {
            tracing::warn!("{UNREAD}");
        }
    };
    Ok((Lines::new(sink, stream), drained))
}

fn write_all(
    output: impl Write,
    queue: &sync_mpsc::Receiver<Outgoing>,
    backlog: &Backlog,
) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(1 << 16, output);
    while let Ok(first) = queue.recv() {
        for item in std::iter::once(first).chain(queue.try_iter()) {
            match item {
                Outgoing::Line(line) => {
                    writeln!(output, "{}", redact::json(&line))?;
                    backlog.remove(line.len());
                }
                // Dropping the sender is the signal.
                Outgoing::End(_done) => return output.flush(),
            }
        }
        output.flush()?;
    }
    Ok(())
}

fn read_all(input: impl Read, lines: &mpsc::Sender<String>, refusals: &Outbox) {
    let mut input = BufReader::with_capacity(1 << 16, input);
    let mut is_in_line = false;
    while let Ok(Some(line)) = read_line(&mut input, MAX_LINE_BYTES, &mut is_in_line) {
        let delivered = match line {
            Line::Blank => true,
            Line::Json(text) => lines.blocking_send(text).is_ok(),
            Line::Refused(code, message) => {
                let error = json!({ "code": code, "message": message });
                let frame = json!({ "jsonrpc": "2.0", "id": null, "error": error });
                refusals.send(frame.to_string()).is_ok()
            }
        };
        if !delivered {
            return;
        }
    }
}

#[derive(Debug, PartialEq)]
enum Line {
    Json(String),
    Blank,
    Refused(ErrorCode, String),
}

/// A line over the limit may never end, so it is refused at once, and the next call skips its rest.
fn read_line(
    input: &mut impl BufRead,
    limit: usize,
    is_in_line: &mut bool,
) -> io::Result<Option<Line>> {
    if std::mem::take(is_in_line) {
        input.skip_until(b'\n')?;
    }
    let mut spool = Ok(SpooledTempFile::new(HELD_BYTES));
    let (mut piece, mut length) = (Vec::new(), 0);
    while !piece.ends_with(b"\n") {
        piece.clear();
        if input.take(PIECE_BYTES).read_until(b'\n', &mut piece)? == 0 {
            break;
        }
        length += piece.strip_suffix(b"\n").unwrap_or(&piece).len();
        if length > limit {
            *is_in_line = !piece.ends_with(b"\n");
            let message = format!("The message is over {} MiB. Attach less.", limit >> 20);
            return Ok(Some(Line::Refused(ErrorCode::INVALID_REQUEST, message)));
        }
        spool = spool.and_then(|mut spool| spool.write_all(&piece).map(|()| spool));
    }
    if length == 0 && piece.is_empty() {
        return Ok(None);
    }
    Ok(Some(match spool.and_then(read_back) {
        Ok(bytes) => classify(bytes),
        Err(error) => {
            let message =
                format!("No room for this message in a temporary file: {error}. Attach less.");
            Line::Refused(ErrorCode::INTERNAL_ERROR, message)
        }
    }))
}

fn read_back(mut spool: SpooledTempFile) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    spool.rewind()?;
    spool.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn classify(bytes: Vec<u8>) -> Line {
    let unreadable = |problem: &dyn std::fmt::Display| {
        let message =
            format!("Cannot read the line: {problem}. Send one UTF-8 JSON object a line.");
        Line::Refused(ErrorCode::PARSE_ERROR, message)
    };
    match String::from_utf8(bytes) {
        Err(error) => unreadable(&error),
        Ok(text) if text.trim().is_empty() => Line::Blank,
        Ok(text) => match serde_json::from_str::<IgnoredAny>(&text) {
            Ok(_) => Line::Json(text),
            Err(error) => unreadable(&error),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_is_exact_and_reading_goes_on_after_it() {
        let mut input = &b"1234\n12345\n123456789\n\r\n7"[..];
        let lines: Vec<_> = std::iter::from_fn(|| read_line(&mut input, 4, &mut false).unwrap())
            .map(|line| match line {
                Line::Json(text) => text,
                Line::Blank => "blank".into(),
                Line::Refused(code, _) => code.value().to_string(),
            })
            .collect();
        assert_eq!(lines, ["1234\n", "-32600", "-32600", "blank", "7"]);
    }
}
