//! An editor's `cowrite lsp` process, which runs beside the agent over the same buffers.

use std::io::{BufRead, BufReader, Write};
use std::sync::{Arc, mpsc};
use std::thread;

use serde_json::{Value, json};

use super::connection::State;
use super::language_client::LanguageClient;
use super::process::{Process, Started};
use super::{Editor, lock};
use crate::lsp::read_frame;

impl Editor<'_> {
    /// Starts the language server, in place of any that runs, and opens every buffer in it.
    #[track_caller]
    pub fn restart_lsp(&self) {
        self.kill_lsp();
        let Started { process, mut stdin, stdout, stderr } = self.parent.start(self.world, "lsp");
        *lock(&self.language_server) = Some(process);
        self.connection.collect_stderr(stderr);

        let (outbox, outgoing) = mpsc::channel::<Value>();
        thread::spawn(move || {
            outgoing.iter().map(|message| message.to_string()).try_for_each(|body| {
                stdin.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
            })
        });
        let profile = self.connection.profile;
        let mut client = LanguageClient::new(profile, outbox);
        let mut params = profile.lsp_params(&self.world.uri(""));
        if self.connection.state().plugin.is_some() {
            let extensions = json!({"diagnostics": true, "save": true, "reload": true});
            params["capabilities"]["experimental"] = json!({"cowrite": extensions});
        }
        client.request("initialize", params);
        client.notify("initialized", json!({}));
        self.connection.change(|state| state.language_client = Some(client));

        let connection = Arc::clone(&self.connection);
        *lock(&self.language_reader) = Some(thread::spawn(move || {
            let mut stdout = BufReader::new(stdout);
            while stdout.fill_buf().is_ok_and(|bytes| !bytes.is_empty()) {
                let Ok(message) = read_frame(&mut stdout) else { break };
                connection.change(|state| state.serve_language_server(&message));
            }
        }));
        self.sync();
    }

    /// Ends the language server with SIGKILL, which leaves its socket behind.
    pub fn kill_lsp(&self) {
        if let Some(mut process) = lock(&self.language_server).take() {
            process.kill();
        }
        let outcome = lock(&self.language_reader).take().map(thread::JoinHandle::join);
        self.connection.state().language_client = None;
        assert!(
            !matches!(outcome, Some(Err(_))) || thread::panicking(),
            "the server sent nonsense"
        );
    }

    /// Stops the language server with SIGSTOP. [`Editor::sync`] cannot return until it thaws.
    #[cfg(unix)]
    #[track_caller]
    pub fn freeze_lsp(&self) {
        self.with_language_server(|process| process.signal("STOP"));
    }

    #[cfg(unix)]
    #[track_caller]
    pub fn thaw_lsp(&self) {
        self.with_language_server(|process| process.signal("CONT"));
    }

    #[track_caller]
    pub fn lsp_pid(&self) -> u32 {
        self.with_language_server(Process::id)
    }

    /// Waits until the language server, if there is one, has taken in all that happened so far.
    #[track_caller]
    pub fn sync(&self) {
        let id = self.connection.change(|state| {
            let client = state.language_client.as_mut()?;
            client.report(&mut state.buffers, true);
            // The server takes messages in order, and refuses this one at once.
            Some(client.request("test/ping", json!({})))
        });
        self.connection.wait("the language server to catch up", |state| {
            (state.language_client.as_ref().map(|client| client.answered) >= id).then_some(())
        });
    }

    /// While it debounces, the editor reports typing only on a save, on [`Editor::sync`], or once
    /// it has answered a request of the server's.
    #[track_caller]
    pub fn debounce(&self, is_debouncing: bool) {
        self.connection.change(|state| {
            state.language_client.as_mut().expect("a linked editor").is_debouncing = is_debouncing;
        });
    }

    /// The parameters of each `workspace/applyEdit` so far.
    pub fn workspace_edits(&self) -> Vec<Value> {
        self.connection.state().workspace_edits.clone()
    }

    #[track_caller]
    fn with_language_server<T>(&self, act: impl FnOnce(&Process) -> T) -> T {
        act(lock(&self.language_server).as_ref().expect("a running language server"))
    }
}

impl State {
    fn serve_language_server(&mut self, message: &Value) {
        if message["method"].as_str().is_some_and(|method| method.starts_with("_cowrite/")) {
            return self.serve_plugin(message);
        }
        let Some(client) = &mut self.language_client else { return };
        let Some(id) = message.get("id") else { return };
        let Some(method) = message["method"].as_str() else {
            client.answered = client.answered.max(id.as_u64().unwrap_or_default());
            return;
        };
        self.buffers.type_as_planned(method);
        client.report(&mut self.buffers, false);
        let mut result = Value::Null;
        if method == "workspace/applyEdit" {
            self.workspace_edits.push(message["params"].clone());
            result = client.apply_edit(&mut self.buffers, &message["params"]);
        }
        client.send(json!({"id": id, "result": result}));
        client.report(&mut self.buffers, true);
    }
}
