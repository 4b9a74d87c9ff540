//! How tools describe themselves to the model, their calls to the user, and what they found.

use cowrite_agent::{CallSummary, ToolKind, ToolSpec};
use cowrite_workspace::{Found, Project};
use serde_json::{Value, json};

const MAX_NAMED_SECRETS: usize = 5;

pub(crate) fn spec(
    name: &str,
    description: &str,
    properties: Value,
    required: &[&str],
) -> ToolSpec {
    ToolSpec {
        name: name.into(),
        description: description.into(),
        parameters: json!({"type": "object", "properties": properties, "required": required}),
    }
}

/// A call on the file in `path`, which the editor can follow the agent to.
pub(crate) fn file_call(
    kind: ToolKind,
    verb: &str,
    arguments: &Value,
    project: &Project,
) -> CallSummary {
    let line = arguments["offset"].as_u64().and_then(|line| line.try_into().ok());
    match project.resolve(arguments["path"].as_str().unwrap_or_default()) {
        Ok(path) => CallSummary::new(kind, format!("{verb} {path}")).at(path.absolute(), line),
        Err(_) => CallSummary::new(kind, format!("{verb} a file")),
    }
}

/// The first `limit` items, then one that `rest` words from the count of the others.
pub(crate) fn capped(
    mut items: Vec<String>,
    limit: usize,
    rest: impl FnOnce(usize) -> String,
) -> Vec<String> {
    if items.len() > limit {
        let more = items.split_off(limit).len();
        items.push(rest(more));
    }
    items
}

/// As in "a, b and 3 more".
pub(crate) fn named(names: impl IntoIterator<Item = String>, limit: usize) -> String {
    let mut names = names.into_iter();
    let first = names.by_ref().take(limit).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// One line for each item, then what was left out.
pub(crate) fn found_lines<T>(
    found: &Found<T>,
    if_none: &str,
    line: impl Fn(&T) -> String,
) -> String {
    let mut lines: Vec<String> = found.items.iter().map(line).collect();
    if lines.is_empty() {
        lines.push(if_none.into());
    }
    let (shown, total) = (found.items.len(), found.total);
    if total > shown {
        lines.push(format!("[The first {shown} of {total}. Narrow the search for the rest.]"));
    }
    if !found.secrets.is_empty() {
        let named = named(found.secrets.iter().cloned(), MAX_NAMED_SECRETS);
        lines.push(format!(
            "[Skipped, as they may hold secrets: {named}. Reading one asks the user.]"
        ));
    }
    if !found.is_complete {
        lines.push("[The folder is too large to search in full. Name one inside it.]".into());
    }
    lines.join("\n")
}

/// Models fill an optional path with an empty string as often as they leave it out.
pub(crate) fn folder_or_cwd(path: &Option<String>) -> &str {
    path.as_deref().filter(|path| !path.is_empty()).unwrap_or(".")
}
