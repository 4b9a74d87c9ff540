//! `cowrite mcp search`

use std::io::{Write, stdout};

use cowrite_config::Settings;
use cowrite_mcp::registry::{Entry, Registry};
use cowrite_secrets::remark;
use serde_json::{Value, json};

use super::printable;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cowrite mcp search postgres")]
pub(super) struct Arguments {
    /// A part of the server's name
    text: String,
    /// The most servers to show
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..=1000))]
    limit: u16,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub(super) async fn run(&self, settings: &Settings) -> anyhow::Result<()> {
        let registry = Registry::new(settings).map_err(anyhow::Error::msg)?;
        let found = registry.search(self.text.trim(), self.limit.into()).await;
        let found = found.map_err(anyhow::Error::msg)?;
        if found.has_more {
            remark("cowrite: there are more. Narrow the search, or raise --limit.");
        }
        let mut out = stdout().lock();
        if self.json {
            return Ok(writeln!(out, "{:#}", found.entries.iter().map(row).collect::<Value>())?);
        }
        for entry in &found.entries {
            let note = if entry.is_deprecated { ", deprecated" } else { "" };
            let kinds = entry.kinds().join(", ");
            let title = printable(&format!("{} {} ({kinds}{note})", entry.name, entry.version));
            writeln!(out, "{title}\n  {}", printable(&entry.description))?;
        }
        let advice = match found.entries.is_empty() {
            true => "No server's name contains that. Try one shorter word.",
            false => {
                "\n`cowrite mcp add NAME` shows what one would run, and asks before saving it."
            }
        };
        Ok(writeln!(out, "{advice}")?)
    }
}

fn row(entry: &Entry) -> Value {
    json!({
        "name": entry.name,
        "version": entry.version,
        "description": entry.description,
        "kinds": entry.kinds(),
        "deprecated": entry.is_deprecated,
    })
}
