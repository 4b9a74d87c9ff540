//! Making, listing, reopening, closing and deleting sessions.

use cowrite_tests::acp::{Editor, Profile};
use cowrite_tests::model::{Gate, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

fn titles(editor: &Editor, params: Value) -> Vec<String> {
    let list = editor.call("session/list", params);
    let sessions = list["sessions"].as_array().into_iter().flatten();
    let mut titles: Vec<_> =
        sessions.map(|session| session["title"].as_str().unwrap_or_default().to_owned()).collect();
    titles.sort();
    titles
}

#[test]
fn a_session_works_in_its_own_folder() {
    let world = World::new().with_files([("name.txt", "outer\n"), ("app/name.txt", "inner\n")]);
    world.model.script([Reply::call("read_file", json!({"path": "name.txt"})), Reply::text("Ok")]);
    let editor = world.editor(Profile::Zed);

    editor.new_session_with(json!({"cwd": world.path("app")})).prompt("Read it");

    assert_contains!(world.model.last_request().last_tool_result(), "inner");
}

#[test]
fn a_folder_that_is_relative_or_missing_is_refused_by_name() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);

    for cwd in [json!("nowhere"), json!(world.path("nowhere"))] {
        let error = editor.request("session/new", json!({"cwd": cwd, "mcpServers": []})).error();
        assert_contains!(error.message, "nowhere");
    }
}

#[test]
fn a_session_that_waits_holds_up_no_other() {
    let world = World::new();
    let gate = Gate::new();
    world.model.script([Reply::text("Slow").hold(&gate).then_text(" and steady")]);
    world.model.respond_with(|request| Reply::text(format!("Echo {}", request.user_text())));
    let editor = world.editor(Profile::Zed);
    let slow = editor.new_session();
    let slow_turn = slow.start("Take your time");
    gate.wait_until_reached();

    let others: Vec<_> = (0..12).map(|_| editor.new_session()).collect();
    let turns: Vec<_> = others.iter().map(|session| session.start(&session.id)).collect();
    turns.into_iter().for_each(|turn| turn.finish());
    gate.release();
    slow_turn.finish();

    assert_eq!(slow.story(), ["user: Take your time", "agent: Slow and steady"]);
    for session in others {
        let id = &session.id;
        assert_eq!(session.story(), [format!("user: {id}"), format!("agent: Echo {id}")]);
    }
}

#[test]
fn the_list_has_each_folders_sessions() {
    let world = World::new().with_files([("app/main.py", "")]);
    world.model.respond_with(|_| Reply::text("Ok"));
    let editor = world.editor(Profile::Zed);
    assert_eq!(editor.call("session/list", json!({}))["sessions"], json!([]));
    editor.new_session().prompt("At the root");
    editor.new_session_with(json!({"cwd": world.path("app")})).prompt("In the app");

    let other = world.editor(Profile::Zed);
    other.new_session();

    assert_eq!(titles(&other, json!({})), ["At the root", "In the app"]);
    assert_eq!(titles(&other, json!({"cwd": world.path("app")})), ["In the app"]);
    assert_eq!(titles(&other, json!({"cwd": world.home()})), [""; 0]);
    assert_eq!(other.request("session/list", json!({"cursor": "junk"})).error().code, -32602);
}

#[test]
fn a_history_that_opens_beside_a_new_session_does_not_offer_that_one() {
    for (profile, listed) in [(Profile::Zed, 0), (Profile::CodeCompanion, 0), (Profile::Plain, 1)] {
        let world = World::new();
        let editor = world.editor(profile);
        editor.new_session();

        let list = editor.call("session/list", json!({}));

        assert_eq!(list["sessions"].as_array().map(Vec::len), Some(listed), "{profile:?}");
    }
}

#[test]
fn resume_replays_nothing_but_the_model_remembers() {
    let world = World::new();
    world.model.script([Reply::text("Noted."), Reply::text("Blue.")]);
    let first = world.editor(Profile::Zed);
    let earlier = first.new_session();
    earlier.prompt("I like blue");
    first.quit();

    let editor = world.editor(Profile::Zed);
    let session = editor.resume_session(&earlier.id);
    session.prompt("What do I like?");

    assert_eq!(session.story(), ["user: What do I like?", "agent: Blue."]);
    assert_eq!(world.model.last_request().user_text(), "I like blue\nWhat do I like?");
}

#[test]
fn close_cancels_the_turn_and_frees_the_session() {
    let world = World::new();
    world.model.script([Reply::text("Well").hold(&Gate::new())]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("Go");
    session.wait_to_see("Well");

    session.call("session/close", json!({}));

    assert_eq!(turn.stop_reason(), "cancelled");
    assert_eq!(world.editor(Profile::Zed).load_session(&session.id).story(), session.story());
    assert_eq!(session.start("Still there?").error().code, -32002);
}

#[test]
fn a_session_has_one_writer_at_a_time() {
    let world = World::new();
    world.model.script([Reply::text("Ok")]);
    let (first, second) = (world.editor(Profile::Zed), world.editor(Profile::Zed));
    let session = first.new_session();
    session.prompt("Mine");
    let params = json!({"sessionId": session.id, "cwd": world.project(), "mcpServers": []});

    for method in ["session/load", "session/delete"] {
        let error = second.request(method, params.clone()).error();
        assert_contains!(error.message, "open in another Cowrite process");
    }

    first.kill();
    assert_eq!(second.load_session(&session.id).story(), ["user: Mine", "agent: Ok"]);
}

#[test]
fn loading_a_session_that_is_already_open_replays_it() {
    let world = World::new();
    world.model.script([Reply::text("One"), Reply::text("Two")]);
    let editor = world.editor(Profile::JetBrains);
    let session = editor.new_session();
    session.prompt("First");

    let again = editor.load_session(&session.id);
    again.prompt("Second");

    assert_eq!(again.story(), ["user: First", "agent: One", "user: Second", "agent: Two"]);
}

#[test]
fn delete_removes_one_session_for_good_and_can_be_repeated() {
    let world = World::new();
    world.model.respond_with(|_| Reply::text("Ok"));
    let editor = world.editor(Profile::Zed);
    let (kept, doomed) = (editor.new_session(), editor.new_session());
    kept.prompt("Kept");
    doomed.prompt("Doomed");

    doomed.call("session/delete", json!({}));
    doomed.call("session/delete", json!({}));
    editor.call("session/delete", json!({"sessionId": "never-existed"}));

    assert_eq!(titles(&editor, json!({})), ["Kept"]);
    let load = doomed.request("session/load", json!({"cwd": world.project(), "mcpServers": []}));
    assert_eq!(load.error().code, -32002);
}

#[test]
fn extra_folders_last_only_as_long_as_the_editor_names_them() {
    let world = World::new().with_files([("../library/a.txt", "text\n")]);
    let read = Reply::call("read_file", json!({"path": world.path("../library/a.txt")}));
    world.model.script([read.clone(), Reply::text("Ok"), read]);
    let editor = world.editor(Profile::Zed);
    let session =
        editor.new_session_with(json!({"additionalDirectories": [world.path("../library")]}));
    session.prompt("Read it");
    assert_eq!(session.story()[1], "read: completed");

    let resumed = editor.resume_session(&session.id);
    let turn = resumed.start("Read it again");
    resumed.permission().reject();
    turn.finish();

    assert_eq!(resumed.story()[1], "read: failed");
}

#[test]
fn a_long_list_comes_in_pages_that_miss_nothing() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    let mut made: Vec<_> = (0..130).map(|_| editor.new_session().id).collect();

    let first = editor.call("session/list", json!({}));
    let last = editor.call("session/list", json!({"cursor": first["nextCursor"]}));

    let sessions =
        [&first, &last].into_iter().flat_map(|page| page["sessions"].as_array().unwrap());
    let mut listed: Vec<_> =
        sessions.map(|session| session["sessionId"].as_str().unwrap()).collect();
    listed.sort();
    made.sort();
    assert_eq!(listed, made);
    assert_eq!(last["nextCursor"], Value::Null);
}
