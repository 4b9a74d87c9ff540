//! The file tools, and how their reads and writes meet the editor's buffers.

use cowrite_tests::World;
use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::Reply;
use serde_json::{Value, json};

const WRITE: &str = "fs/write_text_file";
const LINES: &str = "one\ntwo\nthree\nfour\nfive\n";

/// Runs a turn of one tool call, while the user does `meanwhile`. Returns what the model is told.
#[track_caller]
pub(crate) fn call_while(
    world: &World,
    session: &Session,
    (tool, arguments): (&str, Value),
    meanwhile: impl FnOnce(),
) -> String {
    world.model.script([Reply::call(tool, arguments), Reply::text("Done.")]);
    let turn = session.start("Go on.");
    meanwhile();
    turn.finish();
    world.model.last_request().last_tool_result()
}

#[track_caller]
pub(crate) fn call(world: &World, session: &Session, tool_call: (&str, Value)) -> String {
    call_while(world, session, tool_call, || {})
}

pub(crate) fn read(path: &str) -> (&'static str, Value) {
    ("read_file", json!({"path": path}))
}

pub(crate) fn edit(path: &str, old: &str, new: &str) -> (&'static str, Value) {
    ("edit_file", json!({"path": path, "old_text": old, "new_text": new}))
}

pub(crate) fn write(path: &str, content: &str) -> (&'static str, Value) {
    ("write_file", json!({"path": path, "content": content}))
}

#[track_caller]
pub(crate) fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in {text:?}");
}

#[test]
fn read_file_gives_numbered_windows_and_says_how_to_go_on() {
    let (long, wide) = ("x\n".repeat(2500), "é".repeat(5000));
    let world = World::new().with_files([("a", LINES), ("long", &*long), ("wide", &*wide)]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let window = |offset| {
        call(&world, &session, ("read_file", json!({"path": "a", "offset": offset, "limit": 2})))
    };
    assert_eq!(window(2), "2\ttwo\n3\tthree\n[Lines 2-3 of 5. Continue with offset 4.]\n");
    assert_eq!(window(5), "5\tfive\n");
    assert_has(&window(6), "past the last line, 5");
    assert_has(&call(&world, &session, read("long")), "Continue with offset 2001");
    assert_has(&call(&world, &session, read("wide")), "é[… 8000 more bytes]");
}

#[test]
fn read_file_shows_images_and_names_what_it_cannot_read() {
    let world = World::new().with_files([("folder/a", ""), ("binary", "a\0b")]);
    world.write("picture.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    std::fs::File::create(world.path("huge")).unwrap().set_len(1 << 30).unwrap();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    assert_has(&call(&world, &session, read("missing")), "does not exist");
    assert_has(&call(&world, &session, read("folder")), "is a folder");
    assert_has(&call(&world, &session, read("folder/a")), "is empty");
    assert_has(&call(&world, &session, read("binary")), "is a binary file");
    assert_has(&call(&world, &session, read("huge")), "is too large");
    if cfg!(unix) {
        assert!(world.command("mkfifo").arg("fifo").status().unwrap().success());
        assert_has(&call(&world, &session, read("fifo")), "is a pipe");
        assert_eq!(call(&world, &session, ("grep", json!({"pattern": "zzz"}))), "No matches.");
    }
    call(&world, &session, read("picture.png"));
    assert_eq!(world.model.last_request().image_count(), 1);
}

#[test]
fn searches_are_ordered_and_respect_ignore_files_with_or_without_git() {
    for marker in [".git/HEAD", "README"] {
        let world = World::new().with_files([
            (marker, ""),
            (".gitignore", "build/\n*.log\n"),
            (".github/ci.yml", "needle\n"),
            ("build/out.rs", "needle\n"),
            ("src/b.rs", "hay\r\nneedle\r\n"),
            ("src/a.rs", "a needle\n"),
            ("src/blob", "\0needle\n"),
            ("src/debug.log", "needle\n"),
            ("src/deep/c.py", "needles\n"),
        ]);
        let editor = world.editor(Profile::Plain);
        let session = editor.new_session();
        let check = |tool, arguments, expected: &str| {
            assert_eq!(call(&world, &session, (tool, arguments)), expected);
        };
        let listing = "a.rs\nb.rs\nblob\ndeep/\n[Ignore files hide 1 more.]";
        check("list_dir", json!({"path": "src"}), listing);
        check("glob", json!({"pattern": "*.{rs,py}"}), "src/a.rs\nsrc/b.rs\nsrc/deep/c.py");
        check("glob", json!({"pattern": "src/*.py"}), "No files match.");
        let all = ".github/ci.yml:1:needle\nsrc/a.rs:1:a needle\nsrc/b.rs:2:needle";
        check("grep", json!({"pattern": "needle$"}), all);
        let python = "src/deep/c.py:1:needles";
        check("grep", json!({"pattern": "needle", "path": "src", "glob": "!*.rs"}), python);
        check("grep", json!({"pattern": "needle", "path": "build"}), "build/out.rs:1:needle");
        let broken = call(&world, &session, ("grep", json!({"pattern": "f("})));
        assert_has(&broken, "not a valid regular expression");
    }
}

#[test]
fn a_crowded_search_gives_the_first_results_and_the_count() {
    let world = World::new();
    for number in 0..300 {
        world.write(format!("{}/{number:03}", number / 10 + 10), "hit\n");
    }
    let editor = world.editor(Profile::Plain);
    let found = call(&world, &editor.new_session(), ("grep", json!({"pattern": "hit"})));
    let first: String = (0..100).map(|n| format!("{}/{n:03}:1:hit\n", n / 10 + 10)).collect();
    assert_eq!(found, first + "[The first 100 of 300. Narrow the search for the rest.]");
}

#[test]
fn several_edits_make_one_change_or_none() {
    let world = World::new().with_files([("a", LINES)]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let edits = |replace_all| {
        let second = json!({"old_text": "f", "new_text": "F", "replace_all": replace_all});
        ("edit_file", json!({"path": "a", "edits": [{"old_text": "one", "new_text": "1"}, second]}))
    };
    assert_has(&call(&world, &session, edits(false)), "edit 2: old_text matches several places");
    assert_has(&call(&world, &session, edit("a", "six", "6")), "not found");
    assert_eq!(world.read("a"), LINES);
    call_while(&world, &session, edits(true), || session.permission().allow());
    assert_eq!(world.read("a"), "1\ntwo\nthree\nFour\nFive\n");
    assert_eq!(editor.received(WRITE).len(), 1);
}

#[test]
fn write_file_creates_and_replaces_in_every_editor() {
    for profile in Profile::ALL {
        let world = World::new().with_files([("dos", "a\r\n")]);
        let editor = world.editor(profile);
        let session = editor.new_session();
        call_while(&world, &session, write("new folder/é.txt", "hi\n"), || {
            let permission = session.permission();
            assert_eq!(permission.diff().old, None);
            permission.allow();
        });
        call_while(&world, &session, write("dos", "b\nc\n"), || session.permission().allow());
        assert_eq!(world.read("new folder/é.txt"), "hi\n", "{profile:?}");
        assert_eq!(world.read("dos"), "b\r\nc\r\n", "{profile:?}");
    }
}

#[test]
fn unsaved_text_is_seen_by_read_search_and_edit() {
    let world = World::new().with_files([("a", LINES)]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    editor.type_after("a", "two", " typed");
    assert_has(&call(&world, &session, read("a")), "2\ttwo typed\n");
    editor.type_after("a", "typed", " more");
    let found = call(&world, &session, ("grep", json!({"pattern": "typed"})));
    assert_eq!(found, "a:2:two typed more");
    call_while(&world, &session, edit("a", "typed", "edited"), || {
        let permission = session.permission();
        assert_eq!(permission.diff().old, Some(editor.buffer("a")));
        permission.allow();
    });
    assert_eq!(editor.buffer("a"), LINES.replace("two", "two edited more"));
}

#[test]
fn each_edit_is_one_write_through_zed_and_is_never_doubled() {
    let world = World::new().with_files([("a", "a\nb\n")]);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    // The buffer is dirty, so that it would not follow a second write to the disk.
    editor.type_after("a", "", "typed\n");
    call(&world, &session, edit("a", "a\n", "a\nx\n"));
    call(&world, &session, edit("a", "b\n", "b\ny\n"));
    assert_eq!(editor.received(WRITE).len(), 2);
    assert_eq!(editor.buffer("a"), "typed\na\nx\nb\ny\n");
    assert_eq!(world.read("a"), editor.buffer("a"));
}

#[test]
fn typing_during_an_approval_is_merged_or_stops_the_write() {
    let world = World::new().with_files([("a", LINES)]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let type_then_allow = |anchor| {
        let permission = session.permission();
        editor.type_after("a", anchor, "!");
        permission.allow();
    };
    let merged = call_while(&world, &session, edit("a", "one", "1"), || type_then_allow("five"));
    assert_has(&merged, "were kept");
    let refused = call_while(&world, &session, edit("a", "two", "2"), || type_then_allow("two"));
    assert_has(&refused, "Nothing was written");
    assert_has(&refused, "2\ttwo!\n");
    assert_eq!(editor.buffer("a"), "1\ntwo!\nthree\nfour\nfive!\n");
    assert_eq!(editor.received(WRITE).len(), 1);
}

#[test]
fn a_file_created_or_deleted_during_an_approval_is_left_so() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let result = call_while(&world, &session, write("a", "agent's\n"), || {
        let permission = session.permission();
        world.write("a", "user's\n");
        permission.allow();
    });
    assert_has(&result, "1\tuser's");
    let result = call_while(&world, &session, edit("a", "user", "agent"), || {
        let permission = session.permission();
        std::fs::remove_file(world.path("a")).unwrap();
        permission.allow();
    });
    assert_has(&result, "was deleted");
    assert!(!world.path("a").exists());
}

#[test]
fn a_commands_change_survives_an_editor_that_lags() {
    let world = World::new().with_files([("a", LINES)]);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    call(&world, &session, read("a"));
    editor.lag_behind_disk(true);
    call(&world, &session, ("exec", json!({"command": "echo six >> a"})));
    assert_has(&call(&world, &session, read("a")), "6\tsix");
    call(&world, &session, edit("a", "one", "1"));
    call(&world, &session, edit("a", "two", "2"));
    assert_eq!(world.read("a"), "1\n2\nthree\nfour\nfive\nsix\n");
    assert_eq!(editor.received(WRITE).len(), 0);

    editor.lag_behind_disk(false);
    call(&world, &session, edit("a", "three", "3"));
    assert_eq!(editor.received(WRITE).len(), 1);
}

#[test]
fn the_model_is_told_when_saving_reformats_its_edit() {
    let world = World::new().with_files([("a", "a\n")]);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    editor.format_on_save(str::to_uppercase);
    assert_has(&call(&world, &editor.new_session(), edit("a", "a", "b")), "changed again");
}

#[test]
fn stock_codecompanion_never_gets_a_file_write() {
    let world = World::new().with_files([("a", LINES)]);
    let editor = world.editor(Profile::CodeCompanion);
    editor.allow_everything();
    editor.type_after("a", "five", " typed");
    call(&world, &editor.new_session(), edit("a", "one", "1"));
    assert_eq!(editor.received(WRITE).len(), 0);
    assert_eq!(world.read("a"), LINES.replace("one", "1"));
    assert_has(&editor.buffer("a"), "typed");
}

#[test]
fn bytes_outside_an_edit_stay_identical() {
    let cases: [(&[u8], &[u8]); 6] = [
        (b"a\r\nX\r\n", b"a\r\nY\r\n"),
        (b"a\r\nX\nb\r\n", b"a\r\nY\nb\r\n"),
        (b"\xef\xbb\xbfX\n", b"\xef\xbb\xbfY\n"),
        (b"\ta\nX", b"\ta\nY"),
        (b"caf\xe9 \x93X\x94\r\n", b"caf\xe9 \x93Y\x94\r\n"),
        (b"\xff\xfe\xe9\0X\0\n\0", b"\xff\xfe\xe9\0Y\0\n\0"),
    ];
    for profile in Profile::ALL {
        let world = World::new();
        let editor = world.editor(profile);
        editor.allow_everything();
        let session = editor.new_session();
        for (before, after) in cases {
            world.write("a", before);
            call(&world, &session, edit("a", "X", "Y"));
            assert_eq!(world.read_bytes("a"), after, "{profile:?}");
        }
    }
}

#[test]
fn text_that_the_encoding_cannot_hold_is_refused_before_asking() {
    let world = World::new();
    world.write("a", b"un caf\xe9 noir\n");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    assert_has(&call(&world, &session, edit("a", "noir", "☕")), "windows-1252");
    call_while(&world, &session, edit("a", "noir", "crème"), || session.permission().allow());
    assert_eq!(world.read_bytes("a"), b"un caf\xe9 cr\xe8me\n");
}

#[cfg(unix)]
#[test]
fn modes_and_links_survive_and_read_only_files_are_refused() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let world = World::new().with_files([("run", "X\n"), ("locked", "X\n")]);
    fs::set_permissions(world.path("run"), Permissions::from_mode(0o750)).unwrap();
    fs::set_permissions(world.path("locked"), Permissions::from_mode(0o444)).unwrap();
    symlink("run", world.path("link")).unwrap();
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    let session = editor.new_session();
    call(&world, &session, edit("link", "X", "Y"));
    assert_has(&call(&world, &session, edit("locked", "X", "Y")), "is read-only");
    assert_eq!((world.read("run"), world.read("locked")), ("Y\n".into(), "X\n".into()));
    assert_eq!(world.path("run").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert!(world.path("link").is_symlink());
    assert_eq!(fs::read_dir(world.project()).unwrap().count(), 3);
}
