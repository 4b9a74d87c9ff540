//! `cowrite graph`

use std::path::PathBuf;
use std::sync::Arc;

use cowrite_config::{Dirs, Settings};
use cowrite_graph::{Graph, Options};
use cowrite_map::{Format, Project, Relation};
use cowrite_secrets::remark;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cowrite graph callers Table.insert")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the complete answer as one JSON document
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Index what has changed. Every other command does this too
    #[command(after_help = "Example:\n  cowrite graph build")]
    Build,
    /// Index every file again, and replace the cache
    #[command(after_help = "Example:\n  cowrite graph rebuild")]
    Rebuild,
    /// List the definitions whose name contains some text
    #[command(after_help = "Example:\n  cowrite graph find insert --path src/db")]
    Find {
        /// Part of a name, in any case, or Type.name
        name: String,
        /// Look only in this file or folder
        #[arg(long)]
        path: Option<PathBuf>,
    },
    /// List what uses a definition or a file
    #[command(after_help = "Example:\n  cowrite graph callers Table.insert")]
    Callers(Target),
    /// List what a definition or a file uses
    #[command(after_help = "Example:\n  cowrite graph callees src/db/table.py")]
    Callees(Target),
    /// List what a change could affect: the users, their users, and so on
    #[command(after_help = "Example:\n  cowrite graph impact Table.insert --json")]
    Impact(Target),
    /// List the project's folders and its most used files
    #[command(after_help = "Example:\n  cowrite graph overview src")]
    Overview {
        /// Show only this folder
        path: Option<PathBuf>,
    },
    /// Write a map of the project as one HTML file, and open it
    #[command(after_help = "Example:\n  cowrite graph view --output map.html --no-open")]
    View {
        /// Write here, not in the cache folder
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Only print the path
        #[arg(long)]
        no_open: bool,
    },
}

#[derive(clap::Args)]
struct Target {
    /// A name, Type.name, or the path of a file
    #[arg(value_name = "SYMBOL|FILE")]
    target: String,
    /// Take the definition in this file or folder
    #[arg(long)]
    path: Option<PathBuf>,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let dirs = Dirs::discover()?;
    let cwd = super::current_dir()?;
    let root = cowrite_workspace::project_root(&cwd);
    let settings = Settings::load(&dirs, Some(&root))?;
    cowrite_providers::Providers::conceal_keys(&settings);
    super::warn(&settings.warnings);
    let options = Options {
        cache_dir: Some(dirs.cache()),
        exclude: settings.graph.exclude,
        opened: vec![cwd],
        progress: Some(Arc::new(cowrite_map::show_progress)),
        ..Options::default()
    };
    let build =
        if matches!(arguments.command, Command::Rebuild) { Graph::rebuild } else { Graph::build };
    let graph = build(std::slice::from_ref(&root), &options);
    let format = if arguments.json { Format::Json } else { Format::Text };
    let project = Project { graph, root, format };

    let relate =
        |relation, one: &Target| project.relate(relation, &one.target, one.path.as_deref());
    match &arguments.command {
        Command::Build | Command::Rebuild => project.summary(),
        Command::Find { name, path } => project.find(name, path.as_deref()),
        Command::Callers(target) => relate(Relation::Callers, target),
        Command::Callees(target) => relate(Relation::Callees, target),
        Command::Impact(target) => relate(Relation::Impact, target),
        Command::Overview { path } => project.overview(path.as_deref()),
        Command::View { output, no_open } => {
            let default = || cowrite_map::default_map_path(&dirs.cache(), &project.root);
            let path = std::path::absolute(output.clone().unwrap_or_else(default))?;
            project.write_map(&path)?;
            if !no_open && !cowrite_net::open_in_browser(&path) {
                remark("cowrite: found no browser. Open that file in one, or set BROWSER.");
            }
            Ok(())
        }
    }
}
