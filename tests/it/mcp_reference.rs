//! The official `everything` and `filesystem` servers, which `tests/run` installs.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use cowrite_tests::{World, assert_contains};
use serde_json::json;

use crate::mcp_servers::{READY, call, open, status_with};

/// `everything` would listen on every interface, and at a port chosen in advance.
const ON_LOOPBACK: &str = "
    const { prototype } = require('node:net').Server, { listen } = prototype;
    prototype.listen = function () {
      return listen.call(this, 0, '127.0.0.1', () => console.log(`port ${this.address().port}`));
    };";

fn program(name: &str) -> String {
    let path = format!("node_modules/@modelcontextprotocol/server-{name}/dist/index.js");
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    assert!(path.is_file(), "{} is missing: run `npm ci` in tests/", path.display());
    path.display().to_string()
}

fn over_stdio(name: &str) -> String {
    format!("[mcp.kit]\ncommand = \"node\"\nargs = {}\n", json!([program(name)]))
}

struct Listening(Child);

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn everything_at(mode: &str, transport: &str, path: &str) {
    let world = World::new().with_files([("loopback.cjs", ON_LOOPBACK)]);
    let mut node = world.command("node");
    node.args(["--require", "./loopback.cjs", &program("everything"), mode]);
    let child = node.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut server = Listening(child.expect("node starts"));
    let output = BufReader::new(server.0.stdout.as_mut().expect("it is piped"));
    let mut lines = output.lines().map_while(Result::ok);
    let port = lines.find_map(|line| line.strip_prefix("port ").map(str::to_owned));
    let url = format!("http://127.0.0.1:{}{path}", port.expect("it listens"));
    use_everything(&world, &format!("[mcp.kit]\ntransport = \"{transport}\"\nurl = \"{url}\""));
}

fn use_everything(world: &World, toml: &str) {
    let (editor, session) = open(world, toml);
    status_with(&session, READY);
    let run = |tool, arguments| call(world, &session, tool, arguments);
    assert_contains!(run("get-sum", json!({"a": 19, "b": 23})), "42");
    assert_contains!(run("get-sum", json!({"a": "x"})), "-32602");
    assert_contains!(run("get-structured-content", json!({"location": "Chicago"})), "humidity");
    assert_contains!(run("get-roots-list", json!({})), world.uri("").trim_end_matches('/'));
    let steps = json!({"duration": 0.6, "steps": 2});
    assert_contains!(run("trigger-long-running-operation", steps), "completed");
    editor.wait_for("progress", |frame| frame.to_string().contains("1 of 2"));
    run("get-tiny-image", json!({}));
    assert_eq!(world.model.last_request().image_count(), 1);
}

#[test]
fn everything_works_over_stdio() {
    use_everything(&World::new(), &over_stdio("everything"));
}

#[test]
fn everything_works_over_streamable_http() {
    everything_at("streamableHttp", "http", "/mcp");
}

#[test]
fn everything_works_over_sse() {
    everything_at("sse", "sse", "/sse");
}

#[test]
fn filesystem_works_within_the_roots_that_it_is_given() {
    let world = World::new().with_files([("a.txt", "first\n")]);
    let outside = world.home().join("b.txt");
    world.write(&outside, "private\n");
    let (_editor, session) = open(&world, &over_stdio("filesystem"));
    status_with(&session, READY);
    let run = |tool, arguments| call(&world, &session, tool, arguments);
    assert_contains!(run("read_text_file", json!({"path": world.path("a.txt")})), "first");
    run("write_file", json!({"path": world.path("c.txt"), "content": "second\n"}));
    assert_eq!(world.read("c.txt"), "second\n");
    assert_contains!(run("read_text_file", json!({"path": outside})), "Access denied");
}
