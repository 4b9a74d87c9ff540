//! Time from spawn to the `session/new` reply, and memory when idle. Fails if a median misses its
//! target.

use std::io::{self, Write};
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use cowrite_tests::bench::{BareClient, report};
use cowrite_tests::{World, binary, memory};
use serde_json::json;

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
    let servers =
        (0..10).map(|number| format!("mcp.s{number} = {{ command = 'sleep', args = ['60'] }}\n"));
    world.configure(&servers.collect::<String>());
    let times = (0..RUNS).map(|_| Ok(measure(&world)?.milliseconds)).collect::<io::Result<_>>()?;
    let is_still_quick = report("the same with ten silent MCP servers", times, TARGET_MS, "ms")?;
    let sizes = runs.iter().filter_map(|run| run.idle_mib).collect();
    let is_small = report("idle memory", sizes, TARGET_MIB, "MiB")?;
    Ok(if is_quick && is_still_quick && is_small { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct Run {
    milliseconds: f64,
    idle_mib: Option<f64>,
}

fn measure(world: &World) -> io::Result<Run> {
    let start = Instant::now();
    let mut client = BareClient::start(world)?;
    client.call("session/new", json!({"cwd": world.project(), "mcpServers": []}))?;
    let milliseconds = start.elapsed().as_secs_f64() * 1000.0;

    thread::sleep(SETTLE);
    let idle_mib = memory::resident_mib(client.pid());
    client.quit()?;
    Ok(Run { milliseconds, idle_mib })
}
