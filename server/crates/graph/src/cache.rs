//! Facts on disk, so that a second start parses only what changed.
//!
//! One file per set of roots: a header, then postcard data. The header holds the format's version
//! and a checksum seeded with a hash of this crate's source (see `build.rs`), since other
//! extractors give other facts. A file that fails the check is ignored. It is only ever replaced
//! whole, and each record says which text it is for, so processes need no lock to share it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::facts::Facts;
use crate::graph::Version;

const FORMAT: &[u8] = b"cowrite-graph 1\n";

/// A file that was read and found unfit to index has no facts.
pub(crate) type Record = (PathBuf, Version, Option<Facts>);

pub(crate) struct Cache {
    file: PathBuf,
    seed: u64,
}

impl Cache {
    pub(crate) fn new(folder: &Path, roots: &[PathBuf]) -> Self {
        let name = format!("{:016x}.facts", xxh3_64(format!("{roots:?}").as_bytes()));
        let seed = xxh3_64(env!("GRAPH_SOURCE_HASH").as_bytes());
        Self { file: folder.join("graph").join(name), seed }
    }

    pub(crate) fn load(&self) -> Option<Vec<Record>> {
        self.sweep();
        let records = self.decode(&fs::read(&self.file).ok()?);
        if records.is_none() {
            tracing::warn!("rebuilding the graph: its cache is damaged, or from another version");
        }
        records
    }

    fn decode(&self, bytes: &[u8]) -> Option<Vec<Record>> {
        let (checksum, data) = bytes.strip_prefix(FORMAT)?.split_first_chunk()?;
        if u64::from_le_bytes(*checksum) != xxh3_64_with_seed(data, self.seed) {
            return None;
        }
        let records: Vec<&[u8]> = postcard::from_bytes(data).ok()?;
        records.into_par_iter().map(|record| postcard::from_bytes(record).ok()).collect()
    }

    /// Removes what a killed process had half saved. A live one loses nothing by it, since whoever
    /// loads a cache that is out of date saves it anew.
    fn sweep(&self) {
        let prefix = self.temporary_prefix();
        for entry in fs::read_dir(self.folder()).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(&prefix) {
                _ = fs::remove_file(entry.path());
            }
        }
    }

    fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    fn temporary_prefix(&self) -> String {
        format!("{}.new-", self.file.file_stem().unwrap_or_default().display())
    }

    pub(crate) fn discard(&self) {
        // There may be none yet.
        _ = fs::remove_file(&self.file);
    }

    pub(crate) fn save(&self, files: &[(&Path, Version, Option<&Facts>)]) -> io::Result<()> {
        // A path that is not Unicode cannot be stored; its file is parsed at each start.
        let records: Vec<_> =
            files.par_iter().filter_map(|file| postcard::to_stdvec(file).ok()).collect();
        let data = postcard::to_stdvec(&records).map_err(io::Error::other)?;
        fs::create_dir_all(self.folder())?;
        let mut file = NamedTempFile::with_prefix_in(self.temporary_prefix(), self.folder())?;
        for part in [FORMAT, &xxh3_64_with_seed(&data, self.seed).to_le_bytes(), &data] {
            file.write_all(part)?;
        }
        match file.persist(&self.file) {
            Err(failure) if failure.error.kind() != io::ErrorKind::NotFound => Err(failure.error),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_of_other_extractors_is_not_used() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path(), &[]);
        cache.save(&[]).unwrap();
        assert!(cache.load().is_some());
        assert!(Cache { seed: cache.seed ^ 1, ..cache }.load().is_none());
    }
}
