//! `cowrite models`

use std::io::{Write, stdout};

use cowrite_config::{Dirs, Settings};
use cowrite_secrets::remark;
use cowrite_setup::Listing;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cowrite models sonnet --all")]
pub(crate) struct Arguments {
    /// List only the models whose `provider/model` holds this text
    text: Option<String>,
    /// Also list the models of providers that you have not set up
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(Arguments { text, all, json }: &Arguments) -> anyhow::Result<()> {
    let settings = Settings::load(&Dirs::discover()?, Some(&super::project_root()?))?;
    let listing = super::serve(Listing::gather(&settings, *all, text.as_deref().unwrap_or("")))?;
    if *json {
        return Ok(writeln!(stdout(), "{}", serde_json::to_string_pretty(&listing)?)?);
    }
    super::warn(&settings.warnings);
    super::warn(&listing.warnings);
    match text {
        _ if !listing.is_empty() => write!(stdout(), "{listing}")?,
        Some(text) if *all => remark(&format!("No model matches `{text}`.")),
        Some(text) => {
            remark(&format!("No model of yours matches `{text}`. --all searches every provider."))
        }
        None => remark("No model is available. Run `cowrite setup`, or see them all with --all."),
    }
    Ok(())
}
