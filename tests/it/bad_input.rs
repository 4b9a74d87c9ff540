//! Bad frames from the editor and bad calls from the model. The server lives on.

use cowrite_tests::acp::{Editor, Profile, Sender};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains, memory};
use serde_json::json;

/// The codes of the errors so far. It asks a question first, so the server must be alive and must
/// have read all that came before.
fn error_codes(editor: &Editor) -> Vec<i64> {
    editor.call("session/list", json!({}));
    let replies = editor.frames().into_iter().filter(|frame| frame.sender == Sender::Agent);
    replies.filter_map(|frame| frame.message["error"]["code"].as_i64()).collect()
}

#[track_caller]
fn check(line: &[u8], expected_codes: &[i64]) {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    editor.send_raw(line);
    assert_eq!(error_codes(&editor), expected_codes);
}

#[test]
fn blank_lines_are_skipped() {
    check(b"\n\r\n \t\n", &[]);
}

#[test]
fn invalid_utf8_and_broken_json_are_parse_errors() {
    check(b"\xff\xfe{}\n", &[-32700]);
    check(b"{\"jsonrpc\": \"2.0\", \n", &[-32700]);
    check(("[".repeat(100_000) + "\n").as_bytes(), &[-32700]);
}

#[test]
fn json_that_is_no_message_is_an_invalid_request() {
    for line in ["[]\n", "[{\"jsonrpc\":\"2.0\",\"method\":\"x\"}]\n", "42\n", "null\n"] {
        check(line.as_bytes(), &[-32600]);
    }
}

#[test]
fn unknown_notifications_and_stray_replies_are_ignored() {
    check(b"{\"jsonrpc\":\"2.0\",\"method\":\"_other/news\",\"params\":{}}\r\n", &[]);
    check(b"{\"jsonrpc\":\"2.0\",\"id\":777,\"result\":{}}\n", &[]);
}

#[test]
fn unknown_methods_and_bad_parameters_have_their_own_codes() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();

    assert_eq!(editor.request("no/such", json!({})).error().code, -32601);
    assert_eq!(session.request("_other/thing", json!({})).error().code, -32601);
    assert_eq!(editor.request("session/new", json!({"cwd": 7})).error().code, -32602);
    assert_eq!(session.start_with(json!("text")).error().code, -32602);
}

#[test]
fn an_unknown_session_is_not_found_by_any_method() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);

    for id in ["../config", "00000000-0000-7000-8000-000000000000"] {
        let params = json!({
            "sessionId": id, "cwd": world.project(), "mcpServers": [],
            "prompt": [{"type": "text", "text": "Hi"}],
            "modeId": "plan", "modelId": "chat/large", "configId": "mode", "value": "plan",
        });
        editor.notify("session/cancel", json!({"sessionId": id}));
        for method in ["prompt", "load", "resume", "set_mode", "set_model", "set_config_option"] {
            let error = editor.request(&format!("session/{method}"), params.clone()).error();
            assert_eq!(error.code, -32002, "{method}");
            assert_contains!(error.message, id);
        }
    }
}

#[test]
fn a_line_over_64_mib_is_refused_and_never_held_whole() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    let before = memory::peak_mib(editor.pid());

    let mebibyte = vec![b'x'; 1 << 20];
    editor.send_raw(b"{\"padding\":\"");
    (0..256).for_each(|_| editor.send_raw(&mebibyte));
    editor.send_raw(b"\"}\n");

    assert_eq!(error_codes(&editor), [-32600]);
    if let Some((before, after)) = before.zip(memory::peak_mib(editor.pid())) {
        assert!(after - before < 24.0, "the peak went from {before} to {after} MiB");
    }
}

#[test]
fn a_long_line_within_the_limit_is_served() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);

    let list = editor.call("session/list", json!({"_meta": {"padding": "x".repeat(12 << 20)}}));

    assert_eq!(list["sessions"], json!([]));
}

#[test]
fn malformed_calls_go_back_to_the_model() {
    for (tool, arguments, complaint) in [
        ("read_file", r#"{"path": "a.txt""#, "not valid JSON"),
        ("read_file", r#"["a.txt"]"#, "not an object"),
        ("read_file", r#"{"path": 7}"#, "path"),
        ("read_file", "{}", "path"),
        ("teleport", "{}", "no tool `teleport`"),
    ] {
        let world = World::new();
        world.model.script([Reply::raw_call(tool, arguments), Reply::text("Sorry.")]);
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();

        session.prompt("Go");

        assert_contains!(world.model.last_request().last_tool_result(), complaint);
        assert_eq!(session.tool_calls()[0]["status"], "failed");
    }
}

#[test]
fn broken_settings_are_named_and_can_be_mended_without_a_restart() {
    let world = World::new();
    world.replace_config("model = ");
    let editor = world.editor(Profile::Zed);

    let new = editor.request("session/new", json!({"cwd": world.project(), "mcpServers": []}));
    assert_contains!(new.error().message, "config.toml");

    world.configure("");
    assert_eq!(editor.new_session().option("model"), "chat/small");
}
