//! `AGENTS.md` and `CLAUDE.md`.

use cowrite_tests::World;
use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use serde_json::json;

use crate::files::{assert_has, call, read};
use crate::prompt::{ask, first_request};

#[test]
fn files_come_from_general_to_specific_and_each_once() {
    let world = World::new().with_files([
        (".git/HEAD", ""),
        ("AGENTS.md", "Root rule. See @docs/style.md, not `@docs/other.md`."),
        ("CLAUDE.md", "@AGENTS.md"),
        ("docs/style.md", "Style rule. @../CLAUDE.md"),
        ("docs/other.md", "Other rule."),
        ("app/claude.md", "App rule."),
    ]);
    world.write(world.cowrite_home().join("AGENTS.md"), "User rule.");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session_with(json!({"cwd": world.path("app"), "mcpServers": []}));

    let request = ask(&world, &session, "hi");

    let words: Vec<_> = request.system.split_whitespace().collect();
    let rules: Vec<_> =
        words.windows(2).filter(|two| two[1] == "rule.").map(|two| two[0]).collect();
    assert_eq!(rules, ["User", "Root", "Style", "App"]);
    assert_eq!(request.user_text(), "hi");
}

#[test]
fn a_file_is_read_however_it_was_saved() {
    let utf16 = "\u{feff}Un café noir\r\nTwo".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [utf16, "\u{feff}Un café noir\r\nTwo\r\n".into(), b"Un caf\xe9 noir\nTwo".to_vec()]
    {
        let world = World::new();
        world.write("AGENTS.md", bytes);
        assert_has(&first_request(&world).system, ">\nUn café noir\nTwo\n</instructions>");
    }
}

#[test]
fn a_nested_file_is_appended_once_its_folder_is_touched() {
    let world = World::new().with_files([
        ("a/AGENTS.md", "Rule of a."),
        ("a/deep/file", "text"),
        ("b/AGENTS.md", "Rule of b."),
    ]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let first = ask(&world, &session, "hi");
    assert!(!first.body.to_string().contains("Rule of"));

    call(&world, &session, read("a/deep/file"));
    call(&world, &session, ("list_dir", json!({"path": "a"})));

    let last = world.model.last_request();
    assert_eq!(last.user_text().matches("Rule of").count(), 1);
    assert_has(&last.user_text(), "Rule of a.");
    assert_eq!(last.system, first.system);
}

#[test]
fn an_edit_is_appended_and_a_restart_repeats_nothing() {
    let world = World::new().with_files([("AGENTS.md", "Use tabs.")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let first = ask(&world, &session, "hi");
    world.write("AGENTS.md", "Use spaces.");
    assert_has(&ask(&world, &session, "again").user_text(), "Use spaces.");
    editor.quit();

    let editor = world.editor(Profile::Zed);
    let last = ask(&world, &editor.load_session(&session.id), "more");
    assert_eq!(last.user_text().matches("Use spaces.").count(), 1);
    assert_eq!(last.system, first.system);
}

#[test]
fn a_long_file_is_cut_and_both_sides_are_told() {
    let world = World::new().with_files([("AGENTS.md", &*"A règle.\n".repeat(9000))]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let system = ask(&world, &session, "hi").system;
    assert!(system.len() < 18_000);
    assert_has(&system, "Read the file from line 1600");
    session.wait_to_see("is too long");
}

#[cfg(unix)]
#[test]
fn a_link_or_an_import_is_followed_only_inside_the_project() {
    for (target, is_read) in [("rules.md", true), ("../rules.md", false), (".env", false)] {
        let world = World::new().with_files([("CLAUDE.md", &*format!("@{target}"))]);
        world.write(target, "Linked text.");
        std::os::unix::fs::symlink(target, world.path("AGENTS.md")).unwrap();
        assert_eq!(first_request(&world).system.contains("Linked text."), is_read, "{target}");
    }
}

#[test]
fn init_asks_the_model_unless_it_could_not_write() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    assert_has(&ask(&world, &session, "/init").user_text(), "Write AGENTS.md");
    session.prompt("/mode plan");
    session.prompt("/init");
    session.wait_to_see("cannot write AGENTS.md");
}

#[test]
fn what_a_rewind_or_a_refusal_takes_from_the_model_is_told_again() {
    for is_refused in [false, true] {
        let files = [("AGENTS.md", "Old rule."), ("a/AGENTS.md", "Rule of a."), ("a/file", "text")];
        let world = World::new().with_files(files);
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        ask(&world, &session, "hi");
        world.write("AGENTS.md", "New rule.");
        session.prompt("/memory add A lasting fact.");
        let end = if is_refused { Reply::text("No.").refusal() } else { Reply::text("Done.") };
        world.model.script([Reply::call("read_file", json!({"path": "a/file"})), end]);
        session.start("Read it").stop_reason();
        if !is_refused {
            session.prompt("/rewind 2");
        }

        call(&world, &session, read("a/file"));

        let body = world.model.last_request().body.to_string();
        for text in ["New rule.", "A lasting fact.", "Rule of a."] {
            assert_eq!(body.matches(text).count(), 1, "{text} {is_refused}");
        }
    }
}

#[test]
fn instructions_return_after_a_clear_in_chat_mode() {
    let world = World::new().with_files([("AGENTS.md", "Root rule.")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    ask(&world, &session, "hi");
    session.set("mode", "chat");
    session.prompt("/clear");
    assert!(!ask(&world, &session, "hi").system.contains("Root rule."));

    session.set("mode", "ask");

    assert_has(&ask(&world, &session, "hi").system, "Root rule.");
}
