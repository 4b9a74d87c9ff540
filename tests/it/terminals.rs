//! Commands drawn as display-only terminals.
#![cfg(unix)]

use cowrite_tests::World;
use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::Reply;
use serde_json::{Value, json};

fn script(world: &World, command: &str) {
    world.model.script([Reply::call("exec", json!({"command": command})), Reply::text("Done.")]);
}

fn metas(session: &Session, key: &str) -> Vec<Value> {
    let updates = [session.updates("tool_call"), session.updates("tool_call_update")].concat();
    updates.iter().filter_map(|update| update["_meta"].get(key).cloned()).collect()
}

#[test]
fn a_command_is_drawn_in_a_terminal_live_and_replayed() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    script(&world, "echo one; echo two; exit 3");
    session.prompt("Run it");

    let call = &session.tool_calls()[0];
    let id = &call["toolCallId"];
    assert_eq!(call["content"], json!([{"type": "terminal", "terminalId": id}]));
    assert_eq!(call.output(), "one\ntwo\n[Exit code 3.]");
    assert_eq!(metas(&session, "terminal_info"), [json!({"terminal_id": id})]);
    assert_eq!(metas(&session, "terminal_exit"), [json!({"terminal_id": id, "exit_code": 3})]);
    assert!(editor.received("terminal/create").is_empty(), "the editor runs nothing");
    let first = &metas(&session, "terminal_output")[0]["data"];
    assert!(first.as_str().unwrap().starts_with("\x1b[?25l"), "the cursor is hidden: {first}");

    editor.quit();
    let editor = world.editor(Profile::Zed);
    let reopened = editor.load_session(&session.id);
    assert_eq!(reopened.transcript(), session.transcript());
    assert_eq!(metas(&reopened, "terminal_info").len(), 1);
}

#[test]
fn output_that_outgrows_the_live_view_is_not_drawn_twice() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    script(&world, "seq 20000; until test -e go; do sleep 0.05; done");
    let turn = session.start("Count");
    editor.wait_for("live output", |frame| frame.to_string().contains(r"19999\r\n20000"));
    world.write("go", "");
    turn.finish();
    assert_eq!(session.tool_calls()[0].output(), world.model.last_request().last_tool_result());
}

#[test]
fn other_clients_get_text() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    let session = editor.new_session();
    script(&world, "echo one");
    session.prompt("Run it");
    assert!(session.tool_calls()[0].output().contains("```\none\n[Exit code 0.]"));
    assert!(metas(&session, "terminal_info").is_empty());
    assert!(metas(&session, "terminal_output").is_empty());
}
