//! The editors that the kit can play. How each treats files is in `buffers`.

use std::time::Duration;

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// Reads from buffers. Merges a write against the text it last served, then saves. Drops the
    /// updates that closely follow a `session/new` reply.
    Zed,
    /// Adds a `type` key to its requests, and needs `session/set_model` after `session/new`.
    /// What its file methods do is not known, so they follow the specification.
    JetBrains,
    /// Reads from disk. A write replaces the buffer, unsaved text included, and answers `null`.
    /// Authenticates on every connection, and reports a rejection as `cancelled`.
    CodeCompanion,
    /// Has no capabilities and no quirks.
    Plain,
}

impl Profile {
    pub const ALL: [Profile; 4] =
        [Profile::Zed, Profile::JetBrains, Profile::CodeCompanion, Profile::Plain];

    pub fn initialize_params(self) -> Value {
        let fs = json!({"readTextFile": true, "writeTextFile": true});
        let (name, version, capabilities) = match self {
            Profile::Zed => {
                let meta = json!({"terminal_output": true, "terminal-auth": true});
                let asks = json!({"form": {}, "url": {}});
                (
                    "zed",
                    "0.226.4",
                    json!({"fs": fs, "terminal": true, "elicitation": asks, "_meta": meta}),
                )
            }
            Profile::JetBrains => {
                ("JetBrains.IntelliJ IDEA", "2026.2", json!({"fs": fs, "terminal": false}))
            }
            Profile::CodeCompanion => ("CodeCompanion.nvim", "1.0.0", json!({"fs": fs})),
            Profile::Plain => ("plain", "1.0.0", json!({})),
        };
        json!({
            "protocolVersion": 1,
            "clientCapabilities": capabilities,
            "clientInfo": {"name": name, "version": version},
        })
    }

    /// The parameters of the language server's `initialize`.
    pub(super) fn lsp_params(self, root_uri: &str) -> Value {
        let name = match self {
            Profile::Zed => "Zed",
            Profile::JetBrains => "IntelliJ IDEA",
            Profile::CodeCompanion => "Neovim",
            Profile::Plain => "plain",
        };
        // Neovim honours `documentChanges` without saying so.
        let edits = match self {
            Profile::CodeCompanion => json!({"resourceOperations": ["rename", "create", "delete"]}),
            _ => json!({"documentChanges": true}),
        };
        json!({
            "clientInfo": {"name": name},
            "rootUri": root_uri,
            "workspaceFolders": [{"uri": root_uri, "name": "project"}],
            "capabilities": {"workspace": {"applyEdit": true, "workspaceEdit": edits}},
        })
    }

    pub(super) fn request(self, id: u64, method: &str, params: Value) -> Value {
        let mut request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        if self == Profile::JetBrains {
            request["type"] = json!("com.agentclientprotocol.rpc.JsonRpcRequest");
        }
        request
    }

    pub(super) fn first_request_id(self) -> u64 {
        u64::from(self != Profile::Zed)
    }

    /// How long after a `session/new` reply the editor still drops that session's updates.
    pub(super) fn deaf_period(self) -> Duration {
        Duration::from_millis(if self == Profile::Zed { 50 } else { 0 })
    }
}
