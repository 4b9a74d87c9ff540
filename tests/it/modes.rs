//! What each mode runs, asks about and refuses.

use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

/// What becomes of one call in `mode`, with a user who allows whatever is asked.
fn fate(mode: &str, tool: &str, arguments: Value) -> &'static str {
    let world = World::new().with_files([("a.txt", "text\n")]);
    world.model.script([Reply::text("Hi."), Reply::call(tool, arguments), Reply::text("Ok")]);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    // After one turn the model knows the tools, whatever the mode becomes.
    session.prompt("Hello");

    session.set("mode", mode);
    session.prompt("Go");

    let asked = !editor.received("session/request_permission").is_empty();
    match (asked, session.tool_calls()[0]["status"].as_str()) {
        (false, Some("completed")) => "runs",
        (true, Some("completed")) => "asks",
        (false, Some("failed")) if !world.path("new").exists() => "refused",
        other => panic!("{tool} in {mode}: {other:?}"),
    }
}

/// The fates of a read, an edit, a read-only command and another command.
fn fates(mode: &str) -> [&'static str; 4] {
    [
        fate(mode, "read_file", json!({"path": "a.txt"})),
        fate(mode, "write_file", json!({"path": "new", "content": "text\n"})),
        fate(mode, "exec", json!({"command": "cat a.txt"})),
        fate(mode, "exec", json!({"command": "mkdir new"})),
    ]
}

#[test]
fn ask() {
    assert_eq!(fates("ask"), ["runs", "asks", "runs", "asks"]);
}

#[test]
fn accept_edits() {
    assert_eq!(fates("accept-edits"), ["runs", "runs", "runs", "asks"]);
}

#[test]
fn plan() {
    assert_eq!(fates("plan"), ["runs", "refused", "runs", "refused"]);
}

#[test]
fn chat() {
    assert_eq!(fates("chat"), ["refused"; 4]);
}

#[test]
fn accept_edits_still_asks_outside_the_project_and_about_settings() {
    for path in ["../new", ".cowrite/config.toml", ".git/config"] {
        assert_eq!(
            fate("accept-edits", "write_file", json!({"path": path, "content": "\n"})),
            "asks"
        );
    }
}

#[test]
fn a_chat_is_offered_no_tools_until_its_mode_changes() {
    let world = World::new().with_env("COWRITE_MODE", "chat");
    world.model.script([Reply::text("One"), Reply::text("Two")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    session.prompt("Hi");
    session.set("mode", "ask");
    session.prompt("Now look");

    let requests = world.model.requests();
    assert_eq!(requests[0].tool_names(), [""; 0]);
    assert!(requests[1].tool_names().contains(&"read_file".into()));
}

#[test]
fn a_change_of_mode_only_appends_to_what_the_model_has_seen() {
    let world = World::new();
    world.model.script([Reply::text("One"), Reply::text("Two")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    session.prompt("First");
    session.set("mode", "plan");
    session.prompt("Second");

    let [before, after] = &world.model.requests()[..] else { panic!("expected two requests") };
    assert_eq!((&before.system, &before.tools), (&after.system, &after.tools));
    assert!(after.turns.starts_with(&before.turns));
    assert_contains!(after.last_user_text().to_lowercase(), "plan");
}

#[test]
fn switching_to_plan_overrides_an_open_question() {
    let world = World::new();
    let write = Reply::call("write_file", json!({"path": "new", "content": "text\n"}));
    world.model.script([write, Reply::text("Ok")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("Write");
    let request = session.permission();

    session.set("mode", "plan");
    request.allow();
    turn.finish();

    assert!(!world.path("new").exists());
}
