//! What is known of each model, and what the editor's picker makes of it.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::{Dialect, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

/// A server that answers each request with the next list that it is handed, and is silent until then.
fn list_server() -> (String, mpsc::Sender<Value>) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let url = format!("http://{}/v1", listener.local_addr().expect("an address"));
    let (lists, next) = mpsc::channel::<Value>();
    std::thread::spawn(move || {
        for (mut stream, list) in listener.incoming().flatten().zip(next) {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let body = json!({"data": list}).to_string();
            let head = format!("connection: close\r\ncontent-length: {}", body.len());
            let _ = write!(stream, "HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}");
        }
    });
    (url, lists)
}

/// Each model of the picker as `group: id: summary`.
fn picker(options: &Value) -> Vec<String> {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let line = |group: &Value, model: &Value| {
        let words = [group, &model["value"], &model["description"]];
        words.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join(": ")
    };
    let model = items(options).into_iter().find(|option| option["id"] == "model");
    let lines = |entry: Value| match entry.get("options") {
        Some(models) => items(models).iter().map(|model| line(&entry["name"], model)).collect(),
        None => vec![line(&Value::Null, &entry)],
    };
    items(&model.unwrap_or_default()["options"]).into_iter().flat_map(lines).collect()
}

fn opening_picker(session: &Session) -> Vec<String> {
    picker(&session.opened["configOptions"])
}

fn updated_picker(session: &Session) -> Vec<String> {
    picker(&session.wait_for_update("config_option_update")["configOptions"])
}

fn with_builtin(name: &str, url: &str, more: &str) -> World {
    let world = World::new().with_env("MY_KEY", "sk-of-the-test");
    world.replace_config(&builtin_toml(name, url, more));
    world
}

fn builtin_toml(name: &str, url: &str, more: &str) -> String {
    format!("[providers.{name}]\nbase_url = '{url}'\napi_key_env = 'MY_KEY'\n{more}")
}

#[test]
fn the_picker_is_grouped_with_the_models_that_answered_last_on_top() {
    let world = World::new();
    let ids = |session: &Session| -> Vec<String> {
        let lines = opening_picker(session).into_iter();
        lines.map(|line| line.split(": ").take(2).collect::<Vec<_>>().join(" ")).collect()
    };
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    assert_eq!(
        ids(&session),
        ["chat chat/small", "chat chat/large", "claude claude/small", "claude claude/large"]
    );
    for model in ["claude/large", "chat/large", "claude/large"] {
        world.model.script([Reply::text("fine")]);
        session.set("model", model);
        session.prompt("go");
    }
    world.model.script([Reply::status(404, "no such model")]);
    session.set("model", "claude/small");
    session.start("go").error();

    let later = world.separate_editor(Profile::Zed);
    assert_eq!(
        ids(&later.new_session()),
        ["Recent claude/large", "Recent chat/large", "chat chat/small", "claude claude/small"]
    );
}

#[test]
fn a_live_list_joins_the_catalogue_and_is_never_waited_for() {
    let (url, lists) = list_server();
    let world = with_builtin("openrouter", &url, "");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let bundled = opening_picker(&session);
    assert_contains!(bundled[0], "openrouter/anthropic/claude-sonnet-5.5: 1M window · $2 in");

    let list = json!([
        {"id": "acme/new", "context_length": 64_000, "supported_parameters": ["tools"],
         "architecture": {"input_modalities": ["text"]},
         "pricing": {"prompt": "0.0000003", "completion": "0.0000011"}},
        {"id": "acme/toolless", "supported_parameters": ["temperature"]},
        {"id": "acme/text-embedding-9"},
        {"id": "anthropic/claude-sonnet-5.5", "context_length": 500_000},
    ]);
    lists.send(list).unwrap();
    let merged = updated_picker(&session);
    assert_contains!(merged[0], "claude-sonnet-5.5: 500K window · $2 in");
    assert_eq!(
        merged[bundled.len()..],
        ["openrouter/acme/new: 64K window · $0.3 in, $1.1 out per million · no images"]
    );

    // The server is silent now, so this list can only come from the disk.
    assert_eq!(opening_picker(&world.separate_editor(Profile::Zed).new_session()), merged);

    let picker_with = |stored: &str| {
        for file in std::fs::read_dir(world.cowrite_home().join("cache/models")).unwrap() {
            std::fs::write(file.unwrap().path(), stored).unwrap();
        }
        opening_picker(&world.separate_editor(Profile::Zed).new_session())
    };
    assert_eq!(
        picker_with(include_str!("../fixtures/models-v1.json"))[bundled.len()..],
        ["openrouter/acme/kept: 48K window · $0.5 in, $1.5 out per million · no images"]
    );
    assert_eq!(picker_with("{\"format\": 1, \"cont"), bundled);
}

#[test]
fn a_stored_list_does_not_choose_a_model_that_the_server_has_since_unloaded() {
    let (url, lists) = list_server();
    let world = World::new();
    world.replace_config(&format!("[providers.mine]\nbase_url = '{url}'"));
    for loaded in ["first", "second"] {
        lists.send(json!([{"id": loaded}])).unwrap();
        let editor = world.separate_editor(Profile::Zed);
        let session = editor.new_session();
        assert_eq!(updated_picker(&session), [format!("mine/{loaded}")]);
        assert_eq!(session.option("model"), format!("mine/{loaded}"));
    }
}

#[test]
fn the_users_settings_outrank_the_catalogue() {
    let world = World::new().with_env("MY_KEY", "sk-of-the-test");
    let more = "models = ['deepseek-flash']\n[providers.deepseek.model.deepseek-flash]\n\
                context_window = 90000\nmax_output_tokens = 777\ndialect = 'anthropic'\n\
                images = false\nprice.input = 7.5";
    world.replace_config(&builtin_toml("deepseek", &world.model.base_url(), more));
    world.model.script([Reply::text("fine")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("go");

    assert_eq!(
        opening_picker(&session),
        ["deepseek/deepseek-flash: 90K window · $7.5 in, $1.2 out per million · no images"]
    );
    let request = world.model.last_request();
    assert_eq!((request.dialect, &request.body["max_tokens"]), (Dialect::Anthropic, &json!(777)));
    assert_eq!(session.wait_for_update("usage_update")["size"], 90_000);
}

#[test]
fn only_providers_with_a_key_are_offered() {
    let (url, _silent) = list_server();
    let world = with_builtin("groq", &url, "").with_env("TOGETHER_AI_API_KEY", "sk-together");
    let editor = world.editor(Profile::Zed);
    let lines = opening_picker(&editor.new_session());
    let mut groups: Vec<_> = lines.iter().filter_map(|line| line.split(':').next()).collect();
    groups.dedup();
    assert_eq!(groups, ["Groq", "Together AI"]);
}

#[test]
fn a_local_server_needs_only_to_be_named() {
    let world = World::new();
    let origin = format!("http://127.0.0.1:{}", world.model.port());
    world.replace_config(&format!("model = 'llama-cpp/small'\nlocal.llama_cpp = '{origin}'"));
    world.model.script([Reply::text("fine")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    assert_eq!(
        updated_picker(&session),
        ["llama-cpp/small: 50K window", "llama-cpp/large: 50K window"]
    );
    session.prompt("go");
    assert_eq!(world.model.last_request().path, "/v1/chat/completions");
}

#[test]
fn recent_models_of_format_one_still_lead_the_picker() {
    let world = World::new();
    let stored = include_str!("../fixtures/recent-models-v1.json");
    world.write(world.cowrite_home().join("recent-models.json"), stored);

    let opened = world.editor(Profile::Zed).new_session().opened;

    let options = opened["configOptions"].as_array().unwrap();
    let picker = options.iter().find(|option| option["id"] == "model").unwrap();
    assert_eq!(picker["options"][0]["options"][0]["value"], "claude/large");
}
