//! Supervising on Windows. A terminal session is a pipe here, and what a program leaves behind
//! when it exits by itself is out of `taskkill`'s reach.

use std::io;
use std::process::{Command, Stdio};

use super::{Exit, Role, watch_agent};

pub(super) fn run(role: Role, mut command: Command) -> io::Result<Exit> {
    let input = if role == Role::Piped { Stdio::null() } else { Stdio::piped() };
    let errors = if matches!(role, Role::Server | Role::Filter) {
        Stdio::inherit()
    } else {
        io::stdout().into()
    };
    let mut child = command.stdin(input).stderr(errors).spawn()?;
    let root = child.id().to_string();
    let end_tree = move || {
        let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &root]).output();
    };
    match child.stdin.take() {
        Some(keyboard) => watch_agent(role, keyboard, end_tree)?,
        None => watch_agent(role, io::sink(), end_tree)?,
    }
    let status = child.wait()?;
    Ok(status.code().map_or_else(|| Exit::Otherwise(format!("Ended by {status}.")), Exit::Code))
}
