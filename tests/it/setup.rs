//! `cowrite setup` and `cowrite models`.

use std::io::Write;
use std::process::Stdio;

use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

pub(crate) const CONFIG: &str = "../cowrite/config.toml";
pub(crate) const KEY: &str = "an-ordinary-looking-secret-4711";

pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn run(world: &World, arguments: &[&str], typed: &str) -> Ran {
    let mut command = world.cowrite();
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("the binary starts");
    child.stdin.take().expect("a pipe").write_all(typed.as_bytes()).expect("it reads its input");
    let output = child.wait_with_output().expect("it ends");
    let text = |bytes| String::from_utf8(bytes).expect("UTF-8");
    let status = output.status.code().expect("a status");
    Ran { status, stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// An address on a port of this test's, where every connection is closed unanswered.
pub(crate) fn dead_url() -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("a free port");
    let address = listener.local_addr().expect("an address");
    std::thread::spawn(move || listener.incoming().for_each(drop));
    format!("http://{address}/v1")
}

/// `[local]`, so that no test looks at the usual ports. Only llama.cpp can be running.
pub(crate) fn local(llama_cpp: Option<String>) -> String {
    let dead = dead_url();
    let llama_cpp = llama_cpp.unwrap_or(dead.clone());
    format!("\n[local]\nollama = '{dead}'\nlm_studio = '{dead}'\nllama_cpp = '{llama_cpp}'\n")
}

/// The model server as `chat` and `claude`, which want [`KEY`] and find none in the environment.
pub(crate) fn world_that_needs_a_key() -> World {
    let world = World::new();
    world.replace_config(&(world.model.config_toml_with_key("LAB_KEY", KEY) + &local(None)));
    world
}

#[test]
fn a_running_local_server_is_found_proved_and_used_by_the_next_session() {
    let world = World::new();
    let before = format!(
        "# Mine\nmode = 'plan' # careful\n{}",
        local(Some(format!("http://127.0.0.1:{}", world.model.port())))
    );
    world.replace_config(&before);
    world.model.script([Reply::text("OK"), Reply::text("Hello")]);

    let ran = run(&world, &["setup"], "\nlar\n\n");

    assert_eq!(ran.status, 0, "{}", ran.stderr);
    assert_contains!(ran.stderr, format!("running at {}", world.model.base_url()));
    assert_eq!(world.model.last_request().tool_names(), ["note"]);
    let with_model = before.replace("careful\n", "careful\nmodel = \"llama-cpp/large\"\n");
    let table = format!("\n[providers.llama-cpp]\nbase_url = \"{}\"\n", world.model.base_url());
    assert_eq!(world.read(CONFIG), with_model + &table);
    world.editor(Profile::Zed).new_session().prompt("Hi");
    assert_eq!(world.model.last_request().model, "large");
}

#[test]
fn a_key_in_the_environment_needs_no_question() {
    let world = World::new().with_env("GROQ_API_KEY", KEY);
    let url = world.model.base_url();
    world.replace_config(&format!(
        "[providers.groq]\nbase_url = '{url}'\nmodels = ['small']\n{}",
        local(None)
    ));
    world.model.script([Reply::text("OK")]);

    let ran = run(&world, &["setup", "--yes"], "");

    assert_contains!(ran.stdout, "groq/small works");
    assert!(world.read(CONFIG).starts_with("model = \"groq/small\"\n"));
}

#[test]
fn any_compatible_server_can_be_typed_after_a_slip() {
    let world = World::new();
    world.replace_config(&local(None));
    world.model.script([Reply::text("OK")]);

    let ran = run(&world, &["setup"], &format!("7\n{}\nlab\n9\n2\n", world.model.base_url()));

    assert_contains!(ran.stderr, "There is no such provider");
    assert_contains!(ran.stderr, "There is no number 9");
    assert_contains!(ran.stdout, "lab/large works");
}

#[test]
fn an_address_is_taken_as_a_server_prints_it_or_a_vendor_shows_it() {
    let world = World::new();
    let (origin, base) =
        (format!("http://127.0.0.1:{}", world.model.port()), world.model.base_url());
    world.model.respond_with(|_| Reply::text("OK"));
    for url in [origin, format!("{base}/chat/completions"), base.clone()] {
        world.replace_config(&local(None));

        let ran = run(&world, &["setup", "--yes", "--url", &url, "--model", "large"], "");

        assert_contains!(ran.stdout, "local/large works");
        assert_contains!(world.read(CONFIG), format!("base_url = \"{base}\""));
    }
    assert_eq!(world.model.take_refusals().len(), 1, "only the bare address is asked in vain");
}

#[test]
fn print_sends_no_prompt_and_changes_nothing() {
    let world = World::new();
    world.replace_config(&local(None));
    let (before, url) = (world.read(CONFIG), world.model.base_url());

    let ran = run(&world, &["setup", "--print", "--provider", "lab", "--url", &url], "");

    assert_eq!(
        ran.stdout,
        format!("model = \"lab/small\"\n\n[providers.lab]\nbase_url = \"{url}\"\n")
    );
    assert_eq!(world.read(CONFIG), before);
}

#[test]
fn a_model_that_fails_is_not_saved_and_another_can_be_picked() {
    let world = World::new();
    world.configure(&local(None));
    let before = world.read(CONFIG);
    let failure = || Reply::status(500, "out of memory");
    world.model.script([failure(), failure(), Reply::text("OK")]);

    let ran = run(&world, &["setup", "--yes", "--model", "claude/large"], "");
    assert_eq!((ran.status, ran.stderr.matches("out of memory").count()), (4, 1), "{}", ran.stderr);
    assert_contains!(ran.stderr, "Try again");
    assert_eq!(world.read(CONFIG), before);

    assert_eq!(run(&world, &["setup", "--model", "claude/large"], "claude\nsmall\n").status, 0);
    assert_eq!(world.read(CONFIG), before.replace("chat/small", "claude/small"));
}

#[test]
fn what_cannot_be_answered_is_a_usage_error_that_changes_nothing() {
    let world = World::new();
    world.replace_config(&local(None));
    let before = world.read(CONFIG);
    for (arguments, said) in [
        (&["setup"][..], "The input ended"),
        (&["setup", "--yes"], "Found no API key"),
        (&["setup", "--model", "qwen"], "provider/model"),
        (&["setup", "--provider", "nobody"], "anthropic"),
        (&["setup", "--url", "localhost:1"], "An address looks like"),
    ] {
        let ran = run(&world, arguments, "");
        assert_eq!((ran.status, world.read(CONFIG)), (2, before.clone()), "{arguments:?}");
        assert_contains!(ran.stderr, said);
    }
}

#[test]
fn a_refused_key_is_asked_for_again_and_kept_out_of_the_settings() {
    let world = world_that_needs_a_key();
    world.model.script([Reply::text("OK")]);

    let ran = run(&world, &["setup", "--model", "chat/large"], &format!("mistyped-key\n\n{KEY}\n"));

    assert_eq!(ran.status, 0, "{}", ran.stderr);
    assert_eq!(world.model.take_refusals().len(), 1);
    assert!(![ran.stdout, ran.stderr, world.read(CONFIG)].concat().contains(KEY));
}

#[test]
fn models_lists_what_can_be_used_and_names_a_server_that_is_down() {
    let world = World::new();
    let (url, dead) = (world.model.base_url(), dead_url());
    world.replace_config(&format!(
        "model = 'lab/large'\n[providers.lab]\nbase_url = '{url}'\n[providers.down]\nbase_url = '{dead}'"
    ));

    let listed: Value =
        serde_json::from_str(&run(&world, &["models", "--json"], "").stdout).unwrap();
    let models = listed["models"].as_array().unwrap().iter();
    let mut facts: Vec<_> =
        models.map(|it| json!([it["id"], it["default"], it["context_window"]])).collect();
    facts.sort_by_key(Value::to_string);
    assert_eq!(facts, [json!(["lab/large", true, 50_000]), json!(["lab/small", false, 50_000])]);
    assert_contains!(listed["warnings"][0].to_string(), "`down`");

    let table = run(&world, &["models", "LARGE"], "").stdout;
    assert_eq!(table.lines().count(), 2);
    assert_contains!(table, "* lab/large     50k");
    assert_contains!(run(&world, &["models", "claude"], "").stderr, "--all");
    assert_contains!(run(&world, &["models", "--all", "claude"], "").stdout, "anthropic/claude-");
}
