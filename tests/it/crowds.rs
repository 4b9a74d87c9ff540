//! Many sessions at once on one project, all at the same file, notes, settings and graph.

use std::process::Stdio;

use cowrite_tests::acp::{Editor, Profile, Session};
use cowrite_tests::model::{Reply, Request};
use cowrite_tests::{World, assert_contains};
use serde_json::json;

use crate::files::edit;
use crate::permissions::says;

/// A function for each session. Those for which `is_edited` holds have been edited.
fn code(sessions: usize, is_edited: impl Fn(usize) -> bool) -> String {
    let function = |n| {
        let body = if is_edited(n) { "done" } else { "todo" };
        format!("def job_{n}():\n    return '{body} {n}'\n\n")
    };
    (0..sessions).map(function).collect()
}

/// Session `n` edits its function, saves a note and asks the graph.
fn work(request: &Request) -> Reply {
    let said = request.user_text();
    let number = said.strip_prefix("Job ").and_then(|rest| rest.split('.').next());
    let n = number.expect("the prompt comes first");
    if !request.tool_results().is_empty() {
        return Reply::text(format!("Finished {n}."));
    }
    let (tool, change) = edit("jobs.py", &format!("'todo {n}'"), &format!("'done {n}'"));
    Reply::call(tool, change)
        .and_call("memory", json!({"action": "add", "text": format!("Note {n}.")}))
        .and_call("graph_query", json!({"op": "find", "symbol": format!("job_{n}")}))
}

fn all_at_once<'s>(sessions: impl Iterator<Item = &'s Session>, prompt: impl Fn(usize) -> String) {
    let turns: Vec<_> = sessions.enumerate().map(|(n, it)| it.start(&prompt(n))).collect();
    turns.into_iter().for_each(|turn| turn.finish());
}

fn crowd(processes: usize, each: usize) {
    let (world, count) = (World::new(), processes * each);
    world.write("jobs.py", code(count, |_| false));
    world.model.respond_with(work);
    let editors: Vec<_> = (0..processes).map(|_| world.editor(Profile::Plain)).collect();
    editors.iter().for_each(Editor::allow_everything);
    let sessions: Vec<_> = (0..count).map(|n| editors[n % processes].new_session()).collect();

    all_at_once(sessions.iter(), |n| format!("Job {n}."));

    assert_eq!(world.read("jobs.py"), code(count, |_| true));
    let notes = says(&editors[0].new_session(), "/memory");
    let requests = world.model.requests();
    for (n, session) in sessions.iter().enumerate() {
        let mut story = session.story();
        story.retain(|line| !line.contains("editing files on disk"));
        let (prompt, answer) = (format!("user: Job {n}."), format!("agent: Finished {n}."));
        let calls = ["edit: completed", "other: completed", "search: completed"];
        assert_eq!(story, [&prompt, calls[0], calls[1], calls[2], &answer]);
        assert_contains!(notes, format!("- Note {n}.\n"));
        let own = requests.iter().rfind(|it| it.user_text().starts_with(&format!("Job {n}.")));
        assert_contains!(own.expect("a request").last_tool_result(), format!("job_{n}"));
    }

    // Each journal holds its own session's edit and no other, also in another process.
    let seen: Vec<_> = sessions.iter().map(Session::transcript).collect();
    editors.iter().for_each(Editor::kill);
    let editors: Vec<_> = (0..processes).map(|_| world.editor(Profile::Plain)).collect();
    let load = |(n, it): (usize, &Session)| editors[n % processes].load_session(&it.id);
    let sessions: Vec<_> = sessions.iter().enumerate().map(load).collect();
    assert_eq!(sessions.iter().map(Session::transcript).collect::<Vec<_>>(), seen);

    all_at_once(sessions.iter().step_by(2), |_| "/undo".into());

    assert_eq!(world.read("jobs.py"), code(count, |n| n % 2 == 1));
    let graph = world.cowrite().args(["graph", "find", "job_1"]).output().expect("it starts");
    assert_contains!(String::from_utf8_lossy(&graph.stdout), "jobs.py");
    assert_eq!(String::from_utf8_lossy(&graph.stderr), "");
    assert_eq!(world.project().read_dir().expect("the project").count(), 1);
}

#[test]
fn fifty_sessions_in_one_process_lose_nothing_of_each_others() {
    crowd(1, 50);
}

#[test]
fn ten_processes_on_one_project_lose_nothing_of_each_others() {
    crowd(10, 2);
}

#[test]
fn ten_processes_that_change_the_settings_at_once_keep_every_change() {
    let world = World::new();
    let set = |n| {
        let key = format!("tools.mcp__server{n}");
        let mut command = world.cowrite();
        command.args(["config", "set", &key, "deny"]).stdout(Stdio::null());
        command.spawn().expect("the binary starts")
    };

    for mut process in (0..10).map(set).collect::<Vec<_>>() {
        assert!(process.wait().unwrap().success());
    }

    let settings = world.read(world.cowrite_home().join("config.toml"));
    (0..10).for_each(|n| assert_contains!(settings, format!("mcp__server{n} = \"deny\"")));
}
