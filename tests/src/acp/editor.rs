//! One editor window with its agent process: requests, buffers and the process's end.

use std::path::Path;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};

use super::buffers::PlannedTyping;
use super::connection::{Connection, State};
use super::process::{Parent, Process};
use super::{Frame, Profile, RpcError, Sender, Session};
use crate::World;

/// Dropping it closes the agent's stdin, and the agent must then exit. If the test is failing, it
/// prints the frames and the agent's stderr.
pub struct Editor<'w> {
    pub(super) connection: Arc<Connection>,
    pub(super) world: &'w World,
    pub(super) parent: Parent,
    pub(super) language_server: Mutex<Option<Process>>,
    pub(super) language_reader: Mutex<Option<JoinHandle<()>>>,
}

/// A request whose reply may not have come yet.
#[must_use]
pub struct Pending {
    connection: Arc<Connection>,
    pub(super) id: u64,
    method: String,
}

impl<'w> Editor<'w> {
    /// Starts the agent and sends nothing. Most tests want [`World::editor`].
    pub fn spawn(world: &'w World, profile: Profile) -> Editor<'w> {
        Editor::spawn_under(Parent::TestProcess, world, profile)
    }

    /// As [`Editor::spawn`], under a parent process that no other editor shares. Needs Unix.
    pub fn spawn_separate(world: &'w World, profile: Profile) -> Editor<'w> {
        let parent = Parent::own(|words| {
            let mut command = world.command(&words[0]);
            Some(
                command
                    .args(&words[1..])
                    .current_dir(world.home())
                    .spawn()
                    .expect("a shell starts"),
            )
        });
        Editor::spawn_under(parent, world, profile)
    }

    /// As [`Editor::spawn`], but a real editor starts the agent: `launch` has it run a command.
    pub(crate) fn spawn_from(
        world: &'w World,
        profile: Profile,
        launch: impl FnOnce(&[String]),
    ) -> Editor<'w> {
        let parent = Parent::own(|words| {
            launch(words);
            None
        });
        Editor::spawn_under(parent, world, profile)
    }

    fn spawn_under(parent: Parent, world: &'w World, profile: Profile) -> Editor<'w> {
        let connection = Connection::open(parent.start(world, "acp"), profile);
        connection.state().buffers.roots.push(world.project());
        let (language_server, language_reader) = Default::default();
        Editor { connection, world, parent, language_server, language_reader }
    }

    /// Returns the result of `initialize`.
    #[track_caller]
    pub fn handshake(&self) -> Value {
        let profile = self.connection.profile;
        let agent = self.call("initialize", profile.initialize_params());
        if profile == Profile::CodeCompanion
            && let Some(method) = agent["authMethods"].get(0)
        {
            self.call("authenticate", json!({"methodId": method["id"]}));
        }
        agent
    }

    #[track_caller]
    pub fn new_session(&self) -> Session {
        self.new_session_with(json!({}))
    }

    /// `params` add to or replace the usual ones, as in `json!({"cwd": world.path("app")})`.
    #[track_caller]
    pub fn new_session_with(&self, params: Value) -> Session {
        let session = self.open_session("session/new", params);
        if self.connection.profile == Profile::JetBrains {
            session.call("session/set_model", json!({"modelId": session.option("model")}));
        }
        session
    }

    #[track_caller]
    pub fn load_session(&self, id: &str) -> Session {
        self.open_session("session/load", json!({"sessionId": id}))
    }

    #[track_caller]
    pub fn resume_session(&self, id: &str) -> Session {
        self.open_session("session/resume", json!({"sessionId": id}))
    }

    #[track_caller]
    fn open_session(&self, method: &str, overrides: Value) -> Session {
        let params = merged(json!({"cwd": self.world.project(), "mcpServers": []}), overrides);
        let first_frame = {
            let mut state = self.connection.state();
            let extra = params["additionalDirectories"].as_array().into_iter().flatten();
            let roots = extra.chain([&params["cwd"]]).filter_map(Value::as_str);
            state.buffers.roots.extend(roots.map(Into::into));
            state.frames.len()
        };
        let opened = self.call(method, params.clone());
        let id = opened["sessionId"].as_str().or(params["sessionId"].as_str());
        let id = id.expect("the session has an id").to_owned();
        Session::new(Arc::clone(&self.connection), id, opened, first_frame)
    }

    /// Sends a request that must succeed, and returns its result.
    #[track_caller]
    pub fn call(&self, method: &str, params: Value) -> Value {
        self.request(method, params).result()
    }

    pub fn request(&self, method: &str, params: Value) -> Pending {
        Pending::send(&self.connection, method, params)
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.connection.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Writes any bytes to the agent's stdin, and adds no newline.
    pub fn send_raw(&self, bytes: &[u8]) {
        let message = serde_json::from_slice(bytes)
            .unwrap_or_else(|_| String::from_utf8_lossy(&bytes[..bytes.len().min(200)]).into());
        self.connection.send_bytes(bytes, message);
    }

    /// From now on the user allows each permission request, once.
    pub fn allow_everything(&self) {
        self.connection.state().allows_everything = true;
    }

    /// The text on the user's screen. Opens the file if it is not open.
    #[track_caller]
    pub fn buffer(&self, path: impl AsRef<Path>) -> String {
        self.edit(path, |text| text.clone())
    }

    /// Changes a buffer and does not save it. The file need not exist.
    #[track_caller]
    pub fn edit<T>(&self, path: impl AsRef<Path>, edit: impl FnOnce(&mut String) -> T) -> T {
        let path = self.world.path(path);
        // The language server hears of the file as it was opened, and then of the change.
        self.connection.change(|it| it.buffers.buffer(&path).map(drop)).expect("a text file");
        self.connection.change(|it| edit(&mut it.buffers.buffer(&path).expect("a text file").text))
    }

    /// Changes a buffer once, just before the editor next serves `method` for either process.
    pub fn type_before(
        &self,
        method: &str,
        path: impl AsRef<Path>,
        edit: impl FnOnce(&mut String) + Send + 'static,
    ) {
        let (method, path, edit) = (method.to_owned(), self.world.path(path), Box::new(edit));
        self.connection.state().buffers.planned_typing.push(PlannedTyping { method, path, edit });
    }

    /// Drops what [`Editor::type_before`] has not typed yet.
    pub fn forget_planned_typing(&self) {
        self.connection.state().buffers.planned_typing.clear();
    }

    /// Types `typed` after the first `anchor` in a buffer. An empty anchor is the start.
    #[track_caller]
    pub fn type_after(&self, path: impl AsRef<Path>, anchor: &str, typed: &str) {
        self.edit(path, |text| {
            let start = text.find(anchor).unwrap_or_else(|| panic!("no {anchor:?} in {text:?}"));
            text.insert_str(start + anchor.len(), typed);
        });
    }

    #[track_caller]
    pub fn save(&self, path: impl AsRef<Path>) {
        let path = self.world.path(path);
        self.connection.change(|state| state.buffers.save(&path)).expect("the buffer saves");
    }

    /// Closes a buffer, and discards its unsaved text.
    pub fn close(&self, path: impl AsRef<Path>) {
        self.connection.change(|state| state.buffers.open.remove(&self.world.path(path)));
    }

    /// Reloads each buffer that has no unsaved text. Otherwise one reloads when it is next used.
    pub fn notice_disk(&self) {
        let paths: Vec<_> = self.connection.state().buffers.open.keys().cloned().collect();
        for path in paths {
            self.buffer(path);
        }
    }

    pub fn format_on_save(&self, format: fn(&str) -> String) {
        self.connection.state().buffers.format_on_save = Some(format);
    }

    /// While it lags, the editor's open buffers do not follow changes on disk.
    pub fn lag_behind_disk(&self, is_lagging: bool) {
        self.connection.state().buffers.is_lagging = is_lagging;
    }

    /// Opts into versioned writes, as the VS Code extension does.
    pub fn give_versions(&self) {
        self.connection.state().buffers.gives_versions = true;
    }

    pub fn frames(&self) -> Vec<Frame> {
        self.connection.state().frames.clone()
    }

    /// The parameters of each `method` call from the agent so far, such as `fs/write_text_file`.
    pub fn received(&self, method: &str) -> Vec<Value> {
        let is_match =
            |frame: &Frame| frame.sender == Sender::Agent && frame.message["method"] == method;
        self.frames()
            .into_iter()
            .filter(is_match)
            .map(|mut it| it.message["params"].take())
            .collect()
    }

    /// Waits for the first message from the agent, past or future, that `is_wanted`.
    #[track_caller]
    pub fn wait_for(&self, what: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        self.connection.wait(what, |state| {
            let from_agent = state.frames.iter().filter(|frame| frame.sender == Sender::Agent);
            from_agent.map(|frame| &frame.message).find(|message| is_wanted(message)).cloned()
        })
    }

    /// What the agent and its language server have logged so far.
    pub fn stderr(&self) -> String {
        self.connection.wait("stderr", |state| Some(state.stderr.clone()))
    }

    #[track_caller]
    pub fn wait_for_stderr(&self, text: &str) {
        let what = format!("{text:?} on stderr");
        self.connection.wait(&what, |state| state.stderr.contains(text).then_some(()));
    }

    pub fn pid(&self) -> u32 {
        self.connection.pid()
    }

    /// Ends the agent as Zed does, with SIGKILL. What it had printed stays readable.
    #[track_caller]
    pub fn kill(&self) {
        self.connection.kill();
        self.connection.wait_for_exit();
    }

    /// Closes the agent's stdin and waits for it to exit.
    #[track_caller]
    pub fn quit(&self) -> ExitStatus {
        self.connection.close_stdin();
        self.connection.wait_for_exit()
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        /// Also runs when it is `quit` that fails.
        struct Cleanup<'a>(&'a Connection);

        impl Drop for Cleanup<'_> {
            fn drop(&mut self) {
                self.0.kill();
                if thread::panicking() {
                    eprintln!("{}", self.0.report());
                }
            }
        }

        let _cleanup = Cleanup(&self.connection);
        self.kill_lsp();
        if !thread::panicking() {
            self.quit();
        }
    }
}

impl Pending {
    pub(super) fn send(connection: &Arc<Connection>, method: &str, params: Value) -> Pending {
        let id = {
            let mut state = connection.state();
            state.next_id += 1;
            state.next_id - 1
        };
        connection.send(&connection.profile.request(id, method, params));
        Pending { connection: Arc::clone(connection), id, method: method.to_owned() }
    }

    pub(super) fn reply<'a>(&self, state: &'a State) -> Option<&'a Value> {
        let has_our_id = |frame: &&Frame| {
            let Frame { sender, message, .. } = frame;
            message["id"] == self.id && (*sender == Sender::Agent) == message["method"].is_null()
        };
        // The search ends at the request itself.
        let latest = state.frames.iter().rfind(has_our_id)?;
        (latest.sender == Sender::Agent).then_some(&latest.message)
    }

    #[track_caller]
    pub fn outcome(self) -> Result<Value, RpcError> {
        let mut reply = self
            .connection
            .wait(&format!("the reply to {}", self.method), |state| self.reply(state).cloned());
        match reply.get("error") {
            None => Ok(reply["result"].take()),
            Some(error) => Err(RpcError {
                code: error["code"].as_i64().unwrap_or_default(),
                message: error["message"].as_str().unwrap_or_default().to_owned(),
                data: error["data"].clone(),
            }),
        }
    }

    #[track_caller]
    pub fn result(self) -> Value {
        self.outcome().expect("the request should succeed")
    }

    #[track_caller]
    pub fn error(self) -> RpcError {
        self.outcome().expect_err("the request should fail")
    }
}

/// `base` with each key of `overrides` that is not null.
pub(super) fn merged(mut base: Value, overrides: Value) -> Value {
    for (key, value) in overrides.as_object().into_iter().flatten() {
        if !value.is_null() {
            base[key] = value.clone();
        }
    }
    base
}
