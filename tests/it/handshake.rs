//! `initialize` and `authenticate`.

use cowrite_tests::World;
use cowrite_tests::acp::{Editor, Profile};
use cowrite_tests::model::Reply;
use serde_json::json;

#[test]
fn every_editor_gets_from_the_handshake_to_an_answer() {
    for profile in Profile::ALL {
        let world = World::new();
        world.model.script([Reply::text("Hello.")]);
        let editor = world.editor(profile);
        let session = editor.new_session();

        session.prompt("Hi");

        assert_eq!(session.story(), ["user: Hi", "agent: Hello."], "{profile:?}");
    }
}

#[test]
fn the_agent_says_what_it_can_do() {
    let world = World::new();

    let agent = Editor::spawn(&world, Profile::JetBrains).handshake();

    assert_eq!(agent["protocolVersion"], 1);
    assert_eq!(agent["agentInfo"]["name"], "cowrite");
    assert_eq!(agent["agentInfo"]["version"], env!("CARGO_PKG_VERSION"));
    let capabilities = &agent["agentCapabilities"];
    assert_eq!(capabilities["loadSession"], true);
    assert_eq!(capabilities["promptCapabilities"]["image"], true);
    assert_eq!(capabilities["promptCapabilities"]["embeddedContext"], true);
    for name in ["list", "resume", "close", "delete", "additionalDirectories"] {
        assert_eq!(capabilities["sessionCapabilities"][name], json!({}), "{name}");
    }
}

#[test]
fn an_unknown_version_is_answered_with_ours() {
    let world = World::new();
    let editor = Editor::spawn(&world, Profile::Plain);

    let agent = editor.call("initialize", json!({"protocolVersion": 99, "clientCapabilities": {}}));

    assert_eq!(agent["protocolVersion"], 1);
}

#[test]
fn a_request_before_the_handshake_is_refused_and_the_handshake_still_works() {
    let world = World::new();
    let editor = Editor::spawn(&world, Profile::Plain);

    editor.request("session/new", json!({"cwd": world.project(), "mcpServers": []})).error();

    editor.handshake();
    assert_eq!(editor.new_session().option("mode"), "ask");
}

/// CodeCompanion calls the first method on every connection, and gives up if that fails.
#[test]
fn the_first_sign_in_method_succeeds_with_no_dialogue() {
    let world = World::new();
    let editor = Editor::spawn(&world, Profile::Plain);
    let agent = editor.handshake();
    let method = &agent["authMethods"][0];

    assert_eq!(editor.call("authenticate", json!({"methodId": method["id"]})), json!({}));
    assert_eq!(method["type"].as_str().unwrap_or("agent"), "agent");
}

#[test]
fn an_unknown_sign_in_method_is_refused() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);

    let error = editor.request("authenticate", json!({"methodId": "telepathy"})).error();

    assert_eq!(error.code, -32602);
}
