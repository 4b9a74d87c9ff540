//! The verdict on a command line: the gravest finding about any of its parts.
//!
//! This module walks the line and follows `cd`; `command` judges what it finds. Where control flow
//! leaves several folders possible, a command must pass in each. The work has a fixed budget, and
//! a line that exhausts it asks.

mod always;
mod command;
mod environment;
mod files;
mod git;
mod read_only;
mod risk;
#[cfg(test)]
mod tests;
mod wrappers;

use std::path::Path;

use self::files::{Files, Folders};
use crate::CommandLine;
use crate::parse::{Link, Node, Redirect, Word};
use crate::rules::{Match, Rule, Rules};

const MAX_STEPS: usize = 2000;
const MAX_DEPTH: usize = 64;

/// What a command may do to a path without asking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Writable,
    /// Includes protected settings.
    Readable,
    Outside,
    Secret,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every command in the line is known to only read, and only inside the project.
    ReadOnly,
    /// Every command is read-only or matches an `allow` rule.
    Allowed,
    /// Understood and not alarming. `always` has the narrow `allow` rules that would cover the
    /// line, or is empty if none safely can.
    Unlisted {
        always: Vec<String>,
    },
    /// Asks even inside the sandbox.
    Risky {
        why: String,
        always: Vec<String>,
    },
    /// An `ask` rule matches, or the line is not understood.
    Ask {
        why: String,
    },
    Denied {
        rule: String,
    },
}

/// Judges `line` as run in `cwd`, whose files decide what globs and searches reach. `access` is
/// given absolute paths.
pub fn judge(
    line: &CommandLine,
    rules: &Rules,
    cwd: &Path,
    access: &dyn Fn(&str) -> Access,
) -> Verdict {
    let mut judge = Judge {
        allow: Rule::parse_all(&rules.allow),
        ask: Rule::parse_all(&rules.ask),
        deny: Rule::parse_all(&rules.deny),
        files: Files::new(cwd, access),
        is_powershell: line.is_powershell,
        found: Findings::default(),
        steps: 0,
        depth: 0,
    };
    judge.line(line, &Folders::one(cwd), Input::None);
    if judge.steps > MAX_STEPS {
        judge.deny_by_text(line.text());
    }
    judge.found.verdict()
}

#[derive(Default)]
struct Findings {
    denied: Option<String>,
    ask: Option<String>,
    risk: Option<String>,
    /// The rules that would cover the commands that have none.
    missing_rules: Vec<String>,
    /// Something is unlisted that no rule should cover.
    is_uncoverable: bool,
    uses_allow_rule: bool,
    downloads: bool,
}

impl Findings {
    fn ask(&mut self, why: impl Into<String>) {
        self.ask.get_or_insert_with(|| why.into());
    }

    fn risk(&mut self, why: impl Into<String>) {
        self.risk.get_or_insert_with(|| why.into());
        self.is_uncoverable = true;
    }

    fn verdict(self) -> Verdict {
        let always = if self.is_uncoverable { Vec::new() } else { self.missing_rules };
        match (self.denied, self.ask, self.risk) {
            (Some(rule), ..) => Verdict::Denied { rule },
            (_, Some(why), _) => Verdict::Ask { why },
            (.., Some(why)) => Verdict::Risky { why, always },
            _ if self.is_uncoverable || !always.is_empty() => Verdict::Unlisted { always },
            _ if self.uses_allow_rule => Verdict::Allowed,
            _ => Verdict::ReadOnly,
        }
    }
}

/// Where a command's standard input comes from, which matters if it is a shell.
#[derive(Clone, Copy)]
enum Input<'a> {
    None,
    Stream,
    Text(&'a Word),
}

/// Where the shell may be after a command.
struct Outcome {
    succeeded: Folders,
    failed: Folders,
}

impl Outcome {
    fn stays(folders: &Folders) -> Self {
        Self { succeeded: folders.clone(), failed: folders.clone() }
    }

    fn either(&self) -> Folders {
        self.succeeded.or(&self.failed)
    }
}

struct Judge<'a> {
    allow: Vec<Rule<'a>>,
    ask: Vec<Rule<'a>>,
    deny: Vec<Rule<'a>>,
    files: Files<'a>,
    is_powershell: bool,
    found: Findings,
    steps: usize,
    depth: usize,
}

impl Judge<'_> {
    fn line(&mut self, line: &CommandLine, at: &Folders, input: Input<'_>) -> Outcome {
        self.steps += line.text().len() / 1024;
        match &line.tree {
            Ok(tree) => self.node(tree, at, input),
            Err(what) => {
                self.found.ask(format!("Cowrite cannot tell what this runs: it has {what}."));
                self.deny_by_text(line.text());
                Outcome::stays(at)
            }
        }
    }

    /// A shell runs what precedes a syntax error, so `deny` also applies to what is not understood.
    fn deny_by_text(&mut self, text: &str) {
        const MAX_COMMAND_WORDS: usize = 32;
        for piece in text.replace(['\'', '"'], "").split(|c| ";&|(){}`\r\n".contains(c)) {
            let words: Vec<_> = piece.split_whitespace().map(Word::literal).collect();
            let tail = |start: usize| &words[start..words.len().min(start + MAX_COMMAND_WORDS)];
            let matches = |rule: &&Rule<'_>| {
                (0..words.len()).any(|at| rule.restricts(tail(at)) == Match::Yes)
            };
            if let Some(rule) = self.deny.iter().find(matches) {
                self.found.denied.get_or_insert_with(|| rule.text.into());
            }
        }
    }

    fn within_budget(&mut self, at: &Folders, judge: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH {
            self.steps += MAX_STEPS;
            self.found.ask("Cowrite cannot tell what this runs: it has too many parts.");
            return Outcome::stays(at);
        }
        self.depth += 1;
        let outcome = judge(self);
        self.depth -= 1;
        outcome
    }

    fn node(&mut self, node: &Node, at: &Folders, input: Input<'_>) -> Outcome {
        self.within_budget(at, |judge| judge.visit(node, at, input))
    }

    fn visit(&mut self, node: &Node, at: &Folders, input: Input<'_>) -> Outcome {
        match node {
            Node::Command { assignments, words, redirects } => {
                self.substitutions(assignments.iter().chain(words), at, input);
                assignments.iter().for_each(|word| self.assignment(word, at));
                let (input, writes) = self.redirects(redirects, at, input);
                // A rule covers its own command's output file. A reader with one is an edit.
                let is_covered = |judge: &Self| {
                    judge.found.uses_allow_rule || !judge.found.missing_rules.is_empty()
                };
                let earlier = (
                    std::mem::take(&mut self.found.uses_allow_rule),
                    std::mem::take(&mut self.found.missing_rules),
                );
                let outcome = self.command(words, at, input);
                self.found.is_uncoverable |= writes && !is_covered(self);
                self.found.uses_allow_rule |= earlier.0;
                let mut added = std::mem::replace(&mut self.found.missing_rules, earlier.1);
                added.retain(|rule| !self.found.missing_rules.contains(rule));
                self.found.missing_rules.extend(added);
                // A redirection that fails keeps the command from running.
                Outcome { failed: outcome.failed.or(at), ..outcome }
            }
            Node::Sequence(nodes) => (nodes.iter())
                .fold(Outcome::stays(at), |before, node| self.node(node, &before.either(), input)),
            Node::Chain(first, rest) => {
                let first = self.node(first, at, input);
                rest.iter().fold(first, |before, (link, node)| match link {
                    Link::And => {
                        let after = self.node(node, &before.succeeded, input);
                        Outcome { failed: after.failed.or(&before.failed), ..after }
                    }
                    Link::Or => {
                        let after = self.node(node, &before.failed, input);
                        Outcome { succeeded: after.succeeded.or(&before.succeeded), ..after }
                    }
                })
            }
            Node::Pipeline(stages) => {
                for (index, stage) in stages.iter().enumerate() {
                    self.node(stage, at, if index == 0 { input } else { Input::Stream });
                }
                Outcome::stays(at)
            }
            Node::Not(node) => Outcome::stays(&self.node(node, at, input).either()),
            Node::Subshell(node) => {
                self.node(node, at, input);
                Outcome::stays(at)
            }
            Node::Control { variable, words, parts, repeats } => {
                self.substitutions(words, at, input);
                if let Some(name) = variable {
                    self.assignment(&Word::computed(name), at);
                    words.iter().for_each(|word| self.forbid_secret(word, at, false));
                }
                self.found.is_uncoverable |= *repeats || !words.is_empty();
                let mut run = |from: Folders| {
                    parts.iter().fold(from, |at, part| self.node(part, &at, input).either().or(&at))
                };
                let after = run(at.clone());
                let wanders = *repeats && after != *at;
                Outcome::stays(&if wanders { run(Folders::Unknown) } else { after })
            }
            Node::Function(body) => {
                self.found.ask("This defines a function, which can stand in for any command.");
                self.node(body, at, input)
            }
            Node::Redirected(node, redirects) => {
                let (input, writes) = self.redirects(redirects, at, input);
                self.found.is_uncoverable |= writes;
                let outcome = self.node(node, at, input);
                Outcome { failed: outcome.failed.or(at), ..outcome }
            }
        }
    }

    fn substitutions<'w>(
        &mut self,
        words: impl IntoIterator<Item = &'w Word>,
        at: &Folders,
        input: Input<'_>,
    ) {
        for node in words.into_iter().flat_map(|word| &word.runs) {
            // `>(…)` is fed by its command.
            self.node(node, at, if let Input::Text(_) = input { input } else { Input::Stream });
        }
    }

    /// Returns the command's input, and whether a file is written.
    fn redirects<'r>(
        &mut self,
        redirects: &'r [Redirect],
        at: &Folders,
        mut input: Input<'r>,
    ) -> (Input<'r>, bool) {
        let (mut writes, mut inputs) = (false, 0);
        for redirect in redirects {
            let word = match redirect {
                Redirect::Read(word) | Redirect::Write(word) => word,
                Redirect::Text(body) => match body.get() {
                    Some(word) => word,
                    None => continue,
                },
            };
            self.substitutions([word], at, Input::None);
            self.found.is_uncoverable |= !word.is_literal();
            if let Redirect::Text(_) = redirect {
                inputs += 1;
                input = if inputs == 1 { Input::Text(word) } else { Input::Stream };
            } else if word.text.starts_with("/dev/tcp/") || word.text.starts_with("/dev/udp/") {
                self.found.risk("This opens a network connection through a redirection.");
            } else if !word.is_in("/dev/null /dev/stdout /dev/stderr") {
                self.forbid_secret(word, at, false);
                if let Redirect::Write(_) = redirect {
                    writes = true;
                    self.written(word, at);
                } else {
                    (input, inputs) = (Input::Stream, inputs + 1);
                    self.found.is_uncoverable |= self.files.access(word, at) > Access::Readable;
                }
            }
        }
        (input, writes)
    }
}
