//! `cowrite run`: its input, its three formats, and each exit code.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::time::Duration;

use cowrite_tests::model::{Gate, Reply};
use cowrite_tests::{World, assert_contains, valid_json};
use serde_json::{Value, json};

use crate::control::{explore_for_ever, priced_world};

pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    fn of(child: Child) -> Self {
        let output = child.wait_with_output().expect("the process ends");
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self, definition: &str) -> Value {
        valid(definition, &self.stdout)
    }
}

#[track_caller]
fn valid(definition: &str, text: &str) -> Value {
    let document = valid_json(text, definition);
    assert_eq!(document["version"], 1);
    document
}

fn start(world: &World, arguments: &[&str]) -> Child {
    let mut command = world.cowrite();
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().expect("the binary starts")
}

fn start_with(world: &World, arguments: &[&str], stdin: &str) -> Child {
    let mut child = start(world, arguments);
    child.stdin.take().expect("a pipe").write_all(stdin.as_bytes()).expect("stdin is read");
    child
}

pub(crate) fn cowrite(world: &World, arguments: &[&str]) -> Ran {
    Ran::of(start_with(world, arguments, ""))
}

#[track_caller]
fn run_json(world: &World, arguments: &[&str], code: i32) -> Value {
    let arguments = [&["run", "--format", "json"], arguments].concat();
    let document = cowrite(world, &arguments).exits(code).json("RunOutput");
    assert_eq!(document["exit_code"], code);
    assert_eq!(document["error"].is_null(), code == 0);
    document
}

fn write(path: &str) -> Reply {
    Reply::call("write_file", json!({"path": path, "content": "new\n"}))
}

#[test]
fn only_the_answer_is_on_stdout_and_no_text_drives_the_terminal() {
    let world = World::new().with_files([("a.txt", "alpha\n")]);
    world.model.script([
        Reply::text("Let me \x1b[2Jlook.").and_call("read_file", json!({"path": "a.txt"})),
        Reply::text("It says \x1b[31malpha."),
    ]);

    let ran = cowrite(&world, &["run", "What is in it?"]).exits(0);

    assert_eq!(ran.stdout, "It says ␛[31malpha.\n");
    assert_eq!(ran.stderr, "Let me ␛[2Jlook.\n> Read a.txt\n");
}

#[test]
fn a_reply_that_was_retried_is_the_answer_once() {
    let world = World::new();
    world.configure("retry.attempts = 2");
    world.model.script([Reply::text("A false start").cut(), Reply::text("The answer.")]);

    assert_eq!(cowrite(&world, &["run", "Go"]).exits(0).stdout, "The answer.\n");
}

#[test]
fn the_prompt_comes_from_stdin_or_the_argument_with_stdin_and_files() {
    let world = World::new().with_files([("a b.txt", "alpha\n"), ("../log", "outside\n")]);
    world.write("shot.png", b"\x89PNG\r\n\x1a\n\0");
    world.model.script([Reply::text("One."), Reply::text("Two.")]);

    Ran::of(start_with(&world, &["run"], "From the pipe")).exits(0);
    assert_contains!(world.model.last_request().user_text(), "From the pipe");

    let arguments = ["run", "Explain", "--file", "a b.txt", "-f", "../log", "-f", "shot.png"];
    Ran::of(start_with(&world, &arguments, "/help")).exits(0);
    let request = world.model.last_request();
    for part in ["Explain @stdin @a b.txt", "\"stdin\">\n/help\n", "\nalpha\n", "\noutside\n"] {
        assert_contains!(request.user_text(), part);
    }
    assert_eq!(request.image_count(), 1);
}

#[test]
fn attached_text_is_read_in_its_own_encoding() {
    let world = World::new();
    for (bytes, text) in [
        (&b"\xff\xfec\0a\0f\0\xe9\0"[..], "café"),
        (b"un caf\xe9 \x93noir\x94", "un café “noir”"),
        (b"\xef\xbb\xbfcaf\xc3\xa9", "café"),
        (b"caf\xc3\xa9 cr\xc3", "café cr\u{fffd}"),
    ] {
        world.write("../log", bytes);
        world.model.script([Reply::text("Read.")]);
        cowrite(&world, &["run", "Explain", "--file", "../log"]).exits(0);
        assert_contains!(world.model.last_request().user_text(), &format!(">\n{text}\n"));
    }
}

#[test]
fn a_slash_command_s_reply_is_the_answer() {
    let ran = cowrite(&World::new(), &["run", "/help"]).exits(0);
    assert_contains!(ran.stdout, "`/undo");
    assert_eq!(ran.stderr, "");
}

#[test]
fn json_has_the_changes_usage_and_cost_of_this_run_alone() {
    let world = priced_world("");
    let done = || Reply::text("Done.").usage(1_000_000, 100_000);
    world.model.script([write("src/b.txt").usage(1_000_000, 0), done(), done()]);

    let first = run_json(&world, &["--mode", "accept-edits", "Write it"], 0);
    assert_eq!((&first["answer"], &first["stop_reason"]), (&json!("Done."), &json!("done")));
    assert_eq!(first["changed_files"], json!(["src/b.txt"]));
    assert_eq!(first["usage"]["input_tokens"], 2_000_000);
    assert_eq!(first["cost_usd"], 5.0);

    let second = run_json(&world, &["--continue", "Thanks"], 0);
    assert_eq!(second["session_id"], first["session_id"]);
    assert_eq!((&second["changed_files"], &second["cost_usd"]), (&json!([]), &json!(3.0)));
}

#[test]
fn jsonl_streams_each_event_and_ends_with_the_result() {
    let (world, gate) = (World::new(), Gate::new());
    let tasks = json!({"tasks": [{"content": "Write", "status": "in_progress"}]});
    world.model.script([
        Reply::call("tasks", tasks).thinking("Hm."),
        write("a.txt"),
        Reply::text("Not").hold(&gate).then_text(" written."),
    ]);
    let mut child = start_with(&world, &["run", "--format", "jsonl", "Go"], "");

    let mut events = Vec::new();
    for line in BufReader::new(child.stdout.take().unwrap()).lines() {
        let event = valid("RunLine", &line.unwrap());
        if event["type"] == "text" {
            gate.release();
        }
        events.push(event);
    }

    Ran::of(child).exits(3);
    let types: Vec<_> = events.iter().map(|event| event["type"].as_str().unwrap()).collect();
    for wanted in ["thought", "tasks", "usage", "call_started", "denied", "call_finished"] {
        assert!(types.contains(&wanted), "{wanted} is not in {types:?}");
    }
    assert_eq!((types[0], types[types.len() - 1]), ("session", "result"));
    assert_eq!(events.last().unwrap()["answer"], "Not written.");
}

#[cfg(unix)]
#[test]
fn what_would_ask_exits_with_3_and_the_named_rule_allows_it() {
    let touch = || Reply::call("exec", json!({"command": "touch made"}));
    let cases: [(fn() -> Reply, _); 2] = [(|| write("made"), "accept-edits"), (touch, "auto")];
    for (call, mode) in cases {
        let world = World::new();
        world.model.script([call(), Reply::text("I could not."), call(), Reply::text("Done.")]);

        let denied = run_json(&world, &["Go"], 3);
        assert!(!world.path("made").exists());
        assert_eq!(denied["stop_reason"], "denied");
        assert_eq!(denied["answer"], "I could not.");
        assert_contains!(world.model.last_request().last_tool_result(), "unattended");
        let rule = denied["denied"][0]["rule"].as_str().unwrap();
        let ways = format!("pass `--mode {mode}`, or put `{rule}` in your settings");
        assert_contains!(denied["error"].as_str().unwrap(), ways);

        world.configure(rule);
        run_json(&world, &["Go"], 0);
        assert!(world.path("made").exists(), "{rule}");
    }
}

#[test]
fn a_mode_that_would_still_ask_is_not_named() {
    let world = World::new();
    world.model.script([write("../outside"), Reply::text("I could not.")]);
    let denied = &run_json(&world, &["Go"], 3)["denied"][0];
    assert_eq!((&denied["mode"], &denied["rule"]), (&json!("unrestricted"), &Value::Null));
}

#[test]
fn trust_questions_and_plans_never_wait_and_fail_nothing() {
    let world = World::new().with_files([(".cowrite/config.toml", "commands.allow = ['make']")]);
    world.model.script([
        Reply::call("ask_user", json!({"question": "Which?"})),
        Reply::call("present_plan", json!({"plan": "1. Wait"})),
        Reply::text("The plan."),
    ]);

    let ran = cowrite(&world, &["run", "--mode", "plan", "Plan it"]).exits(0);

    assert_eq!(ran.stdout, "The plan.\n");
    assert_contains!(ran.stderr, "cowrite trust");
    assert_contains!(world.model.last_request().tool_results()[0], "nobody to ask");
}

#[cfg(unix)]
#[test]
fn a_prompt_that_a_hook_holds_back_exits_with_3() {
    let world = World::new();
    world.configure("[[hooks.prompt]]\ncommand = 'echo not today >&2; exit 2'");
    assert_contains!(cowrite(&world, &["run", "Go"]).exits(3).stderr, "not today");
}

#[test]
fn bad_arguments_exit_with_2_and_say_what_is_wrong() {
    let world = World::new().with_files([("blob", "\0"), ("big", &*"x".repeat(4_000_000))]);
    for (arguments, problem) in [
        (&["run"][..], "There is no prompt"),
        (&["run", "Go", "--file", "missing"], "Cannot attach missing"),
        (&["run", "Go", "--file", "blob"], "it is binary"),
        (&["run", "Go", "--file", "big"], "Give a part of it"),
        (&["run", "Go", "--mode", "fast"], "There is no mode `fast`"),
        (&["run", "Go", "--mode", "unrestricted"], "allow_unrestricted"),
        (&["run", "Go", "--model", "nobody/small"], "nobody"),
        (&["run", "Go", "--max-cost", "0"], "more than zero"),
        (&["run", "Go", "--continue"], "no session to continue"),
        (&["run", "Go", "--resume", "abcdef"], "abcdef"),
    ] {
        let ran = cowrite(&world, arguments).exits(2);
        assert_contains!(ran.stderr, problem);
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn bad_settings_exit_with_2_and_name_the_file_line_and_key() {
    for file in ["../cowrite/config.toml", ".cowrite/config.toml"] {
        let world = World::new().with_files([(file, "[limits]\nsteps = 'many'\n")]);
        let document = run_json(&world, &["Go"], 2);
        let error = document["error"].as_str().unwrap();
        assert_contains!(error, format!("{}:2", world.path(file).display()));
        assert_contains!(error, "steps");
    }
}

#[test]
fn a_provider_s_failure_exits_with_4() {
    let world = World::new();
    world.model.script([Reply::status(500, "on fire")]);
    let document = run_json(&world, &["Go"], 4);
    assert_eq!(document["stop_reason"], "error");
    assert_contains!(document["error"].as_str().unwrap(), "on fire");
}

#[test]
fn ending_on_a_failed_call_exits_with_5_unless_the_model_gets_past_it() {
    let world = World::new();
    let fail = || Reply::call("read_file", json!({"path": "missing"}));
    world.model.script([fail(), Reply::text("It is missing.")]);
    run_json(&world, &["Go"], 0);

    world.model.respond_with(move |_| fail());
    assert_eq!(run_json(&world, &["Go"], 5)["stop_reason"], "tool_failed");
}

#[test]
fn each_limit_exits_with_1() {
    for (flag, value, reason, requests) in
        [("--max-steps", "3", "step_limit", 3), ("--max-cost", "1.5", "cost_limit", 1)]
    {
        let world = priced_world("[limits]\nsteps = 2\ncost_usd = 100");
        explore_for_ever(&world, Duration::ZERO);
        assert_eq!(run_json(&world, &["Go", flag, value], 1)["stop_reason"], reason);
        assert_eq!(world.model.requests().len(), requests);
    }
}

#[test]
fn the_time_limit_ends_a_stalled_reply_and_a_stdin_that_stays_open() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.respond_with(move |_| Reply::text("So").hold(&gate));
    assert_eq!(run_json(&world, &["Go", "--max-time", "1"], 1)["stop_reason"], "time_limit");

    let mut child = start(&world, &["run", "Go", "--max-time", "1"]);
    let _open = child.stdin.take();
    assert_contains!(Ran::of(child).exits(1).stderr, "time limit");
}

#[cfg(unix)]
#[test]
fn a_signal_saves_the_session_and_exits_with_130() {
    use rustix::process::{Pid, Signal, kill_process};
    for signal in [Signal::INT, Signal::TERM] {
        let (world, gate) = (World::new(), Gate::new());
        world.model.script([Reply::text("Half").hold(&gate), Reply::text("Whole.")]);
        let child = start_with(&world, &["run", "--format", "json", "Remember me"], "");
        gate.wait_until_reached();

        kill_process(Pid::from_child(&child), signal).unwrap();

        let document = Ran::of(child).exits(130).json("RunOutput");
        assert_eq!(document["stop_reason"], "cancelled");
        run_json(&world, &["--resume", document["session_id"].as_str().unwrap(), "Go on"], 0);
        assert_contains!(world.model.last_request().user_text(), "Remember me");
    }
}

#[cfg(unix)]
#[test]
fn a_signal_ends_a_run_whose_reader_takes_nothing() {
    use std::io::Read;

    use cowrite_tests::poll::eventually;
    use rustix::process::{Pid, Signal, kill_process};
    let world = World::new();
    // More than any pipe holds.
    world.model.script([Reply::text("word ".repeat(250_000))]);
    let mut child = start_with(&world, &["run", "Go"], "");
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();

    // Its watcher starts on a thread of its own, and may have missed an earlier one.
    eventually("the run ends", || {
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        child.try_wait().unwrap().is_some()
    });

    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    for format in ["text", "json", "jsonl"] {
        let (world, gate, never) = (World::new(), Gate::new(), Gate::new());
        let reply = Reply::text("One").hold(&gate).then_text(" two\n");
        world.model.script([if format == "jsonl" { reply.hold(&never) } else { reply }]);
        let mut child = start_with(&world, &["run", "--format", format, "Go"], "");
        gate.wait_until_reached();

        drop(child.stdout.take());
        gate.release();

        assert_eq!(Ran::of(child).exits(0).stderr, "", "{format}");
    }
}

#[cfg(unix)]
#[test]
fn other_commands_do_their_work_and_keep_their_status_when_nobody_reads() {
    use std::net::Shutdown;
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;
    let world = World::new().with_files([(".mcp.json", "broken, for a warning")]);
    world.write(world.home().join(".config/nvim/plugin/cowrite.lua"), "-- My own");
    for (line, code) in [
        ("sessions list", 0),
        ("mcp list", 0),
        ("models no-such-model", 0),
        ("setup jetbrains", 2),
        ("setup jetbrains --yes", 0),
        ("setup nvim --yes", 2),
    ] {
        // Unlike a pipe's closed end, a shutdown holds even if another test's child has a copy.
        let (closed, _reader) = UnixStream::pair().unwrap();
        closed.shutdown(Shutdown::Write).unwrap();
        let (closed, mut command) = (OwnedFd::from(closed), world.cowrite());
        command.args(line.split(' ')).stdin(Stdio::null());
        command.stdout(closed.try_clone().unwrap()).stderr(closed);
        assert_eq!(command.status().unwrap().code(), Some(code), "{line}");
    }
    assert!(world.home().join(".jetbrains/acp.json").exists());
}
