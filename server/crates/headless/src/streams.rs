//! Results go to stdout and progress to stderr. Neither can drive a terminal.

use std::io::{self, ErrorKind, Write};

use cowrite_secrets::{harmless, remark};
use serde::Serialize;

use crate::failure::{Failure, Status};

pub(crate) fn progress(text: &str) {
    remark(text.trim_end());
}

pub(crate) fn print_text(text: &str) -> io::Result<()> {
    match text.trim_end() {
        "" => Ok(()),
        text => writeln!(io::stdout(), "{}", harmless(text)),
    }
}

pub(crate) fn print_json(document: &impl Serialize) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string(document)?)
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
