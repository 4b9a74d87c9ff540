//! One log for all of a user's processes, bounded in size.
//!
//! Each event opens the file and appends in one write, so lines never mix and no process goes on
//! writing to a file that another has moved aside. Nobody waits for a lock.

use std::fs::{self, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::PathBuf;

const FILE_BYTES: u64 = 5 << 20;
const EVENT_BYTES: usize = 64 << 10;
const OLDER_FILES: u32 = 3;

pub struct LogFile {
    folder: PathBuf,
}

impl LogFile {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// The caller has redacted `event`, since a key that is cut short here would not be recognised.
    pub fn append(&self, event: &str) -> io::Result<()> {
        cowrite_config::create_private_folder(&self.folder)?;
        if self.is_full() {
            self.rotate()?;
        }
        let event = event[..event.floor_char_boundary(EVENT_BYTES)].trim_end();
        let line = format!("[{}] {event}\n", std::process::id());
        private_file().open(self.path(0))?.write_all(line.as_bytes())
    }

    fn is_full(&self) -> bool {
        fs::metadata(self.path(0)).is_ok_and(|file| file.len() >= FILE_BYTES)
    }

    fn rotate(&self) -> io::Result<()> {
        let lock = private_file().open(self.folder.join("cowrite.lock"))?;
        // Another process is at it, or has just been.
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) || !self.is_full() {
            return Ok(());
        }
        for age in (0..OLDER_FILES).rev().filter(|&age| self.path(age).exists()) {
            fs::rename(self.path(age), self.path(age + 1))?;
        }
        Ok(())
    }

    fn path(&self, age: u32) -> PathBuf {
        match age {
            0 => self.folder.join("cowrite.log"),
            age => self.folder.join(format!("cowrite.{age}.log")),
        }
    }
}

/// A trace holds the user's code.
fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.create(true).read(true).append(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}
