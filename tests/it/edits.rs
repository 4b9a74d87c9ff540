//! How forgiving `edit_file` is, and how `write_file` treats text that the model hasn't seen.

use cowrite_tests::World;
use cowrite_tests::acp::Profile;
use serde_json::json;

use crate::files::{assert_has, call, call_while, edit, read, write};

const LINES: &str = "one\ntwo\nthree\n";

#[test]
fn a_misindented_edit_takes_the_files_tabs_and_line_ends() {
    let world =
        World::new().with_files([("a.go", "func f() { \r\n\tif a {\r\n\t\tb()\r\n\t}\r\n}")]);
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    let old = "func f() {\n    if a {\n        b()\n";
    let new = "func f() {\n    if a {\n        for {\n            b()\n        }\n";
    assert_has(&call(&world, &editor.new_session(), edit("a.go", old, new)), "re-indented");
    let expected = "func f() { \r\n\tif a {\r\n\t\tfor {\r\n\t\t\tb()\r\n\t\t}\r\n\t}\r\n}";
    assert_eq!(world.read("a.go"), expected);
}

#[test]
fn a_miss_or_an_ambiguity_changes_nothing_and_shows_the_lines() {
    let text = "def f():\n\tsend(total)\n\tif x:\n\t\tsend(total)\n";
    let world = World::new().with_files([("a", text)]);
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    let session = editor.new_session();
    assert_has(&call(&world, &session, edit("a", "def g():", "")), "nearest text is:\n1\tdef f():");
    let (old, new) = ("  send(total)", "  log()\n  send(total)");
    let ambiguous = call(&world, &session, edit("a", old, new));
    assert_has(&ambiguous, "\n2\t\tsend(total)\n4\t\t\tsend(total)");
    assert_eq!(world.read("a"), text);

    let all = json!({"path": "a", "old_text": old, "new_text": new, "replace_all": true});
    assert_has(&call(&world, &session, ("edit_file", all)), "in 2 places");
    let expected = "def f():\n\tlog()\n\tsend(total)\n\tif x:\n\t\tlog()\n\t\tsend(total)\n";
    assert_eq!(world.read("a"), expected);
}

#[test]
fn typing_on_both_adjacent_lines_is_kept() {
    let world = World::new().with_files([("a", LINES)]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    call_while(&world, &session, edit("a", "two", "2"), || {
        let permission = session.permission();
        editor.type_after("a", "one", "!");
        editor.type_after("a", "three", "?");
        permission.allow();
    });
    assert_eq!(editor.buffer("a"), "one!\n2\nthree?\n");
}

#[test]
fn the_diff_of_a_rewrite_shows_the_typing_that_it_replaces() {
    let world = World::new().with_files([("a", LINES)]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    editor.type_after("a", "two", " typed");
    call_while(&world, &session, write("a", "new\n"), || {
        let permission = session.permission();
        assert_eq!(permission.diff().old.as_deref(), Some("one\ntwo typed\nthree\n"));
        permission.allow();
    });
    assert_eq!(editor.buffer("a"), "new\n");
}

#[test]
fn an_unasked_rewrite_keeps_unseen_typing_or_waits_for_a_read() {
    let world = World::new().with_files([("a", LINES), ("b", LINES)]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("mode", "accept-edits");
    editor.type_after("a", "two", " typed");
    assert_has(&call(&world, &session, write("a", "1\ntwo\n3\n")), "kept the user's unsaved");
    assert_eq!(editor.buffer("a"), "1\ntwo typed\n3\n");

    editor.type_after("b", "two", " typed");
    assert_has(&call(&world, &session, write("b", "new\n")), "Read it first");
    assert_eq!(editor.buffer("b"), "one\ntwo typed\nthree\n");
    call(&world, &session, read("b"));
    assert_eq!(call(&world, &session, write("b", "new\n")), "Rewrote b.");
    assert_eq!(editor.buffer("b"), "new\n");
}

#[test]
fn an_unasked_rewrite_may_replace_an_unread_file_but_not_later_changes() {
    let world = World::new().with_files([("a", LINES)]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    session.set("mode", "accept-edits");
    assert_has(&call(&world, &session, write("a", "first\n")), "text that you had not read");
    assert_eq!(call(&world, &session, write("a", "second\n")), "Rewrote a.");
    world.write("a", "second\nsaved by the user\n");
    assert_has(&call(&world, &session, write("a", "third\n")), "Read it first");
    assert_eq!(world.read("a"), "second\nsaved by the user\n");
}

#[test]
fn a_call_takes_500_edits_and_no_more() {
    let lines = |word: &str| (0..=500).map(|at| format!("<{at} {word}>\n")).collect::<String>();
    let edits = |count: usize| {
        let one = |at| json!({"old_text": format!("<{at} old"), "new_text": format!("<{at} new")});
        ("edit_file", json!({"path": "a", "edits": (0..count).map(one).collect::<Vec<_>>()}))
    };
    let world = World::new().with_files([("a", &*lines("old"))]);
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    let session = editor.new_session();

    assert_has(&call(&world, &session, edits(501)), "at most 500 edits");
    assert_eq!(world.read("a"), lines("old"));
    assert_has(&call(&world, &session, edits(500)), "in 500 places");
    assert_eq!(world.read("a"), lines("new").replace("500 new", "500 old"));
}

#[test]
fn edits_that_multiply_a_text_stop_before_they_fill_the_memory() {
    let world = World::new().with_files([("a", "a\n")]);
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    let session = editor.new_session();
    let edits = |old: &str, copies: usize| {
        let edit = json!({"old_text": old, "new_text": "a\n".repeat(copies), "replace_all": true});
        ("edit_file", json!({"path": "a", "edits": [edit, edit]}))
    };

    for old in ["a\n", " a\n"] {
        let refusal = call(&world, &session, edits(old, 3_000));
        assert_has(&refusal, "edit 2: the file would grow by over 16 MiB");
    }
    assert_has(&call(&world, &session, edits("a\n", 30)), "in 31 places");
    assert_eq!(world.read("a"), "a\n".repeat(900));
}
