//! The main job in real Zed.

use cowrite_tests::assert_contains;
use cowrite_tests::editors::{Server, Zed, offline};
use cowrite_tests::model::{Gate, Reply};
use serde_json::json;

use super::{MORE_TYPING, PROGRAM, TYPING, change_greeting, find_typing, greeting_project};

#[test]
#[ignore = "needs Zed: see docs/zed.md"]
fn the_main_job() {
    offline(|| {
        let world = greeting_project();
        let model = &world.model;
        let zed = Zed::open(&world, "main.rs", Server::AsSetUp);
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

        zed.screenshot_code_actions(0, 4);
        assert_eq!(zed.find_references(0, 4), [0, 5, 7]);
        zed.screenshot("references");
        zed.review();
        zed.screenshot("review");
    });
}

#[test]
#[ignore = "needs Zed: see docs/zed.md"]
fn a_command_is_cancelled_and_its_session_reopened() {
    offline(|| {
        let world = greeting_project();
        let zed = Zed::open(&world, "main.rs", Server::OnPath);
        let tasks = json!({ "tasks": [
            { "content": "Count the calls of greet", "status": "in_progress" },
            { "content": "Watch for changes", "status": "pending" },
        ] });
        let count = "grep -n greet main.rs | tee calls.txt";
        world.model.script([
            Reply::call("tasks", tasks),
            Reply::call("exec", json!({ "command": count })),
            Reply::text("`greet` has one caller.")
                .and_call("exec", json!({ "command": "echo Watching $((6 * 7)); sleep 600" })),
        ]);
        zed.new_thread();
        zed.ask_about("Who greets in", "main.rs");
        zed.wait_for("session/request_permission", 1);
        zed.screenshot("command-approval");
        zed.wait_for(r#""type":"resource""#, 1);
        zed.approve();
        zed.wait_for(r#""exit_code":0"#, 1);
        zed.wait_for("session/request_permission", 2);
        zed.approve();
        zed.wait_for("Watching 42", 1);
        zed.screenshot("terminals");
        zed.cancel();
        zed.wait_for(r#""stopReason":"cancelled""#, 1);
        zed.screenshot("cancelled");

        zed.reopen_thread();
        zed.wait_for("user_message_chunk", 1);
        zed.wait_for("terminal_info", 4);
        zed.screenshot("reopened");
    });
}

#[test]
#[ignore = "needs Zed: see docs/zed.md"]
fn an_edit_joins_unsaved_typing() {
    offline(|| {
        let world = greeting_project();
        let zed = Zed::open(&world, "main.rs", Server::OnPath);
        zed.wait_for("\"1 reference\"", 1);
        zed.append(TYPING);
        zed.wait_for("\"2 references\"", 1);

        let gate = Gate::new();
        world.model.script([
            find_typing(),
            change_greeting("hi", "hello"),
            Reply::text("Editing.").hold(&gate).and_call(
                "edit_file",
                json!({ "path": "main.rs", "old_text": "fn main", "new_text": "pub fn main" }),
            ),
            Reply::text("Done."),
        ]);
        zed.new_thread();
        zed.ask("Say hello");
        zed.wait_for("session/request_permission", 1);
        assert_contains!(world.model.last_request().last_tool_result(), TYPING);
        zed.append(MORE_TYPING);
        zed.screenshot("race-approval");
        zed.approve_always();

        // The second edit needs no approval, and lands while keys are being pressed.
        gate.wait_until_reached();
        let (before, during) = (", and", " more, while the agent edits another line");
        zed.append(before);
        gate.release();
        zed.keep_typing(during);
        zed.wait_for("end_turn", 1);
        zed.save();
        zed.screenshot("race-done");

        let program = PROGRAM.replace("\"hi\"", "\"hello\"").replace("fn main", "pub fn main");
        let saved = world.read("main.rs");
        assert_eq!(saved.trim_end(), format!("{program}{TYPING}{MORE_TYPING}{before}{during}"));
    });
}
