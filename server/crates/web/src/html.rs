//! Parsing HTML that may have been written to exhaust its reader.
//!
//! The standard's algorithm is quadratic in the nesting, and reopens unclosed tags so that a few
//! bytes can make hundreds of elements. So nesting, nodes and time each have a limit.

use std::cell::Cell;
use std::time::{Duration, Instant};

use html5ever::TokenizerResult;
use html5ever::tokenizer::{BufferQueue, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};
use html5ever::tree_builder::{Tracer, TreeBuilder};
use markup5ever_rcdom::{Handle, RcDom};

const MOST_OPEN: usize = 128;
const MOST_NODES: usize = 500_000;
const TIME_LIMIT: Duration = Duration::from_secs(10);
const CHUNK_BYTES: usize = 1024;
const USED_ATTRIBUTES: [&str; 8] =
    ["alt", "aria-hidden", "class", "hidden", "href", "role", "src", "start"];

/// The document, and whether all of it was read.
pub(crate) fn parse(mut html: &str) -> (Handle, bool) {
    let builder = TreeBuilder::new(RcDom::default(), Default::default());
    let sink = Bounded { builder, open: Cell::new(0), nodes: Cell::new(0) };
    let (tokenizer, input) = (Tokenizer::new(sink, Default::default()), BufferQueue::default());
    let started = Instant::now();
    while !html.is_empty()
        && tokenizer.sink.nodes.get() < MOST_NODES
        && started.elapsed() < TIME_LIMIT
    {
        let chunk;
        (chunk, html) = html.split_at(html.floor_char_boundary(CHUNK_BYTES));
        input.push_back(chunk.into());
        while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
    }
    tokenizer.end();
    (tokenizer.sink.builder.sink.document.clone(), html.is_empty())
}

/// Passes tokens on, less the start tags that would nest too deep. Their text stays.
struct Bounded {
    builder: TreeBuilder<Handle, RcDom>,
    open: Cell<usize>,
    nodes: Cell<usize>,
}

impl TokenSink for Bounded {
    type Handle = Handle;

    fn process_token(&self, mut token: Token, line: u64) -> TokenSinkResult<Handle> {
        match &mut token {
            Token::ParseError(_) | Token::CommentToken(_) => return TokenSinkResult::Continue,
            Token::TagToken(tag) if tag.kind == TagKind::StartTag => {
                // Without their tags, scripts and styles would pass for text.
                if self.open.get() >= MOST_OPEN && !matches!(&*tag.name, "script" | "style") {
                    return TokenSinkResult::Continue;
                }
                tag.attrs.retain(|it| USED_ATTRIBUTES.contains(&&*it.name.local));
            }
            _ => {}
        }
        let result = self.builder.process_token(token, line);
        let count = Count::default();
        self.builder.trace_handles(&count);
        let opened = count.0.get().saturating_sub(self.open.replace(count.0.get()));
        self.nodes.update(|nodes| nodes + opened.max(1));
        result
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

/// Counts the elements that the builder holds open, or will reopen.
#[derive(Default)]
struct Count(Cell<usize>);

impl Tracer for Count {
    type Handle = Handle;

    fn trace_handle(&self, _: &Handle) {
        self.0.update(|count| count + 1);
    }
}
