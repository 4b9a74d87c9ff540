//! A record of work in progress, by which another process can tell that the worker was killed.
//!
//! It is a file of JSON lines that its writer keeps locked and removes at the end. So one that can
//! be locked was abandoned. The first line is a header, which is written before the work begins.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cowrite_secrets::create_private_folder;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::disk::Writer;

const EXTENSION: &str = "jsonl";

/// Dropping it without [`Lease::close`] abandons it, as a kill does. Every method blocks.
#[derive(Clone)]
pub struct Lease {
    path: PathBuf,
    file: Arc<File>,
}

impl Lease {
    /// Fails where the folder has no file locks.
    pub fn take(folder: &Path, header: &impl Serialize) -> io::Result<Self> {
        static COUNTER: AtomicU64 = AtomicU64::new(0);
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        create_private_folder(folder)?;
        loop {
            let count = COUNTER.fetch_add(1, Ordering::Relaxed);
            let path = folder.join(format!("{}-{count}.{EXTENSION}", Writer::this()));
            let file = options.read(true).append(true).create_new(true).open(&path)?;
            let lease = Self { path, file: Arc::new(file) };
            if let Err(error) = lease.file.lock().and_then(|()| lease.write("", header)) {
                lease.close();
                return Err(error);
            }
            // Until the lock was ours, another process could take the empty file for a leftover.
            if lease.path.exists() {
                return Ok(lease);
            }
        }
    }

    /// Claims the folder's abandoned records in turn, each with its header.
    pub fn abandoned<H: DeserializeOwned>(folder: &Path) -> impl Iterator<Item = (Self, H)> {
        let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        paths
            .filter(|path| path.extension().is_some_and(|it| it == EXTENSION))
            .filter_map(Self::claim)
    }

    fn claim<H: DeserializeOwned>(path: PathBuf) -> Option<(Self, H)> {
        let file = OpenOptions::new().read(true).append(true).open(&path).ok()?;
        // Its writer may have closed it just before the lock was ours.
        if file.try_lock().is_err() || !path.exists() {
            return None;
        }
        let (lease, mut first) = (Self { path, file: Arc::new(file) }, Vec::new());
        BufReader::new(&*lease.file).read_until(b'\n', &mut first).ok()?;
        let Ok(header) = serde_json::from_slice(&first) else {
            // Its writer was killed before it touched anything.
            lease.close();
            return None;
        };
        Some((lease, serde_json::from_value(header).ok()?))
    }

    /// The lines after the header. What a torn one announces never began, so it is left out.
    pub fn lines<L: DeserializeOwned>(&self) -> io::Result<Vec<L>> {
        let (mut reader, mut lines) = (BufReader::new(&*self.file), Vec::new());
        reader.rewind()?;
        for line in reader.split(b'\n').skip(1) {
            lines.extend(serde_json::from_slice::<L>(&line?).ok());
        }
        Ok(lines)
    }

    /// The newline comes first, so that a torn line cannot spoil the next.
    pub fn append(&self, line: &impl Serialize) -> io::Result<()> {
        self.write("\n", line)
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    /// Abandons it in another folder.
    pub(crate) fn leave_in(&self, folder: &Path) -> io::Result<()> {
        create_private_folder(folder)?;
        fs::rename(&self.path, folder.join(self.path.file_name().unwrap_or_default()))
    }

    pub fn close(&self) {
        _ = fs::remove_file(&self.path);
    }

    fn write(&self, separator: &str, line: &impl Serialize) -> io::Result<()> {
        let mut bytes = separator.as_bytes().to_vec();
        serde_json::to_writer(&mut bytes, line)?;
        (&*self.file).write_all(&bytes)
    }
}
