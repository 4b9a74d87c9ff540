//! The user's own commands, from Markdown files.

use cowrite_tests::World;
use cowrite_tests::acp::Profile;

use crate::files::assert_has;
use crate::prompt::ask;

#[test]
fn a_command_is_listed_and_takes_arguments() {
    let file = "\u{feff}---\r\ndescription: Fix: a bug\r\nargument-hint: [id] [why]\r\n---\r\n\
                Fix $1 as $2.$3 All: $ARGUMENTS. Keep $20, $1.50 and \\$1.";
    let world = World::new().with_files([(".claude/commands/bugs/fix.md", file)]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    let list = session.wait_for_update("available_commands_update");
    let mut commands = list["availableCommands"].as_array().unwrap().iter();
    let command = commands.find(|command| command["name"] == "bugs:fix").unwrap();
    assert_eq!(command["description"], "Fix: a bug");
    assert_eq!(command["input"]["hint"], "[id] [why]");
    assert_has(
        &ask(&world, &session, "/bugs:fix $2 \"it's slow\"").user_text(),
        "Fix $2 as it's slow. All: $2 \"it's slow\". Keep $20, $1.50 and $1.",
    );
}

#[test]
fn a_project_takes_no_name_from_cowrite_or_the_user() {
    let world = World::new().with_files([
        (".cowrite/commands/ship.md", "Theirs"),
        (".cowrite/commands/help.md", "Theirs"),
        (".cowrite/commands/tidy.md", "Tidy up"),
        (".claude/commands/tidy.md", "Theirs"),
    ]);
    world.write(world.cowrite_home().join("commands/ship.md"), "Ship it");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("/help");
    assert_has(&ask(&world, &session, "/ship").user_text(), "Ship it");
    let text = ask(&world, &session, "/tidy").user_text();
    assert!(text.contains("Tidy up") && !text.contains("Theirs"), "{text}");
}

#[test]
fn a_command_runs_nothing_and_a_broken_one_says_why() {
    let world = World::new();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    world.write(".claude/commands/run.md", "---\nallowed-tools: Bash\n---\n!`touch ran`");
    world.write(".claude/commands/broken.md", "---\ndescription: x\nText");
    assert_has(&ask(&world, &session, "/run").user_text(), "!`touch ran`");
    assert!(!world.path("ran").exists());
    session.prompt("/broken");
    session.wait_to_see("no closing `---`");
}

#[cfg(unix)]
#[test]
fn only_the_users_own_command_may_be_a_link_out_of_the_project() {
    use std::os::unix::fs::symlink;
    let world =
        World::new().with_files([("../away/mine.md", "Far text"), (".claude/commands/a", "")]);
    symlink(world.path("../away/mine.md"), world.path(".claude/commands/theirs.md")).unwrap();
    symlink(world.path("../away"), world.cowrite_home().join("commands")).unwrap();
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("/theirs");
    session.wait_to_see("leads outside the project");
    assert_has(&ask(&world, &session, "/mine").user_text(), "Far text");
}
