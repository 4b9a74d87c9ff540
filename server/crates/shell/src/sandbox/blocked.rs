//! Tells a command that the sandbox stopped from one that failed by itself.
//!
//! The kernel does not report its refusals, so this reads the output. An error counts only if the
//! sandbox would cause it, for the path or port that it names. The answer grants nothing: it leads
//! to a question for the user.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use super::Backend;
use super::layout::{Layout, resolve};
use super::network::{Reach, listening_ports};

const READ_ONLY: &[&str] = &["read-only file system", "erofs"];
const BUSY: &[&str] = &["resource busy", "ebusy"];
const DENIED: &[&str] = &["permission denied", "operation not permitted", "eacces", "eperm"];
const MISSING: &[&str] = &["no such file", "enoent"];
const NO_SOCKET: &[&str] = &["address family not supported", "eafnosupport"];
const REFUSED: &[&str] = &[
    "connection refused",
    "econnrefused",
    "failed to connect",
    "couldn't connect",
    "could not connect",
];
const OFFLINE: &[&str] = &[
    "network is unreachable",
    "enetunreach",
    "could not resolve host",
    "couldn't resolve host",
    "failure in name resolution",
    "temporary failure resolving",
    "eai_again",
    "failed to lookup address",
    "unknownhostexception",
    "dial tcp: lookup",
    "nodename nor servname",
];
/// A test that prints what it expected has not met that error.
const QUOTING: &[&str] = &["assert", "expected"];

/// What one command was confined to.
#[derive(Debug)]
pub(super) struct Limits {
    pub(super) backend: Backend,
    pub(super) layout: Layout,
    pub(super) reach: Reach,
    pub(super) cwd: PathBuf,
}

pub(super) fn unnamed_host(host: &str) -> String {
    format!("The sandbox blocked a connection to {host}, which `[sandbox] hosts` does not allow.")
}

impl Limits {
    pub(super) fn explain(&self, output: &str) -> Option<String> {
        let what = output.lines().rev().find_map(|line| self.explain_line(line))?;
        Some(format!("The sandbox blocked {what}."))
    }

    fn explain_line(&self, line: &str) -> Option<String> {
        let lower = line.to_ascii_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let words = || lower.split(|c: char| !c.is_ascii_alphanumeric());
        let has_mounts = self.backend == Backend::Bubblewrap;
        if words().any(|word| QUOTING.iter().any(|start| word.starts_with(start))) {
            return None;
        }
        if says(DENIED) || says(MISSING) {
            if let Some(path) =
                self.paths(line).find(|path| self.layout.hides(path) && path.exists())
            {
                return Some(format!("reading {}, which may hold credentials", path.display()));
            }
            let is_socket =
                |path: &PathBuf| path.metadata().is_ok_and(|found| found.file_type().is_socket());
            if let Some(path) = self.paths(line).find(is_socket) {
                return Some(format!("a connection to the socket {}", path.display()));
            }
        }
        // A protected file that is missing has a folder as its stand-in.
        if has_mounts
            && says(&["is a directory", "eisdir"])
            && let Some(path) = self.paths(line).find(|path| self.layout.read_only.contains(path))
        {
            return Some(format!("creating {}", path.display()));
        }
        let is_read_only = has_mounts && says(READ_ONLY);
        if is_read_only || says(if has_mounts { BUSY } else { DENIED }) {
            // Without mounts, a refused write looks like any other lack of permission.
            let is_refused = |path: &PathBuf| match self.layout.root_of(path) {
                Some(_) => {
                    !self.backend.is_weaker()
                        && self.layout.read_only.iter().any(|kept| {
                            path.starts_with(kept) || has_mounts && kept.starts_with(path)
                        })
                }
                None => is_read_only || !has_mounts && is_writable_outside(path),
            };
            match self.paths(line).find(is_refused) {
                Some(path) => return Some(format!("a write to {}", path.display())),
                None if is_read_only => {
                    return Some("a write outside the project, or to its settings".into());
                }
                None => {}
            }
        }
        if says(OFFLINE) {
            return Some(
                "the network; `[sandbox] hosts` names the hosts that commands may reach".into(),
            );
        }
        if says(REFUSED) {
            // `Errno 111` and `after 22 ms` name no port.
            let after = ["localhost:", "127.0.0.1:", "::1:", "]:", "port ", "port="]
                .iter()
                .flat_map(|mark| lower.split(mark).skip(1));
            let mut ports = after
                .filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok());
            if let Some(port) = ports
                .find(|port| !self.reach.allows_local(*port) && listening_ports().contains(port))
            {
                return Some(format!(
                    "a connection to port {port} of this machine; `[sandbox] loopback` allows that"
                ));
            }
        }
        let is_about_sockets = || {
            words().any(|word| matches!(word, "connect" | "listen" | "bind" | "socket" | "urlopen"))
        };
        (says(NO_SOCKET) || says(DENIED) && is_about_sockets()).then(|| "a socket".into())
    }

    /// The paths that a line names, last first, without the `/bin/sh:` that reports them.
    fn paths(&self, line: &str) -> impl Iterator<Item = PathBuf> {
        let message = line
            .split_once(": ")
            .filter(|(first, rest)| !first.contains(' ') && rest.contains(": "))
            .map_or(line, |(_, rest)| rest);
        let words = message.rsplit(|c: char| c.is_whitespace() || "'\"`‘’“”:,()[]".contains(c));
        words
            .filter(|word| word.len() > 1 && (word.contains('/') || word.starts_with('.')))
            .map(|word| resolve(&self.cwd.join(word)))
    }
}

/// Whether the write would succeed without the sandbox.
fn is_writable_outside(path: &Path) -> bool {
    let nearest = path.ancestors().find(|path| path.exists());
    // Under `/`, a path that is wholly missing is a URL's, or a test's invention.
    nearest.is_some_and(|path| {
        path.parent().is_some() && rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn explain(backend: Backend, output: &str) -> Option<String> {
        let layout = Layout {
            writable: vec!["/project".into()],
            read_only: vec!["/project/.git/config".into()],
            ..Layout::default()
        };
        Limits { backend, layout, reach: Reach::new(false, &[]).ok()?, cwd: "/project".into() }
            .explain(output)
    }

    #[test]
    fn a_block_is_named() {
        for (output, named) in [
            (
                "/bin/sh: 1: cannot create /elsewhere/a: Read-only file system",
                "a write to /elsewhere/a",
            ),
            (
                "error: could not write config file .git/config: Device or resource busy",
                "/project/.git/config",
            ),
            ("Caused by:\n  Read-only file system (os error 30)", "a write outside"),
            ("curl: (6) Could not resolve host: one.test", "the network"),
            ("OSError: [Errno 97] Address family not supported by protocol", "a socket"),
        ] {
            assert!(
                explain(Backend::Bubblewrap, output).is_some_and(|said| said.contains(named)),
                "{output}"
            );
        }
    }

    #[test]
    fn an_ordinary_failure_is_no_block() {
        for output in [
            "test result: FAILED. 1 passed; 1 failed",
            "/bin/sh: 1: ./run.sh: Permission denied",
            "FAILED tests/test_login.py::test_guest - PermissionError: permission denied",
            "GET /admin/users: permission denied",
            "AssertionError: 'Read-only file system' not in ''",
            "ConnectionRefusedError: [Errno 111] Connection refused",
            "cat: src/gone.rs: No such file or directory",
        ] {
            for backend in [Backend::Bubblewrap, Backend::Landlock] {
                assert_eq!(explain(backend, output), None, "{output}");
            }
        }
    }
}
