//! One conversation in the editor's panel.

use std::sync::Arc;

use serde_json::{Value, json};

use super::connection::{Connection, State};
use super::editor::merged;
use super::transcript::{self, Entry, ToolCall};
use super::{Frame, Pending, Permission, RpcError, Sender};

pub struct Session {
    pub id: String,
    /// The result of the `session/new`, `session/load` or `session/resume` that opened it.
    pub opened: Value,
    connection: Arc<Connection>,
    /// The panel starts empty: it shows nothing from before this frame.
    first_frame: usize,
}

/// A prompt that is being answered.
#[must_use]
pub struct Turn(Pending);

impl Session {
    pub(super) fn new(
        connection: Arc<Connection>,
        id: String,
        opened: Value,
        first_frame: usize,
    ) -> Session {
        Session { id, opened, connection, first_frame }
    }

    /// Runs a whole turn, which must end with `end_turn`.
    #[track_caller]
    pub fn prompt(&self, text: &str) {
        self.start(text).finish();
    }

    /// Sends a prompt and does not wait.
    pub fn start(&self, text: &str) -> Turn {
        self.start_with(json!([{"type": "text", "text": text}]))
    }

    /// Sends a prompt of any content blocks and does not wait.
    pub fn start_with(&self, blocks: Value) -> Turn {
        Turn(self.request("session/prompt", json!({"prompt": blocks})))
    }

    /// Presses Stop. Permission requests stay unanswered; see [`Permission::dismiss`].
    pub fn cancel(&self) {
        let params = json!({"sessionId": self.id});
        self.connection
            .send(&json!({"jsonrpc": "2.0", "method": "session/cancel", "params": params}));
    }

    /// Waits for this session's next permission request or form.
    #[track_caller]
    pub fn permission(&self) -> Permission {
        self.connection.wait("a permission request", |state| self.take_permission(state))
    }

    /// As [`Session::permission`], but `None` if the turn ends first.
    #[track_caller]
    pub fn permission_during(&self, turn: &Turn) -> Option<Permission> {
        self.connection.wait("a permission request or the end of the turn", |state| {
            let permission = self.take_permission(state);
            (permission.is_some() || turn.0.reply(state).is_some()).then_some(permission)
        })
    }

    fn take_permission(&self, state: &mut State) -> Option<Permission> {
        let is_ours = |request: &Value| request["params"]["sessionId"] == self.id;
        let position = state.permissions.iter().position(is_ours)?;
        Some(Permission::new(Arc::clone(&self.connection), state.permissions.remove(position)))
    }

    /// Picks a value for `model`, `mode` or `effort`, and returns the new list of options.
    #[track_caller]
    pub fn set(&self, option: &str, value: &str) -> Value {
        let params = json!({"configId": option, "value": value});
        self.call("session/set_config_option", params)["configOptions"].take()
    }

    /// The value that an option's picker shows now.
    #[track_caller]
    pub fn option(&self, id: &str) -> String {
        let state = self.connection.state();
        let latest = self.frames(&state).rev().find_map(|frame| {
            let message = &frame.message;
            message["result"]
                .get("configOptions")
                .or(message["params"]["update"].get("configOptions"))
        });
        let options = latest.unwrap_or(&self.opened["configOptions"]).as_array();
        let option = options.into_iter().flatten().find(|option| option["id"] == id);
        let value = option.and_then(|option| option["currentValue"].as_str());
        value.unwrap_or_else(|| panic!("the session has no option {id}")).to_owned()
    }

    /// Sends a request about this session that must succeed.
    #[track_caller]
    pub fn call(&self, method: &str, params: Value) -> Value {
        self.request(method, params).result()
    }

    /// Sends a request with this session's id added to `params`.
    pub fn request(&self, method: &str, params: Value) -> Pending {
        Pending::send(&self.connection, method, merged(json!({"sessionId": self.id}), params))
    }

    /// What the panel shows, with chunks joined and each tool call in its latest state.
    pub fn transcript(&self) -> Vec<Entry> {
        transcript::fold(self.frames(&self.connection.state()))
    }

    /// The transcript, a line for each entry: `user: …`, `thought: …`, `agent: …`, `edit: failed`.
    pub fn story(&self) -> Vec<String> {
        self.transcript().iter().map(Entry::to_string).collect()
    }

    pub fn tool_calls(&self) -> Vec<ToolCall> {
        let call = |entry| if let Entry::Tool(call) = entry { Some(call) } else { None };
        self.transcript().into_iter().filter_map(call).collect()
    }

    /// Waits until a line of the story, or a tool call's output, contains `text`.
    #[track_caller]
    pub fn wait_to_see(&self, text: &str) {
        let shows = |entry: &Entry| {
            entry.to_string().contains(text)
                || matches!(entry, Entry::Tool(call) if call.output().contains(text))
        };
        self.connection.wait(&format!("{text:?} in the panel"), |state| {
            transcript::fold(self.frames(state)).iter().any(shows).then_some(())
        });
    }

    /// The updates of one kind, such as `usage_update`, that the editor has taken in.
    pub fn updates(&self, kind: &str) -> Vec<Value> {
        self.updates_in(&self.connection.state(), kind)
    }

    /// The plan on show, a line for each entry: `pending: …`.
    pub fn plan(&self) -> Vec<String> {
        let latest = self.updates("plan").pop().unwrap_or_default();
        let line = |entry: &Value| {
            ["status", "content"].map(|key| entry[key].as_str().unwrap_or_default()).join(": ")
        };
        latest["entries"].as_array().into_iter().flatten().map(line).collect()
    }

    /// Waits until there is an update of this kind, and returns the latest.
    #[track_caller]
    pub fn wait_for_update(&self, kind: &str) -> Value {
        self.connection.wait(kind, |state| self.updates_in(state, kind).pop())
    }

    fn updates_in(&self, state: &State, kind: &str) -> Vec<Value> {
        let updates = self.frames(state).map(|frame| &frame.message["params"]["update"]);
        updates.filter(|update| update["sessionUpdate"] == kind).cloned().collect()
    }

    /// The calls that name this session, and the agent's replies to them.
    fn frames<'a>(&self, state: &'a State) -> std::vec::IntoIter<&'a Frame> {
        let (mut frames, mut requests) = (Vec::new(), Vec::new());
        for frame in state.frames[self.first_frame..].iter().filter(|frame| !frame.was_dropped) {
            let Frame { sender, message, .. } = frame;
            let is_reply = *sender == Sender::Agent && message["method"].is_null();
            if message["params"]["sessionId"] == self.id {
                requests.extend(message.get("id").filter(|_| *sender == Sender::Editor));
                frames.push(frame);
            } else if is_reply && requests.contains(&&message["id"]) {
                frames.push(frame);
            }
        }
        frames.into_iter()
    }
}

impl Turn {
    /// The id of the `session/prompt` request.
    pub fn request_id(&self) -> u64 {
        self.0.id
    }

    /// Waits for the turn to end with `end_turn`.
    #[track_caller]
    pub fn finish(self) {
        assert_eq!(self.stop_reason(), "end_turn");
    }

    #[track_caller]
    pub fn stop_reason(self) -> String {
        self.0.result()["stopReason"].as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn outcome(self) -> Result<Value, RpcError> {
        self.0.outcome()
    }

    /// Waits for the turn to fail.
    #[track_caller]
    pub fn error(self) -> RpcError {
        self.0.error()
    }
}
