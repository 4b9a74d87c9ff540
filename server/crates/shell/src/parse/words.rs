//! Bash's words: quotes, expansions, braces and globs.
//!
//! While a word is read, its unquoted special characters are held as control characters, which no
//! parsed line contains.

use super::grammar::{Parser, UNEXPECTED, WORD_ENDS};
use super::{Parsed, Shape, WILDCARD, Word};

const ANY_ONE: char = '\u{2}';
const CLASS: char = '\u{3}';
const OPEN: char = '\u{4}';
const COMMA: char = '\u{5}';
const CLOSE: char = '\u{6}';
const TILDE: char = '\u{7}';
const MARKS: [(char, char); 7] = [
    ('*', WILDCARD),
    ('?', ANY_ONE),
    ('[', CLASS),
    ('{', OPEN),
    (',', COMMA),
    ('}', CLOSE),
    ('~', TILDE),
];
const MAX_ALTERNATIVES: usize = 64;
const UNCLOSED: &str = "a quote or bracket that is never closed";
const UNUSUAL: &str = "an unusual expansion";

impl Parser<'_> {
    /// The words that the next one becomes after brace expansion.
    pub(super) fn words(&mut self) -> Parsed<Vec<Word>> {
        let word = self.marked_word()?;
        match expand_braces(&word.text).filter(|_| word.is_literal()) {
            Some(texts) => Ok(texts.iter().map(|text| finish(text)).collect()),
            None => Ok(vec![Word { text: unmark(&word.text), shape: Shape::Computed, ..word }]),
        }
    }

    pub(super) fn one_word(&mut self) -> Parsed<Word> {
        let mut words = self.words()?;
        Ok(if words.len() == 1 { words.remove(0) } else { Word::computed("{…}") })
    }

    /// All the text, as the body of a here-document that expands.
    pub(super) fn document(mut self) -> Parsed<Word> {
        let mut word = Word::default();
        self.interpolated(&mut word, None)?;
        Ok(word)
    }

    /// From after the opening `((`.
    pub(super) fn arithmetic(&mut self) -> Parsed<Word> {
        let (mut word, mut open) = (Word::computed(""), 0_usize);
        loop {
            match self.next()? {
                '(' => open += 1,
                ')' if open > 0 => open -= 1,
                ')' if self.eat(")") => return Ok(word),
                ')' | '\'' | '"' | '\\' | '`' | '#' => return Err(UNUSUAL),
                '$' => self.dollar(&mut word)?,
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Parsed<char> {
        let mut characters = self.rest.chars();
        let next = characters.next().ok_or(UNCLOSED)?;
        self.rest = characters.as_str();
        Ok(next)
    }

    fn marked_word(&mut self) -> Parsed<Word> {
        if !self.has_word() {
            return Err(UNEXPECTED);
        }
        let mut word = Word::default();
        loop {
            if self.eat("<(") || self.eat(">(") {
                word.runs.push(self.substitution()?);
                word.shape = Shape::Computed;
                continue;
            } else if word.text.ends_with(CLOSE) && self.rest.starts_with(['<', '>']) {
                return Err("a redirection that sets a variable");
            } else if self.rest.is_empty() || self.rest.starts_with(WORD_ENDS) {
                return Ok(word);
            }
            match self.next()? {
                '\\' => word.text.extend(Some(self.next()?).filter(|c| *c != '\n')),
                '\'' => {
                    let (quoted, rest) = self.rest.split_once('\'').ok_or(UNCLOSED)?;
                    word.text.push_str(quoted);
                    self.rest = rest;
                }
                '"' => self.interpolated(&mut word, Some('"'))?,
                '`' => self.backticks(&mut word)?,
                '$' if self.eat("'") => self.escaped_string(&mut word)?,
                '$' if self.rest.starts_with('"') => word.shape = Shape::Computed,
                '$' => self.dollar(&mut word)?,
                c => word.text.push(MARKS.iter().find(|mark| mark.0 == c).map_or(c, |mark| mark.1)),
            }
        }
    }

    fn interpolated(&mut self, word: &mut Word, closer: Option<char>) -> Parsed<()> {
        while closer.is_some() || !self.rest.is_empty() {
            match self.next()? {
                c if Some(c) == closer => break,
                '\\' => match self.next()? {
                    '\n' => {}
                    c if "$`\\".contains(c) || Some(c) == closer => word.text.push(c),
                    c => word.text.extend(['\\', c]),
                },
                '`' => self.backticks(word)?,
                '$' => self.dollar(word)?,
                c => word.text.push(c),
            }
        }
        Ok(())
    }

    /// From after `$'`. Escapes by number can spell anything, so they count as computed.
    fn escaped_string(&mut self, word: &mut Word) -> Parsed<()> {
        loop {
            match self.next()? {
                '\'' => return Ok(()),
                '\\' => match self.next()? {
                    'n' => word.text.push('\n'),
                    't' => word.text.push('\t'),
                    c @ ('\\' | '\'' | '"') => word.text.push(c),
                    _ => word.shape = Shape::Computed,
                },
                c => word.text.push(c),
            }
        }
    }

    fn backticks(&mut self, word: &mut Word) -> Parsed<()> {
        let (script, rest) = self.rest.split_once('`').ok_or(UNCLOSED)?;
        if script.contains('\\') {
            return Err("a backslash between backticks");
        }
        self.rest = rest;
        word.runs.push(Parser::new(script, self.depth).script()?);
        word.shape = Shape::Computed;
        Ok(())
    }

    /// From after a `$`.
    fn dollar(&mut self, word: &mut Word) -> Parsed<()> {
        word.text.push('$');
        if self.rest.starts_with('[') || self.rest.starts_with("\\\n") {
            return Err(UNUSUAL);
        } else if self.eat("?") {
            // An exit status is only ever digits.
            word.text.push('?');
            return Ok(());
        } else if self.eat("((") {
            word.runs.extend(self.nested(Self::arithmetic)?.runs);
        } else if self.eat("(") {
            word.runs.push(self.substitution()?);
        } else if self.eat("{") {
            self.nested(|parser| parser.parameter(word))?;
        } else if self.rest.starts_with(|c: char| c.is_alphanumeric() || "_@*#$!-".contains(c)) {
            word.text.push(self.next()?);
        } else {
            return Ok(());
        }
        word.shape = Shape::Computed;
        Ok(())
    }

    /// From after `${`. Left out are `${ command; }`, `${!name}`, `${name@P}` and single quotes.
    fn parameter(&mut self, word: &mut Word) -> Parsed<()> {
        if !self.rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "_#@*?".contains(c)) {
            return Err(UNUSUAL);
        }
        loop {
            match self.next()? {
                '}' => return Ok(()),
                '\'' | '(' | '{' => return Err(UNUSUAL),
                '@' if self.rest.starts_with(['P', '\\']) => return Err(UNUSUAL),
                '\\' => word.text.push(self.next()?),
                '"' => self.interpolated(word, Some('"'))?,
                '`' => self.backticks(word)?,
                '$' => self.dollar(word)?,
                c => word.text.push(c),
            }
        }
    }
}

/// None for ranges, nested braces and too many alternatives.
fn expand_braces(mut rest: &str) -> Option<Vec<String>> {
    let mut texts = vec![String::new()];
    while let Some((head, tail)) = rest.split_once(OPEN) {
        let Some((inside, tail)) = tail.split_once(CLOSE) else { break };
        let is_list = inside.contains(COMMA);
        // After `{a}`, bash can take a later brace for the closing one.
        if inside.contains(OPEN) || (!is_list && (inside.contains("..") || tail.contains(COMMA))) {
            return None;
        }
        let whole = format!("{{{inside}}}");
        let options: Vec<_> = if is_list { inside.split(COMMA).collect() } else { vec![&*whole] };
        if texts.len() * options.len() > MAX_ALTERNATIVES || texts[0].len() > 4096 {
            return None;
        }
        let extend = |text| options.iter().map(move |option| format!("{text}{head}{option}"));
        (texts, rest) = (texts.iter().flat_map(extend).collect(), tail);
    }
    texts.iter_mut().for_each(|text| text.push_str(rest));
    // Bash drops an alternative that is empty, unless it is quoted.
    (texts.len() == 1 || texts.iter().all(|text| !text.is_empty())).then_some(texts)
}

fn finish(marked: &str) -> Word {
    let home = marked.strip_prefix(TILDE).filter(|rest| rest.is_empty() || rest.starts_with('/'));
    let home = home.and_then(|rest| Some(format!("{}{rest}", std::env::home_dir()?.to_str()?)));
    let marked = home.as_deref().unwrap_or(marked);
    let text = unmark(marked);
    // `HEAD~1` stays as it is; `~user` and `a=~/x` don't.
    if marked.split(['=', ':']).any(|part| part.starts_with(TILDE)) {
        return Word::computed(&text);
    }
    let widen = |part: &str| {
        let class = part.split_once(CLASS).and_then(|(a, b)| Some((a, b.rsplit_once(']')?.1)));
        let part = class.map_or(part.into(), |(head, tail)| format!("{head}{WILDCARD}{tail}"));
        part.split([WILDCARD, ANY_ONE]).map(unmark).collect::<Vec<_>>().join(&WILDCARD.to_string())
    };
    let pattern = marked.split('/').map(widen).collect::<Vec<_>>().join("/");
    let shape = if pattern.contains(WILDCARD) { Shape::Glob(pattern) } else { Shape::Literal };
    Word { text, shape, runs: Vec::new() }
}

fn unmark(marked: &str) -> String {
    let plain = |c| MARKS.iter().find(|mark| mark.1 == c).map_or(c, |mark| mark.0);
    marked.chars().map(plain).collect()
}
