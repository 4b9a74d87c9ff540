//! The agent's process, and the record of all that passed between it and the editor.
//!
//! Every wait is a condition on that record. A wait that cannot end fails the test with the
//! frames and the agent's stderr.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::ExitStatus;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::buffers::Buffers;
use super::language_client::LanguageClient;
use super::process::{Process, Started};
use super::referee::Referee;
use super::{Profile, lock, permission, schema};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sender {
    Editor,
    Agent,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub sender: Sender,
    /// A line that is not JSON is kept as a string.
    pub message: Value,
    /// The editor was not listening yet, so the user never saw this update.
    pub was_dropped: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RpcError {
    pub code: i64,
    pub message: String,
    pub data: Value,
}

impl RpcError {
    pub(super) fn new(code: i64, message: impl Into<String>) -> RpcError {
        RpcError { code, message: message.into(), data: Value::Null }
    }
}

impl From<io::Error> for RpcError {
    fn from(error: io::Error) -> RpcError {
        RpcError::new(-32603, error.to_string())
    }
}

pub(super) struct Connection {
    pub(super) profile: Profile,
    child: Mutex<Process>,
    /// Locked before `state`, so that frames are recorded in the order in which they are sent.
    stdin: Mutex<Option<Box<dyn Write + Send>>>,
    state: Mutex<State>,
    changed: Condvar,
}

pub(super) struct State {
    pub(super) frames: Vec<Frame>,
    pub(super) buffers: Buffers,
    pub(super) language_client: Option<LanguageClient>,
    pub(super) workspace_edits: Vec<Value>,
    pub(super) plugin: Option<super::Plugin>,
    pub(super) plugin_calls: Vec<Value>,
    pub(super) stderr: String,
    /// Permission requests that the test has not taken yet.
    pub(super) permissions: Vec<Value>,
    pub(super) allows_everything: bool,
    pub(super) next_id: u64,
    referee: Referee,
    breach: Option<String>,
    deaf_until: HashMap<String, Instant>,
    was_killed: bool,
    has_hung_up: bool,
}

impl Connection {
    pub(super) fn open(agent: Started, profile: Profile) -> Arc<Connection> {
        schema::require();
        let Started { process, stdin, stdout, stderr } = agent;
        let connection = Arc::new(Connection {
            profile,
            stdin: Mutex::new(Some(stdin)),
            child: Mutex::new(process),
            state: Mutex::new(State {
                frames: Vec::new(),
                buffers: Buffers::new(profile),
                language_client: None,
                workspace_edits: Vec::new(),
                plugin: None,
                plugin_calls: Vec::new(),
                stderr: String::new(),
                permissions: Vec::new(),
                allows_everything: false,
                next_id: profile.first_request_id(),
                referee: Referee::default(),
                breach: None,
                deaf_until: HashMap::new(),
                was_killed: false,
                has_hung_up: false,
            }),
            changed: Condvar::new(),
        });

        let this = Arc::clone(&connection);
        thread::spawn(move || {
            for_each_line(stdout, |line| this.receive(line));
            this.change(|state| state.has_hung_up = true);
        });
        connection.collect_stderr(stderr);
        connection
    }

    pub(super) fn collect_stderr(self: &Arc<Self>, stderr: Box<dyn Read + Send>) {
        let this = Arc::clone(self);
        thread::spawn(move || {
            for_each_line(stderr, |line| {
                this.change(|state| state.stderr += &String::from_utf8_lossy(line));
            });
        });
    }

    pub(super) fn pid(&self) -> u32 {
        lock(&self.child).id()
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(super) fn send(&self, message: &Value) {
        self.send_bytes(format!("{message}\n").as_bytes(), message.clone());
    }

    /// Writes `bytes`, and records them as `message`.
    pub(super) fn send_bytes(&self, bytes: &[u8], message: Value) {
        let mut stdin = lock(&self.stdin);
        self.change(|state| {
            state.referee.editor_sent(&message);
            // A user who acts on a session has it on screen, so the editor is listening by now.
            state.deaf_until.remove(message["params"]["sessionId"].as_str().unwrap_or_default());
            state.frames.push(Frame { sender: Sender::Editor, message, was_dropped: false });
        });
        if let Some(stdin) = stdin.as_mut() {
            // If the agent has died, the next wait says so, and with its stderr.
            stdin.write_all(bytes).ok();
        }
    }

    pub(super) fn reply(&self, id: &Value, outcome: Result<Value, RpcError>) {
        self.send(&match outcome {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(RpcError { code, message, .. }) => {
                json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
            }
        });
    }

    /// Blocks until `find` yields a value.
    #[track_caller]
    pub(super) fn wait<T>(&self, what: &str, mut find: impl FnMut(&mut State) -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        let mut state = self.state();
        let failure = loop {
            if let Some(breach) = &state.breach {
                break format!("the agent broke the protocol: {breach}");
            }
            if let Some(found) = find(&mut state) {
                return found;
            }
            if state.has_hung_up {
                break format!("the agent ended before {what}");
            }
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                break format!("gave up waiting for {what}");
            };
            state =
                self.changed.wait_timeout(state, left).unwrap_or_else(PoisonError::into_inner).0;
        };
        panic!("{failure}");
    }

    pub(super) fn close_stdin(&self) {
        lock(&self.stdin).take();
    }

    pub(super) fn kill(&self) {
        self.state().was_killed = true;
        lock(&self.child).kill();
    }

    /// Waits until the process has ended and all that it printed has been checked.
    #[track_caller]
    pub(super) fn wait_for_exit(&self) -> ExitStatus {
        self.wait("the agent to exit", |state| state.has_hung_up.then_some(()));
        lock(&self.child).wait()
    }

    /// The exchange so far, for a person to read.
    pub(super) fn report(&self) -> String {
        let state = self.state();
        let mut report = format!("--- frames ({:?}) ---\n", self.profile);
        for frame in &state.frames {
            let arrow = if frame.sender == Sender::Editor { "->" } else { "<-" };
            writeln!(report, "{arrow} {:.700}", frame.message.to_string()).ok();
        }
        report + "--- stderr ---\n" + &state.stderr
    }

    /// Changes the state, tells the language server of it, and wakes whoever waits.
    pub(super) fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let state = &mut *self.state();
        let result = change(state);
        if let Some(client) = &mut state.language_client {
            client.report(&mut state.buffers, false);
        }
        self.changed.notify_all();
        result
    }

    fn receive(&self, line: &[u8]) {
        let arrival = Instant::now();
        let message = serde_json::from_slice(line)
            .unwrap_or_else(|_| Value::from(String::from_utf8_lossy(line)));
        let answer = self.change(|state| {
            let was_cut_short = state.was_killed && !line.ends_with(b"\n");
            if was_cut_short {
                return None;
            }
            state.record(&message, arrival, self.profile);
            state.serve(&message, self.profile)
        });
        if let Some(answer) = answer {
            self.reply(&message["id"], answer);
        }
    }
}

impl State {
    fn record(&mut self, message: &Value, arrival: Instant, profile: Profile) {
        if self.referee.method_answered_by(message) == Some("session/new")
            && let Some(session) = message["result"]["sessionId"].as_str()
        {
            self.deaf_until.insert(session.to_owned(), arrival + profile.deaf_period());
        }
        if let Err(breach) = self.referee.agent_sent(message) {
            self.breach.get_or_insert(format!("{breach}\n{message}"));
        }
        let session = message["params"]["sessionId"].as_str().unwrap_or_default();
        let was_dropped = self.deaf_until.get(session).is_some_and(|until| arrival < *until);
        self.frames.push(Frame { sender: Sender::Agent, message: message.clone(), was_dropped });
    }

    /// The answer to a request that needs no user.
    fn serve(&mut self, message: &Value, profile: Profile) -> Option<Result<Value, RpcError>> {
        let (_, method) = message.get("id").zip(message["method"].as_str())?;
        let params = &message["params"];
        self.buffers.type_as_planned(method);
        match method {
            "fs/read_text_file" => Some(self.buffers.read(params)),
            "fs/write_text_file" => Some(self.buffers.write(params)),
            "session/request_permission" if self.allows_everything => {
                Some(permission::selection(params, "allow_once"))
            }
            "session/request_permission" | "elicitation/create" => {
                self.permissions.push(message.clone());
                None
            }
            _ if profile == Profile::CodeCompanion => None,
            _ => Some(Err(RpcError::new(-32601, "Method not found"))),
        }
    }
}

fn for_each_line(pipe: impl Read, mut visit: impl FnMut(&[u8])) {
    let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
    while pipe.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        visit(&line);
        line.clear();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn run_as_agent(script: &str) {
        let agent = Started::child(std::process::Command::new("sh").args(["-c", script]));
        Connection::open(agent, Profile::Plain).wait_for_exit();
    }

    #[test]
    fn logging_to_stderr_passes() {
        run_as_agent("echo starting >&2");
    }

    #[test]
    #[should_panic(expected = "stdout carries something other than JSON-RPC")]
    fn logging_to_stdout_fails_the_test() {
        run_as_agent("echo starting");
    }
}
