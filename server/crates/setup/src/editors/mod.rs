//! Connecting editors: `cowrite setup EDITOR`, and what `doctor` says of each.
//!
//! An editor's module only reads, and describes its changes as a [`Plan`]. Showing, asking and
//! writing are the same for all. An editor is connected when its plan to add is empty.

mod agent_entry;
mod connect;
mod jetbrains;
mod jsonc;
mod machine;
mod neovim;
mod plan;
mod vscode;
mod zed;
mod zed_extension;

use std::fmt;

pub use connect::{connect_editor, offer_editors};
pub(crate) use machine::Machine;
use plan::{Obstacle, Plan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Editor {
    Zed,
    JetBrains,
    Neovim,
    VsCode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Add,
    Remove,
}

/// How far an editor is connected to this binary.
pub(crate) enum Standing {
    Connected,
    /// Setup has done what it can, and this step is the user's.
    Unfinished(String),
    Absent,
    /// Connected to another binary, by another version, or in part.
    Outdated,
    /// What keeps setup from changing it, such as settings that cannot be understood.
    Blocked {
        problem: String,
        next_step: Option<String>,
    },
}

impl Editor {
    pub const ALL: &[Self] = &[Self::Zed, Self::JetBrains, Self::Neovim, Self::VsCode];

    /// Its name on the command line.
    pub fn id(self) -> &'static str {
        match self {
            Self::Zed => "zed",
            Self::JetBrains => "jetbrains",
            Self::Neovim => "nvim",
            Self::VsCode => "vscode",
        }
    }

    fn is_installed(self, machine: &Machine) -> bool {
        match self {
            Self::Zed => zed::is_installed(machine),
            Self::JetBrains => jetbrains::is_installed(machine),
            Self::Neovim => neovim::is_installed(machine),
            Self::VsCode => vscode::is_installed(machine),
        }
    }

    fn plan(self, machine: &Machine, action: Action) -> Plan {
        match self {
            Self::Zed => zed::plan(machine, action),
            Self::JetBrains => jetbrains::plan(machine, action),
            Self::Neovim => neovim::plan(machine, action),
            Self::VsCode => vscode::plan(machine, action),
        }
    }

    pub(crate) fn installed(machine: &Machine) -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|editor| editor.is_installed(machine))
    }

    pub(crate) fn standing(self, machine: &Machine) -> Standing {
        let adding = self.plan(machine, Action::Add);
        if let Some(Obstacle { problem, next_step, .. }) = adding.obstacles.into_iter().next() {
            Standing::Blocked { problem, next_step }
        } else if adding.changes.is_empty() {
            adding.last_step.map_or(Standing::Connected, Standing::Unfinished)
        } else if self.plan(machine, Action::Remove).changes.is_empty() {
            Standing::Absent
        } else {
            Standing::Outdated
        }
    }
}

impl fmt::Display for Editor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Zed => "Zed",
            Self::JetBrains => "JetBrains",
            Self::Neovim => "Neovim",
            Self::VsCode => "VS Code",
        })
    }
}
