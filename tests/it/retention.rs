//! `[retention]`: what a sweep deletes, and all that it leaves.

use std::fs::{self, File, FileTimes};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cowrite_tests::acp::{Editor, Profile};
use cowrite_tests::model::Reply;
use cowrite_tests::poll::eventually;
use cowrite_tests::{World, assert_contains};
use serde_json::json;

use crate::headless::cowrite;
use crate::sessions_cli::{age, log, store};

fn cache(world: &World, name: &str, written_days_ago: u64, read_days_ago: u64) -> PathBuf {
    let path = world.cowrite_home().join("cache").join(name);
    world.write(&path, "cached");
    let ago = |days: u64| SystemTime::now() - Duration::from_secs(days * 86_400);
    let times =
        FileTimes::new().set_modified(ago(written_days_ago)).set_accessed(ago(read_days_ago));
    File::options().write(true).open(&path).and_then(|it| it.set_times(times)).expect("it is ours");
    path
}

/// Sends a prompt, and waits for the last thing that its sweep deletes.
pub(crate) fn sweep(world: &World) -> Editor<'_> {
    let last = cache(world, "models/last.json", 999, 999);
    let editor = world.editor(Profile::Plain);
    world.model.script([Reply::text("Hello.")]);
    editor.new_session().prompt("Hi");
    eventually("the sweep ends", || !last.exists());
    editor
}

fn exist<const N: usize>(paths: &[impl AsRef<Path>; N]) -> [bool; N] {
    paths.each_ref().map(|path| path.as_ref().exists())
}

#[test]
fn by_default_only_unused_caches_go_whatever_a_project_says() {
    let greedy = "[retention]\nsessions_days = 1\ncaches_days = 1";
    let world = World::new().with_files([(".cowrite/config.toml", greedy)]);
    let paths = [
        log(&world, &store(&world, "../project", "Ancient", 9000)),
        cache(&world, "graph/unused.facts", 31, 31),
        cache(&world, "graph/read.facts", 300, 29),
        cache(&world, "maps/unused.html", 31, 31),
        cache(&world, "the-user-s-own.txt", 300, 300),
    ];
    world.editor(Profile::Plain).new_session();
    assert_eq!(exist(&paths), [true; 5], "starting deletes nothing");

    sweep(&world);
    assert_eq!(exist(&paths), [true, false, true, false, true]);
}

#[test]
fn old_sessions_go_unless_open_or_of_a_newer_version() {
    let world = World::new();
    world.configure("retention.sessions_days = 10");
    let ids = [9, 11, 12, 13].map(|days| store(&world, "../project", "Title", days));
    let [_, old, open, newer] = &ids;
    let output = world.cowrite_home().join(format!("sessions/{old}/output"));
    world.write(&output, "of a command");
    let editor = world.editor(Profile::Plain);
    editor.load_session(open);
    age(&world, open, 12);
    world.write(log(&world, newer), "{\"format\":2}\n");
    age(&world, newer, 13);

    sweep(&world);
    assert_eq!(exist(&ids.each_ref().map(|id| log(&world, id))), [true, false, true, true]);
    assert!(!output.exists());
}

#[test]
fn an_old_session_loses_its_journal_and_nothing_else() {
    let world = World::new();
    world.configure("mode = 'accept-edits'\nretention.journals_days = 10");
    let edit = |path: &str, more: &[&str]| {
        let write = Reply::call("write_file", json!({"path": path, "content": "text\n"}));
        world.model.script([write.usage(10, 1), Reply::text("Done.").usage(10, 1)]);
        let ran = cowrite(&world, &[&["run", "Write", "--format", "json"], more].concat());
        ran.exits(0).json("RunOutput")["session_id"].as_str().unwrap().to_owned()
    };
    let recent = edit("recent.txt", &[]);
    let old = edit("old.txt", &["--fork", &recent]);
    age(&world, &old, 11);
    let seen = || {
        let used = fs::metadata(log(&world, &old)).unwrap().modified().unwrap();
        (world.stdout_of(&["sessions", "export", &old]), used)
    };
    let before = seen();

    sweep(&world);
    assert_eq!(seen(), before);
    let text = world.read(log(&world, &old));
    assert!(!text.contains(r#"{"journal":"#));
    let inherited = world.read(log(&world, &recent)).lines().count() - 2;
    assert_contains!(text, format!(r#""inherited":{inherited}}}"#));
    let answer = |id: &str, command| world.stdout_of(&["run", command, "--resume", id]);
    assert_contains!(answer(&old, "/undo"), "nothing to undo");
    assert_contains!(answer(&old, "/rewind 1"), "no earlier prompt");
    assert_contains!(answer(&recent, "/undo"), "Undone in `recent.txt`");
    edit("later.txt", &["--resume", &old]);
    assert_contains!(answer(&old, "/undo"), "Undone in `later.txt`");
    assert!(world.path("old.txt").exists());
}

#[test]
fn zero_days_are_refused() {
    let refusal = World::new().failure_of(&["config", "set", "retention.sessions_days", "0"], 2);
    assert_contains!(refusal, "nonzero");
}
