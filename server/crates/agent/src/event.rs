//! What the user sees of a session.
//!
//! Every event is stored before it is shown, and loading a session shows the stored events again.
//! So these types are part of the log's format: add to them, never rename or remove.

use std::fmt;
use std::path::PathBuf;

use cowrite_providers::Usage;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::plan::Task;
use crate::prompt::PromptBlock;

/// Pieces of text with the same `message` belong together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Title(String),
    Prompt {
        message: u64,
        blocks: Vec<PromptBlock>,
    },
    Text {
        message: u64,
        text: String,
    },
    Thought {
        message: u64,
        text: String,
    },
    /// Markdown from Cowrite itself, which the model never sees.
    Notice {
        message: u64,
        text: String,
    },
    CallStarted {
        id: CallId,
        tool: String,
        summary: CallSummary,
        arguments: Value,
    },
    /// `content` replaces what the call showed before.
    CallUpdated {
        id: CallId,
        status: CallStatus,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        content: Option<Vec<CallContent>>,
    },
    /// The whole list, which replaces the one before.
    Tasks(Vec<Task>),
    Usage {
        model: String,
        tokens: Usage,
        window: u64,
        /// In US dollars, if the model's price is known.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cost: Option<f64>,
        /// Of the session so far.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        total_cost: Option<f64>,
        /// When the reply ended. Older logs lack it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        at: Option<Timestamp>,
    },
    /// A request that is no part of the conversation, such as a sub-agent's or a summary's.
    Spent {
        model: String,
        tokens: Usage,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cost: Option<f64>,
        /// When the reply ended. Older logs lack it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        at: Option<Timestamp>,
    },
}

/// Unique within a session, unlike the ids that models choose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallId(pub(crate) u64);

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "call-{}", self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallSummary {
    pub title: String,
    pub kind: ToolKind,
    pub locations: Vec<Location>,
}

impl CallSummary {
    pub fn new(kind: ToolKind, title: impl Into<String>) -> Self {
        Self { title: title.into(), kind, locations: Vec::new() }
    }

    /// Adds a place that an editor can follow the agent to. Lines count from 1.
    pub fn at(mut self, path: impl Into<PathBuf>, line: Option<u32>) -> Self {
        self.locations.push(Location { path: path.into(), line });
        self
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub path: PathBuf,
    pub line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolKind {
    Read,
    Search,
    Edit,
    Execute,
    Fetch,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallStatus {
    /// Waiting for the user's answer.
    Pending,
    Running,
    Completed,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallContent {
    /// A missing text means that the file is created or deleted.
    Diff { path: PathBuf, old: Option<String>, new: Option<String> },
    /// A shell command, whole.
    Command(String),
    /// Text to show verbatim.
    Output(String),
    /// Markdown from Cowrite itself.
    Note(String),
}
