//! Real editors, driven as a user drives them.
//!
//! Plain [`Neovim`] runs in CI. The rest is opt-in, and finds its programs through the variables
//! that `docs/editors.md` lists. A real editor shows its state only when asked, so these drivers poll.

mod desktop;
mod neovim;
mod zed;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;
use std::{env, thread};

use crate::poll::poll;

pub use neovim::Neovim;
pub use zed::{Server, Zed, stand_in_for_rust};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

/// The path that an opt-in test was given in `variable`.
#[track_caller]
pub fn path_from(variable: &str) -> PathBuf {
    let path = env::var_os(variable).map(PathBuf::from).filter(|path| path.exists());
    path.unwrap_or_else(|| panic!("set {variable} to an existing path: see docs/editors.md"))
}

/// Runs the calling test's `body` where the only network is loopback.
///
/// The model server must share that network with the editor, so the whole test is started again
/// inside a new namespace.
pub fn offline(body: impl FnOnce()) {
    const INSIDE: &str = "COWRITE_TEST_IS_OFFLINE";
    if env::var_os(INSIDE).is_some() {
        return body();
    }
    let output = Command::new("unshare")
        .args(["--net", "--map-root-user", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"])
        .arg(env::current_exe().expect("the test program's path"))
        .args(["--include-ignored", "--exact"])
        .arg(thread::current().name().expect("a thread named after its test"))
        .env(INSIDE, "1")
        .output()
        .expect("`unshare` is installed");
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && report.contains(" 1 passed"), "{report}");
}

/// `PATH`, with the `cowrite` under test first.
fn search_path() -> OsString {
    let binary = crate::binary();
    let inherited = env::var_os("PATH").unwrap_or_default();
    let folders =
        binary.parent().map(PathBuf::from).into_iter().chain(env::split_paths(&inherited));
    env::join_paths(folders).expect("folders that can be on PATH")
}

/// A child process that ends with the test.
struct Running(Child);

impl Running {
    #[track_caller]
    fn spawn(command: &mut Command) -> Self {
        let program = command.get_program().to_owned();
        Self(command.spawn().unwrap_or_else(|error| panic!("cannot start {program:?}: {error}")))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
