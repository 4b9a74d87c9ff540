//! What Cowrite does not open, share or repeat: ports, a common store, an endless turn.

use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::json;

/// How many TCP sockets a process listens on.
#[cfg(target_os = "linux")]
fn listeners(pid: u32) -> usize {
    use std::fs;

    const LISTEN: &str = "0A";
    let files = fs::read_dir(format!("/proc/{pid}/fd")).expect("the process is running");
    let open: Vec<_> = files.filter_map(|file| fs::read_link(file.ok()?.path()).ok()).collect();
    let tables = ["tcp", "tcp6"]
        .map(|name| fs::read_to_string(format!("/proc/{pid}/net/{name}")).unwrap_or_default());
    let rows = tables
        .iter()
        .flat_map(|table| table.lines())
        .map(|row| row.split_whitespace().collect::<Vec<_>>());
    rows.filter(|row| row[3] == LISTEN && open.contains(&format!("socket:[{}]", row[9]).into()))
        .count()
}

#[cfg(target_os = "linux")]
#[test]
fn neither_server_listens_on_a_port() {
    let world = World::new().with_files([("a.txt", "text\n")]);
    world.model.script([Reply::call("grep", json!({"pattern": "text"})), Reply::text("Done.")]);
    let editor = world.linked_editor(Profile::Plain);
    editor.new_session().prompt("Search");

    assert_eq!([editor.pid(), editor.lsp_pid()].map(listeners), [0, 0]);
    assert!(listeners(std::process::id()) > 0, "the model server's port would have been seen");
}

#[test]
fn a_ruined_or_busy_session_harms_no_other() {
    let world = World::new();
    world.model.script(["One.", "Two.", "Three.", "Still here."].map(Reply::text));
    let first = world.editor(Profile::Plain);
    let [ruined, busy, healthy] = ["Ruined", "Busy", "Healthy"].map(|prompt| {
        let session = first.new_session();
        session.prompt(prompt);
        session
    });
    for session in [&ruined, &healthy] {
        session.call("session/close", json!({}));
    }
    world.write(world.cowrite_home().join(format!("sessions/{}.jsonl", ruined.id)), [0; 64]);

    let second = world.editor(Profile::Plain);
    let load = |id: &str| {
        second.request(
            "session/load",
            json!({"sessionId": id, "cwd": world.project(), "mcpServers": []}),
        )
    };

    assert_contains!(load(&ruined.id).error().message, "does not start like a session log");
    assert_contains!(load(&busy.id).error().message, "open in another Cowrite process");
    assert_eq!(second.call("session/list", json!({}))["sessions"].as_array().unwrap().len(), 2);
    second.load_session(&healthy.id).prompt("Go on");
}

#[test]
fn a_conversation_that_overflows_fails_once_and_is_not_sent_again() {
    let world = World::new();
    let overflow = Reply::status(400, "This model's maximum context length is 8192 tokens");
    world.model.script([overflow, Reply::text("It fits.")]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();

    assert_contains!(session.start("Long").error().message, "maximum context length");

    assert_eq!(world.model.requests().len(), 1);
    session.set("model", "chat/large");
    session.prompt("Try the larger one");
}
