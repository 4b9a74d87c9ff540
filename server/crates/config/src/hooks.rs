//! `[[hooks.POINT]]`: the user's commands at points of a session.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::PathBuf;

use serde::Deserialize;

pub type Hooks = BTreeMap<HookPoint, Vec<Hook>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookPoint {
    SessionStart,
    Prompt,
    BeforeTool,
    AfterTool,
    BeforeCompaction,
    TurnEnd,
}

impl HookPoint {
    pub fn id(self) -> &'static str {
        match self {
            Self::SessionStart => "session_start",
            Self::Prompt => "prompt",
            Self::BeforeTool => "before_tool",
            Self::AfterTool => "after_tool",
            Self::BeforeCompaction => "before_compaction",
            Self::TurnEnd => "turn_end",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(expecting = "a table with a `command`")]
pub struct Hook {
    pub command: String,
    /// The tools that it is for, where `*` stands for any text. All, if there are none.
    #[serde(default)]
    pub tools: Vec<String>,
    pub timeout_s: Option<NonZeroU64>,
    /// The folder of the plugin that brought it.
    #[serde(skip)]
    pub plugin: Option<PathBuf>,
}
