//! The main job through acpx, an independent headless ACP client. It has no buffers and no lenses.

use cowrite_tests::editors::{offline, path_from};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, binary};
use serde_json::json;

use super::{PROGRAM, change_greeting, greeting_project};

/// Runs one turn, and returns all that acpx printed.
fn acpx(world: &World, options: &[&str], prompt: &str) -> String {
    let mut command = world.command(path_from("COWRITE_TEST_ACPX"));
    command.args(["--agent", &format!("'{}' acp", binary().display()), "--timeout", "60"]);
    let output = command.args(options).args(["exec", prompt]).output().expect("acpx starts");
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

#[test]
#[ignore = "needs acpx: see docs/editors.md"]
fn the_main_job() {
    offline(|| {
        let world = greeting_project();
        let model = &world.model;
        model.script([
            Reply::call("graph_query", json!({ "op": "callers", "symbol": "greet" })),
            change_greeting("hi", "hello"),
            Reply::text("It says ").then_text("hello now."),
        ]);
        let printed = acpx(&world, &["--approve-all"], "Say hello");
        assert!(
            printed.contains("It says hello now.") && printed.contains("end_turn"),
            "{printed}"
        );
        let callers = model.requests()[1].last_tool_result();
        assert!(callers.contains("main.rs:6"), "{callers}");
        let approved = PROGRAM.replace("\"hi\"", "\"hello\"");
        assert_eq!(world.read("main.rs"), approved);

        model.script([change_greeting("hello", "bye")]);
        let options = ["--approve-reads", "--non-interactive-permissions", "deny"];
        let printed =
            acpx(&world, &[&options[..], &["--model", "claude/large"]].concat(), "Say bye");
        assert!(printed.contains("end_turn"), "{printed}");
        assert_eq!(model.last_request().model, "large");
        assert_eq!(world.read("main.rs"), approved);
    });
}
