//! `spawn_agent`: what a child sees, what it may do, and what comes back.

use std::path::PathBuf;

use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::model::{Gate, Reply, Request};
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

fn spawn(profile: &str) -> Reply {
    Reply::call("spawn_agent", json!({"profile": profile, "task": "Do the part"}))
}

fn spawn_in_worktree() -> Reply {
    Reply::call("spawn_agent", json!({"profile": "implement", "task": "Do it", "worktree": true}))
}

fn write(path: &str) -> Reply {
    Reply::call("write_file", json!({"path": path, "content": "text\n"}))
}

fn edit(old: &str, new: &str) -> Reply {
    Reply::call("edit_file", json!({"path": "a.txt", "old_text": old, "new_text": new}))
}

fn exec(command: &str) -> Reply {
    Reply::call("exec", json!({"command": command}))
}

fn endings() -> [Reply; 2] {
    [Reply::text("My report."), Reply::text("Done.")]
}

fn is_child(request: &Request) -> bool {
    request.system.contains("You are a sub-agent")
}

fn has_tool(request: &Request, name: &str) -> bool {
    request.tool_names().iter().any(|tool| tool == name)
}

fn git(world: &World, arguments: &str) -> String {
    let mut command = world.command("git");
    command.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]);
    let output = command.args(arguments.split(' ')).output().expect("git runs");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn repository() -> World {
    let world = World::new().with_files([("a.txt", "1\n2\n3\n4\n5\n6\n7\n"), ("old.txt", "old\n")]);
    for arguments in ["init -q", "add .", "commit -qm First"] {
        git(&world, arguments);
    }
    world
}

fn said(session: &Session) -> String {
    session.story().join("\n")
}

#[test]
fn a_child_has_its_own_context_and_only_its_report_returns() {
    let world = World::new().with_files([("a.txt", "needle\n")]);
    world.model.script([spawn("explore"), Reply::call("read_file", json!({"path": "a.txt"}))]);
    world.model.script(endings());
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    editor.type_after("a.txt", "needle", " unsaved");

    session.prompt("A private word");

    let requests = world.model.requests();
    assert!(!requests[1].body.to_string().contains("private word"));
    assert!(has_tool(&requests[1], "grep") && !has_tool(&requests[1], "edit_file"));
    assert_contains!(requests[2].last_tool_result(), "needle unsaved");
    assert_eq!(requests[3].tool_results(), ["My report."]);
    assert_eq!(session.updates("tool_call")[1]["title"], "explore 1: Read a.txt");
    let listed = editor.call("session/list", json!({}));
    assert_eq!(listed["sessions"].as_array().unwrap().len(), 1);

    let (id, story) = (listed["sessions"][0]["sessionId"].as_str().unwrap(), session.story());
    editor.quit();
    assert_eq!(world.editor(Profile::Zed).load_session(id).story(), story);
}

#[test]
fn a_child_has_its_sessions_mode_at_each_moment() {
    for (later, is_written) in [("plan", false), ("chat", false), ("accept-edits", true)] {
        let (world, gate) = (World::new(), Gate::new());
        world.model.script([spawn("implement"), write("first"), write("second").hold(&gate)]);
        world.model.script(endings());
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        session.set("mode", "accept-edits");
        let turn = session.start("Go");
        gate.wait_until_reached();

        session.set("mode", later);
        gate.release();
        turn.finish();

        assert!(world.path("first").exists());
        assert_eq!(world.path("second").exists(), is_written, "{later}");
    }
}

#[test]
fn a_read_only_profile_changes_nothing_by_any_tool_or_descendant() {
    let lead = "---\nread_only: true\n---\nDelegate.";
    let world = World::new().with_files([(".cowrite/agents/lead.md", lead)]);
    world.model.script([spawn("explore"), write("a"), exec("touch b"), exec("echo fine")]);
    world.model.script([Reply::text("No."), spawn("lead"), spawn("implement"), write("c")]);
    world.model.script([Reply::text("No.")].into_iter().chain(endings()));
    let editor = world.editor(Profile::Zed);
    editor.allow_everything();
    let session = editor.new_session();
    session.set("mode", "accept-edits");

    session.prompt("Go");

    assert!(["a", "b", "c"].iter().all(|name| !world.path(name).exists()));
    assert_contains!(world.model.requests()[4].last_tool_result(), "fine");
}

#[test]
fn approvals_reach_the_user_and_edits_are_undone_from_the_parent() {
    let world = World::new();
    world.model.script([spawn("implement"), write("a"), write("b")].into_iter().chain(endings()));
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("Go");

    let request = session.permission();
    assert_eq!(request.title(), "implement 1: Write a");
    request.allow_always();
    turn.finish();

    assert_eq!(session.option("mode"), "accept-edits");
    assert_eq!(world.read("b"), "text\n");
    session.prompt("/undo");
    assert!(!world.path("a").exists() && !world.path("b").exists());
}

#[test]
fn a_rejection_stops_the_parent_too() {
    let world = World::new();
    world.model.script([spawn("implement"), write("a")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("Go");

    session.permission().reject();
    turn.finish();

    assert!(!world.path("a").exists());
    assert_eq!(said(&session).matches("Tell me why").count(), 1);
}

#[test]
fn a_task_is_never_a_command() {
    let world = World::new();
    world.model.script([Reply::call("spawn_agent", json!({"task": "/help"}))]);
    world.model.script(endings());
    let editor = world.editor(Profile::Plain);

    editor.new_session().prompt("Go");

    assert_contains!(world.model.requests()[1].user_text(), "Task: /help");
}

#[test]
fn children_run_at_once_and_a_cancel_reaches_them_all() {
    for background in [false, true] {
        let (world, gates) = (World::new(), [Gate::new(), Gate::new()]);
        let task = |name: &str| json!({"task": name, "background": background});
        let both = Reply::call("spawn_agent", task("left")).and_call("spawn_agent", task("right"));
        world.model.script([both]);
        let held = gates.clone();
        world.model.respond_with(move |request| match is_child(request) {
            true => Reply::text("Hm").hold(&held[request.user_text().contains("left") as usize]),
            false => Reply::text("Waiting."),
        });
        let editor = world.editor(Profile::Zed);
        let session = editor.new_session();
        let turn = session.start("Go");
        gates.iter().for_each(Gate::wait_until_reached);

        session.cancel();

        assert_eq!(turn.stop_reason(), "cancelled");
        gates.iter().for_each(Gate::wait_until_abandoned);
        session.prompt("Again");
        assert_contains!(world.model.last_request().body.to_string(), "did not finish");
    }
}

#[test]
fn the_parent_goes_on_beside_a_background_child_and_gets_its_report() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script([Reply::call("spawn_agent", json!({"task": "Look", "background": true}))]);
    let held = gate.clone();
    world.model.respond_with(move |request| match is_child(request) {
        true => Reply::text("Found it.").hold(&held),
        false if request.user_text().contains("Found it.") => Reply::text("Thanks."),
        false => Reply::text("Meanwhile."),
    });
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("Go");

    session.wait_to_see("Meanwhile.");
    gate.release();
    turn.finish();

    assert_contains!(said(&session), "Thanks.");
    assert_eq!(world.model.last_request().user_text().matches("Found it.").count(), 1);
}

#[test]
fn a_turn_that_fails_takes_its_background_child_along() {
    let (world, child, parent) = (World::new(), Gate::new(), Gate::new());
    world.model.script([Reply::call("spawn_agent", json!({"task": "Look", "background": true}))]);
    let held = [parent.clone(), child.clone()];
    world.model.respond_with(move |request| {
        Reply::text("Hm").hold(&held[is_child(request) as usize]).then_error("Broken")
    });
    let editor = world.editor(Profile::Zed);
    let turn = editor.new_session().start("Go");
    child.wait_until_reached();

    parent.release();

    turn.error();
    child.wait_until_abandoned();
}

#[test]
fn depth_and_number_are_bounded() {
    let world = World::new();
    world.model.script([spawn("implement"), spawn("implement"), spawn("implement")]);
    world.model.script([Reply::text("Alone.")].into_iter().chain(endings()));
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    session.prompt("Go");
    let requests = world.model.requests();
    assert!(has_tool(&requests[1], "spawn_agent") && !has_tool(&requests[2], "spawn_agent"));
    assert_contains!(requests[3].last_tool_result(), "has no `spawn_agent`");

    let task = |index: usize| json!({"task": format!("Part {index}"), "background": true});
    let nine = (0..9).fold(Reply::empty(), |all, index| all.and_call("spawn_agent", task(index)));
    world.model.script([nine]);
    let gate = Gate::new();
    world.model.respond_with(move |request| match is_child(request) {
        true => Reply::text("Hm").hold(&gate),
        false => Reply::text(request.last_tool_result()),
    });
    let turn = session.start("More");
    session.wait_to_see("8 sub-agents are at work already");
    session.cancel();
    assert_eq!(turn.stop_reason(), "cancelled");
}

#[test]
fn a_childs_cost_is_the_sessions() {
    let world = World::new();
    world.configure("[providers.chat.model.large]\nprice = { input = 1000, output = 0 }\n");
    let call = Reply::call("spawn_agent", json!({"task": "Look", "model": "chat/large"}));
    world.model.script([
        call,
        Reply::text("Seen.").usage(2000, 1),
        Reply::text("Done.").usage(9, 1),
    ]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();

    session.prompt("Go");

    assert_eq!(session.updates("usage_update").pop().unwrap()["cost"]["amount"], 2.0);
}

#[test]
fn profiles_come_from_the_users_and_the_projects_files() {
    let auditor = "---\nname: auditor\ndescription: Use when: auditing\ntools: Read, Bash(git:*)\n\
                   model: claude/large\n---\nAudit it all.";
    let world = World::new().with_files([
        (".claude/agents/a.md", auditor),
        (".cowrite/agents/torn.md", "---\nname: x"),
    ]);
    let own = "---\nmodel: large\ndisallowedTools: [Write]\n---\nWrite docs.";
    world.write(world.cowrite_home().join("agents/scribe.md"), own);
    world.model.script([spawn("auditor"), write("a"), Reply::text("No."), spawn("scribe")]);
    world.model.script(endings());
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("mode", "accept-edits");

    session.prompt("Go");

    let requests = world.model.requests();
    assert_contains!(requests[0].system, "- auditor: Use when: auditing");
    assert_contains!(requests[1].system, "Audit it all.");
    assert_eq!(requests[1].tool_names(), ["read_file"]);
    assert_ne!(requests[1].dialect, requests[0].dialect);
    assert!(!world.path("a").exists());
    assert_eq!((&*requests[4].model, requests[4].dialect), ("large", requests[0].dialect));
    assert!(has_tool(&requests[4], "edit_file") && !has_tool(&requests[4], "write_file"));
    assert_contains!(said(&session), "torn.md");
}

#[cfg(unix)]
#[test]
fn a_projects_profile_cannot_lead_outside_it() {
    let world =
        World::new().with_files([("../away.md", "Private"), (".claude/agents/in.md", "In")]);
    let link = world.path(".claude/agents/out.md");
    std::os::unix::fs::symlink(world.path("../away.md"), link).unwrap();
    world.model.script([spawn("out"), Reply::text("Done.")]);
    let editor = world.editor(Profile::Plain);

    editor.new_session().prompt("Go");

    let result = world.model.last_request().last_tool_result();
    assert_contains!(result, "Use one of: explore, implement, in, review.");
}

#[test]
fn bad_calls_and_failed_children_name_the_cause() {
    let world = World::new();
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let cases: [(Value, Option<Reply>, &str); 4] = [
        (json!({"task": " "}), None, "task is empty"),
        (json!({"task": "Go", "model": "nobody/big"}), None, "nobody"),
        (json!({"task": "Go", "profile": "implement", "worktree": true}), None, "with a commit"),
        (json!({"task": "Go"}), Some(Reply::status(400, "Out of tea")), "Out of tea"),
    ];
    for (arguments, of_child, cause) in cases {
        world.model.script([Reply::call("spawn_agent", arguments)].into_iter().chain(of_child));
        world.model.script([Reply::text("Done.")]);
        session.prompt("Go");
        assert_contains!(world.model.last_request().last_tool_result(), cause);
    }
}

#[test]
fn a_worktree_returns_as_one_change_that_keeps_the_users_work() {
    let (world, gate) = (repository(), Gate::new());
    world.write("a.txt", "uncommitted\n2\n3\n4\n5\n6\n7\n");
    let delete = json!({"patch": "*** Begin Patch\n*** Delete File: old.txt\n*** End Patch"});
    world.model.script([spawn_in_worktree(), edit("uncommitted", "child"), write("dir/new.txt")]);
    world.model.script([Reply::call("apply_patch", delete), Reply::text("Made.").hold(&gate)]);
    world.model.script([Reply::text("Done.")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("Go");
    gate.wait_until_reached();
    assert!(!world.path("dir").exists());
    assert_eq!(git(&world, "worktree list").lines().count(), 2);
    editor.type_after("a.txt", "7", " typed");
    gate.release();

    let request = session.permission();
    assert_eq!(request.title(), "Merge the work of implement 1");
    request.allow();
    turn.finish();

    assert_eq!(editor.buffer("a.txt"), "child\n2\n3\n4\n5\n6\n7 typed\n");
    assert!(!said(&session).contains("editing files on disk"));
    assert!(world.path("dir/new.txt").exists() && !world.path("old.txt").exists());
    assert_eq!(git(&world, "worktree list").lines().count(), 1);
    session.prompt("/undo");
    assert_eq!(editor.buffer("a.txt"), "uncommitted\n2\n3\n4\n5\n6\n7 typed\n");
    assert!(!world.path("dir/new.txt").exists() && world.path("old.txt").exists());
}

#[test]
fn an_allowed_command_asks_in_a_worktree_and_a_rejected_merge_is_kept() {
    let world = repository();
    world.configure("[commands]\nallow = [\"touch\"]\n");
    world.model.script([exec("touch mine"), spawn_in_worktree(), exec("touch made")]);
    world.model.script([Reply::text("Made.")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let turn = session.start("Go");

    let request = session.permission();
    assert_contains!(request.params.to_string(), "edits that you have not approved");
    request.allow();
    session.permission().reject();
    turn.finish();

    assert!(world.path("mine").exists() && !world.path("made").exists());
    let said = said(&session);
    let kept = said.split('`').nth(1).unwrap();
    assert!(std::path::Path::new(kept).join("made").exists(), "{said}");
    editor.kill();
    assert!(!next_story(&world).contains("worktree"), "the user knows of it");
}

/// What a new session shows at its first prompt.
fn next_story(world: &World) -> String {
    world.model.script([Reply::text("Hello.")]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    session.prompt("Hi");
    said(&session)
}

fn worktrees(world: &World) -> Vec<PathBuf> {
    let list = git(world, "worktree list --porcelain");
    list.lines().filter_map(|line| line.strip_prefix("worktree ")).skip(1).map(Into::into).collect()
}

/// Kills the agent once a sub-agent has done `work` in a worktree. Gives the session and that tree.
fn kill_in_worktree(world: &World, work: Option<Reply>) -> (String, PathBuf) {
    let gate = Gate::new();
    world.model.script([spawn_in_worktree()].into_iter().chain(work));
    world.model.script([Reply::text("Made.").hold(&gate)]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let _turn = session.start("Go");
    gate.wait_until_reached();
    assert!(!next_story(world).contains("worktree"), "one in use is not reported");
    let tree = worktrees(world).pop().expect("one in use stays");
    editor.kill();
    gate.release();
    (session.id, tree)
}

#[test]
fn a_killed_sub_agents_worktree_goes_at_the_next_prompt_if_it_holds_no_work() {
    let world = repository();
    let (_, tree) = kill_in_worktree(&world, None);

    assert!(!next_story(&world).contains("worktree"));

    assert!(worktrees(&world).is_empty());
    assert_eq!(tree.parent().unwrap().read_dir().unwrap().count(), 0);
    assert_eq!(world.cowrite_home().join("worktrees").read_dir().unwrap().count(), 0);
}

#[test]
fn a_killed_sub_agents_work_is_kept_and_named_once() {
    let delete = Reply::call("apply_patch", json!({"patch": "--- untracked\n+++ /dev/null\n"}));
    for (work, name) in [(write("new.txt"), "new.txt"), (delete, "untracked")] {
        let world = repository().with_files([("untracked", "text\n")]);
        let (_, tree) = kill_in_worktree(&world, Some(work));

        let told = format!("kept in `{}`, with unmerged changes to {name}.", tree.display());
        assert_contains!(next_story(&world), told);

        assert!(!next_story(&world).contains("worktree"));
        assert_ne!(tree.join(name).exists(), world.path(name).exists());
        assert_eq!(worktrees(&world), [tree]);
    }
}

#[test]
fn git_forgets_a_killed_sub_agents_worktree_once_its_session_is_deleted() {
    let world = repository();
    let (id, _) = kill_in_worktree(&world, Some(write("new.txt")));
    world.editor(Profile::Plain).call("session/delete", json!({"sessionId": id}));

    assert!(!next_story(&world).contains("worktree"));

    assert!(worktrees(&world).is_empty());
}

#[test]
fn a_worktrees_record_of_format_1_is_followed_but_not_a_newer_one_or_a_strangers() {
    let fixture = include_str!("../fixtures/worktree-v1.jsonl");
    for (from, to, folder, is_removed) in [
        ("", "", "sessions", true),
        ("\"removing\"", "", "sessions", false),
        (r#""format":1"#, r#""format":2"#, "sessions", false),
        ("PROJECT", "PROJECT-2", "sessions", false),
        ("", "", "elsewhere", false),
    ] {
        let world = repository();
        let tree = world.cowrite_home().join(folder).join("id/worktrees/tree");
        world.write(tree.join("a.txt"), "text\n");
        let record = fixture
            .replacen(from, to, 1)
            .replace("PROJECT", &world.project().display().to_string())
            .replace("TREE", &tree.display().to_string());
        world.write(world.cowrite_home().join("worktrees/record.jsonl"), record);

        next_story(&world);

        assert_eq!(tree.exists(), !is_removed, "{from} {folder}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn in_auto_a_worktrees_commands_write_only_there_and_binary_files_stay() {
    let world = repository();
    let escape = format!("touch {}", world.path("escaped").display());
    let script = format!("echo made > made; printf '\\0\\1' > blob; git status -s; {escape}");
    world.model.script([spawn_in_worktree(), exec(&format!("sh -c \"{script}; true\""))]);
    world.model.script(endings());
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.set("mode", "auto");

    session.prompt("Go");

    assert_eq!(world.read("made"), "made\n");
    assert!(!world.path("escaped").exists() && !world.path("blob").exists());
    assert_contains!(world.model.requests()[2].last_tool_result(), "?? made");
    assert_contains!(world.model.last_request().last_tool_result(), "not text: blob");
}

#[test]
fn a_profiles_tools_may_be_parted_by_spaces_and_a_patterns_words_grant_nothing() {
    for (field, has, lacks) in [
        ("tools: Read, Bash(bundle exec rspec:*)", "read_file", "exec"),
        ("tools: Bash(echo (a), Write, b), Read", "read_file", "write_file"),
        ("tools: Read Grep", "read_file", "exec"),
        ("tools: read, grep, bash", "exec", "graph_query"),
        ("disallowedTools: Write Bash(git push:*)", "read_file", "write_file"),
        ("disallowedTools: Bash(git push:*) Write", "read_file", "write_file"),
    ] {
        let profile = format!("---\n{field}\n---\nWork.");
        let world = World::new().with_files([(".claude/agents/own.md", profile.as_str())]);
        world.model.script([spawn("own")].into_iter().chain(endings()));

        world.editor(Profile::Zed).new_session().prompt("Go");

        let child = &world.model.requests()[1];
        assert!(is_child(child) && has_tool(child, has) && !has_tool(child, lacks), "{field}");
    }
}

#[test]
fn a_prompt_reaches_a_parent_that_waits_for_a_background_child() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script([Reply::call("spawn_agent", json!({"task": "Look", "background": true}))]);
    let held = gate.clone();
    world.model.respond_with(move |request| match request.user_text() {
        _ if is_child(request) => Reply::text("Found it.").hold(&held),
        text if text.contains("Found it.") => Reply::text("Thanks."),
        text if text.contains("is the place") => Reply::text("Noted."),
        _ => Reply::text("Meanwhile."),
    });
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let first = session.start("Go");
    session.wait_to_see("Meanwhile.");

    let second = session.start("/src/a.rs is the place");
    session.wait_to_see("Noted.");
    first.finish();
    let command = session.start("/cost");
    gate.release();
    second.finish();
    command.finish();

    assert_contains!(said(&session), "Thanks.");
    assert_contains!(session.story().last().unwrap(), "price unknown");
}
