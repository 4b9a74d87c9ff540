//! The sandbox that commands run in, in `auto` mode.
//!
//! [`Confinement::wrap`] turns a command into a plain argv, so pipes and terminals are served
//! alike. A command is confined by the backend that [`detect`] reported, or it does not run.

mod backend;
#[cfg(unix)]
mod blocked;
#[cfg(unix)]
mod git;
#[cfg(unix)]
mod layout;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(unix)]
mod network;
#[cfg(any(target_os = "macos", all(unix, test)))]
mod seatbelt;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub use backend::{Backend, Unavailable, detect};

/// The hidden subcommand of the binary, which must call [`helper`].
pub const SUBCOMMAND: &str = "__sandbox";

/// What a session's commands may reach. The sandbox adds temporary folders, git's settings and
/// the usual places of credentials.
#[derive(Clone, Debug, Default)]
pub struct Confinement {
    pub writable: Vec<PathBuf>,
    /// These can be neither changed nor created.
    pub read_only: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    /// Whether the servers on the host's loopback can be reached.
    pub loopback: bool,
    /// `name`, `*.name` or `name:port`.
    pub hosts: Vec<String>,
}

/// A command that is ready to start. Drop it only after the command's processes have ended.
#[derive(Debug)]
pub struct Confined {
    pub argv: Vec<OsString>,
    /// To set on top of the command's environment.
    pub env: Vec<(OsString, OsString)>,
    #[cfg(unix)]
    limits: blocked::Limits,
    #[cfg(unix)]
    proxy: Option<network::Proxy>,
    #[cfg(target_os = "linux")]
    _placeholders: linux::Placeholders,
}

impl Confinement {
    /// Blocking. Start the command from a thread that outlives it: bubblewrap dies with that thread.
    pub fn wrap(&self, argv: &[OsString], cwd: &Path) -> io::Result<Confined> {
        self.wrap_in(detect().map_err(io::Error::other)?, argv, cwd)
    }

    #[cfg(any(target_os = "linux", target_os = "macos"))]
    fn wrap_in(&self, backend: Backend, argv: &[OsString], cwd: &Path) -> io::Result<Confined> {
        let limits = blocked::Limits {
            backend,
            layout: layout::Layout::new(self, std::env::home_dir().as_deref())?,
            reach: network::Reach::new(self.loopback, &self.hosts)?,
            cwd: cwd.into(),
        };
        #[cfg(target_os = "linux")]
        let mut confined = linux::wrap(limits, argv)?;
        #[cfg(target_os = "macos")]
        let mut confined = seatbelt::wrap(limits, argv)?;
        confined.env.push(("TMPDIR".into(), confined.limits.layout.temporary.clone().into()));
        Ok(confined)
    }

    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    fn wrap_in(&self, _: Backend, _: &[OsString], _: &Path) -> io::Result<Confined> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl Confined {
    /// What the sandbox blocked, as a sentence, given the output of a command that failed.
    #[cfg(unix)]
    pub fn blocked(&self, output: &str) -> Option<String> {
        let refused = self.proxy.as_ref().and_then(network::Proxy::refused);
        refused.map(|host| blocked::unnamed_host(&host)).or_else(|| self.limits.explain(output))
    }

    #[cfg(not(unix))]
    pub fn blocked(&self, _output: &str) -> Option<String> {
        None
    }
}

/// The body of [`SUBCOMMAND`]: the part of the work that needs a process of its own.
pub fn helper(arguments: &[OsString]) -> ExitCode {
    #[cfg(target_os = "linux")]
    let error = match linux::helper(arguments) {
        Ok(code) => return code,
        Err(error) => error,
    };
    #[cfg(not(target_os = "linux"))]
    let error = format!("{arguments:?} is for Linux");
    eprintln!("cowrite: the sandbox could not start the command: {error}");
    ExitCode::from(126)
}
