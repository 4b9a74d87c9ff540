//! How much the agent may do without asking.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Ask,
    AcceptEdits,
    Auto,
    Plan,
    Chat,
    Unrestricted,
}

impl Mode {
    pub const ALL: [Self; 6] =
        [Self::Ask, Self::AcceptEdits, Self::Auto, Self::Plan, Self::Chat, Self::Unrestricted];

    pub fn id(self) -> &'static str {
        match self {
            Self::Ask => "ask",
            Self::AcceptEdits => "accept-edits",
            Self::Auto => "auto",
            Self::Unrestricted => "unrestricted",
            Self::Plan => "plan",
            Self::Chat => "chat",
        }
    }

    pub(crate) fn allows_more_than(self, other: Self) -> bool {
        let reach = |mode| match mode {
            Self::Chat => 0,
            Self::Plan => 1,
            Self::Ask => 2,
            Self::AcceptEdits => 3,
            Self::Auto => 4,
            Self::Unrestricted => 5,
        };
        reach(self) > reach(other)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.id())
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown mode `{}`, expected one of {}", .0, Mode::ALL.map(Mode::id).join(", "))]
pub struct UnknownMode(String);

impl FromStr for Mode {
    type Err = UnknownMode;

    fn from_str(id: &str) -> Result<Self, UnknownMode> {
        Self::ALL.into_iter().find(|mode| mode.id() == id).ok_or_else(|| UnknownMode(id.to_owned()))
    }
}
