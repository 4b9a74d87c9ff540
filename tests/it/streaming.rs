//! What the panel shows of a turn: text, thoughts, tool calls, usage and the title.

use cowrite_tests::acp::Profile;
use cowrite_tests::model::{Dialect, Gate, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::json;

use crate::headless::cowrite;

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

/// An event of Chat Completions. `text` goes into its JSON as it is written.
fn delta(text: &str) -> String {
    format!("data: {{\"choices\":[{{\"delta\":{{\"content\":\"{text}\"}}}}]}}\n\n")
}

fn stream_of(events: &str) -> Reply {
    let end = json!({"choices": [{"finish_reason": "stop"}]});
    Reply::http(200, "text/event-stream", &format!("{events}data: {end}\n\ndata: [DONE]\n\n"))
}

fn chat_world() -> World {
    let world = World::new();
    let provider = world.model.provider_toml(Dialect::Chat);
    let retry = "retry = { attempts = 2, first_delay_ms = 1 }";
    world.replace_config(&format!("model = 'chat/small'\n{retry}\n{provider}"));
    world
}

#[test]
fn keep_alive_events_are_skipped_and_other_text_is_an_error() {
    let world = chat_world();
    for event in
        ["data:", "data: ping", "data: Keep-Alive", "data: : busy", "event: ping\ndata: 12:00:01"]
    {
        let event = format!("{event}\n\n");
        // A stream that ends after nothing else was cut, and is asked for again.
        let only_that = Reply::http(200, "text/event-stream", &event);
        world.model.script([only_that, stream_of(&[delta("One"), delta(" two")].join(&event))]);
        assert_eq!(world.stdout_of(&["run", "Count"]).trim_end(), "One two", "{event}");
    }
    for garbage in ["upstream is on fire", "ping failed", "{\"choices\":["] {
        world.model.script([stream_of(&format!("{}data: {garbage}\n\n", delta("One")))]);
        let ran = cowrite(&world, &["run", "Count"]).exits(2);
        assert_contains!(ran.stderr, garbage);
    }
}

#[test]
fn a_character_that_is_split_across_deltas_is_whole_and_a_stray_half_is_marked() {
    let world = chat_world();
    let pieces = [r"Crab \ud83e", r"\udd80, stray \ud83e and \udd80."];
    world.model.script([stream_of(&pieces.map(delta).concat())]);

    let answer = world.stdout_of(&["run", "Draw"]);

    assert_eq!(answer.trim_end(), "Crab 🦀, stray \u{fffd} and \u{fffd}.");
}
