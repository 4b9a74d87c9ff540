//! `/config`: shows the settings files, and changes the user's own.
//!
//! A prompt may come from another program, so no setting that widens the agent's rights, runs a
//! program or names a server can be changed here.

use std::path::Path;

use cowrite_config::{Dirs, Edit, Settings, is_under};
use serde_json::Value;

use super::{Command, CommandInfo};
use crate::error::AgentError;
use crate::markdown::fenced;
use crate::session::Shared;

const CHANGEABLE: [&str; 8] =
    ["model", "fallback", "limits", "retry", "graph", "lsp", "verify.self_check", "verify.rounds"];

pub(super) const CONFIG: Command = Command {
    info: CommandInfo {
        name: "config",
        description: "Show the settings, or change one",
        hint: Some("KEY, KEY VALUE or unset KEY"),
    },
    run: |conversation, argument| Box::pin(config(&conversation.shared, argument)),
};

async fn config(shared: &Shared, argument: &str) -> Result<String, AgentError> {
    let (dirs, argument) = (shared.agent.dirs.clone(), argument.to_owned());
    let root = shared.workspace.project().root().to_owned();
    let work = move || {
        let is_gap = |c: char| c.is_whitespace() || c == '=';
        let (key, value) = argument.split_once(is_gap).unwrap_or((&argument, ""));
        match (key, value.trim_start_matches(is_gap)) {
            (key, "") => show(&dirs, &root, key),
            ("unset", key) => change(&dirs, key, Value::Null),
            (key, value) => {
                change(&dirs, key, serde_json::from_str(value).unwrap_or_else(|_| value.into()))
            }
        }
    };
    tokio::task::spawn_blocking(work).await.map_err(|_| AgentError::Panicked)
}

fn show(dirs: &Dirs, root: &Path, section: &str) -> String {
    let files = [
        ("Your settings", dirs.config_file()),
        ("The project's, which only restrict until trusted", Settings::project_file(root)),
    ];
    let describe = |(whose, path): (&str, std::path::PathBuf)| {
        let body = match cowrite_config::listing(&path) {
            Err(error) => error.to_string(),
            Ok(settings) => {
                let wanted =
                    settings.iter().filter(|(key, _)| section.is_empty() || is_under(key, section));
                let lines: String = wanted.map(|(key, it)| format!("{key} = {it}\n")).collect();
                if lines.is_empty() { "Nothing is set.".into() } else { fenced("toml", &lines) }
            }
        };
        format!("{whose}: `{}`\n\n{body}\n\n", path.display())
    };
    files.map(describe).concat() + "`/config KEY VALUE` changes one of yours."
}

fn change(dirs: &Dirs, key: &str, value: Value) -> String {
    let file = dirs.config_file();
    let file = file.display();
    if !CHANGEABLE.iter().any(|section| is_under(key, section)) {
        let known = CHANGEABLE.join("`, `");
        return format!("`/config` changes only `{known}`. For anything else, edit `{file}`.");
    }
    let edit = Edit::default().set(&key.split('.').collect::<Vec<_>>(), value);
    if let Err(problem) = edit.check() {
        return format!("Nothing was changed: {problem}.");
    }
    match edit.save(dirs) {
        Ok(true) => format!("Saved in `{file}`. It applies to sessions that you open from now on."),
        Ok(false) => format!("`{file}` already says so."),
        Err(error) => error.to_string(),
    }
}
