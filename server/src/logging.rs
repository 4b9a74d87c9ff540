//! Diagnostics go to stderr, since stdout is the protocol's. The servers and the chat, whose stderr
//! nobody reads at the time, also write them to the log file.

use std::io::{self, IsTerminal, Write};

use cowrite_config::{Dirs, redact};
use cowrite_secrets::remark;
use cowrite_telemetry::LogFile;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Where events go. Each arrives in one write, so no key is split between two.
#[derive(Clone, Copy)]
pub(crate) struct Sinks {
    stderr: bool,
    file: bool,
}

impl Sinks {
    pub(crate) fn of_command(is_server: bool) -> Self {
        Self { stderr: true, file: is_server }
    }

    /// A line on the terminal would tear the chat's frame.
    pub(crate) fn of_chat() -> Self {
        Self { stderr: !io::stderr().is_terminal(), file: true }
    }

    fn keep(self, redacted: &str) {
        if self.file
            && let Ok(dirs) = Dirs::discover()
        {
            // There is nowhere left to report a failure to log.
            _ = LogFile::new(dirs.logs()).append(redacted);
        }
    }
}

/// `COWRITE_LOG` is a level such as `debug`, or a list such as `warn,cowrite_acp=trace`.
/// A command that explains providers' faults itself does not also log them by default.
pub(crate) fn start(sinks: Sinks, explains_faults: bool) {
    let of_providers = if explains_faults { Level::ERROR } else { Level::WARN };
    let warnings = || {
        Targets::new()
            .with_target("cowrite", Level::WARN)
            .with_target("cowrite_providers", of_providers)
    };
    let wanted = std::env::var("COWRITE_LOG").ok().filter(|wanted| !wanted.is_empty());
    let filter =
        wanted.map_or_else(|| Ok(warnings()), |wanted| wanted.parse()).unwrap_or_else(|error| {
            remark(&format!(
                "cowrite: ignoring COWRITE_LOG ({error}). Use a level such as `debug`."
            ));
            warnings()
        });
    let to_sinks = tracing_subscriber::fmt::layer().with_writer(move || sinks);
    tracing_subscriber::registry().with(to_sinks).with(filter).init();
    report_panics(sinks);
}

/// A panic's message can quote the text that was being worked on.
fn report_panics(sinks: Sinks) {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let message = panic.to_string();
        let redacted = redact::text(&message);
        sinks.keep(&redacted);
        if redacted == message { report(panic) } else { remark(&redacted) }
    }));
}

impl Write for Sinks {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        let redacted = redact::text(&text);
        self.keep(&redacted);
        if self.stderr {
            io::stderr().write_all(redacted.as_bytes())?;
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
