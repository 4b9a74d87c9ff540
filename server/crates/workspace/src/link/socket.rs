//! Where language servers listen on Unix: one socket each, in a folder that only the user can enter.
//!
//! Both ends check the folder. Whoever could put a socket there could feed text to the agent.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cowrite_secrets::create_private_folder;
use rustix::io::Errno;
use rustix::process::{Pid, geteuid, test_kill_process};
use tokio::net::{UnixListener, UnixStream};
use xxhash_rust::xxh3::xxh3_64;

use super::Connection;

/// macOS allows a socket's path 103 bytes, Linux 107, and `/PID-NONCE.sock` takes up to 25.
const MAX_FOLDER_BYTES: usize = 78;

/// Where sockets live. It depends on no variable but `COWRITE_HOME`, which is `home_override`,
/// because an editor may give its agent and its language server different environments.
pub fn folder(home_override: Option<&Path>) -> PathBuf {
    let shared = format!("/tmp/cowrite-{}", geteuid().as_raw());
    let Some(home) = home_override else { return shared.into() };
    let home = std::path::absolute(home).unwrap_or_else(|_| home.to_owned());
    let folder: PathBuf = home.join("link").components().collect();
    match folder.as_os_str().as_bytes() {
        bytes if bytes.len() <= MAX_FOLDER_BYTES => folder,
        bytes => format!("{shared}-{:016x}", xxh3_64(bytes)).into(),
    }
}

/// A language server's socket. Dropping it removes the file.
pub struct Listener {
    socket: UnixListener,
    address: PathBuf,
}

impl Listener {
    /// Makes `folder` if need be, and sweeps out the sockets of servers that were killed.
    pub async fn bind(folder: &Path) -> io::Result<Self> {
        create_private_folder(folder)?;
        for address in addresses(folder)?.iter().filter(|it| owner_is_gone(it)) {
            _ = connect(address).await;
        }
        // Process ids repeat, and an edit must never reach a successor of the server that was read.
        let nonce = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
        let address = folder.join(format!("{}-{nonce:08x}.sock", std::process::id()));
        Ok(Self { socket: UnixListener::bind(&address)?, address })
    }

    pub async fn accept(&mut self) -> io::Result<Connection> {
        Ok(Connection::new(self.socket.accept().await?.0))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.address);
    }
}

/// The sockets in `folder`, which must be private.
pub(super) fn addresses(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let found = fs::symlink_metadata(folder)?;
    if !found.is_dir() || found.uid() != geteuid().as_raw() || found.mode() & 0o077 != 0 {
        let folder = folder.display();
        let problem = format!("{folder} is not a folder that only you can enter; remove it");
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, problem));
    }
    let entries = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    Ok(entries.filter(|path| path.extension().is_some_and(|it| it == "sock")).collect())
}

/// Removes a socket that proves to be stale.
pub(super) async fn connect(address: &Path) -> io::Result<Connection> {
    UnixStream::connect(address).await.map(Connection::new).inspect_err(|error| {
        // Neither sign is enough: a server refuses between `bind` and `listen`, and one in a
        // container has a process id that means nothing here.
        if error.kind() == io::ErrorKind::ConnectionRefused && owner_is_gone(address) {
            _ = fs::remove_file(address);
        }
    })
}

fn owner_is_gone(address: &Path) -> bool {
    let pid = || Pid::from_raw(address.file_name()?.to_str()?.split_once('-')?.0.parse().ok()?);
    pid().is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn the_folder_fits_a_socket_however_long_the_home_is() {
        assert_eq!(folder(Some(Path::new("/a//b/"))), Path::new("/a/b/link"));
        let long = |name: &str| folder(Some(&Path::new("/").join(name.repeat(200))));
        assert!(long("a").as_os_str().len() <= MAX_FOLDER_BYTES);
        assert_ne!(long("a"), long("b"));
    }

    #[test]
    fn only_a_private_folder_is_used() {
        let temporary = tempfile::tempdir().unwrap();
        let (folder, alias) = (temporary.path().join("a"), temporary.path().join("b"));
        create_private_folder(&folder).unwrap();
        symlink(&folder, &alias).unwrap();
        assert!(addresses(&folder).is_ok());
        assert!(addresses(&alias).is_err());
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o750)).unwrap();
        assert!(addresses(&folder).is_err());
    }
}
