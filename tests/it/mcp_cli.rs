//! `cowrite mcp`: the settings that it writes, and the registry.

use cowrite_tests::protected::ProtectedServer;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

use crate::setup::{Ran, dead_url, run};

const CONFIG: &str = "../cowrite/config.toml";

pub(crate) fn mcp(world: &World, words: &str) -> Ran {
    run(world, &["mcp"].into_iter().chain(words.split(' ')).collect::<Vec<_>>(), "")
}

#[track_caller]
pub(crate) fn ok(world: &World, words: &str) -> String {
    let ran = mcp(world, words);
    assert_eq!(ran.status, 0, "{words}: {}{}", ran.stdout, ran.stderr);
    ran.stdout
}

fn listed(world: &World) -> Value {
    serde_json::from_str(&ok(world, "list --json")).expect("JSON")
}

/// A world whose registry has `server` as `com.example/weather`.
fn with_registry(mut server: Value) -> (World, ProtectedServer) {
    let (world, registry) = (World::new(), ProtectedServer::start());
    world.replace_config(&format!("mcp_registry = '{}'\n", registry.origin));
    server["name"] = "com.example/weather".into();
    let path = "/v0.1/servers/com.example%2Fweather/versions/latest";
    registry.with(|it| it.documents.insert(path.into(), json!({"server": server})));
    (world, registry)
}

#[test]
fn a_server_is_added_switched_and_removed_and_the_rest_of_the_file_stays() {
    let (world, mine) = (World::new(), "# Mine\nmode = 'ask' # why\n");
    world.replace_config(mine);
    let shown = ok(&world, "add files -e KEY=hunter2 -- serve --root .");
    assert_contains!(
        shown,
        "files runs: serve --root .\n  with the variable KEY = (hidden)\nSaved"
    );
    assert_contains!(world.read(CONFIG), "hunter2");
    let row = json!({"name": "files", "status": "enabled", "source": "user", "transport": "stdio",
        "target": "serve --root .", "signed_in": false});
    assert_eq!(listed(&world), json!([row]));
    for (command, status) in [("disable files", "disabled"), ("enable files", "enabled")] {
        ok(&world, command);
        assert_eq!(listed(&world)[0]["status"], status);
    }
    ok(&world, "add files https://me:hunter2@mcp.example/a?key=hunter2 --sse --force");
    assert_eq!(ok(&world, "list"), "files  enabled  user  https://mcp.example/a?…\n");
    ok(&world, "remove files");
    assert_eq!(world.read(CONFIG), mine);
}

#[test]
fn bad_arguments_exit_with_2_and_change_nothing() {
    let (world, _registry) = with_registry(json!({}));
    ok(&world, "add a -- serve");
    let before = world.read(CONFIG);
    for (words, complaint) in [
        ("add a -- other", "--force"),
        ("add b", "address, or its command"),
        ("add b npx", "after `--`"),
        ("add b.c -- serve", "Begin with a name"),
        ("add b http://", "not a valid"),
        ("add b -e KEY -- serve", "NAME=VALUE"),
        ("add b --sse -- serve", "with an address"),
        ("add com.example/absent", "has no `com.example/absent`"),
        ("remove b", "There are: a"),
        ("login a", "has no `url`"),
        ("search a --limit 0", "--limit"),
    ] {
        let ran = mcp(&world, words);
        assert_contains!(ran.stderr, complaint);
        assert_eq!((ran.status, &world.read(CONFIG)), (2, &before), "{words}");
    }
}

#[test]
fn a_projects_server_is_reached_only_once_trusted_and_its_file_is_never_edited() {
    let (world, server) = (World::new(), ProtectedServer::start());
    let file =
        json!({"mcpServers": {"docs": {"url": format!("{}/mcp", server.origin)}}}).to_string();
    world.write(".mcp.json", &file);
    assert_eq!(listed(&world)[0]["status"], "untrusted");
    for words in ["test docs", "test", "login docs", "remove docs"] {
        assert_eq!(mcp(&world, words).status, 2, "{words}");
    }
    assert!(server.with(|it| it.seen.is_empty()));
    run(&world, &["trust"], "");
    ok(&world, "disable docs");
    assert_eq!(mcp(&world, "test").status, 2);
    ok(&world, "enable docs");
    assert_contains!(mcp(&world, "test").stdout, "docs: needs a sign-in");
    assert_eq!(world.read(".mcp.json"), file);
}

#[cfg(unix)]
#[test]
fn a_failed_test_shows_what_the_server_printed() {
    let world = World::new().with_files([("serve.sh", "echo 'no database' >&2; exit 3")]);
    ok(&world, "add db -- sh serve.sh");
    let ran = mcp(&world, "test db");
    assert_contains!(ran.stdout, "no database");
    assert_eq!(ran.status, 1);
}

#[test]
fn a_search_follows_pages_and_shows_a_strangers_text_harmlessly() {
    let (world, registry) = with_registry(json!({}));
    let item = |name, status| {
        json!({"server": {"name": name, "version": "1.0", "description": "Hi\u{1b}[2J", "remotes": null},
            "_meta": {"io.modelcontextprotocol.registry/official": {"status": status}}})
    };
    let query = "/v0.1/servers?search=sky&version=latest&limit=20";
    let first = json!({"servers": [item("a/sky", "active"), {"server": 1}, item("b/sky", "deleted")],
        "metadata": {"nextCursor": "b"}});
    let second = json!({"servers": [item("c/sky", "deprecated")], "metadata": {}});
    registry.with(|it| {
        it.documents.extend([(query.into(), first), (format!("{query}&cursor=b"), second)])
    });
    let found: Value = serde_json::from_str(&ok(&world, "search sky --json")).unwrap();
    assert_eq!((&found[0]["name"], &found[1]["name"]), (&json!("a/sky"), &json!("c/sky")));
    assert_eq!(found[1]["deprecated"], true);
    assert_contains!(ok(&world, "search sky"), r"Hi\u{1b}[2J");

    world.replace_config(&format!("mcp_registry = '{}'\n", dead_url()));
    assert_contains!(mcp(&world, "search sky").stderr, "Cannot use the MCP registry");
}

#[test]
fn what_the_registry_proposes_is_shown_and_saved_only_if_agreed_to() {
    let (world, _registry) = with_registry(json!({"remotes": [{
        "type": "streamable-http",
        "url": "https://{region}.example/mcp",
        "variables": {"region": {"default": "eu"}},
        "headers": [{"name": "Authorization", "value": "Bearer {key}", "variables": {"key": {}}}],
    }]}));
    for (answer, count) in [("", 0), ("n\n", 0), ("y\n", 1)] {
        let ran = run(&world, &["mcp", "add", "com.example/weather"], answer);
        assert_contains!(ran.stdout, "weather connects to: https://${WEATHER_REGION:-eu}.example");
        assert_contains!(ran.stdout, "from your environment: WEATHER_KEY, WEATHER_REGION");
        assert_eq!(listed(&world).as_array().unwrap().len(), count);
    }
    assert_contains!(world.read(CONFIG), "Bearer ${WEATHER_KEY}");
    assert_contains!(mcp(&world, "add w com.example/weather --local").stderr, "-- COMMAND");
}

#[test]
fn each_kind_of_package_becomes_a_pinned_command() {
    for (kind, command) in [
        ("npm", "npx -y sky@1.2"),
        ("pypi", "uvx sky@1.2"),
        ("oci", "docker run -i --rm -e SKY_KEY sky:1.2"),
    ] {
        let (world, _registry) = with_registry(json!({"packages": [{
            "registryType": kind, "identifier": "sky", "version": "1.2",
            "transport": {"type": "stdio"},
            "environmentVariables": [{"name": "SKY_KEY", "isRequired": true}, {"name": "DEBUG"}],
            "packageArguments": [
                {"type": "named", "name": "--units", "value": "si"},
                {"type": "named", "name": "--optional"},
                {"type": "positional", "valueHint": "city", "isRequired": true},
            ],
        }]}));
        assert_contains!(ok(&world, "add w com.example/weather --yes"), "SKY_KEY = ${SKY_KEY}");
        assert_eq!(listed(&world)[0]["target"], format!("{command} --units si ${{W_CITY}}"));
    }
}

#[test]
fn an_mcp_json_is_read_as_people_write_it_or_says_why_not() {
    let server =
        json!({"command": "db", "args": ["--port", 5432], "env": {"DEBUG": true}, "headers": null});
    for file in [json!({"mcpServers": {"db": server}}), json!({"db": server})] {
        let world = World::new().with_files([(".mcp.json", &*file.to_string())]);
        assert_eq!(listed(&world)[0]["target"], "db --port 5432", "{file}");
    }
    for (file, is_mistaken) in [(json!({"mcp_servers": {"db": server}}), true), (json!({}), false)]
    {
        let world = World::new().with_files([(".mcp.json", &*file.to_string())]);
        assert_eq!(mcp(&world, "list").stderr.contains("no object `mcpServers`"), is_mistaken);
    }
}

#[test]
fn an_mcp_json_may_have_comments_and_trailing_commas() {
    let file = r#"// Ours
        {"servers": {/* "old": {}, */ "db": {"command": "db", "args": ["a//b",],},},}"#;
    let world = World::new().with_files([(".mcp.json", file)]);
    assert_eq!(listed(&world)[0]["target"], "db a//b");

    world.write(".mcp.json", "// None yet\n");
    assert!(!mcp(&world, "list").stderr.contains(".mcp.json"));

    world.write(".mcp.json", file.replace(r#""db", "#, r#""db" "#));
    let warning = mcp(&world, "list").stderr;
    assert_contains!(warning, "is not JSON");
    assert_contains!(warning, "line 2");
}
