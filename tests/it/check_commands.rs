//! `cowrite verify` and `cowrite review`, and the CI job of the manual.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains, binary};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::commands::{stubborn, watch_children};
use crate::headless::cowrite;
use crate::review::{commit, git, repository};

const FOUND: &str = "1. **`prices.py:2`** (Medium): `max` is no sum (high risk).\n\
                     - `my shop.py:5-7` (low): untested.\n\n**Findings: 2**";

fn changed_repository() -> World {
    let world = repository();
    world.write("prices.py", "def total(items):\n    return max(items)\n");
    world
}

#[test]
fn verify_needs_no_model_and_exits_with_5_when_a_check_fails() {
    let world = World::new();
    world.replace_config("[verify]\nbuild = 'echo built'\nlint = 'exit 7'\ntest = 'true'");

    let ran = cowrite(&world, &["verify"]).exits(5);
    assert_eq!(
        ran.stdout,
        "build  passed   echo built\nlint   FAILED   exit 7\ntest   passed   true\n"
    );
    assert_contains!(ran.stderr, "\nbuilt\n");

    let failed = cowrite(&world, &["verify", "lint", "--json"]).exits(5).json("VerifyOutput");
    assert_eq!((&failed["passed"], &failed["checks"][0]["exit_code"]), (&json!(false), &json!(7)));
    let passed = cowrite(&world, &["verify", "build", "--json"]).exits(0).json("VerifyOutput");
    assert_eq!(passed["passed"], true);
}

#[test]
fn a_failed_build_skips_the_rest_of_a_package_s_checks() {
    let world =
        World::new().with_files([("app/Makefile", "build:\n\tfalse\ntest:\n\ttouch ran\n")]);

    assert_contains!(cowrite(&world, &["verify"]).exits(2).stderr, "have their own: app");
    assert_contains!(cowrite(&world, &["verify", "tests", "app"]).exits(2).stderr, "is no check");
    assert_contains!(cowrite(&world, &["verify", "app"]).exits(5).stdout, "test   skipped");
    assert!(!world.path("app/ran").exists());

    cowrite(&world, &["verify", "test", "app"]).exits(0);
    assert!(world.path("app/ran").exists());
}

#[test]
fn a_signal_to_verify_ends_all_that_its_check_started() {
    for (signal, code) in
        [(Signal::INT, Some(130)), (Signal::TERM, Some(130)), (Signal::KILL, None)]
    {
        let world = World::new();
        let wait_for_children = watch_children(&world);
        world.replace_config(&format!("verify.test = '{}'", stubborn(&world, "sleep 60")));
        let mut verify = world.cowrite().arg("verify").stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(verify.stderr.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "started"));

        kill_process(Pid::from_child(&verify), signal).unwrap();

        assert_eq!(verify.wait().unwrap().code(), code);
        wait_for_children();
    }
}

#[test]
fn a_check_has_the_user_s_environment_and_no_exit_code_if_it_is_killed() {
    let world = World::new().with_env("DEPLOY_TOKEN", "mine");
    world.replace_config("verify.test = 'echo token $DEPLOY_TOKEN; kill -9 $$'");

    let ran = cowrite(&world, &["verify", "--json"]).exits(5);

    assert_contains!(ran.stderr, "token mine");
    assert_eq!(ran.json("VerifyOutput")["checks"][0]["exit_code"], json!(null));
}

#[test]
fn a_project_s_own_checks_wait_for_trust() {
    let world = World::new().with_files([(".cowrite/config.toml", "verify.test = 'touch ran'")]);

    assert_contains!(cowrite(&world, &["verify"]).exits(3).stderr, "cowrite trust");
    assert!(!world.path("ran").exists());

    cowrite(&world, &["trust"]).exits(0);
    cowrite(&world, &["verify"]).exits(0);
    assert!(world.path("ran").exists());
}

#[test]
fn a_review_fails_from_the_chosen_severity_up() {
    let world = changed_repository();
    world.model.respond_with(|_| Reply::text(FOUND));

    let document = cowrite(&world, &["review", "--json"]).exits(1).json("ReviewOutput");
    assert_eq!(document["passed"], false);
    assert_eq!(
        document["findings"],
        json!([
            {"path": "prices.py", "line": 2, "severity": "medium", "message": "`max` is no sum (high risk)."},
            {"path": "my shop.py", "line": 5, "severity": "low", "message": "untested."},
        ])
    );
    for (threshold, code) in [("low", 1), ("high", 0), ("never", 0)] {
        let ran = cowrite(&world, &["review", "--fail-on", threshold]).exits(code);
        assert_eq!(ran.stdout.trim_end(), FOUND);
    }
}

#[test]
fn each_scope_shows_its_own_work() {
    let world = repository();
    git(&world, &["switch", "-c", "topic"]);
    world.write("a", "is committed\n");
    commit(&world);
    assert_contains!(cowrite(&world, &["review"]).exits(0).stdout, "Nothing to review");
    world.write("b", "is staged\n");
    git(&world, &["add", "."]);
    world.write("c", "is untracked\n");

    for (scope, expected) in [
        ("--uncommitted", [false, true, true]),
        ("--staged", [false, true, false]),
        ("--base=main", [true, true, true]),
    ] {
        world.model.script([Reply::text("Findings: 0")]);
        cowrite(&world, &["review", scope, "--focus", "rounding"]).exits(0);
        let asked = world.model.last_request().user_text();
        assert_eq!(
            ["+is committed", "+is staged", "+is untracked"].map(|it| asked.contains(it)),
            expected
        );
        assert_contains!(asked, "look at: rounding");
    }
}

#[test]
fn a_base_is_a_branch_whatever_it_is_called() {
    let world = changed_repository();
    let names = ["staged", "uncommitted", "branch"];
    for name in names {
        let refused = cowrite(&world, &["review", "--base", name]).exits(2);
        assert_contains!(refused.stderr, "is no branch or commit");
        git(&world, &["branch", name]);
    }
    commit(&world);

    for name in names {
        world.model.script([Reply::text("Findings: 0")]);
        cowrite(&world, &["review", "--base", name]).exits(0);
        let asked = world.model.last_request().user_text();
        assert_contains!(asked, &format!("changes since `{name}`"));
        assert_contains!(asked, "+    return max(items)");
    }
}

#[test]
fn a_review_that_did_not_happen_or_cannot_be_read_never_passes() {
    cowrite(&World::new(), &["review"]).exits(2);
    let world = changed_repository();
    for base in ["nowhere", ""] {
        cowrite(&world, &["review", "--base", base]).exits(2);
    }
    world.model.script([Reply::status(500, "on fire")]);
    cowrite(&world, &["review"]).exits(4);

    let miscounted = || Reply::text("Line 2 is badly wrong.\nFindings: 1");
    world.model.script([miscounted(), Reply::text("Looks fine, mostly.")]);
    assert_eq!(
        cowrite(&world, &["review", "--json"]).exits(4).json("ReviewOutput")["passed"],
        false
    );

    world.model.script([miscounted(), Reply::text("No findings.")]);
    cowrite(&world, &["review"]).exits(0);
}

#[cfg(unix)]
#[test]
fn a_review_that_a_hook_holds_back_fails_without_asking_the_model() {
    let world = changed_repository();
    world.configure("[[hooks.prompt]]\ncommand = 'if grep -q prices.py; then exit 2; fi'");
    cowrite(&world, &["review"]).exits(3);
    cowrite(&world, &["run", "/review"]).exits(3);
    assert!(world.model.requests().is_empty());
}

#[test]
fn a_review_changes_nothing_whatever_the_usual_mode() {
    let world = changed_repository().with_env("COWRITE_MODE", "accept-edits");
    world.write(".env", "KEY=1\n");
    world.model.script([
        Reply::call("write_file", json!({"path": "made", "content": ""})),
        Reply::call("read_file", json!({"path": ".env"})),
        Reply::text("Findings: 0"),
    ]);

    assert_contains!(cowrite(&world, &["review"]).exits(0).stderr, "denied: Read .env");
    assert!(!world.path("made").exists());
}

#[test]
fn the_manual_s_ci_step_fails_on_a_finding_and_passes_without() {
    let manual = include_str!("../../docs/scripting.md");
    let step = manual.split_once("        run: |\n").unwrap().1.split_once("```").unwrap().0;
    let world = changed_repository();
    git(&world, &["update-ref", "refs/remotes/origin/main", "HEAD"]);
    commit(&world);
    let inherited = std::env::var("PATH").unwrap();
    let path = format!("{}:{inherited}", binary().parent().unwrap().display());

    for (review, code) in [("`prices.py:2` (high): wrong.\nFindings: 1", 1), ("Findings: 0", 0)] {
        world.model.script([Reply::text(review)]);
        let mut bash = world.command("bash");
        bash.args(["-e", "-c", step]).env("PATH", &path).env("GITHUB_BASE_REF", "main");
        let output = bash.env("GITHUB_STEP_SUMMARY", world.path("../summary")).output().unwrap();

        assert_eq!(output.status.code(), Some(code), "{output:?}");
        assert_contains!(world.read("../summary"), review);
        assert_contains!(world.model.last_request().user_text(), "+    return max(items)");
    }
}
