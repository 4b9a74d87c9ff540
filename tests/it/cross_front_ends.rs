//! One session in an editor and in a shell, and the editor's unsaved text in a run.

use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::json;

use crate::headless::cowrite;

#[test]
fn a_session_goes_from_an_editor_to_a_run_and_back_whole() {
    let world = World::new().with_files([("a.txt", "alpha\n")]);
    world.model.script([
        Reply::text("One."),
        Reply::call("write_file", json!({"path": "b.txt", "content": "new\n"})),
        Reply::text("Two."),
        Reply::text("Three."),
    ]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("In the editor");
    session.call("session/close", json!({}));

    cowrite(&world, &["run", "--continue", "--mode", "accept-edits", "In the shell"]).exits(0);
    assert_contains!(world.model.last_request().assistant_text(), "One.");

    let editor = world.editor(Profile::Zed);
    let loaded = editor.load_session(&session.id);
    assert_eq!(
        loaded.story(),
        [
            "user: In the editor",
            "agent: One.",
            "user: In the shell",
            "edit: completed",
            "agent: Two."
        ]
    );
    loaded.prompt("Back again");
    assert_contains!(world.model.last_request().assistant_text(), "Two.");
    loaded.prompt("/undo");
    assert!(!world.path("b.txt").exists());
}

#[test]
fn a_run_s_session_loads_in_an_editor_and_can_then_only_be_forked() {
    let world = World::new();
    world.model.script([Reply::text("One."), Reply::text("Two.")]);
    let first = cowrite(&world, &["run", "--format=json", "First"]).exits(0).json("RunOutput");
    let id = first["session_id"].as_str().unwrap();
    let editor = world.editor(Profile::Zed);
    let session = editor.load_session(id);

    for arguments in [&["run", "--continue", "Mine"][..], &["run", "--resume", id, "Mine"]] {
        let stderr = cowrite(&world, arguments).exits(2).stderr;
        assert_contains!(stderr, "open in another Cowrite process");
        assert_contains!(stderr, format!("--fork {id}"));
    }
    let fork = cowrite(&world, &["run", "--format=json", "--fork", id, "Second"]).exits(0);

    let fork = editor.load_session(fork.json("RunOutput")["session_id"].as_str().unwrap());
    assert_eq!(fork.story(), ["user: First", "agent: One.", "user: Second", "agent: Two."]);
    session.call("session/close", json!({}));
    let original = world.editor(Profile::Zed).load_session(id).story();
    assert_eq!(original, ["user: First", "agent: One."]);
}

#[cfg(unix)]
#[test]
fn a_run_reads_attaches_and_edits_the_unsaved_text_of_an_editor_that_did_not_start_it() {
    let world = World::new().with_files([("a.txt", "one\ntwo\nthree\n")]);
    let editor = world.separate_editor(Profile::CodeCompanion);
    editor.type_after("a.txt", "one", " typed");
    editor.sync();
    world.model.script([
        Reply::call("read_file", json!({"path": "a.txt"})),
        Reply::call("edit_file", json!({"path": "a.txt", "old_text": "three", "new_text": "3"})),
        Reply::text("Done."),
    ]);

    cowrite(&world, &["run", "--mode", "accept-edits", "--file", "a.txt", "Edit it"]).exits(0);

    let request = world.model.last_request();
    assert_contains!(request.user_text(), "one typed");
    assert_contains!(request.tool_results()[0], "one typed");
    assert_eq!(editor.buffer("a.txt"), "one typed\ntwo\n3\n");
    assert_eq!(world.read("a.txt"), "one\ntwo\nthree\n");
}
