//! Results go to stdout and progress to stderr. Neither can drive a terminal.

use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use cowrite_secrets::{harmless, remark};
use serde::Serialize;

use crate::failure::{Failure, Status};

/// Rises before and after each write, so it is odd during one.
static WRITES: AtomicU64 = AtomicU64::new(0);

/// The number of the write that is under way. It blocks the runtime for as long as it lasts.
pub(crate) fn open_write() -> Option<u64> {
    Some(WRITES.load(Ordering::Relaxed)).filter(|count| count % 2 == 1)
}

fn counted<T>(write: impl FnOnce() -> T) -> T {
    WRITES.fetch_add(1, Ordering::Relaxed);
    let outcome = write();
    WRITES.fetch_add(1, Ordering::Relaxed);
    outcome
}

pub(crate) fn progress(text: &str) {
    counted(|| remark(text.trim_end()));
}

pub(crate) fn print_text(text: &str) -> io::Result<()> {
    match text.trim_end() {
        "" => Ok(()),
        text => counted(|| writeln!(io::stdout(), "{}", harmless(text))),
    }
}

pub(crate) fn print_json(document: &impl Serialize) -> io::Result<()> {
    counted(|| writeln!(io::stdout(), "{}", serde_json::to_string(document)?))
}

/// A reader that has gone is no failure, and hides none: `review | head` must not pass a check.
pub(crate) fn conclude(printed: io::Result<()>, failure: Option<Failure>) -> Result<(), Failure> {
    match (failure, printed) {
        (Some(failure), _) => Err(failure),
        (None, Err(error)) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::new(Status::Other, format!("Cannot write to stdout: {error}.")))
        }
        _ => Ok(()),
    }
}
