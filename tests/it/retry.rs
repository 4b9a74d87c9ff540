//! Retries, pauses, spent quotas, the fallback list, `/retry` and `/status`.

use std::time::{Duration, Instant};

use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::{Dialect, Gate, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

/// Three quick attempts, and a provider for each dialect.
fn world(keys: &str) -> World {
    let world = World::new().with_files([("a.txt", "alpha\n")]);
    let providers: String = Dialect::ALL.iter().map(|&it| world.model.provider_toml(it)).collect();
    let retry = "{ attempts = 3, first_delay_ms = 1 }";
    world.replace_config(&format!("model = 'chat/small'\n{keys}\nretry = {retry}\n{providers}"));
    world
}

fn models() -> impl Iterator<Item = String> {
    Dialect::ALL.iter().map(|dialect| format!("{}/small", dialect.provider()))
}

fn error(status: u16, error: Value) -> Reply {
    Reply::http(status, "application/json", &json!({"error": error}).to_string())
}

fn spent() -> Reply {
    error(429, json!({"message": "No credit", "code": "insufficient_quota"}))
}

fn read() -> Reply {
    Reply::call("read_file", json!({"path": "a.txt"}))
}

fn panel(session: &Session) -> String {
    session.story().join("\n")
}

fn last_answer(session: &Session, prompt: &str) -> String {
    session.prompt(prompt);
    session.story().pop().expect("an answer")
}

fn models_asked(world: &World) -> Vec<String> {
    world.model.requests().into_iter().map(|request| request.model).collect()
}

#[test]
fn a_passing_failure_is_retried_in_view_with_the_same_request() {
    let world = world("");
    let editor = world.editor(Profile::Zed);
    let statuses = [408, 409, 429, 500, 503, 529].map(|status| Reply::status(status, "busy"));
    let others = [
        Reply::status(400, "busy").header("x-should-retry", "true"),
        Reply::empty().then_error("Overloaded"),
        Reply::empty(),
    ];
    let failures = statuses.into_iter().chain(others);
    for (failure, model) in failures.flat_map(|it| models().map(move |model| (it.clone(), model))) {
        let session = editor.new_session();
        session.set("model", &model);
        world.model.script([failure, Reply::text("fine")]);
        let answer = last_answer(&session, "go");
        assert!(answer.ends_with("Retrying in 1 s (attempt 2 of 3).\n\nfine"), "{answer}");
        let requests = world.model.requests();
        assert_eq!(requests[requests.len() - 2].body, requests[requests.len() - 1].body);
    }
}

#[test]
fn a_bad_key_or_request_is_neither_retried_nor_passed_to_a_fallback() {
    let world = world("fallback = ['claude/large']");
    let editor = world.editor(Profile::Zed);
    for (failure, cause) in [
        (Reply::status(401, "rate limit").header("x-should-retry", "true"), "credentials"),
        (Reply::status(403, "no").header("retry-after", "1"), "credentials"),
        (Reply::status(400, "API key not valid"), "credentials"),
        (Reply::status(400, "bad field"), "refused the request"),
        (Reply::status(404, "no such model"), "not found"),
    ] {
        world.model.script([failure]);
        assert_contains!(editor.new_session().start("go").error().message, cause);
    }
    assert_eq!(models_asked(&world), ["small"; 5]);
}

#[test]
fn a_server_can_forbid_a_retry() {
    let world = world("");
    world.model.script([Reply::status(500, "final").header("x-should-retry", "false")]);
    assert_contains!(world.editor(Profile::Zed).new_session().start("go").error().message, "final");
}

#[test]
fn a_delay_in_the_body_is_waited_for_but_a_daily_quota_fails_at_once() {
    let world = world("");
    let limit = |id: &str| {
        let details = json!([{"violations": [{"quotaId": id}]}, {"retryDelay": "2s"}]);
        error(429, json!({"message": "You exceeded your current quota", "details": details}))
    };
    world.model.script([limit("RequestsPerMinute"), Reply::text("fine"), limit("RequestsPerDay")]);
    let editor = world.editor(Profile::Zed);
    let (session, start) = (editor.new_session(), Instant::now());
    assert_contains!(last_answer(&session, "go"), "Retrying in 2 s");
    assert!(start.elapsed() >= Duration::from_secs(2));

    assert_contains!(session.start("go").error().message, "has no quota left");
    assert_eq!(world.model.requests().len(), 3);
}

#[test]
fn a_pause_holds_every_session_on_that_provider_and_can_be_cancelled() {
    let world = world("");
    world.model.script([Reply::status(429, "slow").header("retry-after", "100")]);
    let editor = world.editor(Profile::Zed);
    let (first, second) = (editor.new_session(), editor.new_session());
    let told = first.start("one");
    first.wait_to_see("Retrying in 10");
    let held = second.start("two");
    second.wait_to_see("`chat` asked for a pause");
    first.cancel();
    second.cancel();
    assert_eq!([told.stop_reason(), held.stop_reason()], ["cancelled"; 2]);
    assert_eq!(world.model.requests().len(), 1);

    world.model.script([Reply::text("fine")]);
    second.set("model", "claude/small");
    assert_eq!(last_answer(&second, "/retry"), "agent: fine");
}

#[test]
fn a_cut_stream_is_retried_without_doubled_text_or_a_repeated_call() {
    let world = world("");
    let editor = world.editor(Profile::Zed);
    for model in models() {
        let session = editor.new_session();
        session.set("model", &model);
        let whole = Reply::text("First this, then that.").thinking("Hmm.");
        let whole = whole.and_call("read_file", json!({"path": "a.txt"}));
        let half = Reply::text("First this,").thinking("Hmm.").cut();
        world.model.script([half, whole.clone().unfinished(), whole, Reply::text("done")]);
        session.prompt("go");

        for text in ["Hmm.", "First this,", "then that."] {
            assert_eq!(panel(&session).matches(text).count(), 1, "{}", panel(&session));
        }
        assert_eq!(session.tool_calls().len(), 1);
        let request = world.model.last_request();
        assert_eq!(request.assistant_text(), "First this, then that.");
        assert_eq!(request.calls().len(), 1);
    }
}

#[test]
fn a_retry_that_says_something_else_is_marked_and_alone_remembered() {
    let world = world("");
    world.model.script([Reply::text("Same line.\nOld").cut(), Reply::text("Same line.\nNew")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let answer = last_answer(&session, "go");
    assert!(answer.ends_with("like this instead.\n\nNew"), "{answer}");
    assert_eq!(answer.matches("Same line.").count(), 1);

    world.model.script([Reply::text("ok")]);
    session.prompt("and?");
    assert_eq!(world.model.last_request().assistant_text(), "Same line.\nNew");
}

#[test]
fn a_steady_stream_outlasts_the_idle_limit_and_a_stalled_one_is_retried() {
    let world = World::new();
    let providers = world.model.config_toml();
    world.replace_config(&format!("retry.first_delay_ms = 1\n{providers}idle_timeout_s = 1"));
    let tick = |reply: Reply, _| reply.pause(Duration::from_millis(200)).then_text("tick");
    let stalled = Reply::text("tick").hold(&Gate::new());
    world.model.script([stalled, (0..25).fold(Reply::empty(), tick)]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("model", "claude/small");
    let answer = last_answer(&session, "go");
    assert_eq!(answer.matches("sent nothing for 1 s").count(), 1);
    assert_eq!(answer.matches("tick").count(), 25);
}

#[test]
fn a_spent_quota_falls_back_at_once_in_every_session_and_says_so_once() {
    let world = world("fallback = ['nobody/x', 'chat/small', 'claude/large']");
    world.model.script([spent().header("retry-after", "7500"), read(), Reply::text("done")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("go");
    assert_contains!(panel(&session), "`chat/small` has no quota left");
    assert_contains!(panel(&session), "It resets in 2 h 5 min");
    assert_eq!(panel(&session).matches("Falling back to `claude/large`").count(), 1);
    assert_eq!(session.option("model"), "chat/small");

    let status = last_answer(&session, "/status");
    assert_contains!(status, "It resets in 2 h");
    assert_contains!(status, "`claude/large` (answering now)");
    assert_contains!(status, "`nobody/x`, cannot be used");

    world.model.script([Reply::text("hi")]);
    assert_contains!(last_answer(&editor.new_session(), "go"), "Falling back to `claude/large`");
    assert_eq!(models_asked(&world), ["small", "large", "large", "large"]);
}

#[test]
fn the_chosen_model_returns_after_the_reset() {
    let world = world("fallback = ['chat/large']");
    let limit = json!({"type": "usage_limit_reached", "resets_in_seconds": 1});
    world.model.script([error(429, limit)]);
    world.model.respond_with(|request| {
        Reply::text(format!("I am {}", request.model)).pause(Duration::from_millis(100))
    });
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    assert!(last_answer(&session, "go").ends_with("I am large"));
    let mut answers = (0..100).map(|_| last_answer(&session, "go"));
    let first_other = answers.find(|answer| answer != "agent: I am large");
    assert_eq!(first_other.unwrap(), "agent: Back on `chat/small`.\n\nI am small");
}

#[test]
fn an_outage_falls_back_after_its_retries_and_past_a_broken_entry() {
    let world = world("fallback = ['claude/small', 'claude/large']");
    world.model.script(vec![Reply::status(500, "down"); 3]);
    world.model.script([Reply::status(404, "retired"), Reply::text("fine")]);
    let editor = world.editor(Profile::Zed);
    let answer = last_answer(&editor.new_session(), "go");
    assert_contains!(answer, "retired");
    assert!(answer.ends_with("Falling back to `claude/large`.\n\nfine"), "{answer}");
}

#[test]
fn when_all_are_spent_the_turn_fails_and_the_next_asks_again() {
    let world = world("fallback = ['chat/large', 'nobody/x']");
    world.model.script([spent(), spent().header("retry-after", "600"), Reply::text("fine")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let message = session.start("go").error().message;
    assert_contains!(message, "resets in 10 min");
    assert_contains!(message, "The fallback `nobody/x` cannot be used");
    assert!(last_answer(&session, "/retry").ends_with("fine"));
    assert_eq!(models_asked(&world), ["small", "large", "small"]);
}

#[test]
fn retry_takes_a_failed_turn_up_where_it_failed() {
    let world = world("");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    assert_contains!(last_answer(&session, "/retry"), "no failed turn");

    world.model.script([read()]);
    world.model.script(vec![Reply::text("half").then_error("boom"); 3]);
    assert_contains!(session.start("go").error().message, "/retry");
    let failed = world.model.last_request();
    let story = session.story();
    drop(editor);

    let editor = world.editor(Profile::Zed);
    let session = editor.load_session(&session.id);
    assert_eq!(session.story(), story);
    world.model.script([Reply::text("done")]);
    assert_eq!(last_answer(&session, "/retry"), "agent: done");
    assert_eq!(world.model.last_request().body, failed.body);
    assert_eq!(session.tool_calls().len(), 1);
    assert_contains!(last_answer(&session, "/retry"), "no failed turn");
}

#[test]
fn retry_drops_the_half_reply_of_a_stopped_turn() {
    let world = world("");
    world.model.script([Reply::text("half").hold(&Gate::new()), Reply::text("whole")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("go");
    session.wait_to_see("half");
    session.cancel();
    assert_eq!(turn.stop_reason(), "cancelled");
    assert_eq!(last_answer(&session, "/retry"), "agent: whole");
    assert_eq!(world.model.last_request().assistant_text(), "");
}

#[test]
fn a_failing_fallback_is_reported_and_a_new_choice_is_no_return() {
    let world = world("fallback = ['chat/large']");
    world.model.script([spent(), Reply::text("one"), Reply::status(404, "retired"), spent()]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("go");
    assert_contains!(session.start("go").error().message, "`chat/small` has no quota left");
    assert_contains!(panel(&session), "retired");

    world.model.script([Reply::text("two")]);
    session.set("model", "claude/small");
    assert_eq!(last_answer(&session, "/retry"), "agent: two");
}

#[test]
fn status_shows_the_limits_that_a_reply_reported() {
    let world = world("");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let status = last_answer(&session, "/status");
    assert_contains!(status, "Model: `chat/small`");
    assert_contains!(status, "none reported");

    let event = json!({"choices": [{"delta": {"content": "hi"}, "finish_reason": "stop"}]});
    let reply =
        Reply::http(200, "text/event-stream", &format!("data: {event}\n\ndata: [DONE]\n\n"))
            .header("x-ratelimit-limit-tokens", "900")
            .header("x-ratelimit-remaining-tokens", "40")
            .header("x-ratelimit-reset-tokens", "3h0m20s");
    world.model.script([reply]);
    session.prompt("go");
    assert_contains!(last_answer(&session, "/status"), "40 of 900 tokens left, resets in 3 h");
}
