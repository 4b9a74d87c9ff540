//! Disks that fill up or refuse writes, for root too.
//!
//! Bubblewrap mounts them over a folder of the [`World`], where only the binary sees them.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::World;

const SIZE: u64 = 1 << 20;
const BALLAST: &str = "ballast";

/// A disk of 1 MiB. Each process gets a new one, with a copy of the real folder.
pub struct SmallDisk {
    folder: PathBuf,
    pid_file: PathBuf,
}

impl World {
    pub fn mount_small_disk(&mut self, folder: PathBuf) -> SmallDisk {
        let (original, pid_file) = (self.path("../original"), self.path("../pid"));
        fs::create_dir(&original).expect("the temporary folder is writable");
        let script = r#"cp -R "$0/." "$1" && echo $$ >"$2" && shift 2 && exec "$@""#;
        let (size, at) = (SIZE.to_string(), folder.as_path());
        self.under_bubblewrap(&[
            &[&"--bind", &at, &original],
            &[&"--size", &size, &"--tmpfs", &at],
            &[&"sh", &"-c", &script, &original, &at, &pid_file],
        ]);
        SmallDisk { folder, pid_file }
    }

    pub fn mount_read_only(&mut self, folder: PathBuf) {
        self.under_bubblewrap(&[&[&"--ro-bind", &folder, &folder]]);
    }

    fn under_bubblewrap(&mut self, parts: &[&[&dyn AsRef<Path>]]) {
        let start = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/"].map(OsString::from);
        let rest = parts.iter().copied().flatten().map(|word| (**word).as_ref().into());
        self.wrap_in(start.into_iter().chain(rest).collect());
    }
}

impl SmallDisk {
    /// The way from outside to a file on the disk of the latest process, while that runs.
    pub fn path(&self, name: &str) -> PathBuf {
        let pid = fs::read_to_string(&self.pid_file).expect("the process has started");
        Path::new(&format!("/proc/{}/root{}", pid.trim(), self.folder.display())).join(name)
    }

    /// A file can still grow to the end of its last page.
    pub fn fill(&self) {
        let mut ballast = File::create(self.path(BALLAST)).expect("the disk takes an empty file");
        let filled = io::copy(&mut io::repeat(0).take(2 * SIZE), &mut ballast);
        assert_eq!(filled.map_err(|error| error.kind()), Err(ErrorKind::StorageFull));
    }

    pub fn free(&self) {
        fs::remove_file(self.path(BALLAST)).expect("the disk has been filled");
    }

    /// The files below the disk's folder, in order.
    pub fn files(&self) -> Vec<String> {
        let (mut files, mut folders) = (Vec::new(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.path(&folder)).expect("a folder").flatten() {
                let name = format!("{folder}{}", entry.file_name().display());
                if entry.path().is_dir() { folders.push(name + "/") } else { files.push(name) }
            }
        }
        files.retain(|name| name != BALLAST);
        files.sort();
        files
    }
}
