//! What small models get wrong, in every dialect. `salvage` has the cases of each format.

use cowrite_tests::acp::Profile;
use cowrite_tests::model::{Dialect, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::json;

const WRITTEN: &str =
    r#"<tool_call>{"name": "read_file", "arguments": {"path": "a.txt"}}</tool_call>"#;

/// The dialects in which a model's broken arguments can reach the client.
const TEXT_ARGUMENTS: [Dialect; 4] =
    [Dialect::Chat, Dialect::Responses, Dialect::Anthropic, Dialect::Ollama];

/// `more` continues the provider's table.
fn world(dialect: Dialect, more: &str) -> World {
    let world = World::new().with_files([("a.txt", "alpha\n"), ("trap.txt", WRITTEN)]);
    let (name, provider) = (dialect.provider(), world.model.provider_toml(dialect));
    world.replace_config(&format!("model = '{name}/small'\n{provider}{more}"));
    world
}

#[test]
fn a_call_written_as_text_runs_and_is_replayed_as_a_call() {
    for &dialect in Dialect::ALL {
        let world = world(dialect, "");
        let written = Reply::text(format!("Reading.\n{WRITTEN}")).thinking("hm");
        world.model.script([written, Reply::text(WRITTEN), Reply::text("Done.")]);
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        session.prompt("go");

        let story = ["agent: Reading.\n", "read: completed", "read: completed", "agent: Done."];
        assert_eq!(session.story()[2..], story, "{dialect:?}");
        let request = world.model.last_request();
        assert_eq!(request.calls()[1].arguments, json!({"path": "a.txt"}));
        assert_eq!(request.assistant_text().trim(), "Reading.");
        assert_contains!(request.last_tool_result(), "alpha");
    }
}

#[test]
fn a_recovered_edit_still_needs_approval() {
    let world = world(Dialect::Chat, "");
    let call = json!({"name": "write_file", "arguments": {"path": "new.txt", "content": "x"}});
    world.model.script([Reply::text(call.to_string())]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("go");
    session.permission().reject();
    turn.finish();
    assert!(!world.path("new.txt").exists());
}

#[test]
fn an_example_or_a_quotation_is_shown_whole_and_never_run() {
    for &dialect in Dialect::ALL {
        let world = world(dialect, "");
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        for text in [format!("For example:\n{WRITTEN}"), format!("{WRITTEN}\nThat is a call.")] {
            world.model.script([Reply::text(&text)]);
            session.prompt("go");
            assert_eq!(session.story().pop().unwrap(), format!("agent: {text}"));
        }
        let read = Reply::call("read_file", json!({"path": "trap.txt"}));
        world.model.script([read, Reply::text(WRITTEN)]);
        session.prompt("What does trap.txt say?");
        assert_eq!(session.story().pop().unwrap(), format!("agent: {WRITTEN}"));
        assert_eq!(session.tool_calls().len(), 1);
    }
}

#[test]
fn arguments_that_are_nearly_json_are_repaired() {
    for dialect in TEXT_ARGUMENTS {
        let world = world(dialect, "");
        world.model.script([Reply::raw_call("read_file", "{'path': 'a.txt',}"), Reply::text("ok")]);
        world.editor(Profile::Zed).new_session().prompt("go");
        let request = world.model.last_request();
        assert_eq!(request.calls()[0].arguments, json!({"path": "a.txt"}));
        assert_contains!(request.last_tool_result(), "alpha");
    }
}

#[test]
fn a_call_cut_by_the_output_limit_never_runs_and_the_next_request_is_valid() {
    let native = TEXT_ARGUMENTS.map(|dialect| (dialect, Reply::raw_call("read_file", "{\"")));
    let written = Dialect::ALL.iter().map(|&dialect| (dialect, Reply::text(WRITTEN)));
    for (dialect, reply) in native.into_iter().chain(written) {
        let world = world(dialect, "");
        world.model.script([reply.output_limit(), Reply::text("ok")]);
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        assert_eq!(session.start("go").stop_reason(), "max_tokens");
        session.prompt("go on");

        let request = world.model.last_request();
        assert!(session.tool_calls().is_empty(), "{dialect:?}");
        assert!(request.calls().is_empty() && request.tool_results().is_empty());
    }
}

#[test]
fn a_model_without_tools_is_explained_once_and_can_still_talk() {
    for &dialect in Dialect::ALL {
        let name = dialect.provider();
        let world = world(dialect, &format!("[providers.{name}.model.large]\ntools = false"));
        let read = Reply::call("read_file", json!({"path": "a.txt"}));
        world.model.script([read, Reply::text("1"), Reply::text("2"), Reply::text(WRITTEN)]);
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        session.prompt("read");
        session.set("model", &format!("{name}/large"));
        session.prompt("explain");
        session.prompt("again");

        assert_eq!(session.story().concat().matches("cannot call tools").count(), 1);
        assert_eq!(session.tool_calls().len(), 1);
        let request = world.model.last_request();
        assert!(request.tools.is_empty() && request.calls().is_empty(), "{dialect:?}");
        assert_contains!(request.user_text(), "alpha");
    }
}

#[test]
fn a_server_that_refuses_tools_is_explained() {
    let world = world(Dialect::Chat, "");
    let editor = world.editor(Profile::Zed);
    for (status, complaint) in [
        (400, "tiny:latest does not support tools"),
        (500, "tools param requires --jinja flag"),
        (400, "\"auto\" tool choice requires --enable-auto-tool-choice"),
        (404, "No endpoints found that support tool use."),
    ] {
        world.model.script([Reply::status(status, complaint)]);
        let message = editor.new_session().start("go").error().message;
        assert_contains!(message, "cannot call tools");
        assert_contains!(message, "tools = false");
    }
}

#[test]
fn a_value_in_quotes_gets_the_one_type_that_its_argument_has() {
    for &dialect in Dialect::ALL {
        let world = world(dialect, "");
        world.write("7", "one\ntwo\nthree\n");
        let read = |offset| json!({"path": "7", "offset": offset, "limit": "1"});
        let tasks = json!([{"content": "Read", "status": "pending"}]).to_string();
        let calls = Reply::call("read_file", read("2"))
            .and_call("read_file", read("2nd"))
            .and_call("tasks", json!({"tasks": tasks}));
        world.model.script([calls, Reply::text("Done.")]);
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        session.prompt("go");

        let results = world.model.last_request().tool_results();
        assert!(results[0].starts_with("2\ttwo") && !results[0].contains("three"), "{results:?}");
        assert_contains!(results[1], "Invalid arguments");
        assert_eq!(session.plan(), ["pending: Read"]);
    }
}

#[test]
fn an_empty_object_that_opens_a_call_gives_way_to_its_arguments() {
    let world = world(Dialect::Chat, "");
    let pieces = [
        json!({"name": "read_file", "arguments": "{}"}),
        json!({"arguments": "{\"path\":"}),
        json!({"arguments": "\"a.txt\"}"}),
    ];
    let call = |function| json!({"delta": {"tool_calls": [{"index": 0, "function": function}]}});
    let choices = pieces.map(call).into_iter().chain([json!({"finish_reason": "tool_calls"})]);
    let body: String =
        choices.map(|it| format!("data: {}\n\n", json!({"choices": [it]}))).collect();
    world.model.script([Reply::http(200, "text/event-stream", &body), Reply::text("Done.")]);

    world.editor(Profile::Zed).new_session().prompt("go");

    assert_contains!(world.model.last_request().last_tool_result(), "alpha");
}
