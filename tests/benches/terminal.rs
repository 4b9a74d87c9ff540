//! Time from spawn to the chat's first frame, and what the chat does when idle. Fails if a median
//! misses its target.

#[cfg(target_os = "linux")]
fn main() -> std::io::Result<std::process::ExitCode> {
    linux::run()
}

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("This benchmark reads Linux's /proc.");
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io::{self, Write};
    use std::process::ExitCode;
    use std::time::{Duration, Instant};
    use std::{fs, thread};

    use cowrite_tests::bench::report;
    use cowrite_tests::model::Reply;
    use cowrite_tests::terminal::Terminal;
    use cowrite_tests::{World, binary};

    const RUNS: usize = 31;
    const TARGET_MS: f64 = 50.0;
    const IDLE: Duration = Duration::from_secs(5);
    /// The kernel counts in ticks of this length, so the target is that not one is used.
    const TICK_MS: f64 = 10.0;
    /// Long enough for the work that a session or a turn leaves in the background.
    const SETTLE: Duration = Duration::from_secs(1);

    pub(super) fn run() -> io::Result<ExitCode> {
        let world = World::new().with_files([("main.py", "print('hello')\n")]);
        // The first run brings the binary into the page cache.
        let (mut terminal, _) = start(&world);

        writeln!(io::stdout(), "{}, {RUNS} runs", binary().display())?;
        let times = (0..RUNS).map(|_| start(&world).1).collect();
        let is_quick = report("spawn to first frame", times, TARGET_MS, "ms")?;
        let rests = is_at_rest("before a turn", &terminal)?;
        world.model.script([Reply::text("Hello there.")]);
        terminal.press("Greet\r");
        terminal.wait_for("Hello there.");
        let rests_again = is_at_rest("after a turn", &terminal)?;
        Ok(if is_quick && rests && rests_again { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// The frame counts once its status line names the model.
    fn start(world: &World) -> (Terminal, f64) {
        let start = Instant::now();
        let mut terminal = world.terminal(&[]);
        terminal.wait_until(|screen| screen.contains("small"));
        (terminal, start.elapsed().as_secs_f64() * 1000.0)
    }

    fn is_at_rest(when: &str, terminal: &Terminal) -> io::Result<bool> {
        thread::sleep(SETTLE);
        let (cpu, output) = (cpu_ms(terminal.pid())?, terminal.raw_output().len());
        thread::sleep(IDLE);
        let used = cpu_ms(terminal.pid())? - cpu;
        let drawn = terminal.raw_output().len() - output;
        let name = format!("CPU in {IDLE:?} of idling {when}, with {drawn} bytes drawn");
        Ok(report(&name, vec![used], TICK_MS, "ms")? && drawn == 0)
    }

    /// User and system time, of all threads.
    fn cpu_ms(pid: u32) -> io::Result<f64> {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
        let (_, after_name) = stat.rsplit_once(") ").expect("the name is in brackets");
        let ticks = after_name.split(' ').skip(11).take(2).map(str::parse::<f64>);
        Ok(ticks.sum::<Result<f64, _>>().map_err(io::Error::other)? * TICK_MS)
    }
}
