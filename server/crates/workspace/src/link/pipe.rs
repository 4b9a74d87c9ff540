//! Where language servers listen on Windows: one named pipe each.
//!
//! A pipe is announced by an empty file of the same name, in a folder of the user's profile. By
//! default only its creator and administrators may write to a pipe, and so ask it anything.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io, mem};

use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};

use super::Connection;

const ERROR_PIPE_BUSY: i32 = 231;

/// Where pipes are announced. `home_override` is `COWRITE_HOME`.
pub fn folder(home_override: Option<&Path>) -> PathBuf {
    let profile = || env::home_dir().unwrap_or_default().join(r"AppData\Local\cowrite");
    home_override.map_or_else(profile, Path::to_owned).join("link")
}

/// A language server's pipe. Dropping it removes the announcement.
pub struct Listener {
    next: NamedPipeServer,
    address: PathBuf,
}

impl Listener {
    pub async fn bind(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let pid = std::process::id();
        let address = folder.join(format!("{pid}-{:016x}.pipe", RandomState::new().hash_one(pid)));
        let next = ServerOptions::new().first_pipe_instance(true).create(pipe_name(&address))?;
        fs::write(&address, "")?;
        Ok(Self { next, address })
    }

    pub async fn accept(&mut self) -> io::Result<Connection> {
        let connected = self.next.connect().await;
        let pipe =
            mem::replace(&mut self.next, ServerOptions::new().create(pipe_name(&self.address))?);
        connected.map(|()| Connection::new(pipe))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.address);
    }
}

pub(super) fn addresses(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    Ok(entries.filter(|path| path.extension().is_some_and(|it| it == "pipe")).collect())
}

/// Removes an announcement that proves to be stale.
pub(super) async fn connect(address: &Path) -> io::Result<Connection> {
    loop {
        match ClientOptions::new().open(pipe_name(address)) {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                _ = fs::remove_file(address);
                return Err(error);
            }
            opened => return opened.map(Connection::new),
        }
    }
}

fn pipe_name(address: &Path) -> String {
    format!(r"\\.\pipe\cowrite-{}", address.file_stem().unwrap_or_default().display())
}
