//! Where text is read from and written to, in each editor, while the user types.

use cowrite_tests::acp::{Editor, Profile, Session};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

use crate::files::{call, call_while, edit, read};

const READ: &str = "fs/read_text_file";
const WRITE: &str = "fs/write_text_file";
const LINES: &str = "one\ntwo\nthree\nfour\nfive\n";
const HOW_TO_LINK: &str = "have the editor run `cowrite lsp`";
/// The clients whose file methods are absent or unsafe.
const LINK_ONLY: [Profile; 2] = [Profile::CodeCompanion, Profile::Plain];

/// Runs `test` for each profile, with the link, in a project whose file `a` holds `LINES`.
fn in_each(profiles: &[Profile], test: impl Fn(&World, &Editor, &Session)) {
    for &profile in profiles {
        eprintln!("With {profile:?}:");
        let world = World::new().with_files([("a", LINES)]);
        let editor = world.linked_editor(profile);
        test(&world, &editor, &editor.new_session());
    }
}

fn type_after(editor: &Editor, anchor: &str, typed: &str) {
    // The file is opened, and only then typed in.
    editor.buffer("a");
    editor.sync();
    editor.type_after("a", anchor, typed);
    editor.sync();
}

fn grep(pattern: &str) -> (&'static str, Value) {
    ("grep", json!({"pattern": pattern}))
}

fn exec(command: &str) -> (&'static str, Value) {
    ("exec", json!({"command": command}))
}

/// Makes the call, and approves it once `meanwhile` has happened.
#[track_caller]
fn approve_after(
    world: &World,
    session: &Session,
    tool_call: (&str, Value),
    meanwhile: impl FnOnce(),
) -> String {
    call_while(world, session, tool_call, || {
        let permission = session.permission();
        meanwhile();
        permission.allow();
    })
}

fn git(world: &World, arguments: &str) {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    let output =
        world.command("git").args(identity).args(arguments.split(' ')).output().expect("git");
    assert!(output.status.success(), "{output:?}");
}

/// Leaves `a` as it is, and makes a branch `other` where it holds `text`.
fn branch_with(world: &World, text: &str) {
    git(world, "init -b main");
    git(world, "add a");
    git(world, "commit -m one");
    git(world, "checkout -b other");
    world.write("a", text);
    git(world, "commit -am two");
    git(world, "checkout main");
}

#[test]
fn searches_reads_and_mentions_see_unsaved_text() {
    in_each(&Profile::ALL, |world, editor, session| {
        type_after(editor, "two", " typed");
        assert_eq!(call(world, session, grep("two")), "a:2:two typed");
        assert!(editor.received(READ).is_empty(), "a search moved the editor's view");
        assert_contains!(call(world, session, read("a")), "2\ttwo typed\n");

        world.model.script([Reply::text("Ok")]);
        let mention = json!({"type": "resource_link", "uri": world.uri("a"), "name": "a"});
        session.start_with(json!([mention])).finish();
        assert_contains!(world.model.last_request().last_user_text(), "two typed");
    });
}

#[test]
fn the_editors_own_read_comes_before_the_link() {
    in_each(&[Profile::Zed, Profile::JetBrains], |world, editor, session| {
        editor.type_before(READ, "a", |text| text.insert_str(0, "latest "));
        assert_contains!(call(world, session, read("a")), "1\tlatest one");
    });
}

#[test]
fn a_file_that_was_never_saved_is_found_read_and_edited() {
    in_each(&Profile::ALL, |world, editor, session| {
        editor.allow_everything();
        editor.buffer("new.py");
        editor.sync();
        editor.edit("new.py", |text| text.push_str("def fresh():\n    pass\n"));
        editor.sync();
        let find = ("graph_query", json!({"op": "find", "symbol": "fresh"}));
        assert_contains!(call(world, session, find), "new.py");
        assert_eq!(call(world, session, grep("fresh")), "new.py:1:def fresh():");
        assert_eq!(call(world, session, ("glob", json!({"pattern": "*.py"}))), "new.py");
        assert_eq!(call(world, session, ("list_dir", json!({"path": "."}))), "a\nnew.py");
        assert_contains!(call(world, session, read("new.py")), "1\tdef fresh");
        call(world, session, edit("new.py", "pass", "return 1"));
        assert_eq!(editor.buffer("new.py"), "def fresh():\n    return 1\n");
    });
}

#[test]
fn an_edit_is_written_once_and_to_one_place() {
    // The counts of file writes and of buffer edits, and whether the disk has the edit.
    let cases = [
        (Profile::Zed, "", (1, 0, true)),
        (Profile::Zed, "!", (1, 0, true)),
        (Profile::JetBrains, "", (1, 0, true)),
        (Profile::JetBrains, "!", (1, 0, true)),
        (Profile::CodeCompanion, "", (0, 0, true)),
        (Profile::CodeCompanion, "!", (0, 1, false)),
        (Profile::Plain, "", (0, 0, true)),
        (Profile::Plain, "!", (0, 1, false)),
    ];
    for (profile, typed, expected) in cases {
        in_each(&[profile], |world, editor, session| {
            editor.allow_everything();
            type_after(editor, "five", typed);
            call(world, session, edit("a", "one", "1"));
            assert_eq!(editor.buffer("a"), format!("1\ntwo\nthree\nfour\nfive{typed}\n"));
            let (writes, edits) = (editor.received(WRITE).len(), editor.workspace_edits().len());
            assert_eq!((writes, edits, world.read("a") != LINES), expected);
            assert!(!session.story().concat().contains(HOW_TO_LINK));
        });
    }
}

#[test]
fn typing_during_an_approval_is_kept_elsewhere_and_stops_the_write_on_the_same_line() {
    in_each(&Profile::ALL, |world, editor, session| {
        let typing = |anchor| move || type_after(editor, anchor, "!");
        let merged = approve_after(world, session, edit("a", "one", "1"), typing("five"));
        assert_contains!(merged, "were kept");
        let refused = approve_after(world, session, edit("a", "two", "2"), typing("two"));
        assert_contains!(refused, "Nothing was written");
        assert_contains!(refused, "2\ttwo!\n");
        assert_eq!(editor.buffer("a"), "1\ntwo!\nthree\nfour\nfive!\n");
    });
}

#[test]
fn a_buffer_edit_that_loses_a_race_is_merged_and_sent_again() {
    in_each(&LINK_ONLY, |world, editor, session| {
        editor.allow_everything();
        type_after(editor, "five", "!");
        editor.type_before("workspace/applyEdit", "a", |text| text.insert_str(0, "zero\n"));
        call(world, session, edit("a", "three", "3"));
        assert_eq!(editor.buffer("a"), "zero\none\ntwo\n3\nfour\nfive!\n");
        assert_eq!(editor.workspace_edits().len(), 2);
    });
}

#[test]
fn format_on_save_during_an_approval_is_kept() {
    in_each(&Profile::ALL, |world, editor, session| {
        editor.format_on_save(|text| text.replace("five  ", "five;"));
        type_after(editor, "five", "  ");
        approve_after(world, session, edit("a", "one", "1"), || {
            editor.save("a");
            editor.sync();
        });
        assert_eq!(world.read("a"), "1\ntwo\nthree\nfour\nfive;\n");
        assert_eq!(editor.buffer("a"), world.read("a"));
    });
}

#[test]
fn a_checkout_during_an_approval_is_kept_while_the_editor_lags() {
    in_each(&Profile::ALL, |world, editor, session| {
        branch_with(world, &LINES.replace("five", "V"));
        type_after(editor, "one", "");
        editor.lag_behind_disk(true);
        approve_after(world, session, edit("a", "one", "1"), || git(world, "checkout other"));
        assert_eq!(world.read("a"), "1\ntwo\nthree\nfour\nV\n");
    });
}

#[test]
fn a_clean_buffer_that_lags_is_not_taken_for_unsaved_text() {
    in_each(&Profile::ALL, |world, editor, session| {
        editor.allow_everything();
        type_after(editor, "one", "");
        editor.lag_behind_disk(true);
        assert_eq!(call(world, session, exec("echo six >> a")), "[Exit code 0.]");
        assert_eq!(call(world, session, grep("six")), "a:6:six");
        assert_contains!(call(world, session, read("a")), "6\tsix");
        call(world, session, exec("rm a"));
        assert_contains!(call(world, session, read("a")), "does not exist");
    });
}

#[test]
fn a_checkout_under_unsaved_edits_is_merged_with_them() {
    in_each(&Profile::ALL, |world, editor, session| {
        editor.allow_everything();
        branch_with(world, &LINES.replace("five", "V"));
        type_after(editor, "three", "!");
        git(world, "checkout other");
        call(world, session, edit("a", "one", "1"));
        assert_eq!(editor.buffer("a"), "1\ntwo\nthree!\nfour\nV\n");
        call(world, session, edit("a", "V", "5"));
        call(world, session, edit("a", "two", "2"));
        assert_eq!(editor.buffer("a"), "1\n2\nthree!\nfour\n5\n");
    });
}

#[test]
fn a_checkout_that_conflicts_with_unsaved_edits_stops_writes_until_a_save() {
    in_each(&Profile::ALL, |world, editor, session| {
        editor.allow_everything();
        branch_with(world, &LINES.replace("five", "V"));
        type_after(editor, "five", "!");
        git(world, "checkout other");
        assert_contains!(call(world, session, read("a")), "has also changed on disk");
        assert_contains!(call(world, session, edit("a", "one", "1")), "has also changed on disk");
        assert_eq!(world.read("a"), LINES.replace("five", "V"));
        assert_eq!(editor.buffer("a"), LINES.replace("five", "five!"));

        editor.save("a");
        editor.sync();
        call(world, session, edit("a", "one", "1"));
        assert_eq!(world.read("a"), "1\ntwo\nthree\nfour\nfive!\n");
    });
}

#[test]
fn without_the_link_a_commands_change_under_unsaved_edits_stops_writes() {
    let world = World::new().with_files([("a", LINES)]);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    editor.type_after("a", "three", "!");
    call(&world, &session, read("a"));
    call(&world, &session, exec("echo six >> a"));
    assert_contains!(call(&world, &session, edit("a", "one", "1")), "has also changed on disk");
    assert_eq!(world.read("a"), format!("{LINES}six\n"));
}

#[test]
fn typing_into_a_buffer_that_has_not_reloaded_an_edit_loses_neither() {
    in_each(&LINK_ONLY, |world, editor, session| {
        editor.allow_everything();
        type_after(editor, "one", "");
        editor.lag_behind_disk(true);
        call(world, session, edit("a", "one", "1"));
        assert_eq!(call(world, session, exec("head -1 a")), "1\n[Exit code 0.]");
        type_after(editor, "five", "!");
        call(world, session, edit("a", "three", "3"));
        assert_eq!(editor.buffer("a"), "1\ntwo\n3\nfour\nfive!\n");
    });
}

#[test]
fn a_second_sessions_edit_during_an_approval_is_kept() {
    in_each(&Profile::ALL, |world, editor, first| {
        let second = editor.new_session();
        type_after(editor, "three", "!");
        let edit_call = |old, new| Reply::call("edit_file", edit("a", old, new).1);
        let done = || Reply::text("Done.");
        world.model.script([edit_call("one", "1"), edit_call("five", "5"), done(), done()]);
        let (waiting, permission) = (first.start("Go on."), first.permission());
        let turn = second.start("Go on.");
        second.permission().allow();
        turn.finish();
        permission.allow();
        waiting.finish();
        assert_eq!(editor.buffer("a"), "1\ntwo\nthree!\nfour\n5\n");
    });
}

#[test]
fn a_file_is_deleted_or_renamed_only_once_it_is_saved() {
    let patch = |body| {
        ("apply_patch", json!({"patch": format!("*** Begin Patch\n{body}\n*** End Patch\n")}))
    };
    let rename = patch("*** Update File: a\n*** Move to: b\n@@\n-one\n+1");
    in_each(&Profile::ALL, |world, editor, session| {
        editor.allow_everything();
        type_after(editor, "five", "!");
        for removal in [patch("*** Delete File: a"), rename.clone()] {
            assert_contains!(call(world, session, removal), "Ask the user to save it first");
            assert!(world.path("a").exists() && !world.path("b").exists());
        }
        assert_eq!(
            editor.received("fs/write_text_file"),
            [Value::Null; 0],
            "not even for a moment"
        );
        editor.save("a");
        editor.sync();
        call(world, session, rename.clone());
        assert_eq!(call(world, session, grep("!")), "b:5:five!");
    });
}

#[test]
fn a_commands_result_names_the_unsaved_files() {
    in_each(&Profile::ALL, |world, editor, session| {
        editor.allow_everything();
        type_after(editor, "five", "!");
        for command in ["true", "false"] {
            assert_contains!(call(world, session, exec(command)), "did not see them: a.");
        }
        editor.save("a");
        editor.sync();
        assert_eq!(call(world, session, exec("true")), "[Exit code 0.]");
    });
}

#[test]
fn without_the_link_the_user_is_told_once_if_edits_go_to_the_disk() {
    for (profile, times) in [(Profile::CodeCompanion, 1), (Profile::Plain, 1), (Profile::Zed, 0)] {
        let world = World::new().with_files([("a", LINES)]);
        let editor = world.editor(profile);
        editor.allow_everything();
        let session = editor.new_session();
        call(&world, &session, edit("a", "one", "1"));
        call(&world, &session, edit("a", "two", "2"));
        assert_eq!(world.read("a"), "1\n2\nthree\nfour\nfive\n");
        assert_eq!(session.story().concat().matches(HOW_TO_LINK).count(), times, "{profile:?}");
    }
}

#[test]
fn editors_that_disagree_and_cannot_be_told_apart_get_no_write() {
    in_each(&[Profile::Plain], |world, editor, session| {
        editor.allow_everything();
        let other = world.linked_editor(Profile::Plain);
        type_after(editor, "five", " here");
        type_after(&other, "five", " there");
        assert_contains!(call(world, session, read("a")), "differs between two editors");
        assert_contains!(call(world, session, edit("a", "one", "1")), "between two editors");
        assert_eq!(world.read("a"), LINES);
        assert!(editor.workspace_edits().is_empty() && other.workspace_edits().is_empty());

        other.kill_lsp();
        call(world, session, edit("a", "one", "1"));
        assert_eq!(editor.buffer("a"), "1\ntwo\nthree\nfour\nfive here\n");
    });
}

#[test]
fn a_keystroke_that_beats_a_versioned_write_is_kept() {
    for (typed, expected, writes) in [
        ("one!\ntwo\nthree\nfour\nfive\n", "one!\ntwo\nthree\nfour\nFIVE\n", 2),
        ("one\ntwo\nthree\nfour\nfive!\n", "one\ntwo\nthree\nfour\nfive!\n", 1),
        (LINES, "one\ntwo\nthree\nfour\nFIVE\n", 1),
    ] {
        // This editor's write replaces the whole buffer.
        in_each(&[Profile::JetBrains], |world, editor, session| {
            editor.give_versions();
            call(world, session, read("a"));
            approve_after(world, session, edit("a", "five\n", "FIVE\n"), || {
                editor.type_before(WRITE, "a", move |text| *text = typed.into());
            });
            assert_eq!(editor.buffer("a"), expected);
            assert_eq!(editor.received(WRITE).len(), writes);
        });
    }
}
