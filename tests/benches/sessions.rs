//! Time to load a long session, and to list many. Fails if a median misses its target.

use std::fs;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

use cowrite_tests::bench::{BareClient, report};
use cowrite_tests::model::Reply;
use cowrite_tests::{World, binary};
use serde_json::{Value, json};

const RUNS: usize = 11;
const EVENTS: usize = 10_000;
const SESSIONS: usize = 5_000;

fn main() -> io::Result<ExitCode> {
    let code = "total = sum(item.price for item in cart)\n".repeat(50);
    let world = World::new().with_files([("cart.py", code.as_str())]);
    let opening = json!({"cwd": world.project(), "mcpServers": []});
    let log = one_turn(&world, &opening)?;
    let (start, turn) = log.split_at(log.find("{\"event\":{\"prompt\"").expect("a prompt"));
    let again: String =
        turn.split_inclusive('\n').filter(|line| !line.starts_with("{\"rebase\"")).collect();
    let turns = EVENTS.div_ceil(again.matches("{\"event\":").count());

    let id = |number: usize| format!("00000000-0000-7000-8000-{number:012}");
    let path = |number| world.cowrite_home().join(format!("sessions/{}.jsonl", id(number)));
    // A call whose id repeats is damage, and is not drawn. Each copy's gets leading digits.
    let copy = |number| {
        let renumbered = |text: String, event| {
            let before_id = format!("\"{event}\":{{\"id\":");
            text.replace(&before_id, &format!("{before_id}{number}0"))
        };
        ["call_started", "call_updated"].into_iter().fold(again.clone(), renumbered)
    };
    fs::write(path(0), [start, turn, &(1..=turns).map(copy).collect::<String>()].concat())?;
    (2..SESSIONS).try_for_each(|number| fs::write(path(number), &log))?;

    let mut load = opening.clone();
    load["sessionId"] = id(0).into();
    let loads = timed(&world, |client| {
        client.call("session/load", load.clone())?;
        assert!(client.notifications >= EVENTS);
        Ok(())
    })?;
    let first_pages = timed(&world, |client| {
        let page = client.call("session/list", json!({}))?;
        assert!(page["nextCursor"].is_string());
        Ok(())
    })?;
    // No session is of this folder, so every log is opened.
    let searches = timed(&world, |client| {
        let page = client.call("session/list", json!({"cwd": world.home()}))?;
        assert_eq!(page["sessions"], json!([]));
        Ok(())
    })?;

    writeln!(io::stdout(), "{}, {RUNS} runs", binary().display())?;
    let verdicts = [
        report("load 10,000 events", loads, 200.0, "ms")?,
        report("first page of 5,000 sessions", first_pages, 100.0, "ms")?,
        report("filter all 5,000 sessions", searches, 100.0, "ms")?,
    ];
    Ok(if verdicts.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// The log of a session whose one turn reads a file and answers.
fn one_turn(world: &World, opening: &Value) -> io::Result<String> {
    let read = Reply::text("Let me look.").and_call("read_file", json!({"path": "cart.py"}));
    world.model.script([read, Reply::text("It adds up the prices of the cart's items.")]);
    let mut client = BareClient::start(world)?;
    let id = client.call("session/new", opening.clone())?["sessionId"].take();
    let prompt = json!([{"type": "text", "text": "What does cart.py do?"}]);
    client.call("session/prompt", json!({"sessionId": id, "prompt": prompt}))?;
    client.quit()?;
    let name = format!("sessions/{}.jsonl", id.as_str().expect("a session id"));
    fs::read_to_string(world.cowrite_home().join(name))
}

/// Milliseconds, each in a fresh process.
fn timed(world: &World, work: impl Fn(&mut BareClient) -> io::Result<()>) -> io::Result<Vec<f64>> {
    let run = |_| {
        let mut client = BareClient::start(world)?;
        let start = Instant::now();
        work(&mut client)?;
        let milliseconds = start.elapsed().as_secs_f64() * 1000.0;
        client.quit().map(|()| milliseconds)
    };
    (0..RUNS).map(run).collect()
}
