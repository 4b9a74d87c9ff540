//! Standing permissions: "always", `[tools]`, `unrestricted`, and the commands that list them.

use cowrite_tests::acp::{Permission, Profile, Session};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

fn exec(command: &str) -> Reply {
    Reply::call("exec", json!({"command": command}))
}

fn write(path: &str) -> Reply {
    Reply::call("write_file", json!({"path": path, "content": "new\n"}))
}

fn read(path: &str) -> Reply {
    Reply::call("read_file", json!({"path": path}))
}

/// Runs a turn of one call, and says whether that asked. If so, `answer` answers.
fn asks(world: &World, session: &Session, call: Reply, answer: fn(Permission)) -> bool {
    world.model.script([call, Reply::text("Done.")]);
    let turn = session.start("Go");
    let asked = session.permission_during(&turn).map(answer).is_some();
    turn.finish();
    world.model.discard_script();
    asked
}

pub(crate) fn says(session: &Session, command: &str) -> String {
    session.prompt(command);
    session.story().pop().unwrap_or_default()
}

fn modes(session: &Session) -> Vec<Value> {
    let modes = session.opened["modes"]["availableModes"].as_array();
    modes.into_iter().flatten().map(|mode| mode["id"].clone()).collect()
}

#[test]
fn always_saves_the_rule_that_it_shows_for_this_project_alone() {
    let world = World::new().with_files([("../other/a.txt", "")]);
    let editor = world.editor(Profile::Plain);
    let always = |permission: Permission| {
        assert_eq!(
            permission.params["options"][1]["name"],
            "Always allow `git init` in this project"
        );
        permission.allow_always();
    };
    assert!(asks(&world, &editor.new_session(), exec("git init one"), always));
    editor.kill();

    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    assert!(!asks(&world, &session, exec("git init two"), Permission::reject));
    assert!(asks(&world, &session, exec("git init three && touch carried"), Permission::reject));
    let elsewhere = editor.new_session_with(json!({"cwd": world.path("../other")}));
    assert!(asks(&world, &elsewhere, exec("git init two"), Permission::reject));

    let mut names: Vec<_> =
        world.project().read_dir().unwrap().map(|it| it.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["one", "two"]);
}

#[test]
fn a_saved_rule_is_listed_explained_and_revoked() {
    let world = World::new();
    world.configure("[commands]\ndeny = ['git push']");
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    asks(&world, &session, exec("git init one"), Permission::allow_always);

    assert_contains!(
        says(&session, "/rules"),
        "- Deny: `git push`\n- Ask: none\n- Allow: none\n- Allow, saved for this project: `git init`"
    );
    assert_contains!(says(&session, "/permissions"), "may run commands that start with `git init`");
    assert_contains!(says(&session, "/rules explain git init x"), "That runs unasked. Each part");
    assert_contains!(
        says(&session, "/rules explain ls; git push"),
        "refused in this mode. It matches the deny rule `git push`"
    );
    assert_contains!(says(&session, "/rules revoke git push"), "has to be removed there");
    assert_contains!(says(&session, "/rules revoke git init"), "may no longer run");

    assert!(asks(&world, &session, exec("git init two"), Permission::reject));
    assert!(asks(&world, &editor.new_session(), exec("git init two"), Permission::reject));
}

#[test]
fn permissions_saved_in_format_1_hold_and_a_damaged_file_grants_nothing() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    asks(&world, &editor.new_session(), exec("git init one"), Permission::allow_always);
    let files = world.cowrite_home().join("permissions").read_dir().unwrap();
    let file =
        files.map(|it| it.unwrap().path()).find(|it| it.extension().unwrap() == "json").unwrap();

    let fixture = include_str!("../fixtures/permissions-v1.json");
    world.write(&file, fixture.replace("\"/project\"", &json!(world.project()).to_string()));
    let listed = says(&editor.new_session(), "/permissions");
    for subject in ["`cargo test`", "`/opt/library`", "`example.com`"] {
        assert_contains!(listed, subject);
    }

    world.write(&file, "{\"format\":1,");
    let session = editor.new_session();
    assert!(asks(&world, &session, exec("git init two"), Permission::reject));
    assert_contains!(session.story().join("\n"), "Cannot use the saved permissions");
}

#[test]
fn each_tool_can_be_allowed_asked_about_or_denied() {
    let world = World::new().with_files([("a.txt", "private\n")]);
    world.configure("[tools]\nwrite_file = 'allow'\nread_file = 'ask'\nexec = 'deny'");
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();

    assert!(!asks(&world, &session, write("b.txt"), Permission::reject));
    assert!(asks(&world, &session, write("../outside.txt"), Permission::reject));
    assert!(asks(&world, &session, read("a.txt"), Permission::reject));
    assert!(!asks(&world, &session, exec("touch ran"), Permission::allow));

    let request = world.model.last_request();
    assert!(!request.tool_names().contains(&"exec".into()));
    assert!(!request.tool_results().concat().contains("private"));
    assert_contains!(request.last_tool_result(), "set `exec` to deny");
    assert_eq!(
        ["b.txt", "../outside.txt", "ran"].map(|path| world.path(path).exists()),
        [true, false, false]
    );
    assert!(asks(&world, &session, read("a.txt"), Permission::allow));
    assert_contains!(world.model.last_request().last_tool_result(), "private");
}

#[test]
#[cfg(unix)]
fn the_rule_for_exec_holds_for_every_tool_that_runs_commands() {
    // The rule, whether it asks, and whether the command runs when any question is rejected.
    for (rule, is_asked, runs) in
        [("deny", false, false), ("ask", true, false), ("allow", false, true)]
    {
        let world = World::new();
        world.configure(&format!(
            "[tools]\nexec = '{rule}'\nverify = 'allow'\nprocess = 'allow'\n\
             [verify]\ntest = 'touch verify'"
        ));
        let editor = world.editor(Profile::Plain);
        let session = editor.new_session();
        let start = json!({"action": "start", "command": "touch process", "timeout_s": 60});

        for (tool, arguments) in [("verify", json!({"check": "test"})), ("process", start)] {
            let asked = asks(&world, &session, Reply::call(tool, arguments), Permission::reject);
            assert_eq!((asked, world.path(tool).exists()), (is_asked, runs), "{tool}, {rule}");
            let is_offered = world.model.last_request().tool_names().contains(&tool.into());
            assert_eq!(is_offered, rule != "deny", "{tool}, {rule}");
        }
    }
}

#[test]
fn a_rule_that_names_no_tool_gets_a_warning() {
    let world = World::new();
    world.configure(
        "[tools]\nBash = 'deny'\nweb_search = 'deny'\nskill = 'ask'\nmcp = 'ask'\nmcp__a = 'deny'",
    );
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();

    session.prompt("/status");

    let story = session.story().join("\n");
    assert_contains!(story, "`tools.Bash` in your settings. There is no tool `Bash`");
    assert_eq!(story.matches("There is no tool").count(), 1);
}

#[test]
fn reading_outside_the_project_asks_once_for_each_folder() {
    let files = [
        "../lib/a.rs",
        "../lib/b.rs",
        "../lib/deep/c.rs",
        "../lib/deep/er/d.rs",
        "../home/x",
        "../home/y",
    ];
    let world = World::new().with_files(files.map(|path| (path, "text\n")));
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();

    assert!(asks(&world, &session, read("../lib/a.rs"), Permission::allow));
    assert!(!asks(&world, &session, read("../lib/b.rs"), Permission::reject));
    assert!(asks(&world, &session, read("../lib/deep/c.rs"), Permission::allow_always));
    assert!(!asks(&world, &editor.new_session(), read("../lib/deep/er/d.rs"), Permission::reject));
    assert!(asks(&world, &session, write("../lib/deep/new.rs"), Permission::reject));
    assert!(asks(&world, &session, read("~/x"), Permission::allow));
    assert!(asks(&world, &session, read("~/y"), Permission::reject));
}

#[test]
fn settings_that_could_grant_rights_ask_even_when_edits_are_accepted() {
    for mode in ["accept-edits", "auto"] {
        let world = World::new();
        let own = world.path("tools/cowrite");
        std::fs::create_dir_all(&own).unwrap();
        std::fs::copy(world.cowrite_home().join("config.toml"), own.join("config.toml")).unwrap();
        let world = world.with_env("COWRITE_HOME", own);
        let editor = world.editor(Profile::Plain);
        let session = editor.new_session();
        session.set("mode", mode);

        for path in [
            ".cowrite/config.toml",
            ".mcp.json",
            ".git/hooks/pre-commit",
            ".VSCode/tasks.json",
            "tools/cowrite/permissions/x.json",
        ] {
            assert!(asks(&world, &session, write(path), Permission::reject), "{path}");
            assert!(!world.path(path).exists());
        }
        assert!(!asks(&world, &session, write("tools/config.toml"), Permission::reject));
    }
}

#[test]
fn a_change_to_the_settings_never_loosens_a_running_session() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    let running = editor.new_session();

    world.configure("[commands]\nallow = ['git init']");

    assert!(asks(&world, &running, exec("git init one"), Permission::reject));
    assert!(!asks(&world, &editor.new_session(), exec("git init one"), Permission::reject));
}

#[test]
fn unrestricted_must_be_enabled_and_then_asks_nothing_but_obeys_deny() {
    let world = World::new().with_env("COWRITE_MODE", "unrestricted");
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    assert_eq!(modes(&session), ["ask", "accept-edits", "auto", "plan", "chat"]);
    assert_eq!(session.option("mode"), "ask");
    assert_contains!(says(&session, "/mode unrestricted"), "allow_unrestricted = true");

    world.configure("allow_unrestricted = true\n[commands]\ndeny = ['mkdir']");
    let session = editor.new_session();
    for call in [write("../outside.txt"), exec("touch ../touched"), exec("mkdir denied")] {
        assert!(!asks(&world, &session, call, Permission::reject));
    }
    assert_eq!(
        ["../outside.txt", "../touched", "denied"].map(|path| world.path(path).exists()),
        [true, true, false]
    );
}

#[test]
fn auto_is_not_offered_in_the_home_folder() {
    let world = World::new().with_env("COWRITE_MODE", "auto");
    let editor = world.editor(Profile::Plain);

    let at_home = editor.new_session_with(json!({"cwd": world.home()}));

    assert_eq!(modes(&at_home), ["ask", "accept-edits", "plan", "chat"]);
    assert_eq!([at_home.option("mode"), editor.new_session().option("mode")], ["ask", "auto"]);
}
