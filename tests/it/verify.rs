//! `verify`, `/verify` and the self-check.
#![cfg(unix)]

use cowrite_tests::World;
use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::{Gate, Reply};
use serde_json::json;

use crate::commands::{stubborn, watch_children};
use crate::files::{assert_has, call, call_while};

const SCRIPTS: &str = r#"{"scripts": {"build": "x", "lint": "x", "test": "x"}}"#;

/// A project's files, a path in it, and its commands for build, lint and test.
type Case = (&'static [(&'static str, &'static str)], &'static str, [&'static str; 3]);

#[rustfmt::skip]
const CASES: &[Case] = &[
    (&[("Cargo.toml", "[workspace]")], "", ["cargo build --workspace", "cargo clippy --all-targets --workspace", "cargo test --no-fail-fast --workspace"]),
    (&[("Cargo.toml", "[workspace]"), ("a/Cargo.toml", ""), ("a/src/lib.rs", "")], "a/src/lib.rs", ["cargo build", "cargo clippy --all-targets", "cargo test --no-fail-fast"]),
    (&[("package.json", SCRIPTS)], "", ["npm run build", "npm run lint", "npm run test"]),
    (&[("pnpm-lock.yaml", ""), ("a/package.json", SCRIPTS)], "a", ["pnpm run build", "pnpm run lint", "pnpm run test"]),
    (&[("package.json", r#"{"packageManager": "yarn@4", "scripts": {"lint": "x", "test": "echo no test specified"}}"#), ("a/package.json", "{}"), ("a/tsconfig.json", "")], "a", ["yarn run tsc --noEmit", "yarn run lint", ""]),
    (&[("package.json", "{}"), ("bun.lock", "")], "", ["", "", "bun test"]),
    (&[("package.json", "{ broken")], "", ["", "", ""]),
    (&[("uv.lock", ""), ("pyproject.toml", "[tool.ruff]\n[tool.mypy]"), ("a/pyproject.toml", "[tool.pytest]")], "a", ["uv run mypy .", "uv run ruff check .", "uv run python -m pytest"]),
    (&[(".venv/x", ""), ("a/pytest.ini", "")], "a", ["", "", "../.venv/bin/python -m pytest"]),
    (&[("tests/test_a.py", "class A(TestCase): ...")], "tests/test_a.py", ["", "", "python3 -m unittest discover -s tests"]),
    (&[("go.mod", "")], "", ["go build ./...", "go vet ./...", "go test ./..."]),
    (&[("pom.xml", "<modules>"), ("mvnw", ""), ("a/pom.xml", "")], "a", ["../mvnw -B -f ../pom.xml -pl a -am test-compile", "", "../mvnw -B -f ../pom.xml -pl a -am test"]),
    (&[("gradlew", ""), ("a/build.gradle.kts", "")], "a", ["../gradlew assemble", "../gradlew check -x test", "../gradlew test --continue"]),
    (&[("All.sln", ""), ("a/A.csproj", "")], "a", ["dotnet build A.csproj", "", "dotnet test All.sln"]),
    (&[("Makefile", "lint := x\nall: a\ncheck other:\n\tbuild: x")], "", ["make all", "", "make check"]),
    (&[("justfile", "build target:\n@test *args:\n"), ("go.mod", "")], "", ["go build ./...", "go vet ./...", "just test"]),
    (&[("Gemfile", ""), (".rspec", "")], "", ["", "", "bundle exec rspec"]),
];

#[test]
fn each_ecosystem_s_commands_are_found_and_put_to_the_user() {
    for (files, path, commands) in CASES {
        let world = World::new().with_files(files.iter().copied());
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        for (check, command) in ["build", "lint", "test"].into_iter().zip(commands) {
            let turn = session.start(&format!("/verify {check} {path}"));
            let asked = session.permission_during(&turn).map(|permission| {
                let shown = permission.params["toolCall"]["content"].to_string();
                permission.reject();
                shown
            });
            turn.finish();
            match asked {
                Some(shown) => assert_has(&shown, &format!("\\n{command}\\n")),
                None => assert_eq!(*command, "", "{files:?}"),
            }
        }
    }
}

#[test]
fn verify_runs_every_check_and_tells_only_of_failures_in_full() {
    let world = World::new();
    world.configure(
        "[verify]\nbuild = 'seq 700 701'\nlint = 'seq 800 801; false'\ntest = 'touch tested'",
    );
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();

    let result = call(&world, &editor.new_session(), ("verify", json!({})));

    assert_has(&result, "build (`seq 700 701`): passed.\nlint");
    assert_has(&result, "FAILED.\n800\n801\n[Exit code 1.]");
    assert!(world.path("tested").exists());
}

#[test]
fn a_check_that_is_rejected_or_in_plan_mode_does_not_run() {
    let world = World::new();
    world.configure("[verify]\ntest = 'touch tested'");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("/verify");
    session.permission().reject();
    turn.finish();
    session.set("mode", "plan");
    assert_has(&call(&world, &session, ("verify", json!({}))), "Refused");
    assert!(!world.path("tested").exists());

    session.set("mode", "ask");
    call_while(&world, &session, ("verify", json!({})), || session.permission().allow());
    assert!(world.path("tested").exists());
}

#[test]
fn a_package_is_checked_in_its_folder_and_the_model_hears_of_the_user_s_run() {
    let world = World::new().with_files([
        ("apps/web/Makefile", "test:\n\t@cat why; false\n"),
        ("apps/web/why", "it broke\n"),
    ]);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    assert_has(&call(&world, &session, ("verify", json!({}))), "have their own: apps/web.");
    assert_has(&call(&world, &session, ("verify", json!({"path": "no"}))), "does not exist");

    session.prompt("/verify test apps/web");
    world.model.script([Reply::text("I will.")]);
    session.prompt("Fix it");

    assert_has(&world.model.last_request().user_text(), "it broke");
}

#[test]
fn a_cancel_ends_the_check_and_its_call() {
    let world = World::new();
    world.configure(&format!("[verify]\ntest = '{}'", stubborn(&world, "sleep 60")));
    let wait_for_children = watch_children(&world);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    let turn = session.start("/verify");
    session.wait_to_see("started");
    session.cancel();
    turn.stop_reason();
    wait_for_children();
    assert_eq!(session.story()[1..3], ["execute: failed", "execute: failed"]);
}

/// The check prints the file `output`, and fails unless that is empty.
fn checked_world(before: &str) -> World {
    let world = World::new().with_files([("output", before)]);
    world.configure(
        "[verify]\nself_check = true\nrounds = 1\ntest = 'cat output; test ! -s output'",
    );
    world
}

/// A turn that makes the check print `after`. Returns what the self-check told the model.
fn turn_leaving(world: &World, session: &Session, after: &str) -> Option<String> {
    let earlier = world.model.requests().len();
    world.model.script([
        Reply::call("read_file", json!({"path": "output", "limit": 1})),
        Reply::call("write_file", json!({"path": "output", "content": after})),
        Reply::text("Done."),
        Reply::text("I cannot mend it."),
    ]);
    session.prompt("Change it");
    world.model.discard_script();
    assert_eq!(world.read("output"), after);
    world.model.requests().get(earlier + 3).map(|request| request.last_user_text())
}

#[test]
fn the_self_check_feeds_back_new_failures_only() {
    let flood = "test fine ... ok\n".repeat(2000);
    let (long_before, long_after) =
        (format!("{flood}FAIL old\n{flood}"), format!("{flood}FAIL old\nFAIL new\n{flood}"));
    for (before, after, new) in [
        ("", "anything at all\n", Some("anything at all")),
        ("FAIL old\n", "", None),
        (
            "a.c:3:1: error: old\n1 failed in 0.52s\n",
            "a.c:9:1: error: old\n1 failed, 2 passed in 12s\n",
            None,
        ),
        ("test old ... FAILED\n", "test an_error ... ok\ntest old ... FAILED\n", None),
        ("FAILED old_1\nFAILED old_2\n2 failed\n", "FAILED old_2\n1 failed\n", None),
        ("FAILED old\nFAILED t_1\n", "FAILED old\nFAILED t_2\n", Some("FAILED t_2")),
        (
            "error: types\n --> old.rs:1:1\n",
            "error: types\n --> new.rs:1:1\n\nerror: types\n --> old.rs:4:1\n",
            Some("new.rs:1:1"),
        ),
        (
            "old.js\n  1:1  error  unused\n",
            "new.js\n  1:1  error  unused\n\nold.js\n  1:1  error  unused\n",
            Some("new.js"),
        ),
        ("1 failed\n", "2 failed\n", Some("2 failed")),
        (&long_before, &long_after, Some("FAIL new")),
    ] {
        let world = checked_world(before);
        let editor = world.editor(Profile::Plain);
        editor.allow_everything();
        let session = editor.new_session();

        let told = turn_leaving(&world, &session, after);

        assert_eq!(told.is_some(), new.is_some(), "{after}: {told:?}");
        if let (Some(told), Some(new)) = (told, new) {
            assert_has(&told, new);
            assert!(!told.contains("old"), "{told}");
            session.wait_to_see("this turn leaves new failures");
        }
    }
}

#[test]
fn each_turn_has_its_own_baseline_and_one_without_edits_runs_nothing() {
    let world = checked_world("");
    let editor = world.editor(Profile::Plain);
    editor.allow_everything();
    let session = editor.new_session();
    world.model.script([Reply::text("Hello.")]);
    session.prompt("hi");
    assert!(session.tool_calls().is_empty());

    assert!(turn_leaving(&world, &session, "FAIL a\n").is_some());
    assert_eq!(turn_leaving(&world, &session, "note\nFAIL a\n"), None);
    assert!(turn_leaving(&world, &session, "FAIL a\nFAIL b\n").is_some());
}

#[test]
fn a_rejected_baseline_lets_the_edit_go_on_and_is_not_asked_again() {
    let world = World::new();
    world.configure("mode = 'accept-edits'\n[verify]\nself_check = true\ntest = 'touch tested'");
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();

    call_while(&world, &session, crate::files::write("a", "new"), || session.permission().reject());

    session.wait_to_see("nothing was checked");
    assert!(world.path("a").exists() && !world.path("tested").exists());
}

#[test]
fn a_package_s_folder_may_be_in_quotes() {
    let world = World::new().with_files([("my app/Makefile", "test:\n\techo >> ran\n")]);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();

    for command in ["/verify test my app", "/verify test \"my app\"", "/verify 'my app'"] {
        session.prompt(command);
    }

    assert_eq!(world.read("my app/ran"), "\n\n\n");
}

#[test]
fn the_self_check_covers_edits_made_before_a_steering_prompt() {
    let (world, gate) = (checked_world(""), Gate::new());
    world.model.script([
        Reply::call("read_file", json!({"path": "output"})),
        Reply::call("write_file", json!({"path": "output", "content": "FAIL new\n"})).hold(&gate),
        Reply::text("Done."),
        Reply::text("I cannot mend it."),
    ]);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    let first = session.start("Change it");
    gate.wait_until_reached();

    let steering = session.start("Be brief");
    // Its answer shows that the agent has read the prompt.
    session.set("effort", "low");
    gate.release();
    first.finish();
    steering.finish();

    assert_has(&world.model.last_request().last_user_text(), "<self-check>");
}
