//! Where editors depart from LSP in ways that could lose a keystroke.

use cowrite_workspace::link::{Likeness, with_lf};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Dialect {
    #[default]
    Standard,
    /// Every line ends in a newline, and a stale edit is skipped but reported as applied.
    Neovim,
}

impl Dialect {
    pub(crate) fn of(client_name: Option<&str>) -> Self {
        if client_name == Some("Neovim") { Self::Neovim } else { Self::Standard }
    }

    pub(crate) fn likeness(self) -> Likeness {
        match self {
            Self::Standard => Likeness::Exact,
            Self::Neovim => Likeness::ImpliedNewline,
        }
    }

    /// Neovim opens a file with no final newline as it is, but words its changes as if it had one.
    pub(crate) fn complete_opened(self, text: &mut String) {
        if self == Self::Neovim && !text.is_empty() && !text.ends_with(['\n', '\r']) {
            text.push_str(if text.contains("\r\n") { "\r\n" } else { "\n" });
        }
    }

    /// Neovim does not check version 0, which a buffer has until it first changes. Any change takes
    /// it past 1, and only a buffer that is newer than the edit is refused.
    pub(crate) fn checked_version(self, version: i32) -> i32 {
        if self == Self::Neovim { version.max(1) } else { version }
    }

    /// The part of `text` that an edit can change, with LF for line ends.
    pub(crate) fn editable(self, text: &str) -> String {
        let mut text = with_lf(text).into_owned();
        if self == Self::Neovim && text.ends_with('\n') {
            text.pop();
        }
        text
    }
}
