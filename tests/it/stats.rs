//! `cowrite stats`

use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

fn store(world: &World, number: u8, folder: &str, inherited: usize, events: &[Value]) {
    let (cwd, created) = (world.path(folder), "2025-01-01T10:00:00Z");
    let header = json!({"format": 1, "cwd": cwd, "created": created, "inherited": inherited});
    let lines: String = events.iter().map(|it| format!("{}\n", json!({"event": it}))).collect();
    let name = format!("sessions/01900000-0000-7000-8000-{number:012}.jsonl");
    world.write(world.cowrite_home().join(name), format!("{header}\n{lines}"));
}

#[test]
fn a_turn_is_counted_with_its_time_cache_hits_and_cost() {
    let world = World::new();
    assert_contains!(world.stdout_of(&["stats"]), "No model has been used");
    world.configure(
        "[providers.chat.model.small]\nprice = { input = 1000, output = 2000, cache_read = 0 }",
    );
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    world.model.script([Reply::text("Hi.").usage(1000, 500).cached(750)]);
    session.prompt("Hello");

    // If the request had no time of its own, it would now fall on the session's first day.
    let path = world.cowrite_home().join(format!("sessions/{}.jsonl", session.id));
    editor.quit();
    world.write(&path, world.read(&path).replacen(r#""created":"20"#, r#""created":"19"#, 1));
    let total = &world.json_of(&["stats"], "StatsOutput")["total"];
    assert_eq!([&total["requests"], &total["cache_read"], &total["output"]], [1, 750, 500]);
    let input = total["input"].as_f64().unwrap();
    assert_eq!(total["cost_usd"], (input * 1000.0 + 1e6) / 1e6);
}

#[test]
fn a_day_is_local_in_the_table_and_utc_in_json() {
    let world = World::new().with_env("TZ", "JST-9");
    let tokens = json!({"input": 1, "cache_read": 0, "cache_write": 0, "output": 1});
    let spent = json!({"spent": {"model": "a/1", "tokens": tokens, "at": "2025-01-01T20:00:00Z"}});
    store(&world, 1, "../project", 0, &[spent]);
    let all = ["stats", "--days", "36500"];
    assert_contains!(world.stdout_of(&all), "\n2025-01-02 ");
    assert_eq!(world.json_of(&all, "StatsOutput")["days"][0]["name"], "2025-01-01");
}

#[test]
fn use_is_grouped_and_what_a_fork_copied_counts_once() {
    let world = World::new().with_files([("../other/a", "")]);
    let tokens = json!({"input": 250, "cache_read": 750, "cache_write": 0, "output": 200});
    let timeless = json!({"usage": {"model": "a/1", "tokens": tokens, "window": 9, "cost": 0.5}});
    let spent = json!({"spent": {"model": "b/2", "tokens": tokens, "at": "2025-01-02T23:59:00Z"}});
    store(&world, 1, "../project", 0, &[timeless.clone(), timeless.clone()]);
    store(&world, 2, "../other", 2, &[timeless.clone(), timeless, spent]);

    let all = ["stats", "--days", "36500"];
    let stats = world.json_of(&all, "StatsOutput");
    let requests = |group: &str| -> Value {
        stats[group]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| json!([it["name"], it["requests"]]))
            .collect()
    };
    assert_eq!(requests("days"), json!([["2025-01-01", 2], ["2025-01-02", 1]]));
    assert_eq!(requests("models"), json!([["a/1", 2], ["b/2", 1]]));
    assert_eq!(requests("projects"), json!([[world.project(), 2], [world.path("../other"), 1]]));
    assert_eq!(stats["total"]["cost_usd"], 1.0);

    let text = world.stdout_of(&all);
    let lines: Vec<_> =
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(lines[1], "2025-01-01 2 2.0k 75% 400 $1.00 ████████████████");
    assert_eq!(lines[2], "2025-01-02 1 1.0k 75% 200 - ████████");
    assert_contains!(text, "unknown for 1 of the requests");

    let count =
        |arguments: &[&str]| world.json_of(arguments, "StatsOutput")["total"]["requests"].clone();
    assert_eq!(count(&["stats", "--days", "36500", "--project"]), 2);
    assert_eq!(count(&["stats", "--days", "7"]), 0);
    assert_contains!(world.failure_of(&["stats", "--days", "0"], 2), "--days");
}
