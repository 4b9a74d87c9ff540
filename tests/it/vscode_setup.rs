//! `cowrite setup vscode`, with a stand-in for each editor's launcher.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::Value;
use tempfile::TempDir;

use crate::setup::{local, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// A package here is one line: what the launcher lists once it is installed.
const LAUNCHER: &str = r#"#!/bin/sh
case $1 in
  --list-extensions) echo other.cowrite@9.0.0; read -r line <"$0.has"; echo "$line" ;;
  --uninstall-extension) [ "$2" = cowrite.cowrite ] && echo >"$0.has" ;;
  --install-extension)
    read -r line <"$2"
    if [ "$line" = corrupt ]; then echo "Not a zip file." >&2; exit 1; fi
    echo "$line" >"$0.has" ;;
esac
"#;

fn current() -> String {
    format!("cowrite.cowrite@{VERSION}")
}

/// Only these launchers are on its `PATH`, and its project has the package `my copy.vsix`.
fn world_with(launchers: &[&str]) -> World {
    let world = World::new();
    for name in launchers {
        let launcher = world.path(format!("../bin/{name}"));
        world.write(&launcher, LAUNCHER);
        world.write(launcher.with_added_extension("has"), "\n");
        fs::set_permissions(launcher, fs::Permissions::from_mode(0o755)).expect("a file of ours");
    }
    world.write("my copy.vsix", current());
    let folder = world.path("../bin");
    world.with_env("PATH", folder)
}

fn has(world: &World, launcher: &str) -> String {
    world.read(format!("../bin/{launcher}.has")).trim().to_owned()
}

/// The binary in a checkout of its own, so that no package in the real one is found.
fn checkout() -> (TempDir, PathBuf) {
    let real = cowrite_tests::binary();
    let folder = tempfile::tempdir_in(real.parent().expect("a folder")).expect("a new folder");
    let binary = folder.path().join("target/release/cowrite");
    fs::create_dir_all(folder.path().join("target/release")).expect("a new folder");
    fs::hard_link(real, &binary).expect("a link on the same disk");
    (folder, binary)
}

/// Gives the exit status, and both streams.
fn run_at(world: &World, binary: &Path, arguments: &[&str]) -> (Option<i32>, String) {
    let output = world.command(binary).args(arguments).output().expect("the binary runs");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    (output.status.code(), printed)
}

#[test]
fn the_command_is_shown_and_only_a_yes_runs_it() {
    let world = world_with(&["code"]);
    let setup = ["setup", "vscode", "--vsix", "my copy.vsix"];

    let printed = run(&world, &[&setup[..], &["--print"]].concat(), "");
    run(&world, &setup, "n\n");

    let package = world.path("my copy.vsix");
    assert_contains!(printed.stdout, format!("code --install-extension {}", package.display()));
    assert_eq!(has(&world, "code"), "");

    assert_contains!(run(&world, &setup, "y\n").stdout, "VS Code is set up.");
    assert_eq!(has(&world, "code"), current());
    assert_contains!(run(&world, &["setup", "vscode"], "").stdout, "already set up");
}

#[test]
fn each_editor_gains_it_once_and_loses_it_again() {
    let editors = ["code-insiders", "codium", "cursor", "code-server"];
    let world = world_with(&editors);
    symlink("cursor", world.path("../bin/code")).expect("a link");
    let setup = ["setup", "vscode", "--yes", "--vsix", "my copy.vsix"];
    world.write("../bin/code.has", "\n");

    let ran = run(&world, &setup, "");

    assert_eq!(ran.stderr.matches("--install-extension").count(), 4, "{}", ran.stderr);
    let reached = ["code", "code-insiders", "codium", "code-server"];
    assert_eq!(reached.map(|name| has(&world, name)), reached.map(|_| current()));

    let remove = ["setup", "vscode", "--remove", "--yes"];
    assert_contains!(run(&world, &remove, "").stdout, "Cowrite is removed from VS Code.");
    assert_eq!(reached.map(|name| has(&world, name)), [""; 4]);
    assert_contains!(run(&world, &remove, "").stdout, "nothing of Cowrite's");
}

#[test]
fn the_package_is_found_beside_the_binary_or_in_its_checkout_but_never_in_the_project() {
    for place in ["target/release", "vscode-extension"] {
        let (world, (checkout, binary)) = (world_with(&["code"]), checkout());
        let setup = || run_at(&world, &binary, &["setup", "vscode", "--yes"]);
        let (_, advice) = setup();
        assert_contains!(advice, "`npm ci && npm run package`");
        let name = advice.split(' ').find(|word| word.ends_with(".vsix")).expect("its name");

        world.write(name, current());
        world.write(Path::new(place).join(name), current());
        assert_eq!((setup().0, has(&world, "code").as_str()), (Some(2), ""));

        world.write(checkout.path().join(place).join(name), current());
        assert_eq!((setup().0, has(&world, "code")), (Some(0), current()));
    }
}

#[test]
fn a_failure_names_its_cause() {
    let files = [("bad.vsix", "corrupt"), ("other.vsix", "other.thing@1.0.0"), ("some.name", "")];
    for (launchers, package, cause) in [
        (&[][..], "my copy.vsix", "None of code, code-insiders, codium, cursor, code-server"),
        (&["code"], "gone.vsix", "There is no .vsix file at gone.vsix."),
        (&["code"], "some.name", "There is no .vsix file at some.name."),
        (&["code"], "bad.vsix", "Not a zip file."),
        (&["code"], "other.vsix", "did not give it cowrite.cowrite"),
    ] {
        let world = world_with(launchers).with_files(files);

        let ran = run(&world, &["setup", "vscode", "--yes", "--vsix", package], "");

        assert_eq!(ran.status, 2);
        assert_contains!(ran.stderr, cause);
    }
    let misplaced = run(&world_with(&[]), &["setup", "zed", "--vsix", "my copy.vsix"], "");
    assert_contains!(misplaced.stderr, "--vsix is only for `cowrite setup vscode`");
}

#[test]
fn plain_setup_offers_it_and_doctor_checks_its_version() {
    let (world, (_checkout, binary)) = (world_with(&["codium"]), checkout());
    let doctor = || {
        let output = world.command(&binary).args(["doctor", "--json"]).output().expect("a run");
        let report: Value = serde_json::from_slice(&output.stdout).expect("JSON");
        let mut checks = report["checks"].as_array().expect("checks").iter();
        checks.find(|check| check["area"] == "editors").expect("an editor").to_string()
    };
    let url = world.model.base_url();
    world.replace_config(&format!("[providers.lab]\nbase_url = '{url}'\n{}", local(None)));
    world.model.respond_with(|_| Reply::text("OK"));

    let (_, offer) = run_at(&world, &binary, &["setup", "--model", "lab/small", "--yes"]);
    assert_contains!(offer, "`cowrite setup vscode` connects VS Code.");

    world.write("../bin/codium.has", "cowrite.cowrite@0.0.1\n");
    assert_contains!(doctor(), format!("VS Code lacks Cowrite {VERSION}"));
    assert_contains!(doctor(), r#""fix":"Build it with"#);
    world.write("../bin/codium.has", current());
    assert_contains!(doctor(), "VS Code is set up.");
}
