//! What `cowrite run`, `cowrite verify` and `cowrite review` print as JSON.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Rises only when a field changes its meaning or goes away.
pub const VERSION: u32 = 1;

/// The one document of `cowrite run --format json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct RunOutput {
    pub version: u32,
    #[serde(flatten)]
    pub result: RunResult,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct RunResult {
    /// The model's last message, or what a slash command answered.
    pub answer: String,
    pub stop_reason: RunStop,
    pub exit_code: u8,
    /// Why `exit_code` is not 0.
    pub error: Option<String>,
    /// Null if no session could be opened.
    pub session_id: Option<String>,
    /// What the file tools changed, not commands or `/undo`. Relative to the current folder, if inside.
    pub changed_files: Vec<String>,
    pub denied: Vec<RunDenial>,
    /// Of this run, with its sub-agents and summaries.
    pub usage: RunUsage,
    /// Null if no model that was used has a known price.
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum RunStop {
    #[default]
    Done,
    /// The turn ended without something that needed approval.
    Denied,
    /// The turn ended on a call that failed.
    ToolFailed,
    Cancelled,
    StepLimit,
    TimeLimit,
    CostLimit,
    OutputLimit,
    /// The model kept making the same calls.
    Repeating,
    /// The model declined.
    Refusal,
    Error,
}

/// The four counts do not overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct RunUsage {
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
}

/// A call that would have asked. Either `mode` or `rule` would let it run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct RunDenial {
    pub tool: String,
    pub title: String,
    pub mode: Option<String>,
    /// A line for the settings.
    pub rule: Option<String>,
}

/// One line of `cowrite run --format jsonl`. Later releases may add types.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct RunLine {
    pub version: u32,
    #[serde(flatten)]
    pub event: RunEvent,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum RunEvent {
    Session {
        session_id: String,
        model: Option<String>,
        mode: String,
    },
    /// Pieces with the same `message` belong together.
    Text {
        message: u64,
        text: String,
    },
    Thought {
        message: u64,
        text: String,
    },
    /// From Cowrite itself.
    Notice {
        text: String,
    },
    CallStarted {
        id: String,
        tool: String,
        title: String,
        #[cfg_attr(test, ts(type = "unknown"))]
        arguments: Value,
    },
    CallFinished {
        id: String,
        ok: bool,
        output: String,
    },
    Denied(RunDenial),
    /// The whole list, which replaces the one before.
    Tasks {
        tasks: Vec<RunTask>,
    },
    /// Of one request.
    Usage {
        model: String,
        usage: RunUsage,
        cost_usd: Option<f64>,
    },
    /// Always the last line.
    Result(RunResult),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct RunTask {
    pub content: String,
    /// `pending`, `in_progress` or `completed`.
    pub status: String,
}

/// The one document of `cowrite verify --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct VerifyOutput {
    pub version: u32,
    pub passed: bool,
    pub checks: Vec<VerifyCheck>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct VerifyCheck {
    /// `build`, `lint` or `test`.
    pub kind: String,
    pub command: String,
    /// Where it runs, as an absolute path.
    pub folder: String,
    pub verdict: VerifyVerdict,
    /// Null if it was skipped, or died of a signal.
    pub exit_code: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum VerifyVerdict {
    Passed,
    Failed,
    /// The build failed.
    Skipped,
}

/// The one document of `cowrite review --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct ReviewOutput {
    pub version: u32,
    /// The review came to an end, and no finding reaches `--fail-on`.
    pub passed: bool,
    pub findings: Vec<ReviewFinding>,
    /// Its `answer` is the review in Markdown.
    #[serde(flatten)]
    pub result: RunResult,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct ReviewFinding {
    /// As the model gave it.
    pub path: String,
    pub line: u32,
    pub severity: ReviewSeverity,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ReviewSeverity {
    Low,
    Medium,
    High,
}
