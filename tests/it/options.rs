//! The `model`, `mode` and `effort` options, and the older methods that set them.

use cowrite_tests::acp::Profile;
use cowrite_tests::model::{Dialect, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

fn column<'a>(rows: &'a Value, key: &str) -> Vec<&'a str> {
    rows.as_array().into_iter().flatten().filter_map(|row| row[key].as_str()).collect()
}

#[test]
fn a_new_session_has_three_pickers_and_the_older_list_of_modes() {
    let world = World::new();

    let opened = world.editor(Profile::Zed).new_session().opened;

    let options = opened["configOptions"].as_array().unwrap();
    let mut pickers: Vec<_> = options
        .iter()
        .map(|option| ["id", "category", "currentValue"].map(|key| option[key].as_str().unwrap()))
        .collect();
    pickers.sort();
    assert_eq!(
        pickers,
        [
            ["effort", "thought_level", "default"],
            ["mode", "mode", "ask"],
            ["model", "model", "chat/small"],
        ]
    );
    let modes = column(&opened["modes"]["availableModes"], "id");
    let picker = options.iter().find(|option| option["id"] == "mode").unwrap();
    assert_eq!(modes, ["ask", "accept-edits", "auto", "plan", "chat"]);
    assert_eq!(modes, column(&picker["options"], "value"));
    assert_eq!(opened["modes"]["currentModeId"], "ask");
}

#[test]
fn the_model_can_change_between_turns_and_across_dialects() {
    let world = World::new();
    world.model.script([Reply::text("One"), Reply::text("Two")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("First");

    let options = session.set("model", "claude/large");
    session.prompt("Second");

    assert_eq!(column(&options, "id"), column(&session.opened["configOptions"], "id"));
    let request = world.model.last_request();
    assert_eq!((request.dialect, &*request.model), (Dialect::Anthropic, "large"));
    assert_eq!(request.assistant_text(), "One");
}

#[test]
fn effort_reaches_the_provider() {
    let world = World::new();
    world.model.script([Reply::text("Ok")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    session.set("effort", "high");
    session.prompt("Think");

    assert_eq!(world.model.last_request().body["reasoning_effort"], "high");
}

#[test]
fn the_older_methods_keep_in_step_with_the_options() {
    let world = World::new();
    world.model.script([Reply::text("Ok")]);
    let editor = world.editor(Profile::JetBrains);
    let session = editor.new_session();

    session.call("session/set_model", json!({"modelId": "chat/large"}));
    session.call("session/set_mode", json!({"modeId": "plan"}));
    session.prompt("Go");

    assert_eq!([session.option("model"), session.option("mode")], ["chat/large", "plan"]);
    assert_eq!(world.model.last_request().model, "large");

    session.set("mode", "chat");
    assert_eq!(session.wait_for_update("current_mode_update")["currentModeId"], "chat");
}

#[test]
fn a_bad_choice_is_refused_by_name_and_changes_nothing() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    for (id, value) in [("mode", "odd"), ("effort", "odd"), ("model", "odd/one"), ("odd", "x")] {
        let params = json!({"configId": id, "value": value});
        let error = session.request("session/set_config_option", params).error();
        assert_eq!(error.code, -32602, "{id}");
        assert_contains!(error.message, "odd");
    }

    assert_eq!(session.set("mode", "ask"), session.opened["configOptions"]);
}

#[test]
fn choices_belong_to_one_session_and_outlive_the_process() {
    let world = World::new();
    world.model.script([Reply::text("Ok")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("Hi");
    session.set("model", "claude/large");
    session.set("mode", "plan");
    let chosen = session.set("effort", "low");
    let other = editor.new_session();
    assert_eq!(
        ["model", "mode", "effort"].map(|id| other.option(id)),
        ["chat/small", "ask", "default"]
    );

    editor.kill();

    let loaded = world.editor(Profile::Zed).load_session(&session.id);
    assert_eq!(loaded.opened["configOptions"], chosen);
}

#[test]
fn older_jetbrains_ides_get_the_pickers_in_the_form_that_they_can_read() {
    let world = World::new();
    for (version, expected) in [
        ("2025.3.2", ["modes", "configOptions", "models", "sessionId"].as_slice()),
        ("2026.1.1", &["modes", "models", "sessionId"]),
        ("2026.2", &["modes", "configOptions", "sessionId"]),
    ] {
        let editor = cowrite_tests::acp::Editor::spawn(&world, Profile::Plain);
        let client = json!({"name": "JetBrains.IntelliJ IDEA", "version": version});
        editor.call("initialize", json!({"protocolVersion": 1, "clientInfo": client}));

        let opened = editor.new_session().opened;

        assert_eq!(opened.as_object().unwrap().keys().collect::<Vec<_>>(), expected, "{version}");
    }
}
