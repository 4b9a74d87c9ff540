//! The one file that the demo's editor has open.

use std::path::PathBuf;
use std::{fs, io};

pub(crate) struct Buffer {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

impl Buffer {
    pub(crate) fn open(path: PathBuf) -> io::Result<Self> {
        Ok(Self { text: fs::read_to_string(&path)?, path })
    }
}
