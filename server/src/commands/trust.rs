//! `cowrite trust`

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Context;
use cowrite_config::{Dirs, Settings, Standing, TrustFile};
use serde_json::json;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cowrite trust --show")]
pub(crate) struct Arguments {
    /// A folder of the project [default: the current one]
    folder: Option<PathBuf>,
    /// Only show what trust would cover, and whether it is given
    #[arg(long, conflicts_with = "revoke")]
    show: bool,
    /// With --show, print JSON
    #[arg(long, requires = "show", conflicts_with = "revoke")]
    json: bool,
    /// Take trust back
    #[arg(long)]
    revoke: bool,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let dirs = Dirs::discover()?;
    let folder = arguments.folder.clone().map_or_else(super::current_dir, Ok)?;
    let folder =
        folder.canonicalize().with_context(|| format!("Cannot open {}", folder.display()))?;
    anyhow::ensure!(folder.is_dir(), "{} is a file. Name the project's folder.", folder.display());
    let root = cowrite_workspace::project_root(&folder);
    let (name, mut out) = (root.display(), stdout().lock());
    if arguments.revoke {
        if TrustFile::of(&dirs, &root).revoke()? {
            writeln!(out, "{name} is no longer trusted. Open sessions keep their settings.")?;
        } else {
            writeln!(out, "{name} was not trusted.")?;
        }
        return Ok(());
    }

    let proposal = Settings::proposal(&dirs, &root)?;
    super::warn(&proposal.settings.warnings);
    if arguments.json {
        let standing = match proposal.standing()? {
            Standing::Trusted => "trusted",
            Standing::Changed => "changed",
            Standing::Untrusted => "untrusted",
        };
        let shown = json!({
            "root": name.to_string(),
            "standing": standing,
            "settings": proposal.effects,
            "servers": proposal.servers,
        });
        return Ok(writeln!(out, "{shown:#}")?);
    }
    let description = proposal.description();
    if description.is_empty() {
        return Ok(writeln!(out, "{name} has no settings that need trust.")?);
    }
    writeln!(out, "{description}\n")?;
    let standing = if arguments.show {
        match proposal.standing()? {
            Standing::Trusted => "is trusted.",
            Standing::Changed => {
                "has changed since it was trusted. `cowrite trust` trusts it again."
            }
            Standing::Untrusted => "is not trusted. `cowrite trust` trusts it.",
        }
    } else {
        proposal.accept()?;
        "is trusted until these files change. `cowrite trust --revoke` takes that back."
    };
    Ok(writeln!(out, "{name} {standing}")?)
}
