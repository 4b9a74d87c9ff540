//! Fixtures that no feature's own tests open, and that `docs/storage.md` names every fixture.

use std::fs;
use std::path::Path;

use cowrite_tests::{World, assert_contains};

#[test]
fn settings_of_the_first_release_are_all_in_force() {
    let world = World::new();
    world.replace_config(include_str!("../fixtures/config-v1.toml"));
    let output = world.cowrite().args(["config", "list"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let listed = String::from_utf8(output.stdout).unwrap();
    assert_contains!(listed, "providers.mine.model.small.price.output = 1.5");
    assert!(!listed.contains('#'), "{listed}");
}

#[test]
fn the_graph_s_cache_of_another_release_is_replaced() {
    let world = World::new().with_files([("shop.py", "def total():\n    pass\n")]);
    world.stdout_of(&["graph", "build"]);
    let mut files = fs::read_dir(world.cowrite_home().join("cache/graph")).unwrap();
    let file = files.next().unwrap().unwrap().path();
    let earlier = include_bytes!("../fixtures/graph-v1.facts");
    world.write(&file, earlier);

    assert_contains!(world.stdout_of(&["graph", "find", "total"]), "shop.py:1");
    assert_ne!(world.read_bytes(&file), earlier);
}

#[test]
fn the_manual_lists_every_fixture() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if name.contains("-v") {
            assert_contains!(include_str!("../../docs/storage.md"), format!("`{name}`"));
        }
    }
}
