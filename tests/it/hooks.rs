//! Hooks: what each point is told, what it can stop, and the two documented examples.
#![cfg(unix)]

use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

const MANUAL: &str = include_str!("../../docs/hooks.md");
const PROTECT: &str = include_str!("../../docs/hooks/protect_path.py");
const FORMAT: &str = include_str!("../../docs/hooks/format_after_edit.py");

fn hook(point: &str, command: &str) -> String {
    format!("[[hooks.{point}]]\ncommand = {command:?}\n")
}

fn world_with(settings: &str) -> World {
    let world = World::new().with_files([
        (".cowrite/hooks/protect_path.py", PROTECT),
        (".cowrite/hooks/format_after_edit.py", FORMAT),
        ("migrations/one.py", "def first():\n    pass\n"),
    ]);
    world.configure(&format!("mode = 'accept-edits'\n{settings}"));
    world
}

/// The manual's settings for an example.
fn documented(script: &str) -> &'static str {
    let mut blocks = MANUAL.split("```").filter_map(|block| block.strip_prefix("toml\n"));
    blocks.find(|block| block.contains(script)).expect("the manual shows it")
}

fn write(path: &str) -> Reply {
    Reply::call("write_file", json!({"path": path, "content": "text\n"}))
}

fn said(session: &Session) -> String {
    session.story().join("\n")
}

/// Runs a turn of these calls, and gives their results.
fn results(world: &World, calls: impl IntoIterator<Item = Reply>) -> Vec<String> {
    world.model.script(calls.into_iter().chain([Reply::text("Done")]));
    world.editor(Profile::Plain).new_session().prompt("Go");
    world.model.last_request().tool_results()
}

#[test]
fn each_point_gets_json_and_adds_context() {
    let points =
        ["session_start", "prompt", "before_tool", "after_tool", "turn_end", "before_compaction"];
    let logging =
        |point| hook(point, &format!(r#"cat >> ../log; echo '{{"context":"by {point}"}}'"#));
    let world = world_with(&points.map(logging).concat());
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    assert!(!world.path("../log").exists());

    world.model.script([write("a.txt"), Reply::text("Done")]);
    session.prompt("Write it");
    let request = world.model.last_request();
    for point in &points[..2] {
        assert_contains!(request.user_text(), &format!("by {point}"));
    }
    for point in &points[2..4] {
        assert_contains!(request.last_tool_result(), &format!("by {point}"));
    }
    world.model.script([Reply::text("A summary"), Reply::text("Yes")]);
    session.prompt("/compact");
    session.prompt("Again");
    let told = world.model.last_request().user_text();
    for point in ["session_start", "before_compaction", "turn_end"] {
        assert_contains!(told, &format!("by {point}"));
    }

    let log = world.read("../log");
    let log: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let order: Vec<_> = log.iter().map(|input| input["point"].as_str().unwrap()).collect();
    assert_eq!(order, [&points[..], &["prompt", "turn_end"]].concat());
    assert_eq!(log[1]["prompt"], "Write it");
    assert_eq!(log[2]["tool_input"]["content"], "text\n");
    assert_eq!(log[4]["paths"], json!([world.path("a.txt")]));
    assert_eq!(log[5]["trigger"], "manual");
}

#[test]
fn a_guard_blocks_unless_it_clearly_passes() {
    for (command, refusal) in [
        ("true", None),
        ("head -c 3000000 /dev/zero", None),
        (r#"echo '{"decision":"allow"}'"#, None),
        ("echo Not today >&2; exit 2", Some("objects: Not today")),
        (r#"echo noise; echo '{"decision":"block","reason":"No"}'"#, Some("objects: No")),
        (r#"printf 'noise\n{\n "decision": "block"\n}'"#, Some("no reason")),
        (r#"printf 'noise\n{"decision":"block"}\n{"took":3}'"#, Some("no reason")),
        (r#"printf 'noise\n{\n "decision": "allow"\n}'"#, None),
        (r#"echo '{"hookSpecificOutput":{"permissionDecision":"deny"}}'"#, Some("no reason")),
        (r#"echo '{"decision":"blok"}'"#, Some("no answer")),
        ("echo '{broken'", Some("no answer")),
        ("echo Oops >&2; exit 1", Some("exited with 1. Oops")),
        ("./missing", Some("exited with 127")),
        ("kill -9 $$", Some("SIGKILL")),
    ] {
        let world = world_with(&hook("before_tool", command));
        let result = results(&world, [write("a.txt")]).remove(0);
        assert_eq!(world.path("a.txt").exists(), refusal.is_none(), "{command}: {result}");
        assert!(refusal.is_none_or(|refusal| result.contains(refusal)), "{command}: {result}");
    }
}

#[test]
fn a_silent_guard_times_out_and_only_for_its_tools() {
    let settings = hook("before_tool", "sleep 600") + "timeout_s = 1\ntools = ['w*_file']";
    let world = world_with(&settings);
    let results = results(&world, [write("a.txt"), Reply::call("list_dir", json!({"path": "."}))]);
    assert_contains!(results[0], "did not end within 1 s");
    assert_contains!(results[1], "migrations");
    assert!(!world.path("a.txt").exists());
}

#[test]
fn a_guard_for_a_tool_that_does_not_exist_is_reported_once() {
    let unknown = ["Write", "write_file|edit_file", "mcp__docs"];
    let known = ["exec", "w*_file", "skill", "mcp__docs__*", "mcp__docs__delete", "*_delete"];
    let tools = json!([&unknown[..], &known].concat());
    let world = world_with(&format!("{}tools = {tools}", hook("before_tool", "exit 2")));
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    world.model.script([Reply::text("One"), Reply::text("Two")]);

    session.prompt("Go");
    session.prompt("Go on");

    assert_eq!(said(&session).matches("names no tool").count(), unknown.len());
    for name in unknown {
        assert_contains!(said(&session), &format!("is for `{name}`"));
    }
}

#[test]
fn a_hook_cannot_lift_a_deny_or_a_question() {
    let allowing = hook("before_tool", r#"echo '{"decision":"allow"}'"#);
    let world = world_with(&format!("commands.deny = ['touch a']\n{allowing}"));
    let exec = |command| Reply::call("exec", json!({"command": command}));
    world.model.script([exec("touch a"), exec("touch b"), Reply::text("Done")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("Go");
    session.permission().allow();
    turn.finish();
    assert_eq!([world.path("a").exists(), world.path("b").exists()], [false, true]);
}

#[test]
fn a_blocked_prompt_never_reaches_the_model_even_in_chat() {
    let world = world_with(&hook("prompt", "! grep -q 'pass[w]ord' || { echo Private; exit 2; }"));
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("mode", "chat");
    session.prompt("My password");
    assert_contains!(said(&session), "objects: Private");
    world.model.script([Reply::text("Hello")]);
    session.prompt("Hi");
    assert!(!world.model.last_request().user_text().contains("password"));
}

#[test]
fn turn_end_sends_the_model_back_a_bounded_number_of_times() {
    let settings = hook("turn_end", "echo Tests fail; exit 2") + &hook("session_start", "exit 7");
    let world = world_with(&(settings + &hook("before_compaction", "echo Keep it; exit 2")));
    world.model.script((0..4).map(|_| Reply::text("Done")));
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("Go");
    assert_contains!(world.model.last_request().last_user_text(), "objects: Tests fail");
    assert_contains!(said(&session), "needs mending. It exited with 7");
    assert_contains!(said(&session), "Stopped after 3 more tries");
    _ = session
        .request("session/prompt", json!({"prompt": [{"type": "text", "text": "/compact"}]}))
        .outcome();
    assert_eq!(world.model.requests().len(), 4, "no summary was asked for");
}

#[test]
fn a_projects_hooks_wait_for_trust() {
    for is_trusted in [false, true] {
        let world = world_with("");
        world.write(".cowrite/config.toml", hook("session_start", "touch ran"));
        world.model.script([Reply::text("Hello")]);
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        let turn = session.start("Hi");
        let question = session.permission();
        assert!(!world.path("ran").exists());
        if is_trusted {
            question.allow()
        } else {
            question.reject()
        }
        turn.finish();
        assert_eq!(world.path("ran").exists(), is_trusted);
    }
}

#[test]
fn the_protect_example_holds_through_links_and_renames() {
    let world = world_with(documented("protect_path.py"));
    std::os::unix::fs::symlink("migrations", world.path("alias")).unwrap();
    let rename = Reply::call("rename_symbol", json!({"symbol": "first", "new_name": "second"}));
    let read = Reply::call("read_file", json!({"path": "migrations/one.py"}));
    let calls = [write("migrations/a"), write("alias/a"), rename, read, write("migrations.txt")];
    let results = results(&world, calls);
    for result in &results[..3] {
        assert_contains!(result, "migrations is protected");
    }
    assert_contains!(results[3], "def first");
    assert!(!world.path("migrations/a").exists() && world.path("migrations.txt").exists());
}

#[test]
fn the_format_example_formats_what_was_edited() {
    let world = world_with(&documented("format_after_edit.py").replace("rustfmt", "sh ../fmt"));
    world.write("../fmt", "echo formatted > \"$1\"");
    let results = results(&world, [write("a.rs"), write("a.txt")]);
    assert_contains!(results[0], "Formatted a.rs");
    assert_eq!([world.read("a.rs"), world.read("a.txt")], ["formatted\n", "text\n"]);
}

#[test]
fn guards_hold_for_sub_agents_also_in_a_worktree() {
    for worktree in [false, true] {
        let world = world_with(documented("protect_path.py"));
        for line in
            ["init -q", "add migrations", "-c user.name=T -c user.email=t@t.invalid commit -qm A"]
        {
            assert!(world.command("git").args(line.split(' ')).status().unwrap().success());
        }
        let task = json!({"profile": "implement", "task": "Do it", "worktree": worktree});
        let spawn = Reply::call("spawn_agent", task);
        results(&world, [spawn, write("migrations/a"), write("a"), Reply::text("Report")]);
        assert_contains!(world.model.requests()[2].last_tool_result(), "migrations is protected");
        assert!(!world.path("migrations/a").exists() && world.path("a").exists());
    }
}

#[test]
fn guards_hold_for_what_another_agent_asks() {
    use crate::outside::{answers, ask, script};
    let world = world_with("");
    world.write("free.txt", "free");
    let writing =
        |path| ask("fs/write_text_file", json!({"path": world.path(path), "content": "x"}));
    let reading = |path| ask("fs/read_text_file", json!({"path": world.path(path)}));
    let running = |command| {
        let call = json!({"toolCallId": command, "title": "Run", "kind": "execute", "rawInput": {"command": command}});
        let options = ["allow_once", "reject_once"]
            .map(|kind| json!({"optionId": kind, "name": kind, "kind": kind}));
        ask("session/request_permission", json!({"toolCall": call, "options": options}))
    };
    let (guarded, free) = ("migrations/one.py", "free.txt");
    let asks = [
        reading(guarded),
        reading(free),
        writing(guarded),
        writing(free),
        running("ls migrations"),
        running("ls"),
    ];
    let settings =
        hook("before_tool", "! grep -q migrations || exit 2") + &hook("turn_end", "touch ended");
    script(&world, &format!("mode = 'accept-edits'\n{settings}"), &(asks.concat() + "end"));
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    session.set("model", "agent/script");
    session.prompt("Go");

    let is_refused =
        |it: &Value| it.get("error").is_some() || it.to_string().contains("reject_once");
    let refused: Vec<_> = answers(&world).iter().map(is_refused).collect();
    assert_eq!(refused, [true, false, true, false, true, false]);
    assert_contains!(world.read(guarded), "def first");
    assert_eq!(world.read(free), "x");
    assert!(world.path("ended").exists());
}
