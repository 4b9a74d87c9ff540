//! Ollama's own API, against the strict mock.

use cowrite_tests::acp::Profile;
use cowrite_tests::model::{Dialect, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

/// `more` continues the provider's table.
fn world(model: &str, more: &str) -> World {
    let world = World::new().with_files([("a.txt", "alpha\n")]);
    world.write("dot.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    let provider = world.model.provider_toml(Dialect::Ollama);
    world.replace_config(&format!(
        "model = 'ollama_mock/{model}'\n[retry]\nattempts = 1\n{provider}{more}"
    ));
    world
}

fn image() -> Value {
    json!([{"type": "image", "mimeType": "image/png", "data": "AAAA"}])
}

#[test]
fn parallel_calls_reasoning_images_and_usage_make_the_round_trip() {
    let world = world("small", "");
    let calls = Reply::call("read_file", json!({"path": "a.txt"}))
        .and_call("read_file", json!({"path": "dot.png"}));
    world.model.script([calls.thinking("both"), Reply::text("a dot").usage(300, 9).cached(700)]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.start_with(image()).finish();

    let story = ["thought: both", "read: completed", "read: completed", "agent: a dot"];
    assert_eq!(session.story()[1..], story);
    let request = world.model.last_request();
    assert_eq!(request.thinking(), ["both"]);
    assert_contains!(request.tool_results()[0], "alpha");
    assert_eq!(request.image_count(), 2);
    let usage = session.wait_for_update("usage_update");
    assert_eq!((&usage["used"], &usage["size"]), (&json!(1009), &json!(32_768)));
}

#[test]
fn the_window_and_keep_alive_are_always_sent() {
    let chosen = "context_window = 65536\nmax_output_tokens = 50\nkeep_alive = '-1'";
    for (model, settings, options, keep_alive) in [
        ("small", "", json!({"num_ctx": 32_768}), json!("30m")),
        ("plain", "keep_alive = '2h'", json!({"num_ctx": 8_192}), json!("2h")),
        ("small", "keep_alive = -1", json!({"num_ctx": 32_768}), json!(-1)),
        ("small", chosen, json!({"num_ctx": 65_536, "num_predict": 50}), json!(-1)),
        ("never-shown", "", json!({"num_ctx": 32_768}), json!("30m")),
    ] {
        let world = world(model, settings);
        world.model.script([Reply::text("hi")]);
        world.editor(Profile::Zed).new_session().prompt("go");
        let body = world.model.last_request().body;
        assert_eq!((&body["options"], &body["keep_alive"]), (&options, &keep_alive));
    }
}

#[test]
fn effort_and_images_go_only_to_a_model_that_takes_them() {
    let levels = "[providers.ollama_mock.model.large]\nefforts = ['low', 'medium', 'high']";
    let world = world("small", levels);
    let editor = world.editor(Profile::Zed);
    for (model, think) in [("small", json!(true)), ("large", json!("high")), ("plain", Value::Null)]
    {
        let session = editor.new_session();
        session.set("effort", "max");
        session.set("model", &format!("ollama_mock/{model}"));
        world.model.script([Reply::text("hi")]);
        session.start_with(image()).finish();
        let request = world.model.last_request();
        assert_eq!(request.body["think"], think, "{model}");
        assert_eq!(request.image_count(), usize::from(model != "plain"));
    }
}

#[test]
fn every_ending_is_told_apart() {
    let world = world("small", "");
    let editor = world.editor(Profile::Zed);
    world.model.script([Reply::text("And then").output_limit()]);
    assert_eq!(editor.new_session().start("go").stop_reason(), "max_tokens");

    let read = || Reply::call("read_file", json!({"path": "a.txt"}));
    let page = "<html>\n<title>Sign in</title>\n</html>\n";
    for (reply, cause) in [
        (Reply::status(400, "the input length exceeds the context length"), "context_window"),
        (Reply::status(404, "model 'small' not found"), "ollama pull"),
        (Reply::text("half").then_error("runner stopped"), "runner stopped"),
        (read().cut(), "cut off"),
        (read().unfinished(), "cut off"),
        (Reply::http(200, "text/html", page), "Sign in"),
    ] {
        world.model.respond_with(move |_| reply.clone());
        let session = editor.new_session();
        assert_contains!(session.start("go").error().message, cause);
        assert!(session.tool_calls().is_empty());
    }
}

#[test]
fn installed_models_are_found() {
    let world = World::new();
    let address = format!("http://127.0.0.1:{}", world.model.port());
    world.replace_config(&format!("[providers.ollama]\nbase_url = '{address}'"));
    world.model.script([Reply::text("hi")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("go");
    assert_eq!(session.option("model"), "ollama/small");
}
