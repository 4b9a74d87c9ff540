//! The editor's open buffers, in any language.
//!
//! A document's text equals the buffer's, line ends included. Ropes make a copy cheap, so the index
//! thread gets copies and never shares a lock with the main loop.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{
    DidChangeTextDocumentParams, TextDocumentContentChangeEvent, TextDocumentItem, Url,
};
use ropey::Rope;
use tokio::sync::Mutex;

use crate::encoding::Encoding;
use crate::folders::real_path;
use crate::link::{Dialect, Saved};

#[derive(Clone, Debug)]
pub(crate) struct Document {
    /// As the editor spells it.
    pub(crate) uri: Url,
    /// With symlinks resolved. A buffer such as `untitled:1` has none.
    pub(crate) path: Option<PathBuf>,
    pub(crate) version: i32,
    /// Unlike `version`, it never repeats, in this document or another.
    pub(crate) revision: u64,
    pub(crate) text: Rope,
    pub(crate) saved: Saved,
    /// Held by the agent's edit that the editor has yet to settle.
    pub(crate) edit_turn: Arc<Mutex<()>>,
}

impl Document {
    fn new(uri: Url, version: i32, revision: u64, text: Rope) -> Self {
        let path = real_path(&uri);
        let saved = path.as_ref().map(|path| Saved::at_open(path, &text)).unwrap_or_default();
        Self { uri, path, version, revision, text, saved, edit_turn: Arc::default() }
    }

    fn catch_up_with_disk(&mut self, dialect: Dialect) {
        if let Some(path) = &self.path {
            self.saved.catch_up(path, &self.text, dialect);
        }
    }

    /// Applies `changes` in order; each one's range refers to the text that the last one left.
    /// Gives the text after each.
    fn apply(
        &mut self,
        version: i32,
        changes: &[TextDocumentContentChangeEvent],
        encoding: Encoding,
    ) -> Vec<Rope> {
        if version < self.version {
            // The editor's buffer has the change all the same, so it must not be dropped.
            tracing::warn!("{} went back from version {} to {version}", self.uri, self.version);
        }
        self.version = version;
        let step = |change: &TextDocumentContentChangeEvent| {
            let Some(range) = change.range else {
                self.text = Rope::from_str(&change.text);
                return self.text.clone();
            };
            let start = encoding.char_index(&self.text, range.start);
            let end = encoding.char_index(&self.text, range.end);
            self.text.remove(start.min(end)..start.max(end));
            self.text.insert(start.min(end), &change.text);
            self.text.clone()
        };
        changes.iter().map(step).collect()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Documents {
    by_uri: HashMap<Url, Document>,
    /// Through symlinks, one file can be open under several names. The last opened comes last.
    uris_by_path: HashMap<PathBuf, Vec<Url>>,
    last_revision: u64,
}

impl Documents {
    pub(crate) fn open(&mut self, item: TextDocumentItem) -> &Document {
        let TextDocumentItem { uri, version, text, .. } = item;
        self.close(&uri);
        self.last_revision += 1;
        let document = Document::new(uri.clone(), version, self.last_revision, text.into());
        if let Some(path) = &document.path {
            self.uris_by_path.entry(path.clone()).or_default().push(uri.clone());
        }
        self.by_uri.entry(uri).or_insert(document)
    }

    /// Gives the document, and its text after each change. None if it is not open.
    pub(crate) fn change(
        &mut self,
        params: &DidChangeTextDocumentParams,
        encoding: Encoding,
        dialect: Dialect,
    ) -> Option<(&Document, Vec<Rope>)> {
        let document = self.by_uri.get_mut(&params.text_document.uri)?;
        self.last_revision += 1;
        document.revision = self.last_revision;
        document.catch_up_with_disk(dialect);
        let steps = document.apply(params.text_document.version, &params.content_changes, encoding);
        document.catch_up_with_disk(dialect);
        Some((document, steps))
    }

    pub(crate) fn save(&mut self, uri: &Url) {
        if let Some(document) = self.by_uri.get_mut(uri) {
            document.saved = Saved::at_save(&document.text);
        }
    }

    pub(crate) fn close(&mut self, uri: &Url) -> Option<Document> {
        let document = self.by_uri.remove(uri)?;
        if let Some(path) = &document.path
            && let Some(uris) = self.uris_by_path.get_mut(path)
        {
            uris.retain(|open| open != uri);
            if uris.is_empty() {
                self.uris_by_path.remove(path);
            }
        }
        Some(document)
    }

    pub(crate) fn get(&self, uri: &Url) -> Option<&Document> {
        self.by_uri.get(uri)
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.uris_by_path.keys().map(PathBuf::as_path)
    }

    pub(crate) fn all_at(&self, path: &Path) -> impl Iterator<Item = &Document> {
        self.uris_by_path.get(path).into_iter().flatten().filter_map(|uri| self.get(uri))
    }

    pub(crate) fn at(&self, path: &Path) -> Option<&Document> {
        self.get(self.uris_by_path.get(path)?.last()?)
    }
}

#[cfg(test)]
mod tests {
    use lsp_types::{Position, Range};
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::encoding::Encoding::{Utf8, Utf16, Utf32};

    fn replace(
        text: &str,
        encoding: Encoding,
        from: (u32, u32),
        to: (u32, u32),
        new: &str,
    ) -> String {
        let uri = Url::parse("untitled:1").unwrap();
        let mut document = Document::new(uri, 0, 0, text.into());
        let range = Some(Range::new(Position::new(from.0, from.1), Position::new(to.0, to.1)));
        let change = TextDocumentContentChangeEvent { range, range_length: None, text: new.into() };
        document.apply(1, &[change], encoding);
        document.text.to_string()
    }

    #[test]
    fn columns_count_in_the_negotiated_unit() {
        assert_eq!(replace("é😀ab", Utf8, (0, 6), (0, 7), "_"), "é😀_b");
        assert_eq!(replace("é😀ab", Utf16, (0, 3), (0, 4), "_"), "é😀_b");
        assert_eq!(replace("é😀ab", Utf32, (0, 2), (0, 3), "_"), "é😀_b");
    }

    #[test]
    fn a_position_inside_a_character_means_its_start() {
        assert_eq!(replace("a😀", Utf16, (0, 2), (0, 2), "_"), "a_😀");
        assert_eq!(replace("a😀", Utf8, (0, 3), (0, 3), "_"), "a_😀");
    }

    #[test]
    fn only_lf_crlf_and_cr_end_a_line() {
        let text = "a\rb\r\nc\u{2028}\u{85}\x0b\x0cd\ne";
        assert_eq!(replace(text, Utf16, (1, 0), (3, 0), "_"), "a\r_e");
    }

    #[test]
    fn positions_out_of_range_are_clamped() {
        assert_eq!(replace("a\r\nb", Utf16, (0, 2), (0, 99), "_"), "a_\r\nb");
        assert_eq!(replace("a\nb", Utf16, (1, 0), (u32::MAX, u32::MAX), "_"), "a\n_");
        assert_eq!(replace("", Utf8, (4, 4), (5, 5), "_"), "_");
        assert_eq!(replace("abc", Utf16, (0, 2), (0, 1), "_"), "a_c");
    }

    /// Every place where a cursor can be: its byte offset and its position, found the slow way.
    fn cursors(text: &str, encoding: Encoding) -> Vec<(usize, (u32, u32))> {
        let (mut line, mut column) = (0, 0);
        let mut cursors = vec![(0, (0, 0))];
        for (offset, character) in text.char_indices() {
            match (character, encoding) {
                ('\r', _) if text[offset..].starts_with("\r\n") => continue,
                ('\r' | '\n', _) => (line, column) = (line + 1, 0),
                (_, Utf8) => column += character.len_utf8() as u32,
                (_, Utf16) => column += character.len_utf16() as u32,
                (_, Utf32) => column += 1,
            }
            cursors.push((offset + character.len_utf8(), (line, column)));
        }
        cursors
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_edit_matches_the_same_edit_on_a_string(
            text in "[aé€😀\r\n\u{2028}]{0,900}",
            new in "[b😀\r\n]{0,4}",
            ends: (Index, Index),
            encoding in select(vec![Utf8, Utf16, Utf32]),
        ) {
            let cursors = cursors(&text, encoding);
            let (a, b) = (*ends.0.get(&cursors), *ends.1.get(&cursors));
            let (from, to) = (a.min(b), a.max(b));
            let mut expected = text.clone();
            expected.replace_range(from.0..to.0, &new);
            prop_assert_eq!(replace(&text, encoding, from.1, to.1, &new), expected);
        }
    }
}
