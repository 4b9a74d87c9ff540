//! MCP servers in a session: the gate, results, search, commands, and what the user is told.

use cowrite_tests::acp::{Profile, Session};
use cowrite_tests::mcp::{HttpServer, Script};
use cowrite_tests::model::{Dialect, Reply};
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

const ALLOWED: &str = "[tools]\nmcp = 'allow'\n";

fn world_with(script: &Script, rules: &str) -> World {
    let world = World::new();
    world.configure(&format!("{rules}{}", script.toml("kit")));
    world
}

fn use_every_dialect(world: &World, more: &str) {
    let providers: String = Dialect::ALL.iter().map(|&it| world.model.provider_toml(it)).collect();
    world.replace_config(&format!("model = 'chat/small'\n{providers}{more}"));
}

fn offering(names: &[&str]) -> Script {
    let tool = |name| json!({"name": name, "inputSchema": {"type": "object"}});
    Script { tools: names.iter().map(tool).collect(), ..Script::default() }
}

fn kit(tool: &str) -> Reply {
    Reply::call(&format!("mcp__kit__{tool}"), json!({"text": "hi"}))
}

fn through_mcp(tool: &str) -> Reply {
    Reply::call("mcp", json!({"tool": format!("mcp__kit__{tool}"), "arguments": {"text": "hi"}}))
}

fn last_words(session: &Session) -> String {
    session.story().pop().unwrap_or_default()
}

/// A first prompt waits only a second for a server, which a busy machine may not keep.
fn connected(session: Session) -> Session {
    let is_connecting = |_: &u32| {
        session.prompt("/mcp");
        last_words(&session).contains("connecting")
    };
    assert!((0..20_000).take_while(is_connecting).count() < 20_000, "it never connected");
    session
}

/// The results of these calls, made in one turn that asks nothing.
fn results(world: &World, session: &Session, calls: Vec<Reply>) -> Vec<String> {
    let count = calls.len();
    world.model.script(calls.into_iter().chain([Reply::text("Done.")]));
    let turn = session.start("Go");
    assert!(session.permission_during(&turn).is_none(), "it asked");
    turn.finish();
    let mut all = world.model.last_request().tool_results();
    all.split_off(all.len() - count)
}

#[test]
fn a_call_asks_whatever_its_hint_and_always_covers_that_tool_in_later_sessions() {
    let world = world_with(&Script::default(), "");
    let editor = world.editor(Profile::Zed);
    let session = connected(editor.new_session());
    session.set("mode", "accept-edits");
    world.model.script([kit("echo"), through_mcp("count")]);
    let turn = session.start("Go");
    let echo = session.permission();
    assert_eq!(echo.title(), "kit: echo");
    echo.allow_always();
    let count = session.permission();
    assert_eq!(count.title(), "kit: count");
    count.reject();
    turn.finish();
    assert!(world.model.requests()[0].tool_names().contains(&"mcp__kit__echo".into()));

    world.model.script([kit("count"), Reply::text("Done.")]);
    let turn = session.start("Count after all");
    session.permission().allow();
    turn.finish();
    assert_eq!(world.model.last_request().last_tool_result(), "call 1");

    let later = connected(editor.new_session());
    assert_eq!(results(&world, &later, vec![kit("echo")]), ["echo: hi"]);
}

#[test]
fn a_deny_and_plan_mode_hold_by_either_way_of_calling() {
    let rules = "[tools]\nmcp__kit = 'allow'\nmcp__kit__count = 'deny'\n";
    let world = world_with(&Script::default(), rules);
    let editor = world.editor(Profile::Plain);
    let session = connected(editor.new_session());
    let search = Reply::call("mcp", json!({"query": "count"}));
    let said = results(&world, &session, vec![kit("count"), through_mcp("count"), search]);
    assert_contains!(said[0], "to deny");
    assert_contains!(said[1], "to deny");
    assert_contains!(said[2], "No tool matches");
    assert!(!world.model.last_request().tool_names().contains(&"mcp__kit__count".into()));
    assert_eq!(results(&world, &session, vec![through_mcp("echo")]), ["echo: hi"]);

    session.set("mode", "plan");
    for refusal in results(&world, &session, vec![kit("echo"), through_mcp("echo")]) {
        assert_contains!(refusal, "Refused: plan mode");
    }
}

#[test]
fn images_structure_errors_resources_and_roots_reach_the_model() {
    let world = world_with(&Script::default(), ALLOWED);
    let editor = world.editor(Profile::Plain);
    let session = connected(editor.new_session());
    let read = Reply::call("mcp__kit__read_resource", json!({"uri": "kit://note"}));
    let calls = ["structured", "fail", "refuse", "roots", "nothing", "read_resource", "image"];
    let said = results(&world, &session, calls.map(kit).into_iter().chain([read]).collect());
    let project = world.project();
    let folder = project.file_name().unwrap().to_str().unwrap();
    let expected =
        [r#"{"degrees":21}"#, "no such order", "no way", folder, "no tool", "kit://note", "image"];
    for (result, part) in said.iter().zip(expected.into_iter().chain(["A note."])) {
        assert_contains!(result, part);
    }
    assert_eq!(world.model.last_request().image_count(), 1);
    assert_eq!(session.tool_calls()[1]["status"], "failed");
}

#[test]
fn a_long_result_is_cut_and_kept_and_each_fault_is_one_error() {
    let world = world_with(&Script::default(), ALLOWED);
    let editor = world.editor(Profile::Plain);
    let session = connected(editor.new_session());
    let long = results(&world, &session, vec![kit("long")]).remove(0);
    assert!(long.len() < 31_000, "{}", long.len());
    let path = long.rsplit_once("all of it in ").unwrap().1.trim_end_matches(']');
    assert_eq!(std::fs::read(path).unwrap().len(), 1 << 20);

    for fault in ["huge", "invalid", "die"] {
        let said = results(&world, &session, vec![kit(fault), kit("echo")]);
        assert_contains!(said[0], "The MCP server `kit` failed");
        assert_eq!(said[1], "echo: hi");
    }
}

#[test]
fn progress_shows_and_a_cancel_reaches_the_server() {
    let world = world_with(&Script::default(), ALLOWED);
    let editor = world.editor(Profile::Plain);
    let session = connected(editor.new_session());
    world.model.script([kit("progress")]);
    let turn = session.start("Go");
    editor.wait_for("progress", |frame| frame.to_string().contains("halfway"));
    session.cancel();
    assert_eq!(turn.stop_reason(), "cancelled");
    assert_eq!(results(&world, &session, vec![kit("cancelled")]), ["1 cancelled"]);
}

#[test]
fn a_question_of_a_server_is_a_form_or_else_goes_unanswered() {
    let world = world_with(&Script::default(), ALLOWED);
    let editor = world.editor(Profile::Zed);
    let session = connected(editor.new_session());
    world.model.script([kit("ask"), Reply::text("Done.")]);
    let turn = session.start("Go");
    session.permission().fill_in(json!({"name": "Ada"}));
    turn.finish();
    assert_contains!(world.model.last_request().last_tool_result(), r#""name":"Ada""#);
    assert_contains!(json!(editor.received("elicitation/create")).to_string(), "`kit` asks: Who");

    let editor = world.editor(Profile::Plain);
    let session = connected(editor.new_session());
    assert_contains!(results(&world, &session, vec![kit("ask")])[0], "cancel");
    assert_contains!(session.story().join("\n"), "cannot show this question");
}

#[test]
fn a_prompt_is_a_command() {
    let world = world_with(&Script { slow_ms: 300, ..Script::default() }, "");
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    editor.wait_for("the command", |frame| frame.to_string().contains("mcp__kit__greet"));
    session.prompt("/mcp__kit__greet");
    assert_contains!(last_words(&session), "`name` is missing");
    for typed in ["the team", "name='the team'"] {
        world.model.script([Reply::text("Hello.")]);
        session.prompt(&format!("/mcp__kit__greet {typed}"));
        assert_contains!(world.model.last_request().last_user_text(), "Greet the team.");
    }
}

#[test]
fn two_hundred_tools_add_little_and_any_can_be_found_and_called_without_a_rebase() {
    let bare = World::new();
    let editor = bare.editor(Profile::Plain);
    results(&bare, &editor.new_session(), Vec::new());

    let instructions = Some("Be careful. ".repeat(500));
    let script = Script { numbered: 200, page: 64, instructions, ..Script::default() };
    let world = world_with(&script, ALLOWED);
    let editor = world.editor(Profile::Plain);
    let session = connected(editor.new_session());
    let search = Reply::call("mcp", json!({"query": "tool 173"}));
    let said = results(&world, &session, vec![search, through_mcp("tool_173"), kit("tool_199")]);
    assert!(said[0].starts_with("mcp__kit__tool_173: Does tool_173\nArguments: {"), "{}", said[0]);
    assert_eq!(said[1..], ["tool_173: hi", "tool_199: hi"]);

    let (first, last) = (world.model.requests().remove(0), world.model.last_request());
    let added = first.body.to_string().len() - bare.model.last_request().body.to_string().len();
    assert!(added <= 3_500, "{added}");
    assert_eq!((&first.tools, &first.system), (&last.tools, &last.system));
    assert_eq!(last.user_text().matches("The MCP servers now").count(), 1);
}

#[test]
fn a_silent_server_blocks_nothing_and_a_crashed_one_is_reported_once() {
    let world = World::new();
    world.configure(&Script { crash: Some("no database".into()), ..Script::default() }.toml("bad"));
    let editor = world.editor(Profile::Plain);
    let session = connected(editor.new_session());
    let reports = || session.story().join("\n").matches("no database").count();
    let in_the_list = reports();
    for _ in 0..3 {
        results(&world, &session, Vec::new());
    }
    assert_eq!(reports() - in_the_list, 1);

    let world = world_with(&Script { silent: true, ..Script::default() }, "");
    let editor = world.editor(Profile::Plain);
    results(&world, &editor.new_session(), Vec::new());
    assert_contains!(world.model.last_request().user_text(), "finds their tools: mcp__kit<");
}

#[test]
fn what_needs_a_slow_server_waits_for_it_and_still_asks() {
    let world = world_with(&Script { slow_ms: 2_000, ..Script::default() }, "");
    let editor = world.editor(Profile::Plain);

    let search = Reply::call("mcp", json!({"query": "echo"}));
    assert_contains!(results(&world, &editor.new_session(), vec![search])[0], "Does echo");

    world.model.script([Reply::text("Hello.")]);
    editor.new_session().prompt("/mcp__kit__greet everyone");
    assert_contains!(world.model.last_request().user_text(), "Greet everyone.");

    world.model.script([kit("echo"), Reply::text("Done.")]);
    let session = editor.new_session();
    let turn = session.start("Go");
    let question = session.permission();
    assert_eq!(question.title(), "kit: echo");
    question.allow();
    turn.finish();
    assert_eq!(world.model.last_request().last_tool_result(), "echo: hi");
}

#[test]
fn servers_of_the_editor_work_in_a_new_a_loaded_and_a_resumed_session() {
    let (world, remote) = (World::new(), HttpServer::start(Script::default()));
    world.configure(ALLOWED);
    let [program, argument] = Script::default().command();
    let over = |kind: &str, path: &str| {
        json!({"type": kind, "name": kind, "url": format!("{}{path}", remote.origin),
               "headers": [{"name": "X-Team", "value": "blue"}]})
    };
    let local = json!({"name": "kit", "command": program, "args": [argument],
                       "env": [{"name": "hi", "value": "there"}]});
    let servers = json!([local, over("http", "/mcp"), over("sse", "/sse")]);
    let editor = world.editor(Profile::Plain);
    let mut session = editor.new_session_with(json!({"mcpServers": servers}));
    for reopen in ["session/load", "session/resume", "session/close"] {
        session = connected(session);
        let echo = |server| Reply::call(&format!("mcp__{server}__echo"), json!({"text": server}));
        let said = results(&world, &session, vec![kit("env"), echo("http"), echo("sse")]);
        assert_eq!(said, ["there", "echo: http", "echo: sse"]);
        session.call(reopen, json!({"cwd": world.project(), "mcpServers": servers}));
    }
    assert!(remote.header("x-team").contains(&"blue".into()));
}

#[test]
fn a_server_of_the_project_starts_only_once_trusted() {
    let (world, remote) = (World::new(), HttpServer::start(Script::default()));
    world.configure(ALLOWED);
    let server = json!({"type": "http", "url": format!("{}/mcp", remote.origin)});
    world.write(".mcp.json", json!({"mcpServers": {"kit": server}}).to_string());
    let editor = world.editor(Profile::Plain);
    let answer = |kind| {
        let session = editor.new_session();
        let turn = session.start("/mcp reload");
        session.permission().choose(kind);
        turn.finish();
        session
    };
    assert_contains!(results(&world, &answer("reject_once"), vec![kit("echo")])[0], "no tool");
    assert!(remote.header("host").is_empty());
    assert_eq!(results(&world, &connected(answer("allow_once")), vec![kit("echo")]), ["echo: hi"]);
}

#[test]
fn a_sub_agent_shares_the_server_of_its_session() {
    let world = world_with(&Script::default(), ALLOWED);
    let editor = world.editor(Profile::Plain);
    let session = connected(editor.new_session());
    let spawn = Reply::call("spawn_agent", json!({"profile": "implement", "task": "Count"}));
    world.model.script([kit("count"), spawn, kit("count"), Reply::text("Counted.")]);
    assert_eq!(results(&world, &session, vec![kit("count")]), ["call 3"]);
}

#[test]
fn servers_and_tools_that_arrive_in_mid_session_keep_signed_reasoning_valid() {
    for &dialect in Dialect::ALL {
        let world = World::new();
        use_every_dialect(&world, ALLOWED);
        let editor = world.editor(Profile::Plain);
        let session = editor.new_session();
        session.set("model", &format!("{}/small", dialect.provider()));
        session.set("effort", "high");
        results(&world, &session, vec![Reply::call("list_dir", json!({})).thinking("before")]);

        // The first server brings the `mcp` tool, and so a rebase.
        let first = format!("{ALLOWED}{}", Script::default().toml("kit"));
        use_every_dialect(&world, &first);
        session.prompt("/mcp reload");
        let session = connected(session);
        assert_eq!(results(&world, &session, vec![kit("grow").thinking("kept")]), ["grew"]);
        let earlier = world.model.last_request();

        use_every_dialect(&world, &(first + &offering(&["late"]).toml("more")));
        session.prompt("/mcp reload");
        let session = connected(session);
        let late = Reply::call("mcp", json!({"tool": "mcp__more__late"})).thinking("after");
        assert_eq!(results(&world, &session, vec![late, kit("grown")]), ["late: ", "grown: hi"]);
        let request = world.model.last_request();
        assert_eq!(request.tools, earlier.tools, "{dialect:?}");
        assert_eq!(request.thinking(), [earlier.thinking(), vec!["after".into()]].concat());
        assert!(request.thinking().contains(&"kept".into()), "{dialect:?}");
        assert_contains!(request.user_text(), "mcp__more__* (2): late");
    }
}

#[test]
fn awkward_names_and_schemas_are_accepted_in_every_dialect() {
    let long = "very_".repeat(20);
    let own = ["a.b", "a_b", "a/b", &format!("{long}one"), &format!("{long}two")];
    let mut script = offering(&own);
    script.tools[0]["inputSchema"] = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "$defs": {"kind": {"const": "deep"}},
        "properties": {
            "size": {"type": "number", "minimum": 1, "exclusiveMaximum": 9},
            "anything": {},
            "list": {"type": "array"},
            "kind": {"$ref": "#/$defs/kind"},
        },
    });
    let world = World::new();
    use_every_dialect(&world, &format!("{ALLOWED}{}", script.toml("\"my kit.v2\"")));
    let editor = world.editor(Profile::Plain);
    for &dialect in Dialect::ALL {
        let session = connected(editor.new_session());
        session.set("model", &format!("{}/small", dialect.provider()));
        results(&world, &session, Vec::new());
        let mut tools: Vec<(String, Value)> = world.model.last_request().tools;
        tools.retain(|(name, _)| name.starts_with("mcp__my_kit_v2__"));
        assert_eq!(tools[0].1["properties"]["size"]["minimum"], 1, "{dialect:?}");
        assert!(tools.iter().all(|(name, _)| name.len() <= 64));
        let calls = tools[..own.len()].iter().map(|(name, _)| Reply::call(name, json!({})));
        assert_eq!(results(&world, &session, calls.collect()), own.map(|it| format!("{it}: ")));
    }
}
