//! A patch of three files that stops after the second.

use std::sync::mpsc;

use cowrite_tests::acp::{Editor, Profile, Session, Turn};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::aftermath::{temporary_files, tree};

const NAMES: [&str; 3] = ["a", "b", "c"];
const OLD: &str = "one\ntwo\nthree\n";
const NEW: &str = "ONE\ntwo\nthree\n";

fn world() -> World {
    World::new().with_files(NAMES.map(|name| (name, OLD)))
}

fn texts(world: &World) -> [String; 3] {
    NAMES.map(|name| world.read(name))
}

/// Starts the patch. The editor does `meanwhile` on being asked to write file number `file`.
fn patch(
    world: &World,
    editor: &Editor,
    file: usize,
    meanwhile: impl FnOnce() + Send + 'static,
) -> (Session, Turn) {
    let patch = NAMES.map(|name| format!("--- a/{name}\n+++ b/{name}\n@@\n-one\n+ONE\n")).concat();
    world.model.script([Reply::call("apply_patch", json!({"patch": patch}))]);
    world.model.respond_with(|_| Reply::text("Done."));
    (1..file).for_each(|_| editor.type_before("fs/write_text_file", "a", |_| {}));
    editor.type_before("fs/write_text_file", "a", |_| meanwhile());
    editor.allow_everything();
    let session = editor.new_session();
    let turn = session.start("Patch them");
    (session, turn)
}

/// Kills the agent while the editor writes file number `file`. Gives the session's id.
fn kill_at(world: &World, file: usize) -> String {
    let (editor, (killed, has_killed)) = (world.editor(Profile::Zed), mpsc::channel());
    let agent = Pid::from_raw(editor.pid().cast_signed()).expect("a process id");
    let kill = move || _ = killed.send(kill_process(agent, Signal::KILL));
    let (session, _turn) = patch(world, &editor, file, kill);
    has_killed.recv().expect("a write").expect("a signal");
    editor.kill();
    session.id
}

/// What a new session shows at its first prompt.
fn next_story(world: &World) -> String {
    world.model.respond_with(|_| Reply::text("Done."));
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("Hello");
    session.story().join("\n")
}

#[test]
fn loading_takes_half_a_patch_back_and_keeps_what_was_typed_since() {
    let world = world();
    let id = kill_at(&world, 2);
    assert_eq!(texts(&world), [NEW, NEW, OLD]);
    world.write("a", format!("{NEW}typed\n"));
    // The patch never got here, so this is the user's own.
    world.write("c", NEW);

    let editor = world.editor(Profile::Zed);
    let session = editor.load_session(&id);

    assert_eq!(texts(&world), [&*format!("{OLD}typed\n"), OLD, NEW]);
    session.prompt("Go on");
    assert_contains!(session.story().join("\n"), "`a`, `b`, `c` was interrupted halfway, and has");
    assert!(temporary_files(&world).is_empty());
}

#[test]
fn a_patch_whose_last_file_was_written_stands() {
    let world = world();
    kill_at(&world, 3);
    assert!(!next_story(&world).contains("interrupted"));
    assert_eq!(texts(&world), [NEW; 3]);
    assert!(temporary_files(&world).is_empty());
}

#[test]
fn nothing_is_touched_once_the_user_has_changed_the_patchs_own_lines() {
    let world = world();
    kill_at(&world, 2);
    world.write("a", "mine\ntwo\nthree\n");
    assert_contains!(next_story(&world), "because `a` has changed since. It had reached `a`, `b`:");
    assert_eq!(texts(&world), ["mine\ntwo\nthree\n", NEW, OLD]);
    assert!(!next_story(&world).contains("interrupted"), "it is said once");
}

#[test]
fn the_patch_of_a_live_process_is_left_alone() {
    let world = world();
    let editor = world.editor(Profile::Zed);
    let ((reached, has_reached), (go_on, may_go_on)) = (mpsc::channel(), mpsc::channel::<()>());
    let hold = move || _ = reached.send(()).map(|()| may_go_on.recv());
    let (_session, turn) = patch(&world, &editor, 2, hold);
    has_reached.recv().unwrap();

    let (story, meanwhile) = (next_story(&world), texts(&world));

    drop(go_on);
    turn.finish();
    assert!(!story.contains("interrupted"));
    assert_eq!(meanwhile, [NEW, OLD, OLD]);
    assert_eq!(texts(&world), [NEW; 3]);
}

#[test]
fn the_record_holds_no_key() {
    const KEY: &str = "sk-test-0123456789abcdefghijklmnopqrstuv";
    let world = world().with_env("GROQ_API_KEY", KEY);
    world.write("a", format!("{OLD}{KEY}\n"));
    // A file with a key never goes through the editor, whose first write is therefore to `b`.
    kill_at(&world, 1);
    let records = format!("{:?}", tree(&world.cowrite_home().join("intents")));
    assert!(records.contains("ONE") && !records.contains(KEY), "{records}");
    assert_contains!(next_story(&world), "because `a` holds a provider's key");
    assert_eq!(world.read("a"), format!("{NEW}{KEY}\n"));
}

#[test]
fn a_record_of_format_1_is_followed_but_not_a_newer_one_or_another_projects() {
    let fixture = include_str!("../../fixtures/intent-v1.jsonl");
    for (from, to, is_followed) in [
        ("", "", true),
        (r#""format":1"#, r#""format":2"#, false),
        (r#""project":"PROJECT"#, r#""project":"PROJECT-2"#, false),
    ] {
        let world = World::new().with_files([("a", "new\n"), ("new/file", "hello\n")]);
        let record = world.cowrite_home().join("intents/record.jsonl");
        let project = world.project().display().to_string();
        world.write(&record, fixture.replacen(from, to, 1).replace("PROJECT", &project));

        next_story(&world);

        assert_eq!(world.read("a"), if is_followed { "old\n" } else { "new\n" });
        assert_eq!([record.exists(), world.path("new").exists()], [!is_followed; 2]);
        let gone = std::fs::read_to_string(world.path("gone")).ok();
        assert_eq!(gone.as_deref(), is_followed.then_some("\u{feff}bye\n"));
    }
}
