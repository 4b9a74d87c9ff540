//! The editor's plugin, which serves the `_cowrite/…` extensions with a toy checker.
//!
//! A line with `ERROR `, `WARN ` or `HINT ` has the rest of the line as a diagnostic. One with
//! `NEEDS word` is an error unless some open buffer has `HAS word`. Nothing checks a `.py` or `.md` file.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use url::Url;

use super::Editor;
use super::buffers::Buffers;
use super::connection::State;
use super::language_client::uri;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plugin {
    Working,
    /// Its checker never catches up, and its user has turned saving off.
    Lagging,
    /// It answers every request with an error.
    Failing,
    /// It answers nothing.
    Silent,
}

impl Editor<'_> {
    /// The first call restarts the language server, so that it learns of the plugin.
    #[track_caller]
    pub fn set_plugin(&self, plugin: Plugin) {
        let previous = self.connection.state().plugin.replace(plugin);
        if previous.is_none() {
            self.restart_lsp();
        }
    }

    /// The parameters of each call of `_cowrite/NAME` so far.
    pub fn plugin_calls(&self, name: &str) -> Vec<Value> {
        let (method, state) = (format!("_cowrite/{name}"), self.connection.state());
        let calls = state.plugin_calls.iter().filter(|call| call["method"] == method);
        calls.map(|call| call["params"].clone()).collect()
    }

    /// Waits for a `_cowrite/reload` of exactly these files.
    #[track_caller]
    pub fn wait_for_reload(&self, paths: &[&str]) {
        let uris: Vec<_> = paths.iter().map(|path| self.world.uri(path)).collect();
        self.connection.wait("a reload", |state| {
            let mut reloads =
                state.plugin_calls.iter().filter(|it| it["method"] == "_cowrite/reload");
            reloads.any(|call| call["params"]["uris"] == json!(uris)).then_some(())
        });
    }
}

impl State {
    pub(super) fn serve_plugin(&mut self, message: &Value) {
        let plugin = self.plugin.expect("only an editor that opts in is sent an extension");
        self.plugin_calls.push(message.clone());
        let (Some(client), Some(id)) = (&mut self.language_client, message.get("id")) else {
            return;
        };
        let named = message["params"]["uris"]
            .as_array()
            .map(|uris| uris.iter().map(path).collect::<Vec<_>>());
        let buffers = &mut self.buffers;
        let result = match plugin {
            Plugin::Silent => return,
            Plugin::Failing => {
                return client
                    .send(json!({"id": id, "error": {"code": -32603, "message": "broken"}}));
            }
            Plugin::Lagging if message["method"] == "_cowrite/save" => json!({"saved": []}),
            Plugin::Working if message["method"] == "_cowrite/save" => {
                named.iter().flatten().for_each(|path| buffers.save(path).expect("an open buffer"));
                json!({"saved": message["params"]["uris"]})
            }
            _ => {
                let is_all = named.is_none();
                let paths = named.unwrap_or_else(|| buffers.open.keys().cloned().collect());
                paths.iter().for_each(|path| _ = buffers.buffer(path));
                let files = paths.iter().map(|path| check(buffers, path, plugin));
                let files = files.filter(|file| !is_all || file["diagnostics"] != json!([]));
                json!({"files": files.collect::<Vec<_>>()})
            }
        };
        client.report(buffers, true);
        client.send(json!({"id": id, "result": result}));
    }
}

fn path(uri: &Value) -> PathBuf {
    uri.as_str().and_then(|it| Url::parse(it).ok()?.to_file_path().ok()).expect("a file URI")
}

fn check(buffers: &Buffers, path: &Path, plugin: Plugin) -> Value {
    let is_checked = path.extension().is_none_or(|it| it != "py" && it != "md");
    let Some(buffer) = buffers.open.get(path).filter(|_| is_checked) else {
        return json!({"uri": uri(path), "state": "unknown", "diagnostics": []});
    };
    let is_had =
        |word: &str| buffers.open.values().any(|it| it.text.contains(&format!("HAS {word}")));
    let found = buffer.text.lines().enumerate().filter_map(|(line, text)| {
        let marks = [("ERROR ", 1), ("NEEDS ", 1), ("WARN ", 2), ("HINT ", 4)].into_iter();
        let (message, severity) = marks
            .filter_map(|(mark, severity)| Some((text.split_once(mark)?.1, severity)))
            .find(|(message, _)| !is_had(message))?;
        let at = json!({"line": line, "character": 0});
        Some(json!({"range": {"start": at, "end": at}, "severity": severity, "source": "toy", "code": 7, "message": message}))
    });
    let state = if plugin == Plugin::Lagging { "stale" } else { "current" };
    json!({"uri": uri(path), "state": state, "diagnostics": found.collect::<Vec<_>>()})
}
