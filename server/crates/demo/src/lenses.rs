//! The editor's side of `cowrite lsp`.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, anyhow};
use serde_json::{Value, json};
use url::Url;

use crate::buffer::Buffer;
use crate::rpc::{Framing, Peer};

pub(crate) struct Lens {
    /// Counts from 0.
    pub(crate) line: u64,
    pub(crate) title: String,
}

pub(crate) struct LanguageServer {
    peer: Peer,
    version: u64,
}

impl LanguageServer {
    pub(crate) fn start(command: Command, project: &Path, buffer: &Buffer) -> Result<Self> {
        let mut peer = Peer::spawn(command, Framing::ContentLength)?;
        peer.request("initialize", json!({ "rootUri": uri(project)?, "capabilities": {} }))?;
        peer.notify("initialized", json!({}))?;
        let document = json!({
            "uri": uri(&buffer.path)?, "languageId": "python", "version": 0, "text": buffer.text,
        });
        peer.notify("textDocument/didOpen", json!({ "textDocument": document }))?;
        Ok(Self { peer, version: 0 })
    }

    /// Sends the buffer's text as it is now, and asks for its lenses.
    pub(crate) fn lenses(&mut self, buffer: &Buffer) -> Result<Vec<Lens>> {
        let uri = uri(&buffer.path)?;
        self.version += 1;
        let change = json!({
            "textDocument": { "uri": uri, "version": self.version },
            "contentChanges": [{ "text": buffer.text }],
        });
        self.peer.notify("textDocument/didChange", change)?;
        let lenses = self
            .peer
            .request("textDocument/codeLens", json!({ "textDocument": { "uri": uri } }))?;
        let read = |lens: &Value| {
            let title = lens["command"]["title"].as_str()?.to_owned();
            Some(Lens { line: lens["range"]["start"]["line"].as_u64()?, title })
        };
        Ok(lenses.as_array().into_iter().flatten().filter_map(read).collect())
    }
}

fn uri(path: &Path) -> Result<String> {
    Url::from_file_path(path)
        .map(String::from)
        .map_err(|()| anyhow!("{} has no URI", path.display()))
}
