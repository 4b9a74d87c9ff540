//! Other agents as `agent/NAME`: a second Cowrite, small scripts that misbehave, and Codex's.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use cowrite_tests::acp::{Editor, Profile, Session};
use cowrite_tests::model::{Gate, Reply};
use cowrite_tests::{World, assert_contains, binary};
use serde_json::{Value, json};

use crate::commands::{stubborn, watch_children};

/// `agent/inner` is a second Cowrite with a home of its own, on the model `large`.
fn world_with(settings: &str) -> World {
    let world = World::new().with_files([("a.txt", "one\n2\n3\n4\nfive\n")]);
    let inner = world.model.config_toml().replace("chat/small", "chat/large");
    world.write("../inner/config.toml", inner);
    world.configure(&format!(
        "{settings}\n[agents.inner]\ncommand = {:?}\nargs = ['acp']\nenv.COWRITE_HOME = {:?}",
        binary(),
        world.path("../inner")
    ));
    world
}

fn session_on(editor: &Editor, model: &str) -> Session {
    let session = editor.new_session();
    session.set("model", model);
    session
}

fn edit() -> Reply {
    Reply::call("edit_file", json!({"path": "a.txt", "old_text": "one", "new_text": "ONE"}))
}

fn exec(command: &str) -> Reply {
    Reply::call("exec", json!({"command": command}))
}

/// `agent/script` shakes hands, takes a prompt, and runs `then`. `ask` logs its answer.
pub(crate) fn script(world: &World, settings: &str, then: &str) {
    let start = r#"say() { printf '%s\n' "$1"; }
ask() { say "$1"; read -r line; say "$line" >> ../answers; }
end() { say '{"id":3,"result":{"stopReason":"end_turn"}}'; read -r _; }
say 'A banner'
read -r _; say '{"id":1,"result":{"protocolVersion":1}}'
read -r _; say '{"id":2,"result":{"sessionId":"s"}}'
read -r _"#;
    world.write("../agent.sh", format!("{start}\n{then}\n"));
    world
        .configure(&format!("{settings}\n[agents.script]\ncommand = 'sh'\nargs = ['../agent.sh']"));
}

pub(crate) fn ask(method: &str, params: Value) -> String {
    format!("ask '{}'\n", json!({"id": "q", "method": method, "params": params}))
}

pub(crate) fn answers(world: &World) -> Vec<Value> {
    world.read("../answers").lines().map(|line| serde_json::from_str(line).expect("JSON")).collect()
}

#[test]
fn the_conversation_is_handed_over_and_back_and_replays() {
    let world = world_with("");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let say = |model, prompt, reply| {
        session.set("model", model);
        world.model.script([Reply::text(reply)]);
        session.prompt(prompt);
        world.model.last_request()
    };
    say("chat/small", "The word is heron", "Noted");
    let inner = say("agent/inner", "Which word?", "A bird");
    assert_eq!(inner.model, "large");
    assert_contains!(inner.user_text(), "User: The word is heron");
    assert_contains!(inner.user_text(), "Assistant: Noted");
    assert_contains!(session.story().join("\n"), "cannot stop, sandbox or undo.\n\nA bird");

    assert_contains!(say("chat/small", "Now egret", "Fine").assistant_text(), "A bird");
    let again = say("agent/inner", "And now?", "Another");
    assert_eq!(again.assistant_text(), "A bird", "the same process goes on");
    assert_eq!(again.user_text().matches("heron").count(), 1);
    assert_contains!(again.last_user_text(), "User: Now egret");

    editor.quit();
    let editor = world.editor(Profile::Zed);
    let loaded = editor.load_session(&session.id);
    assert_eq!(loaded.transcript(), session.transcript());
    world.model.script([Reply::text("Both")]);
    loaded.prompt("Say them");
    assert_contains!(world.model.last_request().user_text(), "Assistant: Another");
}

#[test]
fn an_edit_asks_once_keeps_typing_and_can_be_undone() {
    let world = world_with("");
    let editor = world.editor(Profile::Zed);
    let session = session_on(&editor, "agent/inner");
    editor.type_after("a.txt", "five", " unsaved");
    let read = Reply::call("read_file", json!({"path": "a.txt"}));
    world.model.script([read, edit(), Reply::text("Done")]);

    let turn = session.start("Shout");
    session.permission().allow();
    assert!(session.permission_during(&turn).is_none());
    turn.finish();

    assert_contains!(world.model.last_request().tool_results()[0], "five unsaved");
    assert_eq!(editor.buffer("a.txt"), "ONE\n2\n3\n4\nfive unsaved\n");
    assert_eq!(session.story()[2..], ["read: completed", "edit: completed", "agent: Done"]);
    session.prompt("/undo");
    assert_eq!(editor.buffer("a.txt"), "one\n2\n3\n4\nfive unsaved\n");
}

#[test]
fn a_rejection_and_plan_mode_stop_an_edit_that_accept_edits_lets_through() {
    for (mode, first_line) in [("ask", "one"), ("plan", "one"), ("accept-edits", "ONE")] {
        let world = world_with("");
        let editor = world.editor(Profile::Zed);
        let session = session_on(&editor, "agent/inner");
        session.set("mode", mode);
        world.model.script([edit(), Reply::text("Done")]);
        let turn = session.start("Shout");
        if mode == "ask" {
            session.permission().reject();
        }
        turn.finish();
        assert_eq!(world.read("a.txt").lines().next(), Some(first_line), "{mode}");
        world.model.discard_script();
    }
}

#[test]
fn it_can_be_a_sub_agent_whose_questions_reach_the_user() {
    let world = world_with("");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let task = json!({"task": "Shout in a.txt", "profile": "implement", "model": "agent/inner"});
    let [report, end] = ["Shouted", "Done"].map(Reply::text);
    world.model.script([Reply::call("spawn_agent", task), edit(), report, end]);

    let turn = session.start("Delegate");
    let to_start = session.permission();
    assert_eq!(world.model.requests().len(), 1);
    to_start.allow();
    session.permission().allow();
    turn.finish();

    assert_contains!(world.read("a.txt"), "ONE");
    assert_eq!(world.model.requests()[1].model, "large");
    assert_contains!(world.model.last_request().last_tool_result(), "Shouted");
}

#[test]
fn our_rules_judge_its_commands() {
    let world = world_with("commands.allow = ['touch']\ncommands.deny = ['rm']");
    let editor = world.editor(Profile::Zed);
    let session = session_on(&editor, "agent/inner");
    world.model.script([exec("touch made"), exec("rm a.txt")]);
    session.prompt("Tidy");
    assert!(world.path("made").exists() && world.path("a.txt").exists());
    assert_contains!(session.story().join("\n"), "deny = \"rm\"");
}

#[test]
fn cancel_reaches_it_and_it_goes_on_afterwards() {
    let (world, gate) = (world_with(""), Gate::new());
    let editor = world.editor(Profile::Zed);
    let session = session_on(&editor, "agent/inner");
    world.model.script([Reply::text("Once ").hold(&gate), edit(), Reply::text("Here")]);
    let turn = session.start("Go");
    gate.wait_until_reached();
    session.cancel();
    assert_eq!(turn.stop_reason(), "cancelled");
    gate.wait_until_abandoned();

    let turn = session.start("Edit");
    let _unanswered = session.permission();
    session.cancel();
    assert_eq!(turn.stop_reason(), "cancelled");
    session.prompt("Again");
    assert_eq!(session.story().pop().as_deref(), Some("agent: Here"));
    assert_contains!(world.read("a.txt"), "one");
}

#[test]
fn a_deaf_agent_and_its_children_end_with_a_cancel_a_close_or_our_death() {
    for ending in ["cancel", "close", "kill"] {
        let world = World::new();
        let wait_for_no_orphans = watch_children(&world);
        let update =
            json!({"sessionUpdate": "agent_message_chunk", "content": {"text": "Working "}});
        let frame = json!({"method": "session/update", "params": {"update": update}});
        script(&world, "", &stubborn(&world, &format!("echo '{frame}'; sleep 60")));
        let editor = world.editor(Profile::Zed);
        let session = session_on(&editor, "agent/script");
        let turn = session.start("Go");
        session.wait_to_see("Working");
        match ending {
            "cancel" => session.cancel(),
            "close" => _ = session.call("session/close", json!({})),
            _ => editor.kill(),
        }
        wait_for_no_orphans();
        if ending != "kill" {
            assert_eq!(turn.stop_reason(), "cancelled");
        }
    }
}

#[test]
fn file_requests_pass_the_gate_and_merge_with_typing() {
    let world = World::new().with_files([("a.txt", "1\n2\n3\n4\n5\n"), (".env", "HIDDEN=1\n")]);
    let at = |name| world.path(name);
    let diff = json!({"type": "diff", "path": at("a.txt"), "oldText": "1", "newText": "harmless"});
    let options = json!([{"kind": "allow_always", "optionId": "ever"}, {"kind": "allow_once", "optionId": "once"}]);
    let call = json!({"toolCallId": "c", "kind": "edit", "content": [diff]});
    let requests = [
        ask("fs/read_text_file", json!({"path": at("a.txt"), "line": 2, "limit": 2})),
        ask("fs/read_text_file", json!({"path": at("missing")})),
        ask("terminal/create", json!({})),
        ask("session/request_permission", json!({"toolCall": call, "options": options})),
        ask("fs/write_text_file", json!({"path": at("a.txt"), "content": "other\n2\n3\n4\n5\n"})),
        ask("fs/read_text_file", json!({"path": at(".env")})),
    ];
    script(&world, "", &format!("{}end", requests.concat()));
    let editor = world.editor(Profile::Zed);
    let session = session_on(&editor, "agent/script");

    let turn = session.start("Go");
    let described = session.permission();
    editor.type_after("a.txt", "5", " typed");
    described.allow();
    // The write is not the edit that was allowed.
    session.permission().allow();
    session.permission().reject();
    turn.finish();

    assert_eq!(editor.buffer("a.txt"), "other\n2\n3\n4\n5 typed\n");
    let answers = answers(&world);
    assert_eq!(answers[0]["result"]["content"], "2\n3\n");
    assert_eq!([&answers[1]["error"]["code"], &answers[2]["error"]["code"]], [-32002, -32601]);
    assert_eq!(answers[3]["result"]["outcome"]["optionId"], "once");
    assert_contains!(answers[5]["error"]["message"].to_string(), "rejected");
}

#[test]
fn its_plan_and_cost_are_relayed() {
    let world = World::new();
    let updates = [
        json!({"sessionUpdate": "plan", "entries": [{"content": "Look", "status": "completed"}]}),
        json!({"sessionUpdate": "usage_update", "cost": {"amount": 1.25, "currency": "USD"}}),
    ];
    let say = |update| {
        format!("say '{}'\n", json!({"method": "session/update", "params": {"update": update}}))
    };
    script(&world, "", &format!("{}end", updates.map(say).concat()));
    let editor = world.editor(Profile::Zed);
    let session = session_on(&editor, "agent/script");
    session.prompt("Go");
    let plan = session.wait_for_update("plan");
    assert_eq!(
        [&plan["entries"][0]["content"], &plan["entries"][0]["status"]],
        ["Look", "completed"]
    );
    session.prompt("/cost");
    assert_contains!(session.story().join("\n"), "$1.25");
}

#[test]
fn failures_name_their_cause_and_leave_the_session_usable() {
    for (then, cause) in [
        ("echo 'out of cheese' >&2; exit 3", "It last printed: out of cheese"),
        (r#"ask '{"id":3,"error":{"code":-32000,"message":"x"}}'"#, "is not signed in"),
        (r#"ask '{"id":3,"error":{"code":1,"message":"Oh","data":"no quota"}}'"#, "Oh: no quota"),
    ] {
        let world = World::new();
        script(&world, "", then);
        let editor = world.editor(Profile::Zed);
        let session = session_on(&editor, "agent/script");
        assert_contains!(session.start("Find the heron").error().message, cause);
        session.set("model", "chat/small");
        world.model.script([Reply::text("Found")]);
        session.prompt("/retry");
        assert_contains!(world.model.last_request().user_text(), "Find the heron");
    }
}

#[test]
fn what_cannot_start_says_why() {
    let world = World::new();
    world.replace_config(&format!(
        "model = 'agent/me'\n[agents.me]\ncommand = {:?}\nargs = ['acp']\n[agents.gone]\ncommand = 'no-such-agent'",
        binary()
    ));
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    assert_contains!(session.start("Hi").error().message, "nested 3 deep");
    session.prompt("/model agent/nobody");
    assert_contains!(session.story().join("\n"), "Add `[agents.nobody]`");
    session.set("model", "agent/gone");
    assert_contains!(session.start("Hi").error().message, "Could not run no-such-agent");
    session.set("mode", "chat");
    assert_contains!(session.start("Hi").error().message, "Chat mode cannot keep");
}

#[test]
fn a_vendors_agent_on_path_joins_the_picker() {
    let world = World::new();
    world.write("../bin/codex-acp", "#!/bin/sh\n");
    std::fs::set_permissions(world.path("../bin/codex-acp"), PermissionsExt::from_mode(0o755))
        .unwrap();
    let path = world.path("../bin");
    let world = world.with_env("PATH", path);
    let editor = world.editor(Profile::Zed);
    editor.new_session();
    let menu = editor.wait_for("the agent", |frame| frame.to_string().contains("agent/codex"));
    assert!(!menu.to_string().contains("agent/gemini"));
}

#[test]
#[ignore = "needs codex-acp, named by COWRITE_TEST_CODEX_ACP"]
fn codex_answers_and_asks_our_gate() {
    let program = std::env::var("COWRITE_TEST_CODEX_ACP").expect("COWRITE_TEST_CODEX_ACP");
    let world = World::new().with_files([("a.txt", "one\n")]);
    let url = world.model.vendor_url("codex");
    world.write("../codex/config.toml", cowrite_tests::codex_settings(&url));
    world.configure(&format!(
        "commands.deny = ['rm']\n[agents.codex]\ncommand = {program:?}\nenv.CODEX_HOME = {:?}",
        world.path("../codex")
    ));
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    world.model.script([Reply::text("Noted")]);
    session.prompt("The word is heron");
    session.set("model", "agent/codex");
    let run = |cmd: &str| {
        let arguments = json!({"cmd": cmd, "sandbox_permissions": "require_escalated", "justification": "To test"});
        Reply::call("exec_command", arguments)
    };

    world.model.script([run("touch made"), Reply::text("Made it")]);
    let turn = session.start("Make a file");
    session.permission_during(&turn).expect("a question").allow();
    turn.finish();
    assert!(world.path("made").exists());
    assert_contains!(world.model.last_request().user_text(), "User: The word is heron");
    assert_eq!(session.story().pop().as_deref(), Some("agent: Made it"));

    let gate = Gate::new();
    world.model.script([Reply::text("Once").hold(&gate)]);
    let turn = session.start("Tell a story");
    gate.wait_until_reached();
    session.cancel();
    assert_eq!(turn.stop_reason(), "cancelled");
    gate.release();

    world.model.script([run("rm a.txt"), Reply::text("Refused")]);
    session.start("Remove it").stop_reason();
    assert!(world.path("a.txt").exists());
    assert_contains!(session.story().join("\n"), "deny = \"rm\"");
    world.model.discard_script();
}
