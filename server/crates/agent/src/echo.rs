//! Keeps a repeated reply from being shown twice.
//!
//! An editor cannot take text back. So a new attempt stays silent for as long as it repeats what
//! the user has seen, and is shown from the line on which it first says something else.

#[derive(Default)]
pub(crate) struct Echo {
    /// The reply as the user knows it.
    seen: String,
    /// How much of that the current attempt has said.
    said: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum News {
    /// Follows what was seen, and may be empty.
    More(String),
    /// Replaces what was seen, but for the whole lines that both attempts began with.
    Instead { keeps_lines: bool, text: String },
}

impl Echo {
    pub(crate) fn restart(&mut self) {
        self.said = 0;
    }

    pub(crate) fn push(&mut self, piece: &str) -> News {
        let expected = &self.seen[self.said..];
        if expected.starts_with(piece) {
            self.said += piece.len();
            return News::More(String::new());
        }
        let Some(more) = piece.strip_prefix(expected) else { return self.depart(piece) };
        self.seen.push_str(more);
        self.said = self.seen.len();
        News::More(more.to_owned())
    }

    /// A reply that ends short of what was seen differs from it too.
    pub(crate) fn finish(&mut self) -> News {
        if self.said == self.seen.len() { News::More(String::new()) } else { self.depart("") }
    }

    fn depart(&mut self, piece: &str) -> News {
        let pairs = self.seen.bytes().skip(self.said).zip(piece.bytes());
        let common = self.said + pairs.take_while(|(old, new)| old == new).count();
        let line_end = self.seen.as_bytes()[..common].iter().rposition(|&byte| byte == b'\n');
        self.seen.truncate(self.said);
        self.seen.push_str(piece);
        self.said = self.seen.len();
        let text = self.seen[line_end.map_or(0, |end| end + 1)..].to_owned();
        News::Instead { keeps_lines: line_end.is_some(), text }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `|` separates attempts. In the result it marks where text replaces what came before.
    fn shown(attempts: &str, piece_length: usize) -> String {
        let (mut echo, mut news) = (Echo::default(), Vec::new());
        for attempt in attempts.split('|') {
            echo.restart();
            let characters: Vec<_> = attempt.chars().collect();
            let pieces = characters.chunks(piece_length).map(String::from_iter);
            news.extend(pieces.map(|piece| echo.push(&piece)));
        }
        news.push(echo.finish());
        let draw = |news| match news {
            News::More(text) => text,
            News::Instead { text, .. } => format!("|{text}"),
        };
        news.into_iter().map(draw).collect()
    }

    #[test]
    fn only_what_is_new_is_shown_however_it_is_split() {
        for (attempts, expected) in [
            ("one tw|one two", "one two"),
            ("one tw|on||one two", "one two"),
            ("one\ntwé|one\ntwè", "one\ntwé|twè"),
            ("one|uno|uno dos", "one|uno dos"),
            ("one two|one", "one two|one"),
            ("one|", "one|"),
        ] {
            for piece_length in 1..9 {
                assert_eq!(shown(attempts, piece_length), expected, "{attempts:?} {piece_length}");
            }
        }
    }
}
