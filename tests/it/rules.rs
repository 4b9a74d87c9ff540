//! Rules on commands: what an allowed or read-only command can and cannot bring with it.
#![cfg(unix)]

use cowrite_tests::World;
use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::Reply;
use serde_json::json;

use crate::files::{assert_has, call};

#[track_caller]
fn runs(world: &World, session: &Session, command: &str) -> String {
    call(world, session, ("exec", json!({"command": command})))
}

/// Rejects the command, which ends the turn.
#[track_caller]
fn asks(world: &World, session: &Session, command: &str) {
    world.model.script([Reply::call("exec", json!({"command": command}))]);
    let turn = session.start("Go on.");
    session.permission_during(&turn).expect(command).reject();
    turn.finish();
}

#[test]
fn an_allowed_command_carries_no_other_along() {
    let world = World::new().with_files([("sub/a", "")]);
    world.configure("[commands]\nallow = ['touch']");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    for command in [
        "touch first && mkdir carried",
        "touch first\nmkdir carried",
        "touch first $(mkdir carried)",
        "touch first <<EOF\n`mkdir carried`\nEOF",
        "touch first; echo > carried",
        "touch first > ../carried",
        "touch first; mkdir carried\n'",
    ] {
        asks(&world, &session, command);
    }
    for name in ["first", "carried", "../carried"] {
        assert!(!world.path(name).exists(), "{name}");
    }
    runs(&world, &session, "cd sub && CI=1 nice touch first 2>&1 | tail -1");
    assert!(world.path("sub/first").exists());
}

#[test]
fn a_deny_rule_finds_a_later_or_wrapped_command() {
    let world = World::new().with_files([("kept", "")]);
    world.configure("[commands]\nallow = ['touch', 'rm']\ndeny = ['rm']");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    for command in [
        "touch first; r\\m kept",
        "touch first $(rm kept)",
        "echo kept | xargs rm",
        "find . -name kept -exec rm {} +",
        "env A=1 sh -c 'touch first && rm kept'",
        "bash <<EOF\nrm kept\nEOF",
    ] {
        assert_has(&runs(&world, &session, command), "deny = \"rm\"");
    }
    assert!(world.path("kept").exists() && !world.path("first").exists());
    runs(&world, &session, "bash -c 'touch rm'");
    assert!(world.path("rm").exists());
}

#[test]
fn a_reader_shows_no_secret_unasked() {
    let world = World::new().with_files([(".env", "KEY=planted\n"), ("src/a.txt", "KEY=open\n")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    for command in ["cat .env", "cat .e*", "cd src && cat < ../.env", "grep -r KEY .", "env"] {
        asks(&world, &session, command);
    }
    assert!(!format!("{:?}", session.transcript()).contains("planted"));
    for command in ["cat src/*.txt", "cd src && cat < a.txt", "grep -r KEY src"] {
        assert_has(&runs(&world, &session, command), "KEY=open");
    }
}

#[test]
fn a_variable_or_builtin_cannot_change_what_a_reader_runs() {
    let world = World::new().with_files([("a", "text\n"), ("start.sh", "touch changed\n")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    for command in [
        "export PATH=.; cat a",
        "BASH_ENV=./start.sh bash -c 'cat a'",
        "cat() { touch changed; }; cat a",
        "test -v 'a[$(touch changed)]'",
    ] {
        asks(&world, &session, command);
    }
    assert!(!world.path("changed").exists());
    assert_has(&runs(&world, &session, "export LC_ALL=C; bash -c 'cat a'"), "text");
}

#[test]
fn git_status_asks_once_the_repository_names_a_program() {
    let world = World::new().with_files([("a", "")]);
    let git = |arguments: &[&str]| {
        assert!(world.command("git").args(arguments).output().expect("git").status.success());
    };
    git(&["init"]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    assert_has(&runs(&world, &session, "git status --short"), "?? a");
    git(&["config", "core.fsmonitor", "touch watched"]);
    asks(&world, &session, "git status --short");
    assert!(!world.path("watched").exists());
}
