//! Permission requests: what they show, and what each answer does.

use cowrite_tests::acp::{Diff, Profile, RpcError};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

fn edit(old: &str, new: &str) -> Reply {
    Reply::call("edit_file", json!({"path": "a.txt", "old_text": old, "new_text": new}))
}

fn exec(command: &str) -> Reply {
    Reply::call("exec", json!({"command": command}))
}

#[test]
fn an_edit_shows_its_diff_and_waits_for_approval() {
    for profile in Profile::ALL {
        let world = World::new().with_files([("a.txt", "old\n")]);
        world.model.script([edit("old", "new"), Reply::text("Done.")]);
        let editor = world.linked_editor(profile);
        let session = editor.new_session();

        let turn = session.start("Edit");
        let request = session.permission();
        let diff =
            Diff { path: world.path("a.txt"), old: Some("old\n".into()), new: "new\n".into() };
        assert_eq!(request.diff(), diff);
        assert_eq!(request.kinds(), ["allow_once", "allow_always", "reject_once"]);
        assert_eq!(request.params["toolCall"]["kind"], "edit");
        assert_contains!(request.title(), "a.txt");
        assert_eq!(world.read("a.txt"), "old\n");
        request.allow();
        turn.finish();

        assert_eq!(world.read("a.txt"), "new\n", "{profile:?}");
        assert_eq!(session.story(), ["user: Edit", "edit: completed", "agent: Done."]);
    }
}

#[test]
fn a_command_is_shown_whole_however_long() {
    let world = World::new();
    let command = format!("mkdir {} && mkdir last", "x".repeat(200));
    world.model.script([exec(&command)]);
    let editor = world.editor(Profile::CodeCompanion);
    let session = editor.new_session();

    let _turn = session.start("Run");

    let call = &session.permission().params["toolCall"];
    assert_eq!(call["kind"], "execute");
    assert_contains!(call["content"][0].to_string(), &command);
}

/// CodeCompanion's rejection arrives as `cancelled`, with no `session/cancel`.
#[test]
fn a_rejection_writes_nothing_and_lets_the_user_say_why() {
    for profile in Profile::ALL {
        let world = World::new().with_files([("a.txt", "old\n")]);
        let also = json!({"path": "b.txt", "content": "new\n"});
        world
            .model
            .script([edit("old", "new").and_call("write_file", also), Reply::text("Sorry.")]);
        let editor = world.editor(profile);
        let session = editor.new_session();

        let turn = session.start("Edit");
        session.permission().reject();
        turn.finish();
        session.prompt("That file is generated");

        assert_eq!(world.read("a.txt"), "old\n");
        assert!(!world.path("b.txt").exists());
        assert_eq!(editor.received("fs/write_text_file"), [Value::Null; 0]);
        assert_eq!(session.story()[1], "edit: failed");
        let request = world.model.last_request();
        assert_contains!(request.tool_results()[0], "rejected");
        assert_eq!(request.last_user_text(), "That file is generated");
    }
}

#[test]
fn an_answer_that_makes_no_sense_approves_nothing() {
    let error = RpcError { code: -32603, message: "no dialog".into(), data: Value::Null };
    let unknown = json!({"outcome": {"outcome": "selected", "optionId": "maybe"}});
    for answer in [Err(error), Ok(unknown), Ok(Value::Null)] {
        let world = World::new().with_files([("a.txt", "old\n")]);
        world.model.script([edit("old", "new")]);
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();

        let turn = session.start("Edit");
        session.permission().answer(answer);
        turn.finish();

        assert_eq!(world.read("a.txt"), "old\n");
    }
}

#[test]
fn allowing_all_edits_shows_as_a_mode() {
    let world = World::new().with_files([("a.txt", "one\n")]);
    world.model.script([edit("one", "two"), edit("two", "three"), Reply::text("Done.")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    let turn = session.start("Edit twice");
    session.permission().allow_always();
    turn.finish();

    assert_eq!(world.read("a.txt"), "three\n");
    assert_eq!(session.option("mode"), "accept-edits");
}

#[test]
fn always_covers_that_command_in_that_session_and_once_covers_one_run() {
    let world = World::new();
    let (log, other) = ("echo x >> log", "echo y >> log");
    world.model.script([exec(log), exec(log), exec(log), exec(other), exec(log)]);
    let editor = world.editor(Profile::Zed);
    let (session, neighbour) = (editor.new_session(), editor.new_session());

    let turn = session.start("Log");
    session.permission().allow();
    session.permission().allow_always();
    let request = session.permission();
    assert_contains!(request.title(), other);
    request.reject();
    turn.finish();
    let turn = neighbour.start("Log");
    neighbour.permission().reject();
    turn.finish();

    assert_eq!(world.read("log"), "x\nx\nx\n");
}

#[test]
fn a_rejection_that_carries_its_reason_goes_straight_to_the_model() {
    let world = World::new().with_files([("a.txt", "old\n")]);
    world.model.script([edit("old", "new"), Reply::text("Sorry.")]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();

    let turn = session.start("Edit");
    session.permission().answer(Ok(json!({
        "outcome": {"outcome": "selected", "optionId": "reject_once"},
        "_meta": {"cowrite": {"reason": "That file is generated"}},
    })));
    turn.finish();

    assert_contains!(world.model.last_request().last_tool_result(), "That file is generated");
    assert_eq!(world.read("a.txt"), "old\n");
}
