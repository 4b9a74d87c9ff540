//! What the panel shows of a turn: text, thoughts, tool calls, usage and the title.

use cowrite_tests::World;
use cowrite_tests::acp::Profile;
use cowrite_tests::model::{Gate, Reply};
use serde_json::json;

#[test]
fn thoughts_and_text_show_before_the_reply_is_complete() {
    for model in ["chat/small", "claude/small"] {
        let world = World::new();
        let gate = Gate::new();
        world
            .model
            .script([Reply::text("Grüße, ").thinking("Hm.").hold(&gate).then_text("世界 🌍")]);
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        session.set("model", model);

        let turn = session.start("Greet");
        session.wait_to_see("Grüße, ");
        gate.release();
        turn.finish();

        assert_eq!(session.story(), ["user: Greet", "thought: Hm.", "agent: Grüße, 世界 🌍"]);
    }
}

#[test]
fn tool_calls_have_kinds_locations_and_ids_of_their_own() {
    let world = World::new().with_files([("a.txt", "needle\n")]);
    world.model.script([
        Reply::text("Looking.").and_call("read_file", json!({"path": "a.txt"})).with_id("call_0"),
        // Some servers give every call the same id.
        Reply::call("grep", json!({"pattern": "needle"})).with_id("call_0"),
        Reply::text("Found."),
    ]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    session.prompt("Find it");

    assert_eq!(
        session.story(),
        [
            "user: Find it",
            "agent: Looking.",
            "read: completed",
            "search: completed",
            "agent: Found."
        ]
    );
    let calls = session.tool_calls();
    assert_eq!(calls[0]["locations"][0]["path"], json!(world.path("a.txt")));
    assert_ne!(calls[0]["toolCallId"], calls[1]["toolCallId"]);
}

#[test]
fn usage_is_what_the_context_holds_now_and_not_a_sum() {
    let world = World::new();
    world.model.script([Reply::text("One").usage(1000, 50), Reply::text("Two").usage(1100, 30)]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    session.prompt("First");
    session.prompt("Second");

    let updates = session.updates("usage_update");
    assert_eq!(updates.iter().map(|usage| &usage["used"]).collect::<Vec<_>>(), [1050, 1130]);
    assert!(updates[1]["size"].as_u64() > Some(1130));
}

#[test]
fn the_first_prompt_names_the_session_with_no_extra_request() {
    let world = World::new();
    world.model.script([Reply::text("Done."), Reply::text("Welcome.")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    session.prompt("Fix the cart\nIt rounds badly.");
    session.prompt("Thanks");

    let updates = session.updates("session_info_update");
    assert_eq!(updates.iter().map(|info| &info["title"]).collect::<Vec<_>>(), ["Fix the cart"]);
    assert_eq!(world.model.requests().len(), 2);
}

#[test]
fn a_reply_that_was_cut_short_does_not_look_finished() {
    let world = World::new();
    world.model.script([Reply::text("And then").output_limit()]);
    let editor = world.editor(Profile::Zed);

    assert_eq!(editor.new_session().start("Tell all").stop_reason(), "max_tokens");
}

#[test]
fn a_refused_prompt_leaves_the_models_history() {
    let world = World::new();
    world.model.script([Reply::text("No.").refusal(), Reply::text("Hello.")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    assert_eq!(session.start("Something bad").stop_reason(), "refusal");
    session.prompt("Hi");

    assert_eq!(world.model.last_request().user_text(), "Hi");
}
