//! All that the user saw of a session, folded from its log into a document.

use crate::event::{CallContent, CallId, CallStatus, Event};
use crate::log::Entry;
use crate::markdown::fenced;
use crate::plan::Task;
use crate::prompt::PromptBlock;

pub struct Transcript {
    title: String,
    pub pieces: Vec<Piece>,
    tasks: Vec<Task>,
}

pub enum Piece {
    /// As Markdown, with its attachments.
    Prompt(String),
    Text {
        message: u64,
        text: String,
    },
    Call {
        id: CallId,
        title: String,
        status: CallStatus,
        content: Vec<CallContent>,
    },
}

impl Transcript {
    pub(crate) fn of(entries: Vec<Entry>) -> Self {
        let (mut title, mut tasks, mut pieces) =
            ("Conversation".to_owned(), Vec::new(), Vec::new());
        for entry in entries {
            let Entry::Event(event) = entry else { continue };
            match event {
                Event::Title(text) => title = text,
                Event::Tasks(latest) => tasks = latest,
                event => fold(&mut pieces, event),
            }
        }
        Self { title, pieces, tasks }
    }

    pub fn markdown(&self) -> String {
        let mut sections = vec![format!("# {}", self.title)];
        for piece in &self.pieces {
            match piece {
                Piece::Prompt(text) => {
                    sections.extend(["## You".into(), text.clone(), "## Cowrite".into()]);
                }
                Piece::Text { text, .. } => sections.push(text.trim().into()),
                Piece::Call { title, status, content, .. } => {
                    let failed = if *status == CallStatus::Failed { " (failed)" } else { "" };
                    sections.push(format!("### {title}{failed}"));
                    sections.extend(content.iter().map(call_content));
                }
            }
        }
        if !self.tasks.is_empty() {
            let lines: Vec<_> = self.tasks.iter().map(|task| task.line()).collect();
            sections.extend(["## Tasks".into(), lines.join("\n")]);
        }
        sections.join("\n\n") + "\n"
    }
}

/// Joins streamed text, and keeps each call in its latest state.
fn fold(pieces: &mut Vec<Piece>, event: Event) {
    match event {
        Event::Prompt { blocks, .. } => {
            let blocks: Vec<_> = blocks.iter().map(prompt_block).collect();
            pieces.push(Piece::Prompt(blocks.join("\n\n")));
        }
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

fn prompt_block(block: &PromptBlock) -> String {
    match block {
        PromptBlock::Text(text) => text.clone(),
        PromptBlock::Image { .. } => "(an image)".into(),
        PromptBlock::Attachment { uri, text } => format!("<{uri}>\n\n{}", fenced("", text)),
        PromptBlock::Link { uri, .. } => format!("<{uri}>"),
    }
}

fn call_content(content: &CallContent) -> String {
    match content {
        CallContent::Diff { path, old, new } => {
            let (old, new) =
                (old.as_deref().unwrap_or_default(), new.as_deref().unwrap_or_default());
            let diff = similar::TextDiff::configure()
                .timeout(cowrite_workspace::DIFF_TIME)
                .diff_lines(old, new)
                .unified_diff()
                .to_string();
            format!("`{}`\n\n{}", path.display(), fenced("diff", &diff))
        }
        CallContent::Command(command) => fenced("sh", command),
        CallContent::Output(output) => fenced("", output),
        CallContent::Note(note) => note.clone(),
    }
}
