//! An editor's child processes, and who their parent is.
//!
//! The link tells editors apart by ancestry, so an editor can have a parent process of its own.
//! That parent is a shell, which starts each child on named pipes.

use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use super::lock;
use crate::{World, binary};

pub(super) enum Parent {
    TestProcess,
    Own(Arc<Mutex<Shell>>),
}

pub(super) struct Shell {
    process: Child,
    pipes: TempDir,
}

pub(super) enum Process {
    Child(Child),
    Grandchild { pid: u32, shell: Arc<Mutex<Shell>>, status: Option<ExitStatus> },
}

pub(super) struct Started {
    pub(super) process: Process,
    pub(super) stdin: Box<dyn Write + Send>,
    pub(super) stdout: Box<dyn Read + Send>,
    pub(super) stderr: Box<dyn Read + Send>,
}

impl Parent {
    pub(super) fn own(world: &World) -> Parent {
        let pipes = tempfile::tempdir().expect("a temporary folder");
        let mut command = world.command("sh");
        command.arg("-s").arg(binary()).arg(pipes.path()).current_dir(world.home());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let process = command.spawn().expect("a shell starts");
        Parent::Own(Arc::new(Mutex::new(Shell { process, pipes })))
    }

    /// Starts `cowrite SUBCOMMAND` outside the project, whose folder must come from the protocol.
    pub(super) fn start(&self, world: &World, subcommand: &str) -> Started {
        let Parent::Own(shell) = self else {
            return Started::child(world.cowrite().arg(subcommand).current_dir(world.home()));
        };
        let mut parent = lock(shell);
        let pid = parent.ask(&format!(
            r#"rm -f "$2/0" "$2/1" "$2/2"; mkfifo "$2/0" "$2/1" "$2/2"
            "$1" {subcommand} <"$2/0" >"$2/1" 2>"$2/2" & echo $!"#
        ));
        // Opening a named pipe waits for its other end, so the order is the shell's.
        let pipe = |name| parent.pipes.path().join(name);
        let stdin = OpenOptions::new().write(true).open(pipe("0")).expect("a named pipe");
        let [stdout, stderr] = ["1", "2"].map(|name| File::open(pipe(name)).expect("a named pipe"));
        Started {
            process: Process::Grandchild { pid, shell: Arc::clone(shell), status: None },
            stdin: Box::new(stdin),
            stdout: Box::new(stdout),
            stderr: Box::new(stderr),
        }
    }
}

impl Shell {
    /// Runs a script that prints one number.
    fn ask(&mut self, script: &str) -> u32 {
        let pipes = self.process.stdin.as_mut().zip(self.process.stdout.as_mut());
        let (stdin, stdout) = pipes.expect("two pipes");
        writeln!(stdin, "{script}").expect("the shell is running");
        let mut answer = String::new();
        BufReader::new(stdout).read_line(&mut answer).expect("the shell answers");
        answer.trim().parse().expect("the shell answers with a number")
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        // Waiting closes its stdin, which ends it.
        _ = self.process.wait();
    }
}

impl Started {
    pub(super) fn child(command: &mut Command) -> Started {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().expect("the process starts");
        Started {
            stdin: Box::new(child.stdin.take().expect("a piped stdin")),
            stdout: Box::new(child.stdout.take().expect("a piped stdout")),
            stderr: Box::new(child.stderr.take().expect("a piped stderr")),
            process: Process::Child(child),
        }
    }
}

impl Process {
    pub(super) fn id(&self) -> u32 {
        match self {
            Process::Child(child) => child.id(),
            Process::Grandchild { pid, .. } => *pid,
        }
    }

    /// Ends it with SIGKILL, unless it has ended.
    pub(super) fn kill(&mut self) {
        match self {
            Process::Child(child) => child.kill().expect("the process is our child"),
            Process::Grandchild { status: None, .. } => self.signal("KILL"),
            Process::Grandchild { .. } => {}
        }
        self.wait();
    }

    pub(super) fn signal(&self, name: &str) {
        let mut kill = Command::new("sh");
        kill.args(["-c", &format!("kill -s {name} {}", self.id())]).output().expect("a shell runs");
    }

    pub(super) fn wait(&mut self) -> ExitStatus {
        match self {
            Process::Child(child) => child.wait().expect("the process is our child"),
            Process::Grandchild { pid, shell, status } => *status.get_or_insert_with(|| {
                exit_status(lock(shell).ask(&format!("wait {pid}; echo $?")))
            }),
        }
    }
}

#[cfg(unix)]
fn exit_status(code: u32) -> ExitStatus {
    std::os::unix::process::ExitStatusExt::from_raw(code.cast_signed() << 8)
}

#[cfg(windows)]
fn exit_status(code: u32) -> ExitStatus {
    std::os::windows::process::ExitStatusExt::from_raw(code)
}
