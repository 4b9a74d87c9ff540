//! Time from spawn to the `session/new` reply, and memory when idle. Fails if a median misses its
//! target.
//!
//! It writes bare frames, since the fake editors' checks would be timed too.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{ExitCode, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use cowrite_tests::acp::Profile;
use cowrite_tests::{World, binary, memory};
use serde_json::{Value, json};

const RUNS: usize = 31;
const TARGET_MS: f64 = 20.0;
const TARGET_MIB: f64 = 19.0;
/// Long enough for the work that a new session starts in the background.
const SETTLE: Duration = Duration::from_millis(300);

fn main() -> io::Result<ExitCode> {
    let world = World::new().with_files([("main.py", "print('hello')\n")]);
    // The first run brings the binary into the page cache.
    measure(&world)?;
    let runs: Vec<_> = (0..RUNS).map(|_| measure(&world)).collect::<Result<_, _>>()?;

    writeln!(io::stdout(), "{}, {RUNS} runs", binary().display())?;
    let times = runs.iter().map(|run| run.milliseconds).collect();
    let is_quick = report("spawn to session/new", times, TARGET_MS, "ms")?;
    let sizes = runs.iter().filter_map(|run| run.idle_mib).collect();
    let is_small = report("idle memory", sizes, TARGET_MIB, "MiB")?;
    Ok(if is_quick && is_small { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct Run {
    milliseconds: f64,
    idle_mib: Option<f64>,
}

fn measure(world: &World) -> io::Result<Run> {
    let requests = [
        ("initialize", Profile::Zed.initialize_params()),
        ("session/new", json!({"cwd": world.project(), "mcpServers": []})),
    ];
    let mut command = world.cowrite();
    command.arg("acp").stdin(Stdio::piped()).stdout(Stdio::piped());

    let start = Instant::now();
    let mut agent = command.spawn()?;
    let (mut stdin, stdout) = agent.stdin.take().zip(agent.stdout.take()).expect("two pipes");
    let mut lines = BufReader::new(stdout).lines();
    for (id, (method, params)) in requests.into_iter().enumerate() {
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        stdin.write_all(format!("{request}\n").as_bytes())?;
        let reply: Value = serde_json::from_str(&lines.next().expect("the agent replies")?)?;
        assert!(reply["id"] == id && reply["result"].is_object(), "{method} failed: {reply}");
    }
    let milliseconds = start.elapsed().as_secs_f64() * 1000.0;

    thread::sleep(SETTLE);
    let idle_mib = memory::resident_mib(agent.id());
    drop(stdin);
    agent.wait()?;
    Ok(Run { milliseconds, idle_mib })
}

/// Says whether the median meets the target.
fn report(name: &str, mut samples: Vec<f64>, target: f64, unit: &str) -> io::Result<bool> {
    samples.sort_by(f64::total_cmp);
    let Some((least, most)) = samples.first().zip(samples.last()) else {
        return writeln!(io::stdout(), "{name}: not measured on this system").map(|()| true);
    };
    let median = samples[samples.len() / 2];
    let verdict = if median < target { "meets" } else { "MISSES" };
    writeln!(
        io::stdout(),
        "{name}: median {median:.1} {unit} ({least:.1} to {most:.1}), {verdict} the target of {target}"
    )?;
    Ok(median < target)
}
