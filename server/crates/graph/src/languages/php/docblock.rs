//! Types from `/** … */` comments, in the notation of phpDocumentor, PHPStan and Psalm.
//!
//! They only give types: their names have no span, so they are never counted as references.

use super::{CLASS, Extractor, Node};
use crate::facts::{DefId, Expr, ExprId, Kind, ScopeKind, UNKNOWN};
use crate::position::Span;

const MAX_COMMENT_BYTES: usize = 16 * 1024;
const MAX_NESTING: u32 = 16;

/// The text of a comment, without its delimiters.
#[derive(Clone, Copy, Default)]
pub(super) struct Docblock<'source>(&'source str);

impl<'source> Docblock<'source> {
    pub(super) fn before(node: Node, source: &'source str) -> Self {
        let find = || {
            let text = source.get(..node.span().start as usize)?.trim_end().strip_suffix("*/")?;
            let mut openings = text.as_bytes().windows(3).rev().take(MAX_COMMENT_BYTES);
            let comment = &text[text.len() - openings.position(|bytes| bytes == b"/**")?..];
            (!comment.contains("*/")).then_some(comment)
        };
        Self(find().unwrap_or_default())
    }

    /// What follows each `@tag` on its line, with or without a checker's prefix.
    fn tags(self, tag: &str) -> impl Iterator<Item = &'source str> {
        self.0.lines().filter_map(move |line| {
            let line = line.trim_start_matches([' ', '\t', '*']).strip_prefix('@')?;
            let (name, rest) = line.split_once([' ', '\t'])?;
            let name = name.trim_start_matches("phpstan-").trim_start_matches("psalm-");
            (name.trim_end_matches("-covariant") == tag).then_some(rest.trim())
        })
    }

    /// The variables that its `@var` tags name.
    pub(super) fn variables(self) -> impl Iterator<Item = &'source str> {
        self.tags("var").filter_map(subject)
    }
}

/// The variable that a tag is about: the first outside the type's brackets.
fn subject(tag: &str) -> Option<&str> {
    let mut depth = 0;
    let start = tag.find(|c| {
        depth += i32::from("<({".contains(c)) - i32::from(">)}".contains(c));
        c == '$' && depth <= 0
    })?;
    Some(word(&mut &tag[start..]))
}

fn word<'a>(text: &mut &'a str) -> &'a str {
    let trimmed = text.trim_start();
    let end = trimmed.find(|c: char| !c.is_alphanumeric() && !"_\\-$".contains(c));
    let (word, rest) = trimmed.split_at(end.unwrap_or(trimmed.len()));
    *text = rest;
    word
}

fn eat(text: &mut &str, token: &str) -> bool {
    text.trim_start().strip_prefix(token).map(|rest| *text = rest).is_some()
}

/// Moves past the bracket that closes the one just read.
fn close(text: &mut &str) {
    let mut depth = 1;
    let end = text.find(|c| {
        depth += i32::from("<({".contains(c)) - i32::from(">)}".contains(c));
        depth == 0
    });
    *text = end.map_or("", |end| &text[end + 1..]);
}

impl Extractor<'_, '_> {
    /// The type that `tag` gives to `variable`. The last wins: a checker's own tag comes last.
    pub(super) fn documented(
        &mut self,
        doc: Docblock,
        tag: &str,
        variable: Option<&str>,
    ) -> ExprId {
        let is_about = |text: &&str| match (variable, subject(text)) {
            (Some(variable), Some(subject)) => variable == subject,
            (Some(_), None) => tag == "var",
            (None, _) => true,
        };
        let Some(mut text) = doc.tags(tag).filter(is_about).last() else { return UNKNOWN };
        if tag == "var" && text.starts_with('$') {
            word(&mut text);
        }
        self.doc_type(&mut text, 0)
    }

    /// Defines the `@template` parameters of `owner`, whose body is the current scope.
    pub(super) fn templates(&mut self, doc: Docblock, owner: DefId) {
        let mut parameters = Vec::new();
        for mut text in doc.tags("template") {
            let name = word(&mut text);
            let id = self.out.define_as(Kind::TypeParameter, name, Span::default(), CLASS);
            if matches!(word(&mut text), "of" | "as") {
                let bound = self.doc_type(&mut text, 0);
                self.out.add_bases(id, &[bound]);
            }
            parameters.push(id);
        }
        self.out.set_generics(owner, &parameters);
    }

    /// `base`, with the type arguments that `@extends` or `@implements` gives it.
    pub(super) fn documented_base(&mut self, doc: Docblock, name: &str, base: ExprId) -> ExprId {
        let tags = ["extends", "implements", "template-extends", "template-implements"];
        let mut texts = tags.into_iter().flat_map(|tag| doc.tags(tag));
        match texts.find(|text| word(&mut &**text).rsplit('\\').next() == Some(name)) {
            Some(mut text) => self.doc_type(&mut text, 0),
            None => base,
        }
    }

    fn doc_type(&mut self, text: &mut &str, depth: u32) -> ExprId {
        let mut members = Vec::new();
        while depth < MAX_NESTING && (members.is_empty() || eat(text, "|") || eat(text, "&")) {
            eat(text, "?");
            let mut member = self.doc_atom(text, depth + 1);
            while eat(text, "[]") {
                member = self.out.standard("Items", &[member]);
            }
            members.push(member);
        }
        self.out.union(&members)
    }

    /// The types in the brackets that `opening` starts, if it comes next.
    fn doc_list(&mut self, text: &mut &str, opening: char, depth: u32) -> Option<Vec<ExprId>> {
        *text = text.strip_prefix(opening)?;
        let (mut inner, mut types) = (*text, Vec::new());
        close(text);
        while types.is_empty() || eat(&mut inner, ",") {
            types.push(self.doc_type(&mut inner, depth));
        }
        Some(types)
    }

    fn doc_atom(&mut self, text: &mut &str, depth: u32) -> ExprId {
        let name = word(text);
        if let Some(types) = self.doc_list(text, '(', depth) {
            // Unless it is `(A|B)`, it is `callable(A, B): C`.
            return if name.is_empty() { types[0] } else { self.doc_callable(&types, text, depth) };
        }
        if self.doc_list(text, '{', MAX_NESTING).is_some() {
            return UNKNOWN;
        }
        let mut arguments = self.doc_list(text, '<', depth).unwrap_or_default();
        let last = arguments.last().copied().unwrap_or(UNKNOWN);
        match name {
            "array" | "list" | "iterable" | "non-empty-array" | "non-empty-list" => {
                self.out.standard("Items", &[last])
            }
            "class-string" => self.out.type_of(last),
            "" | "bool" | "callable" | "false" | "float" | "int" | "mixed" | "never" | "null"
            | "object" | "resource" | "string" | "true" | "void" => UNKNOWN,
            _ => {
                let defined = self.out.defined(name);
                if let Some(id) =
                    defined.filter(|&id| self.out.facts[id].kind == Kind::TypeParameter)
                {
                    return self.out.expr(Expr::Def(id));
                }
                // The key of a standard iterator may be left out.
                let is_keyed = matches!(
                    name.trim_start_matches('\\'),
                    "Traversable" | "Iterator" | "IteratorAggregate" | "Generator"
                );
                if is_keyed && arguments.len() == 1 {
                    arguments.insert(0, UNKNOWN);
                }
                let class = self.class_path(name, Span::default());
                self.out.apply(class, &arguments)
            }
        }
    }

    fn doc_callable(&mut self, types: &[ExprId], text: &mut &str, depth: u32) -> ExprId {
        let function = self.out.anonymous(Kind::Function);
        if eat(text, ":") {
            self.out.def(function).declared = self.doc_type(text, depth);
        }
        let outer = self.out.enter(ScopeKind::Function, Some(function));
        let mut parameters = Vec::new();
        for &declared in types {
            let parameter = self.out.anonymous(Kind::Parameter);
            self.out.def(parameter).declared = declared;
            parameters.push(parameter);
        }
        self.out.set_parameters(function, &parameters);
        self.out.scope = outer;
        self.out.expr(Expr::Def(function))
    }
}
