//! Reading one line of a session's log, in bounded memory however long the line is.

use std::io::{self, BufRead, Read};
use std::iter;

/// Twice the largest prompt. No longer entry is written, so a longer line is damage.
pub(crate) const MAX_BYTES: u64 = 128 << 20;
const PIECE_BYTES: u64 = 1 << 16;

pub(crate) struct Line {
    /// Empty if the line is over the limit.
    pub(crate) bytes: Vec<u8>,
    /// In the file, with its newline. It is 0 at the end.
    pub(crate) length: u64,
    pub(crate) has_newline: bool,
}

pub(crate) fn read(reader: &mut impl BufRead) -> io::Result<Line> {
    let mut line = Line { bytes: Vec::new(), length: 0, has_newline: false };
    while !line.has_newline {
        let count = reader.take(PIECE_BYTES).read_until(b'\n', &mut line.bytes)?;
        if count == 0 {
            break;
        }
        line.length += count as u64;
        line.has_newline = line.bytes.ends_with(b"\n");
        if line.length > MAX_BYTES {
            line.bytes = Vec::new();
        }
    }
    Ok(line)
}

/// The bytes of each line that is left. Only one over the limit has none.
pub(crate) fn each(mut reader: impl BufRead) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    iter::from_fn(move || {
        read(&mut reader).map(|line| (line.length > 0).then_some(line.bytes)).transpose()
    })
}
