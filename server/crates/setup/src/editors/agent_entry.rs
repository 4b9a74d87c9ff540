//! Cowrite's entry under `agent_servers`, which Zed and JetBrains lay out alike.

use serde_json::Value;

use super::jsonc;

const SERVERS: &str = "agent_servers";

pub(super) fn add(text: &str, mut entry: Value) -> Result<String, String> {
    let name = name(text);
    // The user's own flags after `acp` stay.
    let arguments = jsonc::get(text, &[SERVERS, &name, "args"]);
    if let Some(arguments) = arguments.filter(|arguments| arguments[0] == "acp") {
        entry["args"] = arguments;
    }
    jsonc::set(text, &[SERVERS, &name], &entry)
}

pub(super) fn remove(text: &str) -> Result<String, String> {
    jsonc::remove(text, &[SERVERS, &name(text)])
}

/// An entry made by hand may be spelled `cowrite`, and should not gain a twin.
fn name(text: &str) -> String {
    let servers = jsonc::get(text, &[SERVERS]).unwrap_or_default();
    let mut names = servers.as_object().into_iter().flat_map(|servers| servers.keys());
    names.find(|name| name.eq_ignore_ascii_case("cowrite")).map_or("Cowrite", |it| it).into()
}
