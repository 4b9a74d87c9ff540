//! Past a limit comes a refusal, in bounded memory. Each endless input here is longer than the cap.
//!
//! `bad_input.rs` has ACP's longest line, and `web.rs` an endless page.

use std::fs::OpenOptions;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::net::TcpListener;
use std::process::Stdio;
use std::thread;

use cowrite_tests::acp::Profile;
use cowrite_tests::lsp::LspClient;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains, memory};
use serde_json::{Value, json};

use crate::sessions_cli::{age, log, store};

/// 300 MB.
const CAP_MIB: f64 = 286.0;
const ENDLESS_MIB: usize = 320;

#[track_caller]
fn assert_under_cap(pid: u32) {
    let peak = memory::peak_mib(pid);
    assert!(peak.is_none_or(|peak| peak < CAP_MIB), "{peak:?} MiB");
}

#[test]
fn an_endless_acp_line_is_refused_before_it_ends() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    let mebibyte = vec![b'x'; 1 << 20];

    (0..65).for_each(|_| editor.send_raw(&mebibyte));

    editor.wait_for("the refusal", |message| message["error"]["code"] == -32600);
    editor.send_raw(b"x\n");
    editor.call("session/list", json!({}));
    assert_under_cap(editor.pid());
}

#[test]
fn an_endless_lsp_body_and_the_largest_one_of_bad_bytes_are_refused() {
    let world = World::new();
    let mut client = LspClient::start(&world);

    client.send_bytes(b"Content-Length: 999999999999\r\n\r\n");
    assert_contains!(client.reply(&Value::Null).to_string(), "at most");
    let mebibyte = vec![b'x'; 1 << 20];
    (0..ENDLESS_MIB).for_each(|_| client.send_bytes(&mebibyte));
    client.send_body(&vec![0xff; 64 << 20]);
    assert_contains!(client.reply(&Value::Null).to_string(), "not JSON");

    assert_eq!(client.request("workspace/symbol", json!({"query": "x"})), json!([]));
    assert_under_cap(client.pid());
}

/// Settings for a model that answers with `opening`, and then with `piece` until it is hung up on.
fn endless_model(dialect: &str, opening: &'static str, piece: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let address = listener.local_addr().expect("an address");
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut head = BufReader::new(&stream).lines().map_while(Result::ok);
            let target = head.next().unwrap_or_default();
            head.find(String::is_empty);
            if !target.contains("/chat") && !target.contains("/responses") {
                continue;
            }
            _ = write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{opening}");
            while stream.write_all(piece.as_bytes()).is_ok() {}
            return;
        }
    });
    format!(
        "model = \"endless/m\"\nretry.attempts = 1\n[providers.endless]\ndialect = \"{dialect}\"\n\
         base_url = \"http://{address}\"\nmodels = [\"m\"]\n"
    )
}

#[test]
fn an_endless_model_stream_is_refused() {
    let filler = "x".repeat(1 << 16);
    let event = |delta| format!("data: {}\n\n", json!({"choices": [{"delta": delta}]}));
    let arguments = json!({"index": 0, "function": {"name": "f", "arguments": filler}});
    let calls = json!({"message": {"tool_calls": [{"function": {"name": "f"}}]}});
    let reasoning = json!({"type": "reasoning", "encrypted_content": filler});
    let signed = json!({"type": "response.output_item.done", "item": reasoning});
    for (dialect, opening, piece) in [
        ("openai-chat", "data: ", filler.clone()),
        ("ollama", "{", filler.clone()),
        ("openai-chat", "", event(json!({"tool_calls": [arguments]}))),
        ("openai-chat", "", event(json!({"reasoning_details": vec![json!({"a": 1}); 100]}))),
        ("openai-responses", "", format!("data: {signed}\n\n")),
        ("ollama", "", format!("{calls}\n")),
    ] {
        let world = World::new();
        world.replace_config(&endless_model(dialect, opening, piece));
        let editor = world.editor(Profile::Plain);

        let error = editor.new_session().start("Go").error();

        assert_contains!(error.message, "more than any reply holds");
        assert_under_cap(editor.pid());
    }
}

#[test]
#[cfg(unix)]
fn an_endless_line_from_an_mcp_server_or_a_command_is_not_held() {
    use cowrite_tests::mcp::Script;

    use crate::files::call;
    use crate::mcp_servers::{READY, status_with};

    let flood = format!("head -c {} /dev/zero", ENDLESS_MIB << 20);
    let world = World::new();
    let [server, script] = Script::default().command();
    let args = json!(["-c", format!("{flood}; echo; exec \"$0\" \"$1\""), server, script]);
    world.configure(&format!("[mcp.flood]\ncommand = \"sh\"\nargs = {args}"));
    world.write("flood.sh", format!("{flood} | tr '\\0' x"));
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    let session = editor.new_session();

    status_with(&session, READY);
    let output = call(&world, &session, crate::commands::exec("sh flood.sh"));

    assert_contains!(output, "too long to keep whole");
    assert_under_cap(editor.pid());
}

#[test]
#[cfg(unix)]
fn an_endless_line_on_the_link_ends_only_its_connection() {
    let world = World::new();
    let mut client = LspClient::start(&world);
    client.request("workspace/symbol", json!({"query": "x"}));
    let socket = crate::link::sockets(&world).remove(0);
    let mut stream = std::os::unix::net::UnixStream::connect(socket).unwrap();
    let mebibyte = vec![b'x'; 1 << 20];

    let taken = (0..ENDLESS_MIB).take_while(|_| stream.write_all(&mebibyte).is_ok()).count();

    assert!((127..130).contains(&taken), "it read {taken} MiB");
    assert_eq!(client.request("workspace/symbol", json!({"query": "x"})), json!([]));
    assert_under_cap(client.pid());
}

#[test]
fn front_matter_that_is_huge_or_expands_without_end_is_not_held() {
    let command = |head: String| format!("---\n{head}\n---\nGo");
    let aliases = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
    let world = World::new();
    world.write(
        ".cowrite/commands/laughs.md",
        command(format!("a0: &a0 x\n{}", aliases.collect::<String>())),
    );
    world.write(".cowrite/commands/long.md", command(format!("a: {}", "x".repeat(65_000))));
    world.write(".cowrite/commands/huge.md", command(format!("a: {}", "x".repeat(66_000))));
    world.model.script([Reply::text("Yes.")]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();

    session.prompt("/long");
    session.prompt("/huge");

    assert_contains!(session.story().join("\n"), "front matter is over 64 KiB");
    assert_under_cap(editor.pid());
}

#[test]
fn run_refuses_an_endless_stdin_without_reading_on() {
    let world = World::new();
    let mut command = world.cowrite();
    command.args(["run", "Go"]).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let (mut stdin, mebibyte) = (child.stdin.take().unwrap(), vec![b'x'; 1 << 20]);

    let taken = (0..ENDLESS_MIB).take_while(|_| stdin.write_all(&mebibyte).is_ok()).count();

    assert!(taken < 8, "it read {taken} MiB");
    let output = child.wait_with_output().unwrap();
    assert_contains!(String::from_utf8_lossy(&output.stderr), "Give a part of it");
}

/// Gives the log's new length.
fn add_endless_line(world: &World, id: &str) -> u64 {
    let mut file = OpenOptions::new().write(true).open(log(world, id)).expect("a log");
    let end = file.seek(SeekFrom::End((ENDLESS_MIB as i64) << 20)).expect("a place past the end");
    file.write_all(b"\n").expect("a write");
    end + 1
}

#[test]
fn an_endless_line_in_a_log_is_skipped_as_damage() {
    let world = World::new();
    world.model.script([Reply::text("Hello.")]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    session.prompt("Hi");
    session.call("session/close", json!({}));
    let length = add_endless_line(&world, &session.id);

    let loaded = editor.load_session(&session.id);

    assert_contains!(loaded.story().join("\n"), "Hello.");
    assert!(log(&world, &session.id).metadata().unwrap().len() >= length, "the line stays");
    assert_under_cap(editor.pid());
}

#[test]
fn pruning_leaves_a_log_with_an_endless_line_and_does_not_hold_it() {
    let world = World::new();
    world.configure("retention.journals_days = 10");
    let id = store(&world, "../project", "Title", 0);
    world.stdout_of(&["run", "/checkpoint", "--resume", &id]);
    let length = add_endless_line(&world, &id);
    age(&world, &id, 11);

    let editor = crate::retention::sweep(&world);

    assert_under_cap(editor.pid());
    assert_eq!(log(&world, &id).metadata().unwrap().len(), length);
}

#[test]
fn deep_nesting_overflows_no_stack() {
    const DEPTH: usize = 30_000;
    let deep = "[".repeat(DEPTH) + &"]".repeat(DEPTH);
    let world = World::new();
    world.write(".cowrite/commands/flow.md", format!("---\na: {deep}\n---\nGo"));
    world.write(".cowrite/commands/block.md", format!("---\n{}a\n---\nGo", "- ".repeat(DEPTH)));
    world.model.respond_with(|_| Reply::text("Yes."));
    let editor = world.editor(Profile::Plain);
    let frame = format!("{{\"jsonrpc\":\"2.0\",\"method\":\"x\",\"params\":{deep}}}\n");

    editor.send_raw(frame.as_bytes());
    let mut client = LspClient::start(&world);
    client.send_body(frame.as_bytes());
    assert_eq!(client.reply(&Value::Null)["error"]["code"], -32700);

    for reply in [
        Reply::http(200, "text/event-stream", &format!("data: {deep}\n\n")),
        Reply::text(format!("<tool_call>{deep}")),
        Reply::raw_call("read_file", &format!("{{'path': {deep}}}")),
    ] {
        world.model.script([reply]);
        _ = editor.new_session().start("Go").outcome();
    }
    let session = editor.new_session();
    world.model.script([Reply::call("exec", json!({"command": "echo $(".repeat(DEPTH)}))]);
    let turn = session.start("Go");
    session.permission().reject();
    turn.finish();
}

#[test]
fn a_change_too_large_for_the_log_keeps_its_place_there_and_the_user_is_told() {
    // In JSON each of these takes six bytes, and a change has the text twice.
    let bulk = "\u{1}".repeat((128 << 20) / 12 + 1);
    let world = World::new().with_files([("big", &*format!("old\n{bulk}")), ("small", "old\n")]);
    world.configure("mode = 'accept-edits'");
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let edit =
        |path, old, new| crate::files::call(&world, &session, crate::files::edit(path, old, new));
    edit("big", "old", "new");
    edit("small", "old", "new");
    session.prompt("/checkpoint");
    edit("small", "new", "newer");
    let told = session.story().join("\n");
    assert_contains!(told, "What this step shows is over 128 MiB");
    assert_contains!(told, "`/undo` covers it only while this session stays open");
    session.call("session/close", json!({}));

    let editor = world.editor(Profile::Plain);
    let loaded = editor.load_session(&session.id);

    assert_eq!(loaded.transcript(), session.transcript());
    for (command, text) in
        [("/restore", "new\n"), ("/undo", "old\n"), ("/undo", "old\n"), ("/diff", "old\n")]
    {
        loaded.prompt(command);
        assert_eq!(world.read("small"), text, "{command}");
    }
    let told = loaded.story().join("\n");
    assert_contains!(told, "Nothing was written: a change to big was too large");
    assert_contains!(told, "A change to big was too large to store.");
    assert!(world.read("big").starts_with("new\n"));
}
