//! Commands that the user types into the panel. None of them asks the model.

use cowrite_tests::World;
use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use serde_json::json;

/// JetBrains hangs if the list precedes the `session/new` reply, and Zed drops it just after.
#[test]
fn every_editor_gets_the_list_and_each_listed_command_works() {
    for profile in Profile::ALL {
        let world = World::new();
        let editor = world.editor(profile);
        let session = editor.new_session();

        let list = session.wait_for_update("available_commands_update");

        let commands = list["availableCommands"].as_array().unwrap();
        assert!(commands.iter().any(|command| command["name"] == "help"), "{list}");
        // These are prompts for the model.
        let prompts = ["init", "code-review", "commit-messages", "debugging", "tests-first"];
        let commands: Vec<_> = commands
            .iter()
            .filter(|command| !prompts.iter().any(|name| command["name"] == *name))
            .collect();
        for command in &commands {
            session.prompt(&format!("/{}", command["name"].as_str().unwrap()));
        }
        assert_eq!(session.story().len(), 2 * commands.len());
    }
}

#[test]
fn a_command_may_follow_the_context_that_an_editor_adds() {
    let world = World::new();
    let editor = world.editor(Profile::CodeCompanion);
    let session = editor.new_session();

    let context = json!({"type": "text", "text": "Sharing the following file as context: a.txt"});
    session.start_with(json!([context, {"type": "text", "text": "/mode plan"}])).finish();

    assert_eq!(session.option("mode"), "plan");
}

#[test]
fn a_path_is_not_a_command() {
    let world = World::new();
    world.model.script([Reply::text("A folder.")]);

    world.editor(Profile::Zed).new_session().prompt("/usr/lib is what?");

    assert_eq!(world.model.last_request().user_text(), "/usr/lib is what?");
}
