//! The output that the model has yet to read, in bounded memory.

use regex::Regex;

/// Errors tend to be last, so the end gets the larger share of an excerpt.
const HEAD_BYTES: usize = 6_000;
const TAIL_BYTES: usize = 14_000;
pub(super) const EXCERPT_BYTES: usize = HEAD_BYTES + TAIL_BYTES;
/// How far back a wait can find what was printed before it began.
const SEARCHABLE_BYTES: usize = 1 << 20;
/// The longest match that is sure to be found across two pieces.
const MATCH_BYTES: usize = 4096;

#[derive(Default)]
pub(super) struct Unread {
    /// Lacks `dropped` bytes after its head.
    text: String,
    dropped: u64,
    /// Bytes at the end that the user has not been shown.
    fresh: usize,
    /// Bytes at the end that came after the last input.
    news: usize,
    pattern: Option<Regex>,
    has_match: bool,
}

impl Unread {
    pub(super) fn push(&mut self, piece: &str) {
        self.text.push_str(piece);
        self.fresh = self.fresh.saturating_add(piece.len());
        self.news = self.news.saturating_add(piece.len());
        self.search(piece.len() + MATCH_BYTES);
        if self.text.len() > 2 * SEARCHABLE_BYTES {
            let middle = self.text.floor_char_boundary(HEAD_BYTES)..self.last(SEARCHABLE_BYTES);
            self.dropped += middle.len() as u64;
            self.text.drain(middle);
        }
    }

    /// Searches what is there, and then each piece as it comes, so that no flood hides a match.
    pub(super) fn search_for(&mut self, pattern: Option<Regex>) {
        (self.pattern, self.has_match) = (pattern, false);
        self.search(usize::MAX);
    }

    pub(super) fn search_from_here(&mut self) {
        self.news = 0;
    }

    fn search(&mut self, bytes: usize) {
        // An answer starts a line as far as `^` goes, though it follows a prompt.
        let (news, start) = (self.last(self.news), self.last(bytes.min(self.news)));
        let text = &self.text[news..];
        if self.pattern.take_if(|pattern| pattern.is_match_at(text, start - news)).is_some() {
            self.has_match = true;
        }
    }

    pub(super) fn has_match(&self) -> bool {
        self.has_match
    }

    pub(super) fn has_news(&self) -> bool {
        self.news > 0
    }

    pub(super) fn take_fresh(&mut self) -> String {
        let bytes = std::mem::take(&mut self.fresh).min(TAIL_BYTES);
        self.text[self.last(bytes)..].to_owned()
    }

    /// The text, or both ends of it, and whether that is all of it.
    pub(super) fn excerpt(&self) -> (String, bool) {
        if self.text.len() <= EXCERPT_BYTES {
            return (self.text.clone(), true);
        }
        // Each cut moves to a line end, if one is near.
        let head = &self.text[..self.text.floor_char_boundary(HEAD_BYTES)];
        let head =
            head.rfind('\n').filter(|end| *end > HEAD_BYTES / 2).map_or(head, |end| &head[..=end]);
        let tail = &self.text[self.last(TAIL_BYTES)..];
        let tail = tail
            .find('\n')
            .filter(|end| *end < TAIL_BYTES / 4)
            .map_or(tail, |end| &tail[end + 1..]);
        let omitted = self.dropped + (self.text.len() - head.len() - tail.len()) as u64;
        let head = head.strip_suffix('\n').unwrap_or(head);
        (format!("{head}\n[… {omitted} bytes omitted …]\n{tail}"), false)
    }

    pub(super) fn take(&mut self) -> (String, bool) {
        std::mem::take(self).excerpt()
    }

    /// Where the last `bytes` start.
    fn last(&self, bytes: usize) -> usize {
        self.text.ceil_char_boundary(self.text.len().saturating_sub(bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_hides_no_match_and_every_byte_is_counted() {
        let (mut unread, noise) = (Unread::default(), "é".repeat(SEARCHABLE_BYTES));
        unread.search_for(Regex::new("ready").ok());
        for piece in ["a", &noise, "rea", "dy", &noise, &noise, "z"] {
            unread.push(piece);
            assert!(unread.text.len() <= 2 * SEARCHABLE_BYTES);
        }
        assert!(unread.has_match());
        let (text, is_whole) = unread.take();
        let omitted = 3 * noise.len() + 7 - (EXCERPT_BYTES - 2);
        assert!(!is_whole && text.starts_with("aé") && text.ends_with("éz"));
        assert!(text.contains(&format!("é\n[… {omitted} bytes omitted …]\né")));
    }

    #[test]
    fn an_old_prompt_does_not_answer_new_input() {
        let mut unread = Unread::default();
        unread.push("> ");
        unread.search_from_here();
        unread.search_for(Regex::new("> ").ok());
        assert!(!unread.has_match());
        unread.push("42\n> ");
        assert!(unread.has_match());
    }
}
