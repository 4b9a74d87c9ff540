//! How Cowrite's overhead in a turn changes with the project's size and the session's length.

use std::io::{self, Write};
use std::thread;

use cowrite_tests::bench::median;

use crate::runner::{Runner, SETTLE};

const FILES: usize = 20_000;
const RUNS: usize = 11;
const TURNS: usize = 1_000;
const WINDOW: usize = 50;
/// What noise may add to a time that must not grow.
const SLACK: f64 = 1.5;

pub(crate) fn with_the_project() -> io::Result<bool> {
    let runners = [Runner::cowrite()?, Runner::cowrite()?];
    for file in 0..FILES {
        let source = format!("def step_{file}(value):\n    return value + {file}\n");
        runners[1].world.write(format!("package_{}/module_{file}.py", file / 100), source);
    }
    let mut samples = [const { [const { Vec::new() }; 2] }; 3];
    for _ in 0..RUNS {
        for (side, runner) in runners.iter().enumerate() {
            let (mut agent, _) = runner.start()?;
            thread::sleep(SETTLE);
            samples[0][side].push(runner.prompt(&mut agent, 1)?.0);
            samples[1][side].push(runner.prompt(&mut agent, 1)?.0);
            samples[2][side].push(runner.call(&mut agent, &runner.read)?);
        }
    }
    let mut is_flat = true;
    for (name, pair) in ["First prompt", "Later prompt", "Tool call"].into_iter().zip(samples) {
        let [small, large] = pair.map(median);
        is_flat &= large <= small * SLACK;
        writeln!(io::stdout(), "{name}: {small:.2} ms with 2 files, {large:.2} ms with {FILES}")?;
    }
    Ok(is_flat)
}

pub(crate) fn with_the_session() -> io::Result<bool> {
    let runner = Runner::cowrite()?;
    let (mut agent, _) = runner.start()?;
    let turns =
        (0..TURNS).map(|_| runner.prompt(&mut agent, 10)).collect::<io::Result<Vec<_>>>()?;
    let [early, late] = [&turns[..WINDOW], &turns[TURNS - WINDOW..]].map(|turns| {
        let (times, sizes) = turns.iter().map(|&(time, size)| (time, size as f64 / 1e3)).unzip();
        (median(times), median(sizes))
    });
    writeln!(
        io::stdout(),
        "Over {TURNS} turns: from {:.2} ms for {:.0} kB to {:.2} ms for {:.0} kB",
        early.0,
        early.1,
        late.0,
        late.1
    )?;
    Ok(late.0 / early.0 <= late.1 / early.1)
}
