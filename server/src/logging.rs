//! Diagnostics go to stderr, which editors keep in their own logs. Stdout is the protocol's.

use std::io::{self, IsTerminal, Write};

use cowrite_config::redact;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// `COWRITE_LOG` is a level such as `debug`, or a list such as `warn,cowrite_acp=trace`.
/// A command that explains providers' faults itself does not also log them by default.
pub(crate) fn start(explains_faults: bool) {
    let of_providers = if explains_faults { Level::ERROR } else { Level::WARN };
    let warnings = || {
        Targets::new()
            .with_target("cowrite", Level::WARN)
            .with_target("cowrite_providers", of_providers)
    };
    let wanted = std::env::var("COWRITE_LOG").ok().filter(|wanted| !wanted.is_empty());
    let filter =
        wanted.map_or_else(|| Ok(warnings()), |wanted| wanted.parse()).unwrap_or_else(|error| {
            eprintln!("cowrite: ignoring COWRITE_LOG ({error}). Use a level such as `debug`.");
            warnings()
        });
    let to_stderr = tracing_subscriber::fmt::layer().with_writer(|| RedactedStderr);
    tracing_subscriber::registry().with(to_stderr).with(filter).init();
    redact_panics();
}

/// A line on the terminal would tear the chat's frame, so it logs only if stderr leads elsewhere.
pub(crate) fn start_for_chat() {
    if io::stderr().is_terminal() { redact_panics() } else { start(true) }
}

/// A panic's message can quote the text that was being worked on.
fn redact_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match panic.to_string() {
        message if redact::finds_key(&message) => eprintln!("{}", redact::text(&message)),
        _ => report(panic),
    }));
}

/// Each event arrives in one write, so no key is split between two.
struct RedactedStderr;

impl Write for RedactedStderr {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(redact::text(&String::from_utf8_lossy(event)).as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
