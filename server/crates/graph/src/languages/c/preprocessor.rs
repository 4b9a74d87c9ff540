//! Makes source text fit for the grammar, which knows nothing of macros and gives up on a directive
//! in the middle of a construct. Whatever would trip it is blanked, and set aside to be read apart.
//! Offsets never change.

use super::annotations::annotations;
use super::tokens::{Token, span_of, tokenize};
use crate::position::Span;

pub(super) enum Aside {
    /// A whole line, from its `#`.
    Directive(Span),
    /// Code of which only the names can be told.
    Names(Span),
}

impl Aside {
    pub(super) fn span(&self) -> Span {
        let (Self::Directive(span) | Self::Names(span)) = self;
        *span
    }
}

pub(super) struct Prepared {
    pub text: String,
    /// In source order.
    pub asides: Vec<Aside>,
    pub looks_like_cpp: bool,
}

/// An open `#if`.
#[derive(Clone, Copy)]
struct Conditional {
    /// How many brackets were open before it.
    depth: i32,
    branch: Branch,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Branch {
    Shown,
    /// It would open or close a bracket that an earlier branch already has.
    Rival,
    /// Under `#if 0`: a comment in all but name.
    Dead,
}

pub(super) fn prepare(source: &str) -> Prepared {
    let tokens = tokenize(source, Span::new(0, source.len() as u32));
    let (mut code, mut asides, mut dead) = (Vec::<Token>::new(), Vec::new(), Vec::new());
    let (mut open, mut depth) = (Vec::<Conditional>::new(), 0);
    let innermost = |open: &[Conditional]| open.last().map_or(Branch::Shown, |last| last.branch);
    for line in tokens.chunk_by(|_, next| !next.starts_line) {
        let (span, before) = (span_of(line), innermost(&open));
        let word = |index: usize| line.get(index).map_or("", |token| token.text);
        match (word(0), word(1)) {
            ("#", "if" | "ifdef" | "ifndef") => {
                let is_dead = word(2) == "0" && line.len() == 3;
                open.push(Conditional {
                    depth,
                    branch: if is_dead { Branch::Dead } else { before },
                });
            }
            ("#", "else" | "elif" | "elifdef" | "elifndef") => {
                if let Some(mut last) = open.pop() {
                    let branch = if last.depth == depth { Branch::Shown } else { Branch::Rival };
                    last.branch = branch.max(innermost(&open));
                    open.push(last);
                }
            }
            ("#", "endif") => _ = open.pop(),
            _ => {}
        }
        match (word(0), before.min(innermost(&open))) {
            (_, Branch::Dead) => dead.push(span),
            ("#", _) => asides.push(Aside::Directive(span)),
            (_, Branch::Rival) => asides.push(Aside::Names(span)),
            (_, Branch::Shown) => {
                depth += line.iter().map(nesting).sum::<i32>();
                code.extend_from_slice(line);
            }
        }
    }
    asides.extend(annotations(&code).into_iter().map(Aside::Names));
    asides.sort_by_key(|aside| aside.span().start);
    let blanks = asides.iter().map(Aside::span).chain(dead);
    let text = overwritten(source, Span::new(0, source.len() as u32), blanks, b' ');
    Prepared { text, asides, looks_like_cpp: code.windows(3).any(is_cpp_only) }
}

fn nesting(token: &Token) -> i32 {
    match token.text {
        "{" | "(" => 1,
        "}" | ")" => -1,
        _ => 0,
    }
}

fn is_cpp_only(tokens: &[Token]) -> bool {
    matches!(
        [tokens[0].text, tokens[1].text, tokens[2].text],
        ["::" | "virtual" | "constexpr", ..]
            | ["template", "<", _]
            | ["public" | "private" | "protected", ":", _]
            | ["class" | "namespace", _, "{" | ":" | ";"]
            | ["namespace", "{", _]
            | ["using", _, "="]
            | ["struct", _, ":"]
            | [")", "const", _]
    ) || tokens[1].text == "&" && tokens[0].span.end == tokens[1].span.start && is_type(tokens[0])
}

fn is_type(token: Token) -> bool {
    token.text.starts_with(char::is_uppercase) && token.text.ends_with(char::is_lowercase)
}

/// The text of `whole`, with `filler` for each byte of `parts`. They lie within it, on whole tokens.
pub(super) fn overwritten(
    source: &str,
    whole: Span,
    parts: impl IntoIterator<Item = Span>,
    filler: u8,
) -> String {
    let mut bytes = whole.text(source).as_bytes().to_vec();
    for part in parts {
        bytes[(part.start - whole.start) as usize..(part.end - whole.start) as usize].fill(filler);
    }
    String::from_utf8(bytes).unwrap_or_default()
}
