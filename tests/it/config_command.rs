//! `cowrite config`

use cowrite_tests::{World, assert_contains};
use serde_json::json;

fn file(world: &World) -> String {
    world.read(world.cowrite_home().join("config.toml"))
}

fn get(world: &World, key: &str) -> String {
    world.stdout_of(&["config", "get", key]).trim_end().into()
}

#[test]
fn each_value_names_its_source_and_whether_it_counts() {
    let project = "model = 'b/2'\nmode = 'plan'\nlimits.steps = 9\n\
                   [commands]\nallow = ['make']\ndeny = ['b']\n[tools]\nexec = 'allow'";
    let world = World::new().with_files([(".cowrite/config.toml", project)]);
    world.replace_config("model = 'a/1'\nmode = 'auto'\ncommands.deny = ['a']\ntools.exec = 'ask'");
    assert_eq!(
        world.stdout_of(&["config", "list"]),
        r#"project  commands.allow = ["make"]  # waits for `cowrite trust`
user     commands.deny = ["a"]
project  commands.deny = ["b"]
project  limits.steps = 9  # ignored
user     mode = "auto"  # overridden
project  mode = "plan"
user     model = "a/1"
project  model = "b/2"  # waits for `cowrite trust`
user     tools.exec = "ask"
project  tools.exec = "allow"  # ignored
"#
    );
    assert_eq!(get(&world, "model"), "a/1");
    assert_eq!(get(&world, "commands.deny"), r#"["a","b"]"#);
    assert_eq!(get(&world, "retry.attempts"), "6");
    assert_contains!(world.failure_of(&["config", "get", "limits.steps"], 1), "has no value");
    assert_contains!(world.failure_of(&["config", "get", "modle"], 2), "is not a setting");

    world.stdout_of(&["trust"]);
    assert_eq!(get(&world, "model"), "b/2");
    assert_contains!(get(&world, "commands"), "project  commands.allow = [\"make\"]\n");

    let world = world.with_env("COWRITE_MODEL", "c/3");
    assert_eq!(
        world.json_of(&["config", "get", "model"], "ConfigOutput")["settings"],
        json!([{"key": "model", "value": "c/3", "source": "environment",
                "place": "COWRITE_MODEL", "state": "in_force"}])
    );
    let set = world.cowrite().args(["config", "set", "model", "d/4"]).output().unwrap();
    assert_contains!(String::from_utf8_lossy(&set.stderr), "COWRITE_MODEL overrides it");
}

#[test]
fn set_keeps_comments_and_gives_each_key_its_type() {
    let world = World::new();
    let start = "# Mine\nmode = 'ask' # careful\n\n[agents.x] # Theirs\ncommand = 'x'\n";
    world.replace_config(start);
    for (key, value, shown) in [
        ("mode", "plan", "plan"),
        ("limits.steps", "7", "7"),
        ("verify.test", "true", "true"),
        ("prompt.append", "2026-01-01", "2026-01-01"),
        ("commands.allow", "['a b', 'c']", r#"["a b","c"]"#),
        (r#"providers.x.model."gpt-4.1".tools"#, "false", "false"),
        ("agents.x.args", "['--acp']", "(hidden)"),
    ] {
        assert_contains!(world.stdout_of(&["config", "set", key, value]), "Saved");
        assert_eq!(get(&world, key), shown);
    }
    for part in ["# Mine\nmode = \"plan\" # careful\n", "# Theirs", "steps = 7", "test = \"true\""]
    {
        assert_contains!(file(&world), part);
    }
    world.stdout_of(&["config", "unset", "mode"]);
    assert_eq!(get(&world, "mode"), "ask");
}

#[test]
fn a_bad_value_is_refused_and_changes_nothing() {
    let world = World::new();
    world.configure("limits.cost_usd = 1");
    let before = file(&world);
    for (key, value, reason) in [
        ("mode", "yolo", "unknown variant `yolo`"),
        ("model", "qwen", "provider/model"),
        ("model.name", "a/1", "`model`"),
        ("limits.steps", "-1", "`limits.steps`"),
        ("limits.cost_usd", "nan", "`limits.cost_usd`"),
        ("limits.stepz", "1", "is not a setting"),
        ("limits", "{ stepz = 1 }", "is not a setting"),
        ("commands.allow", "make", "Write a list as"),
        ("a b", "1", "expected a key"),
        ("providers.x.api_key", "hush", "is not a setting"),
        ("providers.x.headers", "hush", "expected a map"),
    ] {
        let message = world.failure_of(&["config", "set", key, value], 2);
        assert_contains!(message, reason);
        assert!(!message.contains("hush"), "{message}");
        assert_eq!(file(&world), before);
    }
}

#[test]
fn a_broken_file_can_be_found_and_mended() {
    let world = World::new();
    world.replace_config("\nmode = 'yolo'\n");
    assert_contains!(world.failure_of(&["config", "list"], 2), "config.toml:2: `mode`");
    let path = world.cowrite_home().join("config.toml");
    assert_eq!(world.stdout_of(&["config", "path"]), format!("{}\n", path.display()));
    assert_contains!(world.stdout_of(&["config", "path", "--project"]), ".cowrite");
    world.stdout_of(&["config", "set", "mode", "plan"]);
    assert_eq!(get(&world, "mode"), "plan");
}

#[test]
fn several_bad_values_are_mended_one_at_a_time() {
    let world = World::new();
    let broken = "mode = 'yolo'\ncommands.allow = [1]\n[limits]\nsteps = 'many'\n";
    world.replace_config(broken);
    for (key, value, reason) in [
        ("limits.steps", "few", "changed: `limits.steps`"),
        ("limits.steps", "many", "changed: `"),
        ("model", "qwen", "provider/model"),
    ] {
        assert_contains!(world.failure_of(&["config", "set", key, value], 2), reason);
        assert_eq!(file(&world), broken);
    }

    let set = crate::headless::cowrite(&world, &["config", "set", "limits.steps", "7"]);
    assert_contains!(set.exits(0).stderr, "Correct that line");
    crate::headless::cowrite(&world, &["config", "unset", "commands.allow"]).exits(0);
    world.stdout_of(&["config", "set", "mode", "plan"]);

    assert_eq!([get(&world, "mode"), get(&world, "limits.steps")], ["plan", "7"]);
}

#[test]
fn secrets_are_not_printed() {
    let world = World::new().with_env("X_KEY", "hush-0123456789abcdefghij");
    world.replace_config(
        "prompt.append = 'Use hush-0123456789abcdefghij'\n\
         [providers.x]\napi_key_env = 'X_KEY'\napi_key = 'hush1'\nheaders = { token = 'hush2' }\n\
         base_url = 'http://me:hush3@127.0.0.1:1'\n\
         [mcp.y]\ncommand = 'y'\nargs = ['hush4']\nenv.TOKEN = 'hush5'",
    );
    let keys = ["providers", "providers.x.headers.token", "mcp.y.env", "prompt.append"];
    let gets = keys.map(|key| vec!["config", "get", key]);
    for arguments in gets.into_iter().chain([vec!["config", "list"]]) {
        let text = world.stdout_of(&arguments);
        let json = world.json_of(&arguments, "ConfigOutput").to_string();
        assert!(!text.contains("hush") && !json.contains("hush"), "{text}{json}");
    }
    assert_eq!(get(&world, "providers.x.base_url"), "(hidden)");
    assert_eq!(get(&world, "providers.x.api_key_env"), "X_KEY");
}
