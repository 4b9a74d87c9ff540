//! A change that is killed after its last write, and before the journal has it.

use std::sync::mpsc;

use cowrite_tests::acp::{Editor, Profile, Session};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::aftermath::tree;

fn world() -> World {
    let world = World::new().with_files([("a", "one\n"), ("b", "one\n")]);
    world.configure("mode = 'accept-edits'");
    world.model.respond_with(|_| Reply::text("Done."));
    world
}

fn patch(names: &[&str], old: &str, new: &str) -> Reply {
    let part = |name: &&str| format!("--- {name}\n+++ {name}\n@@\n-{old}\n+{new}\n");
    Reply::call("apply_patch", json!({"patch": names.iter().map(part).collect::<String>()}))
}

/// A session whose first turn has made `a` say "two".
fn begin(world: &World, editor: &Editor) -> Session {
    world.model.script([patch(&["a"], "one", "two"), Reply::text("Done.")]);
    let session = editor.new_session();
    session.prompt("First");
    session
}

/// Sends a prompt, and kills the agent while the editor does write number `write`.
fn kill_at(editor: &Editor, session: &Session, prompt: &str, write: usize) {
    let (killed, has_killed) = mpsc::channel();
    let agent = Pid::from_raw(editor.pid().cast_signed()).expect("a process id");
    (1..write).for_each(|_| editor.type_before("fs/write_text_file", "a", |_| {}));
    let kill = move |_: &mut String| _ = killed.send(kill_process(agent, Signal::KILL));
    editor.type_before("fs/write_text_file", "a", kill);
    let _turn = session.start(prompt);
    has_killed.recv().expect("a write").expect("a signal");
    editor.kill();
}

fn texts(world: &World) -> String {
    (world.read("a") + &world.read("b")).replace('\n', " ")
}

#[test]
fn one_file_is_undone_and_redone_as_a_turn_of_its_own() {
    for is_delegated in [false, true] {
        let world = world();
        let editor = world.editor(Profile::Zed);
        let session = begin(&world, &editor);
        let task = Reply::call("spawn_agent", json!({"profile": "implement", "task": "Do it"}));
        world.model.script(is_delegated.then_some(task));
        world.model.script([patch(&["a"], "two", "three")]);
        kill_at(&editor, &session, "Second", 1);
        assert_eq!(texts(&world), "three one ");

        let editor = world.editor(Profile::Zed);
        let session = editor.load_session(&session.id);

        for (command, a) in
            [("/undo", "two"), ("/undo", "one"), ("/redo", "two"), ("/redo", "three")]
        {
            session.prompt(command);
            assert_eq!(texts(&world), format!("{a} one "), "{command}");
        }
        assert_eq!(session.story().join("\n").matches("`a` was written in full").count(), 1);
    }
}

#[test]
fn a_patch_waits_for_its_own_session_when_another_clears_up() {
    let world = world();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    world.model.script([patch(&["a", "b"], "one", "two")]);
    kill_at(&editor, &session, "Go", 2);

    let editor = world.editor(Profile::Zed);
    let other = editor.new_session();
    other.prompt("/undo");
    assert_contains!(other.story().join("\n"), "nothing to undo");
    assert_eq!(texts(&world), "two two ");
    world.write("b", "two\ntyped\n");

    editor.load_session(&session.id).prompt("/undo");
    assert_eq!(texts(&world), "one one typed ");
}

#[test]
fn a_file_without_the_change_is_left_alone_and_undo_goes_to_the_turn_before() {
    for text in ["one", "mine"] {
        let world = world();
        let editor = world.editor(Profile::Zed);
        let session = begin(&world, &editor);
        world.model.script([patch(&["b"], "one", "two")]);
        kill_at(&editor, &session, "Second", 1);
        world.write("b", format!("{text}\n"));

        let editor = world.editor(Profile::Zed);
        let session = editor.load_session(&session.id);
        session.prompt("/undo");

        assert_eq!(texts(&world), format!("one {text} "));
        assert!(!session.story().join("\n").contains("interrupted"));
    }
}

#[test]
fn a_killed_undo_can_be_redone() {
    let world = world();
    let editor = world.editor(Profile::Zed);
    let session = begin(&world, &editor);
    kill_at(&editor, &session, "/undo", 1);
    assert_eq!(texts(&world), "one one ");

    world.editor(Profile::Zed).load_session(&session.id).prompt("/redo");

    assert_eq!(texts(&world), "two one ");
}

#[test]
fn a_stored_record_is_entered_once_though_it_outlives_its_entry() {
    let world = world();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let project = world.project().display().to_string();
    let record = include_str!("../../fixtures/intent-v1-due.jsonl")
        .replace("SESSION", &session.id)
        .replace("PROJECT", &project);
    world.write("a", "two\n");

    for _ in 0..2 {
        world.write(world.cowrite_home().join("intents/record.jsonl"), &record);
        session.prompt("Hello");
    }

    assert_eq!(session.story().join("\n").matches("written in full").count(), 1);
    assert!(!format!("{:?}", tree(&world.cowrite_home())).contains("record.jsonl"));
    session.prompt("/undo");
    assert_eq!(texts(&world), "one one ");
}
