//! The system prompt and the starting context.

use cowrite_tests::World;
use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::{Reply, Request};
use serde_json::json;

use crate::files::{assert_has, call};

/// The request that this prompt leads to.
#[track_caller]
pub(crate) fn ask(world: &World, session: &Session, prompt: &str) -> Request {
    world.model.script([Reply::text("Hello.")]);
    session.prompt(prompt);
    world.model.last_request()
}

#[track_caller]
pub(crate) fn first_request(world: &World) -> Request {
    let editor = world.editor(Profile::Zed);
    ask(world, &editor.new_session(), "hi")
}

#[test]
fn the_first_request_is_small_and_names_the_project() {
    let manifest = "[package]\nname = 'shop'\ndescription = 'Sells things'\n";
    let world = World::new().with_files([("Cargo.toml", manifest), ("src/lib.rs", "")]);
    let git = world.command("git").args(["init", "-qb", "trunk"]).arg(world.project()).status();
    assert!(git.unwrap().success());

    let request = first_request(&world);

    let lines = "Project: shop (Sells things)\nManifests: Cargo.toml\nFolders: src\n";
    assert_has(&request.system, lines);
    assert_has(&request.system, "Git at the start: branch trunk");
    let size = request.body.to_string().len();
    println!("The first request has {size} bytes, the system prompt {}.", request.system.len());
    assert!(size <= 15_000, "{size}");
    assert!(request.system.len() <= 1_800, "{}", request.system);
}

#[test]
fn a_worktree_in_mid_merge_and_a_detached_head_are_named() {
    let world = World::new().with_files([
        (".git", "gitdir: ../kept\n"),
        ("../kept/HEAD", "ref: refs/heads/fix/tax\n"),
        ("../kept/MERGE_HEAD", ""),
    ]);
    assert_has(&first_request(&world).system, "Git at the start: branch fix/tax, in mid-merge");
    world.write("../kept/HEAD", "3f".repeat(20));
    assert_has(&first_request(&world).system, "Git at the start: a detached HEAD, in mid-merge");
}

#[test]
fn a_sprawling_project_gets_as_few_lines() {
    let manifest = json!({"name": "big", "description": "é word\n".repeat(5000)}).to_string();
    let world = World::new().with_files([("package.json", &*manifest)]);
    (0..100).for_each(|number| world.write(format!("part-{number}/a"), ""));
    let system = first_request(&world).system;
    assert_has(&system, "and 88 more");
    assert!(system.len() <= 1_800, "{system}");
}

#[test]
fn the_graph_is_described_only_once_it_is_built() {
    let world = World::new().with_files([("a.py", "def f(): pass\n")]);
    let editor = world.editor(Profile::Zed);
    call(&world, &editor.new_session(), ("graph_query", json!({"op": "overview"})));
    assert!(!world.model.requests()[0].system.contains("Files in the graph"));
    assert_has(&ask(&world, &editor.new_session(), "hi").system, "Files in the graph: 1 .py");
}

#[test]
fn the_user_extends_or_replaces_the_prompt() {
    for (key, keeps_role) in [("append", true), ("replace", false)] {
        let world = World::new();
        world.configure(&format!("[prompt]\n{key} = 'Speak French.'"));
        let system = first_request(&world).system;
        assert_has(&system, "Speak French.");
        assert_has(&system, "Working folder:");
        assert_eq!(system.contains("You are Cowrite"), keeps_role);
    }
}

#[test]
fn chat_mode_tells_nothing_of_the_project() {
    let files = [("AGENTS.md", "Use tabs."), ("package.json", r#"{"name": "shop"}"#)];
    let world = World::new().with_files(files).with_env("COWRITE_MODE", "chat");
    let body = first_request(&world).body.to_string();
    assert!(!body.contains("Use tabs.") && !body.contains("shop"), "{body}");
}
