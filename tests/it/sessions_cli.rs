//! `cowrite sessions`

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

pub(crate) fn log(world: &World, id: &str) -> PathBuf {
    world.cowrite_home().join(format!("sessions/{id}.jsonl"))
}

pub(crate) fn age(world: &World, id: &str, days: u64) {
    let file = File::options().write(true).open(log(world, id)).expect("the log exists");
    file.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).expect("it is ours");
}

/// Stores a session that was last used `days` ago, whose id ends in that number.
pub(crate) fn store(world: &World, folder: &str, title: &str, days: u64) -> String {
    let id = format!("01900000-0000-7000-8000-{days:012}");
    let lines = [
        json!({"format": 1, "cwd": world.path(folder), "created": "2025-01-01T00:00:00Z"}),
        json!({"event": {"title": title}}),
        json!({"event": {"prompt": {"message": 1, "blocks": [{"text": title}]}}}),
        json!({"event": {"text": {"message": 2, "text": "İ saw the Fla"}}}),
        json!({"event": {"text": {"message": 2, "text": format!("ky\ntest {days}.")}}}),
    ];
    world.write(log(world, &id), lines.map(|line| format!("{line}\n")).concat());
    age(world, &id, days);
    id
}

fn listed(world: &World, arguments: &str, field: &str) -> Vec<Value> {
    let arguments: Vec<_> = ["sessions"].into_iter().chain(arguments.split(' ')).collect();
    let output = world.json_of(&arguments, "SessionsOutput");
    output["sessions"].as_array().expect("a list").iter().map(|it| it[field].clone()).collect()
}

#[test]
fn people_read_local_time_and_scripts_utc() {
    let world = World::new().with_env("TZ", "JST-9");
    let id = store(&world, "../日本", "Title", 1);
    let file = File::options().write(true).open(log(&world, &id)).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_735_761_600)).unwrap();

    assert_eq!(listed(&world, "list --all", "updated"), ["2025-01-01T20:00:00Z"]);
    assert_eq!(
        world.stdout_of(&["sessions", "list", "--all"]),
        "Id        Used              Folder  Title\n00000001  2025-01-02 05:00  日本    Title\n"
    );
    assert_contains!(world.stdout_of(&["sessions", "show", &id]), "2025-01-02 05:00");
}

#[test]
fn a_session_from_an_editor_is_listed_shown_and_exported_while_it_is_open() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    editor.new_session();
    let session = editor.new_session();
    session.set("mode", "accept-edits");
    world.model.script([
        Reply::call("write_file", json!({"path": "a.txt", "content": "apple\n"})),
        Reply::text("Written."),
    ]);
    session.prompt("Write it");

    assert_eq!(listed(&world, "list", "id"), [session.id.as_str()]);
    let list = world.stdout_of(&["sessions", "list"]);
    let short = list.lines().nth(1).unwrap().split(' ').next().unwrap();
    let shown = world.stdout_of(&["sessions", "show", short]);
    assert_contains!(shown, "\n> Write it\n\n• ");
    assert_contains!(shown, "a.txt\n\nWritten.\n");
    let items = &world.json_of(&["sessions", "show", short], "TranscriptOutput")["items"];
    assert_eq!(items[2], json!({"type": "reply", "text": "Written."}));

    let markdown = world.stdout_of(&["sessions", "export", short]);
    assert_contains!(markdown, "+apple");
    let to_file = ["sessions", "export", short, "--output", "notes.md"];
    world.stdout_of(&to_file);
    assert_eq!(world.read("notes.md"), markdown);
    world.write("notes.md", "mine");
    assert_contains!(world.failure_of(&to_file, 2), "left alone");
    assert_eq!(world.read("notes.md"), "mine");
}

#[test]
fn lists_and_searches_keep_to_the_project_and_survive_a_damaged_log() {
    let world = World::new().with_files([("../other/a", "")]);
    store(&world, ".", "Older", 3);
    store(&world, ".", "Newer \x1b[2J", 2);
    store(&world, "../other", "Elsewhere", 1);
    world.write(log(&world, "01900000-0000-7000-8000-00000000dead"), "junk\n");

    assert_eq!(listed(&world, "list", "title"), ["Newer \x1b[2J", "Older"]);
    assert_eq!(listed(&world, "list --all -n 1", "title"), ["Elsewhere"]);
    assert_eq!(listed(&world, "search flaky TEST 3", "excerpt"), ["İ saw the Flaky test 3."]);
    assert!(listed(&world, "search elsewhere", "title").is_empty());
    assert_eq!(listed(&world, "search elsewhere --all", "title"), ["Elsewhere"]);
    for arguments in [["list", "--all"], ["search", "newer"], ["show", "00000002"]] {
        let text = world.stdout_of(&["sessions", arguments[0], arguments[1]]);
        assert!(text.contains("Newer ␛[2J") && !text.contains('\x1b'), "{text:?}");
    }
    let warnings = || world.json_of(&["sessions", "list"], "SessionsOutput")["warnings"].clone();
    assert_contains!(warnings().to_string(), "dead.jsonl");
    world.stdout_of(&["sessions", "delete", "0000dead"]);
    assert_eq!(warnings(), json!([]));
}

#[test]
fn delete_takes_all_that_is_named_or_nothing() {
    let world = World::new();
    let (kept, doomed) = (store(&world, ".", "Kept", 1), store(&world, ".", "Doomed", 2));
    let editor = world.editor(Profile::Plain);
    let open = editor.new_session();
    for (name, code, reason) in [
        ("1", 2, "at least 8"),
        ("ffffffff", 2, "sessions list --all"),
        ("01900000", 2, "2 sessions match"),
        (open.id.as_str(), 1, "is open"),
    ] {
        assert_contains!(world.failure_of(&["sessions", "delete", &doomed, name], code), reason);
        assert!(log(&world, &doomed).exists());
    }
    world.stdout_of(&["sessions", "delete", &doomed]);
    assert_eq!(listed(&world, "list", "id"), [kept.as_str()]);
}

#[test]
fn prune_spares_what_is_recent_open_or_of_another_project() {
    let world = World::new().with_files([("../other/a", "")]);
    store(&world, ".", "Recent", 29);
    store(&world, ".", "Old", 31);
    store(&world, "../other", "Elsewhere", 32);
    let editor = world.editor(Profile::Plain);
    let open = editor.new_session();
    age(&world, &open.id, 40);

    assert_contains!(world.failure_of(&["sessions", "prune"], 2), "--older-than");
    assert_eq!(listed(&world, "prune --older-than 30 --dry-run", "title"), ["Old"]);
    assert_eq!(listed(&world, "prune --older-than 30", "title"), ["Old"]);
    assert_eq!(listed(&world, "list --all", "title"), ["Recent", "Elsewhere"]);
    assert_eq!(listed(&world, "prune --older-than 30 --all", "title"), ["Elsewhere"]);
    assert!(log(&world, &open.id).exists());
}

#[test]
fn continuing_does_not_pass_over_this_projects_session_from_a_newer_cowrite() {
    let world = World::new().with_files([("../other/a.txt", "")]);
    store(&world, ".", "Older", 3);
    let store_newer = |folder, days| {
        let id = store(&world, folder, "Newer", days);
        let header = json!({"format": 99, "cwd": world.path(folder)});
        world.write(log(&world, &id), format!("{header}\n"));
        age(&world, &id, days);
        id
    };
    let (own, _) = (store_newer(".", 2), store_newer("../other", 1));
    let go_on = || crate::headless::cowrite(&world, &["run", "--continue", "/status"]);

    assert_contains!(
        go_on().exits(1).stderr,
        format!("{own}.jsonl was written by a newer Cowrite")
    );

    age(&world, &own, 4);
    go_on().exits(0);
}

#[test]
fn continuing_tells_of_a_later_session_whose_first_line_is_damaged() {
    let world = World::new();
    let damaged = store(&world, ".", "Later", 1);
    world.write(log(&world, &damaged), world.read(log(&world, &damaged)).replacen('{', "", 1));
    age(&world, &damaged, 1);
    let go_on = || crate::headless::cowrite(&world, &["run", "--continue", "/status"]);
    assert_contains!(go_on().exits(1).stderr, format!("{damaged}.jsonl does not start like"));

    store(&world, ".", "Older", 2);
    assert_contains!(go_on().exits(0).stderr, format!("{damaged}.jsonl, a later session"));

    // The session that went on is now the later one.
    assert!(!go_on().exits(0).stderr.contains(&damaged));
}
