//! The Responses dialect, and what each vendor demands of it and of Chat Completions.

use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::editors::path_from;
use cowrite_tests::model::{Dialect, Gate, Reply, Request, Turn};
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

/// Each built-in provider in `vendors` is served by the model server, under that vendor's rules.
fn world_with(vendors: &[&str], settings: &str) -> World {
    let world = World::new().with_files([("a.txt", "alpha\n"), ("b.txt", "beta\n")]);
    let mut toml = world.model.provider_toml(Dialect::Responses);
    for vendor in vendors {
        let url = world.model.vendor_url(vendor);
        toml += &format!("[providers.{vendor}]\nbase_url = \"{url}\"\napi_key_env = \"KEY\"\n");
        toml += settings;
    }
    world.configure(&toml);
    world.with_env("KEY", "a-key-for-tests")
}

fn read_both() -> Reply {
    let read = |path| json!({"path": path});
    Reply::text("Reading.")
        .and_call("read_file", read("a.txt"))
        .and_call("read_file", read("b.txt"))
}

/// A turn with an image, reasoning and two calls. Gives its last request.
fn work(world: &World, session: &Session, model: &str, thought: &str) -> Request {
    world.model.script([read_both().thinking(thought), Reply::text("Done.")]);
    session.set("model", model);
    let image = json!({"type": "image", "mimeType": "image/png", "data": "AAAA"});
    session.start_with(json!([{"type": "text", "text": "Read both"}, image])).finish();
    let request = world.model.last_request();
    assert_contains!(request.last_tool_result(), "beta");
    request
}

#[test]
fn a_turn_has_reasoning_parallel_calls_images_and_usage() {
    let world = world_with(&[], "");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("effort", "low");

    let request = work(&world, &session, "responses/small", "Both files");

    assert_eq!(request.dialect, Dialect::Responses);
    assert_eq!(request.thinking(), ["Both files"]);
    assert_eq!((request.calls().len(), request.image_count()), (2, 1));
    assert_eq!(request.body["reasoning"], json!({"effort": "low", "summary": "auto"}));
    assert_eq!(request.body["prompt_cache_key"], session.id);
    let story = session.story().join("\n");
    for shown in ["Both files", "Reading.", "Done."] {
        assert_eq!(story.matches(shown).count(), 1, "{story}");
    }

    world.model.script([Reply::text("Ok").usage(100, 20).cached(4000)]);
    session.prompt("More");
    assert_eq!(session.updates("usage_update").last().unwrap()["used"], 4120);
}

#[test]
fn encrypted_reasoning_goes_only_to_its_own_model_and_survives_a_restart() {
    let world = world_with(&[], "");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    work(&world, &session, "responses/small", "first");
    assert_eq!(work(&world, &session, "responses/large", "second").thinking(), ["second"]);
    editor.quit();

    let editor = world.editor(Profile::Zed);
    let session = editor.load_session(&session.id);

    assert_eq!(work(&world, &session, "responses/small", "third").thinking(), ["first", "third"]);
}

#[test]
fn every_ending_reaches_the_editor_and_leaves_a_valid_history() {
    let world = world_with(&[], "");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("model", "responses/small");

    world.model.script([Reply::text("Half").thinking("hm").output_limit()]);
    assert_eq!(session.start("One").stop_reason(), "max_tokens");
    world.model.script([read_both().thinking("hm").refusal()]);
    assert_eq!(session.start("Two").stop_reason(), "refusal");
    let gate = Gate::new();
    world.model.script([Reply::text("So far").thinking("hm").hold(&gate)]);
    let turn = session.start("Three");
    session.wait_to_see("So far");
    session.cancel();
    assert_eq!(turn.stop_reason(), "cancelled");
    world.model.respond_with(|_| read_both().then_error("the disk is full"));
    assert_contains!(session.start("Four").error().message, "the disk is full");

    assert!(session.tool_calls().is_empty());
    assert_eq!(work(&world, &session, "responses/small", "again").calls().len(), 2);
}

#[test]
fn calls_that_are_interleaved_without_an_index_stay_apart() {
    let call = |id: &str, arguments: &str| json!({"type": "function_call", "call_id": id, "name": "read_file", "arguments": arguments});
    let delta = |piece| json!({"type": "response.function_call_arguments.delta", "delta": piece});
    let events = [
        json!({"type": "response.output_item.added", "item": call("a", "")}),
        json!({"type": "response.output_item.added", "item": call("b", "")}),
        delta(r#"{"path":"#),
        delta(r#"{"path":"b.txt"}"#),
        delta(r#""a.txt"}"#),
        json!({"type": "response.output_item.done", "item": call("b", r#"{"path":"b.txt"}"#)}),
        json!({"type": "response.output_item.done", "item": call("a", r#"{"path":"a.txt"}"#)}),
        json!({"type": "response.completed", "response": {}}),
    ];
    let stream = events.map(|event| format!("data: {event}\n\n")).concat();
    let world = world_with(&[], "");
    world.model.script([Reply::http(200, "text/event-stream", &stream), Reply::text("Done.")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("model", "responses/small");

    session.prompt("Read both");

    let results = world.model.last_request().tool_results();
    assert_contains!(results[0], "alpha");
    assert_contains!(results[1], "beta");
}

/// The last request of a turn that `model` does after one by another model.
fn switch_to(model: &str, settings: &str) -> Request {
    let (vendor, id) = model.split_once('/').expect("provider/model");
    let world = world_with(&[vendor], &format!("models = [\"{id}\"]\n{settings}"));
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("effort", "high");
    work(&world, &session, "claude/small", "foreign");
    work(&world, &session, model, "own")
}

#[test]
fn a_gpt_model_that_no_catalogue_knows_is_asked_through_responses() {
    let request = switch_to("openai/gpt-99", "");
    assert_eq!(request.path, "/openai/v1/responses");
    assert_eq!(request.thinking(), ["own"]);
}

#[test]
fn each_responses_vendor_gets_a_request_that_it_accepts() {
    let limit = "max_output_tokens = 5\n";
    let azure = switch_to("azure/my-deployment", limit);
    assert_eq!(azure.headers["api-key"], "a-key-for-tests");
    assert_eq!(azure.thinking(), ["own"]);
    assert_eq!(azure.body["max_output_tokens"], 16);

    let plan = switch_to("chatgpt/gpt-99", limit);
    assert_eq!(plan.body["tools"][0]["type"], "namespace");
    assert_eq!(plan.thinking(), ["own"]);

    let xai = switch_to("xai/grok-4.7", "");
    assert_eq!(xai.body["input"][0]["role"], "system");
    assert_eq!(xai.thinking(), ["own"]);

    // It takes signatures on calls back, and no reasoning.
    let perplexity = switch_to("perplexity/sonar", "");
    assert_eq!(perplexity.path, "/perplexity/v1/agent");
    assert!(perplexity.thinking().is_empty());
}

#[test]
fn each_chat_vendor_gets_effort_in_its_own_form() {
    let enabled = json!({"type": "enabled"});
    let cases = [
        ("deepseek/deepseek-flash", json!({"thinking": enabled, "reasoning_effort": "high"})),
        ("openrouter/x/y", json!({"reasoning": {"effort": "high"}})),
        ("together/x/y", json!({"reasoning": {"enabled": true}})),
        ("groq/openai/gpt-oss-120b", json!({"reasoning_effort": "high"})),
        ("cerebras/gpt-oss-120b", json!({"reasoning_effort": "high"})),
        ("mistral/mistral-small-latest", json!({"reasoning_effort": "high"})),
        ("mistral/unheard-of", json!({})),
        ("doubao/seed", json!({"thinking": enabled})),
        ("kimi/kimi-k2.6", json!({"thinking": enabled})),
        ("kimi/kimi-k3", json!({"reasoning_effort": "high"})),
        ("glm/glm-4.7", json!({"thinking": {"type": "enabled", "clear_thinking": false}})),
    ];
    for (model, expected) in cases {
        let request = switch_to(model, "max_output_tokens = 5000\n");
        for field in ["thinking", "reasoning", "reasoning_effort"] {
            assert_eq!(request.body[field], expected[field], "{field} of {model}");
        }
        assert_eq!(request.thinking(), ["own"], "{model}");
    }
}

#[test]
fn opencode_is_told_the_session() {
    let request = switch_to("opencode-zen/unheard-of", "");
    assert!(!request.headers["x-opencode-session"].is_empty());
}

#[test]
fn deepseek_gets_reasoning_on_every_reply_even_on_those_of_others() {
    let request = switch_to("deepseek/deepseek-flash", "");

    let messages = request.body["messages"].as_array().unwrap().iter();
    let replies = messages.filter(|message| message["role"] == "assistant");
    let reasoning: Vec<_> = replies.map(|reply| reply["reasoning_content"].as_str()).collect();
    assert_eq!(reasoning, [Some(""), Some(""), Some("own")]);
}

#[test]
fn mistral_takes_over_after_a_cancelled_call() {
    let world = world_with(&["mistral"], "");
    world.model.script([Reply::call("write_file", json!({"path": "c.txt", "content": "c"}))]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("Write it");
    let _open = session.permission();
    session.cancel();
    assert_eq!(turn.stop_reason(), "cancelled");

    let request = work(&world, &session, "mistral/mistral-small-latest", "own");

    assert!(request.calls().iter().all(|call| call.id.len() == 9));
    assert!(matches!(
        request.turns[2..5],
        [Turn::Tool { .. }, Turn::Assistant { .. }, Turn::User { .. }]
    ));
}

fn validator(spec: &Value, name: &str) -> jsonschema::Validator {
    let root = format!("#/components/schemas/{name}");
    let schema = json!({"$ref": root, "components": spec["components"]});
    jsonschema::validator_for(&schema).expect("the specification is a schema")
}

#[test]
#[ignore = "needs OpenAI's OpenAPI document, as JSON, at COWRITE_TEST_OPENAI_SPEC"]
fn requests_are_valid_by_the_published_specification() {
    let text = std::fs::read_to_string(path_from("COWRITE_TEST_OPENAI_SPEC")).unwrap();
    let mut spec: Value = serde_json::from_str(&text).unwrap();
    // A user's message with an image fits two of these alternatives, so none could be valid.
    let item = spec["components"]["schemas"]["InputItem"].as_object_mut().unwrap();
    let alternatives = item.remove("oneOf").unwrap();
    item.insert("anyOf".into(), alternatives);

    let limit = "max_output_tokens = 5000\n";
    let as_chat = format!("{limit}dialect = \"openai-chat\"\n");
    let cases = [
        ("CreateResponse", "input", switch_to("openai/gpt-99", limit)),
        ("CreateResponse", "input", switch_to("azure/my-deployment", limit)),
        ("CreateResponse", "input", switch_to("chatgpt/gpt-99", limit)),
        ("CreateChatCompletionRequest", "messages", switch_to("openai/gpt-99", &as_chat)),
    ];
    for (name, history, Request { mut body, path, .. }) in cases {
        let validator = validator(&spec, name);
        let errors: Vec<_> = validator.iter_errors(&body).map(|error| error.to_string()).collect();
        assert!(errors.is_empty(), "{path}: {errors:#?}");
        body[history][0]["role"] = "nobody".into();
        assert!(!validator.is_valid(&body), "the specification accepts anything for {name}");
    }
}
