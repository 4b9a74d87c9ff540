//! Signing in from an editor: terminal methods, `logout`, and the chat's commands.

use cowrite_tests::acp::{Editor, Profile};
use cowrite_tests::authorisation::AuthorisationServer;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

use crate::setup::{KEY, dead_url, local, run, world_that_needs_a_key};

const AUTH_REQUIRED: i64 = -32000;

fn store_key(world: &World, provider: &str) {
    assert_eq!(run(world, &["auth", "login", provider], KEY).status, 0);
}

fn methods(world: &World, capabilities: Value) -> Value {
    let params = json!({"protocolVersion": 1, "clientCapabilities": capabilities});
    Editor::spawn(world, Profile::Plain).call("initialize", params)["authMethods"].clone()
}

#[test]
fn a_terminal_method_is_offered_only_to_a_client_that_can_run_it() {
    let world = World::new();
    assert_eq!(methods(&world, json!({})).as_array().unwrap().len(), 1);

    let current = &methods(&world, json!({"auth": {"terminal": true}}))[1];
    assert_eq!((&current["type"], &current["args"]), (&json!("terminal"), &json!(["--login"])));

    let older = &methods(&world, json!({"_meta": {"terminal-auth": true}}))[1];
    assert_ne!(older["type"], "terminal");
    let command = &older["_meta"]["terminal-auth"];
    let mut setup = world.command(command["command"].as_str().unwrap());
    let help = setup.args([command["args"][0].as_str().unwrap(), "--help"]).output().unwrap();
    assert_contains!(String::from_utf8(help.stdout).unwrap(), "Pick a provider");
}

#[test]
fn an_open_session_works_after_a_terminal_sign_in_and_until_logout() {
    for arguments in [&["acp", "--login"][..], &["--login"]] {
        let world = world_that_needs_a_key();
        world.model.script([Reply::text("OK"), Reply::text("Hello")]);
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        assert_eq!(session.start("Hi").error().code, AUTH_REQUIRED);

        assert_ne!(run(&world, arguments, "").status, 0);
        assert_eq!(run(&world, arguments, &format!("\n{KEY}\n\n")).status, 0);
        editor.call("authenticate", json!({"methodId": "setup"}));
        session.prompt("Hi");

        editor.call("logout", json!({}));
        assert_eq!(session.start("Hi").error().code, AUTH_REQUIRED);
    }
}

#[test]
fn the_chat_connects_with_a_stored_key_and_logs_out_of_one_provider() {
    let world = world_that_needs_a_key();
    world.model.script([Reply::text("Hello")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let reply = |prompt| {
        session.prompt(prompt);
        session.story().pop().unwrap()
    };

    assert_contains!(reply("/connect"), "`anthropic`");
    assert_contains!(reply("/connect chat"), "`cowrite auth login chat`");
    store_key(&world, "chat");
    store_key(&world, "claude");
    assert_contains!(reply("/connect chat"), "The model is `chat/small`");
    assert_contains!(reply("Hi"), "Hello");

    assert_contains!(reply("/logout"), "`chat` are removed");
    assert_contains!(reply("/logout chat"), "Nothing is stored");
    assert_contains!(reply("/auth"), "`chat`: no credentials\n- `claude`: a key, kept in");
    assert_eq!(session.start("Hi").error().code, AUTH_REQUIRED);
}

#[test]
fn a_key_typed_into_the_chat_is_dropped() {
    let world = World::new();
    world.model.script([Reply::text("Hello")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    for command in ["/connect", "/connect chat", "/auth", "/auth login chat", "/logout\n"] {
        session.prompt(&format!("{command} {KEY}"));
        assert_contains!(session.story().pop().unwrap(), "dropped");
    }
    session.prompt("Hi");
    editor.quit();

    assert!(!world.model.last_request().body.to_string().contains(KEY));
    let replay = world.editor(Profile::Zed).load_session(&session.id).story().join("\n");
    assert_contains!(replay, "/connect chat [not stored]");
    assert!(!replay.contains(KEY));
}

#[test]
fn a_browser_sign_in_is_given_up_by_stopping_the_turn() {
    let world = World::new();
    let server = dead_url();
    world.configure(&format!("[sign_in]\nopenrouter_url = '{server}'\n{}", local(None)));
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    let turn = session.start("/connect openrouter");
    session.wait_to_see(&server);
    session.cancel();

    assert_eq!(turn.stop_reason(), "cancelled");
    session.prompt("/logout openrouter");
    assert_contains!(session.story().pop().unwrap(), "Nothing is stored");
}

#[test]
fn the_chat_signs_in_through_a_browser() {
    let (world, server) = (World::new(), AuthorisationServer::start());
    let table = format!("[providers.openrouter]\nbase_url = '{}'\n", world.model.base_url());
    world.replace_config(&format!("model = 'openrouter/small'\n{table}{}", server.settings_toml()));
    world.model.script([Reply::text("Hello")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    let turn = session.start("/connect openrouter");
    session.wait_to_see("in your browser");
    let invitation = session.story().pop().unwrap();
    server.browse(invitation.split(['(', ')']).find(|it| it.starts_with("http")).unwrap());
    turn.finish();

    assert_contains!(session.story().pop().unwrap(), "`openrouter` is connected");
    session.prompt("Hi");
}
