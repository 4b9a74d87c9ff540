//! `cowrite setup`

use cowrite_config::Dirs;
use cowrite_setup::{Manner, Wishes, choose_model};

#[derive(clap::Args, Default)]
pub(crate) struct Arguments {
    /// The provider, such as `anthropic` or `ollama`
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,
    /// `provider/model`, or the model alone after --provider
    #[arg(long)]
    model: Option<String>,
    /// The provider's address, or that of any OpenAI-compatible server
    #[arg(long)]
    url: Option<String>,
    /// Ask nothing: take the current model, or the first that is found
    #[arg(long, short)]
    yes: bool,
    /// Only print the settings that --yes would save
    #[arg(long)]
    print: bool,
}

pub(crate) fn run(Arguments { provider, model, url, yes, print }: Arguments) -> anyhow::Result<()> {
    let dirs = Dirs::discover()?;
    let manner = match (print, yes) {
        (true, _) => Manner::Print,
        (_, true) => Manner::Assume,
        _ => Manner::Ask,
    };
    Ok(super::serve(choose_model(&dirs, Wishes { provider, model, url }, manner))??)
}
