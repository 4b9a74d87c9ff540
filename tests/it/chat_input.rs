//! Writing in the terminal chat: editing, pasting, history, completion, attachments and questions.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use cowrite_tests::model::Reply;
use cowrite_tests::terminal::Terminal;
use cowrite_tests::{World, assert_contains};
use serde_json::json;

const ESC: &str = "\x1b";
const UP: &str = "\x1b[A";
const DOWN: &str = "\x1b[B";
const LEFT: &str = "\x1b[D";
const CTRL_A: &str = "\x01";
const CTRL_G: &str = "\x07";
const CTRL_R: &str = "\x12";
const CTRL_U: &str = "\x15";
const CTRL_W: &str = "\x17";
const CTRL_Y: &str = "\x19";
const BACKSPACE: &str = "\x7f";
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0";

fn chat(world: &World) -> Terminal {
    let mut terminal = world.terminal(&[]);
    terminal.wait_for("small");
    terminal
}

/// Presses `keys` and Enter, waits for the turn, and returns what the model read.
fn send(world: &World, terminal: &mut Terminal, keys: &str) -> String {
    let reply = format!("Reply {}.", world.model.requests().len());
    world.model.script([Reply::text(&reply)]);
    terminal.press(&format!("{keys}\r"));
    terminal.wait_for(&reply);
    world.model.last_request().last_user_text()
}

fn history_file(world: &World) -> PathBuf {
    world.cowrite_home().join("history.jsonl")
}

fn world_with_history() -> World {
    let world = World::new();
    world.write(history_file(&world), include_str!("../fixtures/history-v1.jsonl"));
    world
}

#[test]
fn readline_keys_edit_whole_graphemes_over_several_lines() {
    let world = World::new();
    let mut terminal = chat(&world);

    let first = format!("two one{CTRL_W}{BACKSPACE}{CTRL_A}{CTRL_Y} \x05");
    let second = format!("日本e\u{301}語{LEFT}{BACKSPACE}\x05");
    let read = send(&world, &mut terminal, &format!("{first}\n{second}\\\rend{UP}!"));

    assert_contains!(read, "one two\n日!本語\nend");
}

#[test]
fn a_paste_is_shown_harmlessly_and_sent_only_by_enter() {
    let world = World::new();
    let mut terminal = chat(&world);

    terminal.paste("first\r\tsecond \x1b[2J\r");
    terminal.wait_for("> first\n      second ␛[2J");

    assert_contains!(send(&world, &mut terminal, "third"), "first\n\tsecond \x1b[2J\nthird");
    assert_eq!(world.model.requests().len(), 1);
}

#[test]
fn a_stored_history_is_recalled_and_the_draft_comes_back() {
    let world = world_with_history();
    let mut terminal = chat(&world);

    terminal.press(&format!("my draft{UP}"));
    terminal.wait_for("> Explain the tax");
    terminal.press(UP);
    terminal.wait_for("and its test");

    assert_contains!(send(&world, &mut terminal, &DOWN.repeat(2)), "my draft");
}

#[test]
fn a_search_goes_back_through_matches_and_enter_takes_one_for_editing() {
    let world = world_with_history();
    let mut terminal = chat(&world);

    terminal.press(&format!("{CTRL_R}explain"));
    terminal.wait_for("History: explain\nExplain the tax");
    terminal.press("z");
    terminal.wait_for("No match");

    let read = send(&world, &mut terminal, &format!("{BACKSPACE}{CTRL_R}\r again"));
    assert_contains!(read, "Explain the cart again");
}

#[test]
fn the_history_is_private_and_holds_no_key() {
    const KEY: &str = "configured-0123456789";
    let world = World::new().with_env("MODEL_KEY", KEY);
    world.replace_config(&world.model.config_toml_with_key("MODEL_KEY", KEY));
    let mut terminal = chat(&world);

    let unknown = format!("TOKEN=ghp_{}", "a1".repeat(18));
    for message in [&format!("Use {KEY}"), &unknown, " Off the record", "Add a task-list"] {
        send(&world, &mut terminal, message);
    }
    terminal.press("/logout chat hunter2\rtyped on");
    terminal.wait_for("typed on");

    let file = history_file(&world);
    assert_eq!(world.read(&file), "{\"format\":1,\"text\":\"Add a task-list\"}\n");
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_command_is_completed() {
    let world = World::new();
    let mut terminal = chat(&world);

    terminal.press("/compa");
    terminal.wait_for("› /compact");
    terminal.press("\tnow");

    terminal.wait_for("> /compact now");
}

#[test]
fn a_file_is_completed_and_attached_unless_it_is_ignored() {
    let world = World::new().with_files([
        (".gitignore", "build/\n"),
        ("build/cart.py", "generated\n"),
        ("src/my cart.py", "total = 1\n"),
    ]);
    let mut terminal = chat(&world);

    terminal.press("Explain @crt");
    terminal.wait_for("› src/my cart.py");
    assert!(!terminal.screen().contains("build/"));
    let read = send(&world, &mut terminal, "\tand @property please");

    assert_contains!(read, "Explain @src/my cart.py and @property please");
    assert_contains!(read, "<attachment name=\"src/my cart.py\">\ntotal = 1\n");
}

#[test]
fn a_mention_takes_lines_but_no_secrets_and_starts_no_command() {
    let world = World::new().with_files([("a.txt", "one\ntwo\nthree\n"), (".env", "PIN=4711\n")]);
    let mut terminal = chat(&world);

    let read = send(&world, &mut terminal, "See @a.txt:2-3, and @.env /undo");

    assert_contains!(read, "<attachment name=\"a.txt:2-3\">\ntwo\nthree\n");
    assert_contains!(read, ".env is not attached");
    assert!(!read.contains("4711"));
}

#[test]
fn images_are_attached_by_path_and_a_bad_one_keeps_the_message() {
    let world = World::new().with_files([("fake.png", "text")]);
    world.write("logo.png", PNG);
    world.write("my shot.png", PNG);
    let mut terminal = chat(&world);

    terminal.press("Look at @fake.png now\r");
    terminal.wait_for("fake.png cannot be attached");
    terminal.wait_for("> Look at @fake.png now");
    let dropped = world.path("my shot.png").display().to_string().replace(' ', "\\ ");
    send(&world, &mut terminal, &format!("{CTRL_U}{dropped} or logo.png, not fake.png?"));

    assert_eq!(world.model.requests().len(), 1);
    assert_eq!(world.model.last_request().image_count(), 2);
}

#[test]
fn the_users_editor_rewrites_the_draft_unless_it_fails() {
    for (exit, expected) in [(0, "a draft, edited"), (1, "a draft")] {
        let world = World::new().with_env("EDITOR", "sh editor.sh");
        world.write("editor.sh", format!("echo ', edited' >> \"$1\"; exit {exit}"));
        let mut terminal = chat(&world);

        terminal.press(&format!("a draft{CTRL_G}"));
        terminal.wait_for(if exit == 0 { expected } else { "`sh editor.sh` failed" });

        assert_contains!(send(&world, &mut terminal, "!"), &format!("{expected}!"));
    }
}

#[test]
fn an_editors_byte_order_mark_and_crlf_stay_out_of_the_draft() {
    let world = World::new().with_env("EDITOR", "cp saved.txt");
    world.write("saved.txt", "\u{feff}First\r\nSecond\r\n");
    let mut terminal = chat(&world);

    terminal.press(CTRL_G);
    terminal.wait_for("Second");

    let sent = send(&world, &mut terminal, "!");
    assert_contains!(sent, "First\nSecond!");
    assert!(!sent.contains('\u{feff}'), "{sent:?}");
}

#[test]
fn a_picker_is_narrowed_by_typing() {
    let world = World::new();
    let mut terminal = chat(&world);

    terminal.press("/model\r");
    terminal.wait_for("(current)");
    terminal.paste("zzz");
    terminal.wait_for("No match");
    terminal.press(&format!("\r{CTRL_U}claude/large\r"));
    terminal.wait_until(|screen| screen.contains("large") && !screen.contains("Type to filter"));
    send(&world, &mut terminal, "Hello");

    assert_eq!(world.model.last_request().model, "large");
}

#[test]
fn a_question_is_answered_by_a_choice_or_in_words_or_declined() {
    for (keys, result) in [
        (&*format!("{DOWN}\r"), "The user answered: Files"),
        ("Neither one\r", "The user answered: Neither one"),
        (ESC, "The user chose not to answer"),
    ] {
        let world = World::new();
        let question = json!({"question": "Which store?", "options": ["Redis", "Files"]});
        world.model.script([Reply::call("ask_user", question), Reply::text("Noted.")]);
        let mut terminal = chat(&world);

        terminal.press("Go\r");
        terminal.wait_for("› ( ) Redis");
        terminal.press(keys);
        terminal.wait_for("Noted.");

        assert_contains!(world.model.last_request().last_tool_result(), result);
    }
}
