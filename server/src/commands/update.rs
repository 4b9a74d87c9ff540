//! `cowrite update`

use std::io::{Write, stdout};

use cowrite_update::{Installation, Release, Source, VERSION};

const EXAMPLES: &str = "\
Examples:
  cowrite update
  cowrite update --check
  cowrite update --from https://mirror.example.com/cowrite/latest";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// Only say whether there is a newer release
    #[arg(long)]
    check: bool,
    /// The folder that holds a release's files [default: COWRITE_UPDATE_URL, or this build's own]
    #[arg(long, value_name = "URL")]
    from: Option<String>,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let outcome = super::serve(update(arguments))??;
    Ok(writeln!(stdout(), "{outcome}")?)
}

async fn update(Arguments { check, from }: &Arguments) -> anyhow::Result<String> {
    let installation = Installation::running()?;
    let advice = installation.owner.map_or("Run `cowrite update`.", |owner| owner.advice);
    let to_replace = (!check).then(|| installation.standalone()).transpose()?;
    let release = Release::at(Source::new(from.as_deref())?).await?;
    let version = &release.version;
    if !release.is_newer() {
        return Ok(format!("Cowrite {VERSION} is up to date: the release there is {version}."));
    }
    let Some(to_replace) = to_replace else {
        return Ok(format!("Cowrite {version} is available, and this is {VERSION}. {advice}"));
    };
    // A failure to say so must not stop the update.
    _ = writeln!(std::io::stderr(), "Downloading Cowrite {version}…");
    to_replace.replace_with(&release).await?;
    Ok(format!(
        "Updated Cowrite from {VERSION} to {version}. Restart your editor to use it.\n\
         `cowrite doctor` says whether an editor's plugin needs `cowrite setup` again."
    ))
}
