//! What a command line is made of, reduced to what decides which commands run, and where.

use std::sync::{Arc, OnceLock};

/// Stands in a glob for any run of characters. `?` and `[…]` are widened to it.
pub(crate) const WILDCARD: char = '\u{1}';

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Node {
    Command {
        assignments: Vec<Word>,
        words: Vec<Word>,
        redirects: Vec<Redirect>,
    },
    Sequence(Vec<Node>),
    Chain(Box<Node>, Vec<(Link, Node)>),
    Pipeline(Vec<Node>),
    Not(Box<Node>),
    Subshell(Box<Node>),
    /// An `if`, `case` or loop: `words` are expanded, and any of the `parts` may run.
    Control {
        variable: Option<String>,
        words: Vec<Word>,
        parts: Vec<Node>,
        repeats: bool,
    },
    Function(Box<Node>),
    Redirected(Box<Node>, Vec<Redirect>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    And,
    Or,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Redirect {
    Read(Word),
    Write(Word),
    /// A here-string or here-document, whose body is parsed after the rest of its line.
    Text(Arc<OnceLock<Word>>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Word {
    /// Without quotes. Expansions stay as they were written.
    pub(crate) text: String,
    pub(crate) shape: Shape,
    /// The substitutions in it.
    pub(crate) runs: Vec<Node>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Shape {
    #[default]
    Literal,
    Glob(String),
    /// Known only when it runs, and then perhaps as several words.
    Computed,
}

impl Word {
    pub(crate) fn literal(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(crate) fn computed(text: &str) -> Self {
        Self { shape: Shape::Computed, ..Self::literal(text) }
    }

    pub(crate) fn is_literal(&self) -> bool {
        self.shape == Shape::Literal
    }

    pub(crate) fn is_flag(&self) -> bool {
        self.text.starts_with('-') && self.text.len() > 1
    }

    /// Whether the text is among the blank-separated `names`.
    pub(crate) fn is_in(&self, names: &str) -> bool {
        lists(names, &self.text)
    }

    /// Whether this passes `flag`: also `--flag=value`, `--fl` for `--flag`, and `-rf` for `-f`.
    pub(crate) fn passes(&self, flag: &str) -> bool {
        let name = self.text.split('=').next().unwrap_or_default();
        let is_cluster = name.starts_with('-') && !name.starts_with("--");
        match flag.strip_prefix('-') {
            _ if self.text == flag => true,
            Some(long) if long.starts_with('-') => name.len() > 2 && flag.starts_with(name),
            Some(letters) if is_cluster && (1..=3).contains(&letters.len()) => {
                letters.chars().all(|letter| name.contains(letter))
            }
            _ => name == flag,
        }
    }

    pub(crate) fn may_expand_to(&self, text: &str) -> bool {
        match &self.shape {
            Shape::Literal => false,
            Shape::Glob(pattern) => glob_matches(pattern, text),
            Shape::Computed => true,
        }
    }

    /// The program that this names, whatever its folder, case or Windows extension.
    pub(crate) fn program(&self) -> String {
        let name = self.text.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
        let stem = [".exe", ".cmd"].iter().find_map(|extension| name.strip_suffix(extension));
        stem.unwrap_or(&name).into()
    }
}

/// Whether `name` is among the blank-separated `names`.
pub(crate) fn lists(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}

pub(crate) fn glob_matches(pattern: &str, text: &str) -> bool {
    let Some((head, pattern)) = pattern.split_once(WILDCARD) else { return pattern == text };
    let (middle, tail) = pattern.rsplit_once(WILDCARD).unwrap_or(("", pattern));
    let rest = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
    let skip_past = |rest, piece| Some(str::split_once(rest, piece)?.1);
    rest.and_then(|rest| middle.split(WILDCARD).try_fold(rest, skip_past)).is_some()
}
