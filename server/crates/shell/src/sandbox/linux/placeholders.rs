//! Stand-ins for protected paths that do not exist, since only what exists can be mounted.
//!
//! Removing one on the host lifts its mount in every sandbox. So each command holds a shared lock
//! on those that it needs, and the last to end removes them, whichever process it belongs to. The
//! sticky bit marks them, so that any that a power cut left behind go with the next command.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::{Job, own_binary};

const MARK: u32 = 0o1000;
/// Time for the kernel to kill the sandbox, whose parent has died as well.
const GRACE: Duration = Duration::from_millis(300);

#[derive(Debug, Default)]
pub(in crate::sandbox) struct Placeholders {
    held: Vec<(PathBuf, File)>,
    janitor: Option<Child>,
}

impl Placeholders {
    /// Whether the path now exists. If the user cannot create it, neither can a command.
    pub(super) fn ensure(&mut self, path: &Path) -> io::Result<bool> {
        loop {
            let is_new = !path.exists()
                && match create(path) {
                    Ok(()) => true,
                    Err(error)
                        if error.kind() == ErrorKind::AlreadyExists && !path.is_symlink() =>
                    {
                        continue;
                    }
                    // The owner of a folder can give itself the permission.
                    Err(error)
                        if error.kind() == ErrorKind::PermissionDenied && !owns_parent(path) =>
                    {
                        return Ok(false);
                    }
                    Err(error) if error.kind() == ErrorKind::ReadOnlyFilesystem => {
                        return Ok(false);
                    }
                    Err(error) => {
                        return Err(io::Error::other(format!(
                            "cannot protect {}: {error}",
                            path.display()
                        )));
                    }
                };
            let Ok(found) = path.metadata() else { continue };
            if !is_new && found.mode() & MARK == 0 {
                return Ok(true);
            }
            let file = match File::open(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                opened => opened?,
            };
            file.lock_shared()?;
            // Another command may have removed it just before the lock was ours.
            if is_at(&file, path) {
                self.held.push((path.into(), file));
                return Ok(true);
            }
        }
    }

    /// Starts a process that cleans up if this one is killed. It comes before the placeholders, so
    /// that none is ever without it.
    pub(super) fn watch(&mut self, paths: &[&Path]) -> io::Result<()> {
        let is_real = |path: &Path| path.metadata().is_ok_and(|found| found.mode() & MARK == 0);
        let paths: Vec<_> = paths.iter().filter(|it| !is_real(it)).map(PathBuf::from).collect();
        if !paths.is_empty() {
            let [program, arguments @ ..] = Job::Sweep(paths).argv(&own_binary()?)?;
            let mut janitor = Command::new(program);
            janitor.args(arguments).env_clear().current_dir("/").process_group(0);
            self.janitor = Some(
                janitor
                    .stdin(Stdio::piped())
                    .stdout(Stdio::null())
                    .stderr(Stdio::null())
                    .spawn()?,
            );
        }
        Ok(())
    }
}

impl Drop for Placeholders {
    fn drop(&mut self) {
        for (path, file) in &self.held {
            _ = file.unlock().and_then(|()| remove_if_unused(path, file));
            // A child that is being started shares this descriptor, so closing would not unlock it.
            _ = file.unlock();
        }
        if let Some(janitor) = &mut self.janitor {
            _ = janitor.kill().and_then(|()| janitor.wait());
        }
    }
}

/// The janitor. Its input ends only when the agent dies.
pub(super) fn sweep_when_orphaned(paths: &[PathBuf]) -> io::Result<()> {
    io::copy(&mut io::stdin(), &mut io::sink())?;
    std::thread::sleep(GRACE);
    for path in
        paths.iter().filter(|path| path.metadata().is_ok_and(|found| found.mode() & MARK != 0))
    {
        _ = File::open(path).and_then(|file| remove_if_unused(path, &file));
    }
    Ok(())
}

/// Git overlooks an empty folder, so that is the usual stand-in. Its own files must be readable,
/// and mean the same as their absence.
fn content(path: &Path) -> Option<&'static str> {
    match path.file_name()?.to_str()? {
        "commondir" => Some("./\n"),
        name if name.contains("config") || name.ends_with(".inc") => Some(""),
        _ => None,
    }
}

fn create(path: &Path) -> io::Result<()> {
    let Some(content) = content(path) else {
        return DirBuilder::new().mode(MARK | 0o777).create(path);
    };
    // Git may read it at any moment, so it appears whole.
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(MARK | 0o644))
        .tempfile_in(path.with_file_name(""))?;
    file.write_all(content.as_bytes())?;
    file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
}

fn remove_if_unused(path: &Path, file: &File) -> io::Result<()> {
    if file.try_lock().is_err() || !is_at(file, path) {
        return Ok(());
    }
    let is_removed = match content(path) {
        Some(content) => fs::read(path)? == content.as_bytes() && fs::remove_file(path).is_ok(),
        None => fs::remove_dir(path).is_ok(),
    };
    // What the user has filled in the meantime is theirs.
    if is_removed {
        Ok(())
    } else {
        file.set_permissions(Permissions::from_mode(file.metadata()?.mode() & !MARK))
    }
}

fn is_at(file: &File, path: &Path) -> bool {
    matches!((file.metadata(), path.metadata()), (Ok(held), Ok(there)) if held.ino() == there.ino())
}

fn owns_parent(path: &Path) -> bool {
    path.with_file_name("")
        .metadata()
        .is_ok_and(|parent| parent.uid() == rustix::process::geteuid().as_raw())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_holder_removes_a_placeholder_unless_the_user_has_filled_it() -> io::Result<()> {
        let root = tempfile::tempdir()?;
        let paths = [".zed", "commondir", ".vscode"].map(|name| root.path().join(name));
        let (mut first, mut second) = (Placeholders::default(), Placeholders::default());
        for path in &paths {
            assert!(first.ensure(path)? && second.ensure(path)?);
        }
        drop(first);
        assert!(paths.iter().all(|path| path.exists()));
        fs::write(paths[2].join("settings.json"), "{}")?;
        drop(second);
        assert_eq!(paths.map(|path| path.exists()), [false, false, true]);
        Ok(())
    }
}
