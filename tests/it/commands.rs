//! `exec`: what runs unasked, what the command gets, and that nothing outlives it.
#![cfg(unix)]

use std::fs::File;
use std::io::Read;
use std::sync::mpsc;
use std::time::Duration;

use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, memory};
use serde_json::{Value, json};

use crate::files::{assert_has, call, call_while};

fn exec(command: &str) -> (&'static str, Value) {
    ("exec", json!({"command": command}))
}

/// Leaves a child that ignores polite signals, and holds the FIFO `held` open while it lives.
const STUBBORN: &str = "trap '' TERM HUP INT; exec 3>held; sleep 60 & echo sta''rted";

/// Makes that FIFO. The function returned waits until its last holder has died.
fn watch_children(world: &World) -> impl FnOnce() {
    assert!(world.command("mkfifo").arg("held").status().expect("mkfifo").success());
    let (path, (sender, closed)) = (world.path("held"), mpsc::channel());
    std::thread::spawn(move || {
        let _ = sender.send(File::open(path).and_then(|mut fifo| fifo.read_to_end(&mut vec![])));
    });
    move || {
        closed.recv_timeout(Duration::from_secs(20)).expect("no orphans").expect("a FIFO");
    }
}

#[test]
fn rules_decide_what_runs_asks_and_is_refused() {
    let world = World::new().with_files([("a", "text\n")]);
    world.configure("[commands]\nallow = ['touch']\nask = ['touch b']\ndeny = ['rm']");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    assert_eq!(call(&world, &session, exec("cat a | head -1")), "text\n[Exit code 0.]");
    call(&world, &session, exec("touch allowed"));
    assert_has(&call(&world, &session, exec("touch denied && env rm a")), "Refused");
    for command in ["touch b", "cat a > c", "touch $(echo d)", "touch allowed; mkdir e"] {
        call_while(&world, &session, exec(command), || session.permission().allow());
    }
    for name in ["a", "allowed", "b", "c", "d", "e"] {
        assert!(world.path(name).exists(), "{name}");
    }
    assert!(!world.path("denied").exists());
}

#[test]
fn quoting_reaches_bash_as_written_and_both_streams_come_back() {
    let world = World::new().with_files([("a folder/a", "")]);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    let command = r#"x='a  b' && printf '%s|' "$x" '$x' "q\"q" é *; echo oops >&2; exit 3"#;
    let result = call(&world, &session, ("exec", json!({"command": command, "cwd": "a folder"})));
    assert_has(&result, "a  b|$x|q\"q|é|a|oops\n[Exit code 3.]");
    let astray = call(&world, &session, ("exec", json!({"command": "ls", "cwd": "missing"})));
    assert_has(&astray, "missing is not a folder");
}

#[test]
fn a_command_gets_no_input_no_pager_no_state_and_no_provider_key() {
    let world = World::new()
        .with_env("ANTHROPIC_API_KEY", "planted-1")
        .with_env("OWN_KEY", "planted-2")
        .with_env("PAGER", "less")
        .with_env("ORDINARY", "passed");
    world.replace_config(&world.model.config_toml_with_key("OWN_KEY", "planted-2"));
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    call(&world, &session, exec("export LEFT=planted-3"));
    let environment = call(&world, &session, exec("cat; env"));
    assert_has(&environment, "ORDINARY=passed");
    assert_has(&environment, "\nPAGER=cat");
    assert!(!environment.contains("planted"), "{environment}");
}

#[test]
fn long_output_keeps_both_ends_in_flat_memory() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let flood = exec("echo first; yes | head -c 200000000; echo last");
    let result = call(&world, &editor.new_session(), flood);
    assert!(result.starts_with("first\n") && result.ends_with("last\n[Exit code 0.]"));
    assert_has(&result, "bytes omitted");
    assert!(result.len() < 21_000);
    assert!(memory::peak_mib(editor.pid()).is_none_or(|peak| peak < 100.0));
}

#[test]
fn children_end_with_the_command_or_its_timeout() {
    for (ending, timeout, expected) in [("true", 60, "Exit code 0"), ("wait", 1, "Timed out")] {
        let world = World::new();
        let children_died = watch_children(&world);
        let editor = world.editor(Profile::Zed);
        editor.allow_everything();
        let arguments = json!({"command": format!("{STUBBORN}; {ending}"), "timeout_s": timeout});
        let result = call(&world, &editor.new_session(), ("exec", arguments));
        assert_has(&result, &format!("started\n[{expected}"));
        children_died();
    }
}

#[test]
fn children_end_on_cancel_on_eof_and_when_the_agent_is_killed() {
    for ending in ["cancel", "eof", "kill"] {
        let world = World::new();
        let children_died = watch_children(&world);
        let editor = world.editor(Profile::Zed);
        editor.allow_everything();
        let session = editor.new_session();
        world.model.script([Reply::call("exec", json!({"command": format!("{STUBBORN}; wait")}))]);
        let turn = session.start("Go on.");
        session.wait_to_see("started");
        match ending {
            "cancel" => {
                session.cancel();
                assert_eq!(turn.stop_reason(), "cancelled");
                assert_has(&call(&world, &session, exec("echo again")), "again");
            }
            "eof" => assert!(editor.quit().success()),
            _ => editor.kill(),
        }
        children_died();
    }
}
