//! The whole of a long output, on disk: `1.log`, `2.log` and so on, each small enough for
//! `read_file`. Of an endless output, the first part and the latest ones stay.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fmt, mem};

use super::output::EXCERPT_BYTES;

const PART_BYTES: u64 = 8 << 20;
/// How much longer a part may get while it waits for a line end.
const SLACK_BYTES: u64 = 1 << 20;
const MAX_PARTS: u64 = 8;

/// Where an output is stored. It displays as a sentence for the model.
#[derive(Clone, Debug)]
pub struct Kept {
    folder: PathBuf,
    parts: u64,
    pub(super) bytes: u64,
}

impl Kept {
    pub fn first_part(&self) -> PathBuf {
        part(&self.folder, 1)
    }
}

impl fmt::Display for Kept {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (folder, last) = (self.folder.display(), self.parts);
        match last {
            1 => write!(formatter, "The whole output is in {}", part(&self.folder, 1).display()),
            ..=MAX_PARTS => {
                write!(formatter, "The whole output is 1.log to {last}.log in {folder}")
            }
            _ => write!(
                formatter,
                "The output was too long to keep whole. Its start is 1.log and its end is {}.log \
                 to {last}.log in {folder}",
                last + 2 - MAX_PARTS
            ),
        }
    }
}

pub(super) struct Log {
    kept: Kept,
    stage: Stage,
}

enum Stage {
    /// Most commands print little, and never touch the disk.
    Short(String),
    Writing {
        file: File,
        bytes: u64,
    },
    Failed,
}

impl Log {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { kept: Kept { folder, parts: 0, bytes: 0 }, stage: Stage::Short(String::new()) }
    }

    /// Says where the output is, if all of it has been stored. A full disk never fails a command.
    pub(super) fn push(&mut self, text: &str) -> Option<Kept> {
        if let Err(error) = self.write(text) {
            tracing::warn!("Could not keep output in {}: {error}", self.kept.folder.display());
            self.stage = Stage::Failed;
            let _ = fs::remove_dir_all(&self.kept.folder);
        }
        matches!(self.stage, Stage::Writing { .. }).then(|| self.kept.clone())
    }

    fn write(&mut self, text: &str) -> io::Result<()> {
        match &mut self.stage {
            Stage::Short(start) => {
                start.push_str(text);
                if start.len() > EXCERPT_BYTES {
                    let start = mem::take(start);
                    cowrite_config::create_private_folder(&self.kept.folder)?;
                    self.next_part()?;
                    self.write(&start)?;
                }
            }
            Stage::Writing { file, bytes } => {
                let cut = match *bytes {
                    ..PART_BYTES => None,
                    full if full < PART_BYTES + SLACK_BYTES => text.find('\n').map(|end| end + 1),
                    _ => Some(0),
                };
                let (here, rest) = text.split_at(cut.unwrap_or(text.len()));
                file.write_all(here.as_bytes())?;
                *bytes += here.len() as u64;
                self.kept.bytes += here.len() as u64;
                if !rest.is_empty() {
                    self.next_part()?;
                    self.write(rest)?;
                }
            }
            Stage::Failed => {}
        }
        Ok(())
    }

    fn next_part(&mut self) -> io::Result<()> {
        let Kept { folder, parts, bytes } = &mut self.kept;
        *parts += 1;
        if *parts > MAX_PARTS {
            let oldest = part(folder, *parts + 1 - MAX_PARTS);
            *bytes = bytes.saturating_sub(fs::metadata(&oldest)?.len());
            fs::remove_file(oldest)?;
        }
        self.stage = Stage::Writing { file: File::create_new(part(folder, *parts))?, bytes: 0 };
        Ok(())
    }
}

fn part(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("{number}.log"))
}
