//! `cowrite lsp`

use cowrite_config::Dirs;
use cowrite_lsp::{Ending, Options};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Ignored: some editors always pass it
    #[arg(long = "stdio")]
    _stdio: bool,
}

pub(crate) fn run(_: &Arguments) -> anyhow::Result<()> {
    // With no home folder there is no cache, which only costs time.
    let cache_dir = Dirs::discover().ok().map(|dirs| dirs.cache());
    let options = Options { cache_dir, link_folder: Some(super::link_folder()) };
    match super::serve(cowrite_lsp::serve(options))?? {
        Ending::Orderly => Ok(()),
        Ending::ExitWithoutShutdown => anyhow::bail!("the editor sent `exit` before `shutdown`"),
    }
}
