//! `cowrite lsp`

use cowrite_config::{Dirs, Settings};
use cowrite_lsp::{Ending, Options};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Ignored: some editors always pass it
    #[arg(long = "stdio")]
    _stdio: bool,
}

pub(crate) fn run(_: &Arguments) -> anyhow::Result<()> {
    // With no home folder there is no cache, which only costs time.
    let dirs = Dirs::discover().ok();
    let settings = dirs.as_ref().and_then(|dirs| {
        Settings::load(dirs, None)
            .inspect_err(|error| tracing::warn!("using defaults: {error}"))
            .ok()
    });
    let options = Options {
        dirs,
        link_folder: Some(super::link_folder()),
        features: settings.unwrap_or_default().lsp,
    };
    match super::serve(cowrite_lsp::serve(options))?? {
        Ending::Orderly => Ok(()),
        Ending::ExitWithoutShutdown => anyhow::bail!("the editor sent `exit` before `shutdown`"),
    }
}
