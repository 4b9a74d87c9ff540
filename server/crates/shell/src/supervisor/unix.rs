//! Supervising on Unix.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};

use rustix::process::{ioctl_tiocsctty, setsid};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::terminal::Terminal;
use super::tree::Tree;
use super::{Exit, Role, watch_agent};

pub(super) fn run(role: Role, mut command: Command) -> io::Result<Exit> {
    // A new session has no `/dev/tty` to prompt on, and misses signals to the editor's group.
    // This fails only for a process that already leads a group.
    let _ = setsid();
    if role == Role::Attach {
        // Without it the terminal still works, apart from Ctrl-C and job control.
        let _ = ioctl_tiocsctty(io::stdin());
        return Err(command.exec());
    }

    let stop = CancellationToken::new();
    let agent_ended = stop.clone();
    let on_end = move || agent_ended.cancel();
    let terminal = if role == Role::Terminal {
        let terminal = Terminal::open(&mut command)?;
        watch_agent(role, terminal.keyboard()?, on_end)?;
        Some(terminal)
    } else if matches!(role, Role::Server | Role::Filter) {
        let (input, feed) = io::pipe()?;
        command.stdin(input).process_group(0);
        watch_agent(role, feed, on_end)?;
        None
    } else {
        let output = io::stdout().as_fd().try_clone_to_owned()?;
        // In a group of its own, the command's `kill 0` spares the supervisor.
        command.stdin(Stdio::null()).stderr(output).process_group(0);
        watch_agent(role, io::sink(), on_end)?;
        None
    };

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let status = runtime.block_on(watch(command, &stop))?;
    if let Some(terminal) = terminal {
        terminal.drain();
    }
    Ok(match status.map(ExitStatus::from_raw) {
        Some(status) => {
            status.code().map_or_else(|| Exit::Otherwise(format!("Ended by {status}.")), Exit::Code)
        }
        None => Exit::Otherwise("Stopped by a signal to its supervisor.".into()),
    })
}

/// The program's raw wait status, or `None` if it was stopped first. Either way its tree is gone.
async fn watch(command: Command, stop: &CancellationToken) -> io::Result<Option<i32>> {
    let mut child_ended = signal(SignalKind::child())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut tree = Tree::plant(command)?;
    while tree.status().is_none() {
        tokio::select! {
            _ = child_ended.recv() => {}
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
            _ = hangup.recv() => break,
            () = stop.cancelled() => break,
        }
    }
    let status = tree.status();
    tree.end();
    Ok(status)
}
