//! OpenTelemetry export, and that nothing leaves the machine unasked.

use cowrite_tests::acp::Profile;
use cowrite_tests::model::{Gate, Reply};
use cowrite_tests::otlp::{Collector, Span};
use cowrite_tests::poll::eventually;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

use crate::headless::cowrite;

const KEY: &str = "sk-test-0123456789";

fn exporting_to(endpoint: &str, more: &str) -> World {
    let world = World::new()
        .with_files([("private-name.txt", &*format!("private text {KEY}\n"))])
        .with_env("OPENAI_API_KEY", KEY);
    world.configure(&format!("[telemetry]\nendpoint = '{endpoint}'\n{more}"));
    world
}

/// Each word that the user, the model or a file contributes has "private" in it.
fn read_and_answer(world: &World) -> String {
    let read = Reply::call("read_file", json!({"path": "private-name.txt"}));
    world.model.script([
        read.and_call("private_tool", json!({})).usage(1000, 20).cached(750),
        Reply::text("A private reply.").usage(1100, 5),
    ]);
    cowrite(world, &["run", "A private prompt"]).exits(0).stderr
}

fn names(spans: &[Span]) -> Vec<&str> {
    spans.iter().map(|span| span.name.as_str()).collect()
}

#[test]
fn a_turn_is_a_trace_with_metrics_and_no_content() {
    let collector = Collector::start();
    let world = exporting_to(&format!("{}/otlp/", collector.url()), "headers.x-team = 'blue'");
    read_and_answer(&world);

    let spans = collector.spans();
    let (chat, turn) = ("chat small", "invoke_agent cowrite");
    assert_eq!(names(&spans), [chat, "execute_tool read_file", "execute_tool unknown", chat, turn]);
    let (turn, steps) = spans.split_last().unwrap();
    assert!(turn.parent.is_empty());
    assert!(steps.iter().all(|step| step.trace == turn.trace && step.parent == turn.id));
    assert_eq!(turn.resource["service.name"], "cowrite");
    let session = &world.json_of(&["sessions", "list"], "SessionsOutput")["sessions"][0]["id"];
    assert_eq!(
        steps[0].attributes,
        json!({
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "chat",
            "gen_ai.request.model": "small",
            "gen_ai.conversation.id": session,
            "gen_ai.response.finish_reasons": ["tool_call"],
            "gen_ai.usage.input_tokens": 1750,
            "gen_ai.usage.cache_read.input_tokens": 750,
            "gen_ai.usage.cache_creation.input_tokens": 0,
            "gen_ai.usage.output_tokens": 20,
        })
    );
    let errors: Value = steps[1..3].iter().map(|it| it.attributes["error.type"].clone()).collect();
    assert_eq!(errors, json!([null, "tool_error"]));

    let tokens = collector.histogram("gen_ai.client.token.usage");
    let sum = |kind: &str| {
        tokens.iter().find(|series| series.attributes["gen_ai.token.type"] == kind).unwrap().sum
    };
    assert_eq!([sum("input"), sum("output")], [2850.0, 25.0]);
    let durations = collector.histogram("gen_ai.client.operation.duration");
    assert_eq!(durations.iter().map(|series| series.count).sum::<u64>(), 5);

    assert_eq!(collector.requests().last().unwrap(), "POST /otlp/v1/metrics");
    assert!(collector.headers().iter().all(|headers| headers["x-team"] == "blue"));
    let sent = collector.text();
    assert!(!sent.contains("private") && !sent.contains(world.project().to_str().unwrap()));
}

#[test]
fn the_endpoint_may_be_the_whole_address_for_traces() {
    let collector = Collector::start();
    let world = exporting_to(&format!("{}/otlp/v1/traces", collector.url()), "");
    world.model.script([Reply::text("Hello.")]);
    let editor = world.editor(Profile::Plain);

    editor.new_session().prompt("Hi");

    let has = |path: &str| collector.requests().contains(&format!("POST /otlp/v1/{path}"));
    eventually("both signals", || has("traces") && has("metrics"));
}

#[test]
fn content_goes_along_if_asked_for_but_never_a_key() {
    let collector = Collector::start();
    read_and_answer(&exporting_to(&collector.url(), "content = true"));

    let sent = collector.text();
    for part in ["A private prompt", "private-name.txt", "private text", "A private reply."] {
        assert_contains!(sent, part);
    }
    assert!(!sent.contains(KEY));
}

#[test]
fn sub_agents_failures_and_cancels_are_traced_while_the_editor_stays_open() {
    let (collector, gate) = (Collector::start(), Gate::new());
    let world = exporting_to(&collector.url(), "");
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    world.model.script([
        Reply::call("spawn_agent", json!({"task": "Look"})),
        Reply::text("Seen."),
        Reply::status(400, "a private complaint"),
        Reply::text("Half").hold(&gate),
    ]);
    session.start("Delegate").error();
    let turn = session.start("Again");
    gate.wait_until_reached();
    session.cancel();
    assert_eq!(turn.stop_reason(), "cancelled");

    eventually("both turns arrive", || collector.spans().len() == 8);
    let spans = collector.spans();
    let errors: Value = spans.iter().map(|it| it.attributes["error.type"].clone()).collect();
    assert_eq!(errors, json!([null, null, null, null, "rejected", "rejected", "cancelled", null]));
    let (request, child, parent) = (&spans[1], &spans[2], &spans[5]);
    assert_eq!([&request.parent, &child.parent], [&child.id, &parent.id]);
    assert_ne!(spans[7].trace, parent.trace);
    assert!(!collector.text().contains("private"));
}

#[test]
fn a_dead_refusing_or_silent_collector_holds_up_no_turn_and_no_exit() {
    // It keeps the port ours, and does not listen.
    let deaf = tokio::net::TcpSocket::new_v4().unwrap();
    deaf.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let closed = deaf.local_addr().unwrap();
    for endpoint in [format!("http://{closed}"), Collector::answering(Some(503)).url()] {
        let stderr = read_and_answer(&exporting_to(&endpoint, ""));
        assert_eq!(stderr.matches("Cannot send telemetry").count(), 1, "{stderr}");
    }

    let silent = Collector::answering(None);
    let world = exporting_to(&silent.url(), "");
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    world.model.script([Reply::text("One."), Reply::text("Two.")]);
    session.prompt("First");
    eventually("the export begins", || !silent.requests().is_empty());
    session.prompt("Second");
    assert!(editor.quit().success());
    // Whatever had waited for the post would have seen it time out.
    assert!(!editor.stderr().contains("Cannot send telemetry"), "{}", editor.stderr());
}

#[test]
fn nothing_calls_home_and_only_the_user_s_own_file_turns_telemetry_on() {
    let proxy = Collector::start();
    let settings = "[telemetry]\nendpoint = 'http://collector.invalid'";
    let mut world = World::new().with_files([(".cowrite/config.toml", settings)]);
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "OTEL_EXPORTER_OTLP_ENDPOINT"] {
        world = world.with_env(name, proxy.url());
    }
    for command in ["--version", "trust", "stats", "sessions list", "graph build", "skill list"] {
        world.stdout_of(&command.split(' ').collect::<Vec<_>>());
    }
    world.model.respond_with(|_| Reply::text("Hello."));
    assert_contains!(cowrite(&world, &["run", "Hi"]).exits(0).stderr, "`telemetry` is ignored");
    let editor = world.linked_editor(Profile::Zed);
    editor.new_session().prompt("Hi");
    editor.quit();
    assert_eq!(proxy.requests(), [""; 0]);

    world.configure(settings);
    cowrite(&world, &["run", "Hi"]).exits(0);
    assert_eq!(proxy.requests()[0], "POST http://collector.invalid/v1/traces");
}

#[test]
#[ignore = "needs a real OTLP/HTTP receiver at COWRITE_TEST_OTLP"]
fn a_real_receiver_takes_traces_and_metrics() {
    let endpoint = std::env::var("COWRITE_TEST_OTLP").expect("COWRITE_TEST_OTLP is set");
    let world = exporting_to(&endpoint, "").with_env("COWRITE_LOG", "cowrite_telemetry=debug");
    let stderr = read_and_answer(&world);
    assert_contains!(stderr, "the collector took /v1/traces");
    assert_contains!(stderr, "the collector took /v1/metrics");
}
