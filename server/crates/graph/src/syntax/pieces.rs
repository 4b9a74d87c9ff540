//! Parsing a large file piece by piece, so that a keystroke costs one piece.
//!
//! tree-sitter's incremental parse can recover from an error differently than a fresh one. Here the
//! cuts depend on the text alone, and each piece's tree on that piece alone, so a file gives the
//! same tree whether or not some of its pieces were parsed before.

use std::any::Any;
use std::mem;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::{Entry, Grammar, MAX_ERRORS, PARSE_BUDGET, Syntax, Vocabulary, errors_in, note_errors};
use crate::position::Span;

/// The text from `start` to the next piece.
pub(crate) struct Piece {
    pub start: usize,
    /// For a part of the body that an earlier piece left empty: text that opens such a body.
    /// Empty at the top level.
    pub opening: String,
}

/// The trees of the pieces that a file last had, by their text.
#[derive(Default)]
pub(crate) struct Trees(FxHashMap<String, Box<dyn Any + Send + Sync>>);

/// Offsets count from the start of the piece's opening.
struct Parsed<K: Vocabulary> {
    entries: Vec<Entry<K>>,
    errors: Vec<Span>,
}

impl<K: Vocabulary> Grammar<K> {
    /// Parses those of `pieces` that are not in `trees`, and leaves there the trees of just these.
    /// The first piece starts at zero. `body` is the kind of node that openings stand for.
    pub(crate) fn parse_pieces<'source>(
        &self,
        source: &'source str,
        pieces: &[Piece],
        body: K,
        trees: &mut Trees,
    ) -> Syntax<'source, K> {
        let deadline = Instant::now() + PARSE_BUDGET;
        let mut earlier = mem::take(trees);
        let mut whole = Syntax::opaque(source, Span::new(0, source.len() as u32));
        let (mut errors, mut open) = (Vec::new(), Vec::new());
        let ends = pieces.iter().skip(1).map(|next| next.start).chain([source.len()]);
        for (piece, end) in pieces.iter().zip(ends) {
            let text = [&piece.opening, &source[piece.start..end]].concat();
            let tree = trees.0.entry(text).or_insert_with_key(|text| {
                earlier.0.remove(text).unwrap_or_else(|| Box::new(self.parse_piece(text, deadline)))
            });
            let Some(Some(parsed)) = tree.downcast_ref::<Option<Parsed<K>>>() else {
                *trees = Trees::default();
                break;
            };
            errors.extend(parsed.errors.iter().map(|&error| piece.place(error)));
            let first = whole.append(piece, parsed);
            if piece.opening.is_empty() {
                open = whole.ending_in(body, first);
            } else {
                let end = parsed.entries[1..].iter().map(|entry| piece.place(entry.span).end).max();
                whole.extend(&open, first, end.unwrap_or_default());
            }
        }
        errors.truncate(MAX_ERRORS);
        whole.has_error = !errors.is_empty();
        note_errors(errors);
        whole
    }

    /// None once the time is up.
    fn parse_piece(&self, text: &str, deadline: Instant) -> Option<Parsed<K>> {
        let tree = self.tree(text, deadline)?;
        let errors = errors_in(&tree);
        let entries = self.flatten(text, Some(tree), 0, Span::new(0, text.len() as u32)).entries;
        Some(Parsed { entries, errors })
    }
}

impl Piece {
    fn place(&self, span: Span) -> Span {
        let place =
            |offset: u32| self.start as u32 + offset.saturating_sub(self.opening.len() as u32);
        Span::new(place(span.start), place(span.end))
    }
}

impl<K: Vocabulary> Syntax<'_, K> {
    /// Adds to the root the nodes that start past the piece's opening. Gives the index of the first.
    fn append(&mut self, piece: &Piece, parsed: &Parsed<K>) -> usize {
        let is_opening = |entry: &&Entry<K>| (entry.span.start as usize) < piece.opening.len();
        let skipped = 1 + parsed.entries[1..].iter().take_while(is_opening).count();
        let first = self.entries.len();
        self.entries.extend(parsed.entries[skipped..].iter().map(|entry| Entry {
            span: piece.place(entry.span),
            next: entry.next - skipped as u32 + first as u32,
            ..*entry
        }));
        self.entries[0].next = self.entries.len() as u32;
        first
    }

    /// If the last node is a `body`: it and the nodes around it from `first` on, outermost first.
    fn ending_in(&self, body: K, first: usize) -> Vec<usize> {
        let count = self.entries.len();
        let is_open = |&index: &usize| self.entries[index].next as usize == count;
        (first..count).filter(|_| self.entries[count - 1].kind == body).filter(is_open).collect()
    }

    /// Stretches the `open` nodes over those from `first` on, and up to `end`.
    fn extend(&mut self, open: &[usize], first: usize, end: u32) {
        let Some(start) = self.entries.get(first).map(|entry| entry.span.start) else { return };
        let next = self.entries.len() as u32;
        for &index in open {
            let entry = &mut self.entries[index];
            if index + 1 == first {
                entry.span.start = start;
            }
            (entry.span.end, entry.next) = (end, next);
        }
    }
}
