//! A pseudo-terminal whose screen is the supervisor's stdout.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::process::Command;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::fs::{Mode, OFlags, open};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, OptionalActions, Winsize, tcgetattr, tcsetattr, tcsetwinsize};

/// Wide, so that few programs wrap or cut their lines.
const SIZE: Winsize = Winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };
const DRAIN_TIME: Duration = Duration::from_millis(500);

pub(super) struct Terminal {
    master: File,
    drained: mpsc::Receiver<()>,
}

impl Terminal {
    /// Gives `command` the terminal for all three streams.
    pub(super) fn open(command: &mut Command) -> io::Result<Self> {
        let master = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?);
        fcntl_setfd(&master, FdFlags::CLOEXEC)?;
        grantpt(&master)?;
        unlockpt(&master)?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = open(ptsname(&master, Vec::new())?, flags, Mode::empty())?;
        tcsetwinsize(&slave, SIZE)?;
        // An echo of the input would satisfy a wait for a word in it.
        let mut modes = tcgetattr(&slave)?;
        modes.local_modes.remove(LocalModes::ECHO);
        tcsetattr(&slave, OptionalActions::Now, &modes)?;
        command.stdin(slave.try_clone()?).stdout(slave.try_clone()?).stderr(slave);

        // Unlike `Stdout`, a `File` does not hold back a prompt until its line ends.
        let mut output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let mut screen = master.try_clone()?;
        let (done, drained) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let _ = io::copy(&mut screen, &mut output);
            let _ = done.send(());
        })?;
        Ok(Self { master, drained })
    }

    pub(super) fn keyboard(&self) -> io::Result<File> {
        self.master.try_clone()
    }

    /// Waits for the last output of a program that has ended.
    pub(super) fn drain(self) {
        let _ = self.drained.recv_timeout(DRAIN_TIME);
    }
}
