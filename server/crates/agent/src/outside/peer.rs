//! Another agent as the core sees it, whatever protocol it speaks.

use std::path::PathBuf;

use async_trait::async_trait;
use cowrite_providers::Part;
use cowrite_workspace::Project;
use serde_json::Value;
use tokio::process::{ChildStdin, ChildStdout};

use crate::event::{CallContent, CallStatus, Location, ToolKind};
use crate::plan::Task;
use crate::turn::Stop;

/// Speaks to an agent over its standard streams. Dropping the peer must close them.
pub type Dial = fn(ChildStdin, ChildStdout) -> Box<dyn Peer>;

#[async_trait]
pub trait Peer: Send {
    /// Begins its one session, in the mode in which it asks about the most.
    async fn open(&mut self, project: &Project) -> Result<(), PeerError>;

    fn prompt(&mut self, parts: Vec<Part>);

    fn cancel(&mut self);

    /// What it said next. Nothing is lost if this future is dropped.
    async fn hear(&mut self) -> Result<Heard, PeerError>;
}

pub type Respond<T> = Box<dyn FnOnce(T) + Send>;

pub enum Heard {
    Text(String),
    Thought(String),
    Call(PeerCall),
    Tasks(Vec<Task>),
    /// US dollars, since its session began.
    Cost(f64),
    /// Wants a file's whole text, or `None` if there is no such file.
    Read(String, Respond<Result<Option<String>, String>>),
    Write {
        path: String,
        text: String,
        respond: Respond<Result<(), String>>,
    },
    Permission(PeerCall, Respond<Ruling>),
    End(Stop),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    Allowed,
    Refused,
    Cancelled,
}

/// All that the agent has said so far of one of its calls. None of it can be checked.
#[derive(Clone, Debug, PartialEq)]
pub struct PeerCall {
    pub id: String,
    pub title: String,
    pub kind: ToolKind,
    pub status: CallStatus,
    pub locations: Vec<Location>,
    pub content: Vec<CallContent>,
    pub arguments: Value,
    /// The shell line that it would run, and where.
    pub command: Option<(String, Option<PathBuf>)>,
}

#[derive(Debug)]
pub enum PeerError {
    SignedOut,
    /// It answered with this error, and can be asked again.
    Failed(String),
    /// It has ended, or cannot be understood. The text completes "The agent …".
    Lost(String),
}
