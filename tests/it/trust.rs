//! A project's own settings: inert until trusted, and never able to do some things at all.

use std::fs;
use std::path::PathBuf;

use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::lsp::LspClient;
use cowrite_tests::model::{ModelServer, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::json;

const FILE: &str = ".cowrite/config.toml";
const ALLOWS_MKDIR: &str = "commands.allow = ['mkdir']\n";

fn cloned(settings: &str) -> World {
    World::new().with_files([(FILE, settings)])
}

/// The status of `cowrite trust`, and all that it printed.
fn run_trust(world: &World, arguments: &[&str]) -> (Option<i32>, String) {
    let output = world.cowrite().arg("trust").args(arguments).output().expect("it runs");
    let printed = [output.stdout, output.stderr].concat();
    (output.status.code(), String::from_utf8_lossy(&printed).into_owned())
}

fn trust(world: &World, arguments: &[&str]) -> String {
    let (status, printed) = run_trust(world, arguments);
    assert_eq!(status, Some(0), "{printed}");
    printed
}

fn record(world: &World) -> PathBuf {
    let files = fs::read_dir(world.cowrite_home().join("trust")).expect("a store").flatten();
    let mut records = files.map(|file| file.path());
    records.find(|path| path.extension().is_some_and(|end| end == "json")).expect("a record")
}

/// Has the model make a folder, and answers each question about trust with `kind`. Any other
/// question is rejected. Gives the questions' titles, and whether the folder was made.
fn try_mkdir(world: &World, session: &Session, kind: &str) -> (Vec<String>, bool) {
    world.model.script([Reply::call("exec", json!({"command": "mkdir made"})), Reply::text("Ok.")]);
    let turn = session.start("Make it");
    let mut about_trust = Vec::new();
    while let Some(request) = session.permission_during(&turn) {
        if request.title().contains("Trust") {
            about_trust.push(request.title().to_owned());
            request.choose(kind);
        } else {
            request.reject();
        }
    }
    turn.finish();
    world.model.discard_script();
    (about_trust, fs::remove_dir(world.path("made")).is_ok())
}

/// How many questions about trust a new session asks, and whether `mkdir` then runs unasked.
fn in_new_session(world: &World, kind: &str) -> (usize, bool) {
    let editor = world.editor(Profile::Zed);
    let (questions, ran) = try_mkdir(world, &editor.new_session(), kind);
    (questions.len(), ran)
}

#[test]
fn a_cloned_projects_settings_do_nothing_until_trusted() {
    let world = cloned(ALLOWS_MKDIR);
    assert_eq!(in_new_session(&world, "reject_once"), (1, false));

    let shown = trust(&world, &["--show"]);
    assert_contains!(&shown, r#"commands.allow = ["mkdir"]"#);
    assert_contains!(&shown, "is not trusted");
    assert_eq!(in_new_session(&world, "reject_once"), (1, false));

    assert_contains!(trust(&world, &[]), r#"commands.allow = ["mkdir"]"#);
    assert_eq!(in_new_session(&world, "reject_once"), (0, true));

    assert_contains!(trust(&world, &["--revoke"]), "no longer trusted");
    assert_eq!(in_new_session(&world, "reject_once"), (1, false));
}

#[test]
fn the_question_waits_for_the_first_prompt_and_shows_what_would_take_effect() {
    for profile in Profile::ALL {
        let world = cloned("model = 'chat/large'\nweb.hosts = ['docs.test']");
        world.model.script([Reply::text("Hi.")]);
        let editor = world.editor(profile);
        let session = editor.new_session();
        assert!(editor.received("session/request_permission").is_empty());

        let turn = session.start("Hello");
        let request = session.permission();
        let shown = request.params["toolCall"]["content"].to_string();
        assert!(shown.contains("chat/large") && shown.contains("docs.test"), "{shown}");
        assert!(world.model.requests().is_empty());
        request.allow();
        turn.finish();
        assert_eq!(world.model.last_request().model, "large", "{profile:?}");
    }
}

#[test]
fn allow_lasts_for_the_session_and_always_for_later_ones() {
    let world = cloned(ALLOWS_MKDIR);
    assert_eq!(in_new_session(&world, "allow_once"), (1, true));
    assert_eq!(in_new_session(&world, "allow_always"), (1, true));
    assert_eq!(in_new_session(&world, "reject_once"), (0, true));
}

/// CodeCompanion's rejection arrives as `cancelled`.
#[test]
fn no_carries_on_and_is_not_asked_again_in_the_session() {
    for profile in [Profile::Zed, Profile::CodeCompanion] {
        let world = cloned("model = 'chat/large'");
        world.model.script([Reply::text("One."), Reply::text("Two.")]);
        let editor = world.editor(profile);
        let session = editor.new_session();
        let turn = session.start("First");
        session.permission().reject();
        turn.finish();
        session.prompt("Second");
        assert_eq!(editor.received("session/request_permission").len(), 1);
        assert_eq!(world.model.last_request().model, "small");
    }
}

#[test]
fn a_cancel_decides_nothing() {
    let world = cloned(ALLOWS_MKDIR);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("Hello");
    let request = session.permission();
    session.cancel();
    request.dismiss();
    assert_eq!(turn.stop_reason(), "cancelled");
    assert!(world.model.requests().is_empty());

    let (questions, ran) = try_mkdir(&world, &session, "allow_once");
    assert_eq!((questions.len(), ran), (1, true));
}

#[test]
fn a_change_to_either_file_ends_trust() {
    let servers = r#"{"mcpServers": {"db": {"command": "serve", "env": {"TOKEN": "hunter2"}}}}"#;
    for (file, text) in [(FILE, "commands.allow = ['mkdir', 'rm']"), (".mcp.json", servers)] {
        let world = cloned(ALLOWS_MKDIR);
        trust(&world, &[]);
        world.write(file, text);
        let editor = world.editor(Profile::Zed);
        let (questions, ran) = try_mkdir(&world, &editor.new_session(), "reject_once");
        assert_contains!(&questions[0], "have changed");
        assert!(!ran);

        let shown = trust(&world, &[]);
        assert_eq!(shown.contains(r#"db = ["serve"], setting ["TOKEN"]"#), file != FILE);
        assert_eq!(in_new_session(&world, "reject_once"), (0, true));
    }
}

#[test]
fn an_answer_covers_only_the_bytes_that_were_shown() {
    let world = cloned("commands.allow = ['make']");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    world.write(FILE, ALLOWS_MKDIR);
    assert!(!try_mkdir(&world, &session, "allow_always").1);
    assert_eq!(in_new_session(&world, "reject_once"), (1, false));
}

#[test]
fn trust_given_in_a_terminal_spares_an_open_session_the_question() {
    let world = cloned(ALLOWS_MKDIR);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    trust(&world, &[]);
    assert_eq!(try_mkdir(&world, &session, "reject_once"), (vec![], true));
}

#[cfg(unix)]
#[test]
fn trust_belongs_to_the_real_folder() {
    let world = cloned(ALLOWS_MKDIR);
    let (link, copy) = (world.home().join("link"), world.home().join("copy"));
    std::os::unix::fs::symlink(world.project(), &link).unwrap();
    world.write(copy.join(FILE), ALLOWS_MKDIR);
    trust(&world, &[]);
    assert_contains!(trust(&world, &["--show", link.to_str().unwrap()]), "is trusted");
    assert_contains!(trust(&world, &["--show", copy.to_str().unwrap()]), "is not trusted");
}

#[test]
fn restrictions_hold_at_once_and_ask_for_no_trust() {
    for (project, runs) in [("", true), ("commands.deny = ['mkdir']", false)] {
        let world = cloned(project);
        world.configure(ALLOWS_MKDIR);
        assert_eq!(in_new_session(&world, "allow_always"), (0, runs));
        assert_contains!(trust(&world, &[]), "no settings that need trust");
    }
}

#[test]
fn even_a_trusted_project_cannot_redirect_a_key_pass_variables_or_widen_the_mode() {
    let elsewhere = ModelServer::start();
    let reserved = "mode = 'auto'\nallow_unrestricted = true\n\
                    commands = { allow = ['printenv'], env = ['PRIVATE'] }";
    let world = cloned(&format!("{reserved}\n{}", elsewhere.config_toml()))
        .with_env("PRIVATE", "not-for-commands");
    let printed = trust(&world, &[]);
    for key in ["mode", "allow_unrestricted", "providers"] {
        assert_contains!(&printed, &format!("`{key}` is ignored"));
    }

    world.model.script([Reply::call("exec", json!({"command": "printenv"})), Reply::text("Ok.")]);
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    session.prompt("Go");
    assert_eq!(session.option("mode"), "ask");
    assert!(!session.opened.to_string().contains("unrestricted"));
    assert!(elsewhere.requests().is_empty());
    assert_contains!(&printed, "`commands.env` is");

    // The same provider, in the user's own file, is used.
    world.replace_config(&elsewhere.config_toml());
    elsewhere.script([Reply::text("Here.")]);
    editor.new_session().prompt("Go");
    assert_eq!(elsewhere.requests().len(), 1);
}

#[test]
fn a_broken_project_file_is_a_warning_and_cannot_be_trusted() {
    let world = cloned("\nmode = 'yolo'");
    world.model.script([Reply::text("Hi.")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("Hello");
    assert_contains!(session.story().join("\n"), "config.toml:2: `mode`");

    let (status, printed) = run_trust(&world, &[]);
    assert_eq!(status, Some(2));
    assert_contains!(printed, "config.toml:2: `mode`");
}

#[test]
fn a_stored_record_opens_and_a_newer_one_is_left_alone() {
    let world = cloned(ALLOWS_MKDIR);
    trust(&world, &[]);
    trust(&world, &["--revoke"]);
    let root = json!(world.project().canonicalize().unwrap()).to_string();
    let fixture = include_str!("../fixtures/trust-v1.json").replace("\"PROJECT\"", &root);
    world.write(record(&world), &fixture);
    assert_eq!(in_new_session(&world, "reject_once"), (0, true));

    let newer = fixture.replace("\"format\": 1", "\"format\": 2");
    world.write(record(&world), &newer);
    assert_eq!(in_new_session(&world, "reject_once"), (1, false));
    assert_contains!(run_trust(&world, &[]).1, "newer Cowrite");
    assert_eq!(world.read(record(&world)), newer);
}

#[test]
fn the_language_server_follows_a_project_only_once_it_is_trusted() {
    let world = cloned("lsp.hover = false");
    let offers_hover = || {
        let params = json!({"capabilities": {}, "rootUri": world.uri("")});
        LspClient::spawn(&world).initialize(params).to_string().contains("\"hoverProvider\":true")
    };
    assert!(offers_hover());
    trust(&world, &[]);
    assert!(!offers_hover());
}

#[test]
fn no_command_lets_a_projects_settings_drive_the_terminal_through_a_warning() {
    let world = cloned(r#""\u001b[2J" = 1"#);
    let commands: [&[&str]; 5] =
        [&["graph", "build"], &["mcp", "list"], &["models"], &["trust"], &["config", "list"]];
    for arguments in commands {
        let output = world.cowrite().args(arguments).output().unwrap();
        let warnings = String::from_utf8_lossy(&output.stderr);
        assert_contains!(warnings, "[2J");
        assert!(!warnings.contains('\u{1b}'), "{arguments:?}: {warnings:?}");
    }
}
