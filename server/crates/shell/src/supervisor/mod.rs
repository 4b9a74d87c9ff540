//! The small process that stands between the agent and each command: `cowrite supervise`.
//!
//! It runs one program, and ends that program's whole tree when the program exits or its own
//! stdin closes. Only the agent holds the other end of that pipe, and the kernel closes it however
//! the agent dies, so this covers SIGKILL.
//!
//! | Stream | Carries |
//! |---|---|
//! | stdin | What to type into the terminal, if there is one |
//! | stdout | The program's output and errors, interleaved |
//! | stderr | Nothing if the exit code is the program's; otherwise a sentence on how it ended |

#[cfg(unix)]
mod terminal;
#[cfg(unix)]
mod tree;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc;
use std::{env, process, thread};

#[cfg(unix)]
use unix as platform;
#[cfg(windows)]
use windows as platform;

use crate::environment::Environment;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Supervises a program that gets no input.
    Piped,
    /// Supervises a program on a new terminal.
    Terminal,
    /// Supervises a program that speaks a protocol: it gets stdin, and its errors go to stderr.
    Server,
    /// As a server, but the program's input ends after its first line.
    Filter,
    /// Takes stdin as the controlling terminal, and becomes the program. This step runs inside the
    /// sandbox, so that Ctrl-C reaches the program and not the sandbox around it.
    Attach,
}

/// The body of `cowrite supervise`.
pub fn supervise(role: Role, program: &OsString, arguments: &[OsString]) -> ! {
    let mut command = process::Command::new(program);
    command.args(arguments);
    let problem = match platform::run(role, command) {
        Ok(Exit::Code(code)) => process::exit(code),
        Ok(Exit::Otherwise(sentence)) => sentence,
        Err(error) => format!("Could not run {}: {error}.", program.display()),
    };
    let _ = writeln!(io::stderr(), "{problem}");
    process::exit(1)
}

/// A program to talk to over piped standard streams. Closing its stdin ends its whole tree.
pub fn server_command(
    program: &str,
    environment: &Environment,
) -> io::Result<tokio::process::Command> {
    piped(Role::Server, program.as_ref(), environment)
}

/// As [`server_command`], for a program that reads its input to the end. It gets one line.
pub fn filter_command(
    program: &OsStr,
    environment: &Environment,
) -> io::Result<tokio::process::Command> {
    piped(Role::Filter, program, environment)
}

/// A program that gets no input, and this process's environment. Closing the command's stdin ends
/// the program's whole tree.
pub fn supervised_command(program: &[OsString]) -> io::Result<tokio::process::Command> {
    let argv = prefix(Role::Piped)?;
    let mut command = tokio::process::Command::new(&argv[0]);
    command.args(&argv[1..]).args(program).stdin(Stdio::piped());
    Ok(command)
}

fn piped(
    role: Role,
    program: &OsStr,
    environment: &Environment,
) -> io::Result<tokio::process::Command> {
    let argv = prefix(role)?;
    let mut command = tokio::process::Command::new(&argv[0]);
    command.args(&argv[1..]).arg(program).env_clear().envs(environment.variables());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Ok(command)
}

enum Exit {
    Code(i32),
    Otherwise(String),
}

/// The command line that runs a program in `role`, up to the program.
pub(crate) fn prefix(role: Role) -> io::Result<Vec<OsString>> {
    let flags: &[&str] = match role {
        Role::Piped => &["--"],
        Role::Terminal => &["--terminal", "--"],
        Role::Server => &["--server", "--"],
        Role::Filter => &["--filter", "--"],
        Role::Attach => &["--attach", "--"],
    };
    let start = [own_program(role)?.into(), "supervise".into()];
    Ok(start.into_iter().chain(flags.iter().map(OsString::from)).collect())
}

/// Linux's link still leads to this very version after an upgrade has replaced the file. In a
/// sandbox, though, it would lead to the program that set the sandbox up.
fn own_program(role: Role) -> io::Result<PathBuf> {
    let link = Path::new("/proc/self/exe");
    match env::current_exe() {
        Ok(file) if role == Role::Attach && file.exists() => Ok(file),
        _ if cfg!(target_os = "linux") && link.exists() => Ok(link.into()),
        file => file,
    }
}

/// Passes stdin on to `program`, and calls `on_end` when it closes. These are two threads, so that
/// a program that never reads cannot hide the agent's end.
fn watch_agent(
    role: Role,
    mut program: impl Write + Send + 'static,
    on_end: impl FnOnce() + Send + 'static,
) -> io::Result<()> {
    let (typed, to_type) = mpsc::channel::<Vec<u8>>();
    thread::Builder::new().spawn(move || {
        for bytes in to_type {
            let is_last = role == Role::Filter && bytes.contains(&b'\n');
            if program.write_all(&bytes).is_err() || is_last {
                break;
            }
        }
    })?;
    thread::Builder::new().spawn(move || {
        let mut buffer = [0; 4096];
        loop {
            match io::stdin().read(&mut buffer) {
                Ok(count @ 1..) => drop(typed.send(buffer[..count].to_vec())),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return on_end(),
            }
        }
    })?;
    Ok(())
}
