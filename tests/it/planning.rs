//! `tasks`, `present_plan` and `ask_user`.

use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::json;

fn tasks(first: &str, second: &str) -> Reply {
    let list =
        json!([{"content": "Parse", "status": first}, {"content": "Print", "status": second}]);
    Reply::call("tasks", json!({"tasks": list}))
}

fn plan() -> Reply {
    Reply::call("present_plan", json!({"plan": "1. Add a.txt"}))
}

fn write() -> Reply {
    Reply::call("write_file", json!({"path": "a.txt", "content": "a\n"}))
}

fn question() -> Reply {
    Reply::call("ask_user", json!({"question": "Which store?", "options": ["Redis", "Files"]}))
}

#[test]
fn tasks_survive_a_restart_a_replay_and_a_summary() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    world.model.script([
        tasks("in_progress", "pending"),
        tasks("completed", "in_progress"),
        Reply::text("Half done."),
    ]);
    session.prompt("Go");
    assert_eq!(session.plan(), ["completed: Parse", "in_progress: Print"]);
    assert_eq!(session.tool_calls()[1]["title"], "1 of 2 tasks done: Print");
    editor.kill();

    let editor = world.editor(Profile::Zed);
    let loaded = editor.load_session(&session.id);
    assert_eq!((loaded.plan(), loaded.transcript()), (session.plan(), session.transcript()));
    world.model.script([Reply::text("Notes."), Reply::text("On it.")]);
    loaded.prompt("/compact");
    loaded.prompt("Go on");
    let request = world.model.last_request();
    assert!(request.calls().is_empty());
    assert_contains!(request.user_text(), "Still open:\n- [ ] Print (in progress)");
}

#[test]
fn a_bad_list_changes_nothing_and_a_rewind_restores_the_earlier_one() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let blank = Reply::call("tasks", json!({"tasks": [{"content": " "}]}));
    world.model.script([tasks("pending", "pending"), blank, Reply::text("Listed.")]);
    session.prompt("List");
    assert_contains!(world.model.last_request().last_tool_result(), "Task 1 needs a content");
    world.model.script([tasks("completed", "completed"), Reply::text("Done.")]);
    session.prompt("Work");
    session.prompt("/rewind 2");
    assert_eq!(session.plan(), ["pending: Parse", "pending: Print"]);
}

#[test]
fn approving_a_plan_leaves_plan_mode() {
    for (kind, mode) in [("allow_once", "ask"), ("allow_always", "accept-edits")] {
        let world = World::new();
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        session.set("mode", "plan");
        world.model.script([plan(), write(), Reply::text("Done.")]);
        let turn = session.start("Plan it");
        let approval = session.permission();
        assert_contains!(approval.params["toolCall"]["content"].to_string(), "1. Add a.txt");
        approval.choose(kind);
        let edit = session.permission_during(&turn);
        assert_eq!(edit.map(|edit| edit.allow()).is_some(), mode == "ask");
        turn.finish();
        assert_eq!((session.option("mode"), world.read("a.txt")), (mode.into(), "a\n".into()));
    }
}

#[test]
fn a_rejected_plan_stays_in_plan_mode_even_if_the_tool_is_allowed() {
    for profile in Profile::ALL {
        let world = World::new();
        world.configure("[tools]\npresent_plan = 'allow'");
        let editor = world.editor(profile);
        let session = editor.new_session();
        session.set("mode", "plan");
        world.model.script([plan()]);
        let turn = session.start("Plan it");
        session.permission().reject();
        turn.finish();
        assert_eq!(session.option("mode"), "plan");
        assert_contains!(session.story().join("\n"), "agent: 1. Add a.txt");
    }
}

#[test]
fn a_plan_never_overrides_a_mode_that_the_user_picked() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("mode", "plan");
    world.model.script([plan(), plan(), Reply::text("Done.")]);
    let turn = session.start("Plan it");
    let approval = session.permission();
    session.set("mode", "ask");
    approval.allow_always();
    turn.finish();
    assert_eq!(session.option("mode"), "ask");
    assert_contains!(world.model.last_request().last_tool_result(), "not plan mode");
}

#[test]
fn a_form_is_answered_or_declined_within_the_turn() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    world.model.script([question(), question(), Reply::text("Done.")]);
    let turn = session.start("Add a cache");
    let form = session.permission();
    assert_eq!(form.params["message"], "Which store?");
    let choice = &form.params["requestedSchema"]["properties"]["choice"];
    assert_eq!(choice["enum"], json!(["Redis", "Files"]));
    form.fill_in(json!({"choice": "Files", "text": "under /var"}));
    session.permission().answer(Ok(json!({"action": "decline"})));
    turn.finish();
    let results = world.model.last_request().tool_results();
    assert_eq!(results[0], "The user answered: Files\nunder /var");
    assert_contains!(results[1], "chose not to answer");
}

#[test]
fn without_a_form_the_question_ends_the_turn_and_the_next_prompt_answers() {
    for profile in Profile::ALL {
        let world = World::new();
        let editor = world.editor(profile);
        let session = editor.new_session();
        session.set("mode", "accept-edits");
        let guess = json!({"path": "a.txt", "content": "a guess"});
        world.model.script([question().and_call("write_file", guess)]);
        let turn = session.start("Add a cache");
        if profile == Profile::Zed {
            session.permission().answer(Ok(json!({"action": "cancel"})));
        }
        turn.finish();
        assert_contains!(session.story().join("\n"), "Which store?\n\n1. Redis\n2. Files");
        assert!(!world.path("a.txt").exists());

        world.model.script([write(), Reply::text("Done.")]);
        session.prompt("2");
        assert_contains!(world.model.last_request().tool_results()[0], "Asked in the chat");
        assert_eq!(session.story().pop().unwrap(), "agent: Done.");
    }
}

#[test]
fn stop_ends_an_unanswered_form_or_plan() {
    for call in [question(), plan()] {
        let world = World::new();
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        session.set("mode", "plan");
        world.model.script([call, Reply::text("Here.")]);
        let turn = session.start("Go");
        let _unanswered = session.permission();
        session.cancel();
        assert_eq!(turn.stop_reason(), "cancelled");
        session.prompt("Still there?");
        assert_contains!(world.model.last_request().last_tool_result(), "Cancelled");
        assert_eq!(session.option("mode"), "plan");
    }
}
