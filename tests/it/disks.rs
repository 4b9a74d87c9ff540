//! A disk that is full or read-only gets a clear message, and costs nothing that was on it.

use std::fs;

use cowrite_tests::acp::{Editor, Profile, RpcError};
use cowrite_tests::model::{Gate, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::json;

use crate::files::{call, edit};
use crate::permissions::says;

const FREE_SPACE: &str = "No space left on device (os error 28). Free some space";

/// More than is left in any file's last page.
fn long(word: &str) -> String {
    word.repeat(70_000 / word.len())
}

fn refused_session(world: &World, editor: &Editor) -> RpcError {
    editor.request("session/new", json!({"cwd": world.project(), "mcpServers": []})).error()
}

#[test]
fn a_full_home_stops_the_turn_before_any_effect_and_the_session_goes_on_once_there_is_room() {
    let mut world = World::new().with_files([("a", "old\n")]);
    world.configure("mode = 'accept-edits'");
    let disk = world.mount_small_disk(world.cowrite_home());
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let (gate, (tool, arguments)) = (Gate::new(), edit("a", "old", "new"));
    let editing = Reply::text("Well").hold(&gate).then_text(long("so "));
    world.model.script([editing.and_call(tool, arguments.clone())]);
    let turn = session.start("Change it");
    session.wait_to_see("Well");

    disk.fill();
    gate.release();

    assert_contains!(turn.error().message, FREE_SPACE);
    assert_contains!(session.start("Hello?").error().message, FREE_SPACE);
    assert_contains!(refused_session(&world, &editor).message, FREE_SPACE);
    assert_eq!((world.read("a").as_str(), world.model.requests().len()), ("old\n", 1));
    let logs = disk.files().into_iter().filter(|name| name.starts_with("sessions/"));
    assert_eq!(logs.collect::<Vec<_>>(), [format!("sessions/{}.jsonl", session.id)]);

    disk.free();
    world.model.script([Reply::call(tool, arguments), Reply::text("Done.")]);
    session.prompt("/retry");

    assert_eq!(world.read("a"), "new\n");
    session.prompt("/undo");
    assert_eq!(world.read("a"), "old\n");
    let seen = session.transcript();
    assert_eq!(editor.load_session(&session.id).transcript(), seen);
}

#[test]
fn a_full_home_keeps_settings_notes_and_permissions_as_they_were() {
    let mut world = World::new();
    let disk = world.mount_small_disk(world.cowrite_home());
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let commands = ["/config limits.steps 7", "/memory add Likes tabs", "/permissions revoke all"];
    for command in ["/config limits.steps 9", "/memory add Likes tea", commands[2]] {
        session.prompt(command);
    }
    let stored = || {
        let files = disk.files().into_iter().filter(|name| !name.starts_with("sessions/"));
        let files = files.filter(|name| !name.starts_with("logs/"));
        files.map(|name| (fs::read(disk.path(&name)).expect("a file"), name)).collect::<Vec<_>>()
    };
    let before = stored();

    disk.fill();

    for command in commands {
        // Whether the log still has room for the answer depends on its last page.
        _ = session.start(command).outcome();
        assert_contains!(session.story().pop().unwrap(), FREE_SPACE);
    }
    assert_eq!(stored(), before);
    disk.free();
    assert_contains!(says(&session, commands[0]), "Saved in");
    assert_contains!(says(&session, commands[1]), "Saved in");
}

#[test]
fn a_full_project_disk_keeps_the_old_text_and_gets_no_part_of_a_file() {
    let mut world = World::new().with_files([("a", "old\n")]);
    world.configure("mode = 'accept-edits'");
    let disk = world.mount_small_disk(world.project());
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let text = || fs::read_to_string(disk.path("a")).expect("the file");

    disk.fill();

    assert_contains!(call(&world, &session, edit("a", "old", "new")), "the disk is full");
    assert_contains!(says(&session, "/export talk.md"), FREE_SPACE);
    assert_eq!((text().as_str(), disk.files()), ("old\n", vec!["a".to_owned()]));

    disk.free();
    call(&world, &session, edit("a", "old", "new"));
    assert_eq!(text(), "new\n");
    assert_contains!(says(&session, "/export talk.md"), "Saved as");
}

#[test]
fn a_read_only_home_refuses_sessions_by_name_and_still_serves_what_only_reads() {
    const MAKE_WRITABLE: &str = "Read-only file system (os error 30). Make it and its folder";
    let mut world = World::new().with_files([("a.py", "def rate(): pass\n")]);
    world.model.script([Reply::text("Hello.")]);
    let stored = {
        let editor = world.editor(Profile::Plain);
        let session = editor.new_session();
        session.prompt("Hi");
        session.id
    };

    world.mount_read_only(world.cowrite_home());

    let editor = world.editor(Profile::Plain);
    let refusal = refused_session(&world, &editor).message;
    assert_contains!(refusal, MAKE_WRITABLE);
    assert_contains!(refusal, world.cowrite_home().to_string_lossy());
    let load = json!({"sessionId": stored, "cwd": world.project(), "mcpServers": []});
    assert_contains!(editor.request("session/load", load).error().message, MAKE_WRITABLE);
    assert_contains!(world.failure_of(&["run", "Hi"], 1), MAKE_WRITABLE);
    assert_contains!(world.failure_of(&["config", "set", "mode", "plan"], 2), MAKE_WRITABLE);
    assert_eq!(editor.call("session/list", json!({}))["sessions"][0]["title"], "Hi");
    assert_contains!(world.stdout_of(&["sessions", "show", &stored]), "Hello.");
    assert_contains!(world.stdout_of(&["graph", "find", "rate"]), "a.py");
}
