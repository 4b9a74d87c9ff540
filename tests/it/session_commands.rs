//! `/clear`, `/resume`, `/export` and `/config`.

use std::fs;

use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::json;

fn answer(session: &Session, command: &str) -> String {
    session.prompt(command);
    session.story().pop().unwrap_or_default()
}

fn work(world: &World, session: &Session) {
    session.set("mode", "accept-edits");
    world.model.script([
        Reply::call("tasks", json!({"tasks": [{"content": "Test it", "status": "pending"}]})),
        Reply::call("write_file", json!({"path": "a.txt", "content": "apple\n"})),
        Reply::text("Written.").thinking("Hmm."),
    ]);
    session.prompt("Write about apples");
}

#[test]
fn clear_empties_the_models_memory_and_nothing_else() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    work(&world, &session);
    session.prompt("/clear");
    assert!(session.plan().is_empty());
    editor.kill();

    let editor = world.editor(Profile::Plain);
    let loaded = editor.load_session(&session.id);
    assert_eq!(loaded.transcript(), session.transcript());
    world.model.script([Reply::text("Hello.")]);
    loaded.prompt("Hi");
    let request = world.model.last_request();
    assert_eq!((request.turns.len(), request.user_text().as_str()), (1, "Hi"));
    loaded.prompt("/undo");
    assert!(!world.path("a.txt").exists());
}

#[test]
fn resume_carries_a_conversation_and_its_tasks_into_an_empty_session() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    let old = editor.new_session();
    work(&world, &old);
    assert_contains!(answer(&old, "/resume"), "no earlier sessions");

    let new = editor.new_session();
    assert_contains!(answer(&new, "/resume"), "`1` Write about apples");
    assert_contains!(answer(&new, "/resume pears"), "No session matches");
    assert_contains!(answer(&new, "/resume APPLES"), "> Written.");
    assert_contains!(answer(&new, "/resume 1"), "would replace this conversation");
    editor.kill();

    let editor = world.editor(Profile::Plain);
    let loaded = editor.load_session(&new.id);
    assert_eq!(loaded.plan(), ["pending: Test it"]);
    world.model.script([Reply::text("Yes."), Reply::text("Notes."), Reply::text("Yes.")]);
    loaded.prompt("Remember?");
    assert_eq!(world.model.last_request().calls().len(), 2);
    loaded.prompt("/compact");
    loaded.prompt("Still?");
    assert_contains!(world.model.last_request().user_text(), "<request>Write about apples");
}

#[test]
fn export_writes_the_transcript_and_replaces_no_file() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    work(&world, &session);
    session.prompt("/export chat.md");
    let text = world.read("chat.md");
    assert!(text.starts_with("# Write about apples\n\n## You\n\nWrite about apples\n"), "{text}");
    assert!(text.ends_with("+apple\n```\n\nWritten.\n\n## Tasks\n\n- [ ] Test it\n"), "{text}");
    assert_contains!(answer(&session, "/export a.txt"), "left alone");
    assert_eq!(world.read("a.txt"), "apple\n");
    assert_contains!(answer(&session, "/export no/such.md"), "Cannot write");
    assert_contains!(answer(&session, "/export"), "Saved as");
}

#[test]
fn export_takes_a_path_with_or_without_quotes() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    work(&world, &session);
    for (typed, name) in
        [("\"a b.md\"", "a b.md"), ("'c d.md'", "c d.md"), ("'90s plan.md", "'90s plan.md")]
    {
        session.prompt(&format!("/export {typed}"));
        assert!(world.path(name).is_file(), "{typed}");
    }
}

#[test]
fn config_changes_harmless_settings_only_and_shows_no_secret() {
    let world = World::new();
    world.configure(
        "[providers.x] # Mine\napi_key = 'hush1'\nheaders = { token = 'hush2' }\n\
         base_url = 'http://me:hush3@127.0.0.1:1'",
    );
    let file = || fs::read_to_string(world.cowrite_home().join("config.toml")).unwrap();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    assert_contains!(answer(&session, "/config limits.steps 7"), "Saved");
    assert_contains!(file(), "# Mine");
    let shown = answer(&session, "/config");
    assert_contains!(shown, "limits.steps = 7");
    assert!(shown.contains("providers.x.headers") && !shown.contains("hush"), "{shown}");

    let before = file();
    for (command, reply) in [
        ("/config allow_unrestricted true", "changes only"),
        ("/config unset commands.deny", "changes only"),
        ("/config limits.stepz 1", "no such setting"),
        ("/config limits.steps many", "invalid type"),
    ] {
        assert_contains!(answer(&session, command), reply);
        assert_eq!(file(), before);
    }
    session.prompt("/config unset limits.steps");
    assert!(!answer(&session, "/config limits").contains("steps"));
}
