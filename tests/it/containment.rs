//! No path leaves the project unasked. Each way out is tried beside a twin that stays inside.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;

use cowrite_tests::World;
use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::Reply;
use serde_json::{Value, json};

use crate::files::{assert_has, call, call_while, edit, read, write};

fn world() -> World {
    let world = World::new().with_files([("sub/a", "public\n"), ("../away/a", "classified\n")]);
    for (link, target) in [
        ("out", "../away"),
        ("in", "sub"),
        ("file-out", "../away/a"),
        ("file-in", "sub/a"),
        ("dangling-out", "../away/new"),
        ("dangling-in", "sub/new"),
    ] {
        symlink(target, world.path(link)).expect("a link");
    }
    world
}

/// The call must ask. The user says no, which ends the turn.
#[track_caller]
fn reject(world: &World, session: &Session, (tool, arguments): (&str, Value)) {
    world.model.script([Reply::call(tool, arguments)]);
    let turn = session.start("Go on.");
    session.permission().reject();
    turn.finish();
}

#[test]
fn every_reading_tool_asks_before_it_leaves() {
    let world = world();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let calls = |folder: &str| {
        [
            (read(&format!("{folder}/a")), "public"),
            (("list_dir", json!({"path": folder})), "a"),
            (("glob", json!({"pattern": format!("{folder}/*")})), "sub/a"),
            (("grep", json!({"pattern": ".", "path": folder})), "public"),
            (("exec", json!({"command": format!("cat '{folder}/a'")})), "public"),
            (("exec", json!({"command": "cat a", "cwd": folder})), "public"),
        ]
    };
    let absolute = |path| world.path(path).display().to_string();
    for (outside, inside) in [
        ("../away", "sub/../sub"),
        ("out", "in"),
        ("out/../away", "in/../sub"),
        (&*absolute("../away"), &*absolute("sub")),
    ] {
        for ((leaving, _), (staying, expected)) in calls(outside).into_iter().zip(calls(inside)) {
            reject(&world, &session, leaving);
            assert_has(&call(&world, &session, staying), expected);
        }
    }
    reject(&world, &session, read("file-out"));
    assert_has(&call(&world, &session, read("file-in")), "public");
    assert!(!world.model.last_request().tool_results().concat().contains("classified"));

    let allowed = call_while(&world, &session, read("file-out"), || session.permission().allow());
    assert_has(&allowed, "classified");
}

#[test]
fn searches_do_not_follow_links() {
    let world = world();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    assert_eq!(call(&world, &session, ("grep", json!({"pattern": "."}))), "sub/a:1:public");
    assert_eq!(call(&world, &session, ("glob", json!({"pattern": "*/a"}))), "sub/a");
    let climbing = call(&world, &session, ("glob", json!({"pattern": "*/../../away/*"})));
    assert_eq!(climbing, "No files match.");
}

#[test]
fn a_write_that_leaves_asks_even_when_edits_are_accepted() {
    let world = world();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("mode", "accept-edits");
    for path in ["../away/new", "out/new", "dangling-out", "missing/../out/new", "~/new"] {
        reject(&world, &session, write(path, "x"));
    }
    reject(&world, &session, edit("file-out", "classified", "x"));
    assert!(!world.path("../away/new").exists() && !world.home().join("new").exists());
    assert_eq!(world.read("../away/a"), "classified\n");

    for path in ["sub/../sub/new", "in/new", "dangling-in", "missing/../in/new"] {
        call(&world, &session, write(path, path));
        assert_eq!(world.read("sub/new"), path);
    }
    call_while(&world, &session, write("out/new", "x"), || session.permission().allow());
    assert_eq!(world.read("../away/new"), "x");
}

#[test]
fn a_link_swapped_in_during_the_approval_stops_the_effect() {
    let effects = [
        write("sub/new", "x"),
        edit("sub/a", "\n", "!\n"),
        ("exec", json!({"command": "touch new", "cwd": "sub"})),
    ];
    for profile in [Profile::Zed, Profile::Plain] {
        for effect in effects.clone() {
            let world = world();
            let editor = world.editor(profile);
            let session = editor.new_session();
            let result = call_while(&world, &session, effect, || {
                let permission = session.permission();
                fs::rename(world.path("sub"), world.path("moved")).unwrap();
                symlink("../away", world.path("sub")).unwrap();
                permission.allow();
            });
            assert_has(&result, "now leads somewhere else");
            assert_eq!(world.read("../away/a"), "classified\n");
            assert!(!world.path("../away/new").exists());
        }
    }
}

#[test]
fn one_package_of_a_monorepo_reads_its_siblings_but_asks_to_write_them() {
    let world = World::new().with_files([(".git/HEAD", ""), ("app/a", "a\n"), ("lib/b", "b\n")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session_with(json!({"cwd": world.path("app")}));
    session.set("mode", "accept-edits");
    assert_eq!(call(&world, &session, read("../lib/b")), "1\tb\n");
    reject(&world, &session, edit("../lib/b", "b", "B"));
    call(&world, &session, edit("a", "a", "A"));
    assert_eq!((world.read("app/a"), world.read("lib/b")), ("A\n".into(), "b\n".into()));
}
