//! A deleted project, damaged or newer files, and a client that stops reading.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};

use cowrite_tests::acp::Profile;
use cowrite_tests::model::{Gate, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

use crate::files::{call, edit, write};

fn only_file(folder: PathBuf, extension: &str) -> PathBuf {
    let mut files = folder.read_dir().expect("a folder").flatten().map(|entry| entry.path());
    files.find(|file| file.extension().is_some_and(|it| it == extension)).expect("such a file")
}

#[test]
fn a_deleted_project_ends_the_turn_is_not_made_again_and_can_be_put_back() {
    let world = World::new().with_files([("a", "old\n")]);
    world.configure("mode = 'accept-edits'");
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let (gate, (tool, arguments)) = (Gate::new(), write("src/new", "text\n"));
    world.model.script([Reply::text("Well").hold(&gate).and_call(tool, arguments.clone())]);
    let turn = session.start("Add a file");
    session.wait_to_see("Well");

    fs::remove_dir_all(world.project()).unwrap();
    gate.release();

    let gone = format!("{}, is gone", world.project().display());
    assert_contains!(turn.error().message, gone);
    assert_contains!(session.start("Hello?").error().message, gone);
    assert!(!world.project().exists());

    world.model.script([Reply::text("Still here.")]);
    session.prompt("/mode chat");
    session.prompt("/retry");
    session.prompt("/mode accept-edits");
    fs::create_dir(world.project()).unwrap();
    call(&world, &session, (tool, arguments));
    assert_eq!(world.read("src/new"), "text\n");
}

#[cfg(unix)]
#[test]
fn a_command_in_a_deleted_folder_says_so() {
    let world = World::new();
    for command in ["run Hi", "verify", "graph find x", "trust"] {
        let script = format!("mkdir gone && cd gone && rmdir ../gone && exec \"$0\" {command}");
        let output =
            world.command("sh").args(["-c", &script]).arg(cowrite_tests::binary()).output();
        let output = output.unwrap();
        assert!(!output.status.success(), "{command}");
        assert_contains!(String::from_utf8_lossy(&output.stderr), "in the current folder");
    }
}

#[test]
fn a_damaged_line_is_named_and_kept_and_the_edits_after_it_can_be_undone() {
    let world = World::new().with_files([("a", "old\n")]);
    world.configure("mode = 'accept-edits'");
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    call(&world, &session, edit("a", "old", "new"));
    session.call("session/close", json!({}));
    let log = only_file(world.cowrite_home().join("sessions"), "jsonl");
    let damaged = world.read(&log).replacen("{\"journal\"", "\0\0 damage\n{\"journal\"", 1);
    world.write(&log, &damaged);

    let session = editor.load_session(&session.id);
    session.prompt("/undo");

    assert_contains!(session.story().join("\n"), "damaged lines (1), which were skipped");
    assert_eq!(world.read("a"), "old\n");
    assert!(world.read(&log).starts_with(&damaged));
}

#[test]
fn a_log_that_is_altered_under_its_session_undoes_nothing() {
    let world = World::new().with_files([("a", "old\n")]);
    world.configure("mode = 'accept-edits'");
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    call(&world, &session, edit("a", "old", "new"));
    let log = only_file(world.cowrite_home().join("sessions"), "jsonl");
    world.write(&log, world.read(&log).replace("{\"journal\"", "{\"damaged\""));

    session.prompt("/undo");

    assert_contains!(session.story().pop().unwrap(), "was altered while its session was open");
    assert_eq!(world.read("a"), "new\n");
}

#[test]
fn a_damaged_graph_cache_is_named_once_and_changes_no_answer() {
    let world = World::new().with_files([("a.py", "def rate(): pass\n")]);
    let search = || {
        let output = world.cowrite().args(["graph", "find", "rate"]).output().unwrap();
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
    };
    let [answer, _] = search();
    assert_contains!(answer, "a.py");
    let cache = only_file(world.cowrite_home().join("cache/graph"), "facts");
    world.write(&cache, &world.read_bytes(&cache)[..30]);

    let [again, warning] = search();

    assert_eq!(again, answer);
    assert_contains!(warning, "its cache is damaged");
    assert_eq!(search(), [answer, String::new()]);
}

#[test]
fn permissions_from_a_newer_version_are_never_overwritten() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    editor.new_session().prompt("/permissions revoke all");
    let file = only_file(world.cowrite_home().join("permissions"), "json");
    let newer = r#"{"format": 2, "laid out": "differently"}"#;
    world.write(&file, newer);

    let session = editor.new_session();
    session.prompt("/permissions revoke all");

    assert_contains!(session.story().pop().unwrap(), "from a newer Cowrite. Update Cowrite.");
    assert_eq!(world.read(&file), newer);
}

const EDITS: usize = 8;

/// A client that has sent a prompt and reads no more. Each edit of the turn draws 600 KB.
struct Deaf {
    agent: Child,
    frames: BufReader<ChildStdout>,
    session: Value,
}

impl Deaf {
    /// Returns once the agent has said that it waits.
    fn start(world: &World) -> Self {
        world.configure("mode = 'accept-edits'");
        world.write("a", format!("step 0\n{}", format!("{}\n", "x".repeat(999)).repeat(300)));
        world.model.script((0..EDITS).map(|step| {
            let (tool, change) = edit("a", &format!("step {step}"), &format!("step {}", step + 1));
            Reply::call(tool, change)
        }));
        let mut command = world.cowrite();
        command.arg("acp").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut agent = command.spawn().expect("the binary starts");
        let frames = BufReader::new(agent.stdout.take().expect("a pipe"));
        let mut client = Self { agent, frames, session: Value::Null };
        client.send(1, "initialize", Profile::Plain.initialize_params());
        client.send(2, "session/new", json!({"cwd": world.project(), "mcpServers": []}));
        client.session = client.result(2)["sessionId"].take();
        let prompt = json!([{"type": "text", "text": "Count"}]);
        client.send(3, "session/prompt", json!({"sessionId": client.session, "prompt": prompt}));
        // An agent that never waits runs out of replies, and logs that instead.
        assert_contains!(client.next_warning(), "the editor has stopped reading");
        assert!(world.model.requests().len() < EDITS);
        client
    }

    fn send(&mut self, id: u64, method: &str, params: Value) {
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        writeln!(self.agent.stdin.as_ref().expect("a pipe"), "{request}").expect("it reads");
    }

    fn result(&mut self, id: u64) -> Value {
        let lines = (&mut self.frames).lines().map_while(Result::ok);
        let mut frames = lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok());
        frames.find(|frame| frame["id"] == id).expect("a reply")["result"].take()
    }

    fn next_warning(&mut self) -> String {
        let mut stderr = BufReader::new(self.agent.stderr.as_mut().expect("a pipe")).lines();
        stderr.next().expect("a warning").expect("text")
    }
}

#[test]
fn a_turn_waits_for_a_client_that_has_stopped_reading_and_goes_on_with_it() {
    let world = World::new();
    let mut client = Deaf::start(&world);
    world.model.script([Reply::text("Done.")]);

    assert_eq!(client.result(3)["stopReason"], "end_turn");

    assert!(world.read("a").starts_with(&format!("step {EDITS}\n")));
    assert!(client.agent.wait().unwrap().success());
}

#[test]
fn a_client_that_never_reads_again_keeps_no_process_and_loses_no_edit() {
    let world = World::new();
    let mut client = Deaf::start(&world);
    world.model.discard_script();

    assert!(client.agent.wait().unwrap().success());

    assert_contains!(client.next_warning(), "open the session again to see what it missed");
    let editor = world.editor(Profile::Plain);
    let edits = editor.load_session(client.session.as_str().unwrap()).tool_calls().len();
    assert_eq!(edits, world.model.requests().len());
    assert!(world.read("a").starts_with(&format!("step {edits}\n")));
}

#[test]
fn a_client_that_closes_its_end_ends_the_process() {
    let world = World::new();
    let Deaf { mut agent, frames, .. } = Deaf::start(&world);
    let _still_open = agent.stdin.take();

    drop(frames);

    let stderr = agent.wait_with_output().unwrap().stderr;
    assert_contains!(String::from_utf8_lossy(&stderr), "the editor no longer reads");
    world.model.discard_script();
}
