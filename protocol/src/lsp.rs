//! Extensions to the Language Server Protocol, between `cowrite lsp` and an editor's plugin.

use serde::{Deserialize, Serialize};

/// The key of the client's `capabilities.experimental` that holds its [`Extensions`].
pub const CAPABILITY_KEY: &str = "cowrite";

/// A request to the editor: [`DiagnosticsParams`] for a [`DiagnosticsResult`].
pub const DIAGNOSTICS: &str = "_cowrite/diagnostics";
/// A request to the editor before a command runs: [`FilesParams`] for a [`SaveResult`].
pub const SAVE: &str = "_cowrite/save";
/// Tells the editor that the files in [`FilesParams`] changed on disk. With none, any may have.
pub const RELOAD: &str = "_cowrite/reload";
/// A request to the server: LSP's `TextDocumentPositionParams` for [`Places`].
pub const CALLERS: &str = "_cowrite/callers";
/// As [`CALLERS`].
pub const IMPACT: &str = "_cowrite/impact";

/// What an editor's plugin serves. Nothing else is sent to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Extensions {
    pub diagnostics: bool,
    pub save: bool,
    pub reload: bool,
}

/// The parameters of `_cowrite/diagnostics`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct DiagnosticsParams {
    /// If absent, every file that has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub uris: Option<Vec<String>>,
    /// How long the editor may wait for its checkers to report on the present text.
    pub wait_ms: u64,
}

/// The result of `_cowrite/diagnostics`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct DiagnosticsResult {
    pub files: Vec<FileDiagnostics>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct FileDiagnostics {
    pub uri: String,
    pub state: CheckState,
    pub diagnostics: Vec<Diagnostic>,
}

/// How far a file's diagnostics can be believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub enum CheckState {
    /// They are about the present text.
    Current,
    /// Something checks the file, but has not reported since its last change.
    Stale,
    /// Nothing checks the file.
    Unknown,
}

/// The fields of LSP's `Diagnostic` that Cowrite reads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Diagnostic {
    pub range: Range,
    /// 1 is an error, 2 a warning, 3 information and 4 a hint. If absent, an error.
    #[cfg_attr(test, ts(optional))]
    pub severity: Option<u8>,
    #[cfg_attr(test, ts(optional))]
    pub source: Option<String>,
    pub message: String,
}

/// The parameters of `_cowrite/save` and `_cowrite/reload`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct FilesParams {
    pub uris: Vec<String>,
}

/// The result of `_cowrite/save`. The editor may decline any file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct SaveResult {
    pub saved: Vec<String>,
}

/// The result of `_cowrite/callers` and `_cowrite/impact`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Places {
    /// With no items, it says why.
    pub title: String,
    /// Nearest first.
    pub items: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Place {
    pub location: Location,
    pub label: String,
    /// 1 for a direct user.
    pub depth: u32,
}

/// As in LSP.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Location {
    pub uri: String,
    pub range: Range,
}

/// As in LSP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

/// As in LSP: both count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Position {
    pub line: u32,
    pub character: u32,
}
