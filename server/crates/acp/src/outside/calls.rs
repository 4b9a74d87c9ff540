//! Another agent's tool calls, folded from its updates. What cannot be understood is left out.

use std::collections::HashMap;

use cowrite_agent::{CallContent, CallStatus, Location, PeerCall, ToolKind};
use serde_json::Value;

#[derive(Default)]
pub(super) struct Calls(HashMap<String, PeerCall>);

impl Calls {
    pub(super) fn update(&mut self, fields: &Value) -> PeerCall {
        let id = fields["toolCallId"].as_str().unwrap_or_default();
        let call = self.0.entry(id.into()).or_insert_with(|| PeerCall {
            id: id.into(),
            title: "Tool call".into(),
            kind: ToolKind::Other,
            status: CallStatus::Running,
            locations: Vec::new(),
            content: Vec::new(),
            arguments: Value::Null,
            command: None,
        });
        if let Some(title) = fields["title"].as_str() {
            call.title = title.into();
        }
        if let Some(name) = fields["kind"].as_str() {
            call.kind = kind(name);
        }
        if let Some(status) = fields["status"].as_str() {
            // Only our own gate makes a call wait for the user.
            call.status = match status {
                "completed" => CallStatus::Completed,
                "failed" => CallStatus::Failed,
                _ => CallStatus::Running,
            };
        }
        if let Some(locations) = fields["locations"].as_array() {
            call.locations = locations.iter().filter_map(location).collect();
        }
        if let Some(items) = fields["content"].as_array() {
            call.content = items.iter().filter_map(content).collect();
        }
        if !fields["rawInput"].is_null() {
            call.arguments = fields["rawInput"].clone();
        }
        // Any tool may have an argument called `command`, and mean something else by it.
        let may_be_shell =
            matches!(call.kind, ToolKind::Execute | ToolKind::Read | ToolKind::Search);
        let cwd = ["cwd", "workdir"].into_iter().find_map(|key| call.arguments[key].as_str());
        let line = shell_line(&call.arguments["command"]).filter(|_| may_be_shell);
        call.command = line.map(|line| (line, cwd.map(Into::into)));
        call.clone()
    }
}

fn kind(name: &str) -> ToolKind {
    match name {
        "read" => ToolKind::Read,
        "search" => ToolKind::Search,
        "edit" | "delete" | "move" => ToolKind::Edit,
        "execute" => ToolKind::Execute,
        "fetch" => ToolKind::Fetch,
        _ => ToolKind::Other,
    }
}

fn location(at: &Value) -> Option<Location> {
    let line = at["line"].as_u64().and_then(|line| line.try_into().ok());
    Some(Location { path: at["path"].as_str()?.into(), line })
}

fn content(item: &Value) -> Option<CallContent> {
    let text = |key: &str| item[key].as_str().map(str::to_owned);
    match item["type"].as_str()? {
        "diff" => Some(CallContent::Diff {
            path: text("path")?.into(),
            old: text("oldText"),
            new: text("newText"),
        }),
        _ => Some(CallContent::Note(item["content"]["text"].as_str()?.into())),
    }
}

/// From a line, or from a list of arguments.
fn shell_line(command: &Value) -> Option<String> {
    let Some(words) = command.as_array() else { return command.as_str().map(Into::into) };
    let words: Vec<_> = words.iter().map(Value::as_str).collect::<Option<_>>()?;
    // A program of the project's own may be called `bash` too.
    let is_shell = |program: &str| {
        let name = ["/usr/bin/", "/bin/"].into_iter().find_map(|at| program.strip_prefix(at));
        matches!(name.unwrap_or(program), "sh" | "bash" | "zsh")
    };
    match words[..] {
        [] => None,
        [program, "-c" | "-lc", line] if is_shell(program) => Some(line.into()),
        _ => Some(words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")),
    }
}

fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_list_of_arguments_becomes_the_line_that_does_the_same() {
        for (command, line) in [
            (json!("ls | wc"), "ls | wc"),
            (json!(["/bin/bash", "-lc", "ls | wc"]), "ls | wc"),
            (json!(["./bash", "-c", "ls"]), "./bash -c ls"),
            (json!(["echo", "a; b", "it's"]), r"echo 'a; b' 'it'\''s'"),
        ] {
            assert_eq!(shell_line(&command).as_deref(), Some(line));
        }
    }
}
