//! `/export`: all that the user saw, as a Markdown file. It never replaces a file.

use std::fs::File;
use std::io::{ErrorKind, Write};

use super::sessions::read_log;
use super::{Command, CommandInfo};
use crate::error::AgentError;
use crate::event::{CallContent, CallId, CallStatus, Event};
use crate::log::Entry;
use crate::markdown::fenced;
use crate::prompt::PromptBlock;
use crate::session::Shared;

pub(super) const EXPORT: Command = Command {
    info: CommandInfo {
        name: "export",
        description: "Save this conversation as Markdown",
        hint: Some("file or folder"),
    },
    run: |conversation, path| Box::pin(export(&conversation.shared, path)),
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
        let text = markdown(entries);
        let written = File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
        let path = path.display();
        match written {
            Ok(()) => format!("Saved as `{path}`. It holds all output that was shown here."),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                format!("`{path}` exists, and was left alone. Name another file.")
            }
            Err(error) => format!("Cannot write `{path}`: {error}. Name another file."),
        }
    };
    tokio::task::spawn_blocking(write).await.map_err(|_| AgentError::Panicked)
}

enum Piece {
    Prompt(Vec<PromptBlock>),
    Text { message: u64, text: String },
    Call { id: CallId, title: String, status: CallStatus, content: Vec<CallContent> },
}

fn markdown(entries: Vec<Entry>) -> String {
    let (mut title, mut tasks, mut pieces) = ("Conversation".to_owned(), Vec::new(), Vec::new());
    for entry in entries {
        let Entry::Event(event) = entry else { continue };
        match event {
            Event::Title(text) => title = text,
            Event::Tasks(latest) => tasks = latest,
            event => fold(&mut pieces, event),
        }
    }
    let mut sections = vec![format!("# {title}")];
    for piece in pieces {
        match piece {
            Piece::Prompt(blocks) => {
                sections.push("## You".into());
                sections.extend(blocks.into_iter().map(prompt_block));
                sections.push("## Cowrite".into());
            }
            Piece::Text { text, .. } => sections.push(text.trim().into()),
            Piece::Call { title, status, content, .. } => {
                let failed = if status == CallStatus::Failed { " (failed)" } else { "" };
                sections.push(format!("### {title}{failed}"));
                sections.extend(content.into_iter().map(call_content));
            }
        }
    }
    if !tasks.is_empty() {
        let lines: Vec<_> = tasks.iter().map(|task| task.line()).collect();
        sections.extend(["## Tasks".into(), lines.join("\n")]);
    }
    sections.join("\n\n") + "\n"
}

/// Joins streamed text, and keeps each call in its latest state.
fn fold(pieces: &mut Vec<Piece>, event: Event) {
    match event {
        Event::Prompt { blocks, .. } => pieces.push(Piece::Prompt(blocks)),
        Event::Text { message, text } | Event::Notice { message, text } => {
            match pieces.last_mut() {
                Some(Piece::Text { message: open, text: start }) if *open == message => {
                    start.push_str(&text);
                }
                _ => pieces.push(Piece::Text { message, text }),
            }
        }
        Event::CallStarted { id, summary, .. } => {
            let (title, status) = (summary.title, CallStatus::Running);
            pieces.push(Piece::Call { id, title, status, content: Vec::new() });
        }
        Event::CallUpdated { id: updated, status: now, content: shown } => {
            let is_it =
                |piece: &&mut Piece| matches!(piece, Piece::Call { id, .. } if *id == updated);
            if let Some(Piece::Call { status, content, .. }) = pieces.iter_mut().rfind(is_it) {
                *status = now;
                *content = shown.unwrap_or_else(|| std::mem::take(content));
            }
        }
        _ => {}
    }
}

fn prompt_block(block: PromptBlock) -> String {
    match block {
        PromptBlock::Text(text) => text,
        PromptBlock::Image { .. } => "(an image)".into(),
        PromptBlock::Attachment { uri, text } => format!("<{uri}>\n\n{}", fenced("", &text)),
        PromptBlock::Link { uri, .. } => format!("<{uri}>"),
    }
}

fn call_content(content: CallContent) -> String {
    match content {
        CallContent::Diff { path, old, new } => {
            let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
            let diff = similar::TextDiff::from_lines(&old, &new).unified_diff().to_string();
            format!("`{}`\n\n{}", path.display(), fenced("diff", &diff))
        }
        CallContent::Command(command) => fenced("sh", &command),
        CallContent::Output(output) => fenced("", &output),
        CallContent::Note(note) => note,
    }
}
