//! Comparing an editor's text with other texts, whatever the editor did to it on loading.

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use crate::LineEnds;
use crate::disk::MAX_TEXT_BYTES;
use crate::encoding::Encoding;

/// How closely a buffer must match a file. Line ends and a byte order mark never count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Exact,
    /// The buffer may have a final newline that the file lacks.
    ImpliedNewline,
}

/// Whether an editor that loaded the file at `path` could show it as `text`. Blocks.
pub fn matches_disk(path: &Path, text: &str, likeness: Likeness) -> bool {
    // UTF-16 with CRLF is the widest spelling. A FIFO would block the read.
    let widest = 4 * text.len() as u64 + 4;
    fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() <= widest)
        && fs::read(path).is_ok_and(|bytes| matches_bytes(&bytes, text, likeness))
}

/// The text of the file at `path`, unless it is missing, binary or huge. Blocks.
pub fn disk_text(path: &Path) -> Option<String> {
    fs::metadata(path).ok().filter(|it| it.is_file() && it.len() <= MAX_TEXT_BYTES)?;
    Encoding::decode(&fs::read(path).ok()?).ok().map(|(text, _)| text)
}

fn matches_bytes(bytes: &[u8], text: &str, likeness: Likeness) -> bool {
    let text = with_lf(text.trim_start_matches('\u{feff}'));
    let matches = |saved: &str| {
        let saved = with_lf(saved.trim_start_matches('\u{feff}'));
        let implied = likeness == Likeness::ImpliedNewline && !saved.ends_with('\n');
        text == saved || (implied && text.strip_suffix('\n') == Some(&saved))
    };
    if str::from_utf8(bytes).is_ok_and(matches) {
        return true;
    }
    // The editor's guess at an encoding need not be ours.
    Encoding::decode(bytes).is_ok_and(|(saved, _)| matches(&saved))
        || (str::from_utf8(bytes).is_err()
            && (matches(&encoding_rs::mem::decode_latin1(bytes))
                || matches(&encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0)
                || matches(&String::from_utf8_lossy(bytes))))
}

/// Whether `current` has the change from `base` to `proposed`, perhaps among others.
pub fn has_edit(base: &str, proposed: &str, current: &str) -> bool {
    crate::merge::merge(base, proposed, current).is_ok_and(|merged| merged == current)
}

/// `text` with each of LSP's line ends as LF.
pub fn with_lf(text: &str) -> Cow<'_, str> {
    LineEnds::Lf.convert(text)
}

#[cfg(test)]
mod tests {
    use super::Likeness::{Exact, ImpliedNewline};
    use super::*;

    #[test]
    fn what_loading_does_to_a_file_is_no_change() {
        let loaded: [(&[u8], &str); 6] = [
            (b"a\r\nb\n", "a\nb\n"),
            (b"\xEF\xBB\xBFa\n", "a\n"),
            (b"\xFF\xFEa\0\r\0\n\0", "a\r\n"),
            (b"caf\xE9 \x80\n", "café €\n"),
            (b"caf\xE9 \x80\n", "café \u{80}\n"),
            (b"caf\xE9\n", "caf\u{fffd}\n"),
        ];
        for (bytes, text) in loaded {
            assert!(matches_bytes(bytes, text, Exact), "{text:?}");
            assert!(!matches_bytes(bytes, &format!(" {text}"), ImpliedNewline), "{text:?}");
        }
    }

    #[test]
    fn a_final_newline_is_a_change_unless_it_is_implied() {
        assert!(matches_bytes(b"a", "a\n", ImpliedNewline));
        assert!(!matches_bytes(b"a", "a\n", Exact));
        assert!(!matches_bytes(b"a\n", "a\n\n", ImpliedNewline));
    }
}
