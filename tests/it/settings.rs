//! Settings as an editor's user meets them.

use cowrite_tests::acp::Profile;
use cowrite_tests::{World, assert_contains};
use serde_json::json;

const PROJECT_FILE: &str = ".cowrite/config.toml";

#[test]
fn the_project_overrides_the_user_and_the_environment_overrides_both() {
    let world = World::new().with_files([(PROJECT_FILE, "model = 'claude/large'\nmode = 'plan'")]);
    let chosen = |world: &World| {
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        [session.option("model"), session.option("mode")]
    };
    assert_eq!(chosen(&world), ["chat/small", "plan"]);
    assert!(world.cowrite().arg("trust").output().unwrap().status.success());
    assert_eq!(chosen(&world), ["claude/large", "plan"]);
    let world =
        world.with_env("COWRITE_MODEL", "chat/large").with_env("COWRITE_MODE", "accept-edits");
    assert_eq!(chosen(&world), ["chat/large", "accept-edits"]);
}

#[test]
fn a_bad_file_is_named_and_can_be_mended_without_a_restart() {
    let world = World::new();
    world.replace_config("\nmode = 'yolo'");
    let editor = world.editor(Profile::Zed);
    let params = json!({"cwd": world.project(), "mcpServers": []});
    assert_contains!(
        editor.request("session/new", params).error().message,
        "config.toml:2: `mode`"
    );

    world.configure("");
    assert_eq!(editor.new_session().option("model"), "chat/small");
}
