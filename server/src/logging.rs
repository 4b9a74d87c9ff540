//! Diagnostics go to stderr, which editors keep in their own logs. Stdout is the protocol's.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// `COWRITE_LOG` is a level such as `debug`, or a list such as `warn,cowrite_acp=trace`.
pub(crate) fn start() {
    let warnings = || Targets::new().with_target("cowrite", Level::WARN);
    let wanted = std::env::var("COWRITE_LOG").ok().filter(|wanted| !wanted.is_empty());
    let filter =
        wanted.map_or_else(|| Ok(warnings()), |wanted| wanted.parse()).unwrap_or_else(|error| {
            eprintln!("cowrite: ignoring COWRITE_LOG ({error}). Use a level such as `debug`.");
            warnings()
        });
    let to_stderr = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    tracing_subscriber::registry().with(to_stderr).with(filter).init();
}
