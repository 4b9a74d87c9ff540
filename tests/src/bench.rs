//! What the benchmarks share: a client that checks nothing, since the fake editors' checks would be
//! timed too, and the report of a median against its target.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::World;
use crate::acp::Profile;

pub struct BareClient {
    agent: Child,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
    requests: u64,
    /// How many notifications have been skipped.
    pub notifications: usize,
}

impl BareClient {
    /// Starts `cowrite acp` and shakes hands.
    pub fn start(world: &World) -> io::Result<Self> {
        let mut command = world.cowrite();
        let mut agent = command.arg("acp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (stdin, stdout) = agent.stdin.take().zip(agent.stdout.take()).expect("two pipes");
        let stdout = BufReader::with_capacity(1 << 16, stdout);
        let mut client = Self { agent, stdin, stdout, requests: 0, notifications: 0 };
        client.call("initialize", Profile::Plain.initialize_params())?;
        Ok(client)
    }

    pub fn call(&mut self, method: &str, params: Value) -> io::Result<Value> {
        self.requests += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params});
        self.stdin.write_all(format!("{request}\n").as_bytes())?;
        let mut line = String::new();
        loop {
            line.clear();
            self.stdout.read_line(&mut line)?;
            if !line.starts_with(r#"{"jsonrpc":"2.0","method":"#) {
                let mut reply: Value = serde_json::from_str(&line)?;
                assert!(reply["result"].is_object(), "{method} failed: {reply}");
                return Ok(reply["result"].take());
            }
            self.notifications += 1;
        }
    }

    pub fn pid(&self) -> u32 {
        self.agent.id()
    }

    pub fn quit(mut self) -> io::Result<()> {
        drop(self.stdin);
        self.agent.wait().map(drop)
    }
}

/// The milliseconds of CPU that a process spends while `work` runs. Linux only.
///
/// The scheduler counts in nanoseconds, where `stat` counts in hundredths of a second. It counts
/// by thread, so one that ends meanwhile is left out.
pub fn cpu(pid: u32, work: impl FnOnce() -> io::Result<()>) -> io::Result<f64> {
    let before = thread_times(pid)?;
    work()?;
    let spent = |(thread, time): (OsString, u64)| time - before.get(&thread).unwrap_or(&0);
    Ok(thread_times(pid)?.into_iter().map(spent).sum::<u64>() as f64 / 1e6)
}

fn thread_times(pid: u32) -> io::Result<HashMap<OsString, u64>> {
    let time = |thread: fs::DirEntry| {
        let figures = fs::read_to_string(thread.path().join("schedstat")).ok()?;
        Some((thread.file_name(), figures.split(' ').next()?.parse().ok()?))
    };
    Ok(fs::read_dir(format!("/proc/{pid}/task"))?.flatten().filter_map(time).collect())
}

/// Says whether the median meets the target.
pub fn report(name: &str, mut samples: Vec<f64>, target: f64, unit: &str) -> io::Result<bool> {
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

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
