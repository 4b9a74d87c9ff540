//! The Linux backends. Both start this binary's helper, which restricts itself and then runs the
//! command.

mod bubblewrap;
mod init;
mod landlock;
mod placeholders;
mod seccomp;

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use serde::{Deserialize, Serialize};

pub(super) use self::placeholders::Placeholders;
use super::blocked::Limits;
use super::network::{Proxy, listening_ports, proxy_variables};
use super::{Backend, Confined, SUBCOMMAND};

/// The helper's first argument.
#[derive(Serialize, Deserialize)]
enum Job {
    Init(init::Plan),
    Landlock(landlock::Plan),
    Sweep(Vec<PathBuf>),
}

impl Job {
    fn argv(&self, binary: &Path) -> io::Result<[OsString; 3]> {
        Ok([binary.into(), SUBCOMMAND.into(), serde_json::to_string(self)?.into()])
    }
}

pub(super) fn wrap(limits: Limits, command: &[OsString]) -> io::Result<Confined> {
    let Limits { layout, reach, .. } = &limits;
    let mut ports = if reach.is_off() { Vec::new() } else { listening_ports() };
    ports.retain(|port| reach.allows_local(*port));
    if limits.backend == Backend::Bubblewrap {
        return bubblewrap::wrap(limits, ports, command);
    }
    let (proxy, port) = (!reach.is_off()).then(|| Proxy::on_loopback(reach)).transpose()?.unzip();
    ports.extend(port);
    let job = Job::Landlock(landlock::Plan {
        writable: layout.writable.clone(),
        hidden: layout.hidden.clone(),
        temporary: layout.temporary.clone(),
        ports,
    });
    let argv = [&job.argv(&own_binary()?)?[..], command].concat();
    let env = port.map(proxy_variables).unwrap_or_default();
    Ok(Confined { argv, env, limits, proxy, _placeholders: Placeholders::default() })
}

pub(super) fn helper(arguments: &[OsString]) -> io::Result<ExitCode> {
    let (job, argv) =
        arguments.split_first().ok_or_else(|| io::Error::other("this subcommand is internal"))?;
    let command = || {
        let (program, arguments) =
            argv.split_first().ok_or_else(|| io::Error::other("no command was given"))?;
        let mut command = Command::new(program);
        command.args(arguments);
        io::Result::Ok(command)
    };
    match serde_json::from_slice(job.as_encoded_bytes())? {
        Job::Init(plan) => init::run(&plan, command()?),
        Job::Landlock(plan) => {
            landlock::confine(&plan)?;
            Err(command()?.exec())
        }
        Job::Sweep(paths) => placeholders::sweep_when_orphaned(&paths).map(|()| ExitCode::SUCCESS),
    }
}

/// After an upgrade the kernel marks the path as deleted, and the new binary stands there.
fn own_binary() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    Ok(path
        .to_str()
        .and_then(|path| path.strip_suffix(" (deleted)"))
        .map_or_else(|| path.clone(), Into::into))
}
