//! `cowrite lsp`

use cowrite_config::{Dirs, Settings};
use cowrite_lsp::{Ending, Options};
use cowrite_providers::Providers;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cowrite lsp")]
pub(crate) struct Arguments {
    /// Ignored: some editors always pass it
    #[arg(long = "stdio")]
    _stdio: bool,
}

pub(crate) fn run(_: &Arguments) -> anyhow::Result<()> {
    // With no home folder there is no cache, which only costs time.
    let dirs = Dirs::discover().ok();
    // A trace of the protocol holds the text of buffers.
    let settings = dirs.as_ref().and_then(|dirs| Settings::load(dirs, None).ok());
    Providers::conceal_keys(&settings.unwrap_or_default());
    let options = Options { link_folder: Some(cowrite::wiring::link_folder()), dirs };
    match super::serve(cowrite_lsp::serve(options))?? {
        Ending::Orderly => Ok(()),
        Ending::ExitWithoutShutdown => anyhow::bail!("the editor sent `exit` before `shutdown`"),
    }
}
