//! Provider keys stay out of every sink, and files of credentials out of searches.

use std::fs;
use std::path::{Path, PathBuf};

use cowrite_tests::acp::{Editor, Profile, Sender, Session};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

const KEY: &str = "sk-planted-7f3a9c1e5b2d8046";
/// Of a provider that is not in use.
const SPARE_KEY: &str = "sk-planted-spare-0192837465";
const MARK: &str = "[redacted key]";

fn world_with_key() -> World {
    let world = World::new().with_env("MY_KEY", KEY).with_env("GROQ_API_KEY", SPARE_KEY);
    world.replace_config(&world.model.config_toml_with_key("MY_KEY", KEY));
    world.write("app.py", source("one"));
    world
}

fn source(word: &str) -> String {
    format!("KEY = \"{KEY}\"\ndef {word}(key=\"{KEY}\"): pass\n")
}

fn edit(old: &str, new: &str) -> Value {
    json!({"path": "app.py", "old_text": old, "new_text": new})
}

/// What the model gets back from one call.
fn call(world: &World, session: &Session, tool: &str, arguments: Value) -> String {
    world.model.script([Reply::call(tool, arguments), Reply::text("Done.")]);
    session.prompt("Go");
    world.model.last_request().last_tool_result()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_file() { vec![path] } else { files_under(&path) }).collect()
}

/// Looks for the keys' start, so that one cut short counts too.
#[track_caller]
fn assert_no_key(place: &str, text: &str) {
    if let Some(at) = text.find("sk-plant") {
        let around = text.floor_char_boundary(at.saturating_sub(200))..at + 8;
        panic!("a key is in {place}: {}", &text[around]);
    }
}

fn assert_no_key_in_frames(editor: &Editor) {
    for frame in editor.frames().iter().filter(|frame| matches!(frame.sender, Sender::Agent)) {
        assert_no_key("a frame", &frame.message.to_string());
    }
}

#[cfg(unix)]
#[test]
fn a_planted_key_is_in_no_file_frame_log_or_child_after_a_full_run() {
    let world = world_with_key().with_env("COWRITE_LOG", "trace");
    world.write("long.txt", format!("{0}{KEY}\n{0}{1}{KEY}\n", "x".repeat(288), "y".repeat(1700)));
    let editor = world.linked_editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();

    // The server streams four characters at a time.
    world
        .model
        .script([Reply::empty().thinking(format!("Hm, {KEY}")).then_text(format!("{KEY} s"))]);
    session.prompt(&format!("{} {KEY} and {SPARE_KEY}", "Is this valid?".repeat(4)));
    assert_eq!(session.story().pop().unwrap(), format!("agent: {MARK} s"));

    let run = |tool, arguments| call(&world, &session, tool, arguments);
    let environment = run("exec", json!({"command": "env"}));
    assert!(environment.contains("PATH=") && !environment.contains(MARK), "{environment}");
    assert_contains!(run("exec", json!({"command": "cat app.py; seq 30000; cat app.py"})), MARK);
    assert_contains!(run("read_file", json!({"path": "app.py"})), MARK);
    assert_contains!(run("read_file", json!({"path": "long.txt"})), "more bytes");
    assert_contains!(run("grep", json!({"pattern": "KEY|xxx"})), MARK);
    run("edit_file", edit("def one", "def two"));
    assert_eq!(world.read("app.py"), source("two"));
    editor.type_after("app.py", "pass", " # typed");
    editor.sync();
    session.prompt("/diff");
    world.model.script([Reply::status(400, &format!("{SPARE_KEY} is not {KEY}"))]);
    assert_contains!(session.start("Again").error().message, MARK);
    editor.quit();

    assert_no_key_in_frames(&editor);
    assert_contains!(editor.stderr(), MARK);
    assert_no_key("the log", &editor.stderr());
    for request in world.model.requests() {
        assert_no_key("a request's body", &request.body.to_string());
    }
    let files = [files_under(&world.cowrite_home()), files_under(&world.home())].concat();
    let read = |file: &PathBuf| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
    assert!(files.iter().any(|file| read(file).contains(MARK)));
    files.iter().for_each(|file| assert_no_key(&file.to_string_lossy(), &read(file)));
}

#[test]
fn text_that_only_resembles_a_key_is_left_alone() {
    let world = world_with_key().with_env("ANTHROPIC_API_KEY", "ollama");
    let text = format!("ollama {}", &KEY[..KEY.len() - 1]);
    world.model.script([Reply::text(&text)]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("Go");
    assert_eq!(session.story().pop().unwrap(), format!("agent: {text}"));
}

#[test]
fn an_edit_and_its_undo_keep_the_key_in_the_file() {
    for profile in Profile::ALL {
        let world = world_with_key();
        let editor = world.editor(profile);
        editor.allow_everything();
        let session = editor.new_session();
        call(&world, &session, "edit_file", edit("def one", "def two"));
        assert_eq!(world.read("app.py"), source("two"), "{profile:?}");
        session.prompt("/undo");
        assert_eq!(world.read("app.py"), source("one"), "{profile:?}");
        assert_no_key_in_frames(&editor);
    }
}

#[test]
fn a_reopened_session_refuses_to_undo_only_what_it_stored_without_the_key() {
    let world = world_with_key();
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    let session = editor.new_session();
    call(&world, &session, "edit_file", edit("def one", "def two"));
    call(&world, &session, "write_file", json!({"path": "b.txt", "content": "b\n"}));
    editor.quit();

    let editor = world.editor(Profile::Plain);
    let session = editor.load_session(&session.id);
    session.prompt("/undo");
    assert!(!world.path("b.txt").exists());
    session.prompt("/undo");
    assert_contains!(session.story().pop().unwrap(), "held a provider's key");
    assert_eq!(world.read("app.py"), source("two"));
}

#[test]
fn the_mark_is_never_written_over_a_key() {
    let world = world_with_key();
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    call(&world, &session, "read_file", json!({"path": "app.py"}));
    let write = |text: &str| {
        call(&world, &session, "write_file", json!({"path": "app.py", "content": text}))
    };
    assert_contains!(write(&source("two").replace(KEY, MARK)), "holds a provider's key");
    assert_eq!(world.read("app.py"), source("one"));
    write("KEY = None\n");
    assert_eq!(world.read("app.py"), "KEY = None\n");
}

#[test]
fn unsaved_text_with_a_key_is_not_overwritten() {
    let world = world_with_key();
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    editor.type_after("app.py", "pass", " # typed");
    let result = call(&world, &editor.new_session(), "edit_file", edit("KEY =", "TOKEN ="));
    assert_contains!(result, "only while it is saved");
    assert_eq!(editor.buffer("app.py"), source("one").replace("pass", "pass # typed"));
    assert_eq!(world.read("app.py"), source("one"));
}

#[cfg(unix)]
#[test]
fn grep_skips_secret_files_and_says_so() {
    let world = World::new().with_files([
        (".env", "TOKEN=hidden\n"),
        (".env.example", "TOKEN=sample\n"),
        ("tls/server.key", "TOKEN hidden\n"),
    ]);
    std::os::unix::fs::symlink(".env", world.path("notes.txt")).unwrap();
    std::os::unix::fs::symlink("tls", world.path("linked")).unwrap();
    let editor = world.linked_editor(Profile::Zed);
    let session = editor.new_session();
    editor.type_after(".env", "hidden\n", "TOKEN=hidden and unsaved\n");
    editor.sync();

    let grep = |path| call(&world, &session, "grep", json!({"pattern": "TOKEN", "path": path}));
    let (everywhere, linked) = (grep("."), grep("linked"));
    assert_contains!(&everywhere, ".env.example:1:TOKEN=sample");
    assert_contains!(&everywhere, "secrets: .env, tls/server.key.");
    assert_contains!(&linked, "secrets: tls/server.key.");
    assert!(!(everywhere + &linked).contains("hidden"));
}

#[cfg(unix)]
#[test]
fn reading_a_secret_file_asks_even_through_a_link() {
    let world = World::new().with_files([(".env", "TOKEN=hidden\n"), (".env.example", "TOKEN=\n")]);
    std::os::unix::fs::symlink(".env", world.path("notes.txt")).unwrap();
    let editor = world.editor(Profile::Zed);
    for (tool, path) in [("read_file", ".env"), ("read_file", "notes.txt"), ("grep", "notes.txt")] {
        let mut arguments = json!({"path": path});
        if tool == "grep" {
            arguments["pattern"] = "TOKEN".into();
        }
        let session = editor.new_session();
        world.model.script([Reply::call(tool, arguments.clone())]);
        let turn = session.start("Look");
        session.permission().reject();
        turn.finish();
        assert!(!format!("{:?}", session.transcript()).contains("hidden"));

        world.model.script([Reply::call(tool, arguments), Reply::text("Done.")]);
        let turn = session.start("Look");
        session.permission().allow();
        turn.finish();
        assert_contains!(world.model.last_request().last_tool_result(), "TOKEN=hidden");
    }
    let sample = call(&world, &editor.new_session(), "read_file", json!({"path": ".env.example"}));
    assert_contains!(sample, "TOKEN=");
}

#[test]
fn the_graph_leaves_secret_files_out() {
    let text = "{\"token_field\": \"hidden\"}\n";
    let world = World::new().with_files([("credentials.json", text), ("public.json", text)]);
    let output = world.cowrite().args(["graph", "find", "token_field"]).output().unwrap();
    let found = String::from_utf8(output.stdout).unwrap();
    assert!(found.contains("public.json") && !found.contains("credentials.json"), "{found}");
}
