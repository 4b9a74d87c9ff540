//! Extensions to the Agent Client Protocol.

use serde::{Deserialize, Serialize};

/// The key of `_meta` under which all of Cowrite's data travels.
pub const META_KEY: &str = "cowrite";

/// `_meta.cowrite` of the response to `session/request_permission`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct PermissionMeta {
    /// Why the user rejected the call. The model is told, and the turn goes on.
    #[cfg_attr(test, ts(optional))]
    pub reason: Option<String>,
}

/// `_meta.cowrite` of the response to `fs/read_text_file`, and of the write that starts from it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct VersionMeta {
    /// The client's own name for the text that it served.
    pub version: String,
}

/// `_meta.cowrite` of the response to `fs/write_text_file`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct WriteMeta {
    /// Nothing was written, because the text has changed since it was read.
    pub moved: bool,
}
