//! The three things that a user picks for a session: model, mode and effort.

use cowrite_config::Mode;
use cowrite_providers::{Effort, ModelChoice};
use serde::{Deserialize, Serialize};

use crate::error::AgentError;

/// Stored in the session's log whenever one of them changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choices {
    /// `provider/model`, or none until a model has been set up.
    pub model: Option<String>,
    pub mode: Mode,
    pub effort: Effort,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Choice {
    Model(String),
    Mode(Mode),
    Effort(Effort),
}

impl Choice {
    /// Reads a choice by its public names, such as `mode` and `plan`.
    pub fn parse(option: &str, value: &str) -> Result<Self, AgentError> {
        match option {
            "model" => Ok(Self::Model(value.to_owned())),
            "mode" => pick(option, value, &Mode::ALL, |mode| mode.id()).map(Self::Mode),
            "effort" => pick(option, value, &Effort::ALL, Effort::id).map(Self::Effort),
            _ => Err(AgentError::Invalid(format!(
                "There is no option `{option}`. Use one of: model, mode, effort."
            ))),
        }
    }
}

fn pick<T: Copy>(
    what: &str,
    value: &str,
    all: &[T],
    id: impl Fn(T) -> &'static str,
) -> Result<T, AgentError> {
    all.iter().copied().find(|&item| id(item) == value).ok_or_else(|| {
        let known: Vec<_> = all.iter().map(|&item| id(item)).collect();
        AgentError::Invalid(format!(
            "There is no {what} `{value}`. Use one of: {}.",
            known.join(", ")
        ))
    })
}

/// What a front end's pickers show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Menu {
    pub current: Choices,
    /// Includes the current model.
    pub models: Vec<ModelChoice>,
    pub modes: Vec<Mode>,
}

/// A mode's name and one line about it.
pub fn describe_mode(mode: Mode) -> (&'static str, &'static str) {
    match mode {
        Mode::Ask => ("Ask", "Asks before edits, and before commands that may change something"),
        Mode::AcceptEdits => ("Accept edits", "Edits without asking; still asks about commands"),
        Mode::Auto => ("Auto", "Edits, and runs commands in a sandbox; asks about risky ones"),
        Mode::Unrestricted => {
            ("Unrestricted", "Asks nothing and has no sandbox; deny rules still hold")
        }
        Mode::Plan => ("Plan", "Reads and plans, and changes nothing"),
        Mode::Chat => ("Chat", "Has no access to the project"),
    }
}
