//! Finds the matching lines of one file, in the text that a read of it would show.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use grep_matcher::LineTerminator;
use grep_regex::RegexMatcher;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, sinks};
use memchr::memchr;

use crate::encoding::Encoding;
use crate::walk::Content;

/// Enough to hold most source files, and to give up early on most binary ones.
const HEAD_BYTES: usize = 64 << 10;
/// A larger file is streamed without a guess at its encoding, up to any line longer than this.
const MAX_HELD_BYTES: usize = 16 << 20;

/// One thread's matcher and buffers.
pub(super) struct Scanner {
    matcher: RegexMatcher,
    searcher: Searcher,
    bytes: Vec<u8>,
}

impl Scanner {
    pub(super) fn new(matcher: RegexMatcher) -> Self {
        let searcher = SearcherBuilder::new()
            .line_terminator(LineTerminator::crlf())
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(MAX_HELD_BYTES))
            .build();
        Self { matcher, searcher, bytes: Vec::with_capacity(HEAD_BYTES) }
    }

    pub(super) fn scan(
        &mut self,
        path: &Path,
        content: Content<'_>,
        mut on_line: impl FnMut(u64, &[u8]),
    ) -> io::Result<()> {
        let Self { matcher, searcher, bytes } = self;
        let sink = sinks::Bytes(|number, line| {
            on_line(number, line);
            Ok(true)
        });
        let mut file = match content {
            Content::None => return Ok(()),
            Content::Buffer(text) => {
                return searcher.search_slice(&*matcher, text.as_bytes(), sink);
            }
            Content::Disk => File::open(path)?,
        };
        bytes.clear();
        if file.by_ref().take(HEAD_BYTES as u64).read_to_end(bytes)? == HEAD_BYTES {
            let is_utf16 = matches!(bytes[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
            if !is_utf16 && memchr(0, bytes).is_some() {
                return Ok(());
            }
            if file.metadata()?.len() > MAX_HELD_BYTES as u64 {
                return searcher.search_reader(&*matcher, bytes.as_slice().chain(file), sink);
            }
            file.take(MAX_HELD_BYTES as u64).read_to_end(bytes)?;
        }
        if memchr(0, bytes).is_none()
            && encoding_rs::Encoding::utf8_valid_up_to(bytes) == bytes.len()
        {
            return searcher.search_slice(&*matcher, bytes, sink);
        }
        match Encoding::decode(bytes) {
            Ok((text, _)) => searcher.search_slice(&*matcher, text.as_bytes(), sink),
            Err(_) => Ok(()),
        }
    }
}
