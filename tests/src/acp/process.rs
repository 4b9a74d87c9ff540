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
    /// `None` if a real editor started it.
    process: Option<Child>,
    stdin: Option<File>,
    stdout: BufReader<File>,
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
    /// `launch` starts a program with its arguments, and returns it if it is our child.
    pub(super) fn own(launch: impl FnOnce(&[String]) -> Option<Child>) -> Parent {
        let pipes = tempfile::tempdir().expect("a temporary folder");
        let [input, output] = ["in", "out"].map(|name| pipes.path().join(name));
        let made = Command::new("mkfifo").args([&input, &output]).status();
        assert!(made.is_ok_and(|status| status.success()), "cannot make named pipes");
        let script = r#"exec sh -s "$0" "$1" <"$1/in" >"$1/out" 2>/dev/null"#;
        let [binary, folder] = [&binary(), pipes.path()].map(|it| it.display().to_string());
        let process = launch(&["sh".into(), "-c".into(), script.into(), binary, folder]);
        let stdin = Some(OpenOptions::new().write(true).open(input).expect("a named pipe"));
        let stdout = BufReader::new(File::open(output).expect("a named pipe"));
        Parent::Own(Arc::new(Mutex::new(Shell { process, stdin, stdout, pipes })))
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
        let stdin = self.stdin.as_mut().expect("the shell is running");
        writeln!(stdin, "{script}").expect("the shell is running");
        let mut answer = String::new();
        self.stdout.read_line(&mut answer).expect("the shell answers");
        answer.trim().parse().expect("the shell answers with a number")
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        self.stdin = None;
        _ = self.process.as_mut().map(Child::wait);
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
