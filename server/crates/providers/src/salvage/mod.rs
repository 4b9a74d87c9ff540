//! Recovers the tool calls that a small model wrote as text, or with arguments that are nearly JSON.
//!
//! A call has effects, so any doubt leaves the text as text. Calls are recovered only if they end a
//! finished reply, name offered tools, and are neither quoted nor introduced as an example. With no
//! tag to mark them, they must be the whole reply.

mod formats;
mod near_json;
#[cfg(test)]
mod tests;
mod unquote;

use serde_json::{Map, Value};

pub(crate) use near_json::repair;

use crate::history::Turn;
use crate::{Part, ToolCall, ToolSpec};

/// How a call with no tag starts, white space and quotes aside.
const BARE_OPENINGS: [&str; 5] =
    ["{name:", "{arguments:", "{parameters:", "{function:", "{type:function"];
/// Only so much of a reply can open a call, or white space would be read again with every piece.
const OPENING_BYTES: usize = 1024;
const FENCES: [&str; 4] = ["```json", "```tool_call", "```xml", "```"];
/// Words with which a model introduces a call that it does not mean to make.
const EXAMPLE_SIGNS: [&str; 16] = [
    "example",
    "e.g.",
    "for instance",
    "such as",
    "like this",
    "like so",
    "looks like",
    "format",
    "syntax",
    "would",
    "could",
    "you can",
    "don't",
    "do not",
    "won't",
    "never",
];

#[derive(Debug, PartialEq)]
pub(crate) struct WrittenCall {
    pub(crate) name: String,
    pub(crate) arguments: Map<String, Value>,
}

/// Watches a reply's text as it streams, and holds back what may turn out to be calls.
#[derive(Default)]
pub(crate) struct Watch<'a> {
    tools: &'a [ToolSpec],
    turns: &'a [Turn],
    text: String,
    /// How much of `text` has been let through.
    released: usize,
    /// Where the line that is being judged starts.
    line: usize,
    /// What ends the code fence or the thought that `line` is in.
    quote_end: Option<String>,
    has_prose: bool,
    is_holding: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Opening {
    No,
    TooEarlyToTell,
    Yes,
}

impl<'a> Watch<'a> {
    pub(crate) fn new(tools: &'a [ToolSpec], turns: &'a [Turn]) -> Self {
        Self { tools, turns, ..Self::default() }
    }

    /// Takes the next piece of text, and gives what may be shown now.
    pub(crate) fn push(&mut self, piece: &str) -> &str {
        self.text.push_str(piece);
        let start = self.released;
        self.released = if self.tools.is_empty() { self.text.len() } else { self.end_of_prose() };
        &self.text[start..self.released]
    }

    /// The text that has not been let through.
    pub(crate) fn held(&self) -> &str {
        &self.text[self.released..]
    }

    /// The calls that the held text certainly is. Ask only once the reply is whole.
    pub(crate) fn calls(&self) -> Option<Vec<WrittenCall>> {
        let (lead, held) = (&self.text[..self.released], unfenced(self.held().trim())?);
        if !self.is_holding || introduces_an_example(lead) {
            return None;
        }
        let calls = formats::read(held, self.tools)?;
        let is_offered = |call: &WrittenCall| self.tools.iter().any(|tool| tool.name == call.name);
        (calls.iter().all(is_offered) && !self.was_given(held)).then_some(calls)
    }

    /// Gives a whole call's arguments the types that its tool asks for.
    pub(crate) fn unquote(&self, call: &mut ToolCall) {
        unquote::unquote(call, self.tools);
    }

    fn end_of_prose(&mut self) -> usize {
        while !self.is_holding {
            let rest = &self.text[self.line..];
            // What has been let through of this line opens no call, and holds no line end.
            let judged = self.released.saturating_sub(self.line);
            let opening = match (&self.quote_end, self.has_prose) {
                _ if judged > 0 => Opening::No,
                (Some(_), _) => Opening::No,
                (None, true) => opens_with(rest, &formats::TAGS),
                (None, false) => opens_a_reply_of_calls(rest),
            };
            match opening {
                Opening::Yes => self.is_holding = true,
                Opening::TooEarlyToTell => break,
                Opening::No => {
                    let Some(end) = rest[judged..].find('\n') else { return self.text.len() };
                    let line = &rest[..judged + end];
                    self.line += line.len() + 1;
                    self.quote_end = quote_after(line.trim(), self.quote_end.take());
                    self.has_prose = true;
                }
            }
        }
        self.line.max(self.released)
    }

    /// A model that repeats a call from a file or from the user is quoting it.
    fn was_given(&self, written: &str) -> bool {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let written = squeezed(written);
        let holds = |parts: &[Part]| {
            (parts.iter()).any(|part| {
                matches!(part, Part::Text { text } if squeezed(&unnumbered(text)).contains(&written))
            })
        };
        self.turns.iter().any(|turn| match turn {
            Turn::User(parts) => holds(parts),
            Turn::Assistant { results, .. } => results.iter().any(|result| holds(&result.parts)),
        })
    }
}

/// Tools number the lines that they show, and a model that quotes them does not.
fn unnumbered(text: &str) -> String {
    let lines = text.lines().map(|line| match line.split_once('\t') {
        Some((number, rest)) if number.trim().parse::<u64>().is_ok() => rest,
        _ => line,
    });
    lines.collect()
}

fn opens_with(text: &str, openings: &[&str]) -> Opening {
    if openings.iter().any(|opening| text.starts_with(opening)) {
        Opening::Yes
    } else if openings.iter().any(|opening| opening.starts_with(text)) {
        Opening::TooEarlyToTell
    } else {
        Opening::No
    }
}

fn opens_a_reply_of_calls(text: &str) -> Opening {
    match opens_calls(&text[..text.floor_char_boundary(OPENING_BYTES)]) {
        Opening::TooEarlyToTell if text.len() > OPENING_BYTES => Opening::No,
        opening => opening,
    }
}

fn opens_calls(text: &str) -> Opening {
    let is_significant = |c: &char| !c.is_whitespace() && !matches!(c, '"' | '\'');
    let head: String = text.chars().filter(is_significant).take(40).collect();
    if FENCES.iter().any(|fence| fence.starts_with(&head)) {
        return Opening::TooEarlyToTell;
    }
    let head = FENCES.iter().find_map(|fence| head.strip_prefix(fence)).unwrap_or(&head);
    let bare = opens_with(head.strip_prefix('[').unwrap_or(head), &BARE_OPENINGS);
    bare.max(opens_with(head, &formats::TAGS))
}

/// What ends the quotation that the line after this one is in.
fn quote_after(line: &str, end: Option<String>) -> Option<String> {
    const END_OF_THOUGHT: &str = "</think>";
    match end {
        Some(end) if end == END_OF_THOUGHT => (!line.contains(&end)).then_some(end),
        Some(end) => {
            let closes = line.starts_with(&end) && line.chars().all(|c| end.contains(c));
            (!closes).then_some(end)
        }
        None if line.starts_with("<think>") => quote_after(line, Some(END_OF_THOUGHT.into())),
        None => ['`', '~'].into_iter().find_map(|mark| {
            let fence: String = line.chars().take_while(|&c| c == mark).collect();
            (fence.len() >= 3).then_some(fence)
        }),
    }
}

fn introduces_an_example(lead: &str) -> bool {
    let said = lead.rsplit("</think>").next().unwrap_or(lead).trim_end();
    let last_line = said.lines().last().unwrap_or_default().to_lowercase().replace('’', "'");
    let is_apart = |neighbour: Option<char>| !neighbour.is_some_and(char::is_alphanumeric);
    EXAMPLE_SIGNS.iter().any(|sign| {
        last_line.match_indices(sign).any(|(at, _)| {
            let after = &last_line[at + sign.len()..];
            is_apart(last_line[..at].chars().next_back())
                && is_apart(after.strip_prefix('s').unwrap_or(after).chars().next())
        })
    })
}

/// `None` if a fence opens and never closes.
fn unfenced(text: &str) -> Option<&str> {
    match FENCES.iter().find_map(|fence| text.strip_prefix(fence)) {
        Some(inside) => Some(inside.strip_suffix("```")?.trim()),
        None => Some(text),
    }
}
