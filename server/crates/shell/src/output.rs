//! Both ends of a command's output, in constant memory. Errors tend to be last, so the end gets
//! the larger share.

const HEAD_BYTES: usize = 6_000;
const TAIL_BYTES: usize = 14_000;

#[derive(Default)]
pub(crate) struct Output {
    head: Vec<u8>,
    tail: Vec<u8>,
    omitted: u64,
}

impl Output {
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(HEAD_BYTES - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend_from_slice(tail);
        let excess = self.tail.len().saturating_sub(TAIL_BYTES);
        self.tail.drain(..excess);
        self.omitted += excess as u64;
    }

    pub(crate) fn text(&self) -> String {
        if self.omitted == 0 {
            return String::from_utf8_lossy(&[&self.head[..], &self.tail].concat()).into_owned();
        }
        // Either cut may have split a character.
        let (head, tail) =
            (String::from_utf8_lossy(&self.head), String::from_utf8_lossy(&self.tail));
        let (head, tail) = (head.trim_end_matches('\u{fffd}'), tail.trim_start_matches('\u{fffd}'));
        format!("{head}\n[… {} bytes omitted …]\n{tail}", self.omitted)
    }
}
