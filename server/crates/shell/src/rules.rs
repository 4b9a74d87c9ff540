//! The user's rules, and how one matches a command.
//!
//! Rules match whole words. `allow` is read narrowly, as a command's exact first words. `deny` and
//! `ask` are read widely, since a needless question costs little.

use crate::CommandLine;
use crate::parse::{Node, Word};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
}

pub(crate) struct Rule<'a> {
    pub(crate) text: &'a str,
    pub(crate) words: Vec<Word>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// Depends on what a word expands to.
    Maybe,
    Yes,
}

impl<'a> Rule<'a> {
    /// A rule is quoted like the command that it stands for.
    pub(crate) fn parse_all(texts: &'a [String]) -> Vec<Self> {
        let parse = |text: &'a String| {
            let words = match CommandLine::parse(text).tree {
                Ok(Node::Command { assignments, words, redirects })
                    if assignments.is_empty() && redirects.is_empty() =>
                {
                    words
                }
                _ => text.split_whitespace().map(Word::literal).collect(),
            };
            Self { text, words }
        };
        texts.iter().map(parse).filter(|rule| !rule.words.is_empty()).collect()
    }

    pub(crate) fn starts(&self, command: &[Word]) -> bool {
        command.starts_with(&self.words)
    }

    /// Matches the program by its file name, the rule's flags anywhere, and its other words in
    /// order with only options between them: `git push -f` matches `git -C x push origin -uf`.
    pub(crate) fn restricts(&self, command: &[Word]) -> Match {
        let ([wanted, rule @ ..], [name, arguments @ ..]) = (&self.words[..], command) else {
            return Match::No;
        };
        if wanted.program() != name.program() {
            return Match::No;
        }
        let (mut remaining, mut result) = (arguments, Match::Yes);
        for word in rule {
            let candidates = if word.is_flag() { arguments } else { leading(remaining) };
            let is_it = |argument: &Word| {
                argument.text == word.text || (word.is_flag() && argument.passes(&word.text))
            };
            if passes_each_letter(arguments, word) {
                continue;
            }
            if let Some(index) = candidates.iter().position(is_it) {
                remaining = if word.is_flag() { remaining } else { &remaining[index + 1..] };
            } else if candidates.iter().any(|argument| argument.may_expand_to(&word.text)) {
                result = Match::Maybe;
            } else if result == Match::Yes {
                return Match::No;
            }
        }
        result
    }
}

/// Whether `flags` is like `-rf`, and the arguments have both `-r` and `-f`.
fn passes_each_letter(arguments: &[Word], flags: &Word) -> bool {
    let is_passed = |letter: char| arguments.iter().any(|word| word.passes(&format!("-{letter}")));
    let letters = flags.text.strip_prefix('-').unwrap_or_default();
    (2..=3).contains(&letters.len()) && !letters.starts_with('-') && letters.chars().all(is_passed)
}

/// The arguments that might be the first operand, as any option might take a value.
pub(crate) fn leading(arguments: &[Word]) -> &[Word] {
    let mut follows_option = false;
    let first = arguments.iter().position(|argument| {
        let is_option = argument.text.starts_with(['-', '+']);
        !std::mem::replace(&mut follows_option, is_option) && !is_option
    });
    first.map_or(arguments, |index| &arguments[..=index])
}
