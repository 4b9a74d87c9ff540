//! The chat, in a real terminal.

use cowrite_tests::acp::Profile;
use cowrite_tests::model::{Gate, Reply};
use cowrite_tests::terminal::{SIGHUP, SIGINT, SIGTERM, Terminal};
use cowrite_tests::{World, assert_contains};
use serde_json::json;

const ESC: &str = "\x1b";
const DOWN: &str = "\x1b[B";
const LISTENING: &str = "Enter confirms";

fn open(world: &World, arguments: &[&str]) -> Terminal {
    let mut terminal = world.terminal(arguments);
    terminal.wait_for("chat/small");
    terminal
}

/// A chat whose first prompt is answered with these replies.
fn go(world: &World, replies: impl IntoIterator<Item = Reply>) -> Terminal {
    world.model.script(replies);
    let mut terminal = open(world, &[]);
    terminal.press("Go\r");
    terminal
}

fn write(content: &str) -> Reply {
    Reply::call("write_file", json!({"path": "a.txt", "content": content}))
}

/// The screen from the first prompt on, once it shows `text` and nothing is at work.
#[track_caller]
fn at_rest(terminal: &mut Terminal, text: &str) -> String {
    let screen = terminal.wait_until(|it| it.contains(text) && !it.contains("Working"));
    screen[screen.find('›').unwrap_or(0)..].trim_end().to_owned()
}

#[track_caller]
fn quit(mut terminal: Terminal) -> String {
    terminal.press("\x04");
    assert_eq!(terminal.exit_code(), 0);
    assert!(terminal.is_restored());
    terminal.scrollback_and_screen()
}

#[test]
fn a_turn_streams_and_then_stays_in_the_scrollback() {
    let (world, gate) = (World::new().with_files([("a.txt", "one\n")]), Gate::new());
    let read = Reply::call("read_file", json!({"path": "a.txt"}));
    let mut terminal = go(&world, [read, Reply::text("It says").hold(&gate).then_text(" one.")]);
    assert_contains!(terminal.wait_for("It says"), "Esc cancels");

    gate.release();

    assert_eq!(
        at_rest(&mut terminal, "one."),
        "› Go\n\n✓ Read a.txt\n\nIt says one.\n\n>\n  chat/small · ask · 0% context"
    );
    assert_contains!(quit(terminal), "It says one.\n\nTo go on: cowrite --resume ");
}

#[test]
fn an_approval_shows_the_diff_rings_and_takes_an_answer() {
    for (keys, is_written) in [("y\r", true), ("\x1b[B\r", true), ("n\r", false), (ESC, false)] {
        let world = World::new();
        let replies = [write("text\n")].into_iter().chain(is_written.then(|| Reply::text("Done.")));
        let mut terminal = go(&world, replies);
        let screen = terminal.wait_for(LISTENING);
        assert_contains!(screen, "? Write a.txt\n  a.txt (new)\n  1 + text\n\n  y  Allow\n");
        terminal.wait_for_raw("\x07");

        terminal.press(keys);

        at_rest(&mut terminal, if is_written { "Done." } else { "✗ Write a.txt" });
        assert_eq!(world.path("a.txt").exists(), is_written, "{keys:?}");
    }
}

#[test]
fn a_mention_stays_in_its_sentence_and_an_edit_gives_no_advice_on_editors() {
    let world = World::new().with_files([("a.txt", "one\n")]);
    let edit = json!({"path": "a.txt", "old_text": "one", "new_text": "two"});
    let read = Reply::call("read_file", json!({"path": "a.txt"}));
    world.model.script([read, Reply::call("edit_file", edit), Reply::text("Done.")]);
    let mut terminal = open(&world, &["--mode", "accept-edits"]);

    terminal.press("Mend @a.txt:1-1 now\r");

    assert_contains!(
        at_rest(&mut terminal, "Done."),
        "› Mend @a.txt:1-1 now\n\n✓ Read a.txt\n✓ Edit a.txt\n  a.txt\n  1 - one\n  1 + two\n\nDone."
    );
}

#[test]
fn typing_never_answers_an_approval() {
    let (world, gate) = (World::new(), Gate::new());
    let mut terminal = go(&world, [write("text\n").hold(&gate), Reply::text("Fine.")]);
    gate.wait_until_reached();
    terminal.press("y");
    terminal.wait_for("> y");
    gate.release();
    terminal.wait_for(LISTENING);

    // The letter from before the question, a lone Enter, and words that begin with an answer.
    terminal.press("\r\ralso\ryes\rnot that name");
    assert_contains!(terminal.wait_for("> not that name"), LISTENING);
    assert!(!world.path("a.txt").exists());

    terminal.press(&format!("{}\r", DOWN.repeat(4)));
    at_rest(&mut terminal, "Fine.");
    let request = world.model.last_request();
    assert_contains!(request.last_tool_result(), "They said: not that name");
    assert_contains!(request.user_text(), "also");
}

#[test]
fn a_long_diff_is_printed_whole_before_the_question() {
    let world = World::new();
    let text: String = (1..=100).map(|number| format!("row {number}.\n")).collect();
    let mut terminal = go(&world, [write(&text)]);

    assert_contains!(terminal.wait_for(LISTENING), "102 lines long");
    let all = terminal.scrollback_and_screen();
    assert!(text.lines().all(|row| all.matches(row).count() == 1), "{all}");
}

#[test]
fn foreign_escape_sequences_are_shown_and_not_obeyed() {
    let world = World::new();
    let command = "touch x \x1b[2K\rls \x1b]0;title\x07";
    let reply = Reply::text("Look \x1b[8mhere").and_call("exec", json!({"command": command}));
    let mut terminal = go(&world, [reply]);

    let screen = terminal.wait_for(LISTENING);

    assert_contains!(screen, "Look ␛[8mhere");
    assert_contains!(screen, "? Run this command\n  $ touch x ␛[2K␍ls ␛]0;title␇");
    assert!(!terminal.raw_output().contains("\x1b]0;"));
}

#[test]
fn escape_cancels_and_gives_back_what_was_queued() {
    let world = World::new();
    let mut terminal = go(&world, [Reply::text("Once").hold(&Gate::new()), Reply::text("Two")]);
    terminal.wait_for("Once");
    terminal.press("Later\t");
    terminal.wait_for("Queued: Later");

    terminal.press(ESC);

    assert_contains!(
        at_rest(&mut terminal, "Cancelled."),
        "› Go\n\nOnce\n\nCancelled.\n\n> Later\n"
    );
    terminal.press("\r");
    assert_contains!(at_rest(&mut terminal, "Two"), "› Later\n\nTwo\n");
}

#[test]
fn enter_steers_the_turn_and_tab_waits_for_its_end() {
    let (world, gate) = (World::new(), Gate::new());
    let look = Reply::call("list_dir", json!({"path": "."})).hold(&gate);
    let mut terminal = go(&world, [look, Reply::text("One"), Reply::text("Two")]);
    gate.wait_until_reached();
    terminal.press("Later\tNow\r");
    assert_contains!(terminal.wait_for("Steering: Now"), "Queued: Later");

    gate.release();

    assert_contains!(at_rest(&mut terminal, "Two"), "› Now\n\nOne\n\n› Later\n\nTwo\n");
}

#[test]
fn a_paste_is_one_message() {
    let world = World::new();
    world.model.script([Reply::text("Both.")]);
    let mut terminal = open(&world, &[]);

    terminal.paste("one\n日本語");
    assert_contains!(terminal.wait_for("日本語"), "> one\n  日本語\n  chat/small");
    terminal.press("\r");

    assert_contains!(at_rest(&mut terminal, "Both."), "› one\n  日本語\n\nBoth.");
}

#[test]
fn a_resize_wraps_the_draft_and_later_replies() {
    let world = World::new();
    let words = "alpha beta gamma delta epsilon";
    let mut terminal = go(&world, [Reply::text("Short."), Reply::text(words)]);
    at_rest(&mut terminal, "Short.");

    terminal.resize(20, 12);
    // crossterm overlooks keys that come at the very moment of a resize, until the next one.
    terminal.wait_until(|screen| screen.trim_end().ends_with("ask"));
    terminal.press("Again\r");

    assert_eq!(
        at_rest(&mut terminal, "epsilon"),
        "› Go\n\nShort.\n\n› Again\n\nalpha beta gamma\ndelta epsilon\n\n>\n  chat/small · ask"
    );
}

#[test]
fn a_session_is_resumed_by_flag_or_from_the_picker() {
    let world = World::new();
    let mut first = go(&world, [Reply::text("Noted.")]);
    let screen = at_rest(&mut first, "Noted.");
    quit(first);

    let mut second = open(&world, &["--continue"]);
    assert_eq!(at_rest(&mut second, "Noted."), screen);
    quit(second);

    let mut third = open(&world, &[]);
    third.press("/resume \r");
    third.wait_for("UTC");
    third.press("\r");
    assert_eq!(at_rest(&mut third, "Noted."), screen);
}

#[test]
fn a_session_that_is_open_elsewhere_can_be_forked() {
    let world = World::new();
    world.model.script([Reply::text("Noted.")]);
    let editor = world.editor(Profile::Zed);
    editor.new_session().prompt("Go");

    let mut declined = world.terminal(&["--continue"]);
    declined.wait_for("open elsewhere");
    declined.press(ESC);
    assert_eq!(declined.exit_code(), 2);
    assert!(declined.is_restored());

    let mut terminal = world.terminal(&["--continue"]);
    terminal.wait_for("open elsewhere");
    terminal.press("\r");
    assert_contains!(at_rest(&mut terminal, "Noted."), "› Go\n\nNoted.");
}

#[test]
fn long_output_is_folded_until_it_is_asked_for() {
    let world = World::new();
    let count = Reply::call("exec", json!({"command": "seq 101 112; touch x"}));
    let mut terminal = go(&world, [count, Reply::text("Done.")]);
    terminal.wait_for(LISTENING);
    terminal.press("y\r");
    let screen = at_rest(&mut terminal, "Done.");
    assert_contains!(screen, "more lines (Ctrl-O shows them)");
    assert!(!screen.contains("  102\n"), "{screen}");

    terminal.press("\x0f");

    terminal.wait_for("  102\n");
}

#[test]
fn the_plan_is_shown_and_a_question_is_answered() {
    let world = World::new();
    let tasks = json!({"tasks": [
        {"content": "Look", "status": "completed"}, {"content": "Mend", "status": "in_progress"},
    ]});
    let ask = Reply::call("ask_user", json!({"question": "Which?", "options": ["Red", "Blue"]}));
    let mut terminal = go(&world, [Reply::call("tasks", tasks), ask, Reply::text("Done.")]);
    terminal.wait_for("Blue");

    terminal.press(&format!("{DOWN}\r"));

    assert_contains!(at_rest(&mut terminal, "Done."), "≡ Plan, 1 of 2 done\n  ✓ Look\n  ▸ Mend\n");
    assert_contains!(world.model.last_request().last_tool_result(), "Blue");
}

#[test]
fn a_shell_command_runs_unasked_and_the_model_hears_of_it() {
    let world = World::new();
    world.model.script([Reply::text("Seen.")]);
    let mut terminal = open(&world, &[]);

    terminal.press("!echo $((6 * 7))x; exit 3\r");
    assert_contains!(at_rest(&mut terminal, "Exit code"), "exit 3\n  42x\n  Exit code 3.");
    terminal.press("!sleep 600\r");
    terminal.wait_for("Esc cancels");
    terminal.press(ESC);
    at_rest(&mut terminal, "Stopped.");
    terminal.press("Why?\r");

    at_rest(&mut terminal, "Seen.");
    assert_contains!(world.model.last_request().user_text(), "42x");
}

#[test]
fn a_shell_commands_progress_bar_shows_its_latest_state() {
    let world = World::new().with_files([("bar", "Start\r\n\rGot 10%\rGot 50%\r\x1b[KAll\r")]);
    let mut terminal = open(&world, &[]);

    terminal.press("!cat bar; sleep 600\r");
    assert_contains!(terminal.wait_for("  All"), "  Start\n  All\n");
    terminal.press(ESC);

    assert_contains!(at_rest(&mut terminal, "Stopped."), "  Start\n  All\n  Stopped.");
}

#[test]
fn the_model_and_the_mode_are_picked() {
    let world = World::new();
    let mut terminal = open(&world, &["--mode", "auto"]);
    terminal.wait_for("chat/small · auto");

    terminal.press("\x1b[Z");
    terminal.wait_for("chat/small · plan");
    terminal.press("/model \rclaude/large\r");
    terminal.wait_for("claude/large · plan");
    terminal.press("/mode \raccept\r");
    terminal.wait_for("claude/large · accept-edits");
}

#[test]
fn copy_goes_through_the_terminal() {
    let world = World::new();
    let mut terminal = go(&world, [Reply::text("**Yes**")]);
    at_rest(&mut terminal, "Yes");

    terminal.press("/copy \r");

    terminal.wait_for_raw("\x1b]52;c;KipZZXMqKg==\x07");
}

#[test]
fn a_failed_turn_is_explained_and_the_chat_goes_on() {
    let world = World::new();
    let mut terminal = go(&world, [Reply::status(400, "Broken"), Reply::text("Back.")]);
    assert_contains!(at_rest(&mut terminal, "Broken"), "› Go\n\n✗ ");

    terminal.press("Again\r");

    at_rest(&mut terminal, "Back.");
}

#[test]
fn a_signal_restores_the_terminal_and_saves_the_session() {
    for (signal, code) in [(SIGTERM, 143), (SIGINT, 130), (SIGHUP, 129)] {
        let world = World::new();
        let mut terminal = go(&world, [Reply::text("Once").hold(&Gate::new())]);
        terminal.wait_for("Once");
        assert!(!terminal.is_restored());

        terminal.signal(signal);

        assert_eq!(terminal.exit_code(), code);
        assert!(terminal.is_restored());
        open(&world, &["--continue"]).wait_for("Once");
    }
}

#[test]
fn ctrl_z_lends_the_terminal_to_the_shell_until_the_chat_is_resumed() {
    let world = World::new();
    world.model.script([Reply::text("Still here.")]);
    let script = r#""$@"; echo "The shell has it"; read -r line; fg"#;
    let mut terminal = world.terminal_with(&[], |launch| _ = launch.through_shell(script));
    terminal.wait_for("chat/small");

    terminal.press("Go\x1a");
    terminal.wait_for("The shell has it");
    assert!(terminal.is_restored());

    terminal.press("\r");
    terminal.wait_for("> Go");
    assert!(!terminal.is_restored());
    terminal.press("\r");
    assert_contains!(at_rest(&mut terminal, "Still here."), "› Go\n\nStill here.");
    quit(terminal);
}

#[test]
fn a_suspended_chat_ends_when_the_shell_kills_it() {
    let world = World::new();
    // Not every shell's `kill` also continues the job.
    let script = r#""$@"; kill %1; bg; wait %1; echo "Ended with $?."; read -r line"#;
    let mut terminal = world.terminal_with(&[], |launch| _ = launch.through_shell(script));
    terminal.wait_for("chat/small");

    terminal.press("\x1a");

    terminal.wait_for("Ended with 143.");
    assert!(terminal.is_restored());
}

#[test]
fn a_queued_quit_leaves_as_the_turn_ends() {
    let (world, gate) = (World::new(), Gate::new());
    let mut terminal = go(&world, [Reply::text("Once").hold(&gate)]);
    terminal.wait_for("Once");
    terminal.press("/quit \tUnheard\t");
    terminal.wait_for("Queued: Unheard");

    gate.release();

    assert_eq!(terminal.exit_code(), 0);
    assert_eq!(world.model.requests().len(), 1);
}

#[test]
fn a_dumb_terminal_asks_the_questions_of_two_sub_agents_in_turn() {
    let world = World::new();
    let task = |name: &str| json!({"task": name, "profile": "implement"});
    let both = Reply::call("spawn_agent", task("left")).and_call("spawn_agent", task("right"));
    world.model.script([both]);
    world.model.respond_with(|request| {
        let path = if request.user_text().contains("Task: left") { "left" } else { "right" };
        match request.system.contains("You are a sub-agent") {
            true if request.body.to_string().contains("Written by") => Reply::text("Written."),
            true => Reply::call("write_file", json!({"path": path, "content": "Written by one"})),
            false => Reply::text("Both are done."),
        }
    });
    let mut terminal =
        world.terminal_with(&[], |launch| _ = launch.env("TERM", "dumb").size(80, 99));
    terminal.wait_for(">");
    terminal.press("Go\r");

    for count in [1, 2] {
        terminal.wait_until(|screen| screen.matches("Enter a letter").count() == count);
        terminal.press("y\r");
    }

    terminal.wait_for("Both are done.");
    assert!(world.path("left").exists() && world.path("right").exists());
}

#[test]
fn a_dumb_terminal_gets_plain_lines() {
    let world = World::new();
    world.model.script([write("text\n"), Reply::text("Done.")]);
    let mut terminal = world.terminal_with(&[], |launch| _ = launch.env("TERM", "dumb"));
    terminal.wait_for(">");
    terminal.press("Go\r");
    terminal.wait_for("Enter a letter");

    terminal.press("y\r");

    terminal.wait_for("Done.");
    assert_eq!(world.read("a.txt"), "text\n");
    assert!(!terminal.raw_output().contains(ESC));
    quit(terminal);
}

#[test]
fn half_a_character_does_not_end_the_chat_in_a_dumb_terminal() {
    let world = World::new();
    world.model.script([Reply::text("Done.")]);
    let mut terminal = world.terminal_with(&[], |launch| _ = launch.env("TERM", "dumb"));
    terminal.wait_for(">");

    // A new pseudo-terminal erases one byte.
    terminal.press("café\x7fe au lait\r");

    terminal.wait_for("Done.");
    assert_contains!(world.model.last_request().last_user_text(), "e au lait");
}

#[test]
fn what_cannot_start_says_why() {
    let world = World::new();
    let piped = world.cowrite().output().unwrap();
    assert_eq!(piped.status.code(), Some(2));
    assert_contains!(String::from_utf8_lossy(&piped.stderr), "cowrite run");

    for (arguments, cause) in [
        (&["--continue"][..], "no session to continue"),
        (&["--resume", "nothing"], "no session nothing. `cowrite sessions list`"),
        (&["--mode", "wild"], "no mode `wild`"),
    ] {
        let mut terminal = world.terminal(arguments);
        assert_eq!(terminal.exit_code(), 2);
        assert_contains!(terminal.screen(), cause);
        assert!(terminal.is_restored());
    }
}

#[test]
fn with_no_model_it_starts_setup() {
    let world = World::new();
    world.replace_config(&crate::setup::local(None));

    world.terminal(&[]).wait_for("Found no API key and no local server.");
}
