//! Bash's lists, pipelines, compound commands and redirections, by recursive descent.

use std::sync::{Arc, OnceLock};

use super::{Link, Node, Parsed, Redirect, Word};

const MAX_DEPTH: usize = 24;
pub(super) const UNEXPECTED: &str = "syntax that is incomplete or unusual";
pub(super) const WORD_ENDS: [char; 10] = [' ', '\t', '\n', ';', '&', '|', '(', ')', '<', '>'];
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

pub(super) struct Parser<'a> {
    pub(super) rest: &'a str,
    pub(super) depth: usize,
    /// Here-documents whose bodies start on the next line.
    pending: Vec<Document>,
}

struct Document {
    delimiter: String,
    strips_tabs: bool,
    expands: bool,
    body: Arc<OnceLock<Word>>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str, depth: usize) -> Self {
        Self { rest: text, depth, pending: Vec::new() }
    }

    pub(super) fn script(mut self) -> Parsed<Node> {
        let list = self.list()?;
        if self.rest.is_empty() && self.pending.is_empty() { Ok(list) } else { Err(UNEXPECTED) }
    }

    /// The commands of `$(…)` or `<(…)`, from after the opening parenthesis.
    pub(super) fn substitution(&mut self) -> Parsed<Node> {
        let outer = std::mem::take(&mut self.pending);
        let list = self.list()?;
        let inner = std::mem::replace(&mut self.pending, outer);
        if inner.is_empty() && self.eat(")") { Ok(list) } else { Err(UNEXPECTED) }
    }

    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err("too many levels of nesting");
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.rest.starts_with('#') {
            self.rest = self.rest.trim_start_matches(|c| c != '\n');
        }
    }

    fn skip_lines(&mut self) -> Parsed<()> {
        self.skip_blanks();
        while self.eat("\n") {
            for document in std::mem::take(&mut self.pending) {
                self.document_body(&document)?;
            }
            self.skip_blanks();
        }
        Ok(())
    }

    fn is_at(&self, keyword: &str) -> bool {
        let rest = self.rest.strip_prefix(keyword);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(WORD_ENDS))
    }

    fn token(&mut self, token: &str) -> bool {
        self.skip_blanks();
        self.eat(token)
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.is_at(keyword) && self.eat(keyword)
    }

    fn list_until(&mut self, keyword: &str) -> Parsed<Node> {
        let list = self.list()?;
        self.keyword(keyword).then_some(list).ok_or(UNEXPECTED)
    }

    fn list(&mut self) -> Parsed<Node> {
        let mut nodes = Vec::new();
        loop {
            self.skip_lines()?;
            let is_closed = CLOSERS.iter().any(|closer| self.is_at(closer));
            if is_closed || self.rest.is_empty() || self.rest.starts_with([')', ';']) {
                break;
            }
            let chain = self.nested(Self::chain)?;
            if self.token("&") {
                nodes.push(Node::Subshell(chain.into()));
                continue;
            }
            nodes.push(chain);
            let ends_case = self.rest.starts_with(";;") || self.rest.starts_with(";&");
            if ends_case || !(self.eat(";") || self.rest.starts_with('\n')) {
                break;
            }
        }
        Ok(if nodes.len() == 1 { nodes.remove(0) } else { Node::Sequence(nodes) })
    }

    fn chain(&mut self) -> Parsed<Node> {
        let (first, mut rest) = (self.pipeline()?, Vec::new());
        let links = [("&&", Link::And), ("||", Link::Or)];
        while let Some((_, link)) = links.into_iter().find(|(token, _)| self.token(token)) {
            self.skip_lines()?;
            rest.push((link, self.pipeline()?));
        }
        Ok(if rest.is_empty() { first } else { Node::Chain(first.into(), rest) })
    }

    fn pipeline(&mut self) -> Parsed<Node> {
        let is_negated = self.keyword("!");
        let mut stages = vec![self.command()?];
        while !self.rest.starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines()?;
            stages.push(self.command()?);
        }
        let node = if stages.len() == 1 { stages.remove(0) } else { Node::Pipeline(stages) };
        Ok(if is_negated { Node::Not(node.into()) } else { node })
    }

    /// Takes the blanks after the command too.
    fn command(&mut self) -> Parsed<Node> {
        let node = if self.token("((") {
            control(vec![self.arithmetic()?], Vec::new(), false)
        } else if self.eat("(") {
            let list = self.list()?;
            self.eat(")").then(|| Node::Subshell(list.into())).ok_or(UNEXPECTED)?
        } else if self.keyword("{") {
            self.list_until("}")?
        } else if self.keyword("if") {
            self.conditional()?
        } else if self.keyword("while") || self.keyword("until") {
            control(Vec::new(), vec![self.list_until("do")?, self.list_until("done")?], true)
        } else if self.keyword("for") {
            self.for_loop()?
        } else if self.keyword("case") {
            self.case()?
        } else if self.keyword("[[") {
            self.test()?
        } else {
            return self.simple_command();
        };
        let mut redirects = Vec::new();
        while self.redirect(&mut redirects)? {}
        Ok(if redirects.is_empty() { node } else { Node::Redirected(node.into(), redirects) })
    }

    fn conditional(&mut self) -> Parsed<Node> {
        let mut parts = vec![self.list_until("then")?, self.list()?];
        while self.keyword("elif") {
            parts.extend([self.list_until("then")?, self.list()?]);
        }
        if self.keyword("else") {
            parts.push(self.list()?);
        }
        self.keyword("fi").then(|| control(Vec::new(), parts, false)).ok_or(UNEXPECTED)
    }

    fn for_loop(&mut self) -> Parsed<Node> {
        let (mut variable, mut words) = (None, Vec::new());
        if self.token("((") {
            words.push(self.arithmetic()?);
        } else {
            variable = Some(self.one_word()?.text);
            self.skip_lines()?;
            if self.keyword("in") {
                while self.has_word() {
                    words.extend(self.words()?);
                }
            }
        }
        self.token(";");
        self.skip_lines()?;
        if !self.keyword("do") {
            return Err(UNEXPECTED);
        }
        Ok(Node::Control { variable, words, parts: vec![self.list_until("done")?], repeats: true })
    }

    fn case(&mut self) -> Parsed<Node> {
        let (mut words, mut parts) = (vec![self.one_word()?], Vec::new());
        self.skip_lines()?;
        if !self.keyword("in") {
            return Err(UNEXPECTED);
        }
        loop {
            self.skip_lines()?;
            if self.keyword("esac") {
                return Ok(control(words, parts, false));
            }
            self.eat("(");
            words.push(self.one_word()?);
            while self.token("|") {
                words.push(self.one_word()?);
            }
            if !self.eat(")") {
                return Err(UNEXPECTED);
            }
            parts.push(self.list()?);
            if !(self.eat(";;&") || self.eat(";;") || self.eat(";&") || self.is_at("esac")) {
                return Err(UNEXPECTED);
            }
        }
    }

    fn test(&mut self) -> Parsed<Node> {
        let mut words = vec![Word::literal("[[")];
        while !self.keyword("]]") {
            if self.has_word() {
                words.extend(self.words()?);
            } else if !["&&", "||", "(", ")", "<", ">"].iter().any(|token| self.eat(token)) {
                return Err(UNEXPECTED);
            }
        }
        Ok(Node::Command { assignments: Vec::new(), words, redirects: Vec::new() })
    }

    fn simple_command(&mut self) -> Parsed<Node> {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        let length = self.rest.len();
        loop {
            if self.redirect(&mut redirects)? {
                continue;
            } else if !self.has_word() {
                break;
            } else if words.is_empty() && starts_with_assignment(self.rest) {
                assignments.push(self.assignment()?);
            } else {
                words.extend(self.words()?);
            }
        }
        if words.len() == 1 && self.eat("()") {
            self.skip_lines()?;
            return Ok(Node::Function(self.nested(Self::command)?.into()));
        }
        let is_empty = self.rest.len() == length;
        if is_empty { Err(UNEXPECTED) } else { Ok(Node::Command { assignments, words, redirects }) }
    }

    fn assignment(&mut self) -> Parsed<Word> {
        let mut word = self.one_word()?;
        if word.text.ends_with('=') && self.eat("(") {
            word.shape = super::Shape::Computed;
            self.skip_lines()?;
            while !self.eat(")") {
                let element = self.one_word()?;
                word.text.push_str(&element.text);
                word.runs.extend(element.runs);
                self.skip_lines()?;
            }
        }
        Ok(word)
    }

    pub(super) fn has_word(&mut self) -> bool {
        self.skip_blanks();
        let is_substitution = self.rest.starts_with("<(") || self.rest.starts_with(">(");
        is_substitution || !(self.rest.is_empty() || self.rest.starts_with(WORD_ENDS))
    }

    /// Takes one redirection, if one is next. Those between descriptors are left out.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<bool> {
        self.skip_blanks();
        let rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let operators = ["<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>"];
        let Some(operator) = operators.into_iter().find(|operator| rest.starts_with(operator))
        else {
            return Ok(false);
        };
        let digits = self.rest.len() - rest.len();
        let rest = &rest[operator.len()..];
        if (operator.len() == 1 && rest.starts_with('('))
            || (digits > 0 && operator.starts_with('&'))
        {
            return Ok(false);
        }
        // After `>&-`, bash starts a new word even without a blank.
        let closes = operator.ends_with('&') && rest.trim_start().starts_with('-');
        if digits > 3 || rest.starts_with("\\\n") {
            return Err(UNEXPECTED);
        }
        self.rest = rest;
        let target = self.one_word()?;
        let source = &rest[..rest.len() - self.rest.len()];
        let is_descriptor = target.is_literal() && target.text.parse::<u8>().is_ok();
        match operator {
            "<&" | ">&" if closes && source.trim() != "-" => return Err(UNEXPECTED),
            "<&" | ">&" if closes || (is_descriptor && !target.text.starts_with('+')) => {}
            "<" | "<&" => redirects.push(Redirect::Read(target)),
            "<<<" => redirects.push(Redirect::Text(Arc::new(target.into()))),
            "<<" | "<<-" => {
                if source.contains(['$', '`', '\n', '~', '{', '(']) {
                    return Err("an unusual here-document delimiter");
                }
                let body = Arc::default();
                redirects.push(Redirect::Text(Arc::clone(&body)));
                let (strips_tabs, expands) =
                    (operator == "<<-", !source.contains(['\'', '"', '\\']));
                self.pending.push(Document { delimiter: target.text, strips_tabs, expands, body });
            }
            _ => redirects.push(Redirect::Write(target)),
        }
        Ok(true)
    }

    fn document_body(&mut self, document: &Document) -> Parsed<()> {
        let (mut body, mut line) = (String::new(), String::new());
        loop {
            if self.rest.is_empty() {
                return Err("a here-document that never ends");
            }
            let (mut piece, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
            self.rest = rest;
            if document.strips_tabs && line.is_empty() {
                piece = piece.trim_start_matches('\t');
            }
            line.push_str(piece);
            let backslashes = piece.len() - piece.trim_end_matches('\\').len();
            if document.expands && backslashes % 2 == 1 {
                line.pop();
                continue;
            }
            match line.strip_prefix(&document.delimiter) {
                Some("") => break,
                // Inside a substitution, bash can end the document here.
                Some(rest) if rest.contains(')') => return Err(UNEXPECTED),
                _ => body.extend(line.drain(..).chain(['\n'])),
            }
        }
        let word = match document.expands {
            true => Parser::new(&body, self.depth).document()?,
            false => Word::literal(&body),
        };
        document.body.set(word).map_err(|_| UNEXPECTED)
    }
}

fn control(words: Vec<Word>, parts: Vec<Node>, repeats: bool) -> Node {
    Node::Control { variable: None, words, parts, repeats }
}

fn starts_with_assignment(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && (rest.starts_with('=') || rest.starts_with("+="))
}
