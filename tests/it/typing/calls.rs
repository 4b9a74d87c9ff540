//! The ledger's edits, as a model would ask for them with each tool.

use cowrite_tests::model::Reply;
use serde_json::{Value, json};

use super::ledger::{Edit, Line};

/// Quotes as little as it can, so that it still matches after most typing.
pub(super) fn edit_file(path: &str, edits: &[Edit]) -> Reply {
    let replacement = |edit: &Edit| {
        let (old, new) = match (&edit.old, &edit.new) {
            (Some(old), Some(new)) => (format!("w{};", old.word), format!("w{};", new.word)),
            (None, new) => {
                let anchor = format!("<{}>", edit.below.key);
                (anchor.clone(), row("", new) + &anchor)
            }
            (old, None) => (row("", old), String::new()),
        };
        json!({"old_text": old, "new_text": new})
    };
    let edits: Vec<Value> = edits.iter().map(replacement).collect();
    Reply::call("edit_file", json!({"path": path, "edits": edits}))
}

pub(super) fn write_file(path: &str, text: &str, edits: &[Edit]) -> Reply {
    let content = edits.iter().fold(text.to_owned(), |text, edit| {
        let with = |line| row("", line) + &edit.below.to_string();
        text.replace(&with(&edit.old), &with(&edit.new))
    });
    Reply::call("write_file", json!({"path": path, "content": content}))
}

/// At most one edit for each file.
pub(super) fn apply_patch(paths: &[String], edits: &[Edit]) -> Reply {
    let section = |edit: &Edit| {
        let context = if edit.old.is_none() { format!(" {}", edit.below) } else { String::new() };
        let (path, old, new) = (&paths[edit.file], row("-", &edit.old), row("+", &edit.new));
        format!("*** Update File: {path}\n@@\n{old}{new}{context}")
    };
    let sections: String = edits.iter().map(section).collect();
    Reply::call(
        "apply_patch",
        json!({"patch": format!("*** Begin Patch\n{sections}*** End Patch\n")}),
    )
}

fn row(sign: &str, line: &Option<Line>) -> String {
    line.as_ref().map(|line| format!("{sign}{line}")).unwrap_or_default()
}
