//! Where a file can be cut into pieces that parse alone: at each function and class of the top
//! level, and at each method of those classes.
//!
//! A line that starts with `def` or `class` outside a string cannot be inside brackets. So a
//! bracket that is not closed yet spoils its own piece, and no other.

use crate::syntax::Piece;

const QUOTES: [&[u8]; 4] = [b"\"\"\"", b"'''", b"\"", b"'"];

enum Place<'source> {
    TopLevel,
    ClassHeader,
    ClassBody { indent: &'source str },
}

/// The first of a run of decorators, unless its bracket closes: then `@` was an operator.
struct Decorator<'source> {
    start: usize,
    indent: &'source str,
    depth: usize,
}

pub(super) fn pieces(source: &str) -> Vec<Piece> {
    let mut pieces = vec![Piece { start: 0, opening: String::new() }];
    let mut cut = |start: usize, indent: &str| {
        if pieces.last().is_some_and(|last| last.start < start) {
            let opening = (!indent.is_empty()).then(|| format!("class _:\n{indent}pass\n"));
            pieces.push(Piece { start, opening: opening.unwrap_or_default() });
        }
    };
    let (mut lexer, mut place, mut start) = (Lexer::default(), Place::TopLevel, 0);
    let mut decorator = None::<Decorator>;
    for line in source.split_inclusive('\n') {
        let code = line.trim_ascii_start();
        // A form feed starts the count of columns again.
        let indent = line[..line.len() - code.len()].rsplit('\x0c').next().unwrap_or_default();
        if lexer.is_between_lines() && !code.is_empty() && !code.starts_with(['#', ')', ']', '}']) {
            let is_class = starts_with_word(code, "class");
            let is_definition = is_class || starts_function(code);
            if is_definition {
                lexer.depth = 0;
            } else if code.starts_with('@') {
                decorator.get_or_insert(Decorator { start, indent, depth: lexer.depth });
            }
            let decorator = decorator.take_if(|_| is_definition).filter(|it| it.indent == indent);
            let start = decorator.map_or(start, |it| it.start);
            match place {
                _ if lexer.depth > 0 => {}
                Place::TopLevel if !is_definition => {}
                _ if indent.is_empty() => {
                    cut(start, indent);
                    place = if is_class { Place::ClassHeader } else { Place::TopLevel };
                }
                Place::ClassHeader => {
                    cut(start, indent);
                    place = Place::ClassBody { indent };
                }
                Place::ClassBody { indent: body } if is_definition && indent == body => {
                    cut(start, indent);
                }
                Place::TopLevel | Place::ClassBody { .. } => {}
            }
        }
        let least_depth = lexer.read(line.as_bytes());
        decorator.take_if(|it| least_depth < it.depth);
        start += line.len();
    }
    pieces
}

fn starts_with_word(code: &str, word: &str) -> bool {
    code.strip_prefix(word).is_some_and(|rest| rest.starts_with([' ', '\t']))
}

fn starts_function(code: &str) -> bool {
    starts_with_word(code.strip_prefix("async ").unwrap_or(code), "def")
}

/// What one line leaves open for the next.
#[derive(Default)]
struct Lexer {
    /// Of brackets.
    depth: usize,
    quote: Option<&'static [u8]>,
    is_continued: bool,
}

impl Lexer {
    fn is_between_lines(&self) -> bool {
        self.quote.is_none() && !self.is_continued
    }

    /// Gives the least depth on the line.
    fn read(&mut self, mut rest: &[u8]) -> usize {
        let mut least_depth = self.depth;
        self.is_continued = false;
        while let [byte, after @ ..] = rest {
            let mut length = 1;
            match (self.quote, byte) {
                (_, b'\\') => (self.is_continued, length) = (matches!(after, b"\n" | b"\r\n"), 2),
                (Some(quote), b'"' | b'\'') if rest.starts_with(quote) => {
                    (self.quote, length) = (None, quote.len());
                }
                (None, b'"' | b'\'') => {
                    self.quote = QUOTES.into_iter().find(|quote| rest.starts_with(quote));
                    length = self.quote.map_or(1, <[u8]>::len);
                }
                (None, b'#') => break,
                (None, b'(' | b'[' | b'{') => self.depth += 1,
                (None, b')' | b']' | b'}') => {
                    self.depth = self.depth.saturating_sub(1);
                    least_depth = least_depth.min(self.depth);
                }
                _ => {}
            }
            rest = rest.get(length..).unwrap_or_default();
        }
        self.quote.take_if(|quote| quote.len() == 1 && !self.is_continued);
        least_depth
    }
}

#[cfg(test)]
mod tests {
    use super::super::{GRAMMAR, K, Node};
    use super::*;
    use crate::syntax::{Trees, take_errors};

    const SAMPLE: &str = r#"import a
TEXT = '''
def quoted(): "
'''
product = (a
@a)
@a.wraps(
    1,
)
@a
async def first(): pass
class Short: pass
@a
class Shop(
    Short,
):
    # (
    """Says \""" and
    def nothing():
"""
    size = [
1,
    ]
    @property
    def total(self):
        def inner(): return ')' \
'def '
        # In the method.

# In the margin.
    if a:
        def maybe(self): ...
    class Meta:
        def nested(self): ...
    # In the class.
if a:
    def late(): ...
class Cart:
	@a
	def one(self): pass
	def two(self): pass"#;

    fn shape(node: Node) -> String {
        let children: Vec<_> = node.children_and_tokens().map(shape).collect();
        format!("{:?} {:?} ({})", node.kind(), node.span(), children.join(", "))
    }

    fn in_pieces(text: &str, trees: &mut Trees) -> String {
        let syntax = GRAMMAR.parse_pieces(text, &pieces(text), K::Block, trees);
        format!("{} {:?}", shape(syntax.root()), take_errors())
    }

    #[test]
    fn pieces_give_the_tree_of_the_whole() {
        for text in [SAMPLE, &SAMPLE.replace('\n', "\r\n")] {
            assert_eq!(pieces(text).len(), 11);
            let whole = format!("{} {:?}", shape(GRAMMAR.parse(text).root()), take_errors());
            assert_eq!(in_pieces(text, &mut Trees::default()), whole);
        }
    }

    #[test]
    fn earlier_texts_leave_no_trace() {
        let mut trees = Trees::default();
        for at in (0..SAMPLE.len()).step_by(3) {
            for key in ["(", "\n", "'''"] {
                let text = [&SAMPLE[..at], key, &SAMPLE[at..]].concat();
                assert_eq!(in_pieces(&text, &mut trees), in_pieces(&text, &mut Trees::default()));
            }
        }
    }
}
