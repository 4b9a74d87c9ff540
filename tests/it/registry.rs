//! The entry for the ACP registry, in `editors/registry`.

use cowrite_tests::World;
use cowrite_tests::acp::{Editor, Profile};
use serde_json::{Value, json};

const ICON: &str = include_str!("../../editors/registry/cowrite/icon.svg");
const DIST_SETTINGS: &str = include_str!("../../dist-workspace.toml");

fn entry() -> Value {
    serde_json::from_str(include_str!("../../editors/registry/cowrite/agent.json")).expect("JSON")
}

#[test]
fn the_entry_describes_this_binary_and_passes_the_probe_for_sign_in() {
    let (world, entry) = (World::new(), entry());
    let capabilities = json!({"_meta": {"terminal-auth": true}});

    let agent = Editor::spawn(&world, Profile::Plain)
        .call("initialize", json!({"protocolVersion": 1, "clientCapabilities": capabilities}));

    assert_eq!(entry["version"], agent["agentInfo"]["version"]);
    let methods = agent["authMethods"].as_array().unwrap();
    assert!(methods.iter().any(|it| it["type"].is_null() || it["type"] == "agent"), "{agent}");
    let targets = entry["distribution"]["binary"].as_object().unwrap();
    assert_eq!(targets.len(), 6);
    for (platform, target) in targets {
        let (system, processor) = platform.split_once('-').unwrap();
        let mut triples = DIST_SETTINGS.split('"');
        let triple = triples.find(|it| it.starts_with(processor) && it.contains(system)).unwrap();
        let file = format!("/v{}/cowrite-{triple}.tar.gz", entry["version"].as_str().unwrap());
        assert!(target["archive"].as_str().unwrap().ends_with(&file), "{target}");
        let suffix = if system == "windows" { ".exe" } else { "" };
        assert_eq!(target["cmd"], format!("./cowrite-{triple}/cowrite{suffix}"));
        assert_eq!(target["args"], json!(["acp"]));
    }
}

#[test]
fn the_icon_is_16_by_16_in_the_colour_of_the_theme() {
    let values = |attribute: &str| -> Vec<_> {
        let start = format!(" {attribute}=\"");
        ICON.split(&start).skip(1).filter_map(|rest| rest.split('"').next()).collect()
    };
    assert_eq!([values("width"), values("height")], [["16"], ["16"]]);
    assert_eq!([values("fill"), values("stroke")], [["none"], ["currentColor"]]);
}

#[test]
#[ignore = "needs COWRITE_TEST_REGISTRY_SCHEMA, the path of the registry's agent.schema.json"]
fn the_entry_is_valid_against_the_published_schema() {
    let path = std::env::var("COWRITE_TEST_REGISTRY_SCHEMA").expect("the schema's path");
    let schema: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let validator = jsonschema::validator_for(&schema).unwrap();
    let mut entry = entry();

    let errors: Vec<_> = validator.iter_errors(&entry).map(|error| error.to_string()).collect();

    assert_eq!(errors, [""; 0]);
    entry["distribution"] = json!({});
    assert!(!validator.is_valid(&entry), "that file is not the schema of an entry");
}
