//! `cowrite setup zed` and the extension, with stand-ins for Rust's tools.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::PathBuf;

use cowrite_tests::editors::stand_in_for_rust;
use cowrite_tests::{World, assert_contains};

/// Runs the binary with only the stand-ins on `PATH`. Gives its success and all that it said.
fn run(world: &World, arguments: &[&str]) -> (bool, String) {
    let output = world.cowrite().args(arguments).env("PATH", world.home().join("rust")).output();
    let output = output.expect("cowrite starts");
    let said = [output.stdout, output.stderr].concat();
    (output.status.success(), String::from_utf8_lossy(&said).into_owned())
}

fn set_up(world: &World) -> String {
    let (succeeded, said) = run(world, &["setup", "zed", "--yes"]);
    assert!(succeeded, "{said}");
    said
}

fn with_cargo(world: &World, build: &str) {
    stand_in_for_rust(&world.home().join("rust"), build);
}

fn source(world: &World) -> PathBuf {
    world.home().join(".local/share/cowrite/zed-extension")
}

fn installed(world: &World) -> PathBuf {
    world.home().join(".local/share/zed/extensions/installed/cowrite")
}

const BUILD: &str = r#"test -f src/lib.rs && test -f Cargo.lock && echo built > "$module""#;

#[test]
fn it_is_built_once_and_again_when_outdated_and_is_removed() {
    let world = World::new();
    with_cargo(&world, BUILD);
    run(&world, &["setup", "zed", "--print"]);
    assert!(!source(&world).exists() && !installed(&world).exists());

    set_up(&world);
    let (module, manifest) =
        (installed(&world).join("extension.wasm"), installed(&world).join("extension.toml"));
    assert_eq!(world.read(&module), "built\n");
    assert_contains!(world.read(&manifest), "[language_servers.cowrite]");
    assert!(!source(&world).join("target").exists());
    assert_contains!(run(&world, &["doctor"]).1, "Zed is set up.");

    with_cargo(&world, r#"echo newer > "$module""#);
    assert_contains!(set_up(&world), "already set up");
    assert_eq!(world.read(&module), "built\n");
    world.write(&manifest, "version = \"0.0.1\"");
    set_up(&world);
    assert_eq!(world.read(&module), "newer\n");

    assert!(run(&world, &["setup", "zed", "--remove", "--yes"]).0);
    assert!(!source(&world).exists() && !installed(&world).exists());
    assert!(!world.read(world.home().join(".config/zed/settings.json")).contains("cowrite"));
}

#[test]
fn without_rust_the_last_step_is_named_until_it_is_taken() {
    let world = World::new();
    let said = set_up(&world);
    assert_contains!(said, "zed: install dev extension");
    assert_contains!(said, &format!("pick {}.", source(&world).display()));
    assert_contains!(run(&world, &["doctor"]).1, "rustup target add wasm32-wasip2");

    // What Zed's own command leaves.
    world.write(source(&world).join("extension.wasm"), "built by Zed");
    fs::create_dir_all(installed(&world).parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(source(&world), installed(&world)).unwrap();
    assert!(!set_up(&world).contains("rustup"));
    assert_contains!(run(&world, &["doctor"]).1, "Zed is set up.");

    assert!(run(&world, &["setup", "zed", "--remove", "--yes"]).0);
    assert!(!source(&world).exists() && installed(&world).symlink_metadata().is_err());
}

#[test]
fn a_failed_build_installs_nothing_but_keeps_the_agent() {
    let world = World::new();
    with_cargo(&world, "echo no network >&2; exit 1");
    let (succeeded, said) = run(&world, &["setup", "zed", "--yes"]);
    assert!(!succeeded);
    assert_contains!(said, "no network");
    assert!(!installed(&world).exists());
    assert_contains!(world.read(world.home().join(".config/zed/settings.json")), "agent_servers");

    with_cargo(&world, BUILD);
    set_up(&world);
    assert!(installed(&world).join("extension.wasm").is_file());
}
