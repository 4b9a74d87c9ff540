//! One MCP server's life: starting, misbehaving, reconnecting and ending, over each transport.

use std::net::TcpListener;

use cowrite_tests::acp::{Editor, Profile, Session};
use cowrite_tests::mcp::{HttpServer, Script};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

#[cfg(unix)]
use crate::{headless::cowrite, mcp_cli::ok, review::git};

/// Opens a session in which every call is allowed.
pub(crate) fn open<'w>(world: &'w World, toml: &str) -> (Editor<'w>, Session) {
    world.configure(toml);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    (editor, session)
}

/// Repeats `/mcp` until its answer has `wanted`, and returns that answer.
#[track_caller]
pub(crate) fn status_with(session: &Session, wanted: &str) -> String {
    let mut status = String::new();
    for _ in 0..1200 {
        session.prompt("/mcp");
        status = session.story().pop().unwrap_or_default();
        if status.contains(wanted) {
            return status;
        }
        std::thread::sleep(std::time::Duration::from_millis(25));
    }
    panic!("{wanted:?} never came: {status}")
}

pub(crate) const READY: &str = ": ready";

/// The model's reply that calls a tool of the server `kit`.
pub(crate) fn calling(tool: &str, arguments: Value) -> Reply {
    Reply::call(&format!("mcp__kit__{tool}"), arguments)
}

#[track_caller]
pub(crate) fn call(world: &World, session: &Session, tool: &str, arguments: Value) -> String {
    world.model.script([calling(tool, arguments), Reply::text("Done.")]);
    session.prompt("Go on.");
    world.model.last_request().last_tool_result()
}

/// Runs `test` once for each transport, against a ready server with these extra settings.
fn over_each(script: &Script, keys: &str, test: impl Fn(&World, &Editor, &Session)) {
    let served = [(); 2].map(|()| HttpServer::start(script.clone()));
    let transports = [
        ("stdio", script.toml("kit")),
        ("http", served[0].toml("kit", "/mcp")),
        ("sse, found by falling back", served[1].toml("kit", "/sse")),
    ];
    for (transport, toml) in transports {
        eprintln!("over {transport}");
        let world = World::new();
        let (editor, session) = open(&world, &(toml + keys));
        status_with(&session, READY);
        test(&world, &editor, &session);
    }
}

#[track_caller]
fn assert_answers(world: &World, session: &Session) {
    assert_contains!(call(world, session, "echo", json!({"text": "hi"})), "echo: hi");
}

#[test]
fn a_slow_noisy_server_gives_every_page_of_its_tools() {
    let script = Script { slow_ms: 200, noisy: true, numbered: 7, page: 10, ..Script::default() };
    over_each(&script, "", |world, _, session| {
        assert_answers(world, session);
        assert_contains!(call(world, session, "tool_6", json!({"text": "last"})), "tool_6: last");
    });
}

#[test]
fn a_bad_answer_is_one_error_and_the_next_call_works() {
    over_each(&Script::default(), "timeout_s = 20", |world, _, session| {
        let faults = [
            ("refuse", "error -32602: no way"),
            ("invalid", "invalid JSON"),
            ("huge", "more than 16 MiB"),
            ("die", "The MCP server `kit` failed: "),
        ];
        for (tool, error) in faults {
            let result = call(world, session, tool, json!({}));
            assert_contains!(result, error);
            assert!(!result.contains("did not answer"), "{result}");
            assert_answers(world, session);
        }
    });
}

#[test]
fn a_result_that_was_cut_inside_a_character_still_arrives() {
    over_each(&Script::default(), "", |world, _, session| {
        assert_eq!(call(world, session, "echo", json!({"text": "half"})), "cut at \u{fffd}");
    });
}

#[test]
fn an_unknown_field_in_an_event_does_not_break_the_connection() {
    for (path, result) in [("/sse", "all read"), ("/mcp", "an unknown field")] {
        let (world, server) = (World::new(), HttpServer::start(Script::default()));
        let (_editor, session) = open(&world, &server.toml("kit", path));
        status_with(&session, READY);

        assert_contains!(call(&world, &session, "echo", json!({"text": "fields"})), result);
        assert_answers(&world, &session);
    }
}

#[test]
fn a_bad_json_body_is_one_error_too() {
    let (world, script) = (World::new(), Script { plain_json: true, ..Script::default() });
    let server = HttpServer::start(script);
    let (_editor, session) = open(&world, &(server.toml("kit", "/mcp") + "timeout_s = 20"));
    status_with(&session, READY);
    for (tool, error) in [("invalid", "invalid JSON"), ("huge", "16 MiB"), ("die", "connection")] {
        assert_contains!(call(&world, &session, tool, json!({})), error);
        assert_answers(&world, &session);
    }
}

fn error_without_id(code: i32, message: &str) -> String {
    json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": message}}).to_string()
}

#[test]
fn a_restarted_http_server_gets_a_new_session_and_the_call_runs_once() {
    const UNKNOWN: &str = "Bad Request: No valid session ID provided";
    let (world, server) = (World::new(), HttpServer::start(Script::default()));
    let (_editor, session) = open(&world, &(server.toml("kit", "/mcp") + "timeout_s = 20"));
    status_with(&session, READY);
    let as_json = error_without_id(-32000, UNKNOWN);
    let answers = [(404, ""), (400, &*as_json), (400, UNKNOWN)];
    for (count, (status, body)) in (1..).zip(answers) {
        server.turn_away(status, body);
        assert_contains!(call(&world, &session, "count", json!({})), format!("call {count}"));
    }
}

#[test]
fn an_error_without_an_id_fails_its_call_at_once() {
    let (world, server) = (World::new(), HttpServer::start(Script::default()));
    let (_editor, session) = open(&world, &(server.toml("kit", "/mcp") + "timeout_s = 20"));
    status_with(&session, READY);
    for (status, code, why) in [(413, -32000, "Too large"), (500, -32603, "The session crashed")] {
        server.turn_away(status, &error_without_id(code, why));
        assert_contains!(call(&world, &session, "count", json!({})), format!("{code}: {why}"));
    }
}

#[test]
fn a_process_survives_a_huge_answer_and_its_death_brings_its_last_words() {
    let world = World::new();
    let (_editor, session) = open(&world, &Script::default().toml("kit"));
    status_with(&session, READY);
    let run = |tool| call(&world, &session, tool, json!({}));
    assert_contains!(run("count"), "call 1");
    run("huge");
    assert_contains!(run("count"), "call 2");
    assert_contains!(run("die"), "exited with code 3. It last printed:\nout of cheese");
    assert_contains!(run("count"), "call 1");
}

#[test]
fn silence_times_out_and_is_cancelled_but_progress_buys_time() {
    over_each(&Script::default(), "timeout_s = 1", |world, _, session| {
        assert_contains!(call(world, session, "hang", json!({})), "did not answer in 1 s");
        assert_contains!(call(world, session, "cancelled", json!({})), "1 cancelled");
        assert_contains!(call(world, session, "slow", json!({})), "done at last");
    });
}

#[test]
fn progress_is_shown_and_cancelling_the_turn_reaches_the_server() {
    over_each(&Script::default(), "", |world, editor, session| {
        world.model.script([calling("progress", json!({}))]);
        let turn = session.start("Go on.");
        editor.wait_for("progress", |frame| frame.to_string().contains("halfway"));
        session.cancel();
        assert_eq!(turn.stop_reason(), "cancelled");
        assert_contains!(call(world, session, "cancelled", json!({})), "1 cancelled");
    });
}

#[test]
fn a_changed_list_is_read_again() {
    over_each(&Script::default(), "", |world, _, session| {
        call(world, session, "grow", json!({}));
        status_with(session, "tools: 19");
        assert_contains!(call(world, session, "grown", json!({"text": "new"})), "grown: new");
    });
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let closed = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("[mcp.kit]\nurl = \"http://{}\"\n", closed.local_addr().unwrap());
    std::thread::spawn(move || closed.incoming().for_each(drop));
    let crash = Script { crash: Some("bad key a-long-credential".into()), ..Script::default() };
    let silent = Script { silent: true, ..Script::default() };
    for (toml, why) in [
        (crash.toml("kit") + "env.KEY = \"a-long-credential\"", "bad key [redacted key]"),
        (silent.toml("kit") + "timeout_s = 1", "did not answer in 1 s"),
        (silent.toml("kit") + "cwd = \"nowhere\"", "is not a folder"),
        (silent.toml("kit") + "env.A = \"${MISSING}\"", "MISSING is not set"),
        ("[mcp.kit]\ncommand = \"no-such-program\"".into(), "Could not run no-such-program"),
        ("[mcp.kit]\nurl = \"docs\"".into(), "not an http or https address"),
        ("[mcp.kit]\nargs = []".into(), "need a `command` or a `url`"),
        (url, "the connection to it failed"),
    ] {
        let world = World::new();
        let (_editor, session) = open(&world, &toml);
        status_with(&session, why);
    }
}

#[test]
fn a_process_gets_the_variables_that_its_settings_name_and_no_other_secret() {
    let world = World::new().with_env("MY_TOKEN", "abc");
    let keys = "env = { GIVEN = \"${MY_TOKEN}-${ABSENT:-plain}\" }";
    let (_editor, session) = open(&world, &(Script::default().toml("kit") + keys));
    status_with(&session, READY);
    assert_contains!(call(&world, &session, "env", json!({"text": "GIVEN"})), "abc-plain");
    assert_contains!(call(&world, &session, "env", json!({"text": "MY_TOKEN"})), "unset");
}

#[test]
fn headers_are_sent_and_without_them_a_guarded_server_needs_a_sign_in() {
    for path in ["/mcp", "/sse"] {
        let server = HttpServer::start(Script::default());
        server.require("abc", "Bearer");
        let world = World::new().with_env("MY_TOKEN", "abc");
        let (_editor, session) = open(&world, &server.toml("kit", path));
        status_with(&session, "mcp login kit");

        let header = "headers.Authorization = \"Bearer ${MY_TOKEN}\"";
        let (_editor, session) = open(&world, &(server.toml("kit", path) + header));
        status_with(&session, READY);
        assert_answers(&world, &session);
    }
}

#[test]
fn a_refused_key_or_a_wrong_address_is_named_as_the_cause() {
    let (guarded, open_to_all) =
        (HttpServer::start(Script::default()), HttpServer::start(Script::default()));
    guarded.require("abc", "Bearer");
    let stale = "headers.authorization = 'Bearer old'\n";
    for (toml, why) in [
        (guarded.toml("kit", "/mcp") + stale, "Correct the key"),
        (guarded.toml("kit", "/sse") + stale + "type = 'sse'", "Correct the key"),
        (open_to_all.toml("kit", "/typo"), "HTTP 405"),
    ] {
        let world = World::new();
        let (_editor, session) = open(&world, &toml);
        let status = status_with(&session, why);
        assert!(!status.contains("mcp login") && !status.contains("not valid MCP"), "{status}");
    }
}

#[cfg(unix)]
#[test]
fn a_servers_processes_end_with_the_agent_however_it_ends() {
    use crate::commands::{stubborn, watch_children};
    for is_killed in [false, true] {
        let world = World::new();
        let wait_for_children = watch_children(&world);
        let [program, script] = Script::default().command();
        stubborn(&world, &format!("'{program}' '{script}'; sleep 60"));
        let (editor, session) = open(&world, "[mcp.kit]\ncommand = 'bash'\nargs = ['stubborn.sh']");
        status_with(&session, READY);
        if is_killed {
            editor.kill();
        } else {
            assert!(editor.quit().success());
        }
        wait_for_children();
    }
}

#[cfg(unix)]
#[test]
fn objects_that_a_server_logs_are_not_taken_for_broken_messages() {
    // Longer than the client waits after a message that it cannot read.
    let [program, argument] = Script { slow_ms: 1_500, ..Script::default() }.command();
    let logging = r#"printf '{ port: 3000 }\n{\n  "debug": true\n}\n'; exec "$0" "$1""#;
    let world = World::new();
    let arguments = json!(["-c", logging, program, argument]);
    world.configure(&format!("[mcp.kit]\ncommand = 'sh'\nargs = {arguments}"));

    assert_contains!(ok(&world, "test"), "kit: ready");
}

#[cfg(unix)]
#[test]
fn a_projects_server_starts_at_its_root_from_any_of_its_folders() {
    let [program, argument] = Script::default().command();
    let server = json!({
        "command": "sh",
        "args": ["serve.sh", program, argument],
        "env": {"ROOT": "${workspaceFolder}"},
    });
    let world = World::new().with_files([
        (".mcp.json", &*json!({"mcpServers": {"kit": server}}).to_string()),
        ("serve.sh", r#"exec "$@""#),
        ("app/main.py", ""),
    ]);
    git(&world, &["init"]);
    cowrite(&world, &["trust"]).exits(0);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();

    let session = editor.new_session_with(json!({"cwd": world.path("app")}));

    let root = world.project().canonicalize().unwrap();
    assert_eq!(call(&world, &session, "env", json!({"text": "ROOT"})), root.display().to_string());
}
