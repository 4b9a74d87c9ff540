//! Cowrite beside `@zed-industries/codex-acp`, in turns on the same loopback model. Fails if a ratio
//! of medians misses its target. Linux only: memory and CPU time come from `/proc`.

mod agent;
mod growth;
mod model;
mod runner;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, thread};

use cowrite_tests::bench::median;
use cowrite_tests::{binary, memory};

use crate::runner::{Runner, SETTLE};

const RUNS: usize = 11;
const DELTAS: usize = 5_000;
const PATIENCE: Duration = Duration::from_secs(60);
/// Each measure, its unit, and how many times less Cowrite must take.
const MEASURES: [(&str, &str, f64); 8] = [
    ("Spawn to the session/new reply", "ms", 4.0),
    ("Idle memory", "MiB", 3.0),
    ("First prompt to the model's request", "ms", 10.0),
    ("Later prompt to the model's request", "ms", 10.0),
    ("Tool call to the next request: reading a file", "ms", 10.0),
    ("Tool call to the next request: a command", "ms", 10.0),
    ("CPU to relay 5,000 deltas", "ms", 4.0),
    ("Cancel to its reply", "ms", 2.0),
];

fn main() -> io::Result<ExitCode> {
    let Some(peer) = env::var_os("COWRITE_TEST_CODEX_ACP") else {
        eprintln!("Set COWRITE_TEST_CODEX_ACP to codex-acp's binary. See docs/performance.md.");
        return Ok(ExitCode::FAILURE);
    };
    let runners = [Runner::cowrite()?, Runner::codex(&peer)?];
    let mut rounds = Vec::new();
    for _ in 0..=RUNS {
        rounds.push([round(&runners[0])?, round(&runners[1])?]);
    }
    // The first round only warms the page cache.
    let rounds = &rounds[1..];

    let (mut out, mut is_met) = (io::stdout(), true);
    writeln!(out, "{}, medians of {RUNS} runs", binary().display())?;
    for (index, (name, unit, target)) in MEASURES.into_iter().enumerate() {
        let [ours, theirs] =
            [0, 1].map(|side| median(rounds.iter().map(|round| round[side][index]).collect()));
        let ratio = theirs / ours;
        is_met &= ratio >= target;
        let verdict = if ratio >= target { "meets" } else { "MISSES" };
        writeln!(
            out,
            "{name}: {ours:.1} {unit}, the peer {theirs:.1} {unit}, ratio {ratio:.1}, {verdict} {target}"
        )?;
    }
    is_met &= growth::with_the_project()?;
    is_met &= growth::with_the_session()?;
    Ok(if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// One process's life, in the order of [`MEASURES`].
fn round(runner: &Runner) -> io::Result<[f64; MEASURES.len()]> {
    let (mut agent, start) = runner.start()?;
    thread::sleep(SETTLE);
    Ok([
        start,
        memory::resident_mib(agent.pid()).ok_or(io::ErrorKind::Unsupported)?,
        runner.prompt(&mut agent, 1)?.0,
        runner.prompt(&mut agent, 1)?.0,
        runner.call(&mut agent, &runner.read)?,
        runner.call(&mut agent, &runner.shell)?,
        runner.relay(&mut agent, DELTAS)?,
        runner.cancel(&mut agent)?,
    ])
}
