//! The main job in real Zed.

use cowrite_tests::editors::{Zed, offline};
use cowrite_tests::model::{Gate, Reply};
use serde_json::json;

use super::{PROGRAM, TYPING, change_greeting, greeting_project};

#[test]
#[ignore = "needs Zed: see docs/editors.md"]
fn the_main_job() {
    offline(|| {
        let world = greeting_project();
        let model = &world.model;
        let zed = Zed::open(&world, "main.rs");
        zed.wait_for("\"1 reference\"", 1);
        zed.append(TYPING);
        zed.wait_for("\"2 references\"", 1);
        let typed = format!("{PROGRAM}{TYPING}");

        let gate = Gate::new();
        model.script([
            Reply::text("Streaming")
                .thinking("The greeting is in main.rs.")
                .hold(&gate)
                .then_text(" on. First, a look at the file and its callers.")
                .and_call("read_file", json!({ "path": "main.rs" }))
                .and_call("graph_query", json!({ "op": "callers", "symbol": "greet" })),
            change_greeting("hi", "hello"),
            Reply::text("`greet` now says hello.").usage(1200, 40),
        ]);
        zed.new_thread();
        zed.ask("Say hello");
        zed.wait_for("agent_message_chunk", 1);
        zed.screenshot("streaming");
        gate.release();

        zed.wait_for("session/request_permission", 1);
        zed.screenshot("approval");
        let diff = &zed.agent_calls("session/request_permission")[0]["toolCall"]["content"][0];
        assert_eq!(diff["oldText"], typed, "the diff is against the unsaved buffer");
        assert_eq!(world.read("main.rs"), PROGRAM);
        zed.approve();
        zed.wait_for("end_turn", 1);
        zed.screenshot("approved");
        let approved = typed.replace("\"hi\"", "\"hello\"");
        assert_eq!(world.read("main.rs"), approved);

        zed.pick_next_model();
        model.script([change_greeting("hello", "bye")]);
        zed.ask("Say bye");
        zed.wait_for("session/request_permission", 2);
        zed.reject();
        zed.wait_for("stopReason", 2);
        zed.screenshot("rejected");
        assert_ne!(model.last_request().model, model.requests()[0].model);
        assert_eq!(world.read("main.rs"), approved);
        assert_eq!(zed.agent_calls("fs/write_text_file").len(), 1);

        assert_eq!(zed.find_references(0, 4), [0, 5, 7]);
        zed.screenshot("references");
    });
}
