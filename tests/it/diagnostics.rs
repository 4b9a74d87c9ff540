//! The editor's plugin: its diagnostics for the model, saving before a command, and reload hints.

use cowrite_tests::World;
use cowrite_tests::acp::{Editor, Plugin, Profile, Session};
use serde_json::{Value, json};

use crate::files::{assert_has, call, edit, read, write};

fn with_plugin(world: &World, plugin: Plugin) -> (Editor<'_>, Session) {
    let editor = world.linked_editor(Profile::CodeCompanion);
    editor.set_plugin(plugin);
    editor.allow_everything();
    let session = editor.new_session();
    (editor, session)
}

fn check(path: &str) -> (&'static str, Value) {
    ("diagnostics", json!({"path": path}))
}

#[test]
fn the_tool_lists_errors_before_warnings_for_a_file_a_folder_or_all() {
    let files = [("a", "WARN w\nHINT h\nERROR e\n"), ("src/b", "ERROR f\n"), ("clean", "x\n")];
    let world = World::new().with_files(files);
    let (editor, session) = with_plugin(&world, Plugin::Working);
    editor.buffer("src/b");
    let ask = |path| call(&world, &session, check(path));

    assert_eq!(ask("a"), "a:3: error: e (toy)\na:1: warning: w (toy)");
    assert_eq!(ask("clean"), "clean: no errors or warnings.");
    let rest = "The editor has reported no more, but may check only the files that are open.";
    assert_eq!(ask("src"), format!("src/b:1: error: f (toy)\n{rest}"));
    assert_has(&ask(""), "a:3: error: e (toy)\nsrc/b:1: error: f (toy)\na:1: warning");
    assert_eq!(ask("absent"), call(&world, &session, read("absent")));

    let request = world.model.last_request();
    let mut tools = request.body["tools"].as_array().unwrap().iter().map(Value::to_string);
    assert!(tools.find(|tool| tool.contains(r#""name":"diagnostics""#)).unwrap().len() <= 400);
}

#[test]
fn a_long_list_and_a_long_message_are_cut() {
    let text = format!("ERROR {}\n{}", "é".repeat(900), "ERROR e\n".repeat(120));
    let world = World::new().with_files([("a", &*text)]);
    let (_editor, session) = with_plugin(&world, Plugin::Working);
    let result = call(&world, &session, check("a"));
    assert_has(&result, &format!("error: {}…\n", "é".repeat(200)));
    assert_has(&result, "a:100: error: e (toy)\n[21 more.");
}

#[test]
fn unknown_is_never_called_clean_and_syntax_is_checked_instead() {
    let files = [("ok.py", "x = 1\n"), ("bad.py", "x = 1\ndef f(:\n"), ("a", "ERROR e\n")];
    let world = World::new().with_files(files);
    let editor = world.linked_editor(Profile::Zed);
    let session = editor.new_session();
    let ask = |path| call(&world, &session, check(path));

    assert_has(&ask("ok.py"), "unknown: no linked editor supplies diagnostics");
    assert_has(&ask("ok.py"), "ok.py: the syntax parses.");
    assert_has(&ask("bad.py"), "bad.py: syntax error at line 2.");
    assert_has(&ask("a"), "a: its syntax cannot be checked here.");
    assert_has(&ask(""), "Name a file");

    editor.set_plugin(Plugin::Working);
    assert_has(&ask("bad.py"), "checks bad.py, so its errors are unknown.\nbad.py: syntax error");
    editor.set_plugin(Plugin::Lagging);
    assert_has(&ask("a"), "e (toy) [may be out of date]\nThe editor's checkers have not reported");
    editor.set_plugin(Plugin::Failing);
    assert_has(&ask("a"), "unknown: the editor could not supply diagnostics (broken)");
}

#[test]
fn an_edit_reports_only_the_errors_that_it_caused() {
    let world = World::new().with_files([("a", "top\nold ERROR e\nHAS f\n"), ("b", "NEEDS f\n")]);
    let (editor, session) = with_plugin(&world, Plugin::Working);
    editor.buffer("b");
    let ask = |tool_call| call(&world, &session, tool_call);

    assert_has(&ask(edit("a", "top", "top\nWARN w")), "\nThe editor reports no new errors so far.");
    // The old error moves to line 4, and the new one takes its line and its message.
    let result = ask(edit("a", "WARN w", "WARN w\nnew ERROR e"));
    assert!(result.ends_with("\nNew errors:\na:3: error: e (toy)"), "{result}");
    let result = ask(edit("a", "HAS f", "gone"));
    assert!(result.ends_with("\nNew errors:\nb:1: error: f (toy)"), "{result}");
    assert_has(&ask(write("c", "ERROR g\n")), "New errors:\nc:1: error: g (toy)");
    assert!(!ask(write("d.md", "ERROR g\n")).contains("errors"));
}

#[test]
fn a_new_error_elsewhere_is_reported_even_if_its_age_is_unknown() {
    let world = World::new().with_files([("a", "HAS f\n"), ("b", "NEEDS f\n")]);
    let (editor, session) = with_plugin(&world, Plugin::Lagging);
    editor.buffer("b");
    let result = call(&world, &session, edit("a", "HAS f", "ERROR e"));
    assert_has(
        &result,
        "New errors:\nb:1: error: f (toy) [may be out of date]\nThe editor has not",
    );
}

#[test]
fn an_error_in_a_file_that_was_behind_is_not_called_new() {
    let world = World::new().with_files([("a", "HAS f\n"), ("b", "NEEDS f\nERROR e\n")]);
    let (editor, session) = with_plugin(&world, Plugin::Lagging);
    editor.buffer("b");
    let result = call(&world, &session, edit("a", "HAS f", "gone"));
    assert_has(&result, "Errors, of which some may be older:\nb:1: error: f (toy)");
}

#[test]
fn an_edit_is_made_and_says_so_when_its_errors_are_unknown() {
    for (plugin, note) in [
        (Plugin::Lagging, "The editor has not checked a yet."),
        (Plugin::Failing, "unknown: the editor could not supply diagnostics (broken)."),
        (Plugin::Silent, "unknown: the editor did not answer in time."),
    ] {
        let world = World::new().with_files([("a", "one\n")]);
        let (_editor, session) = with_plugin(&world, plugin);
        let result = call(&world, &session, edit("a", "one", "two"));
        assert_has(&result, note);
        assert!(!result.contains("no new errors"), "{result}");
        assert_eq!(world.read("a"), "two\n");
    }
}

#[test]
fn a_secret_file_and_one_outside_are_left_out_of_the_list() {
    let world = World::new().with_files([(".env", "ERROR hunter2\n"), ("a", "ERROR e\n")]);
    world.write("../outside", "ERROR far\n");
    let (editor, session) = with_plugin(&world, Plugin::Working);
    for path in [".env", "a", "../outside"] {
        editor.buffer(path);
    }
    let result = call(&world, &session, check(""));
    assert_has(&result, "a:1: error: e");
    assert!(!result.contains("hunter2") && !result.contains("far"), "{result}");
}

#[cfg(unix)]
#[test]
fn a_command_saves_only_the_buffers_that_the_agent_edited_if_the_editor_agrees() {
    for (plugin, seen, unsaved) in
        [(Plugin::Working, "two typed\n", ": b."), (Plugin::Lagging, "one\n", ": a, b.")]
    {
        let world = World::new().with_files([("a", "one\n"), ("b", "one\n")]);
        let (editor, session) = with_plugin(&world, plugin);
        for path in ["a", "b"] {
            editor.buffer(path);
            editor.sync();
            editor.type_after(path, "one", " typed");
        }
        editor.sync();
        call(&world, &session, edit("a", "one", "two"));

        let result = call(&world, &session, ("exec", json!({"command": "cat a"})));

        assert_has(&result, seen);
        assert_has(&result, &format!("did not see them{unsaved}"));
        assert_eq!(editor.plugin_calls("save"), [json!({"uris": [world.uri("a")]})]);
        editor.wait_for_reload(&[]);
    }
}

#[test]
fn an_edit_on_disk_and_its_undoing_each_hint_at_a_reload() {
    let world = World::new().with_files([("a", "one\n")]);
    let (editor, session) = with_plugin(&world, Plugin::Working);
    call(&world, &session, edit("a", "one", "two"));
    editor.wait_for_reload(&["a"]);
    session.prompt("/undo");
    // Its requests follow the hint on the same stream.
    call(&world, &session, check("a"));
    assert_eq!(editor.plugin_calls("reload").len(), 2);
}
