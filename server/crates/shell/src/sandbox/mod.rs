//! The sandbox that commands run in, in `auto` mode.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{fmt, io};

#[derive(Clone, Debug, Default)]
pub struct Confinement {
    pub writable: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    pub loopback: bool,
    pub hosts: Vec<String>,
}

/// Keep it alive while the command runs.
#[derive(Debug)]
pub struct Confined {
    pub argv: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Bubblewrap,
}

#[derive(Clone, Debug)]
pub struct Unavailable(String);

const BASE: &str =
    "bwrap --die-with-parent --unshare-all --cap-drop ALL --ro-bind / / --dev /dev --proc /proc";

pub fn detect() -> Result<Backend, Unavailable> {
    static WORKS: OnceLock<bool> = OnceLock::new();
    let probe = || Command::new("bwrap").args(BASE.split(' ').skip(1)).arg("true").output();
    if *WORKS.get_or_init(|| probe().is_ok_and(|output| output.status.success())) {
        return Ok(Backend::Bubblewrap);
    }
    Err(Unavailable("There is no sandbox: install bubblewrap.".into()))
}

impl Confinement {
    pub fn wrap(&self, argv: &[OsString], cwd: &Path) -> io::Result<Confined> {
        let mut all: Vec<OsString> = BASE.split(' ').map(Into::into).collect();
        for (flag, paths) in [("--bind-try", &self.writable), ("--ro-bind-try", &self.read_only)] {
            all.extend(paths.iter().flat_map(|path| [flag.into(), path.into(), path.into()]));
        }
        all.extend(
            self.hidden
                .iter()
                .filter(|path| path.is_dir())
                .flat_map(|path| ["--tmpfs".into(), path.into()]),
        );
        all.extend(["--chdir".into(), cwd.into(), "--".into()]);
        all.extend_from_slice(argv);
        Ok(Confined { argv: all, env: Vec::new() })
    }
}

impl Confined {
    pub fn blocked(&self, output: &str) -> Option<String> {
        output.contains("Read-only file system").then(|| "The sandbox blocked a write.".into())
    }
}

impl Backend {
    pub fn is_weaker(&self) -> bool {
        false
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Commands run in a bubblewrap sandbox.")
    }
}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
