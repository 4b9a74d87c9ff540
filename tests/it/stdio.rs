//! Stdout carries only the protocol, and the process ends when stdin closes.

use cowrite_tests::acp::Profile;
use cowrite_tests::model::{Gate, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::json;

/// The kit fails the test on any line of stdout that is not a valid frame.
#[cfg(unix)]
#[test]
fn trace_logging_and_a_noisy_command_stay_off_stdout() {
    let world = World::new().with_env("COWRITE_LOG", "trace");
    let noisy = json!({"command": "echo $((6 * 7)); echo noise >&2; cat"});
    world.model.script([Reply::call("exec", noisy), Reply::text("Done.")]);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();

    editor.new_session().prompt("Make noise");

    editor.wait_for_stderr("TRACE");
    assert_contains!(world.model.last_request().last_tool_result(), "42\nnoise");
}

#[test]
fn closing_stdin_ends_an_idle_process() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    editor.new_session();
    editor.send_raw(b"{\"jsonrpc\":");

    assert!(editor.quit().success());
}

#[test]
fn closing_stdin_ends_a_stream_and_an_approval_and_loses_nothing() {
    let world = World::new();
    let write = Reply::call("write_file", json!({"path": "a", "content": "text\n"}));
    world.model.script([Reply::text("Once").hold(&Gate::new()), write]);
    let editor = world.editor(Profile::Zed);
    let (streaming, asking) = (editor.new_session(), editor.new_session());
    let _turn = streaming.start("Tell");
    streaming.wait_to_see("Once");
    let _turn = asking.start("Write");
    asking.permission();

    assert!(editor.quit().success());

    let editor = world.editor(Profile::Zed);
    assert_eq!(editor.load_session(&streaming.id).story(), ["user: Tell", "agent: Once"]);
    assert_eq!(editor.load_session(&asking.id).story()[..2], ["user: Write", "edit: failed"]);
    assert!(!world.path("a").exists());
}
