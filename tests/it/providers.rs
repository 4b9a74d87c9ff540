//! Both dialects, the switch between them, and every way in which a provider can fail.

use cowrite_tests::acp::Profile;
use cowrite_tests::model::{ModelServer, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::json;

const MODELS: [&str; 2] = ["chat/small", "claude/small"];

fn read(path: &str) -> Reply {
    Reply::call("read_file", json!({"path": path}))
}

#[test]
fn a_conversation_survives_switches_between_dialects() {
    let world = World::new().with_files([("a.txt", "alpha\n"), ("b.txt", "beta\n")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let rounds: [(&str, &[&str]); 5] = [
        ("chat/small", &["thought 0"]),
        ("claude/small", &["thought 1"]),
        ("chat/small", &["thought 0", "thought 2"]),
        ("claude/large", &["thought 3"]),
        ("claude/small", &["thought 1", "thought 4"]),
    ];
    for (round, (model, replayed)) in rounds.into_iter().enumerate() {
        let calls = read("a.txt").with_id("functions.read:0");
        let calls = calls.and_call("read_file", json!({"path": "b.txt"})).with_id("");
        world.model.script([calls.thinking(format!("thought {round}")), Reply::text("done")]);
        session.set("model", model);
        session.prompt("read both");

        let request = world.model.last_request();
        assert_eq!(request.thinking(), replayed);
        assert!(!request.assistant_text().contains("thought"));
        assert_eq!(request.calls().len(), 2 * (round + 1));
        assert_contains!(request.tool_results()[2 * round], "alpha");
        assert_contains!(request.last_tool_result(), "beta");
    }
}

#[test]
fn images_and_effort_reach_the_model() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    for (model, place, expected) in
        [("chat/small", "/reasoning_effort", "low"), ("claude/small", "/thinking/type", "enabled")]
    {
        let session = editor.new_session();
        session.set("model", model);
        session.set("effort", "low");
        world.model.script([Reply::text("a dot")]);
        session
            .start_with(json!([{"type": "image", "mimeType": "image/png", "data": "AAAA"}]))
            .finish();
        let request = world.model.last_request();
        assert_eq!(request.image_count(), 1);
        assert_eq!(request.body.pointer(place).unwrap(), expected);
    }
}

#[test]
fn a_failure_names_its_cause_and_the_session_goes_on() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    let page = "<html><title>Sign in</title></html>";
    for model in MODELS {
        let session = editor.new_session();
        session.set("model", model);
        for (reply, cause, next_step) in [
            // First, while there is nothing that could be summarised.
            (Reply::status(400, "prompt is too long"), "context window", "new session"),
            (Reply::status(401, "who?"), "HTTP 401", "api_key_env"),
            (Reply::status(404, "no such model"), "no such model", "Check the model's name"),
            (
                Reply::status(429, "slow").header("retry-after-ms", "7"),
                "rate limit",
                "/retry in 1 s",
            ),
            (Reply::status(500, "boom"), "boom", "/retry"),
            (Reply::http(200, "text/html", page), "HTML page titled \"Sign in\"", "base_url"),
            (Reply::text("half").thinking("hm").cut(), "cut off", "again"),
            (read("a.txt").unfinished(), "cut off", "again"),
            (Reply::text("half").then_error("Overloaded"), "Overloaded", "/retry"),
            (Reply::empty(), "empty reply", "again"),
        ] {
            world.model.script([reply, Reply::text("fine")]);
            let message = session.start("go").error().message;
            assert_contains!(message, cause);
            assert_contains!(message, next_step);
            session.prompt("again");
        }
        assert!(session.tool_calls().is_empty());
    }
}

#[test]
fn a_refused_connection_names_the_address() {
    let world = World::new();
    // Bound but not listening, so that the port stays ours.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap();
    let provider = format!("[providers.local]\nbase_url = 'http://{address}/v1'");
    world.replace_config(&format!("model = 'local/any'\nretry.first_delay_ms = 1\n{provider}"));
    let editor = world.editor(Profile::Zed);
    let message = editor.new_session().start("go").error().message;
    assert_contains!(message, format!("Cannot connect to `local` at http://{address}/v1"));

    world.replace_config(&provider);
    let message = editor.new_session().start("go").error().message;
    assert_contains!(message, format!("`local` at http://{address}/v1"));
    assert_contains!(message, "server is running");
}

#[test]
fn a_key_goes_to_its_own_origin_and_nowhere_else() {
    let world = World::new().with_env("MY_KEY", "sk-very-secret");
    world.replace_config(&world.model.config_toml_with_key("MY_KEY", "sk-very-secret"));
    let elsewhere = ModelServer::start();
    let editor = world.editor(Profile::Zed);
    for (model, path) in MODELS.into_iter().zip(["chat/completions", "messages"]) {
        let session = editor.new_session();
        session.set("model", model);
        let redirect = |server: &ModelServer| {
            Reply::status(307, "").header("location", &format!("{}/{path}", server.base_url()))
        };
        world.model.script([redirect(&world.model), Reply::text("fine"), redirect(&elsewhere)]);
        session.prompt("go");
        assert_contains!(session.start("go").error().message, "redirects to");

        world.model.script([Reply::status(401, "sk-very-secret has expired")]);
        assert_contains!(session.start("go").error().message, "[key] has expired");
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_missing_key_names_its_variable() {
    let world = World::new();
    world.replace_config(&world.model.config_toml_with_key("MY_KEY", "unset"));
    let editor = world.editor(Profile::Zed);
    assert_contains!(editor.new_session().start("go").error().message, "Set MY_KEY");

    world.replace_config("");
    assert_contains!(editor.new_session().start("go").error().message, "ANTHROPIC_API_KEY");
}

#[test]
fn a_server_that_lists_no_models_is_asked() {
    let world = World::new();
    world.replace_config(&format!("[providers.local]\nbase_url = '{}'", world.model.base_url()));
    world.model.script([Reply::text("hi")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("go");
    session.wait_for_update("config_option_update");
    assert_eq!(session.option("model"), "local/small");
    assert_eq!(session.wait_for_update("usage_update")["size"], 50_000);
}

#[test]
fn a_stored_key_is_used_unless_the_environment_has_one() {
    let world = World::new();
    world.replace_config(&world.model.config_toml_with_key("MY_KEY", "sk-stored-key"));
    let auth = |arguments: [&str; 3], input: &str| {
        world.write("input", input);
        let input = std::fs::File::open(world.path("input")).unwrap();
        assert!(world.cowrite().args(arguments).stdin(input).output().unwrap().status.success());
    };
    {
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        session.set("model", "chat/small");
        assert_contains!(session.start("go").error().message, "cowrite auth login chat");

        auth(["auth", "login", "chat"], "sk-stored-key\n");
        world.model.script([Reply::text("fine"), Reply::status(401, "sk-stored-key is void")]);
        session.prompt("go");
        let message = session.start("go").error().message;
        assert_contains!(message, "cowrite auth login chat");
        assert!(!message.contains("sk-stored-key"), "{message}");
        assert_eq!(world.model.requests().len(), 2);
    }

    auth(["auth", "login", "chat"], "sk-outranked\n");
    let world = world.with_env("MY_KEY", "sk-stored-key");
    world.model.script([Reply::text("fine")]);
    world.editor(Profile::Zed).new_session().prompt("go");
}
