//! `cowrite plugin`

use std::io::{Write, stdout};

use cowrite_config::Dirs;
use cowrite_secrets::harmless_line;
use cowrite_skills::plugin::{self, Contents, Staged};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cowrite plugin add ./team-plugin")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show what a plugin would run, and install it if you agree
    #[command(after_help = "Example:\n  cowrite plugin add https://example.com/team/plugin.git")]
    Add {
        /// A folder or a git URL
        source: String,
        /// What to call it [default: the last part of SOURCE]
        #[arg(long)]
        name: Option<String>,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// List the installed plugins, and what each holds
    #[command(after_help = "Example:\n  cowrite plugin list --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Delete a plugin, with all that it brought
    #[command(after_help = "Example:\n  cowrite plugin remove team-plugin")]
    Remove {
        /// As `cowrite plugin list` shows it
        name: String,
    },
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let (dirs, mut out) = (Dirs::discover()?, stdout().lock());
    match &arguments.action {
        Action::Add { source, name, yes } => {
            let staged = Staged::fetch(source, name.as_deref(), &dirs)?;
            let contents = &staged.contents;
            show(contents, &mut out)?;
            if !contents.hooks.is_empty() || !contents.servers.is_empty() {
                writeln!(out, "Hooks and servers run in every project, with all of your rights.")?;
            }
            anyhow::ensure!(
                *yes || super::serve(super::agrees("Install it?"))??,
                "Nothing was installed. To install it, answer y or give --yes."
            );
            staged.install()?;
            writeln!(out, "Installed {}. New sessions have it.", contents.name)?;
        }
        Action::List { json: true } => {
            writeln!(out, "{}", serde_json::to_string_pretty(&plugin::list(&dirs))?)?;
        }
        Action::List { json: false } => {
            let plugins = plugin::list(&dirs);
            if plugins.is_empty() {
                writeln!(out, "No plugins are installed. `cowrite plugin add` installs one.")?;
            }
            plugins.iter().try_for_each(|contents| show(contents, &mut out))?;
        }
        Action::Remove { name } => {
            plugin::remove(name, &dirs)?;
            writeln!(
                out,
                "Removed {name}. Start a new session to be rid of its hooks and servers."
            )?;
        }
    }
    Ok(())
}

fn show(contents: &Contents, out: &mut impl Write) -> std::io::Result<()> {
    writeln!(out, "{}", contents.name)?;
    let warnings =
        contents.warnings.iter().map(|warning| format!("warning: {}", harmless_line(warning)));
    contents.lines().into_iter().chain(warnings).try_for_each(|line| writeln!(out, "  {line}"))
}
