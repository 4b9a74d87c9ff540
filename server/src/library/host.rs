//! A front end of the embedding program's own.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use cowrite_agent::{self as inner, CallContent, CallStatus, Menu, PermissionRequest};
use cowrite_config::Settings;
use cowrite_workspace::EditorFiles;
use cowrite_workspace::link::Link;

/// Watches a session, and answers for the user. Without one, whatever would ask is refused.
pub trait Host: Send + Sync + 'static {
    /// Must not block.
    fn show(&self, _event: Event) {}

    /// Whether this one call may run. A cancel drops the future.
    fn approve(&self, _approval: Approval) -> impl Future<Output = bool> + Send {
        async { false }
    }
}

/// Something that the user would see.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The next piece of the model's reply.
    Text(String),
    /// The next piece of its reasoning.
    Thought(String),
    /// Markdown from Cowrite itself.
    Notice(String),
    /// A tool call begins.
    #[non_exhaustive]
    CallStarted {
        /// Unique in the session.
        id: String,
        /// The tool's name.
        tool: String,
        /// A line for the user.
        title: String,
    },
    /// A tool call has its result.
    #[non_exhaustive]
    CallEnded {
        /// As when it started.
        id: String,
        /// Whether it failed or was refused.
        is_error: bool,
    },
}

/// A call that waits for the user.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Approval {
    /// A line that says what it is.
    pub title: String,
    /// Each file that it would change, with its text before and after. `None` stands for no file.
    pub changes: Vec<(PathBuf, Option<String>, Option<String>)>,
    /// The command, address or arguments, and any warning.
    pub details: Vec<String>,
}

pub(super) struct Nobody;

impl Host for Nobody {}

/// The model's words since its last call, which end up as the turn's answer.
#[derive(Clone, Default)]
pub(super) struct LastWords(Arc<Mutex<String>>);

impl LastWords {
    pub(super) fn take(&self) -> String {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn push(&self, text: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push_str(text);
    }
}

pub(super) struct Adapter<H> {
    pub(super) host: H,
    pub(super) words: LastWords,
    pub(super) link: Arc<Link>,
}

#[async_trait]
impl<H: Host> inner::Host for Adapter<H> {
    fn show(&self, event: &inner::Event) {
        self.host.show(match event {
            inner::Event::Text { text, .. } => {
                self.words.push(text);
                Event::Text(text.clone())
            }
            inner::Event::Thought { text, .. } => Event::Thought(text.clone()),
            inner::Event::Notice { text, .. } => Event::Notice(text.clone()),
            inner::Event::CallStarted { id, tool, summary, .. } => {
                self.words.take();
                Event::CallStarted {
                    id: id.to_string(),
                    tool: tool.clone(),
                    title: summary.title.clone(),
                }
            }
            inner::Event::CallUpdated {
                id,
                status: status @ (CallStatus::Completed | CallStatus::Failed),
                ..
            } => Event::CallEnded { id: id.to_string(), is_error: *status == CallStatus::Failed },
            _ => return,
        });
    }

    fn replay(&self, _: &inner::Event) {}

    fn offer(&self, _: &Menu) {}

    async fn ask_permission(&self, request: PermissionRequest) -> inner::Answer {
        let (mut changes, mut details) = (Vec::new(), Vec::new());
        for content in request.content {
            match content {
                CallContent::Diff { path, old, new } => changes.push((path, old, new)),
                CallContent::Command(text)
                | CallContent::Output(text)
                | CallContent::Note(text) => {
                    details.push(text);
                }
            }
        }
        match self.host.approve(Approval { title: request.summary.title, changes, details }).await {
            true => inner::Answer::Once,
            false => inner::Answer::Reject { reason: None },
        }
    }

    fn files(&self, _: &Settings) -> Option<Arc<dyn EditorFiles>> {
        None
    }

    fn link(&self) -> Arc<Link> {
        self.link.clone()
    }
}
