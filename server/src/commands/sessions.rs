//! `cowrite sessions`

use std::io::{ErrorKind, IsTerminal, Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use cowrite_agent::{AgentError, Archive};
use cowrite_config::Dirs;
use cowrite_headless::sessions::{self, Selection};
use cowrite_protocol::records::SessionsOutput;
use cowrite_secrets::{harmless, harmless_line, remark};

use crate::exit::Usage;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cowrite sessions list")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List this project's sessions, newest first
    #[command(after_help = "Example:\n  cowrite sessions list --all --limit 10")]
    List {
        /// List no more than this many
        #[arg(long, short = 'n', value_name = "COUNT")]
        limit: Option<usize>,
        #[command(flatten)]
        listing: Listing,
    },
    /// Print a session's prompts and replies, and a line for each call
    #[command(after_help = "Example:\n  cowrite sessions show 5f3a9c1e")]
    Show {
        /// The id, or a start or an end that no other has
        id: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List the sessions whose prompts, replies or calls hold a phrase
    #[command(after_help = "Example:\n  cowrite sessions search flaky test --all")]
    Search {
        /// In any case
        #[arg(required = true)]
        phrase: Vec<String>,
        /// List no more than this many
        #[arg(long, short = 'n', value_name = "COUNT")]
        limit: Option<usize>,
        #[command(flatten)]
        listing: Listing,
    },
    /// Print a whole session as Markdown, with its diffs and output
    #[command(after_help = "Example:\n  cowrite sessions export 5f3a9c1e --output notes.md")]
    Export {
        /// The id, or a start or an end that no other has
        id: String,
        /// Write a new file instead
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Delete sessions for good. Your project's files stay as they are
    #[command(after_help = "Example:\n  cowrite sessions delete 5f3a9c1e")]
    Delete {
        /// As `cowrite sessions list` shows it, or whole
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Delete this project's old sessions for good
    #[command(after_help = "Example:\n  cowrite sessions prune --older-than 90 --all --dry-run")]
    Prune {
        /// Those last used more than this many days ago
        #[arg(long, value_name = "DAYS")]
        older_than: u16,
        /// Only list them
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        listing: Listing,
    },
}

#[derive(clap::Args)]
struct Listing {
    /// Of every project
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let archive = Archive::new(&Dirs::discover()?);
    // The agent's own advice is for someone in an editor.
    act(&arguments.action, &archive).map_err(|error| match error.downcast_ref::<AgentError>() {
        Some(AgentError::UnknownSession(name)) => Usage(format!(
            "There is no session `{}`. `cowrite sessions list --all` shows them.",
            harmless_line(name)
        ))
        .into(),
        Some(AgentError::Invalid(problem)) => Usage(problem.clone()).into(),
        Some(AgentError::SessionInUse(id)) => {
            anyhow!("Session {id} is open in another Cowrite process. Close it there first.")
        }
        _ => error,
    })
}

fn act(action: &Action, archive: &Archive) -> anyhow::Result<()> {
    let mut out = stdout();
    match action {
        Action::List { limit, listing } => {
            listing.print(&listing.select(archive)?.list(*limit)?, "No session is stored")?;
        }
        Action::Search { phrase, limit, listing } => {
            let found = listing.select(archive)?.search(&phrase.join(" "), *limit)?;
            listing.print(&found, "No session holds that")?;
        }
        Action::Show { id, json: true } => {
            writeln!(out, "{}", serde_json::to_string_pretty(&sessions::show(archive, id)?)?)?;
        }
        Action::Show { id, json: false } => {
            write!(out, "{}", sessions::transcript_text(&sessions::show(archive, id)?))?;
        }
        Action::Export { id, output } => {
            let markdown = archive.transcript(archive.id(id)?)?.markdown();
            match output {
                Some(path) => save(path, &markdown)?,
                None if out.is_terminal() => write!(out, "{}", harmless(&markdown))?,
                None => write!(out, "{markdown}")?,
            }
        }
        Action::Delete { ids } => {
            let ids = sessions::deletable(archive, ids)?;
            ids.iter().try_for_each(|&id| archive.delete(id))?;
            ids.iter().try_for_each(|id| writeln!(out, "Deleted {id}."))?;
        }
        Action::Prune { older_than, dry_run, listing } => {
            let pruned = listing.select(archive)?.prune(*older_than, *dry_run)?;
            listing.print(&pruned, "There is nothing to prune")?;
            if !listing.json && !pruned.sessions.is_empty() {
                let verb = if *dry_run { "Would delete" } else { "Deleted" };
                writeln!(out, "{verb} {}.", pruned.sessions.len())?;
            }
        }
    }
    Ok(())
}

impl Listing {
    fn select<'a>(&self, archive: &'a Archive) -> std::io::Result<Selection<'a>> {
        Ok(Selection { archive, project: (!self.all).then(super::project_root).transpose()? })
    }

    fn print(&self, output: &SessionsOutput, if_none: &str) -> anyhow::Result<()> {
        if self.json {
            return Ok(writeln!(stdout(), "{}", serde_json::to_string_pretty(output)?)?);
        }
        super::warn(&output.warnings);
        match (output.sessions.is_empty(), self.all) {
            (false, all) => write!(stdout(), "{}", sessions::list_text(&output.sessions, all))?,
            (true, true) => remark(&format!("{if_none}.")),
            (true, false) => {
                remark(&format!("{if_none} in this project. --all looks in every one."))
            }
        }
        Ok(())
    }
}

fn save(path: &Path, markdown: &str) -> anyhow::Result<()> {
    let name = path.display();
    match cowrite_config::create_file(path, markdown) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(Usage(format!("{name} exists, and was left alone. Name another file.")).into())
        }
        written => written.with_context(|| format!("Cannot write {name}")),
    }
}
