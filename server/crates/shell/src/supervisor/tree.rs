//! A program and all of its descendants.
//!
//! On Linux the supervisor is a subreaper: an orphan becomes its child, so neither `setsid` nor a
//! double fork leaves the tree. Elsewhere an orphan is found only if it stays in the program's group.

use std::io;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, kill_process_group, test_kill_process_group,
    wait,
};

/// Time to remove lock files and the like, between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(300);
/// A process of another user, as under `sudo`, cannot be killed at all.
const GIVE_UP: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(5);

pub(super) struct Tree {
    root: Pid,
    status: Option<i32>,
}

impl Tree {
    pub(super) fn plant(mut command: Command) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        rustix::process::set_child_subreaper(Some(getpid()))?;
        Ok(Self { root: Pid::from_child(&command.spawn()?), status: None })
    }

    /// The program's raw wait status, once it has ended.
    pub(super) fn status(&mut self) -> Option<i32> {
        self.reap();
        self.status
    }

    /// Terminates, waits, kills and reaps.
    pub(super) fn end(mut self) {
        let started = Instant::now();
        if self.is_alive() {
            // A stopped process acts on SIGTERM only once it continues.
            self.signal(&[Signal::TERM, Signal::CONT]);
        }
        while self.is_alive() && started.elapsed() < GRACE {
            sleep(POLL);
        }
        let killing = Instant::now();
        // Each round catches what was forked during the one before.
        while self.is_alive() && killing.elapsed() < GIVE_UP {
            self.signal(&[Signal::KILL]);
            sleep(POLL);
        }
    }

    fn is_alive(&mut self) -> bool {
        self.reap() || test_kill_process_group(self.root).is_ok()
    }

    /// Collects the children that have ended, and says whether any are left.
    fn reap(&mut self) -> bool {
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.root => self.status = Some(status.as_raw()),
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }

    fn signal(&self, signals: &[Signal]) {
        let mut strays = descendants(getpid(), &processes());
        // Many programs take a second SIGTERM as an order to skip their cleaning up.
        strays.retain(|process| process.group != self.root);
        for &signal in signals {
            let _ = kill_process_group(self.root, signal);
            for process in &strays {
                let _ = kill_process(process.id, signal);
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Process {
    id: Pid,
    parent: Pid,
    group: Pid,
}

impl Process {
    fn parse<'a>(mut fields: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut next = || Pid::from_raw(fields.next()?.parse().ok().filter(|id| *id > 0)?);
        Some(Self { id: next()?, parent: next()?, group: next()? })
    }
}

fn descendants(ancestor: Pid, all: &[Process]) -> Vec<Process> {
    let (mut found, mut parents) = (Vec::new(), vec![ancestor]);
    while let Some(parent) = parents.pop() {
        for child in all.iter().filter(|child| child.parent == parent && child.id != ancestor) {
            parents.push(child.id);
            found.push(*child);
        }
    }
    found
}

#[cfg(target_os = "linux")]
fn processes() -> Vec<Process> {
    use std::fs;

    // The `/proc` of another PID namespace would name the wrong processes.
    let is_ours = fs::read_link("/proc/self")
        .is_ok_and(|id| id.as_os_str() == std::process::id().to_string().as_str());
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten().filter(|_| is_ours);
    let parse = |entry: fs::DirEntry| {
        let id = entry.file_name().into_string().ok().filter(|id| id.parse::<u32>().is_ok())?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // "id (name) state parent group …", where the name may hold any bytes.
        let stat = String::from_utf8_lossy(&stat);
        let fields = stat.rsplit_once(')')?.1.split_whitespace().skip(1);
        Process::parse([id.as_str()].into_iter().chain(fields))
    };
    entries.filter_map(parse).collect()
}

#[cfg(not(target_os = "linux"))]
fn processes() -> Vec<Process> {
    let columns = ["-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="];
    let table = Command::new("/bin/ps").args(columns).output().map(|ps| ps.stdout);
    let table = String::from_utf8(table.unwrap_or_default()).unwrap_or_default();
    table.lines().filter_map(|line| Process::parse(line.split_whitespace())).collect()
}
