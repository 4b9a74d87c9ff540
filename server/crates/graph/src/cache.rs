//! Facts on disk, so that a second start parses only what changed.
//!
//! One file per set of roots: a header, then postcard data. The header holds the format's version
//! and a checksum seeded with the identity of the running program, since any other build may
//! extract other facts. A file that fails the check is ignored and replaced, atomically.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::facts::Facts;
use crate::graph::Version;

const FORMAT: &[u8] = b"cowrite-graph 1\n";

pub(crate) type Cached = FxHashMap<PathBuf, (Version, Facts)>;

pub(crate) struct Cache {
    file: PathBuf,
    seed: u64,
}

impl Cache {
    pub(crate) fn new(folder: &Path, roots: &[PathBuf]) -> Option<Self> {
        let program = fs::metadata(env::current_exe().ok()?).ok()?;
        let seed = xxh3_64(format!("{} {:?}", program.len(), program.modified().ok()?).as_bytes());
        let name = format!("{:016x}.facts", xxh3_64(format!("{roots:?}").as_bytes()));
        Some(Self { file: folder.join("graph").join(name), seed })
    }

    pub(crate) fn load(&self) -> Option<Cached> {
        let bytes = fs::read(&self.file).ok()?;
        let (checksum, data) = bytes.strip_prefix(FORMAT)?.split_first_chunk()?;
        if u64::from_le_bytes(*checksum) != xxh3_64_with_seed(data, self.seed) {
            return None;
        }
        let records: Vec<&[u8]> = postcard::from_bytes(data).ok()?;
        records.into_par_iter().map(|record| postcard::from_bytes(record).ok()).collect()
    }

    pub(crate) fn save(&self, files: &[(&Path, (Version, &Facts))]) -> io::Result<()> {
        // A path that is not Unicode cannot be stored; its file is parsed at each start.
        let records: Vec<_> =
            files.par_iter().filter_map(|file| postcard::to_stdvec(file).ok()).collect();
        let data = postcard::to_stdvec(&records).map_err(io::Error::other)?;
        let folder = self.file.parent().unwrap_or(&self.file);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        for part in [FORMAT, &xxh3_64_with_seed(&data, self.seed).to_le_bytes(), &data] {
            file.write_all(part)?;
        }
        file.persist(&self.file)?;
        Ok(())
    }
}
