//! `[mcp.NAME]` and `.mcp.json`: the MCP servers of a session.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::parse_jsonc;

/// Its texts may hold `${VAR}` and `${VAR:-default}`, which are filled in when it connects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct ServerSettings {
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<PathBuf>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// If left out, it follows from `command` or `url`.
    #[serde(alias = "type")]
    pub transport: Option<Transport>,
    pub disabled: bool,
    /// For one call.
    pub timeout_s: Option<NonZeroU64>,
    pub oauth: OauthSettings,
    #[serde(skip)]
    pub source: ServerSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    Stdio,
    #[serde(alias = "streamable-http", alias = "streamable_http", alias = "streamableHttp")]
    Http,
    Sse,
}

/// For an authorisation server that registers no clients by itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct OauthSettings {
    #[serde(alias = "clientId")]
    pub client_id: Option<String>,
    pub scopes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ServerSource {
    #[default]
    User,
    Project,
    Plugin(String),
    Editor,
}

impl ServerSettings {
    /// What it runs or reaches, for the user to agree to. Variables and headers appear by name
    /// only, since their values are often credentials, except where they hand on the user's own.
    pub fn description(&self) -> String {
        let words: Vec<_> = self.command.iter().chain(&self.url).chain(&self.args).collect();
        let mut text = format!("{words:?}");
        let shown = |(name, value): (&String, &String)| match value.contains("${") {
            true => format!("{name}={value}"),
            false => name.clone(),
        };
        let names: Vec<_> = self.env.iter().chain(&self.headers).map(shown).collect();
        if !names.is_empty() {
            text += &format!(", setting {names:?}");
        }
        if let Some(cwd) = &self.cwd {
            text += &format!(", in {cwd:?}");
        }
        text
    }
}

/// The servers of an `.mcp.json`. A broken one is skipped, with a sentence in `warnings`.
pub(crate) fn servers_of(
    text: &str,
    path: &Path,
    source: &ServerSource,
    warnings: &mut Vec<String>,
) -> BTreeMap<String, ServerSettings> {
    let (path, text) = (path.display(), text.trim_start_matches('\u{feff}'));
    let file = parse_jsonc(text).map(|root| root.to_serde_value().unwrap_or_default());
    let file: Value = file.unwrap_or_else(|error| {
        warnings.push(format!("{path} is not JSON ({error}). Mend it to use its servers."));
        Value::Null
    });
    let is_server = |value: &Value| value.get("command").or(value.get("url")).is_some();
    // Plugins often leave the outer key out.
    let is_bare = file.as_object().is_some_and(|all| all.values().all(is_server));
    let servers = file.get("mcpServers").or(file.get("servers")).or(is_bare.then_some(&file));
    let servers = servers.and_then(Value::as_object);
    if servers.is_none() && !file.is_null() {
        warnings.push(format!("{path} has no object `mcpServers`. Put its servers in one."));
    }
    let read = |(name, server): (&String, &Value)| match serde_path_to_error::deserialize(as_meant(
        server,
    )) {
        Ok(server) => Some((name.clone(), ServerSettings { source: source.clone(), ..server })),
        Err(error) => {
            // Only the key, as the value may be a credential.
            let (name, key) = (name.escape_debug(), error.path().to_string());
            let key = key.escape_debug();
            warnings.push(format!(
                "{path}: the server `{name}` is skipped until its `{key}` is mended."
            ));
            None
        }
    };
    servers.into_iter().flatten().filter_map(read).collect()
}

/// A null stands for no value, and a number or a switch among texts for its spelling.
fn as_meant(server: &Value) -> Value {
    let mut server = server.clone();
    let Some(fields) = server.as_object_mut() else { return server };
    fields.retain(|_, value| !value.is_null());
    for (key, value) in fields {
        let texts: Vec<_> = match (key.as_str(), value) {
            ("args", Value::Array(items)) => items.iter_mut().collect(),
            ("env" | "headers", Value::Object(entries)) => entries.values_mut().collect(),
            _ => continue,
        };
        for text in texts.into_iter().filter(|text| text.is_number() || text.is_boolean()) {
            *text = text.to_string().into();
        }
    }
    server
}
