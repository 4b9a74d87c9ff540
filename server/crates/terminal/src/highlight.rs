//! Colours code by its tokens, one line at a time.
//!
//! A parser would do worse here: answers and hunks hold fragments, and a line that has scrolled
//! away cannot be coloured again once the rest has come.

mod languages;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;

use self::languages::Language;
use crate::theme::Theme;

pub(crate) struct Highlighter {
    language: Option<&'static Language>,
    /// The comment or string that the last line left open.
    open: Option<Open>,
}

#[derive(Clone, Copy)]
struct Open {
    end: &'static str,
    is_comment: bool,
    spans_lines: bool,
}

impl Highlighter {
    /// `name` is a language's name or file extension. Code in an unknown one stays plain.
    pub(crate) fn new(name: &str) -> Self {
        Self { language: languages::named(name), open: None }
    }

    /// Takes the next line, without its line break.
    pub(crate) fn line(&mut self, text: &str, theme: &Theme) -> Line<'static> {
        let Some(language) = self.language else {
            return Span::styled(text.to_owned(), theme.text).into();
        };
        if language.is_patch {
            let style = match text.chars().next() {
                Some('+') => theme.added,
                Some('-') => theme.removed,
                Some('@') => theme.dim,
                _ => theme.text,
            };
            return Span::styled(text.to_owned(), style).into();
        }
        let mut spans: Vec<Span<'static>> = Vec::new();
        let mut start = 0;
        while start < text.len() {
            let (before, rest) = text.split_at(start);
            let (length, style) = self.token(language, before, rest, theme);
            match spans.last_mut() {
                Some(last) if last.style == style => {
                    last.content.to_mut().push_str(&rest[..length])
                }
                _ => spans.push(Span::styled(rest[..length].to_owned(), style)),
            }
            start += length;
        }
        self.open = self.open.filter(|open| open.spans_lines);
        spans.into()
    }

    /// The length and style of what `rest` starts with.
    fn token(
        &mut self,
        language: &Language,
        before: &str,
        rest: &str,
        theme: &Theme,
    ) -> (usize, Style) {
        let style_of = |open: Open| if open.is_comment { theme.comment } else { theme.string };
        if let Some(open) = self.open {
            let end = end_of(open, rest);
            self.open = end.is_none().then_some(open);
            return (end.unwrap_or(rest.len()), style_of(open));
        }
        if let Some((length, open)) = opening(language, rest) {
            self.open = Some(open);
            return (length, style_of(open));
        }
        // `$#` and `page#anchor` start no comment.
        let follows_space = before.chars().next_back().is_none_or(char::is_whitespace);
        let starts_comment =
            |mark: &&str| rest.starts_with(mark) && (*mark != "#" || follows_space);
        if language.line_comments.iter().any(starts_comment) {
            return (rest.len(), theme.comment);
        }
        if let Some(length) = character_length(rest) {
            return (length, theme.string);
        }
        let (word, after) = rest
            .split_at(rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()));
        let style = if word.is_empty() {
            return (rest.graphemes(true).next().map_or(rest.len(), str::len), theme.text);
        } else if word.starts_with(|c: char| c.is_ascii_digit()) {
            theme.number
        } else if language.has_keyword(word) && !before.ends_with('.') {
            theme.keyword
        } else if after.starts_with('(') || after.starts_with("!(") {
            theme.function
        } else if language.has_types && word.starts_with(char::is_uppercase) {
            theme.type_name
        } else {
            theme.text
        };
        (word.len(), style)
    }
}

/// The comment or string that starts here, and the length of its opening mark.
fn opening(language: &Language, rest: &str) -> Option<(usize, Open)> {
    let comments = language.block_comment.into_iter().map(|(start, end)| (start, end, true, true));
    let long = language.long_quotes.iter().map(|&quote| (quote, quote, false, true));
    let short = language.quotes.iter().map(|&quote| (quote, quote, false, false));
    let (start, end, is_comment, spans_lines) =
        comments.chain(long).chain(short).find(|(start, ..)| rest.starts_with(start))?;
    Some((start.len(), Open { end, is_comment, spans_lines }))
}

/// The offset just past the closing mark, if it is on this line.
fn end_of(open: Open, rest: &str) -> Option<usize> {
    let mut characters = rest.char_indices();
    while let Some((offset, character)) = characters.next() {
        if rest[offset..].starts_with(open.end) {
            return Some(offset + open.end.len());
        }
        if character == '\\' && !open.is_comment {
            characters.next();
        }
    }
    None
}

/// The length of `'x'` or `'\n'`, in languages where a lone `'` opens no string.
fn character_length(rest: &str) -> Option<usize> {
    let inside = rest.strip_prefix('\'')?;
    let mut characters = inside.strip_prefix('\\').unwrap_or(inside).chars();
    characters.next()?;
    Some(rest.len() - characters.as_str().strip_prefix('\'')?.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The parts of the code that are drawn as comments, which are faint without colours.
    fn comments(language: &str, code: &str) -> Vec<String> {
        let (mut highlighter, theme) = (Highlighter::new(language), Theme::colourless());
        let spans = code.lines().flat_map(|line| highlighter.line(line, &theme).spans);
        spans.filter(|span| span.style == theme.comment).map(|span| span.to_string()).collect()
    }

    #[test]
    fn comments_are_told_from_strings() {
        let rust = "fn f<'a>() { '\"'; \"\\\" // no\" } // yes\n/* one\ntwo */ three";
        assert_eq!(comments("rust", rust), ["// yes", "/* one", "two */"]);
        assert_eq!(comments("py", "'''\n# no\n''' # yes"), ["# yes"]);
        assert_eq!(comments("sh", "echo $# it's\n# yes"), ["# yes"]);
        assert!(comments("prose", "# no").is_empty());
    }
}
