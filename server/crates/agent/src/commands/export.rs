//! `/export`: all that the user saw, as a Markdown file. It never replaces a file.

use std::io::ErrorKind;

use cowrite_config::{create_file, remedy};

use super::sessions::read_log;
use super::{Command, CommandInfo, unquoted};
use crate::error::AgentError;
use crate::event::Event;
use crate::log::Entry;
use crate::session::Shared;
use crate::transcript::Transcript;

pub(super) const EXPORT: Command = Command {
    info: CommandInfo {
        name: "export",
        description: "Save this conversation as Markdown",
        hint: Some("file or folder"),
    },
    run: |conversation, path| Box::pin(export(&conversation.shared, unquoted(path))),
};

async fn export(shared: &Shared, path: &str) -> Result<String, AgentError> {
    let path = shared.workspace.project().resolve(if path.is_empty() { "." } else { path });
    let mut path =
        path.map_err(|error| AgentError::Invalid(error.to_string()))?.absolute().to_owned();
    let mut entries = read_log(shared, shared.id().parse()?).await?;
    let is_prompt = |entry: &Entry| matches!(entry, Entry::Event(Event::Prompt { .. }));
    // The last prompt is this command.
    entries.truncate(entries.iter().rposition(is_prompt).unwrap_or(0));
    if !entries.iter().any(is_prompt) {
        return Ok("There is nothing to export yet.".into());
    }
    let write = move || {
        if path.is_dir() {
            path.push(format!("cowrite-{}.md", jiff::Zoned::now().strftime("%F-%H%M%S")));
        }
        let text = Transcript::of(entries).markdown();
        let written = create_file(&path, text);
        let path = path.display();
        match written {
            Ok(()) => format!("Saved as `{path}`. It holds all output that was shown here."),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                format!("`{path}` exists, and was left alone. Name another file.")
            }
            Err(error) => {
                let next = remedy(&error).unwrap_or("Name another file.");
                format!("Cannot write `{path}`: {error}. {next}")
            }
        }
    };
    tokio::task::spawn_blocking(write).await.map_err(|_| AgentError::Panicked)
}
