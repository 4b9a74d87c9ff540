//! The `gemini` dialect: signatures, generations, effort, usage and stop reasons.

use cowrite_tests::acp::Profile;
use cowrite_tests::model::{Dialect, Reply, Request};
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

fn world() -> World {
    let world = World::new().with_files([("a.txt", "alpha\n"), ("b.txt", "beta\n")]);
    let models = r#""small", "large", "gemini-2.5-pro""#;
    let table = world.model.provider_toml(Dialect::Gemini).replace(r#""small", "large""#, models);
    let others = world.model.provider_toml(Dialect::Anthropic);
    world.replace_config(&format!(
        "model = 'gemini_mock/small'\n[retry]\nattempts = 1\n{table}{others}"
    ));
    world
}

fn read_both() -> Reply {
    Reply::call("read_file", json!({"path": "a.txt"}))
        .and_call("read_file", json!({"path": "b.txt"}))
}

fn stream(events: &[Value]) -> Reply {
    let body: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    Reply::http(200, "text/event-stream", &body)
}

/// Each part of a content, and who signed it.
fn outline(request: &Request, content: usize) -> Vec<String> {
    let parts = request.body["contents"][content]["parts"].as_array().expect("a content");
    let lines = parts.iter().map(|part| {
        let what = part["text"].as_str().unwrap_or("call");
        match part["thoughtSignature"].as_str() {
            Some("skip_thought_signature_validator") => format!("{what}+placeholder"),
            Some(_) => format!("{what}+signature"),
            None => what.to_owned(),
        }
    });
    lines.collect()
}

#[test]
fn a_signature_survives_save_and_load_on_the_same_part() {
    let world = world();
    world.model.script([
        read_both().thinking("two files"),
        Reply::text("both read"),
        Reply::text("ok"),
    ]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("read both");
    assert_contains!(world.model.last_request().last_tool_result(), "beta");
    editor.quit();

    let editor = world.editor(Profile::Zed);
    let loaded = editor.load_session(&session.id);
    assert_eq!(loaded.story(), session.story());
    loaded.prompt("and now?");
    let request = world.model.last_request();
    assert_eq!(outline(&request, 1), ["two files", "call+signature", "call"]);
    assert_eq!(outline(&request, 3), ["both read", "+signature"]);
}

#[test]
fn a_foreign_call_gets_the_placeholder_signature() {
    let world = world();
    let editor = world.editor(Profile::Zed);
    for author in ["claude/small", "gemini_mock/large"] {
        let session = editor.new_session();
        session.set("model", author);
        world.model.script([
            read_both().thinking("private"),
            Reply::text("read"),
            Reply::text("ok"),
        ]);
        session.prompt("read both");
        session.set("model", "gemini_mock/small");
        session.prompt("go on");
        let request = world.model.last_request();
        assert_eq!(outline(&request, 1), ["call+placeholder", "call+placeholder"]);
        assert_eq!(outline(&request, 3), ["read"]);
    }
}

#[test]
fn an_older_model_works_without_call_ids() {
    let world = world();
    world.model.script([read_both(), read_both(), Reply::text("done")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("model", "gemini_mock/gemini-2.5-pro");
    session.prompt("read both twice");
    let results = world.model.last_request().tool_results();
    assert_eq!(
        results.iter().map(|it| it.contains("alpha")).collect::<Vec<_>>(),
        [true, false, true, false]
    );
}

#[test]
fn effort_is_a_level_or_a_budget_and_images_arrive() {
    let world = world();
    let editor = world.editor(Profile::Zed);
    for (model, expected) in [
        ("gemini_mock/small", json!({"includeThoughts": true, "thinkingLevel": "LOW"})),
        ("gemini_mock/gemini-2.5-pro", json!({"includeThoughts": true, "thinkingBudget": 2048})),
    ] {
        let session = editor.new_session();
        session.set("model", model);
        session.set("effort", "low");
        world.model.script([Reply::text("a dot")]);
        session
            .start_with(json!([{"type": "image", "mimeType": "image/png", "data": "AAAA"}]))
            .finish();
        let request = world.model.last_request();
        assert_eq!(request.body["generationConfig"]["thinkingConfig"], expected);
        assert_eq!(request.image_count(), 1);
    }
}

#[test]
fn usage_counts_the_cache_once_and_includes_thoughts() {
    let world = world();
    let editor = world.editor(Profile::Zed);
    for model in ["gemini_mock/small", "claude/small"] {
        world.model.script([Reply::text("hi").usage(1000, 50).cached(4000)]);
        let session = editor.new_session();
        session.set("model", model);
        session.prompt("hello");
        assert_eq!(session.updates("usage_update").pop().unwrap()["used"], 5050);
    }
}

#[test]
fn no_call_runs_after_a_refusal_or_a_failed_candidate() {
    let world = world();
    let editor = world.editor(Profile::Zed);
    let ending = |reason: &str| {
        let call = json!({"functionCall": {"name": "read_file", "args": {"path": "a.txt"}}});
        stream(&[json!({"candidates": [{"content": {"parts": [call]}, "finishReason": reason}]})])
    };
    let blocked = stream(&[json!({"promptFeedback": {"blockReason": "JAILBREAK"}})]);
    let session = editor.new_session();
    for reply in [blocked, ending("SAFETY"), ending("RECITATION"), ending("IMAGE_SAFETY")] {
        world.model.script([reply]);
        assert_eq!(session.start("go").stop_reason(), "refusal");
    }
    for reason in ["MALFORMED_FUNCTION_CALL", "MISSING_THOUGHT_SIGNATURE", "OTHER"] {
        world.model.script([ending(reason)]);
        assert_contains!(session.start("go").error().message, reason);
    }
    assert!(session.tool_calls().is_empty());

    world.model.script([ending("YET_TO_BE_INVENTED"), Reply::text("done")]);
    session.prompt("go");
    assert_contains!(world.model.last_request().last_tool_result(), "alpha");

    world.model.script([Reply::text("half").output_limit()]);
    assert_eq!(session.start("go").stop_reason(), "max_tokens");
}

#[test]
fn the_key_goes_in_a_header_and_the_list_gives_the_window() {
    let world = World::new().with_env("GEMINI_API_KEY", "gemini-secret");
    let address = format!("http://127.0.0.1:{}/v1beta", world.model.port());
    world.replace_config(&format!(
        "model = 'gemini/small'\n[providers.gemini]\nbase_url = '{address}'"
    ));
    world.model.script([Reply::text("hi")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.wait_for_update("config_option_update");
    session.prompt("hello");
    assert_eq!(world.model.last_request().headers["x-goog-api-key"], "gemini-secret");
    assert_eq!(session.wait_for_update("usage_update")["size"], 50_000);
}
