//! `process`: background jobs and terminal sessions, and that none outlives its session.
#![cfg(unix)]

use cowrite_tests::World;
use cowrite_tests::acp::Profile;
use cowrite_tests::model::{Gate, Reply};
use serde_json::{Value, json};

use crate::commands::{exec, stubborn, watch_children};
use crate::files::{assert_has, call, call_while};

type Call = (&'static str, Value);

fn background(command: &str) -> Call {
    ("exec", json!({"command": command, "background": true}))
}

fn start(command: &str, until: &str) -> Call {
    ("process", json!({"action": "start", "command": command, "until": until}))
}

fn send(text: &str, until: &str) -> Call {
    ("process", json!({"action": "send", "id": 1, "text": text, "until": until}))
}

fn act(action: &str) -> Call {
    ("process", json!({"action": action, "id": 1}))
}

fn wait_for_end() -> Call {
    ("process", json!({"action": "read", "id": 1, "timeout_s": 50}))
}

#[test]
fn a_job_outlives_its_turn_and_gives_each_piece_of_output_once() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    let run = |tool_call| call(&world, &session, tool_call);
    run(exec("mkfifo go"));
    let server = "echo one; cat go; cat go; exit 7";
    assert_eq!(run(background(server)), "one\n[Job 1 is running.]");
    assert_eq!(run(act("read")), "[Job 1 is running.]");
    assert_eq!(run(act("list")), format!("1: {server} [Running.]"));

    run(exec("echo port 80 > go"));
    let wait = |until, seconds| {
        run(("process", json!({"action": "read", "id": 1, "until": until, "timeout_s": seconds})))
    };
    assert_eq!(wait(r"^port \d+$", 50.0), "port 80\n[Job 1 is running.]");
    assert_eq!(wait("port", 0.1), "[Job 1 is running.]\n[Nothing matched port]");
    run(exec("echo last > go"));
    assert_eq!(wait("never", 50.0), "last\n[Exit code 7.]\n[Nothing matched never]");
    assert_has(&run(act("list")), "[Exit code 7.]");
}

#[test]
fn a_command_can_move_to_the_background_at_its_timeout() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    let run = |tool_call| call(&world, &session, tool_call);
    let patient = |command, seconds| {
        run(("exec", json!({"command": command, "background": true, "timeout_s": seconds})))
    };
    assert_eq!(patient("mkfifo go", 50.0), "[Exit code 0.]");
    assert_eq!(patient("cat go", 0.1), "[Job 1 is running.]");
    run(exec("echo built > go"));
    assert_eq!(run(wait_for_end()), "built\n[Exit code 0.]");
}

#[test]
fn a_terminal_session_answers_prompts_and_takes_ctrl_c_in_and_out_of_the_sandbox() {
    let script = "test -t 0 && test -t 1 && printf 'Name? ' && read -r name </dev/tty
        trap 'echo interrupted' INT; sh -c \"echo hello $name; exec sleep 60\"; cat; exit 4";
    for mode in ["ask", "auto"] {
        let world = World::new().with_files([("talk.sh", script)]);
        let editor = world.editor(Profile::Zed);
        editor.allow_everything();
        let session = editor.new_session();
        session.set("mode", mode);
        let run = |tool_call| call(&world, &session, tool_call);
        assert_eq!(run(start("bash talk.sh", r"\? $")), "Name? \n[Job 1 is running.]");
        assert_eq!(run(send("you\n", "you\n")), "hello you\n[Job 1 is running.]");
        assert_has(&run(send("\u{3}", "interrupted")), "interrupted\n[Job 1 is running.]");
        assert_has(&run(send("\u{4}", "never")), "[Exit code 4.]");
        assert_has(&run(send("late\n", "")), "Job 1 has ended, so nothing was typed.");
    }
}

#[test]
fn starting_and_typing_pass_the_gate() {
    let world = World::new().with_files([("a", "")]);
    world.configure("[commands]\ndeny = ['rm']");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let allowed = |call| call_while(&world, &session, call, || session.permission().allow());
    for denied in [background("rm a"), start("rm a", "")] {
        assert_has(&call(&world, &session, denied), "Refused");
    }
    allowed(start("bash --norc", "[$#] $"));
    assert_has(&call(&world, &session, send("rm a\n", "")), "Refused");
    assert_has(&allowed(send("touch b && echo made\n", "made")), "made");
    assert!(world.path("a").exists() && world.path("b").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn jobs_are_confined_in_auto() {
    let script = "touch inside; touch ../cowrite/outside; true";
    let starts = [
        ("exec", json!({"command": "bash write.sh", "background": true, "timeout_s": 50})),
        ("process", json!({"action": "start", "command": "bash write.sh", "timeout_s": 50})),
    ];
    for start in starts {
        let world = World::new().with_files([("write.sh", script)]);
        let editor = world.editor(Profile::Zed);
        editor.allow_everything();
        let session = editor.new_session();
        session.set("mode", "auto");
        assert_has(&call(&world, &session, start), "[Exit code 0.]");
        assert!(world.path("inside").exists() && !world.path("../cowrite/outside").exists());
    }
}

#[test]
fn a_jobs_whole_tree_ends_on_stop_close_eof_and_kill() {
    for ending in ["stop", "close", "eof", "kill"] {
        for has_terminal in [false, true] {
            let world = World::new();
            let children_died = watch_children(&world);
            let editor = world.editor(Profile::Zed);
            editor.allow_everything();
            let (session, command) = (editor.new_session(), stubborn(&world, "wait"));
            let job = if has_terminal { start(&command, "started") } else { background(&command) };
            assert_has(&call(&world, &session, job), "[Job 1 is running.]");
            match ending {
                "stop" => assert_has(&call(&world, &session, act("stop")), "[Stopped.]"),
                "close" => drop(session.call("session/close", json!({}))),
                "eof" => assert!(editor.quit().success()),
                _ => editor.kill(),
            }
            children_died();
        }
    }
}

#[test]
fn a_cancel_ends_the_jobs_of_its_turn_and_no_others() {
    let world = World::new();
    let children_died = watch_children(&world);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let (session, gate) = (editor.new_session(), Gate::new());
    call(&world, &session, start("echo up; cat", "up"));
    let (tool, arguments) = background(&stubborn(&world, "wait"));
    world.model.script([Reply::call(tool, arguments), Reply::text("Next").hold(&gate)]);
    let turn = session.start("Go on.");
    gate.wait_until_reached();
    session.cancel();
    assert_eq!(turn.stop_reason(), "cancelled");
    children_died();
    assert_eq!(call(&world, &session, send("alive\n", "\n")), "alive\n[Job 1 is running.]");
}

#[test]
fn a_stopped_job_may_clean_up_first() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    call(&world, &session, start("trap 'echo tidied; exit' TERM; echo up; read -r", "up\n"));
    assert_eq!(call(&world, &session, act("stop")), "tidied\n[Stopped.]");
}

#[test]
fn mistakes_name_the_next_step() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    let run = |tool_call| call(&world, &session, tool_call);
    assert_eq!(run(act("list")), "There are no jobs.");
    assert_has(&run(act("start")), "needs command");
    assert_has(&run(act("pause")), "expected one of `start`");
    assert_has(&run(("process", json!({"action": "read"}))), "needs id");
    assert_has(&run(start("touch a", "(")), "until is not a regular expression");
    assert!(!world.path("a").exists());
    run(background("echo up; sleep 60"));
    assert_has(&run(send("text", "")), "has no terminal");
    assert_has(&call(&world, &editor.new_session(), act("stop")), "There is no job 1.");
}
