//! Questions, a line at a time, so that they work in any terminal and through a pipe.
//!
//! They go to stderr: stdout holds only the result.

use cowrite_auth::terminal;
use cowrite_config::redact;
use cowrite_secrets::{harmless, remark};

use crate::SetupError;

const MOST_SHOWN: usize = 12;
const WIDTH: usize = 78;

/// Servers choose their models' names and their errors, so control characters are made visible.
pub(crate) fn printable(text: &str) -> String {
    harmless(&redact::text(text)).into_owned()
}

pub(crate) fn say(text: &str) {
    remark(&redact::text(text));
}

/// An empty answer takes the default, or is asked again if there is none.
pub(crate) async fn ask(question: &str, default: Option<&str>) -> Result<String, SetupError> {
    loop {
        let hint = default.map(|default| format!(" [{default}]")).unwrap_or_default();
        let Some(line) = terminal::ask(&format!("{question}{}: ", printable(&hint))).await? else {
            say("");
            return Err(SetupError::Usage(
                "The input ended, and the settings are unchanged. With --yes nothing is asked."
                    .into(),
            ));
        };
        if let Some(answer) = Some(line.trim()).filter(|line| !line.is_empty()).or(default) {
            return Ok(answer.into());
        }
    }
}

pub(crate) async fn confirm(question: &str) -> Result<bool, SetupError> {
    Ok(ask(question, Some("yes")).await?.to_lowercase().starts_with('y'))
}

/// As [`confirm`], but an input that has ended is no error.
pub(crate) async fn agrees(question: &str) -> Result<Option<bool>, SetupError> {
    match confirm(question).await {
        Err(SetupError::Usage(_)) => Ok(None),
        answer => answer.map(Some),
    }
}

/// The item that an answer such as `2` stands for.
pub(crate) fn numbered<'a, T>(items: &'a [T], answer: &str) -> Option<&'a T> {
    items.get(answer.parse::<usize>().ok()?.checked_sub(1)?)
}

/// Takes a number, a name, or part of one to narrow the list. A server may serve more than it
/// lists, so any other name is taken as it is.
pub(crate) async fn pick(question: &str, names: &[String]) -> Result<String, SetupError> {
    let mut matching: Vec<_> = names.iter().collect();
    loop {
        let shown = &matching[..matching.len().min(MOST_SHOWN)];
        for (index, name) in shown.iter().enumerate() {
            say(&format!("{:>3}  {name}", index + 1));
        }
        if let more @ 1.. = matching.len() - shown.len() {
            say(&format!("     and {more} more: type part of a name to search"));
        }
        let answer = ask(question, shown.first().map(|_| "1")).await?;
        if let Some(&name) = numbered(shown, &answer) {
            return Ok(name.clone());
        }
        let part = answer.to_lowercase();
        let found: Vec<_> = names.iter().filter(|it| it.to_lowercase().contains(&part)).collect();
        if found.is_empty() && answer.parse::<usize>().is_ok() {
            say(&format!("There is no number {answer}."));
        } else if found.is_empty() || names.contains(&answer) {
            return Ok(answer);
        } else {
            matching = found;
        }
    }
}

/// Words in indented lines that fit a terminal.
pub(crate) fn wrapped<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| line.len() + 2 + word.len() <= WIDTH) {
            Some(line) => *line += &format!("  {word}"),
            None => lines.push(format!("     {word}")),
        }
    }
    lines.join("\n")
}
