//! Finds macros that stand where the grammar allows no name: `API int f(void) NOTHROW;`.
//!
//! Their definitions are in other files, so they are known by their capitals and their place.

use super::tokens::{Class, Token, span_of};
use crate::position::Span;

/// No annotation or type is longer, and looking further would take quadratic time.
const MAX_LOOKAHEAD: usize = 256;

/// Each such macro, with its arguments.
pub(super) fn annotations(code: &[Token]) -> Vec<Span> {
    let (mut found, mut kept, mut rest) = (Vec::new(), Vec::<Token>::new(), code);
    // For each open parenthesis, and for the one last closed: whether it followed a function's name.
    let (mut open, mut closed_parameters) = (Vec::new(), false);
    while let Some(&token) = rest.first() {
        let starts_statement = kept.last().is_none_or(|last| matches!(last.text, ";" | "{" | "}"));
        if is_macro_like(token) || starts_statement && is_stray_word(rest) {
            let length = 1 + bracketed(&rest[1..], "(", ")");
            let place = Place { before: &kept, after: &rest[length..], closed_parameters };
            if place.is_annotation(length > 1, open.is_empty()) {
                found.push(span_of(&rest[..length]));
                rest = &rest[length..];
                // The grammar takes `Type (name)(…)` for a call.
                found.extend(rest.get(1..).and_then(guarding_parentheses).into_iter().flatten());
                continue;
            }
        }
        match token.text {
            "(" => {
                let is_operator = kept.iter().rev().take(3).any(|token| token.text == "operator");
                open.push(is_operator || kept.last().is_some_and(|&last| is_name(last)));
            }
            ")" => closed_parameters = open.pop().unwrap_or(false),
            _ => {}
        }
        kept.push(token);
        rest = &rest[1..];
    }
    found
}

/// Whether the first word, though not in capitals, is one too many for a declaration.
fn is_stray_word(tokens: &[Token]) -> bool {
    let [word, next, then, ..] = *tokens else { return false };
    let has_own_type =
        is_primitive(next.text) || matches!(next.text, "static" | "struct" | "inline");
    let is_plain = |token: Token| is_name(token) && !is_macro_like(token);
    is_name(word) && (has_own_type || is_plain(next) && (is_plain(then) || then.text == "*"))
}

/// Those of `(name)(`, which keep a function's name from being taken for a macro.
fn guarding_parentheses(tokens: &[Token]) -> Option<[Span; 2]> {
    let [open, name, close, next, ..] = *tokens else { return None };
    let is_guarded = is_name(name) && [open.text, close.text, next.text] == ["(", ")", "("];
    is_guarded.then_some([open.span, close.span])
}

struct Place<'a> {
    before: &'a [Token<'a>],
    after: &'a [Token<'a>],
    closed_parameters: bool,
}

impl Place<'_> {
    fn is_annotation(&self, has_arguments: bool, is_outside_parentheses: bool) -> bool {
        let back = |steps: usize| self.before.iter().rev().nth(steps).copied();
        let (previous, next) =
            (back(0).map_or(";", |token| token.text), self.after.first().copied());
        let following = next.map_or("}", |next| next.text);
        let next_is_word = next.is_some_and(|next| next.class == Class::Word);
        let ends_declarator = matches!(following, ";" | "{" | "=" | "," | ":") || next_is_word;
        match previous {
            "class" | "struct" | "union" | "enum" => {
                next.is_some_and(is_name)
                    && self.after.get(1).is_some_and(|then| {
                        matches!(then.text, "{" | ":" | "final") || previous == "class"
                    })
            }
            ")" => self.closed_parameters && ends_declarator,
            "const" | "noexcept" | "override" | "final"
                if back(1).is_some_and(|token| token.text == ")") =>
            {
                ends_declarator
            }
            _ if matches!(previous, ";" | "{" | "}" | ":" | ">") || is_specifier(previous) => {
                let is_statement = matches!(previous, ";" | "{" | "}" | ":");
                if has_arguments {
                    // With a name on the same line, it is more likely a type: `LIST_OF(T) items;`.
                    let stands_alone = next.is_some_and(|next| next.starts_line) && next_is_word;
                    is_outside_parentheses
                        && (starts_declaration(self.after)
                            || is_statement && stands_alone && !is_function_header(self.after)
                            || previous == ";" && following == "}")
                } else {
                    starts_declaration(self.after)
                        || matches!(previous, ";" | "}") && following == "}"
                }
            }
            // Between a type and a name: `int WINAPI f()`, `char FAR *text`.
            _ if is_primitive(previous) => !has_arguments && (next_is_word || following == "*"),
            "]" => matches!(following, ";" | "="),
            "*" => !has_arguments && next.is_some_and(is_name),
            _ if back(0).is_some_and(is_name) => {
                let is_type = |token: Token| {
                    is_name(token)
                        || is_primitive(token.text)
                        || matches!(token.text, "*" | "&" | ">")
                };
                let is_const = back(1).is_some_and(|token| token.text == "const");
                let typed = back(if is_const { 2 } else { 1 }).is_some_and(is_type);
                // After a variable's name: `int count GUARDED_BY(lock);`.
                !has_arguments && next.is_some_and(is_name)
                    || typed && matches!(following, ";" | "=")
            }
            _ => false,
        }
    }
}

/// Whether these tokens have a type of their own, so that what stands before them is none.
fn starts_declaration(tokens: &[Token]) -> bool {
    let Some(&first) = tokens.first() else { return false };
    if matches!(first.text, "const" | "volatile") {
        return tokens.get(1).is_some_and(|next| next.class == Class::Word)
            && starts_declaration(&tokens[1..tokens.len().min(MAX_LOOKAHEAD)]);
    }
    if !is_name(first) {
        return first.class == Class::Word && first.text != "operator" || first.text == "~";
    }
    let mut rest = &tokens[1..tokens.len().min(MAX_LOOKAHEAD)];
    loop {
        rest = &rest[bracketed(rest, "<", ">")..];
        match rest {
            [colons, name, tail @ ..] if colons.text == "::" && is_name(*name) => rest = tail,
            [next, tail @ ..] if is_macro_like(*next) => {
                return tail.first().is_none_or(|then| !matches!(then.text, ";" | "="));
            }
            _ if guarding_parentheses(rest).is_some() => return true,
            [next, ..] => return next.class == Class::Word || matches!(next.text, "*" | "&"),
            [] => return false,
        }
    }
}

/// Whether these tokens are `name(…) {`.
fn is_function_header(tokens: &[Token]) -> bool {
    let [name, rest @ ..] = tokens else { return false };
    let body = rest.get(bracketed(rest, "(", ")"));
    is_name(*name) && !is_macro_like(*name) && body.is_some_and(|body| body.text == "{")
}

/// How many tokens the brackets at the start hold, themselves included; zero if there are none.
fn bracketed(tokens: &[Token], open: &str, close: &str) -> usize {
    let mut depth = 0;
    for (index, token) in tokens.iter().take(MAX_LOOKAHEAD).enumerate() {
        depth += i32::from(token.text == open) - i32::from(token.text == close);
        if depth <= 0 {
            return if index == 0 { 0 } else { index + 1 };
        }
    }
    0
}

pub(super) fn is_in_capitals(text: &str) -> bool {
    text.len() > 2 && !text.contains(char::is_lowercase)
}

fn is_macro_like(token: Token) -> bool {
    token.class == Class::Word
        && (is_in_capitals(token.text)
            || matches!(token.text, "__attribute__" | "__declspec" | "_Nullable" | "_Nonnull"))
}

/// Whether it is a word, and not a keyword.
pub(super) fn is_name(token: Token) -> bool {
    let is_keyword = matches!(
        token.text,
        "if" | "else"
            | "while"
            | "for"
            | "do"
            | "switch"
            | "case"
            | "default"
            | "return"
            | "goto"
            | "break"
            | "continue"
            | "sizeof"
            | "new"
            | "delete"
            | "throw"
            | "try"
            | "catch"
            | "class"
            | "struct"
            | "union"
            | "enum"
            | "namespace"
            | "using"
            | "template"
            | "typename"
            | "operator"
            | "public"
            | "private"
            | "protected"
            | "final"
            | "override"
            | "noexcept"
            | "and"
            | "or"
            | "not"
            | "co_return"
            | "co_await"
            | "co_yield"
            | "defined"
    );
    token.class == Class::Word
        && !(is_keyword || is_specifier(token.text) || is_primitive(token.text))
}

fn is_specifier(text: &str) -> bool {
    matches!(
        text,
        "static"
            | "extern"
            | "inline"
            | "const"
            | "volatile"
            | "constexpr"
            | "virtual"
            | "explicit"
            | "friend"
            | "typedef"
            | "mutable"
            | "register"
            | "thread_local"
    )
}

fn is_primitive(text: &str) -> bool {
    matches!(
        text,
        "void"
            | "char"
            | "short"
            | "int"
            | "long"
            | "float"
            | "double"
            | "signed"
            | "unsigned"
            | "bool"
            | "auto"
    )
}
