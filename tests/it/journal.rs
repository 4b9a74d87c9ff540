//! `/diff`, `/undo`, `/redo`, checkpoints and `/rewind`.

use cowrite_tests::acp::{Editor, Profile, Session};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::json;

const LINES: &str = "one\ntwo\nthree\nfour\nfive\n";

fn edit(old: &str, new: &str) -> Reply {
    Reply::call("edit_file", json!({"path": "a.txt", "old_text": old, "new_text": new}))
}

fn create(path: &str, content: &str) -> Reply {
    Reply::call("write_file", json!({"path": path, "content": content}))
}

fn start(world: &World, profile: Profile) -> (Editor<'_>, Session) {
    let editor = world.editor(profile);
    let session = editor.new_session();
    session.set("mode", "accept-edits");
    (editor, session)
}

/// One turn, in which the model makes these calls.
fn turn(world: &World, session: &Session, prompt: &str, calls: impl IntoIterator<Item = Reply>) {
    world.model.script(calls.into_iter().chain([Reply::text("Done.")]));
    session.prompt(prompt);
}

fn answer(session: &Session, command: &str) -> String {
    session.prompt(command);
    session.story().pop().unwrap_or_default()
}

#[test]
fn undo_takes_back_a_whole_turn_and_redo_repeats_it() {
    for profile in Profile::ALL {
        let world = World::new().with_files([("a.txt", LINES)]);
        let (_editor, session) = start(&world, profile);
        turn(&world, &session, "First", [edit("one", "1")]);
        turn(
            &world,
            &session,
            "Second",
            [edit("two", "2"), edit("2", "22"), create("b.txt", "b\n")],
        );

        let said = answer(&session, "/undo");

        assert_contains!(said, "`a.txt`, `b.txt`");
        assert_contains!(said, "What commands changed is not covered.");
        assert_eq!(world.read("a.txt"), "1\ntwo\nthree\nfour\nfive\n");
        assert!(!world.path("b.txt").exists());

        session.prompt("/undo");
        assert_eq!(world.read("a.txt"), LINES);
        assert_contains!(answer(&session, "/undo"), "nothing to undo");

        session.prompt("/redo");
        session.prompt("/redo");
        assert_eq!(world.read("a.txt"), "1\n22\nthree\nfour\nfive\n");
        assert_eq!(world.read("b.txt"), "b\n");
        assert_contains!(answer(&session, "/redo"), "nothing to redo");
    }
}

#[test]
fn undo_keeps_what_the_user_typed_afterwards() {
    let world = World::new().with_files([("a.txt", LINES)]);
    let (editor, session) = start(&world, Profile::Zed);
    turn(&world, &session, "Edit", [edit("one", "1")]);
    editor.type_after("a.txt", "five", " typed");

    session.prompt("/undo");

    assert_eq!(editor.buffer("a.txt"), "one\ntwo\nthree\nfour\nfive typed\n");
}

#[test]
fn undo_changes_no_file_if_the_user_built_on_the_same_lines() {
    let world = World::new().with_files([("a.txt", LINES)]);
    let (_editor, session) = start(&world, Profile::Plain);
    turn(&world, &session, "Edit", [edit("one", "1"), create("b.txt", "b\n")]);
    world.write("b.txt", "b\nmine\n");

    assert_contains!(
        answer(&session, "/undo"),
        "Nothing was changed, because the same lines of `b.txt`"
    );
    assert_eq!(world.read("a.txt"), "1\ntwo\nthree\nfour\nfive\n");
    assert_eq!(world.read("b.txt"), "b\nmine\n");

    world.write("b.txt", "b\n");
    session.prompt("/undo");
    assert_eq!(world.read("a.txt"), LINES);
}

#[test]
fn undo_works_after_the_editor_formatted_the_edit() {
    let world = World::new().with_files([("a.txt", LINES)]);
    let (editor, session) = start(&world, Profile::Zed);
    editor.format_on_save(|text| text.replace("x=1", "x = 1"));
    turn(&world, &session, "Edit", [edit("one", "x=1")]);
    assert_contains!(world.read("a.txt"), "x = 1");

    session.prompt("/undo");

    assert_eq!(world.read("a.txt"), LINES);
}

#[test]
fn the_journal_survives_a_kill_and_restores_the_same_bytes() {
    let world = World::new();
    let saved = b"caf\xe9\r\none\r\nlast";
    world.write("a.txt", saved);
    world.write(".git/HEAD", "ref: refs/heads/main\n");
    let (editor, session) = start(&world, Profile::Plain);
    session.prompt("/checkpoint clean");
    turn(&world, &session, "Edit", [edit("one", "1")]);
    editor.kill();

    let editor = world.editor(Profile::Plain);
    editor.load_session(&session.id).prompt("/restore clean");

    assert_eq!(world.read_bytes("a.txt"), saved);
    assert_eq!(world.path(".git").read_dir().unwrap().count(), 1);
}

#[test]
fn a_checkpoint_can_be_restored_from_another_line_of_work() {
    let world = World::new().with_files([("a.txt", LINES)]);
    let (_editor, session) = start(&world, Profile::Zed);
    turn(&world, &session, "Try this", [edit("one", "1")]);
    session.prompt("/checkpoint first try");
    session.prompt("/undo");
    turn(&world, &session, "Try that", [edit("five", "5")]);
    session.prompt("/checkpoint");

    assert_eq!(
        answer(&session, "/checkpoints"),
        "agent: - `first try`: 1 file edited since\n- `1`: no edits since"
    );
    assert_contains!(answer(&session, "/restore second"), "There is no checkpoint `second`");
    session.prompt("/restore first try");
    assert_eq!(world.read("a.txt"), "1\ntwo\nthree\nfour\nfive\n");
    session.prompt("/restore");
    assert_eq!(world.read("a.txt"), "one\ntwo\nthree\nfour\n5\n");
}

#[test]
fn diff_shows_the_agents_edits_and_not_the_users() {
    let world = World::new().with_files([("a.txt", "one\ntwo\nthree\n")]);
    let (editor, session) = start(&world, Profile::Zed);
    turn(&world, &session, "Edit", [edit("one", "1"), edit("1", "uno"), create("b.txt", "b\n")]);
    editor.type_after("a.txt", "three", "!");

    assert_eq!(
        answer(&session, "/diff"),
        "agent: ```diff\n--- a/a.txt\n+++ b/a.txt\n@@ -1,3 +1,3 @@\n-one\n+uno\n two\n three!\n\
         --- /dev/null\n+++ b/b.txt\n@@ -0,0 +1 @@\n+b\n```\n\nWhat commands changed is not covered."
    );
}

#[test]
fn rewind_takes_back_files_and_conversation_for_good() {
    let world = World::new().with_files([("a.txt", LINES)]);
    let (editor, session) = start(&world, Profile::Plain);
    turn(&world, &session, "First", [edit("one", "1")]);
    turn(&world, &session, "Second", [edit("two", "2")]);
    turn(&world, &session, "Third", [edit("three", "3")]);
    assert_contains!(answer(&session, "/rewind"), "1. First\n2. Second\n3. Third\n");
    assert_contains!(answer(&session, "/rewind 4"), "There is no prompt `4`");

    session.prompt("/rewind 2");
    editor.kill();
    let editor = world.editor(Profile::Plain);
    let session = editor.load_session(&session.id);
    turn(&world, &session, "Instead", []);

    assert_eq!(world.read("a.txt"), "1\ntwo\nthree\nfour\nfive\n");
    assert_eq!(world.model.last_request().user_text(), "First\nInstead");
    assert_contains!(answer(&session, "/rewind"), "1. First\n2. Instead\n");
}

#[test]
fn the_model_is_told_of_an_undo() {
    let world = World::new().with_files([("a.txt", LINES)]);
    let (_editor, session) = start(&world, Profile::Plain);
    turn(&world, &session, "Edit", [edit("one", "1")]);

    session.prompt("/undo");
    turn(&world, &session, "Again", []);

    assert_contains!(world.model.last_request().user_text(), "undid your last turn's edits: a.txt");
}

#[test]
fn a_prompt_names_the_files_that_changed_since_the_model_saw_them() {
    let files = ["a.txt", "b.txt", "c.txt", "d.txt"];
    let world = World::new().with_files(files.map(|name| (name, LINES)));
    let (editor, session) = start(&world, Profile::Zed);
    let reads = files.map(|path| Reply::call("read_file", json!({"path": path})));
    turn(&world, &session, "Read", reads.into_iter().chain([edit("one", "1")]));
    editor.type_after("b.txt", "two", "!");
    std::fs::remove_file(world.path("c.txt")).unwrap();
    world.write("unread.txt", "new\n");

    turn(&world, &session, "Next", []);
    assert_eq!(
        world.model.last_request().last_user_text(),
        "Next\n\n<note>Changed since you last saw them: b.txt, c.txt (deleted)</note>"
    );

    editor.kill();
    world.write("d.txt", "rewritten\n");
    let editor = world.editor(Profile::Zed);
    turn(&world, &editor.resume_session(&session.id), "Later", []);
    assert_eq!(
        world.model.last_request().last_user_text(),
        "Later\n\n<note>Changed since you last saw them: d.txt</note>"
    );
}
