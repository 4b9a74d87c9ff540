//! Opt-in: a real model calls a tool and finishes its turn. `docs/providers.md` says how to run it.

use std::env;
use std::time::{Duration, Instant};

use cowrite_tests::acp::Profile;
use cowrite_tests::{World, assert_contains};
use serde_json::Value;

#[test]
#[ignore = "needs a model server at COWRITE_TEST_MODEL_URL"]
fn a_real_model_reads_a_file() {
    let url = env::var("COWRITE_TEST_MODEL_URL").expect("COWRITE_TEST_MODEL_URL is set");
    let dialect = env::var("COWRITE_TEST_MODEL_DIALECT").unwrap_or("openai-chat".into());
    let world = World::new().with_files([("hello.txt", "The password is marmalade.\n")]);
    world.replace_config(&format!(
        "[providers.real]\ndialect = '{dialect}'\nbase_url = '{url}'\n\
         max_output_tokens = 200\nidle_timeout_s = 1800"
    ));
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("mode", "plan");
    // Small models make up a folder for a bare name.
    let turn = session.start("Call read_file with the path \"./hello.txt\", exactly as written.");

    // The kit's own waits give up long before a model on a CPU has read its prompt.
    let deadline = Instant::now() + Duration::from_secs(1800);
    let is_reply =
        |message: &Value| message["id"] == turn.request_id() && message["method"].is_null();
    while !editor.frames().iter().any(|frame| is_reply(&frame.message)) {
        assert!(Instant::now() < deadline, "the turn never ended: {:?}", session.story());
        let questions = editor.received("session/request_permission");
        assert!(questions.is_empty(), "the model strayed from its task: {questions:?}");
        std::thread::sleep(Duration::from_secs(1));
    }
    turn.finish();

    let story = session.story().join("\n");
    eprintln!("{story}");
    assert_contains!(story, "read: completed");
}
