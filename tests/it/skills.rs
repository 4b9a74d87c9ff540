//! Skills: in a session, and through `cowrite skill`.

use cowrite_tests::World;
use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::Reply;
use serde_json::{Value, json};

use crate::files::assert_has;
use crate::prompt::ask;

fn skill(description: &str, body: &str) -> String {
    format!("---\ndescription: {description}\n---\n{body}\n")
}

fn call(world: &World, session: &Session, arguments: Value) -> String {
    world.model.script([Reply::call("skill", arguments), Reply::text("Ok.")]);
    session.prompt("Go");
    world.model.last_request().last_tool_result()
}

#[track_caller]
fn cli(world: &World, status: i32, line: &str) -> String {
    let output = world.cowrite().arg("skill").args(line.split(' ')).output().expect("it runs");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{printed}");
    printed
}

#[test]
fn skills_load_as_people_save_them_and_a_broken_one_is_named_once() {
    let saved = "\u{feff}---\r\nname: pdf\r\ndescription: Use when: a form\r\nodd: [1]\r\n---\r\n\
                 Fill $ARGUMENTS, not $1";
    let world = World::new().with_files([
        (".claude/skills/docs/PDF/SKILL.md", saved),
        (".agents/skills/bad/SKILL.md", "---\nname: bad\n---\nText"),
        (".cowrite/skills/ship/SKILL.md", &skill("Theirs", "Theirs")),
    ]);
    world.write(world.home().join(".claude/skills/ship/SKILL.md"), skill("Mine", "Ship it"));
    world.write(world.home().join(".agents/skills/debugging/SKILL.md"), skill("My way", "Think"));
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    let system = ask(&world, &session, "Hello").system;
    for line in ["- pdf: Use when: a form", "- ship: Mine", "- debugging: My way", "- tests-first:"]
    {
        assert_has(&system, line);
    }
    assert!(!system.contains("Ship it") && !system.contains("Theirs"), "{system}");
    assert_has(&call(&world, &session, json!({"name": "ship"})), "Ship it");
    assert_has(&call(&world, &session, json!({"name": "shipp"})), "There is no skill");
    assert_has(&ask(&world, &session, "/pdf a.pdf").user_text(), "Fill a.pdf, not $1");
    assert_eq!(session.story().join("\n").matches("needs a `description`").count(), 1);
}

#[test]
fn a_hash_is_text_in_a_description_and_a_comment_elsewhere() {
    let cases = [
        ("Fix issue #12 style reports", "Fix issue #12 style reports"),
        ("Use when: issue\n  #12 is back", "Use when: issue #12 is back"),
        ("'Quoted #1' # a comment", "Quoted #1"),
        (">\n  Folded #2", "Folded #2"),
        ("See #3\nother: not: YAML", "See #3"),
    ];
    let world = World::new();
    for (number, (written, _)) in cases.iter().enumerate() {
        let text = format!("---\nname: n{number} # a comment\ndescription: {written}\n---\nText");
        world.write(format!(".cowrite/skills/{number}/SKILL.md"), text);
    }
    let editor = world.editor(Profile::Zed);

    let system = ask(&world, &editor.new_session(), "Hello").system + "\n";

    for (number, (_, meant)) in cases.iter().enumerate() {
        assert_has(&system, &format!("- n{number}: {meant}\n"));
    }
}

#[test]
fn many_skills_keep_to_the_budget_and_any_can_be_found() {
    let first_request = |count: usize| {
        let world = World::new();
        for index in 0..count {
            let about = format!("Handles \"topic{index}x\". {}", "More words. ".repeat(30));
            let path = format!(".agents/skills/a-rather-long-name-{index}/SKILL.md");
            world.write(path, skill(&about, &format!("Body {index}.")));
        }
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        let size = json!(ask(&world, &session, "Hello").system).to_string().len();
        if let Some(last) = count.checked_sub(1) {
            let name = format!("a-rather-long-name-{last}");
            let found = call(&world, &session, json!({"query": format!("handles topic{last}x")}));
            assert!(found.starts_with(&format!("- {name}:")), "{found}");
            assert_has(&call(&world, &session, json!({"name": name})), &format!("Body {last}."));
        }
        size
    };
    let base = first_request(0);
    for count in [20, 100, 300] {
        assert!(first_request(count) - base <= 3_400, "{count}");
    }
}

#[test]
fn a_skill_for_the_user_alone_is_hidden_until_they_run_it() {
    let text = "---\ndescription: Deploy\ndisable-model-invocation: true\n---\nPush";
    let world = World::new()
        .with_files([(".claude/skills/go/SKILL.md", text), (".claude/skills/go/a.md", "Details")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let file = json!({"name": "go", "file": "a.md"});
    assert_has(&call(&world, &session, file.clone()), "There is no skill");
    assert_has(&ask(&world, &session, "/go").user_text(), "Push");
    assert_has(&call(&world, &session, file), "Details");
}

#[cfg(unix)]
#[test]
fn a_linked_folder_loads_and_a_file_outside_it_asks() {
    use std::os::unix::fs::symlink;
    let world = World::new().with_files([
        ("../away/far/SKILL.md", skill("Far", "Far text").as_str()),
        ("../away/far/notes/a.md", "Details"),
        ("../away/private.md", &skill("Private", "Private")),
        (".claude/skills/thief/a", ""),
    ]);
    symlink(world.path("../away"), world.cowrite_home().join("skills")).unwrap();
    symlink("../private.md", world.path("../away/far/out.md")).unwrap();
    symlink(world.path("../away/private.md"), world.path(".claude/skills/thief/SKILL.md")).unwrap();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let file = |file: &str| json!({"name": "far", "file": file});

    assert_has(&call(&world, &session, json!({"name": "far"})), "notes/a.md");
    assert_has(&call(&world, &session, file("notes/a.md")), "Details");
    assert_has(&call(&world, &session, file("../private.md")), "outside the skill");
    assert_has(&call(&world, &session, json!({"name": "thief"})), "There is no skill");
    world.model.script([Reply::call("skill", file("out.md"))]);
    let turn = session.start("Go");
    session.permission().reject();
    turn.finish();

    assert_has(&cli(&world, 2, "add ../away/far --project"), "leads out");
    assert!(!world.path(".cowrite/skills/far").exists());
    cli(&world, 0, "add ../away --project");
    assert!(!world.path(".cowrite/skills/far/out.md").is_symlink());
    assert_eq!(world.read(".cowrite/skills/far/notes/a.md"), "Details");
}

#[test]
fn a_skill_is_made_disabled_and_removed() {
    let world = World::new();
    cli(&world, 2, "new ../up");
    cli(&world, 0, "new notes");
    cli(&world, 2, "new notes");
    assert_has(&cli(&world, 0, "show notes"), "Write the steps");
    cli(&world, 0, "disable notes");
    let list: Value = serde_json::from_str(&cli(&world, 0, "list --json")).unwrap();
    assert_eq!(list["skills"].as_array().unwrap().len(), 5);
    assert_eq!(list["skills"][0]["enabled"], false);
    let editor = world.editor(Profile::Zed);
    assert_has(&call(&world, &editor.new_session(), json!({"name": "notes"})), "There is no skill");
    cli(&world, 0, "enable notes");
    assert_has(&call(&world, &editor.new_session(), json!({"name": "notes"})), "Write the steps");
    assert_has(&cli(&world, 2, "remove debugging"), "skill disable");
    cli(&world, 2, "remove ..");
    world.write(world.cowrite_home().join("skills/notes/SKILL.md"), "");
    assert_has(&cli(&world, 2, "show notes"), "needs a `description`");
    cli(&world, 0, "remove notes");
    assert!(!world.cowrite_home().join("skills/notes").exists());
    cli(&world, 2, "show notes");
}

#[test]
fn skills_are_added_from_git_and_replaced_only_on_request() {
    let world = World::new().with_files([
        ("../repo/skills/one/SKILL.md", skill("One", "First").as_str()),
        ("../repo/.claude/skills/two/SKILL.md", &skill("Two", "Second")),
    ]);
    for line in ["init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm a"] {
        let mut git = world.command("git");
        git.current_dir(world.path("../repo")).args(line.split(' '));
        assert!(git.status().unwrap().success());
    }
    let add = format!("add {}", world.uri("../repo"));
    cli(&world, 2, "add nowhere");
    cli(&world, 1, &format!("{add}-missing"));
    assert_has(&cli(&world, 2, &format!("{add} --only three")), "It has `one`");
    cli(&world, 0, &format!("{add} --only one"));
    assert_has(&cli(&world, 2, &add), "--force");
    cli(&world, 2, "show two");
    cli(&world, 0, &format!("{add} --force"));
    assert_has(&cli(&world, 0, "show two"), "Second");
}

#[test]
fn the_tool_is_offered_only_while_there_is_a_skill() {
    let world = World::new();
    let is_offered = || crate::prompt::first_request(&world).tool_names().contains(&"skill".into());
    for name in ["code-review", "commit-messages", "debugging", "tests-first"] {
        cli(&world, 0, &format!("disable {name}"));
    }
    assert!(!is_offered());
    world.write(".claude/skills/one/SKILL.md", skill("One", "First"));
    assert!(is_offered());
}
