//! `apply_patch`: several files in one approval, all or nothing.

use cowrite_tests::World;
use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use serde_json::{Value, json};

use crate::files::{assert_has, call, call_while};

const FILES: [(&str, &str); 3] =
    [("edited", "one\ntwo\nthree\nfour\n"), ("gone", "bye\n"), ("old name", "1\n2\n3\n")];
const EDIT: &str = "--- a/edited\n+++ b/edited\n@@ -7,7 +7,7 @@\n-one\n+ONE\n two\n";
const REST: &str = "--- a/gone\n+++ /dev/null\n\
    --- /dev/null\n+++ b/new/deep/file\n@@\n+hello\n\
    --- a/old name\n+++ b/new name\n@@\n 2\n-3\n+drei\n";

fn patch(parts: &[&str]) -> (&'static str, Value) {
    ("apply_patch", json!({"patch": parts.concat()}))
}

fn rename(old: &str, new: &str) -> String {
    format!("diff --git a/{old} b/{new}\nrename from {old}\nrename to {new}\n")
}

#[track_caller]
fn assert_untouched(world: &World) {
    for (path, text) in FILES {
        assert_eq!(world.read(path), text);
    }
    assert!(!world.path("new").exists() && !world.path("new name").exists());
}

#[test]
fn one_approval_shows_and_applies_every_file_in_every_editor() {
    for profile in Profile::ALL {
        let world = World::new().with_files(FILES);
        let editor = world.editor(profile);
        let session = editor.new_session();
        let result = call_while(&world, &session, patch(&[EDIT, REST]), || {
            let permission = session.permission();
            assert_eq!(permission.title(), "Patch 4 files");
            let shown = match profile {
                Profile::CodeCompanion => format!("{:?}", permission.diff()),
                _ => permission.params["toolCall"]["content"].to_string(),
            };
            let renames = "Renames `old name` to `new name`";
            for part in ["one", "ONE", "Deletes `gone`", "bye", "hello", renames, "drei"] {
                assert_has(&shown, part);
            }
            assert_untouched(&world);
            permission.allow();
        });
        assert_has(&result, "Deleted gone.\nCreated new/deep/file.\nRenamed old name to new name.");
        assert_eq!(world.read("edited"), "ONE\ntwo\nthree\nfour\n");
        assert_eq!(world.read("new/deep/file"), "hello\n");
        assert_eq!(world.read("new name"), "1\n2\ndrei\n");
        assert!(!world.path("gone").exists() && !world.path("old name").exists());
    }
}

#[test]
fn one_bad_part_stops_the_whole_patch_before_any_question() {
    let world = World::new().with_files(FILES).with_files([("x", "let a = 1;\n"), ("y", "y\n")]);
    world.write("legacy", b"un caf\xe9 noir\n");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    for (part, expected) in [
        ("--- x\n+++ x\n@@\n-let a = 2;\n", "1\tlet a = 1;"),
        ("--- z\n+++ z\n@@\n-z\n", "z does not exist"),
        ("--- /dev/null\n+++ x\n@@\n+x\n", "x already exists"),
        ("--- edited\n+++ /dev/null\n@@\n-two\n", "holds more than"),
        (&rename("x", "y"), "y already exists"),
        ("--- legacy\n+++ moved\n@@ -1,0 +2 @@\n+日本\n", "cannot hold"),
    ] {
        let result = call(&world, &session, patch(&[EDIT, REST, part]));
        assert_has(&result, "No part of the patch was applied.");
        assert_has(&result, expected);
        assert_untouched(&world);
    }
}

#[test]
fn a_conflict_in_the_last_file_leaves_the_first_alone() {
    let world = World::new().with_files(FILES);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let result = call_while(&world, &session, patch(&[REST, EDIT]), || {
        let permission = session.permission();
        editor.type_after("edited", "one", " typed");
        permission.allow();
    });
    assert_has(&result, "one typed");
    assert_untouched(&world);
}

#[test]
fn a_write_that_fails_takes_the_earlier_ones_back() {
    for profile in Profile::ALL {
        let world = World::new().with_files(FILES);
        let editor = world.editor(profile);
        editor.allow_everything();
        // By then `new/deep` is a folder.
        let clash = "--- /dev/null\n+++ b/new/deep\n@@\n+x\n";
        let result = call(&world, &editor.new_session(), patch(&[EDIT, REST, clash]));
        assert_has(&result, "is a folder");
        assert_untouched(&world);
    }
}

#[test]
fn a_later_part_builds_on_an_earlier_one() {
    let world = World::new().with_files(FILES);
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    let again = "--- ./edited\n+++ ./edited\n@@\n ONE\n+1.5\n";
    call(&world, &editor.new_session(), patch(&[EDIT, again, &rename("edited", "moved")]));
    assert_eq!(world.read("moved"), "ONE\n1.5\ntwo\nthree\nfour\n");
}

#[cfg(unix)]
#[test]
fn a_rename_and_its_undo_keep_the_bytes_and_the_mode() {
    use std::os::unix::fs::PermissionsExt;

    let world = World::new();
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    let mode = |path: &str| world.path(path).metadata().unwrap().permissions().mode() & 0o777;
    let saved: [&[u8]; 5] =
        [b"a\r\nb", b"a\r\nb\n", b"\xef\xbb\xbfa\n", b"\xff\xfea\0\n\0", b"un caf\xe9 noir\n"];
    for (index, bytes) in saved.into_iter().enumerate() {
        let (old, new) = (format!("old{index}"), format!("néw {index}"));
        world.write(&old, bytes);
        std::fs::set_permissions(world.path(&old), PermissionsExt::from_mode(0o750)).unwrap();
        assert_has(&call(&world, &session, patch(&[&rename(&old, &new)])), "Renamed");
        assert_eq!((world.read_bytes(&new), mode(&new)), (bytes.to_vec(), 0o750));
        session.prompt("/undo");
        assert_eq!((world.read_bytes(&old), mode(&old)), (bytes.to_vec(), 0o750));
        assert!(!world.path(&new).exists());
    }
    call(&world, &session, patch(&["diff --git a/run b/run\nnew file mode 100755\n@@\n+true\n"]));
    assert_eq!((world.read("run"), mode("run")), ("true\n".into(), 0o755));
}

#[cfg(unix)]
#[test]
fn a_link_is_edited_through_but_never_deleted_or_moved_through() {
    let world = World::new().with_files(FILES);
    std::os::unix::fs::symlink("edited", world.path("link")).unwrap();
    std::os::unix::fs::symlink("nowhere", world.path("dangling")).unwrap();
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    let session = editor.new_session();
    for part in ["--- link\n+++ /dev/null\n", &rename("link", "x"), &rename("gone", "dangling")] {
        assert_has(&call(&world, &session, patch(&[part])), "is a symbolic link");
        assert_untouched(&world);
    }
    call(&world, &session, patch(&[&EDIT.replace("edited", "link")]));
    assert_has(&world.read("edited"), "ONE");
    assert!(world.path("link").is_symlink());
}

#[test]
fn two_processes_that_patch_one_file_at_once_keep_both_edits() {
    let world = World::new();
    let editors = [(); 2].map(|()| world.editor(Profile::Plain));
    let sessions = editors.each_ref().map(|editor| editor.new_session());
    for _ in 0..10 {
        world.write("shared", "0\nbetween\n1\n");
        let waiting = [0, 1].map(|index| {
            let hunk = format!("--- shared\n+++ shared\n@@\n-{index}\n+{index}!\n");
            let (tool, arguments) = patch(&[&hunk]);
            world.model.script([Reply::call(tool, arguments)]);
            (sessions[index].start("Go on."), sessions[index].permission())
        });
        world.model.script([Reply::text("Done."), Reply::text("Done.")]);
        let turns = waiting.map(|(turn, permission)| {
            permission.allow();
            turn
        });
        turns.into_iter().for_each(|turn| turn.finish());
        assert_eq!(world.read("shared"), "0!\nbetween\n1!\n");
    }
}

#[test]
fn a_patch_may_search_through_a_file_500_times() {
    const HEADER: &str = "--- a\n+++ a\n";
    let text: String = (0..600).map(|at| format!("fn f{at}\nold\n")).collect();
    let rare = |at: usize| format!("@@\n fn f{at}\n-old\n+new\n");
    let numbered = |at: usize| format!("@@ -{0} +{0} @@\n-old\n+new\n", at * 2 + 2);
    let under_heading = |at: usize| format!("@@ fn f{at}\n-old\n+new\n");
    let named_again = |at: usize| format!("{}{}", if at > 0 { HEADER } else { "" }, rare(at));
    let cases = [
        (&rare as &dyn Fn(usize) -> String, 600, true),
        (&numbered, 600, true),
        (&under_heading, 249, true),
        (&under_heading, 250, false),
        (&named_again, 500, true),
        (&named_again, 501, false),
    ];
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    for (hunk, count, is_applied) in cases {
        world.write("a", &text);
        let hunks: String = (0..count).map(hunk).collect();

        let result = call(&world, &editor.new_session(), patch(&[HEADER, &hunks]));

        assert_has(&result, if is_applied { "Edited a." } else { "over 500 searches" });
        assert_eq!(world.read("a"), text.replacen("old", "new", count * usize::from(is_applied)));
    }
}
