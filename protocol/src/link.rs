//! The link between `cowrite acp` and `cowrite lsp`.
//!
//! A connection carries three lines of JSON: the language server's [`Greeting`], one [`Request`],
//! and its [`Reply`]. Unknown fields are ignored, so adding one needs no new [`VERSION`].

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::lsp::{CheckState, Diagnostic, Extensions};

/// An agent asks nothing of a server that greets it with another version.
pub const VERSION: u32 = 1;

/// What a language server says as soon as it accepts a connection.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Greeting {
    pub version: u32,
    pub editor: EditorIdentity,
    /// The real paths of the projects that the editor has open.
    pub roots: Vec<PathBuf>,
    /// What the editor's plugin serves. Nothing else is asked for.
    #[serde(default)]
    pub extensions: Extensions,
}

/// The editor that a language server serves.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct EditorIdentity {
    /// LSP's `clientInfo.name`.
    pub name: Option<String>,
    pub pid: Option<u32>,
    /// The editor named `pid` as its own, and it is an ancestor of the server. Else it is a guess.
    pub confirmed: bool,
    /// The shells and wrappers that a guess passed over, nearest to the server first.
    #[serde(default)]
    pub skipped: Vec<u32>,
}

/// What an agent asks of a language server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "method", rename_all = "camelCase")]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub enum Request {
    /// Lists the open buffers at or under these real paths.
    Buffers { roots: Vec<PathBuf> },
    /// Makes the buffer hold `text`, if it is still at `revision`.
    Edit { path: PathBuf, revision: u64, text: String },
    /// The editor's diagnostics for these files, or with none for every file that has any.
    #[serde(rename_all = "camelCase")]
    Diagnostics { paths: Option<Vec<PathBuf>>, wait_ms: u64 },
    /// Asks the editor to save these buffers.
    Save { paths: Vec<PathBuf> },
    /// Tells the editor that these files changed on disk. With none, any may have.
    Reload { paths: Vec<PathBuf> },
}

/// A language server's answer to a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "result", rename_all = "camelCase")]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub enum Reply {
    Buffers {
        buffers: Vec<OpenBuffer>,
    },
    /// The editor has reported the buffer with the edit in it.
    Applied,
    /// The buffer changed or closed first, and does not have the edit.
    Moved,
    /// Nothing was done.
    Refused {
        reason: String,
    },
    /// The editor has not answered in time. An edit may yet be applied.
    Unknown,
    Diagnostics {
        files: Vec<CheckedFile>,
    },
    /// The editor has answered a save, or been sent a reload.
    Done,
}

/// What the editor's checkers say of one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct CheckedFile {
    /// With symlinks resolved.
    pub path: PathBuf,
    pub state: CheckState,
    pub diagnostics: Vec<Diagnostic>,
}

/// A file that is open in the editor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct OpenBuffer {
    /// With symlinks resolved.
    pub path: PathBuf,
    /// Never repeats within one server, unlike LSP's version, which restarts when a file is reopened.
    pub revision: u64,
    /// The buffer's text, if it holds changes that the disk lacks.
    pub unsaved: Option<String>,
    /// The text that the buffer last shared with the disk, if the disk has changed since. With no
    /// `unsaved`, it is the buffer's text too.
    pub base: Option<String>,
}
