//! Notes that outlast a session.

use cowrite_tests::World;
use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use serde_json::{Value, json};

use crate::files::{assert_has, call, call_while};
use crate::prompt::{ask, first_request};

fn memory(action: &str, text: &str, scope: &str) -> (&'static str, Value) {
    ("memory", json!({"action": action, "text": text, "scope": scope}))
}

#[test]
fn a_projects_note_reaches_only_its_later_sessions() {
    let world = World::new().with_files([("../other/a", "")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    call(&world, &session, memory("add", "Tests need\nDocker.", "project"));
    call(&world, &session, memory("add", "- tests need docker.", "project"));
    assert!(!world.model.last_request().user_text().contains("Memory was edited"));

    assert_has(&first_request(&world).system, ">\n- Tests need Docker.\n</memory>");
    let other = editor.new_session_with(json!({"cwd": world.path("../other"), "mcpServers": []}));
    assert!(!ask(&world, &other, "hi").system.contains("Docker"));
    call(&world, &session, memory("forget", "docker", "project"));
    assert!(!first_request(&world).system.contains("<memory"));
}

#[test]
fn a_note_for_all_projects_asks_and_plan_mode_saves_none() {
    let world = World::new();
    let file = world.cowrite_home().join("memory.md");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let (tool, arguments) = memory("add", "Likes tabs.", "user");
    world.model.script([Reply::call(tool, arguments.clone())]);
    let turn = session.start("Remember it");
    session.permission().reject();
    turn.finish();
    assert!(!file.exists());

    call_while(&world, &session, (tool, arguments), || session.permission().allow());
    assert_eq!(world.read(&file), "<!-- cowrite memory, format 1 -->\n- Likes tabs.\n");
    session.prompt("/mode plan");
    assert_has(&call(&world, &session, memory("add", "More.", "project")), "Refused");
}

#[test]
fn what_the_user_wrote_is_kept_and_told() {
    let world = World::new();
    let file = world.cowrite_home().join("memory.md");
    world.write(&file, include_str!("../fixtures/memory-v1.md"));
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    assert_has(&ask(&world, &session, "hi").system, "\"user\">\n- Prefers small commits.");

    world.write(&file, "# Mine\r\n\r\n* Use tabs,\r\n  always\r\n* Use vim");
    session.prompt("/memory user forget use");
    session.wait_to_see("2 notes hold those words");
    session.prompt("/memory user forget tabs, always");
    session.prompt("/memory user add Be terse");
    assert_eq!(world.read(&file), "# Mine\r\n\r\n* Use vim\r\n- Be terse\r\n");
    assert_has(&ask(&world, &session, "again").user_text(), "* Use vim\n- Be terse");
    session.prompt("/memory");
    session.wait_to_see("28 of 4000 bytes");
}

#[test]
fn a_newer_unreadable_or_full_file_is_left_alone() {
    for (text, reason) in [
        ("<!-- cowrite memory, format 2 -->\n", "newer Cowrite"),
        ("\0\0", "not a readable text file"),
        (&*"- A note.\n".repeat(900), "may take 4000 bytes"),
    ] {
        let world = World::new();
        let file = world.cowrite_home().join("memory.md");
        world.write(&file, text);
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        session.prompt("/memory user add More");
        session.wait_to_see(reason);
        assert_eq!(world.read(&file), text);
        assert!(ask(&world, &session, "hi").system.len() < 5_800);
    }
}

#[test]
fn a_secret_is_refused_but_its_whereabouts_are_not() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let add = |note: &str| call(&world, &session, memory("add", note, "project"));
    for secret in [
        &format!("CI uses ghp_{}", "a".repeat(36)),
        "The database is postgres://app:swordfish@db/shop",
        "The password for staging is hunter22.",
        "password: swordfish",
        "export STRIPE_API_KEY=abcdefgh",
        "Send Authorization: Bearer 0a1b2c3d4e",
        "-----BEGIN RSA PRIVATE KEY----- MII",
    ] {
        assert!(add(secret).contains("looks like a secret"), "{secret}");
    }
    assert!(!first_request(&world).system.contains("<memory"));
    for note in [
        "The API key is in .env",
        "The password is stored in the vault",
        "Set token=$CI_TOKEN",
        "Token parsing lives in lexer.rs since 3f2a9c1d",
        "The database is postgres://app:$PASSWORD@db:5432/shop",
    ] {
        assert!(add(note).starts_with("Saved"), "{note}");
    }
}
