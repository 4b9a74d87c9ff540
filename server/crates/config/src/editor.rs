//! `[editor]`: overrides for what Cowrite knows about each editor.

use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct EditorSettings {
    pub files: Option<EditorFiles>,
}

/// Whether to use the file methods that an ACP client advertises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EditorFiles {
    Trust,
    Ignore,
}
