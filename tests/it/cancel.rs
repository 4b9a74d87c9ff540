//! Stop, at each phase of a turn. The turn ends as `cancelled`, and the next prompt works.

use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::{Gate, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::json;

fn write(path: &str) -> Reply {
    Reply::call("write_file", json!({"path": path, "content": "text\n"}))
}

/// The strict model server refuses a history in which a call lacks its result.
#[track_caller]
fn assert_usable(world: &World, session: &Session) {
    world.model.script([Reply::text("Still here.")]);
    session.prompt("Again");
    assert_eq!(session.story().pop().as_deref(), Some("agent: Still here."));
}

#[test]
fn before_the_first_word_and_in_mid_stream() {
    for model in ["chat/small", "claude/small"] {
        for reply in
            [Reply::empty(), Reply::empty().thinking("Hm"), Reply::text("Once"), write("a")]
        {
            let world = World::new();
            let gate = Gate::new();
            world.model.script([reply.hold(&gate)]);
            let editor = world.editor(Profile::Zed);
            let session = editor.new_session();
            session.set("model", model);
            let turn = session.start("Go");
            gate.wait_until_reached();

            session.cancel();

            assert_eq!(turn.stop_reason(), "cancelled");
            gate.wait_until_abandoned();
            assert_usable(&world, &session);
        }
    }
}

#[test]
fn during_an_approval_and_no_later_call_starts() {
    let world = World::new().with_files([("b", "text\n")]);
    world.model.script([write("a").and_call("read_file", json!({"path": "b"}))]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("Go");
    let request = session.permission();

    session.cancel();
    request.dismiss();

    assert_eq!(turn.stop_reason(), "cancelled");
    assert_eq!(session.story(), ["user: Go", "edit: failed"]);
    assert_usable(&world, &session);
}

#[test]
fn when_the_approval_is_answered_too_late_or_never() {
    let world = World::new();
    world.model.script([write("a")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("Go");
    let request = session.permission();

    session.cancel();
    assert_eq!(turn.stop_reason(), "cancelled");
    request.allow();

    assert_usable(&world, &session);
    assert!(!world.path("a").exists());
}

#[cfg(unix)]
#[test]
fn during_a_command() {
    let world = World::new();
    world.model.script([Reply::call("exec", json!({"command": "echo $((6 * 7))!; sleep 600"}))]);
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    let session = editor.new_session();
    let turn = session.start("Go");
    session.wait_to_see("42!");

    session.cancel();

    assert_eq!(turn.stop_reason(), "cancelled");
    assert_eq!(session.story(), ["user: Go", "execute: failed"]);
    assert_usable(&world, &session);
}

#[test]
fn with_no_turn_running_it_does_nothing() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    session.cancel();

    assert_usable(&world, &session);
}

#[test]
fn by_request_id() {
    let world = World::new();
    world.model.script([Reply::text("Once").hold(&Gate::new())]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let turn = session.start("Go");
    session.wait_to_see("Once");

    editor.notify("$/cancel_request", json!({"requestId": turn.request_id()}));

    assert_eq!(turn.stop_reason(), "cancelled");
    assert_usable(&world, &session);
}

/// CodeCompanion does not wait for the cancelled turn's reply.
#[test]
fn a_prompt_sent_right_after_stop_is_answered() {
    let world = World::new();
    world.model.script([Reply::text("Once").hold(&Gate::new()), Reply::text("Two")]);
    let editor = world.editor(Profile::CodeCompanion);
    let session = editor.new_session();
    let first = session.start("First");
    session.wait_to_see("Once");

    session.cancel();
    let second = session.start("Second");

    assert_eq!([first.stop_reason(), second.stop_reason()], ["cancelled", "end_turn"]);
    assert_contains!(world.model.last_request().assistant_text(), "Once");
}

#[test]
fn a_prompt_sent_without_stop_waits_its_turn() {
    let world = World::new();
    let gate = Gate::new();
    world.model.script([Reply::text("One").hold(&gate), Reply::text("Two")]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let first = session.start("First");
    gate.wait_until_reached();

    let second = session.start("Second");
    gate.release();

    assert_eq!([first.stop_reason(), second.stop_reason()], ["end_turn"; 2]);
    assert_eq!(world.model.last_request().assistant_text(), "One");
}

#[test]
fn it_stops_one_session_only() {
    let world = World::new();
    let gate = Gate::new();
    world.model.script([Reply::text("One").hold(&Gate::new()), Reply::text("Two").hold(&gate)]);
    let editor = world.editor(Profile::Zed);
    let (stopped, other) = (editor.new_session(), editor.new_session());
    let stopped_turn = stopped.start("Go");
    stopped.wait_to_see("One");
    let other_turn = other.start("Go");
    other.wait_to_see("Two");

    stopped.cancel();

    assert_eq!(stopped_turn.stop_reason(), "cancelled");
    gate.release();
    other_turn.finish();
}
