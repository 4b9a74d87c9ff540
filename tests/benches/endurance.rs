//! Memory and CPU time as a session gets long. Fails if either grows when it should not. Linux only.
//!
//! Each turn reads a part of a 40 KB text file, edits it, and answers with 1 KB.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use cowrite_tests::bench::{BareClient, cpu, report};
use cowrite_tests::memory::resident_mib;
use cowrite_tests::model::{Dialect, Reply, Request};
use cowrite_tests::{World, binary};
use serde_json::json;

/// The turns that are compared: this many after as many of warming up, and this many at the end.
const STRETCH: usize = 100;
const MOST_GROWTH_MIB: f64 = 3.0;
/// 1 would be no growth at all. The rest allows for noise.
const WORST_RATIO: f64 = 1.25;

struct Turn {
    cpu_ms: f64,
    request_kb: f64,
    resident_mib: f64,
}

fn main() -> io::Result<ExitCode> {
    writeln!(io::stdout(), "{}", binary().display())?;
    let condensed = session(1_000, 32_000)?;
    let growing = session(400, 100_000_000)?;
    let cost = |turn: &Turn| turn.cpu_ms / turn.request_kb;
    let growth = compare(&condensed, |early, late| late.resident_mib - early.resident_mib);
    let ratios = |turns| compare(turns, |early, late| cost(late) / cost(early));
    let verdicts = [
        report("memory gained over 1,000 turns", growth, MOST_GROWTH_MIB, "MiB")?,
        report("CPU per byte sent, with summaries", ratios(&condensed), WORST_RATIO, "times")?,
        report("CPU per byte sent, with no summary", ratios(&growing), WORST_RATIO, "times")?,
    ];
    Ok(if verdicts.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Each early turn against a late one.
fn compare(turns: &[Turn], measure: impl Fn(&Turn, &Turn) -> f64) -> Vec<f64> {
    let pairs = turns[STRETCH..].iter().zip(&turns[turns.len() - STRETCH..]);
    pairs.map(|(early, late)| measure(early, late)).collect()
}

fn session(count: usize, window: u64) -> io::Result<Vec<Turn>> {
    let world = World::new();
    let provider = world.model.provider_toml(Dialect::Chat);
    world.replace_config(&format!(
        "model = 'chat/small'\nmode = 'accept-edits'\n{provider}context_window = {window}"
    ));
    // Not code, whose parsing would hide the session's own cost.
    let lines = "The total is the sum of all the prices.\n".repeat(1_000);
    world.write("notes.txt", format!("turn = 0\n{lines}"));
    let replies = Arc::new(Mutex::new(VecDeque::new()));
    let queued = replies.clone();
    world.model.respond_with(move |request| match request.tools.is_empty() {
        true => Reply::text("The turn's number was raised, again and again."),
        false => queued.lock().expect("no panic").pop_front().expect("a turn has three steps"),
    });

    let mut client = BareClient::start(&world)?;
    let opening = json!({"cwd": world.project(), "mcpServers": []});
    let (id, pid) = (client.call("session/new", opening)?["sessionId"].take(), client.pid());
    let mut turns = Vec::new();
    for number in 1..=count {
        replies.lock().expect("no panic").extend(steps(number));
        let prompt = json!([{"type": "text", "text": format!("Make this turn {number}.")}]);
        let params = json!({"sessionId": id, "prompt": prompt});
        let cpu_ms = cpu(pid, || client.call("session/prompt", params).map(drop))?;
        let request_kb = world.model.take_requests().iter().map(kilobytes).sum();
        let resident_mib = resident_mib(pid).expect("Linux reports it");
        if number % (count / 5) == 0 {
            writeln!(
                io::stdout(),
                "turn {number}: {cpu_ms:.1} ms of CPU, {request_kb:.0} KB sent, {resident_mib:.1} MiB"
            )?;
        }
        turns.push(Turn { cpu_ms, request_kb, resident_mib });
    }
    assert!(world.read("notes.txt").starts_with(&format!("turn = {count}\n")));
    client.quit().map(|()| turns)
}

fn steps(number: usize) -> [Reply; 3] {
    let [old, new] = [number - 1, number].map(|number| format!("turn = {number}\n"));
    [
        Reply::call("read_file", json!({"path": "notes.txt", "limit": 25})),
        Reply::call("edit_file", json!({"path": "notes.txt", "old_text": old, "new_text": new})),
        Reply::text("The number has been raised by one, and that is all. ".repeat(20)),
    ]
}

fn kilobytes(request: &Request) -> f64 {
    request.headers["content-length"].parse::<f64>().expect("a length") / 1000.0
}
