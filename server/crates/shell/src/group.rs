//! A command and its descendants, which end together when the [`Group`] is dropped.

pub(crate) use platform::Group;

#[cfg(unix)]
mod platform {
    use std::io;
    use std::path::Path;
    use std::process::Stdio;

    use rustix::process::{Pid, Signal, kill_process_group};
    use tokio::process::{Child, Command};

    /// Waits for the end of a pipe that only this process holds open, then kills its own group.
    /// The kernel closes that pipe however we die, so this covers our own SIGKILL.
    const WATCHDOG: &str = "trap '' HUP INT QUIT TERM TSTP TTIN TTOU; read line; kill -s KILL 0";

    /// A process group. The watchdog leads it, so it is in place before the command starts, and
    /// the group's id cannot be reused while we hold it.
    pub(crate) struct Group {
        watchdog: Child,
    }

    impl Group {
        /// Commands are judged as bash, so the user's own shell, which may be fish, won't do.
        pub(crate) fn shell(script: &str) -> Command {
            let bash = Path::new("/bin/bash");
            let mut shell = Command::new(if bash.exists() { bash } else { Path::new("bash") });
            shell.args(["--noprofile", "--norc", "-c", "--", script]);
            shell
        }

        pub(crate) fn spawn(mut command: Command) -> io::Result<(Self, Child)> {
            let watchdog = Command::new("/bin/sh")
                .args(["-c", WATCHDOG])
                .env_clear()
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .process_group(0)
                .spawn()?;
            let group = Self { watchdog };
            let id = group.id().ok_or_else(|| io::Error::other("the watchdog did not start"))?;
            let child = command.process_group(id.as_raw_nonzero().get()).spawn()?;
            Ok((group, child))
        }

        fn id(&self) -> Option<Pid> {
            Pid::from_raw(self.watchdog.id()?.try_into().ok()?)
        }
    }

    impl Drop for Group {
        fn drop(&mut self) {
            if let Some(id) = self.id() {
                let _ = kill_process_group(id, Signal::KILL);
            }
        }
    }
}

#[cfg(windows)]
mod platform {
    use std::io;
    use std::process::Stdio;

    use tokio::process::{Child, Command};

    /// A process tree. Unlike on Unix, it outlives an agent that is killed.
    pub(crate) struct Group {
        root: Option<u32>,
    }

    impl Group {
        /// Commands are judged as bash, which Git for Windows provides.
        pub(crate) fn shell(script: &str) -> Command {
            let mut shell = Command::new("bash");
            shell.args(["--noprofile", "--norc", "-c", "--", script]);
            shell
        }

        pub(crate) fn spawn(mut command: Command) -> io::Result<(Self, Child)> {
            let child = command.spawn()?;
            Ok((Self { root: child.id() }, child))
        }
    }

    impl Drop for Group {
        fn drop(&mut self) {
            if let Some(root) = self.root {
                let _ = std::process::Command::new("taskkill")
                    .args(["/F", "/T", "/PID", &root.to_string()])
                    .stdin(Stdio::null())
                    .stdout(Stdio::null())
                    .stderr(Stdio::null())
                    .status();
            }
        }
    }
}
