//! Every dialect against aimock, whose streams were written by others than our own mock's authors.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use cowrite_tests::acp::Profile;
use cowrite_tests::model::Dialect;
use cowrite_tests::{World, assert_contains};
use serde_json::json;

const CLI: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/node_modules/@copilotkit/aimock/dist/cli.js");

struct Aimock(Child);

impl Aimock {
    /// Serves the world's `../fixtures.json`, and gives the address.
    fn start(world: &World) -> (Self, String) {
        let mut command = world.command("node");
        command.args([CLI, "--strict", "--port", "0", "--chunk-size", "5", "--fixtures"]);
        command.arg(world.path("../fixtures.json")).stdout(Stdio::piped());
        let mut aimock = Self(command.spawn().expect("node is on PATH"));
        let log = BufReader::new(aimock.0.stdout.as_mut().expect("a pipe"));
        let address = (log.lines().map_while(Result::ok))
            .find_map(|line| Some(line.split_once("listening on http://")?.1.to_owned()));
        (aimock, address.expect("aimock starts: run `npm ci` in tests/"))
    }
}

impl Drop for Aimock {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn every_dialect_thinks_calls_two_tools_answers_and_reports_an_error() {
    let world = World::new().with_files([("a.txt", "alpha\n"), ("b.txt", "beta\n")]);
    let calls =
        ["a.txt", "b.txt"].map(|path| json!({"name": "read_file", "arguments": {"path": path}}));
    let error =
        json!({"error": {"message": "Not today", "type": "invalid_request_error"}, "status": 400});
    let answer = json!({"content": "Grüße aus der Welt", "reasoning": "Both are read."});
    let fixtures = json!({"fixtures": [
        {"match": {"userMessage": "Fail"}, "response": error},
        {"match": {"hasToolResult": true}, "response": answer},
        {"match": {"userMessage": "Read both"}, "response": {"toolCalls": calls}},
    ]});
    world.write("../fixtures.json", fixtures.to_string());
    let (_aimock, address) = Aimock::start(&world);
    let providers: String = Dialect::ALL.iter().map(|&d| world.model.provider_toml(d)).collect();
    let ours = format!("127.0.0.1:{}", world.model.port());
    world.replace_config(&providers.replace(&ours, &address));
    let editor = world.editor(Profile::Plain);

    for dialect in Dialect::ALL {
        let session = editor.new_session();
        session.set("model", &format!("{}/small", dialect.provider()));
        session.prompt("Read both");
        let mut story = vec!["user: Read both", "read: completed", "read: completed"];
        story.extend(["thought: Both are read.", "agent: Grüße aus der Welt"]);
        assert_eq!(session.story(), story, "{dialect:?}");
        assert_contains!(session.start("Fail").error().message, "Not today");
    }
}
