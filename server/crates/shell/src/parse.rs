//! Parsing a command line for the shell that will run it.
//!
//! A verdict holds only if words and commands end exactly where bash ends them. Grammars made for
//! highlighting recover from errors and guess; this one gives up, with a reason, wherever bash's
//! reading is unusual or differs between versions. It never backtracks, and its depth is bounded.

#[cfg(all(test, unix))]
mod agreement;
mod grammar;
mod tree;
mod words;

pub(crate) use tree::{Link, Node, Redirect, Shape, WILDCARD, Word, glob_matches, lists};

const MAX_BYTES: usize = 256 << 10;

/// The error completes "It has …".
type Parsed<T> = Result<T, &'static str>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandLine {
    text: String,
    pub(crate) tree: Parsed<Node>,
    pub(crate) is_powershell: bool,
}

impl CommandLine {
    pub fn parse(text: &str) -> Self {
        if cfg!(windows) { Self::powershell(text) } else { Self::bash(text) }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn bash(text: &str) -> Self {
        // Some of these mark positions inside words, and all can disguise a line in the approval.
        let is_hidden = |c: char| {
            (c.is_control() && !"\t\n".contains(c))
                || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        let tree = if text.len() > MAX_BYTES {
            Err("more than 256 KiB of text")
        } else if text.contains(is_hidden) {
            Err("a control character")
        } else {
            grammar::Parser::new(text, 0).script()
        };
        Self { text: text.into(), tree, is_powershell: false }
    }

    /// Reads only one command of bare words, which PowerShell passes on as they are.
    pub(crate) fn powershell(text: &str) -> Self {
        let is_bare = |c: char| c.is_ascii_alphanumeric() || " -_./\\:=".contains(c);
        let tree = if text.len() <= MAX_BYTES && text.trim().chars().all(is_bare) {
            let words = text.split_whitespace().map(Word::literal).collect();
            Ok(Node::Command { assignments: Vec::new(), words, redirects: Vec::new() })
        } else {
            Err("PowerShell syntax other than plain words")
        };
        Self { text: text.into(), tree, is_powershell: true }
    }
}
