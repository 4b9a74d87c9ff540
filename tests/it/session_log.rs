//! After any death of the process, `session/load` shows what the user had seen.

use std::path::PathBuf;

use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::{Gate, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::json;

fn log_of(world: &World, session: &Session) -> PathBuf {
    world.cowrite_home().join("sessions").join(format!("{}.jsonl", session.id))
}

/// A session of one turn, whose process has been killed.
fn stored_session(world: &World) -> Session {
    world.model.script([Reply::text("Hello.")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("Hi");
    editor.kill();
    session
}

#[test]
fn the_replay_equals_the_live_view() {
    for profile in Profile::ALL {
        let world = World::new().with_files([("a.txt", "old\n")]);
        world.model.script([
            Reply::text("Reading.").thinking("Hm.").and_call("read_file", json!({"path": "a.txt"})),
            Reply::call(
                "edit_file",
                json!({"path": "a.txt", "old_text": "old", "new_text": "new"}),
            )
            .and_call("exec", json!({"command": "cat a.txt"}))
            .and_call("read_file", json!({"path": "missing.txt"})),
            Reply::text("Done."),
        ]);
        let editor = world.editor(profile);
        editor.allow_everything();
        let live = editor.new_session();
        let link = json!({"type": "resource_link", "uri": world.uri("a.txt"), "name": "a.txt"});
        live.start_with(json!([{"type": "text", "text": "Change "}, link])).finish();
        live.prompt("/help");
        editor.kill();

        let replay = world.editor(profile).load_session(&live.id);

        assert_eq!(replay.transcript(), live.transcript(), "{profile:?}");
        assert_eq!(replay.tool_calls().len(), 4);
    }
}

#[test]
fn after_sigkill_in_mid_stream_the_conversation_goes_on() {
    for model in ["chat/small", "claude/small"] {
        let world = World::new();
        let half = Reply::text("Once upon").thinking("A tale.").hold(&Gate::new());
        world.model.script([half, Reply::text("a time.")]);
        let editor = world.editor(Profile::Zed);
        let live = editor.new_session();
        live.set("model", model);
        let _turn = live.start("Tell a tale");
        live.wait_to_see("Once upon");

        editor.kill();

        let editor = world.editor(Profile::Zed);
        let session = editor.load_session(&live.id);
        assert_eq!(session.transcript(), live.transcript());
        session.prompt("Go on");
        assert_contains!(world.model.last_request().assistant_text(), "Once upon");
    }
}

#[cfg(unix)]
#[test]
fn after_sigkill_in_a_tool_every_call_has_a_result_and_none_runs_again() {
    let world = World::new();
    let command = json!({"command": "echo ran >> log; echo $((6 * 7))!; sleep 600"});
    let calls = Reply::call("exec", command).and_call("list_dir", json!({"path": "."}));
    world.model.script([calls, Reply::text("I see.")]);
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    let live = editor.new_session();
    let _turn = live.start("Go");
    live.wait_to_see("42!");

    editor.kill();

    let editor = world.editor(Profile::Plain);
    let session = editor.load_session(&live.id);
    assert_eq!(session.story(), ["user: Go", "execute: failed"]);
    assert_eq!(session.tool_calls()[0].output(), live.tool_calls()[0].output());
    session.prompt("What happened?");
    let results = world.model.last_request().tool_results();
    assert_contains!(results[0], "Interrupted");
    assert_contains!(results[1], "Not run");
    assert_eq!(world.read("log"), "ran\n");
}

#[test]
fn a_torn_last_line_is_set_aside_and_the_log_grows_on() {
    let world = World::new();
    let stored = stored_session(&world);
    let log = log_of(&world, &stored);
    world.write(&log, world.read(&log) + r#"{"event":{"te"#);
    world.model.script([Reply::text("Yes.")]);

    world.editor(Profile::Zed).load_session(&stored.id).prompt("There?");

    assert_eq!(
        world.editor(Profile::Zed).load_session(&stored.id).story(),
        ["user: Hi", "agent: Hello.", "user: There?", "agent: Yes."]
    );
    assert_eq!(world.read(log.with_extension("torn")), "{\"event\":{\"te\n");
}

#[test]
fn a_log_cut_after_any_line_loads_and_goes_on() {
    let world = World::new().with_files([("a.txt", "text\n")]);
    let read = json!({"path": "a.txt"});
    let calls = Reply::text("Hm").and_call("read_file", read.clone()).and_call("read_file", read);
    world.model.script([calls, Reply::text("Ok")]);
    world.model.respond_with(|_| Reply::text("Yes."));
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    session.prompt("Read twice");
    session.call("session/close", json!({}));
    let log = log_of(&world, &session);
    let whole = world.read(&log);

    for (end, _) in whole.match_indices('\n') {
        world.write(&log, &whole[..=end]);
        let loaded = editor.load_session(&session.id);
        loaded.prompt("There?");
        assert_eq!(loaded.story().pop().unwrap(), "agent: Yes.");
        loaded.call("session/close", json!({}));
    }
}

#[test]
fn a_log_from_a_newer_version_is_refused_and_left_alone() {
    let world = World::new();
    let stored = stored_session(&world);
    let log = log_of(&world, &stored);
    let newer = world.read(&log).replacen("\"format\":1", "\"format\":999", 1);
    world.write(&log, &newer);

    let params = json!({"sessionId": stored.id, "cwd": world.project(), "mcpServers": []});
    let error = world.editor(Profile::Zed).request("session/load", params).error();

    assert_contains!(error.message, "newer Cowrite");
    assert_eq!(world.read(&log), newer);
}

#[cfg(unix)]
#[test]
fn the_log_is_private_and_outside_the_project() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::new();

    let log = log_of(&world, &stored_session(&world));

    assert_eq!(log.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(world.project().read_dir().unwrap().count(), 0);
}

/// The fixture is a promise to users who have such logs: never regenerate it.
#[test]
fn a_log_in_format_1_loads_and_goes_on() {
    let world = World::new();
    let id = "00000000-0000-7000-8000-000000000001";
    let log = world.cowrite_home().join(format!("sessions/{id}.jsonl"));
    world.write(log, include_str!("../fixtures/session-v1.jsonl"));
    world.model.script([Reply::text("Yes.")]);
    let editor = world.editor(Profile::Zed);

    let session = editor.load_session(id);
    let choices = ["model", "mode", "effort"].map(|option| session.option(option));
    // This model server did not sign the stored reasoning, and would refuse it.
    session.set("model", "chat/small");
    session.prompt("There?");

    assert_eq!(
        session.story(),
        [
            "user: Change [file:///project/a.txt][file:///project/b.txt][image/png]",
            "thought: Hm.",
            "agent: Reading.",
            "read: completed",
            "edit: completed",
            "execute: completed",
            "read: failed",
            "agent: Done.",
            "user: /effort low",
            "agent: The effort is now `low`.",
            "user: Something bad",
            "agent: No.",
            "user: There?",
            "agent: Yes.",
        ]
    );
    assert_eq!(choices, ["claude/large", "accept-edits", "low"]);
    let request = world.model.last_request();
    assert_eq!(request.assistant_text(), "Reading.\nDone.");
    assert_eq!((request.tool_results().len(), request.image_count()), (4, 1));
}

#[test]
fn a_log_of_format_one_keeps_its_summary_tasks_checkpoints_and_cost() {
    let world = World::new();
    let id = "00000000-0000-7000-8000-000000000002";
    let log = world.cowrite_home().join(format!("sessions/{id}.jsonl"));
    world.write(log, include_str!("../fixtures/session-v1-long.jsonl"));
    world.model.script([Reply::text("Yes.")]);
    let editor = world.editor(Profile::Zed);

    let session = editor.load_session(id);
    ["There?", "/checkpoints", "/cost"].into_iter().for_each(|prompt| session.prompt(prompt));

    let story = session.story().join("\n");
    assert!(!story.contains("damaged"), "{story}");
    assert_contains!(story, "Forget me.");
    assert_contains!(story.rsplit("/checkpoints").next().unwrap(), "noted");
    assert_contains!(story, "$0.6000");
    assert_eq!(session.updates("plan")[0]["entries"][0]["content"], "Write the note");
    let request = world.model.last_request();
    assert_contains!(request.user_text(), "The note is written.");
    assert_eq!(request.assistant_text(), "Still here.");
}
