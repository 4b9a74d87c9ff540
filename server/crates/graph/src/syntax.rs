//! Syntax trees as extractors see them: flat, typed and of bounded depth.
//!
//! One cursor pass copies tree-sitter's tree into an array, turning the grammar's kind and field
//! ids into a language's own enums (see [`vocabulary!`]). After that, nothing crosses into C and
//! nothing compares strings. Comments, and tokens that the vocabulary does not name, are left out.

mod pieces;

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

pub(crate) use self::pieces::{Piece, Trees};
use crate::position::Span;

/// Deeper nodes are left out, so extractors may recurse freely.
const MAX_DEPTH: usize = 500;
/// Error recovery can take quadratic time on text that is not code at all.
const PARSE_BUDGET: Duration = Duration::from_secs(10);

/// More errors than this in one file tell nothing new.
const MAX_ERRORS: usize = 100;

thread_local! {
    /// Left by [`Grammar::parse`] for [`take_errors`], so that no extractor has to pass them on.
    static ERRORS: RefCell<Option<Vec<Span>>> = const { RefCell::new(None) };
}

/// The syntax errors of the file that this thread has just parsed. If its extractor tried several
/// readings, those of the best.
pub(crate) fn take_errors() -> Vec<Span> {
    ERRORS.take().unwrap_or_default()
}

fn errors_in(tree: &Tree) -> Vec<Span> {
    let (mut found, mut pending) = (Vec::new(), vec![tree.root_node()]);
    while let Some(node) = pending.pop().filter(|_| found.len() < MAX_ERRORS) {
        let before = pending.len();
        if node.has_error() && !node.is_error() {
            pending.extend(node.children(&mut node.walk()).filter(|child| child.has_error()));
            pending[before..].reverse();
        }
        // A missing token may be a hidden one, which leaves only its parent to blame.
        if node.has_error() && pending.len() == before {
            found.push(Span::new(node.start_byte() as u32, node.end_byte() as u32));
        }
    }
    found
}

fn note_errors(found: Vec<Span>) {
    ERRORS.with_borrow_mut(|best| {
        if best.as_ref().is_none_or(|best| found.len() < best.len()) {
            *best = Some(found);
        }
    });
}

/// The node kinds of one language. Implemented by [`vocabulary!`].
pub(crate) trait Vocabulary: Copy + PartialEq + Send + Sync + 'static {
    type Field: Copy + PartialEq + Send + Sync;
    const OTHER: Self;
    const NODES: &[(Self, &str)];
    const TOKENS: &[(Self, &str)];
    const FIELDS: &[(Self::Field, &str)];
}

/// Declares the enums `K` (node kinds) and `F` (fields), and the type `Node`.
///
/// A variant stands for its own name in snake case unless it is given one. `tokens` are the
/// grammar's anonymous nodes. Every other named node is `K::Other`.
macro_rules! vocabulary {
    (
        nodes { $($node:ident $(= $spelling:literal)?),* $(,)? }
        tokens { $($token:ident = $text:literal),* $(,)? }
        fields { $($field:ident),* $(,)? }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum K { Other, $($node,)* $($token,)* }

        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum F { $($field,)* }

        pub(super) type Node<'tree> = $crate::syntax::Node<'tree, K>;

        impl $crate::syntax::Vocabulary for K {
            type Field = F;
            const OTHER: Self = K::Other;
            const NODES: &[(Self, &str)] = &[$((K::$node, [$($spelling,)? stringify!($node)][0]),)*];
            const TOKENS: &[(Self, &str)] = &[$((K::$token, $text),)*];
            const FIELDS: &[(F, &str)] = &[$((F::$field, stringify!($field)),)*];
        }
    };
}
pub(crate) use vocabulary;

/// A tree-sitter grammar, with its ids mapped onto a vocabulary. Several may share one.
pub(crate) struct Grammar<K: Vocabulary> {
    language: tree_sitter::Language,
    /// By kind id; `None` leaves the node out.
    kinds: Vec<Option<K>>,
    fields: Vec<Option<K::Field>>,
}

impl<K: Vocabulary> Grammar<K> {
    pub(crate) fn new(language: impl Into<tree_sitter::Language>) -> Self {
        fn find<T: Copy>(table: &[(T, &str)], name: &str) -> Option<T> {
            let joined = name.replace('_', "");
            table
                .iter()
                .find(|(_, text)| *text == name || text.eq_ignore_ascii_case(&joined))
                .map(|(item, _)| *item)
        }
        let language = language.into();
        let kind = |id| match language.node_kind_for_id(id)? {
            name if !language.node_kind_is_named(id) => find(K::TOKENS, name),
            name if name.ends_with("comment") => None,
            name => find(K::NODES, name).or(Some(K::OTHER)),
        };
        let kinds = (0..language.node_kind_count() as u16).map(kind).collect();
        let field = |id| find(K::FIELDS, language.field_name_for_id(id)?);
        let fields = (0..=language.field_count() as u16).map(field).collect();
        Self { language, kinds, fields }
    }

    pub(crate) fn parse<'source>(&self, source: &'source str) -> Syntax<'source, K> {
        self.parse_as(source, source)
    }

    /// Parses `text`, which stands in for all of `source` and is as long.
    pub(crate) fn parse_as<'source>(&self, source: &'source str, text: &str) -> Syntax<'source, K> {
        let tree = self.tree(text, Instant::now() + PARSE_BUDGET);
        tree.iter().map(errors_in).for_each(note_errors);
        self.flatten(source, tree, 0, Span::new(0, source.len() as u32))
    }

    /// Parses code that the grammar takes for a string or for tokens, such as a macro's arguments.
    ///
    /// `middle` stands in for `span` of `source` and is as long. Nodes get their offsets in
    /// `source`; those that lie in `before` or `after` are empty.
    pub(crate) fn parse_fragment<'source>(
        &self,
        source: &'source str,
        span: Span,
        [before, middle, after]: [&str; 3],
    ) -> Syntax<'source, K> {
        let tree = self.tree(&[before, middle, after].concat(), Instant::now() + PARSE_BUDGET);
        self.flatten(source, tree, before.len(), span)
    }

    fn tree(&self, text: &str, deadline: Instant) -> Option<Tree> {
        thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
        PARSER.with_borrow_mut(|parser| {
            parser.set_language(&self.language).ok()?;
            let mut progress = |_: &ParseState| {
                if Instant::now() < deadline {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            };
            let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
            parser.parse_with_options(
                &mut read,
                None,
                Some(ParseOptions::new().progress_callback(&mut progress)),
            )
        })
    }

    fn flatten<'source>(
        &self,
        source: &'source str,
        tree: Option<Tree>,
        skipped: usize,
        span: Span,
    ) -> Syntax<'source, K> {
        let Some(tree) = tree else { return Syntax::opaque(source, span) };
        let place =
            |offset: usize| (span.start + offset.saturating_sub(skipped) as u32).min(span.end);
        let mut entries = Vec::<Entry<K>>::with_capacity(tree.root_node().descendant_count());
        let (mut cursor, mut open) = (tree.walk(), Vec::new());
        'nodes: loop {
            let node = cursor.node();
            // The id of `ERROR` lies outside the table.
            if let Some(kind) =
                self.kinds.get(usize::from(node.kind_id())).copied().unwrap_or(Some(K::OTHER))
            {
                let field =
                    cursor.field_id().and_then(|id| *self.fields.get(usize::from(id.get()))?);
                let span = Span::new(place(node.start_byte()), place(node.end_byte()));
                entries.push(Entry {
                    kind,
                    field,
                    is_named: node.is_named(),
                    span,
                    next: entries.len() as u32 + 1,
                });
                if open.len() < MAX_DEPTH && cursor.goto_first_child() {
                    open.push(entries.len() - 1);
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some(parent) = open.pop() else { break 'nodes };
                entries[parent].next = entries.len() as u32;
                cursor.goto_parent();
            }
        }
        Syntax { source, entries, has_error: tree.root_node().has_error() }
    }
}

struct Entry<K: Vocabulary> {
    kind: K,
    field: Option<K::Field>,
    is_named: bool,
    span: Span,
    /// The index just past this node's descendants.
    next: u32,
}

pub(crate) struct Syntax<'source, K: Vocabulary> {
    source: &'source str,
    /// In preorder; never empty.
    entries: Vec<Entry<K>>,
    pub has_error: bool,
}

impl<'source, K: Vocabulary> Syntax<'source, K> {
    /// A root and nothing else.
    fn opaque(source: &'source str, span: Span) -> Self {
        let root = Entry { kind: K::OTHER, field: None, is_named: true, span, next: 1 };
        Self { source, entries: vec![root], has_error: true }
    }

    pub(crate) fn root(&self) -> Node<'_, K> {
        Node { syntax: self, index: 0 }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'tree, K: Vocabulary> {
    syntax: &'tree Syntax<'tree, K>,
    index: u32,
}

impl<'tree, K: Vocabulary> Node<'tree, K> {
    fn entry(self) -> &'tree Entry<K> {
        &self.syntax.entries[self.index as usize]
    }

    pub(crate) fn kind(self) -> K {
        self.entry().kind
    }

    pub(crate) fn span(self) -> Span {
        self.entry().span
    }

    pub(crate) fn text(self) -> &'tree str {
        self.span().text(self.syntax.source)
    }

    /// Whether this node is `field` of its parent.
    pub(crate) fn is(self, field: K::Field) -> bool {
        self.entry().field == Some(field)
    }

    pub(crate) fn children_and_tokens(self) -> impl Iterator<Item = Self> {
        let at = move |index| (index < self.entry().next).then_some(Self { index, ..self });
        std::iter::successors(at(self.index + 1), move |child| at(child.entry().next))
    }

    /// The named children.
    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        self.children_and_tokens().filter(|child| child.entry().is_named)
    }

    pub(crate) fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index + 1..self.entry().next).map(move |index| Self { index, ..self })
    }

    pub(crate) fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub(crate) fn fields(self, field: K::Field) -> impl Iterator<Item = Self> {
        self.children_and_tokens().filter(move |child| child.is(field))
    }

    pub(crate) fn field(self, field: K::Field) -> Option<Self> {
        self.fields(field).next()
    }

    /// The first child or token of this kind.
    pub(crate) fn child(self, kind: K) -> Option<Self> {
        self.children_and_tokens().find(|child| child.kind() == kind)
    }

    pub(crate) fn has(self, kind: K) -> bool {
        self.child(kind).is_some()
    }
}

impl<K: Vocabulary> From<Node<'_, K>> for Span {
    fn from(node: Node<'_, K>) -> Self {
        node.span()
    }
}
