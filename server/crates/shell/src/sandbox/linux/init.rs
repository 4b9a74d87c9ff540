//! The first process inside bubblewrap. It relays the permitted ports to the proxy outside, starts
//! the command and reaps orphans. When it ends, the kernel kills whatever is left.

use std::io::{self, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::thread;

use rustix::process::{DumpableBehavior, Pid, WaitOptions, set_dumpable_behavior, wait};
use serde::{Deserialize, Serialize};
use tokio::signal::unix::{SignalKind, signal};

use super::{landlock, seccomp};
use crate::sandbox::network::{ESTABLISHED, splice};

pub(super) const PROXY_SOCKET: &str = "/dev/.cowrite-proxy";

#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    pub(super) temporary: PathBuf,
    pub(super) proxy_port: Option<u16>,
    /// The ports of the host's loopback that appear on the sandbox's.
    pub(super) ports: Vec<u16>,
}

pub(super) fn run(plan: &Plan, mut command: Command) -> io::Result<ExitCode> {
    // The relay's threads are not filtered, so the command must not get at this process's memory.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    stop_ignoring_signals()?;
    if let Some(port) = plan.proxy_port {
        relay(TcpListener::bind((Ipv4Addr::LOCALHOST, port))?, None)?;
    }
    for &port in &plan.ports {
        // A port below 1024 cannot be bound, and IPv6 may be off.
        let addresses = [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()];
        for listener in addresses.into_iter().flat_map(|address| TcpListener::bind((address, port)))
        {
            relay(listener, Some(port))?;
        }
    }
    let unix = landlock::limit_unix_sockets(&plan.temporary);
    seccomp::install(seccomp::Sockets { unix, internet: seccomp::Internet::Private })?;

    let child = Pid::from_child(&command.spawn()?);
    loop {
        match wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == child => {
                let code =
                    status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
                return Ok(code
                    .and_then(|code| u8::try_from(code).ok())
                    .map_or(ExitCode::FAILURE, ExitCode::from));
            }
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
    }
}

/// A child inherits an ignored signal, but gets the default for one that is handled.
fn stop_ignoring_signals() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let _entered = runtime.enter();
    [SignalKind::interrupt(), SignalKind::quit(), SignalKind::terminate()]
        .into_iter()
        .try_for_each(|kind| signal(kind).map(drop))
}

/// Passes connections to the proxy: as they are, or in a tunnel to a port of the host.
fn relay(listener: TcpListener, tunnel: Option<u16>) -> io::Result<()> {
    let pass = move |client: TcpStream| {
        let mut proxy = UnixStream::connect(PROXY_SOCKET)?;
        if let Some(port) = tunnel {
            proxy.write_all(format!("CONNECT localhost:{port} HTTP/1.1\r\n\r\n").as_bytes())?;
            let mut reply = [0; ESTABLISHED.len()];
            proxy.read_exact(&mut reply)?;
            if reply != ESTABLISHED {
                return Ok(());
            }
        }
        splice(&client.into(), &proxy.into())
    };
    let accept = move || {
        while let Ok((client, _)) = listener.accept() {
            _ = thread::Builder::new().spawn(move || pass(client));
        }
    };
    thread::Builder::new().spawn(accept).map(drop)
}
