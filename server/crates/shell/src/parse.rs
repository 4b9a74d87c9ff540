//! Parsing a command line into the simple commands that it would run.
//!
//! A line is *plain* when it is only literal words joined by `&&`, `||`, `;` and `|`. Then its
//! words are exactly what bash will pass. Any node kind not named here makes it not plain.

use tree_sitter::{Node, Parser};

const MAX_PARSED_BYTES: usize = 64 << 10;

/// Redirections that touch no file.
const HARMLESS_REDIRECTS: &[&str] = &[
    "2>&1",
    "1>&2",
    ">&2",
    ">/dev/null",
    "> /dev/null",
    "2>/dev/null",
    "2> /dev/null",
    "&>/dev/null",
    "&> /dev/null",
    "</dev/null",
    "< /dev/null",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandLine {
    text: String,
    /// The unquoted words of every command found, also in substitutions, loops and the like.
    pub(crate) commands: Vec<Vec<String>>,
    pub(crate) is_plain: bool,
}

impl CommandLine {
    pub fn parse(text: &str) -> Self {
        // The grammar takes these for blanks, where bash joins words or keeps the character.
        let is_odd = |c: char| (c.is_control() || c.is_whitespace()) && !" \t\n".contains(c);
        let is_plain = !text.contains("\\\n") && !text.contains(is_odd);
        let mut line = Self { text: text.into(), commands: Vec::new(), is_plain };
        let mut parser = Parser::new();
        let can_parse = text.len() <= MAX_PARSED_BYTES
            && parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
        match can_parse.then(|| parser.parse(text, None)).flatten() {
            Some(tree) => line.collect(tree.root_node(), text),
            None => line.is_plain = false,
        }
        line
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn collect(&mut self, root: Node<'_>, text: &str) {
        self.is_plain &= !root.has_error();
        let source = |node: Node<'_>| text.get(node.byte_range()).unwrap_or_default();
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            let children: Vec<_> = node.children(&mut node.walk()).collect();
            self.is_plain &= match node.kind() {
                "program" | "list" | "pipeline" | "redirected_statement" | "command" => {
                    has_only_blanks_between(node, &children, text)
                }
                "&&" | "||" | ";" | "|" | "\"" => true,
                "command_name" | "word" | "number" | "concatenation" => true,
                "string" | "string_content" | "raw_string" => true,
                "file_redirect" if HARMLESS_REDIRECTS.contains(&source(node)) => continue,
                _ => false,
            };
            if node.kind() == "command" {
                let is_word = |child: &&Node<'_>| {
                    child.kind() != "variable_assignment" && !child.kind().ends_with("redirect")
                };
                let mut words = Vec::new();
                for child in children.iter().filter(is_word) {
                    let (word, is_literal) = unquote(source(*child));
                    self.is_plain &= is_literal;
                    words.push(word);
                }
                self.commands.push(words);
            }
            pending.extend(children.into_iter().rev());
        }
    }
}

/// Whether the grammar accounted for every character, and split words only where bash does.
fn has_only_blanks_between(parent: Node<'_>, children: &[Node<'_>], text: &str) -> bool {
    let is_command = parent.kind() == "command";
    let (mut position, end) = match parent.kind() {
        "program" => (0, text.len()),
        _ => (parent.start_byte(), parent.end_byte()),
    };
    let is_blank = |gap: &str| gap.chars().all(|c| " \t".contains(c) || (c == '\n' && !is_command));
    for (index, child) in children.iter().enumerate() {
        let Some(gap) = text.get(position..child.start_byte()) else { return false };
        if !is_blank(gap) || (is_command && index > 0 && gap.is_empty()) {
            return false;
        }
        position = child.end_byte();
    }
    text.get(position..end).is_some_and(is_blank)
}

/// A word without its quoting, and whether bash would leave it at that, expanding nothing.
fn unquote(source: &str) -> (String, bool) {
    let (mut word, mut is_literal, mut quote) = (String::new(), true, None);
    let mut characters = source.chars().peekable();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if character == open => quote = None,
            (None, '\'' | '"') => quote = Some(character),
            (None, '\\') => word.extend(characters.next()),
            (Some('"'), '\\') => {
                word.push(characters.next_if(|next| "$`\"\\".contains(*next)).unwrap_or('\\'));
            }
            _ => {
                is_literal &= match (quote, character) {
                    (Some('"'), '$') => characters.peek() == Some(&'"'),
                    (Some('"'), '`') => false,
                    (Some(_), _) => true,
                    // `HEAD~1` stays as it is; `~/x` and `a=~/x` don't.
                    (None, '~') => !word.is_empty() && !word.ends_with(['=', ':']),
                    (None, '#') => !word.is_empty(),
                    (None, _) => !"$`*?[]{}()<>|&; \t\n".contains(character),
                };
                word.push(character);
            }
        }
    }
    (word, is_literal && quote.is_none())
}
