//! `cowrite plugin`: one folder that comes and goes as a unit, and only once the user agrees.
#![cfg(unix)]

use std::fs::File;

use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

const MANIFEST: &str = r#"allow_unrestricted = true
[[hooks.prompt]]
command = 'sh "$COWRITE_PLUGIN_ROOT/hook.sh"'"#;

fn world() -> World {
    let servers =
        json!({"mcpServers": {"db": {"command": "${CLAUDE_PLUGIN_ROOT}/db", "disabled": true}}});
    World::new().with_files([
        ("../kit/plugin.toml", MANIFEST),
        ("../kit/hook.sh", "touch ran; echo From the hook"),
        ("../kit/.mcp.json", &servers.to_string()),
        ("../kit/commands/ship.md", "Ship it carefully"),
        ("../kit/agents/auditor.md", "---\ndescription: Audits\n---\nAudit"),
        ("../kit/skills/knots/SKILL.md", "---\nname: knots\ndescription: Ties\n---\nTie"),
    ])
}

/// The exit status, and all that was printed.
fn plugin(world: &World, arguments: &str, typed: &str) -> (i32, String) {
    world.write("../typed", typed);
    let mut command = world.cowrite();
    command.stdin(File::open(world.path("../typed")).expect("it was just written"));
    let output = command.arg("plugin").args(arguments.split(' ')).output().expect("it runs");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    (output.status.code().expect("it exits"), printed)
}

fn stored(world: &World) -> usize {
    std::fs::read_dir(world.cowrite_home().join("plugins")).map_or(0, Iterator::count)
}

#[test]
fn adding_shows_what_would_run_and_asks_first() {
    let world = world();
    for (typed, is_installed) in [("", false), ("n\n", false), ("y\n", true)] {
        let (status, printed) = plugin(&world, "add ../kit", typed);
        for part in ["hook prompt:", "/hook.sh", "server db:", "`allow_unrestricted` is ignored"] {
            assert_contains!(printed, part);
        }
        assert_eq!((status == 0, stored(&world)), (is_installed, usize::from(is_installed)));
    }
    assert!(!world.path("ran").exists());
    let listed: Value = serde_json::from_str(&plugin(&world, "list --json", "").1).unwrap();
    let parts = ["name", "skills", "commands", "agents"].map(|key| &listed[0][key]);
    assert_eq!(json!(parts), json!(["kit", ["knots"], ["ship"], ["auditor"]]));
}

#[test]
fn a_plugin_from_git_comes_and_goes_as_a_unit() {
    let world = world();
    for line in ["init -q", "add .", "-c user.name=T -c user.email=t@t.invalid commit -qm A"] {
        let mut git = world.command("git");
        assert!(
            git.current_dir(world.path("../kit")).args(line.split(' ')).status().unwrap().success()
        );
    }
    let add = format!("add {} --yes", world.uri("../kit"));
    for (arguments, prompt, is_there) in [(&*add, "/ship", true), ("remove kit", "Hi", false)] {
        assert_eq!(plugin(&world, arguments, "").0, 0);
        world.model.script([Reply::text("Done")]);
        world.editor(Profile::Zed).new_session().prompt(prompt);
        let request = world.model.last_request();
        let told = format!("{}{}", request.system, request.user_text());
        for part in ["Ship it carefully", "From the hook", "auditor", "knots"] {
            assert_eq!(told.contains(part), is_there, "{part}");
        }
    }
    assert_eq!(stored(&world), 0);
}

#[test]
fn bad_requests_are_explained_and_change_nothing() {
    let world =
        world().with_files([("../empty/a.txt", ""), ("../broken/plugin.toml", "\nhooks = 3")]);
    plugin(&world, "add ../kit --yes", "");
    for (arguments, problem) in [
        ("add ../kit -y", "installed already"),
        ("add ../kit -y --name ../out", "cannot name a plugin"),
        ("add ../empty -y", "is no plugin"),
        ("add ../broken -y", "broken/plugin.toml:2"),
        ("add ../missing -y", "missing"),
        ("remove ..", "There is no plugin"),
    ] {
        let (status, printed) = plugin(&world, arguments, "");
        assert_contains!(printed, problem);
        assert_eq!((status, stored(&world)), (2, 1), "{arguments}");
    }
}
