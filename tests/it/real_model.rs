//! Opt-in: real llama.cpp and real Ollama. `docs/local-models.md` says how to run them.
//!
//! The model is offered one tool, since a CPU takes minutes to read the descriptions of all.

use std::env;
use std::time::{Duration, Instant};

use cowrite_tests::acp::{Editor, Profile, Session, Turn};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::Value;

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set"))
}

/// `more` continues the provider's table.
fn world(dialect: &str, url: &str, model: &str, more: &str) -> World {
    let world = World::new().with_files([("hello.txt", "The password is marmalade.\n")]);
    world.model.script([Reply::text("These are my tools.")]);
    world.editor(Profile::Zed).new_session().prompt("go");
    let others = world.model.last_request().tool_names().into_iter().filter(|t| t != "read_file");
    let denials: String = others.map(|tool| format!("{tool} = 'deny'\n")).collect();
    world.replace_config(&format!(
        "model = 'real/{model}'\n[tools]\n{denials}[retry]\nattempts = 1\n\
         [providers.real]\ndialect = '{dialect}'\nbase_url = '{url}'\nidle_timeout_s = 1800\n{more}"
    ));
    world
}

/// The kit's own waits give up long before a model on a CPU has read its prompt.
fn ask(editor: &Editor<'_>, session: &Session, text: &str) -> Turn {
    let turn = session.start(text);
    let deadline = Instant::now() + Duration::from_secs(1800);
    let is_reply =
        |message: &Value| message["id"] == turn.request_id() && message["method"].is_null();
    while !editor.frames().iter().any(|frame| is_reply(&frame.message)) {
        assert!(Instant::now() < deadline, "the turn never ended: {:?}", session.story());
        let questions = editor.received("session/request_permission");
        assert!(questions.is_empty(), "the model strayed from its task: {questions:?}");
        // The second call shows that the server took the result of the first.
        if session.tool_calls().len() > 1 {
            session.cancel();
        }
        std::thread::sleep(Duration::from_millis(200));
    }
    eprintln!("{:#?}", session.story());
    turn
}

/// This tests the wire: the call, its replay and its result. A small model may then say anything.
fn reads_a_file(dialect: &str, url: &str, model: &str) {
    let world = world(dialect, url, model, "max_output_tokens = 48\ncontext_window = 4096");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    // Small models make up a folder for a bare name.
    let prompt = "Call read_file with the path \"./hello.txt\", exactly as written.";
    let stop = ask(&editor, &session, prompt).stop_reason();

    assert_ne!(stop, "refusal");
    assert_contains!(session.story().join("\n"), "read: completed");
    let usage = session.updates("usage_update");
    let used: Vec<u64> = usage.iter().filter_map(|update| update["used"].as_u64()).collect();
    assert!(used.len() > 1 && used[0] > 100, "two requests must report usage: {used:?}");
}

#[test]
#[ignore = "needs llama.cpp"]
fn llama_cpp_reads_a_file_through_chat() {
    reads_a_file("openai-chat", &variable("COWRITE_TEST_LLAMA_CPP_URL"), "any");
}

#[test]
#[ignore = "needs llama.cpp"]
fn llama_cpp_reads_a_file_through_messages() {
    reads_a_file("anthropic", &variable("COWRITE_TEST_LLAMA_CPP_URL"), "any");
}

#[test]
#[ignore = "needs llama.cpp"]
fn llama_cpp_reads_a_file_through_responses() {
    reads_a_file("openai-responses", &variable("COWRITE_TEST_LLAMA_CPP_URL"), "any");
}

#[test]
#[ignore = "needs Ollama"]
fn ollama_reads_a_file() {
    let model = variable("COWRITE_TEST_OLLAMA_MODEL");
    reads_a_file("ollama", &variable("COWRITE_TEST_OLLAMA_URL"), &model);
}

fn plain_ollama(more: &str) -> World {
    let model = variable("COWRITE_TEST_OLLAMA_PLAIN_MODEL");
    world("ollama", &variable("COWRITE_TEST_OLLAMA_URL"), &model, more)
}

#[test]
#[ignore = "needs Ollama"]
fn ollama_never_cuts_a_prompt_in_silence() {
    let world = plain_ollama("max_output_tokens = 4\ncontext_window = 512");
    let editor = world.editor(Profile::Zed);
    let long = "one two three four ".repeat(150);
    let message = ask(&editor, &editor.new_session(), &long).error().message;
    assert_contains!(message, "window");

    let stop = ask(&editor, &editor.new_session(), "Count to twenty.").stop_reason();
    assert_eq!(stop, "max_tokens");
}

#[test]
#[ignore = "needs Ollama"]
fn ollama_tells_that_a_model_has_no_tools_and_no_thinking() {
    let world = plain_ollama("max_output_tokens = 4");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("effort", "high");
    assert_eq!(ask(&editor, &session, "Count to twenty.").stop_reason(), "max_tokens");
    assert_contains!(session.story().concat(), "cannot call tools");
}
