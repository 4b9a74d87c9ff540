//! The editor's side of `cowrite lsp`: it reports the buffers, and serves `workspace/applyEdit`.
//!
//! Columns count UTF-16 units, and texts go out with the file's own line ends in Neovim only.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use serde_json::{Value, json};
use url::Url;

use super::Profile;
use super::buffers::{Buffer, Buffers, difference, merge};

pub(super) struct LanguageClient {
    profile: Profile,
    /// A thread does the writing, so that a frozen server does not freeze the editor.
    outbox: mpsc::Sender<Value>,
    /// The texts that the server has been sent of each document. Oldest first.
    sent: HashMap<PathBuf, Vec<String>>,
    requests: u64,
    pub(super) answered: u64,
    pub(super) is_debouncing: bool,
}

impl LanguageClient {
    pub(super) fn new(profile: Profile, outbox: mpsc::Sender<Value>) -> LanguageClient {
        let sent = HashMap::new();
        LanguageClient { profile, outbox, sent, requests: 0, answered: 0, is_debouncing: false }
    }

    /// Returns the id. `answered` reaches it when the reply has come.
    pub(super) fn request(&mut self, method: &str, params: Value) -> u64 {
        self.requests += 1;
        self.send(json!({"id": self.requests, "method": method, "params": params}));
        self.requests
    }

    pub(super) fn notify(&self, method: &str, params: Value) {
        self.send(json!({"method": method, "params": params}));
    }

    pub(super) fn send(&self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        // Nobody is listening if the server was killed.
        _ = self.outbox.send(message);
    }

    /// Tells the server what has happened to the buffers. Unless `flush`, typing may be held back.
    pub(super) fn report(&mut self, buffers: &mut Buffers, flush: bool) {
        let closed = self.sent.extract_if(|path, _| !buffers.open.contains_key(path));
        for (path, _) in closed.collect::<Vec<_>>() {
            self.notify("textDocument/didClose", json!({"textDocument": {"uri": uri(&path)}}));
        }
        for (path, buffer) in &mut buffers.open {
            let was_saved = std::mem::take(&mut buffer.has_unreported_save);
            let was_reloaded = std::mem::take(&mut buffer.has_unreported_reload);
            let document = json!({"textDocument": {"uri": uri(path)}});
            if !self.sent.contains_key(path) {
                self.sent.insert(path.clone(), vec![buffer.text.clone()]);
                self.report_open(path, buffer);
            } else if was_reloaded && self.profile == Profile::CodeCompanion {
                // Neovim reopens a document that it reloads.
                self.notify("textDocument/didClose", document.clone());
                self.sent.entry(path.clone()).or_default().push(buffer.text.clone());
                self.report_open(path, buffer);
            } else if flush || was_saved || was_reloaded || !self.is_debouncing {
                self.report_change(path, buffer);
            }
            if was_saved {
                self.notify("textDocument/didSave", document);
            }
        }
    }

    fn report_open(&self, path: &Path, buffer: &Buffer) {
        let document = json!({
            "uri": uri(path),
            "languageId": "",
            "version": self.version(self.sent[path].len() - 1),
            "text": self.with_line_ends(&buffer.text, buffer),
        });
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    fn report_change(&mut self, path: &Path, buffer: &Buffer) {
        let versions = &self.sent[path];
        let Some(old) = versions.last().filter(|old| **old != buffer.text) else { return };
        let (range, text) = difference(old, &buffer.text);
        let range = json!({"start": position(old, range.start), "end": position(old, range.end)});
        let params = json!({
            "textDocument": {"uri": uri(path), "version": self.version(versions.len())},
            "contentChanges": [{"range": range, "text": self.with_line_ends(text, buffer)}],
        });
        self.notify("textDocument/didChange", params);
        self.sent.entry(path.to_owned()).or_default().push(buffer.text.clone());
    }

    /// Neovim opens a document at 0 and then uses `b:changedtick`, which is never 1.
    fn version(&self, index: usize) -> usize {
        if self.profile == Profile::CodeCompanion { 2 * index } else { index }
    }

    fn with_line_ends(&self, text: &str, buffer: &Buffer) -> String {
        let is_crlf = buffer.uses_crlf && self.profile == Profile::CodeCompanion;
        text.replace('\n', if is_crlf { "\r\n" } else { "\n" })
    }

    /// The result of `workspace/applyEdit`. No editor saves after one.
    pub(super) fn apply_edit(&self, buffers: &mut Buffers, params: &Value) -> Value {
        let changes = params["edit"]["documentChanges"].as_array();
        for (index, change) in changes.expect("a versioned edit").iter().enumerate() {
            let document = &change["textDocument"];
            let path =
                document["uri"].as_str().and_then(|it| Url::parse(it).ok()?.to_file_path().ok());
            let path = path.expect("a file URI");
            let versions = self.sent.get(&path).map(Vec::as_slice).unwrap_or_default();
            let live = &mut buffers.buffer(&path).expect("a text file").text;
            let version = document["version"].as_u64().map(|version| version as usize);
            let reported = versions.len().saturating_sub(1);
            let is_ahead = versions.last().is_some_and(|text| text != live);
            let current = self.version(reported + usize::from(is_ahead));
            let is_stale = version.is_some_and(|version| version < current);
            let base = version.and_then(|version| versions.get(version));
            *live = match (self.profile, base) {
                _ if !is_stale => edited(live, &change["edits"]),
                // Neovim checks neither version 0 nor later entries, and skips in silence.
                (Profile::CodeCompanion, _) if version == Some(0) || index > 0 => {
                    edited(live, &change["edits"])
                }
                (Profile::CodeCompanion, _) => continue,
                (Profile::Zed, Some(base)) => merge(base, live, &edited(base, &change["edits"])),
                _ => return json!({"applied": false, "failureReason": "the document has changed"}),
            };
        }
        json!({"applied": true})
    }
}

pub(super) fn uri(path: &Path) -> String {
    Url::from_file_path(path).expect("an absolute path").into()
}

fn edited(text: &str, edits: &Value) -> String {
    let mut edits: Vec<_> = (edits.as_array().into_iter().flatten())
        .map(|edit| {
            let [start, end] = ["start", "end"].map(|key| offset(text, &edit["range"][key]));
            (start..end, edit["newText"].as_str().unwrap_or_default().replace("\r\n", "\n"))
        })
        .collect();
    edits.sort_by_key(|(range, _)| range.start);
    let mut text = text.to_owned();
    for (range, new) in edits.into_iter().rev() {
        text.replace_range(range, &new);
    }
    text
}

fn position(text: &str, offset: usize) -> Value {
    let line = text[..offset].rsplit('\n').next().unwrap_or_default();
    json!({"line": text[..offset].matches('\n').count(), "character": line.encode_utf16().count()})
}

/// A position past the end of its line, or of the text, is that end.
fn offset(text: &str, position: &Value) -> usize {
    let number = |key: &str| position[key].as_u64().expect("a position") as usize;
    let start: usize = text.split_inclusive('\n').take(number("line")).map(str::len).sum();
    let mut units = 0;
    let before = text[start..].chars().take_while(|character| {
        units += character.len_utf16();
        *character != '\n' && units <= number("character")
    });
    start + before.map(char::len_utf8).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends "one" and then "😀 one", types in front, and applies an edit of `one` in `version`.
    fn race(profile: Profile, version: usize) -> (Value, String) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new");
        let mut buffers = Buffers::new(profile);
        let mut client = LanguageClient::new(profile, mpsc::channel().0);
        let texts = ["one\n", "😀 one\n"];
        for text in texts {
            buffers.buffer(&path).unwrap().text = text.into();
            client.report(&mut buffers, true);
        }
        buffers.buffer(&path).unwrap().text.insert_str(0, "top\n");

        let [start, end] = ["one", "\n"].map(|it| texts[version].find(it).unwrap());
        let [start, end] = [start, end].map(|offset| position(texts[version], offset));
        let edits = json!([{"range": {"start": start, "end": end}, "newText": "two"}]);
        let change =
            json!({"textDocument": {"uri": uri(&path), "version": version}, "edits": edits});
        let result =
            client.apply_edit(&mut buffers, &json!({"edit": {"documentChanges": [change]}}));
        (result["applied"].clone(), buffers.buffer(&path).unwrap().text.clone())
    }

    #[test]
    fn each_editor_treats_a_stale_edit_in_its_own_way() {
        assert_eq!(race(Profile::Zed, 1), (json!(true), "top\n😀 two\n".into()));
        assert_eq!(race(Profile::Plain, 1), (json!(false), "top\n😀 one\n".into()));
        assert_eq!(race(Profile::CodeCompanion, 1), (json!(true), "top\n😀 one\n".into()));
        assert_eq!(race(Profile::CodeCompanion, 0), (json!(true), "two\n😀 one\n".into()));
    }
}
