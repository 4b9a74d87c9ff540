//! The mounts and namespaces that the system's bubblewrap sets up.
//!
//! A mount point can be neither renamed nor removed. So each folder between a writable root and a
//! protected path is mounted on itself, or a command could move it aside and make another.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tempfile::TempDir;

use super::{Job, Placeholders, init, own_binary};
use crate::sandbox::blocked::Limits;
use crate::sandbox::layout::{Layout, private_folder, resolve};
use crate::sandbox::network::{Proxy, proxy_variables};
use crate::sandbox::{Confined, git};

/// Ctrl-C and a polite stop go to the whole process group. They are for the command: if they
/// killed bubblewrap, the command would get no chance to handle them.
const LAUNCH: [&str; 4] = ["/bin/sh", "-c", "trap '' INT QUIT TERM; exec \"$@\"", "sh"];
const ISOLATE: &str = "--die-with-parent --as-pid-1 --unshare-user-try --unshare-pid --unshare-net --unshare-ipc \
                       --cap-drop ALL --ro-bind / / --dev /dev --proc /proc";
/// The binary may lie in a folder that is hidden.
const HELPER: &str = "/dev/.cowrite";
/// Below the range that the kernel gives to servers which ask for any port.
const FIRST_PROXY_PORT: u16 = 31280;

enum Mount {
    Writable(PathBuf),
    ReadOnly,
    Hidden,
}

pub(super) fn wrap(limits: Limits, ports: Vec<u16>, command: &[OsString]) -> io::Result<Confined> {
    let Limits { layout, reach, cwd, .. } = &limits;
    let mut argv: Vec<OsString> = LAUNCH.map(Into::into).into();
    argv.push(program(layout)?.into());
    argv.extend(ISOLATE.split(' ').map(Into::into));

    let mut placeholders = Placeholders::default();
    let mut mounts = BTreeMap::new();
    mount_tmp(layout, cwd, &mut mounts)?;
    mount_layout(layout, &mut placeholders, &mut mounts)?;
    let mut emptied = Vec::new();
    // In order of their paths, outer folders come before what they hold.
    for (path, mount) in mounts {
        match mount {
            Mount::Writable(source) => argv.extend(["--bind".into(), source.into(), path.into()]),
            Mount::ReadOnly => argv.extend(["--ro-bind".into(), path.clone().into(), path.into()]),
            Mount::Hidden if path.is_dir() => {
                argv.extend(["--tmpfs".into(), path.clone().into()]);
                emptied.extend(["--remount-ro".into(), path.into()]);
            }
            Mount::Hidden if layout.env_files.contains(&path) => {
                argv.extend(["--ro-bind".into(), env_stand_in(layout, &path)?.into(), path.into()]);
            }
            // No device opens through this mount, so a read fails rather than finding nothing.
            Mount::Hidden => argv.extend(["--ro-bind".into(), "/dev/null".into(), path.into()]),
        }
    }
    argv.extend(emptied);

    let (mut proxy, mut proxy_port) = (None, None);
    if !reach.is_off() {
        let folder = proxy_folder(&layout.backstage)?;
        let socket = folder.path().join("socket");
        proxy = Some(Proxy::serve(UnixListener::bind(&socket)?.into(), Some(folder), reach)?);
        proxy_port = (FIRST_PROXY_PORT..u16::MAX).find(|port| !ports.contains(port));
        argv.extend(["--ro-bind".into(), socket.into(), init::PROXY_SOCKET.into()]);
    }
    argv.extend([
        "--ro-bind".into(),
        own_binary()?.into(),
        HELPER.into(),
        "--chdir".into(),
        resolve(cwd).into(),
        "--".into(),
    ]);
    let plan = init::Plan { temporary: layout.temporary.clone(), proxy_port, ports };
    argv.extend(Job::Init(plan).argv(HELPER.as_ref())?);
    argv.extend_from_slice(command);
    let env = proxy_port.map(proxy_variables).unwrap_or_default();
    Ok(Confined { argv, env, limits, proxy, _placeholders: placeholders })
}

/// Makes a folder for a proxy's socket, and removes those of processes that were killed.
fn proxy_folder(backstage: &Path) -> io::Result<TempDir> {
    const PREFIX: &str = "proxy-";
    for entry in fs::read_dir(backstage)?.flatten() {
        let name = entry.file_name();
        let owner = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.split_once('-'));
        // Neither sign is enough: a new folder has no socket, and a container has other ids.
        if owner.is_some_and(|(id, _)| !Path::new("/proc").join(id).exists())
            && UnixStream::connect(entry.path().join("socket")).is_err()
        {
            _ = fs::remove_dir_all(entry.path());
        }
    }
    TempDir::with_prefix_in(format!("{PREFIX}{}-", std::process::id()), backstage)
}

/// Test runners and dotenv loaders need a regular file that they can read. One that git tracks is
/// unreadable instead, or a commit would record the stand-in.
fn env_stand_in(layout: &Layout, path: &Path) -> io::Result<PathBuf> {
    let (name, mode) = if git::may_track(path) { ("unreadable", 0) } else { ("notice", 0o400) };
    let stand_in = layout.backstage.join(name);
    match File::options().write(true).create_new(true).mode(mode).open(&stand_in) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
        created => created?.write_all(b"# Cowrite's sandbox hides this file.\n")?,
    }
    Ok(stand_in)
}

/// Found once, and never in a folder that commands can write to.
fn program(layout: &Layout) -> io::Result<&'static PathBuf> {
    static FOUND: OnceLock<Option<PathBuf>> = OnceLock::new();
    let found = FOUND.get_or_init(|| {
        let folders = ["/usr/bin".into()].into_iter().chain(search_path());
        folders.filter_map(|folder| folder.join("bwrap").canonicalize().ok()).next()
    });
    let program = found.as_ref().ok_or_else(|| io::Error::other("`bwrap` is not installed"))?;
    match layout.root_of(program) {
        None => Ok(program),
        Some(_) => Err(io::Error::other(format!(
            "commands could replace {}; install bubblewrap outside the project",
            program.display()
        ))),
    }
}

fn search_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .filter(|folder| folder.is_absolute())
        .collect()
}

/// Other programs trust what they keep in `/tmp`, so commands get one of their own. Whatever holds
/// the project, the home folder or a program shows through it, read-only.
fn mount_tmp(layout: &Layout, cwd: &Path, mounts: &mut BTreeMap<PathBuf, Mount>) -> io::Result<()> {
    let tmp = resolve("/tmp".as_ref());
    if layout.root_of(&tmp).is_some() {
        return Ok(());
    }
    let own = private_folder(layout.temporary.with_extension("tmp"))?;
    let needed = layout
        .writable
        .iter()
        .chain(&layout.home)
        .cloned()
        .chain([resolve(cwd)])
        .chain(search_path());
    let names: BTreeSet<OsString> = needed
        .filter_map(|path| Some(path.strip_prefix(&tmp).ok()?.iter().next()?.into()))
        .collect();
    for name in names.iter().filter(|name| tmp.join(name).exists()) {
        // An earlier command may have left a link where the mount goes.
        if own.join(name).is_symlink() {
            std::fs::remove_file(own.join(name))?;
        }
        mounts.insert(tmp.join(name), Mount::ReadOnly);
    }
    mounts.insert(tmp, Mount::Writable(own));
    Ok(())
}

fn mount_layout(
    layout: &Layout,
    placeholders: &mut Placeholders,
    mounts: &mut BTreeMap<PathBuf, Mount>,
) -> io::Result<()> {
    mounts.extend(layout.writable.iter().map(|root| (root.clone(), Mount::Writable(root.clone()))));
    let mut protected: Vec<(&Path, Mount)> = Vec::new();
    let read_only: Vec<&Path> = (layout.read_only.iter())
        .filter(|path| layout.root_of(path).is_some() && !layout.hides(path))
        // The first part that is missing stands for all below it.
        .map(|path| {
            path.ancestors().find(|path| path.parent().is_some_and(Path::is_dir)).unwrap_or(path)
        })
        .collect();
    placeholders.watch(&read_only)?;
    for path in read_only {
        if !protected.iter().any(|(outer, _)| {
            path.starts_with(outer) && layout.root_of(path) == layout.root_of(outer)
        }) && placeholders.ensure(path)?
        {
            protected.push((path, Mount::ReadOnly));
        }
    }
    let tmp = resolve("/tmp".as_ref());
    let is_shown = |path: &Path| {
        !path.starts_with(&tmp)
            || mounts.keys().any(|shown| {
                path.starts_with(shown) && (*shown != tmp || layout.root_of(shown).is_some())
            })
    };
    let hidden =
        layout.hidden.iter().chain(&layout.env_files).filter(|path| {
            is_shown(path) && !path.parent().is_some_and(|parent| layout.hides(parent))
        });
    protected.extend(hidden.map(|path| (path.as_path(), Mount::Hidden)));

    let mut pinned: BTreeSet<&Path> = protected
        .iter()
        .map(|(path, _)| *path)
        .chain(layout.writable.iter().map(PathBuf::as_path))
        .flat_map(|path| path.ancestors().skip(1))
        .collect();
    pinned.retain(|folder| {
        layout.root_of(folder).is_some()
            && !protected.iter().any(|(outer, _)| {
                folder.starts_with(outer) && layout.root_of(folder) == layout.root_of(outer)
            })
    });
    mounts.extend(pinned.into_iter().map(|folder| (folder.into(), Mount::Writable(folder.into()))));
    mounts.extend(protected.into_iter().map(|(path, mount)| (path.into(), mount)));
    Ok(())
}
